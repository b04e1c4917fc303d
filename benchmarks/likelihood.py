"""The speed of the pruning kernel, the optimiser and the annealer.

Run as `python -m benchmarks.likelihood DATA_FOLDER [CASE ...]`, where the folder holds globin and pb2, each as .phy and
.tre. The cases are kernel, sites, pb2, cycle and schedule; the last takes minutes, and runs only when it is named.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

PHI = [0.10, 0.38, 0.26, 0.26]
FIXED_CASE = {
    "fixed.rho": [0.125, 0.25, 0.125, 0.125, 0.25, 0.125],
    "fixed.phi": PHI,
    "fixed.branch_lengths": True,
    "penalty": {"dirichlet": 0.1},
}
SWMUTSEL_OPTIONS = (
    "-name fixed -geneticcode standard -kappa 2 -pi 0.26,0.38,0.1,0.26 -scaling 1 -fix mutation -fix branches "
    "-penalty dirichlet,0.1 -threads 1"
)
SWMUTSEL_REFERENCE_SECONDS = 615
GLOBIN_SITES = 144
PUBLISHED_RHO_AND_PHI = [0.069, 0.358, 0.037, 0.016, 0.438, 0.081, 0.392, 0.177, 0.216, 0.214]
ANNEAL = {"method": "anneal", "penalty": "none", "seed": 1}


class Row(NamedTuple):
    measure: str
    value: float
    target: str = ""
    met: bool = True


def at_most(measure: str, value: float, limit: float) -> Row:
    return Row(measure, value, f"at most {limit:g}", value <= limit)


class Usage(NamedTuple):
    cpu_seconds: float
    megabytes: float


def usage_of(command: list[Any], folder: Path | None = None) -> Usage:
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, cwd=folder) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def fit(data: Path, gene: str, settings: dict[str, Any]) -> tuple[dict[str, Any], Usage]:
    """The summary of a run of mutsel-sites on one rank, and what the whole command used."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "mpimutsel", "run", "-m", "mutsel-sites", "-o", folder]
        command += ["-a", data / f"{gene}.phy", "-t", data / f"{gene}.tre"]
        usage = usage_of([*command, *(f"--set={key}={json.dumps(value)}" for key, value in settings.items())])
        return json.loads(Path(folder, "summary.json").read_text()), usage


def kernel_case(arguments: argparse.Namespace) -> Iterator[Row]:
    # Imported only here, and this case comes last, because a child's peak memory starts from its parent's.
    from benchmarks.pruning_kernel import peak_flops, pruning_speed

    peak = peak_flops()
    yield Row("the core's float64 peak, GFLOP/s", peak / 1e9)
    for gene in ("globin", "pb2"):
        seconds, with_gradient, operations = pruning_speed(arguments.data, gene)
        yield Row(f"{gene}: ms to prune all sites", 1e3 * seconds)
        yield Row(f"{gene}: ms with the gradient", 1e3 * with_gradient)
        yield Row(f"{gene}: pruning, GFLOP/s", operations / seconds / 1e9)
        yield Row(f"{gene}: pruning, % of the peak", 100 * operations / seconds / peak)


def swmutsel_seconds(arguments: argparse.Namespace) -> Row:
    if not arguments.swmutsel:
        return Row("swMutSel, core-seconds (a reference figure, not measured here)", SWMUTSEL_REFERENCE_SECONDS)
    sites, files = arguments.swmutsel_sites, arguments.data.absolute()
    command = ["java", "-jar", arguments.swmutsel.absolute(), *SWMUTSEL_OPTIONS.split(), "-sites", f"1-{sites}"]
    with tempfile.TemporaryDirectory() as folder:
        usage = usage_of([*command, "-sequences", files / "globin.phy", "-tree", files / "globin.tre"], Path(folder))
    scaled = "" if sites == GLOBIN_SITES else f" (scaled up from the first {sites} of {GLOBIN_SITES} sites)"
    return Row(f"swMutSel, core-seconds{scaled}", usage.cpu_seconds * GLOBIN_SITES / sites)


def sites_case(arguments: argparse.Namespace) -> Iterator[Row]:
    # The first run fills the compile cache.
    runs = [fit(arguments.data, "globin", FIXED_CASE) for _ in range(1 + arguments.repeats)][1:]
    seconds = statistics.median(summary["fit_core_seconds"] for summary, _ in runs)
    yield Row("penalised log-likelihood", runs[0][0]["penalised_log_likelihood"])
    yield Row("the fit, core-seconds", seconds)
    yield Row("the whole command, core-seconds", statistics.median(usage.cpu_seconds for _, usage in runs))
    yield (peer := swmutsel_seconds(arguments))
    yield Row("swMutSel over the fit", peer.value / seconds, "at least 1000", peer.value >= 1000 * seconds)


def pb2_case(arguments: argparse.Namespace) -> Iterator[Row]:
    summary, usage = fit(arguments.data, "pb2", {"penalty": "none"})
    found = [value["estimate"] for name, value in summary["parameters"].items() if name.startswith(("rho", "phi"))]
    yield Row("log-likelihood", summary["log_likelihood"], "converged", summary["converged"])
    yield at_most("rho and phi, furthest from the paper's", np.abs(np.array(found) - PUBLISHED_RHO_AND_PHI).max(), 0.01)
    yield Row("the fit, core-seconds", summary["fit_core_seconds"])
    yield at_most("the whole command, core-seconds", usage.cpu_seconds, 600)
    yield at_most("peak MB", usage.megabytes, 1000)


def cycle_case(arguments: argparse.Namespace) -> Iterator[Row]:
    schedule = {"anneal.tau_step": 2000, "anneal.cycles_per_step": 1, "anneal.final_cycles": arguments.cycles - 5}
    summary, usage = fit(arguments.data, "pb2", ANNEAL | schedule)
    yield Row(f"log-likelihood after {summary['steps']} cycles", summary["log_likelihood"])
    yield at_most("core-seconds a cycle", summary["fit_core_seconds"] / summary["steps"], 20)
    yield at_most("peak MB", usage.megabytes, 1000)


def schedule_case(arguments: argparse.Namespace) -> Iterator[Row]:
    values = []
    for settings in (ANNEAL, {"penalty": "none"}):
        summary, _ = fit(arguments.data, "globin", settings)
        values.append(summary["log_likelihood"])
        yield Row(f"{summary['method']}: log-likelihood", values[-1])
        yield Row(f"{summary['method']}: core-seconds", summary["fit_core_seconds"])
    yield at_most("difference in log-likelihood", abs(values[0] - values[1]), 1)


CASES: dict[str, Callable[[argparse.Namespace], Iterator[Row]]] = {
    "sites": sites_case,
    "pb2": pb2_case,
    "cycle": cycle_case,
    "schedule": schedule_case,
    "kernel": kernel_case,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("cases", nargs="*", default=CASES.keys() - {"schedule"}, metavar="CASE")
    parser.add_argument("--swmutsel", type=Path, metavar="JAR", help="time swMutSel here, which takes ten minutes")
    parser.add_argument("--swmutsel-sites", type=int, default=GLOBIN_SITES, help="give it only the first sites")
    parser.add_argument("--cycles", type=int, default=20, help="of annealing on pb2, at least 6")
    parser.add_argument("--repeats", type=int, default=3)
    arguments, missed = parser.parse_args(), False
    if unknown := set(arguments.cases) - CASES.keys():
        parser.error(f"no case is named {unknown.pop()}")
    print("case\tmeasure\tvalue\ttarget")
    for case in (case for case in CASES if case in arguments.cases):
        for row in CASES[case](arguments):
            target = row.target and f"{row.target}: {'met' if row.met else 'MISSED'}"
            print(f"{case}\t{row.measure}\t{round(row.value, 4)}\t{target}", flush=True)
            missed |= not row.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
