"""What the ranks of a chain exchange about the whole gene, once a sweep."""

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel
from mpimutsel.model.base import Base
from mpimutsel.model.mixture import Mixture
from mpimutsel.model.mutation import Mutation, derive_rates
from mpimutsel.parallel.collective import Link, team_broadcast, team_sum

# A message has some single numbers, then rho, phi, the base's shapes and the branches' lengths.
_NUMBERS = 3


def empty_message(nodes: int) -> np.ndarray:
    return np.zeros(_NUMBERS + 6 + 4 + 20 + nodes)


@kernel
def sum_over_ranks(link: Link, array: np.ndarray) -> None:
    team_sum(link, array)


@inlined
def _copy(message: np.ndarray, arrays: tuple[np.ndarray, ...], is_outgoing: bool) -> None:
    start = _NUMBERS
    for array in arrays:
        part = message[start:]
        for index in range(len(array)):
            part[index] = array[index] = array[index] if is_outgoing else part[index]
        start += len(array)


@kernel
def share_globals(link: Link, mutation: Mutation, base: Base, profiles: Mixture, message: np.ndarray) -> None:
    """Give all ranks the root's parameters.

    They have followed its moves on the mutation process and the base, but another CPU may have rounded differently.
    """
    branches = mutation.branches
    arrays = (mutation.rho, mutation.phi, base.shape, branches.length)
    if link.size > 1:
        message[0], message[1], message[2] = branches.prior_rate, branches.free_total, profiles.granularity
        _copy(message, arrays, True)
        team_broadcast(link, message)
        _copy(message, arrays, False)
        branches.prior_rate, branches.free_total, profiles.granularity = message[0], message[1], message[2]
        derive_rates(mutation)
