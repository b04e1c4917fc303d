"""What all benchmarks share: running a command, and printing figures beside their targets."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

PRODUCT = [sys.executable, "-m", "mpimutsel"]


class Row(NamedTuple):
    measure: str
    value: float
    target: str = ""
    met: bool = True


Case = Callable[[argparse.Namespace], Iterator[Row]]


def at_most(measure: str, value: float, limit: float) -> Row:
    return Row(measure, value, f"at most {limit:g}", value <= limit)


def at_least(measure: str, value: float, limit: float) -> Row:
    return Row(measure, value, f"at least {limit:g}", value >= limit)


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    """Of all ranks."""
    megabytes: float
    """The largest rank's peak. It starts from this process's size, so benchmarks import little."""


def usage_of(command: list[Any], exit_code: int = 0, **popen: Any) -> Usage:
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **popen) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != exit_code:
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def options(settings: dict[str, Any]) -> list[str]:
    return [f"--set={key}={json.dumps(value, default=str)}" for key, value in settings.items()]


def fit(settings: dict[str, Any], ranks: int = 1, **popen: Any) -> tuple[dict[str, Any], Usage]:
    """The summary of a run, and what the whole command used."""
    with tempfile.TemporaryDirectory() as folder:
        usage = usage_of([*PRODUCT, "run", "--ranks", ranks, "-o", folder, *options(settings)], **popen)
        return json.loads(Path(folder, "summary.json").read_text()), usage


def new_parser(description: str | None, cases: dict[str, Case]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=lambda text: Path(text).absolute(), metavar="DATA_FOLDER")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"by default all of {', '.join(cases)}")
    return parser


def run_cases(parser: argparse.ArgumentParser, cases: dict[str, Case]) -> int:
    """The exit code: 1 if a target is missed. Cases find a folder for their files in `arguments.scratch`."""
    arguments, missed = parser.parse_args(), False
    if unknown := set(arguments.cases) - cases.keys():
        parser.error(f"no case is named {unknown.pop()}")
    print("case\tmeasure\tvalue\ttarget")
    with tempfile.TemporaryDirectory() as folder:
        arguments.scratch = Path(folder)
        for case in (case for case in cases if case in (arguments.cases or cases)):
            for row in cases[case](arguments):
                target = row.target and f"{row.target}: {'met' if row.met else 'MISSED'}"
                print(f"{case}\t{row.measure}\t{round(row.value, 4)}\t{target}", flush=True)
                missed |= not row.met
    return int(missed)
