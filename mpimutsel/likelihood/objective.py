"""A site's log-likelihood plus the penalty on its profile, with the slope and curvature in each fitness."""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, routine
from mpimutsel.accelerate.record import Floats, FloatTable, Record, scratch
from mpimutsel.likelihood.codon_vectors import STAY
from mpimutsel.likelihood.gradient import Gradient, differentiate, make_gradient
from mpimutsel.likelihood.pruning import Pruner, prune
from mpimutsel.likelihood.site_process import SERIES_BELOW, best_of, set_profile

BOUND = 20.0
"""No estimated fitness lies further than this below the best of its profile."""


class Objective(Record):
    pruner: Pruner
    gradient: Gradient
    dirichlet: float
    """alpha of the Dirichlet penalty, or 0."""
    normal_precision: float
    """1 / sigma^2 of the normal penalty, or 0."""
    penalty: float
    """This and all below belong to the profile that was evaluated last."""
    slope: Floats
    curvature: FloatTable
    """Minus the Hessian as it would be if the history were known. That is never indefinite, and near the true one."""


def make_objective(pruner: Pruner, dirichlet: float, normal_precision: float) -> Objective:
    return Objective(
        pruner=pruner,
        gradient=make_gradient(pruner),
        dirichlet=dirichlet,
        normal_precision=normal_precision,
        penalty=0.0,
        slope=np.zeros(20),
        curvature=np.zeros((20, 20)),
    )


@inlined
def confine(fitness: np.ndarray) -> None:
    """Put the best at 0, and the others within the bound."""
    top = fitness[best_of(fitness)]
    for acid in range(20):
        fitness[acid] = max(fitness[acid] - top, -BOUND)


@inlined
def _mean(values: np.ndarray) -> float:
    whole = 0.0
    for acid in range(20):
        whole += values[acid]
    return whole / 20


@routine
def evaluate(objective: Objective, site: int, log_profile: np.ndarray) -> float:
    process = objective.pruner.process
    set_profile(process, log_profile)
    mean, squares = _mean(process.fitness), 0.0
    for acid in range(20):
        squares += (process.fitness[acid] - mean) ** 2
    sum_of_log_psi = 20 * (mean - math.log(20 * _mean(process.psi)))
    objective.penalty = objective.dirichlet * sum_of_log_psi - objective.normal_precision * squares / 2
    return prune(objective.pruner, site) + objective.penalty


@inlined
def _start_from_root_and_penalty(objective: Objective) -> None:
    process, alpha, precision = objective.pruner.process, objective.dirichlet, objective.normal_precision
    slope, curvature, frequency = objective.slope, objective.curvature, scratch(np.float64, 20)
    mean, psi, to_share = _mean(process.fitness), process.psi, 1 / (20 * _mean(process.psi))
    for acid in range(20):
        frequency[acid] = 0.0
        slope[acid] = alpha * (1 - 20 * psi[acid] * to_share) - precision * (process.fitness[acid] - mean)
    for codon in range(64):
        frequency[process.amino_acid[codon]] += process.frequency[0, codon]
        slope[process.amino_acid[codon]] += objective.gradient.by_log_rate[STAY, codon]
    for acid in range(20):
        pull = 20 * alpha * psi[acid] * to_share
        for other in range(20):
            curvature[acid, other] = -frequency[acid] * frequency[other] - pull * to_share * psi[other] - precision / 20
        curvature[acid, acid] += frequency[acid] + pull + precision


@routine
def find_slope(objective: Objective, site: int) -> None:
    """Call straight after `evaluate`."""
    process, implied, predicted = objective.pruner.process, objective.gradient.implied, objective.gradient.predicted
    differentiate(objective.gradient, objective.pruner, site)
    _start_from_root_and_penalty(objective)
    for pair in range(len(process.pairs)):
        old, new, forth, back = process.pairs[pair, 0], process.pairs[pair, 1], 2 * pair, 2 * pair + 1
        s = process.fitness[new] - process.fitness[old]
        # The slope of ln h(S), and minus its curvature. ln h(-S) = ln h(S) - S gives those of the way back.
        if abs(s) < SERIES_BELOW:
            rise, bend = 0.5 - s * (1 / 12 - s * s * (1 / 720)), 1 / 12
        else:
            h_back = process.factor[back] / process.omega
            rise, bend = (1 - h_back) / s, (1 - h_back * (h_back + s)) / (s * s)
        slope = (implied[forth] - predicted[forth]) * rise + (implied[back] - predicted[back]) * (rise - 1)
        curvature = (implied[forth] + implied[back]) * bend
        curvature += predicted[forth] * (rise * rise - bend) + predicted[back] * ((1 - rise) ** 2 - bend)
        objective.slope[new] += slope
        objective.slope[old] -= slope
        objective.curvature[new, new] += curvature
        objective.curvature[old, old] += curvature
        objective.curvature[new, old] -= curvature
        objective.curvature[old, new] -= curvature
