"""How a sweep divides its effort. It follows from the data, the model and the sweep's number."""

from typing import NamedTuple

import numpy as np

from mpimutsel.model.specification import Specification
from mpimutsel.paths.statistics import LINEAR, PAIR, Rows
from mpimutsel.paths.update import VirtualRate

# Rough microseconds of a round: its fixed part, and that for each site. Only their ratio to an update's matters.
_ROUND_COST = {"gene": (25, 0.03), "finite": (20, 0.08), "process": (35, 0.08), "site": (25, 0.8)}
_MOST_ROUNDS, _MOST_ROUNDS_WITHOUT_CHOICES, _LEAST_ROUNDS_BESIDE_REGROUPING = 12, 2, 6
_ENOUGH_FULL_ROUNDS = 3
# Of nonsynonymous changes. With fewer, a site finds its components well enough by allocation.
_LEAST_ANCHOR_CHANGES, _MOST_TURNS = 20, 64
_CHANGES_PER_REGROUPING = 30
_THOROUGH_EXTRA, _FIRST_THOROUGH_SWEEP = 1.1, 5
# Of changes for each branch and site. With more, ordinary sweeps are thorough enough.
_MOST_SPARSE = 0.08
_FIRST_SURCHARGE, _EARLY_SWEEPS = 40, 50


class Balance(NamedTuple):
    rounds: int
    """Of parameter moves, for each update of the histories."""
    virtual: VirtualRate = VirtualRate(per_length=1.4, floor=0.1)
    regroupings: int = 0
    """Splits, merges and transfers to try."""
    full_round_stride: int = 1
    thorough_stride: int = 0
    """0 for never."""

    def virtual_rate(self, sweep: int) -> VirtualRate:
        """Now and then every branch gets events, however short it is. Only so can a whole clade change its past."""
        is_thorough = self.thorough_stride and sweep % self.thorough_stride == _FIRST_THOROUGH_SWEEP
        return self.virtual._replace(extra=_THOROUGH_EXTRA) if is_thorough else self.virtual

    def is_full(self, round_number: int) -> bool:
        """Whether this round also moves the mutation process and the base, which need fewer rounds than allocation."""
        return round_number % self.full_round_stride == 0


def log_surcharge(sweep: int, warmup: int | None) -> float:
    """On each component, while the histories relax from their start. A warm-up of a set length may cut it short.

    A site that had its own profile too early would bend its history to it, and stay there for thousands of sweeps.
    """
    end = _EARLY_SWEEPS if warmup is None else min(warmup, _EARLY_SWEEPS)
    return _FIRST_SURCHARGE * (1 - sweep / end) if sweep < end else 0.0


def anchor_turns(model: Specification, rows: Rows) -> np.ndarray:
    """How often each site should start a split, merge or transfer, from the statistics of the starting histories."""
    sites, used = len(rows.start) - 1, rows.start[-1]
    if model.profile_sharing != "process" or sites == 1:
        return np.zeros(sites, int)
    is_change = (rows.statistic[:used] >= PAIR) & (rows.statistic[:used] < LINEAR)
    changes = np.add.reduceat(rows.value[:used] * is_change, rows.start[:-1])
    return np.minimum((changes / _LEAST_ANCHOR_CHANGES) ** 2, _MOST_TURNS).astype(int)


def balance_for(model: Specification, sites: int, branches: int, changes: int, turns: int) -> Balance:
    """Spend about as long on the parameters as on the histories, whose cost grows with their changes.

    Sites that choose an omega as well as a profile need more rounds. The more there is to regroup, the more of their
    time goes to that.
    """
    update = (0.65 * sites + 0.045 * changes) * (2 if model.omega_sharing == "process" else 1)
    fixed, per_site = _ROUND_COST[model.profile_sharing]
    is_simple = model.profile_sharing == "gene" and model.omega_sharing != "process"
    most = _MOST_ROUNDS_WITHOUT_CHOICES if is_simple else _MOST_ROUNDS
    regroupings = min(turns, changes // _CHANGES_PER_REGROUPING)
    left = update * (1 - regroupings * _CHANGES_PER_REGROUPING / max(changes, 1))
    rounds = min(round(1 + left / (fixed + per_site * sites)), most)
    rounds = max(rounds, _LEAST_ROUNDS_BESIDE_REGROUPING) if regroupings else rounds
    density = (changes + sites) / (sites * branches)
    return Balance(
        rounds=rounds,
        regroupings=regroupings,
        full_round_stride=max(rounds // _ENOUGH_FULL_ROUNDS, 2) if model.profile_sharing == "process" else 1,
        thorough_stride=round(1.3 / density) if density < _MOST_SPARSE else 0,
    )
