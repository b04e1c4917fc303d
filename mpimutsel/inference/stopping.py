"""When warm-up ends and when sampling ends. Only the draws decide, never the clock."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mpimutsel.convergence import MAX_PROFILE_DISTANCE, bulk_ess, is_constant, split_rhat
from mpimutsel.fit import Arrays
from mpimutsel.settings import Mcmc

FIRST_LOOK = 100
_WARM_RHAT = 1.1
_MOST_WARMUP = 20_000


@dataclass(frozen=True)
class Outlook:
    """After a look at the draws of one phase."""

    next_look: int | None
    """After how many of the phase's sweeps to look again; None if the phase is over."""
    expected: int = 0
    """How many it may take in all."""
    detail: str = ""


def judge_warmup(named: Arrays, sweeps: int, settings: Mcmc) -> Outlook:
    """Warm-up is over when, in its later half, the chains roughly agree and none drifts."""
    if settings.warmup is not None:
        return Outlook(settings.warmup if sweeps < settings.warmup else None)
    if sweeps < FIRST_LOOK:
        return Outlook(FIRST_LOOK)
    for name, draws in named.items():
        later = draws[:, sweeps // 2 :]
        if sweeps < _MOST_WARMUP and not is_constant(later) and (rhat := split_rhat(later)) > _WARM_RHAT:
            return Outlook(min(sweeps * 5 // 4, _MOST_WARMUP), detail=f"R-hat {rhat:.2f} ({name})")
    return Outlook(None)


def judge_sampling(named: Arrays, draws: int, settings: Mcmc, profile_distance: Callable[[], float]) -> Outlook:
    if settings.draws:
        return Outlook(settings.draws if draws < settings.draws else None, settings.draws)
    if draws >= settings.max_draws:
        return Outlook(None)
    if draws < FIRST_LOOK:
        return Outlook(min(FIRST_LOOK, settings.max_draws))

    # Each figure says by what factor the run must still grow. The cheapest come first, and the first to fail decides.
    varying = {name: values for name, values in named.items() if not is_constant(values)}
    growth, detail = max(
        ((settings.min_ess / (ess := bulk_ess(x)), f"ESS {ess:.0f} ({name})") for name, x in varying.items()),
        default=(0.0, ""),
    )
    if growth <= 1:
        growth, detail = max(
            (
                (((rhat := split_rhat(x)) - 1) / (settings.max_rhat - 1), f"R-hat {rhat:.3f} ({name})")
                for name, x in varying.items()
            ),
            default=(0.0, ""),
        )
    if growth <= 1:
        distance = profile_distance()
        growth, detail = (distance / MAX_PROFILE_DISTANCE) ** 2, f"site profiles {distance:.3f} apart"
    if growth <= 1:
        return Outlook(None)
    next_look = draws * float(np.clip(growth, 1.15, 3 if detail.startswith("ESS") else 1.4))
    expected = max(next_look, draws * min(growth, 1e6))
    return Outlook(min(int(next_look), settings.max_draws), min(int(expected), settings.max_draws), detail)
