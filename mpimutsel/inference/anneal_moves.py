"""The annealer's proposals, and its moves of each site's profile.

The steps that suit tau = 1 are a hundred times those that suit 10,001, and they differ among parameters. So each
proposal draws its width from a wide range, and nothing is tuned.
"""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel
from mpimutsel.accelerate.record import Record, scratch
from mpimutsel.likelihood.objective import BOUND, Objective, confine, evaluate
from mpimutsel.likelihood.pruning import copy_profile, put_profile
from mpimutsel.parallel.exact import to_fixed
from mpimutsel.parallel.random import accepts, jump, open_stream, subkey, uniform

PROFILE_STREAMS, BRANCH_STREAMS = range(2)
# This far down the likelihood is level. Small steps would wander there, so values leap to the bound and from it.
_LEVEL_BELOW = -15.0


class Heat(Record):
    tau: float
    seed: int
    cycle: int


@inlined
def move_key(heat: Heat, move: int) -> int:
    return subkey(subkey(heat.seed, heat.cycle), move)


@inlined
def random_step(stream: np.ndarray, heat: Heat, events: float, widest: float) -> float:
    """Its width is log-uniform, from what suits a value on which this many events bear."""
    narrowest = min(1 / math.sqrt(heat.tau * events), widest)
    return jump(uniform(stream)) * narrowest * (widest / narrowest) ** uniform(stream)


@inlined
def _propose_profile(stream: np.ndarray, heat: Heat, fitness: np.ndarray) -> None:
    acid, choice = int(20 * uniform(stream)), uniform(stream)
    if choice < 0.75 and fitness[acid] > -BOUND:
        moved = fitness[acid] + random_step(stream, heat, 1.0, 3.0)
        fitness[acid] = -BOUND if choice < 0.05 or moved < _LEVEL_BELOW else moved
    elif choice < 0.85:
        fitness[acid] = 1 - 10 * uniform(stream)
    else:
        # An exchange crosses the valley between two routes through unseen amino acids.
        other = (acid + 1 + int(19 * uniform(stream))) % 20
        fitness[acid], fitness[other] = fitness[other], fitness[acid]
    confine(fitness)


@kernel
def move_profiles(
    objective: Objective, heat: Heat, sites: np.ndarray, profiles: np.ndarray, updates: int, totals: np.ndarray
) -> None:
    """Make this many updates of each site's profile, and add the objective and its penalty to `totals`."""
    trial = scratch(np.float64, 20)
    for site in sites:
        stream = open_stream(scratch(np.uint64, 1), move_key(heat, PROFILE_STREAMS), objective.pruner.first_site + site)
        value = evaluate(objective, site, copy_profile(profiles, site, trial))
        penalty = objective.penalty
        for _ in range(updates):
            _propose_profile(stream, heat, copy_profile(profiles, site, trial))
            reached = evaluate(objective, site, trial)
            if accepts(stream, heat.tau * (reached - value)):
                put_profile(trial, profiles, site)
                value, penalty = reached, objective.penalty
        totals[0] += to_fixed(value)
        totals[1] += to_fixed(penalty)
