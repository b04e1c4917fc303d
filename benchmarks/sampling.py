"""The speed and memory of the sampler, and of Bayes factors.

Run as `python -m benchmarks.sampling DATA_FOLDER [CASE ...]`, where the folder holds globin, samhd1, pb2 and mito,
each as .phy and .tre.
"""

import csv
import json
import os
import statistics
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.genes import Gene, gene
from benchmarks.measuring import PRODUCT, Case, Row, at_least, at_most, fit, new_parser, options, run_cases, usage_of

# Measured on globin over 3,800 cycles, and granted to larger data, where a chain would take days.
BAYESCODE_ESS_PER_CYCLE = 0.065
BAYESCODE_REFERENCE_SECONDS = {"globin": 1.08, "pb2": 32}


class Race(NamedTuple):
    draws: int
    peer_cycles: int
    least_ratio: float


RACES = {
    "globin": Race(60_000, 20, 1000),
    "pb2": Race(4000, 2, 1000),
    "samhd1": Race(12_000, 3, 300),
    "mito-300": Race(8000, 2, 300),
    "simulated-2000x300": Race(4000, 1, 300),
}
MODELS = ["mutsel-dp", "mg", "mg-ns", "mg-nsdp", "mutsel", "mutsel-c20", "mutsel-c40", "mutsel-c60"]
MODELS += ["mutsel-rigid", "mutsel-flexible", "mutsel-dp+omega-gene", "mutsel-dp+omega-site"]


def _gene(arguments: Namespace, name: str) -> Gene:
    return gene(name, arguments.data, arguments.scratch)


def _chosen(arguments: Namespace, names: Any) -> list[str]:
    return [name for name in names if name in (arguments.genes or names)]


def _least_ess(summary: dict[str, Any]) -> tuple[float, str]:
    return min((found["ess"], name) for name, found in summary["parameters"].items() if found.get("ess"))


def _table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def _seconds_to_first_sweep(settings: Gene, output: Path, environment: dict[str, str]) -> float:
    start, command = time.perf_counter(), [*PRODUCT, "run", "-o", str(output), *options(settings)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        next(line for line in process.stdout or () if "step 1" in line)
        seconds = time.perf_counter() - start
        process.kill()
    return seconds


def start_case(arguments: Namespace) -> Iterator[Row]:
    yield at_most("--help, seconds", statistics.median(usage_of([*PRODUCT, "--help"]).seconds for _ in range(5)), 0.3)
    globin, cache = _gene(arguments, "globin"), {"MPIMUTSEL_CACHE": str(arguments.scratch / "cache")}
    for state, limit in (("cold", 60), ("warm", 3)):
        seconds = _seconds_to_first_sweep(globin, arguments.scratch / state, cache)
        yield at_most(f"first sweep with a {state} cache, seconds", seconds, limit)


def _fill_cache(arguments: Namespace) -> None:
    fit(_gene(arguments, "globin") | {"model": "mutsel-dp+omega-site", "mcmc": {"warmup": 1, "draws": 10}})
    fit(_gene(arguments, "globin") | {"model": "mutsel-c20", "mcmc": {"warmup": 1, "draws": 10}})


def _peer_seconds(arguments: Namespace, name: str) -> Row | None:
    if arguments.bayescode:
        settings = json.dumps(_gene(arguments, name), default=str)
        command = [sys.executable, "-m", "benchmarks.bayescode", arguments.bayescode, str(RACES[name].peer_cycles)]
        return Row(f"{name}: BayesCode, core-seconds a cycle", float(subprocess.check_output([*command, settings])))
    seconds = BAYESCODE_REFERENCE_SECONDS.get(name)
    return Row(f"{name}: BayesCode, core-seconds a cycle (not measured here)", seconds) if seconds else None


def ess_case(arguments: Namespace) -> Iterator[Row]:
    """Ours is counted over the whole command: start-up, warm-up, diagnostics and the report."""
    _fill_cache(arguments)
    for name in _chosen(arguments, RACES):
        rates, race = [], RACES[name]
        for seed in range(1, arguments.seeds + 1):
            settings = {"priors": "bayescode", "seed": seed, "mcmc.draws": race.draws}
            summary, usage = fit(_gene(arguments, name) | settings)
            ess, slowest = _least_ess(summary)
            rates.append(ess / usage.cpu_seconds)
            yield Row(
                f"{name}, seed {seed}: ESS a core-second ({ess:.0f} of {slowest} in {usage.cpu_seconds:.0f} s)",
                rates[-1],
            )
        if peer := _peer_seconds(arguments, name):
            yield peer
            ratio = statistics.median(rates) * peer.value / BAYESCODE_ESS_PER_CYCLE
            yield at_least(f"{name}: the median over BayesCode's", ratio, race.least_ratio)


def converge_case(arguments: Namespace) -> Iterator[Row]:
    """With defaults, on 2 ranks, and with the results written."""
    _fill_cache(arguments)
    limits = {"globin": (15, 60), "pb2": (180, 600)}
    for name in _chosen(arguments, limits):
        for model in arguments.models or MODELS:
            summary, usage = fit(_gene(arguments, name) | {"model": model, "seed": 1}, ranks=2)
            row = at_most(f"{name}, {model}: seconds", usage.seconds, limits[name][model != "mutsel-dp"])
            yield row._replace(target=f"converged, and {row.target}", met=row.met and summary["converged"])
            if model == "mutsel-dp":
                yield at_most(f"{name}, {model}: peak MB of a rank", usage.megabytes, 500)


def ranks_case(arguments: Namespace) -> Iterator[Row]:
    folder = arguments.scratch / "scaling"
    usage_of([*PRODUCT, "scaling", "--ranks", "1,2", "-o", folder, *options(_gene(arguments, "pb2"))])
    one, two, *_ = (row for row in _table(folder / "scaling.tsv") if row["study"] == "strong")
    yield at_least("one chain on pb2: 2 ranks against 1", float(two["speedup"]), 1.8)
    percent = 100 / float(two["seconds_per_step"])
    yield at_most("the root's serial share, %", float(two["serial"]) * percent, 2)
    yield Row("work that both ranks repeat, %", (2 * float(two["site_work"]) - float(one["site_work"])) * percent)
    for part in ("communication", "waiting"):
        yield Row(f"{part}, %", float(two[part]) * percent)


def _sweep_seconds(settings: Gene, draws: int) -> tuple[float, float]:
    """And the peak megabytes."""
    summary, usage = fit(settings | {"seed": 1, "mcmc.warmup": 0, "mcmc.draws": draws})
    return summary["fit_core_seconds"] / (4 * draws), usage.megabytes


def growth_case(arguments: Namespace) -> Iterator[Row]:
    _fill_cache(arguments)
    sizes = {"200x300": 2000, "200x3000": 300, "2000x300": 300}
    small, *large = (_sweep_seconds(_gene(arguments, f"simulated-{size}"), draws)[0] for size, draws in sizes.items())
    yield Row("200 taxa x 300 codons: ms a sweep", 1e3 * small)
    for grown, seconds in zip(("sites", "taxa"), large, strict=True):
        yield at_most(f"at ten times the {grown}, times the cost", seconds / small, 12)


def mito_case(arguments: Namespace) -> Iterator[Row]:
    seconds, megabytes = _sweep_seconds(_gene(arguments, "mito"), 100)
    yield Row("ms a sweep", 1e3 * seconds)
    yield at_most("peak MB, with all four chains on one rank", megabytes, 2000)


def compare_case(arguments: Namespace) -> Iterator[Row]:
    _fill_cache(arguments)
    models, folder = "mg,mg-ns,mg-nsdp,mutsel-c20,mutsel-c40,mutsel-c60,mutsel-dp", arguments.scratch / "compare"
    settings = _gene(arguments, "globin") | {"seed": 1}
    usage = usage_of([*PRODUCT, "compare", "--models", models, "-o", folder, *options(settings)])
    for row in _table(folder / "comparison.tsv")[1:]:
        yield Row(f"{row['model']} (standard error {float(row['standard_error']):.2f})", float(row["log_bayes_factor"]))
    yield at_most("globin, all of these: core-minutes", usage.cpu_seconds / 60, 30)


CASES: dict[str, Case] = {
    "start": start_case,
    "ess": ess_case,
    "converge": converge_case,
    "ranks": ranks_case,
    "growth": growth_case,
    "mito": mito_case,
    "compare": compare_case,
}

if __name__ == "__main__":
    parser = new_parser(__doc__, CASES)
    parser.add_argument("--bayescode", metavar="PROGRAM", help="the path of aamutselddp, to time it here")
    parser.add_argument("--genes", nargs="+", choices=RACES, help="only these, in ess and converge")
    parser.add_argument("--models", nargs="+", choices=MODELS, help="only these, in converge")
    parser.add_argument("--seeds", type=int, default=3)
    sys.exit(run_cases(parser, CASES))
