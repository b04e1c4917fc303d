"""`mpimutsel batch`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mpimutsel.commands.options import add_settings, call_with_settings, count
from mpimutsel.driver.stopping import Stop
from mpimutsel.errors import InputError


def batch(
    settings_file: Path | str | None = None,
    *,
    genes: Path | str | Sequence[Path | str] = (),
    gene_list: Path | str | None = None,
    ranks_per_gene: int | None = None,
    part: tuple[int, int] = (1, 1),
    **settings: Any,
) -> Path:
    """Fit many alignments with the same settings, or resume that. Returns the path of the table of all genes.

    `genes` holds paths or glob patterns. `gene_list` is a file with a line for each gene: its alignment and, after
    tabs, perhaps its tree and its name. The setting `tree` is one tree, pruned for each gene, or a path with `{gene}`
    in it. With `part=(2, 10)`, only the second tenth of the genes is fitted. Under mpiexec or srun, call it on every
    rank.

    A gene that fails does not stop the others; MpimutselError is raised at the end. Otherwise it raises as `run` does.
    """
    if not 1 <= part[0] <= part[1]:
        raise InputError(f"--part {part[0]}/{part[1]}: parts are numbered from 1 to {part[1]}.")
    patterns = [genes] if isinstance(genes, Path | str) else genes
    with Stop() as stop:
        from mpimutsel.driver.inputs import output_folder, settings_for
        from mpimutsel.genes import table
        from mpimutsel.genes.fitting import Batch
        from mpimutsel.genes.listing import find_genes
        from mpimutsel.parallel.world import all_ranks

        with all_ranks() as world:
            chosen = world.on_root(lambda: settings_for("batch", settings_file, settings))
            found = world.on_root(lambda: find_genes(patterns, gene_list, chosen))
            Batch(chosen, found, part, world, stop).fit(ranks_per_gene)
    return output_folder(chosen) / table.NAME


def _part(text: str) -> tuple[int, int]:
    number, _, parts = text.partition("/")
    if not (number.isdecimal() and parts.isdecimal()):
        raise ArgumentTypeError(f"must be like 2/10, not {text!r}")
    return int(number), int(parts)


def add_arguments(parser: ArgumentParser) -> None:
    add_settings(parser)
    add = parser.add_argument
    add("--genes", nargs="+", action="extend", default=[], metavar="FILE", help="alignments, or quoted glob patterns")
    add("--list", metavar="FILE", help="a line for each gene: its alignment and, after tabs, perhaps its tree and name")
    add("--ranks-per-gene", type=count, metavar="N", help="by default 1, or more if genes are fewer than ranks")
    add("--part", type=_part, default=(1, 1), metavar="I/N", help="fit the I-th of N parts, as a task of a job array")
    parser.epilog = "-t is one tree, pruned for each gene, or a path such as 'trees/{gene}.tre'."


def main(arguments: Namespace) -> None:
    options = {"genes": arguments.genes, "ranks_per_gene": arguments.ranks_per_gene, "part": arguments.part}
    call_with_settings(batch, arguments, gene_list=arguments.list, **options)
