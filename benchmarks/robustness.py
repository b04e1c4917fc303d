"""What a long job relies on: resuming after kills, bounded memory, cheap checkpoints and a busy batch.

Run as `python -m benchmarks.robustness DATA_FOLDER [CASE ...]`, where the folder holds globin and pb2, each as .phy
and .tre. The cases batch and kills make their own genes.
"""

import json
import re
import subprocess
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.genes import gene
from benchmarks.measuring import PRODUCT, Case, Row, at_least, at_most, fit, new_parser, options, run_cases, usage_of

CONFIGS = Path(__file__).parents[1] / "configs"


def _figures_said(pattern: str, *words: Any) -> list[float]:
    """The pattern's groups, in the output of a command."""
    said = subprocess.check_output([*PRODUCT, *map(str, words)], text=True)
    return [float(figure) for figure in re.search(pattern, said).groups()]


def growth_case(arguments: Namespace) -> Iterator[Row]:
    """Ten times the draws that convergence takes need at most 10% more memory, and no more files."""
    settings = gene(arguments.gene or "globin", arguments.data, arguments.scratch) | {"seed": 1}

    def measure(name: str, more: dict[str, Any]) -> tuple[int, float, int]:
        folder = arguments.scratch / name
        usage = usage_of([*PRODUCT, "run", "-o", folder, *options(settings | more)])
        files = sum(path.is_file() for path in folder.rglob("*"))
        summary = json.loads((folder / "summary.json").read_text())
        return summary["steps"] - summary["warmup"], usage.megabytes, files

    fit(settings | {"mcmc": {"warmup": 2, "draws": 8}})  # Compiling has a peak of its own.
    draws, peak, files = measure("usual", {})
    yield Row(f"{draws:,} draws a chain: peak MB", peak)
    _, long_peak, long_files = measure("long", {"mcmc.draws": 10 * draws})
    yield at_most("ten times the draws: times the peak", long_peak / peak, 1.1)
    yield at_most("ten times the draws: files", long_files, files)


def checkpoints_case(arguments: Namespace) -> Iterator[Row]:
    """At the default interval, the first and the last included."""
    settings = gene(arguments.gene or "pb2", arguments.data, arguments.scratch) | {"seed": 1}
    words = ["run", "-o", arguments.scratch / "checkpoints", *options(settings)]
    saving, fitting = _figures_said(r"Checkpoints took (\S+) s of this launch's (\S+) s", *words)
    yield at_most(f"% of a fit of {fitting:g} s", 100 * saving / fitting, 1)


def batch_case(arguments: Namespace) -> Iterator[Row]:
    """Simulated genes of 10 to 90 codons, on 2 ranks."""
    for number in range(arguments.batch_size):
        sites, folder = int(10 * 9 ** (number / max(arguments.batch_size - 1, 1))), arguments.scratch / f"made-{number}"
        settings = {"output": folder, "seed": number, "simulate.sites": sites}
        usage_of([*PRODUCT, "simulate", CONFIGS / "example.simulate.yaml", *options(settings)])
        (folder / "replicate_1.fasta").rename(arguments.scratch / f"batch-{number}.fasta")
    settings = {"tree": CONFIGS / "example.tre", "output": arguments.scratch / "batch", "seed": 1}
    words = ["batch", "--ranks", 2, "--genes", arguments.scratch / "batch-*.fasta", *options(settings)]
    yield at_least(f"{arguments.batch_size} genes: ranks busy, %", *_figures_said(r"ranks (\d+)% busy", *words), 90)


def kills_case(arguments: Namespace) -> Iterator[Row]:
    """It fails unless every resume succeeds, and every run ends with the result of an unbroken one."""
    # Imported only here, and this case comes last, because a child's peak memory starts from its parent's.
    from tests.driver.killing import METHODS, kill_and_resume, unbroken
    from tests.launching import write_gene

    random, place = Random(arguments.seed), arguments.scratch
    inputs, methods = write_gene(place, sites=24), arguments.methods or METHODS
    for method in methods:
        words, wanted = [*METHODS[method], *inputs], -(-arguments.kills // len(methods))
        expected, made = unbroken(words, place / method), Counter()
        longest = 0.05 if method == "optimize" else 0.5  # Its whole fit takes a fraction of a second.
        for runs in count(1):
            made += kill_and_resume(words, place / f"{method}-{runs}", expected, wanted - made.total(), random, longest)
            if made.total() == wanted:
                break
        yield Row(f"{method}: killed runs, all equal to the unbroken one", runs)
        yield from (Row(f"{method}: kills ({moment})", kills) for moment, kills in made.items())


CASES: dict[str, Case] = {
    "growth": growth_case,
    "checkpoints": checkpoints_case,
    "batch": batch_case,
    "kills": kills_case,
}

if __name__ == "__main__":
    parser = new_parser(__doc__, CASES)
    parser.add_argument("--gene", help="instead of globin in growth and pb2 in checkpoints, such as simulated-20x50")
    parser.add_argument("--batch-size", type=int, default=50, metavar="GENES")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--methods", nargs="+", choices=["mcmc", "optimize", "anneal", "compare"], help="to kill")
    parser.add_argument("--seed", type=int, default=1, help="of the kills")
    sys.exit(run_cases(parser, CASES))
