"""The mutations and substitutions that sites expect at equilibrium, binned by selection coefficient."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel
from mpimutsel.accelerate.record import scratch
from mpimutsel.data.genetic_code import GeneticCode
from mpimutsel.process.codons import NEIGHBOUR, is_allowed
from mpimutsel.process.parameters import Parameters
from mpimutsel.process.rates import fixation_factor, mutation_rates, neutral_weights

GREATEST_S = 10
MUTATIONS, SUBSTITUTIONS = range(2)
# A change is "seen" when the site shows both its amino acids. The last class holds all changes again, with each
# site scaled to a total of 1.
SYNONYMOUS_SEEN, SYNONYMOUS_UNSEEN, NONSYNONYMOUS_SEEN, NONSYNONYMOUS_UNSEEN, SITE_AVERAGED = range(5)

_MOST_PAIRS = 20 * 21 // 2
_fixation_factor = inlined(fixation_factor)


class Flux(NamedTuple):
    """Each array has an axis of states first."""

    weight: np.ndarray
    """For each (mutations or substitutions, class, bin), summed over sites."""
    site_omega_0: np.ndarray
    site_entropy: np.ndarray


def bin_centres(bin_width: float) -> np.ndarray:
    half = round(GREATEST_S / bin_width)
    return np.asarray(np.round(np.arange(-half, half + 1) * bin_width, 10))


def equilibrium_flux(code: GeneticCode, states: Sequence[Parameters], seen: np.ndarray, bin_width: float) -> Flux:
    """`seen` marks each (site, amino acid) in the data. A site with none adds no weight."""
    by_site = (len(states), len(seen))
    flux = Flux(np.zeros((len(states), 2, 5, len(bin_centres(bin_width)))), np.empty(by_site), np.empty(by_site))
    amino_acid = np.maximum(code.amino_acid, 0).astype(np.int64)
    changes = is_allowed(code) & (amino_acid <= amino_acid[NEIGHBOUR])
    pairs, pair_of_change = np.unique((20 * amino_acid + amino_acid[NEIGHBOUR])[changes], return_inverse=True)
    firsts, seconds = np.divmod(pairs, 20)
    for index, state in enumerate(states):
        neutral = neutral_weights(code, state.phi)
        # Mutation is reversible, so one weight serves both directions. A synonymous pair has both in its sum.
        pair_weight = np.bincount(pair_of_change, (neutral * mutation_rates(code, state.rho, state.phi))[changes])
        _tally_sites(
            firsts,
            seconds,
            np.where(firsts == seconds, pair_weight / 2, pair_weight),
            np.bincount(amino_acid, neutral, 20),
            np.array(state.site_log_profile, float, order="C"),
            np.array(state.site_omega, float),
            np.ascontiguousarray(seen),
            float(bin_width),
            *(array[index] for array in flux),
        )
    return flux


@inlined
def _normalise(fitness: np.ndarray, profile: np.ndarray) -> float:
    """Fill in psi, and return its entropy."""
    best, total, moment = -np.inf, 0.0, 0.0
    for place in range(20):
        best = max(best, fitness[place])
    for place in range(20):
        profile[place] = math.exp(fitness[place] - best)
        total += profile[place]
        moment += profile[place] * (fitness[place] - best)
    for place in range(20):
        profile[place] /= total
    return math.log(total) - moment / total


@inlined
def _add(weight: np.ndarray, kind: int, group: int, distance: int, down: float, up: float) -> None:
    middle = weight.shape[2] // 2
    weight[kind, group, middle - distance] += down
    weight[kind, group, middle + distance] += up


@kernel
def _tally_sites(
    firsts: np.ndarray,
    seconds: np.ndarray,
    pair_weight: np.ndarray,
    amino_acid_weight: np.ndarray,
    log_profile: np.ndarray,
    omega: np.ndarray,
    seen: np.ndarray,
    bin_width: float,
    weight: np.ndarray,
    omega_0: np.ndarray,
    entropy: np.ndarray,
) -> None:
    profile, distance = scratch(np.float64, 20), scratch(np.int64, _MOST_PAIRS)
    # Mutations to the less fit of a pair, to the fitter, and substitutions, which are as many each way.
    down, up = scratch(np.float64, _MOST_PAIRS), scratch(np.float64, _MOST_PAIRS)
    fixed = scratch(np.float64, _MOST_PAIRS)
    for site in range(len(omega)):
        fitness = log_profile[site]
        entropy[site] = _normalise(fitness, profile)
        normaliser, has_data = 0.0, False
        for place in range(20):
            normaliser += amino_acid_weight[place] * profile[place]
            has_data |= seen[site, place]
        synonymous = proposed = accepted = 0.0
        for pair in range(len(firsts)):
            first, second, share = firsts[pair], seconds[pair], pair_weight[pair] / normaliser
            size = abs(fitness[second] - fitness[first])
            distance[pair] = min(size / bin_width + 0.5, weight.shape[2] // 2)
            down[pair] = share * max(profile[first], profile[second])
            up[pair] = fixed[pair] = share * min(profile[first], profile[second])
            if first == second:
                synonymous += 2 * up[pair]
            else:
                fixed[pair] *= _fixation_factor(size)
                proposed += down[pair] + up[pair]
                accepted += 2 * fixed[pair]
                fixed[pair] *= omega[site]
        omega_0[site] = accepted / proposed
        if has_data:
            per_mutation = 1 / (synonymous + proposed)
            per_substitution = 1 / max(synonymous + omega[site] * accepted, 1e-300)
            for pair in range(len(firsts)):
                first, second, far = firsts[pair], seconds[pair], distance[pair]
                group = SYNONYMOUS_SEEN if first == second else NONSYNONYMOUS_SEEN
                group += not (seen[site, first] & seen[site, second])
                share = fixed[pair] * per_substitution
                _add(weight, MUTATIONS, group, far, down[pair], up[pair])
                _add(weight, SUBSTITUTIONS, group, far, fixed[pair], fixed[pair])
                _add(weight, MUTATIONS, SITE_AVERAGED, far, down[pair] * per_mutation, up[pair] * per_mutation)
                _add(weight, SUBSTITUTIONS, SITE_AVERAGED, far, share, share)
