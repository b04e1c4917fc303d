"""The objective and its gradient, summed over sites in fixed point, for any choice of profiles.

Either each site has a profile of its own, or all sites mix over the same components. One profile for the gene is a
mixture of one.
"""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel, routine
from mpimutsel.accelerate.record import Floats, FloatTable, Ints, Record, scratch
from mpimutsel.likelihood.codon_vectors import STAY
from mpimutsel.likelihood.objective import Objective, evaluate, find_slope
from mpimutsel.likelihood.profile_search import ProfileSearch, climb_from_starts
from mpimutsel.likelihood.pruning import copy_profile, put_profile
from mpimutsel.parallel.exact import to_fixed

VALUE, PENALTY, UNSETTLED = range(3)
"""The places in `totals`: the objective, the penalty in it, and the sites whose climb ran out of steps."""
_NEGLIGIBLE_SHARE = 1e-7
_MOST_INFORMATION = 1e5
"""From one site, so that the sum stays in range."""


class Scores(Record):
    objective: Objective
    site_profiles: FloatTable
    """ln psi plus a constant. With components, it is written here: their mean, given the site's data."""
    components: FloatTable
    """ln psi."""
    log_weights: Floats
    shares: Floats
    """Of each component in the site that was scored last."""

    sums: Ints
    """One array for the team to add up, of which the following are parts."""
    totals: Ints
    by_length: Ints
    """The slopes times the square roots of the lengths, which keeps them in range."""
    length_information: Ints
    """The sum over sites of the squares of those."""
    by_log_rate: Ints
    by_log_omega: Ints
    by_fitness: Ints
    by_log_weight: Ints


def make_scores(objective: Objective, site_profiles: np.ndarray, components: int) -> Scores:
    sizes = {
        "totals": 3,
        "by_length": len(objective.pruner.lengths),
        "length_information": len(objective.pruner.lengths),
        "by_log_rate": (STAY + 1) * 64,
        "by_log_omega": 1,
        "by_fitness": 20,
        "by_log_weight": components,
    }
    sums = np.zeros(sum(sizes.values()), np.int64)
    return Scores(
        objective=objective,
        site_profiles=site_profiles,
        components=np.zeros((components, 20)),
        log_weights=np.zeros(components),
        shares=np.zeros(components),
        sums=sums,
        **dict(zip(sizes, np.split(sums, np.cumsum(list(sizes.values()))[:-1]), strict=True)),
    )


@routine
def _add_gradient(scores: Scores, share: float) -> None:
    objective, gradient = scores.objective, scores.objective.gradient
    for branch in range(len(scores.by_length)):
        slope = math.sqrt(objective.pruner.lengths[branch]) * gradient.by_length[branch]
        scores.by_length[branch] += to_fixed(share * slope)
        scores.length_information[branch] += to_fixed(share * min(slope * slope, _MOST_INFORMATION))
    for flip in range(STAY + 1):
        for codon in range(64):
            scores.by_log_rate[64 * flip + codon] += to_fixed(share * gradient.by_log_rate[flip, codon])
    by_log_omega = 0.0
    for kind in range(len(gradient.implied) - 1):
        by_log_omega += gradient.implied[kind] - gradient.predicted[kind]
    scores.by_log_omega[0] += to_fixed(share * by_log_omega)
    for acid in range(20):
        scores.by_fitness[acid] += to_fixed(share * objective.slope[acid])


@inlined
def _mix(scores: Scores, site: int, profile: np.ndarray) -> float:
    """Set the components' shares and the site's mean profile, and return its objective."""
    shares, top, whole = scores.shares, -math.inf, 0.0
    for component in range(len(shares)):
        copy_profile(scores.components, component, profile)
        shares[component] = scores.log_weights[component] + evaluate(scores.objective, site, profile)
        top = max(top, shares[component])
    for component in range(len(shares)):
        shares[component] = math.exp(shares[component] - top)
        whole += shares[component]
    for component in range(len(shares)):
        shares[component] /= whole
        scores.by_log_weight[component] += to_fixed(shares[component])
    for acid in range(20):
        mean = 0.0
        for component in range(len(shares)):
            mean += shares[component] * math.exp(scores.components[component, acid])
        scores.site_profiles[site, acid] = math.log(mean)
    return top + math.log(whole)


@kernel
def score_sites(scores: Scores, search: ProfileSearch, sites: np.ndarray) -> None:
    """Add these sites to the sums, each after the search for its own profile, if `search` climbs."""
    objective, profile, mixed = scores.objective, scratch(np.float64, 20), len(scores.shares)
    for site in sites:
        copy_profile(scores.site_profiles, site, profile)
        if search.climbs:
            value = climb_from_starts(search, site, profile)
            put_profile(profile, scores.site_profiles, site)
            scores.totals[UNSETTLED] += not search.settled
        else:
            value = _mix(scores, site, profile) if mixed else evaluate(objective, site, profile)
        scores.totals[VALUE] += to_fixed(value)
        scores.totals[PENALTY] += to_fixed(objective.penalty)
        for component in range(max(mixed, 1)):
            share = scores.shares[component] if mixed else 1.0
            if share > _NEGLIGIBLE_SHARE:
                if mixed > 1:
                    evaluate(objective, site, copy_profile(scores.components, component, profile))
                if not search.climbs:
                    find_slope(objective, site)
                _add_gradient(scores, share)
