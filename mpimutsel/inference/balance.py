"""How a sweep divides its effort. It follows from the data and the model, and affects speed alone."""

from typing import NamedTuple

from mpimutsel.model.specification import Specification
from mpimutsel.paths.update import VirtualRate

# Rough microseconds of a round: its fixed part, and that for each site. Only their ratio to an update's matters.
_ROUND_COST = {"gene": (25, 0.03), "finite": (20, 0.08), "process": (50, 0.08), "site": (25, 0.8)}
_MOST_ROUNDS, _MOST_ROUNDS_WITHOUT_CHOICES = 12, 2


class Balance(NamedTuple):
    rounds: int
    """Of parameter moves, for each update of the histories."""
    virtual: VirtualRate = VirtualRate(per_length=1.4, floor=0.1)


def balance_for(model: Specification, sites: int, changes: int) -> Balance:
    """Spend about as long on the parameters as on the histories, whose cost grows with their changes.

    Sites that choose an omega as well as a profile need more rounds.
    """
    update = (0.65 * sites + 0.045 * changes) * (2 if model.omega_sharing == "process" else 1)
    fixed, per_site = _ROUND_COST[model.profile_sharing]
    is_simple = model.profile_sharing == "gene" and model.omega_sharing != "process"
    most = _MOST_ROUNDS_WITHOUT_CHOICES if is_simple else _MOST_ROUNDS
    return Balance(min(round(1 + update / (fixed + per_site * sites)), most))
