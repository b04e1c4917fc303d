"""The free gene parameters as one vector without limits, and the gradient by it.

Each value is low + (high - low) sin^2(x). Far below `high` that makes x a square root, in which counts of events have
the same curvature whatever their rate. So all branches take steps of one size, and a length of 0 is an ordinary
optimum rather than a limit or a point at infinity.
"""

import numpy as np

from mpimutsel.fit import Arrays
from mpimutsel.inference.gene_parameters import Block, branch_lengths
from mpimutsel.likelihood.codon_vectors import STAY
from mpimutsel.likelihood.scores import Scores
from mpimutsel.parallel.exact import ONE
from mpimutsel.process.codons import CODON_NUCLEOTIDES, NEW_NUCLEOTIDE, NUCLEOTIDE_PAIR, OLD_NUCLEOTIDE


class Coordinates:
    def __init__(self, start: Arrays, free: dict[str, Block]) -> None:
        self._start, self._free = start, free
        sizes = [len(start[name]) for name in free]
        self._places = {
            name: slice(end - len(start[name]), end) for name, end in zip(free, np.cumsum(sizes), strict=True)
        }
        self._low = np.repeat([block.low for block in free.values()], sizes)
        self._span = np.repeat([block.high - block.low for block in free.values()], sizes)
        self._saturation = np.repeat([block.saturation for block in free.values()], sizes)

    def of(self, point: Arrays) -> np.ndarray:
        return self._from_values(self._joined(point))

    def point(self, x: np.ndarray) -> Arrays:
        values = self._values(x)
        return self._start | {name: block.normalised(values[self._places[name]]) for name, block in self._free.items()}

    def gradient(self, x: np.ndarray, scores: Scores) -> np.ndarray:
        point = self.point(x)
        by_log = by_log_values(point, scores)
        for name, block in self._free.items():
            by_log[name] = by_log[name] - block.sums_to_one * point[name] * by_log[name].sum()
        return np.asarray(self._joined(by_log) / self._values(x) * self._span * np.sin(2 * x))

    def curvature(self, x: np.ndarray, scores: Scores) -> np.ndarray:
        """A guess at the diagonal of minus the Hessian. That of the lengths is from the spread of the sites' slopes."""
        information = self._events_per_unit(x) / (1 + self._values(x) / self._saturation)
        if place := self._places.get("branches"):
            # A length that is falling to 0 has few events, but its square root still bends the likelihood.
            falling = np.maximum(-scores.by_length[1:], 0) / np.sqrt(self._values(x)[place]) / 2
            measured = (scores.length_information[1:] + falling) / ONE
            information[place] = np.clip(measured, information[place] / 100, information[place] * 2)
        return np.asarray(4 * self._span * information)

    def with_least_events(self, x: np.ndarray, events: float) -> np.ndarray:
        """A value's gradient vanishes at its lower limit, so a new climb starts a little above it."""
        return self._from_values(np.maximum(self._values(x), events / self._events_per_unit(x)))

    def without_traces(self, x: np.ndarray, gradient: np.ndarray, events: float) -> np.ndarray:
        """Put on their lower limits the values that are falling and already stand for fewer events than this."""
        is_trace = self._values(x) * self._events_per_unit(x) < events
        return np.where(is_trace & (gradient * np.sin(2 * x) < 0), 0, x)

    def _values(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(self._low + self._span * np.sin(x) ** 2)

    def _from_values(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.arcsin(np.sqrt(np.clip((values - self._low) / self._span, 0, 1))))

    def _joined(self, blocks: Arrays) -> np.ndarray:
        return np.concatenate([np.zeros(0), *(blocks[name] for name in self._free)])

    def _events_per_unit(self, x: np.ndarray) -> np.ndarray:
        values = np.minimum(self._values(x), self._saturation)
        for name, place in self._places.items():
            values[place] = self._free[name].events / values[place].sum()
        return values


def by_log_values(point: Arrays, scores: Scores) -> Arrays:
    """The derivative of the summed objective by the logarithm of each value, as if none were normalised."""
    by_log_length = (scores.by_length / ONE * np.sqrt(branch_lengths(point)))[1:]
    by_log_rate = scores.by_log_rate.reshape(-1, 64) / ONE
    by_change = np.bincount((4 * OLD_NUCLEOTIDE + NEW_NUCLEOTIDE).ravel(), by_log_rate[:STAY].ravel()).tolist()
    by_log_mu = np.reshape([*by_change, 0], (4, 4))
    # All rates are divided by the total flow, rho_xy phi_x phi_y summed over x and y.
    flow = point["rho"][NUCLEOTIDE_PAIR] * np.outer(point["phi"], point["phi"]) * (1 - np.eye(4))
    by_log_flow = -by_log_mu.sum() * flow / flow.sum()
    by_root = np.bincount(CODON_NUCLEOTIDES.ravel(), np.repeat(by_log_rate[STAY], 3))
    return {
        "branches": by_log_length,
        "scale": by_log_length.sum(keepdims=True),
        "rho": np.bincount(NUCLEOTIDE_PAIR.ravel(), (by_log_mu + by_log_flow).ravel()),
        "phi": (by_log_mu + 2 * by_log_flow).sum(axis=0) + by_root,
        "omega": scores.by_log_omega / ONE,
        "profile": scores.by_fitness / ONE,
        "weights": scores.by_log_weight / ONE,
    }
