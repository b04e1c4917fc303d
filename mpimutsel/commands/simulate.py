"""`mpimutsel simulate`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpimutsel.commands.options import add_settings, call_with_settings, count

_OPTIONS = {
    "replicates": "how many alignments; the same as --set simulate.replicates=N",
    "sites": "how many codons in each; the same as --set simulate.sites=N",
}


def simulate(
    settings_file: Path | str | None = None, *, from_run: Path | str | None = None, **settings: Any
) -> list[Path]:
    """Write alignments, each with its truth beside it, to a new or empty output folder. Returns their paths.

    They come from the values under `fixed` and the tree's lengths, read as mutations per codon; or with `from_run`,
    from that run's draws, as in `simulate(from_run="runs/a", output="simulated", simulate={"replicates": 50})`.
    """
    from mpimutsel.driver.designs import design_from_run, design_from_values
    from mpimutsel.driver.inputs import output_folder, settings_for, settled_seed
    from mpimutsel.results.replicates import write_replicates
    from mpimutsel.store.files import make_folder
    from mpimutsel.store.folder import require_vacant

    chosen = settings_for("simulate --from" if from_run else "simulate", settings_file, settings)
    folder = output_folder(chosen)
    require_vacant(folder)
    design = design_from_run(from_run, chosen) if from_run else design_from_values(chosen)
    return write_replicates(design, chosen.simulate.replicates, settled_seed(chosen), make_folder(folder))


def add_arguments(parser: ArgumentParser) -> None:
    add_settings(parser)
    parser.add_argument("--from", dest="from_run", type=Path, metavar="RUN", help="simulate from this run's draws")
    for name, words in _OPTIONS.items():
        parser.add_argument(f"--{name}", type=count, metavar="N", help=words)


def main(arguments: Namespace) -> None:
    from mpimutsel.data.wording import counted

    arguments.set += [f"simulate.{name}={value}" for name in _OPTIONS if (value := getattr(arguments, name))]
    alignments = call_with_settings(simulate, arguments, from_run=arguments.from_run)
    if not arguments.from_run:
        print("The tree's lengths were read as mutations per codon.")
    print(f"Wrote {counted(len(alignments), 'alignment')}, with the truth beside each, to {alignments[0].parent}.")
