"""The speed of the pruning kernel, the optimiser and the annealer.

Run as `python -m benchmarks.likelihood DATA_FOLDER [CASE ...]`, where the folder holds globin and pb2, each as .phy and
.tre. The case schedule, a whole annealing of globin, takes minutes and runs only when it is named.
"""

import statistics
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.genes import gene
from benchmarks.measuring import Case, Row, Usage, at_least, at_most, fit, new_parser, run_cases, usage_of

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


def _fit_sites(arguments: Namespace, name: str, settings: dict[str, Any]) -> tuple[dict[str, Any], Usage]:
    return fit(gene(name, arguments.data, arguments.scratch) | {"model": "mutsel-sites"} | settings)


def kernel_case(arguments: Namespace) -> Iterator[Row]:
    # Imported only here, and this case comes last, because a child's peak memory starts from its parent's.
    from benchmarks.pruning_kernel import peak_flops, pruning_speed

    peak = peak_flops()
    yield Row("the core's float64 peak, GFLOP/s", peak / 1e9)
    for name in ("globin", "pb2"):
        seconds, with_gradient, operations = pruning_speed(arguments.data, name)
        yield Row(f"{name}: ms to prune all sites", 1e3 * seconds)
        yield Row(f"{name}: ms with the gradient", 1e3 * with_gradient)
        yield Row(f"{name}: pruning, GFLOP/s", operations / seconds / 1e9)
        yield Row(f"{name}: pruning, % of the peak", 100 * operations / seconds / peak)


def swmutsel_seconds(arguments: Namespace) -> Row:
    if not arguments.swmutsel:
        return Row("swMutSel, core-seconds (a reference figure, not measured here)", SWMUTSEL_REFERENCE_SECONDS)
    sites, globin = arguments.swmutsel_sites, gene("globin", arguments.data, arguments.scratch)
    command = ["java", "-jar", arguments.swmutsel.absolute(), *SWMUTSEL_OPTIONS.split(), "-sites", f"1-{sites}"]
    usage = usage_of([*command, "-sequences", globin["alignment"], "-tree", globin["tree"]], cwd=arguments.scratch)
    scaled = "" if sites == GLOBIN_SITES else f" (scaled up from the first {sites} of {GLOBIN_SITES} sites)"
    return Row(f"swMutSel, core-seconds{scaled}", usage.cpu_seconds * GLOBIN_SITES / sites)


def sites_case(arguments: Namespace) -> Iterator[Row]:
    # The first run fills the compile cache.
    runs = [_fit_sites(arguments, "globin", FIXED_CASE) for _ in range(1 + arguments.repeats)][1:]
    seconds = statistics.median(summary["fit_core_seconds"] for summary, _ in runs)
    yield Row("penalised log-likelihood", runs[0][0]["penalised_log_likelihood"])
    yield Row("the fit, core-seconds", seconds)
    yield Row("the whole command, core-seconds", statistics.median(usage.cpu_seconds for _, usage in runs))
    yield (peer := swmutsel_seconds(arguments))
    yield at_least("swMutSel over the fit", peer.value / seconds, 1000)


def pb2_case(arguments: Namespace) -> Iterator[Row]:
    summary, usage = _fit_sites(arguments, "pb2", {"penalty": "none"})
    found = [value["estimate"] for name, value in summary["parameters"].items() if name.startswith(("rho", "phi"))]
    yield Row("log-likelihood", summary["log_likelihood"], "converged", summary["converged"])
    furthest = max(abs(ours - theirs) for ours, theirs in zip(found, PUBLISHED_RHO_AND_PHI, strict=True))
    yield at_most("rho and phi, furthest from the paper's", furthest, 0.01)
    yield Row("the fit, core-seconds", summary["fit_core_seconds"])
    yield at_most("the whole command, core-seconds", usage.cpu_seconds, 600)
    yield at_most("peak MB", usage.megabytes, 1000)


def cycle_case(arguments: Namespace) -> Iterator[Row]:
    schedule = {"anneal.tau_step": 2000, "anneal.cycles_per_step": 1, "anneal.final_cycles": arguments.cycles - 5}
    summary, usage = _fit_sites(arguments, "pb2", ANNEAL | schedule)
    yield Row(f"log-likelihood after {summary['steps']} cycles", summary["log_likelihood"])
    yield at_most("core-seconds a cycle", summary["fit_core_seconds"] / summary["steps"], 20)
    yield at_most("peak MB", usage.megabytes, 1000)


def schedule_case(arguments: Namespace) -> Iterator[Row]:
    values = []
    for settings in (ANNEAL, {"penalty": "none"}):
        summary, _ = _fit_sites(arguments, "globin", settings)
        values.append(summary["log_likelihood"])
        yield Row(f"{summary['method']}: log-likelihood", values[-1])
        yield Row(f"{summary['method']}: core-seconds", summary["fit_core_seconds"])
    yield at_most("difference in log-likelihood", abs(values[0] - values[1]), 1)


CASES: dict[str, Case] = {
    "sites": sites_case,
    "pb2": pb2_case,
    "cycle": cycle_case,
    "schedule": schedule_case,
    "kernel": kernel_case,
}

if __name__ == "__main__":
    usual = {name: case for name, case in CASES.items() if name != "schedule"}
    parser = new_parser(__doc__, usual)
    parser.set_defaults(cases=list(usual))
    parser.add_argument("--swmutsel", type=Path, metavar="JAR", help="time swMutSel here, which takes ten minutes")
    parser.add_argument("--swmutsel-sites", type=int, default=GLOBIN_SITES, help="give it only the first sites")
    parser.add_argument("--cycles", type=int, default=20, help="of annealing on pb2, at least 6")
    parser.add_argument("--repeats", type=int, default=3)
    sys.exit(run_cases(parser, CASES))
