"""Time to write all of a run's results, and the size of its page.

Run as `python -m benchmarks.results DATA_FOLDER [CASE ...]`, where the folder holds globin, pb2 and mito, each as .phy
and .tre. What is timed is the whole command `report`, which also starts Python and reads the checkpoint.
"""

import sys
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.genes import gene
from benchmarks.measuring import PRODUCT, Case, Row, at_most, new_parser, options, run_cases, usage_of
from benchmarks.repeating import median_usage

# Each run has as many whole states as a run ever keeps, so a longer one adds only its diagnostics.
DRAWS = {"globin": 4096, "pb2": 256, "mito": 62}
MOST_SECONDS_AND_MEGABYTES = {"globin": (5, 5), "pb2": (20, 5), "mito": (90, 15)}


def short_run(arguments: Namespace, name: str) -> Path:
    """Its folder, which has no report yet."""
    settings = {"seed": 1, "mcmc.warmup": 50, "mcmc.draws": DRAWS[name], "results.report": False}
    folder = arguments.scratch / name
    usage_of([*PRODUCT, "run", "-o", folder, *options(gene(name, arguments.data, arguments.scratch) | settings)])
    return folder


def report_case(arguments: Namespace, name: str) -> Iterator[Row]:
    run, (most_seconds, most_megabytes) = short_run(arguments, name), MOST_SECONDS_AND_MEGABYTES[name]
    usage = median_usage([["report", run]] * arguments.repeats)
    yield at_most("seconds", usage.seconds, most_seconds)
    yield Row("core-seconds", usage.cpu_seconds)
    yield Row("peak MB", usage.megabytes)
    yield at_most("the page, MB", (run / "report.html").stat().st_size / 1e6, most_megabytes)


CASES: dict[str, Case] = {name: partial(report_case, name=name) for name in DRAWS}

if __name__ == "__main__":
    parser = new_parser(__doc__, CASES)
    parser.add_argument("--repeats", type=int, default=3, help="reports of each run; the median is shown")
    sys.exit(run_cases(parser, CASES))
