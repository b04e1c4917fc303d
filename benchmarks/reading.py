"""Time and peak memory of `check` on mito, and on mito with ten times the sites or ten times the taxa.

Run as `python -m benchmarks.reading DATA_FOLDER [CASE ...]`, where the folder holds mito.phy and mito.tre.
"""

import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.genes import Gene, gene
from benchmarks.measuring import Case, Row, Usage, at_most, new_parser, options, run_cases
from benchmarks.repeating import median_usage

FACTOR = 10
TIP = re.compile(r"(?<=[(,])\s*([^\s(),:;]+)")


def _enlarged(small: Gene, folder: Path, sites: int, taxa: int) -> Gene:
    """Repeat each sequence `sites` times over, and the tree with all its taxa `taxa` times."""
    count, width, *words = small["alignment"].read_text().split()
    newick = small["tree"].read_text().strip().rstrip(";")
    alignment, tree = folder / "large.phy", folder / "large.tre"
    # Line by line, because a child's peak memory starts from its parent's.
    with open(alignment, "w") as file:
        print(int(count) * taxa, int(width) * sites, file=file)
        for copy in range(taxa):
            for name, sequence in zip(words[::2], words[1::2], strict=True):
                print(f"{name}.{copy}  {sequence * sites}", file=file)
    tree.write_text("(" + ",".join(TIP.sub(rf"\1.{copy}", newick) for copy in range(taxa)) + ");")
    return small | {"alignment": alignment, "tree": tree}


def _check(arguments: Namespace, settings: Gene) -> Usage:
    return median_usage([["check", *options(settings)]] * arguments.repeats)


def mito_case(arguments: Namespace) -> Iterator[Row]:
    usage = _check(arguments, gene("mito", arguments.data, arguments.scratch))
    yield at_most("seconds", usage.seconds, 3)
    yield Row("core-seconds", usage.cpu_seconds)
    yield Row("peak MB", usage.megabytes)


def growth_case(arguments: Namespace, sites: int = 1, taxa: int = 1) -> Iterator[Row]:
    mito = gene("mito", arguments.data, arguments.scratch)
    small, large = _check(arguments, mito), _check(arguments, _enlarged(mito, arguments.scratch, sites, taxa))
    for measure, before, after in zip(("seconds", "core-seconds", "peak MB"), small, large, strict=True):
        yield Row(measure, after)
        yield at_most(f"{measure}, times mito's", after / before, FACTOR)


CASES: dict[str, Case] = {
    "mito": mito_case,
    "sites": partial(growth_case, sites=FACTOR),
    "taxa": partial(growth_case, taxa=FACTOR),
}

if __name__ == "__main__":
    parser = new_parser(__doc__, CASES)
    parser.add_argument("--repeats", type=int, default=3, help="runs of each input; the median is shown")
    sys.exit(run_cases(parser, CASES))
