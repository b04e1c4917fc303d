"""The rule by which chains have converged, and the verdict in plain words."""

from dataclasses import dataclass

import numpy as np

from mpimutsel.data.genetic_code import NUCLEOTIDE_PAIRS, NUCLEOTIDES
from mpimutsel.fit import Arrays

MAX_PROFILE_DISTANCE = 0.05
_LEAST_DRAWS = 8
_LABELS = {"rho": NUCLEOTIDE_PAIRS, "phi": tuple(NUCLEOTIDES)}


def by_monitored_name(trace: Arrays) -> Arrays:
    """A (chain, draw) array for each of tree_length, rho_AC ... phi_T and the rest."""
    named: Arrays = {}
    for name, values in trace.items():
        if name in _LABELS:
            named |= {f"{name}_{label}": values[..., place] for place, label in enumerate(_LABELS[name])}
        else:
            named[name] = values
    return named


def is_constant(draws: np.ndarray) -> bool:
    return bool(np.all(draws == draws.flat[0]))


def bulk_ess(draws: np.ndarray) -> float:
    from arviz_stats.base import array_stats

    return float(array_stats.ess(draws, method="bulk")) if draws.shape[1] >= _LEAST_DRAWS else 0.0


def split_rhat(draws: np.ndarray) -> float:
    """Rank-normalised. A lone chain's halves stand as two chains; too few draws give infinity."""
    from arviz_stats.base import array_stats

    if draws.shape[1] < _LEAST_DRAWS:
        return np.inf
    if len(draws) == 1:
        draws = draws[0, draws.shape[1] % 2 :].reshape(2, -1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.nan_to_num(array_stats.rhat(draws, method="rank"), nan=np.inf, posinf=np.inf))


def profile_distance(chain_profiles: np.ndarray) -> float:
    """The mean over sites of the total variation between two halves of the chains; 0 for a lone chain."""
    half = len(chain_profiles) // 2
    if half == 0:
        return 0.0
    difference = chain_profiles[:half].mean(axis=0) - chain_profiles[half:].mean(axis=0)
    return float(np.abs(difference).sum(axis=-1).mean() / 2)


@dataclass(frozen=True)
class Diagnosis:
    """ESS and R-hat of each monitored quantity that varies, and the chains' distance in site profiles."""

    ess: dict[str, float]
    rhat: dict[str, float]
    profile_distance: float

    @classmethod
    def of(cls, named: Arrays, profile_distance: float) -> "Diagnosis":
        varying = {name: x for name, x in named.items() if x.shape[1] < _LEAST_DRAWS or not is_constant(x)}
        ess = {name: bulk_ess(draws) for name, draws in varying.items()}
        return cls(ess, {name: split_rhat(draws) for name, draws in varying.items()}, profile_distance)

    def to_arrays(self) -> Arrays:
        return {name: np.array([ess, self.rhat[name]]) for name, ess in self.ess.items()}

    def faults(self, min_ess: float, max_rhat: float) -> list[str]:
        low = [f"{name} ({ess:.0f})" for name, ess in self.ess.items() if ess < min_ess]
        high = [f"{name} ({rhat:.3f})" for name, rhat in self.rhat.items() if rhat > max_rhat]
        faults = []
        if low:
            faults.append(f"The effective sample size is below {min_ess:g} for {', '.join(low)}.")
        if high:
            faults.append(f"R-hat is above {max_rhat:g} for {', '.join(high)}.")
        if self.profile_distance > MAX_PROFILE_DISTANCE:
            faults.append(
                f"The chains' site profiles differ by {self.profile_distance:.3f} in total variation, "
                f"more than {MAX_PROFILE_DISTANCE}."
            )
        return faults

    def verdict(self, min_ess: float, max_rhat: float) -> str:
        if faults := self.faults(min_ess, max_rhat):
            return " ".join(["The run has not converged.", *faults])
        if not self.ess:
            return "The run has converged: no monitored quantity varies."
        slowest, worst = min(self.ess, key=self.ess.__getitem__), max(self.rhat, key=self.rhat.__getitem__)
        return (
            f"The run has converged. The least effective sample size is {self.ess[slowest]:.0f} ({slowest}), "
            f"the greatest R-hat is {self.rhat[worst]:.3f} ({worst}), "
            f"and the chains' site profiles differ by {self.profile_distance:.3f} in total variation."
        )
