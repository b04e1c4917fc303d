"""The pruning kernel's rate of arithmetic, and the most that this core can do. See `benchmarks.likelihood`."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from mpimutsel.accelerate.jit import kernel
from mpimutsel.accelerate.lanes import LANES, load, total
from mpimutsel.accelerate.record import scratch
from mpimutsel.data.reading import read_dataset
from mpimutsel.inference.optimizer import Optimizer
from mpimutsel.likelihood.pruning import Pruner, copy_profile, jumps_on, prune_sites
from mpimutsel.likelihood.scores import score_sites
from mpimutsel.likelihood.series import set_weights
from mpimutsel.likelihood.site_process import set_profile
from mpimutsel.parallel.team import Team
from mpimutsel.settings import Settings

_CHAINS = 6
_ROUNDS = 5_000_000


def least_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(9):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


@kernel
def _multiply_and_add(values: np.ndarray, rounds: int) -> float:
    """Enough independent chains to fill the arithmetic units, and no loads."""
    x, y = load(values, 0), load(values, 1)
    a, b, c, d, e, f = x, x + 1, x + 2, x + 3, x + 4, x + 5
    for _ in range(rounds):
        a, b, c, d, e, f = a * x + y, b * x + y, c * x + y, d * x + y, e * x + y, f * x + y
    return total(a + b + c + d + e + f)


def peak_flops() -> float:
    values = np.linspace(0.1, 0.9, LANES + 1)
    return 2 * LANES * _CHAINS * _ROUNDS / least_seconds(lambda: _multiply_and_add(values, _ROUNDS))


@kernel
def _count_terms(pruner: Pruner, profiles: np.ndarray, terms: np.ndarray) -> None:
    for site in range(len(terms)):
        set_profile(pruner.process, copy_profile(profiles, site, scratch(np.float64, 20)))
        for node in range(terms.shape[1]):
            set_weights(pruner.series, jumps_on(pruner, node))
            terms[site, node] = pruner.series.terms


def _operations(pruner: Pruner, profiles: np.ndarray) -> int:
    """Only those of the series, on sense codons and nonzero rates: no padding, and nothing that tips share twice."""
    tips, terms = pruner.forks.tips, np.zeros((len(profiles), len(pruner.messages)), np.int64)
    _count_terms(pruner, profiles, terms)
    by_codon = np.zeros((len(terms), len(pruner.codon_sets)), np.int64)
    np.maximum.at(by_codon, (np.arange(len(terms))[:, None], pruner.codons), terms[:, :tips] - 1)
    products, codons = by_codon.sum() + (terms[:, tips:] - 1).sum(), np.count_nonzero(pruner.process.neutral_frequency)
    return int(2 * (products * (np.count_nonzero(pruner.process.mutation) + codons) + terms.sum() * codons))


def pruning_speed(data: Path, gene: str) -> tuple[float, float, int]:
    """Seconds to prune, seconds with the gradient too, and pruning's operations, early in a default fit."""
    dataset = read_dataset(data / f"{gene}.phy", data / f"{gene}.tre")
    optimizer = Optimizer(Settings(model="mutsel-sites"), dataset, Team())
    while len(optimizer.history) < 3:
        optimizer.advance(1)
    pruner, profiles = optimizer.landscape.pruner, optimizer.scores.site_profiles
    omega, values = np.ones((2, dataset.sites))
    optimizer.search.climbs = False
    return (
        least_seconds(lambda: prune_sites(pruner, profiles, omega, values)),
        least_seconds(lambda: score_sites(optimizer.scores, optimizer.search, optimizer.landscape.scored)),
        _operations(pruner, profiles),
    )
