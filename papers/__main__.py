"""python -m papers DATA_FOLDER -o OUTPUT, alone or under mpiexec or srun."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from pkgutil import resolve_name

from mpimutsel.commands.options import count
from mpimutsel.errors import InputError, explain
from mpimutsel.parallel.launcher import launch
from papers.fitting import CONFIGS, GENES, Plan

STEPS = {
    "genes": "papers.fitting:fit_genes",
    "bayes-factors": "papers.fitting:compare_models",
    "simulate": "papers.fitting:simulate_study",
    "study": "papers.fitting:fit_study",
    "figures": "papers.drawing:draw_all",
}


def main(words: list[str] | None = None) -> int:
    parser = ArgumentParser("python -m papers", description="Repeat both papers' analyses. The same command resumes.")
    add = parser.add_argument
    add("data", type=Path, metavar="DATA_FOLDER", help=f"holds GENE.phy and GENE.tre for any of {', '.join(GENES)}")
    add("-o", "--output", type=Path, default=Path("runs/papers"), metavar="FOLDER", help="by default runs/papers")
    add("--steps", nargs="+", choices=STEPS, default=STEPS, help="by default all")
    add("--replicates", type=count, default=50, metavar="N", help="simulated data sets of each kind; by default 50")
    add("--sites", type=count, metavar="N", help="simulate only PB2's first N sites")
    add("--part", type=count, nargs=2, default=(1, 1), metavar=("I", "N"), help="fit the I-th of N parts of the study")
    add("--configs", type=Path, default=CONFIGS, metavar="FOLDER", help="settings files, in place of configs/papers")
    given = parser.parse_args(words)
    plan = Plan(given.data, given.output, given.configs, given.replicates, given.sites, tuple(given.part))
    try:
        absent = [gene for gene in GENES if not plan.has_data(gene)]
        if len(absent) == len(GENES):
            raise InputError(f"{plan.data} holds none of {', '.join(f'{gene}.phy' for gene in GENES)}.")
        if absent and launch().rank == 0:
            print(f"Leaving out {', '.join(absent)}: no alignment in {plan.data}.")
        for step in sorted(given.steps, key=list(STEPS).index):
            resolve_name(STEPS[step])(plan)
    except (Exception, KeyboardInterrupt) as error:
        message, exit_code = explain(error)
        if launch().rank == 0:
            print(message, file=sys.stderr)
        return exit_code
    return 0


if __name__ == "__main__":
    sys.exit(main())
