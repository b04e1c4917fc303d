"""Time and peak memory of the whole commands loglik, simulate, score and export, on a small and a large gene.

Run as `python -m benchmarks.commands DATA_FOLDER [CASE ...]`, where the folder holds globin and mito, each as .phy and
.tre. Their values come from a short run of each gene.
"""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.genes import gene
from benchmarks.measuring import PRODUCT, Case, Row, new_parser, options, run_cases, usage_of
from benchmarks.repeating import median_usage
from benchmarks.results import short_run

FORMATS = ("iqtree", "phydms", "bayescode", "tracer")


def commands_case(arguments: Namespace, name: str) -> Iterator[Row]:
    def timed(label: str, *words: Any, new_folder: bool = False) -> Iterator[Row]:
        first, *others = (
            [*words, "-o", arguments.scratch / f"{name}-{label}-{turn}"] if new_folder else list(words)
            for turn in range(1 + arguments.repeats)
        )
        usage_of([*PRODUCT, *first])  # It fills the compile cache.
        usage = median_usage(others)
        yield Row(f"{label}: seconds", usage.seconds)
        yield Row(f"{label}: peak MB", usage.megabytes)

    run, inputs = short_run(arguments, name), gene(name, arguments.data, arguments.scratch)
    found = json.loads((run / "summary.json").read_text())["parameters"]
    fixed = {part: [found[key]["estimate"] for key in found if key.startswith(part)] for part in ("rho", "phi")}
    values = inputs | {"tree": run / "tree.nwk", "fixed": fixed | {"profiles": run / "site_profiles.tsv"}}
    _, _, first_taxon, *_ = inputs["alignment"].read_text().split(maxsplit=3)
    yield from timed("loglik", "loglik", *options(values))
    yield from timed("simulate", "simulate", *options(values | {"seed": 1}), new_folder=True)
    yield from timed("simulate --from", "simulate", "--from", run, *options({"seed": 1}), new_folder=True)
    yield from timed("score", "score", run, "--sequence", first_taxon)
    for layout in FORMATS:
        yield from timed(f"export {layout}", "export", run, "--format", layout)


CASES: dict[str, Case] = {name: partial(commands_case, name=name) for name in ("globin", "mito")}

if __name__ == "__main__":
    parser = new_parser(__doc__, CASES)
    parser.add_argument("--repeats", type=int, default=3, help="runs of each command; the median is shown")
    sys.exit(run_cases(parser, CASES))
