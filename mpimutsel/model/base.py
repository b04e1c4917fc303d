"""The base distribution of profiles: Dirichlet, with one shape, concentration x centre, for each amino acid."""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel, routine
from mpimutsel.accelerate.lane_math import exp, log
from mpimutsel.accelerate.lanes import LANES, bits_mask, larger, load, spread, store, total, where
from mpimutsel.accelerate.record import Floats, FloatTable, Record, scratch
from mpimutsel.model.metropolis import STEP
from mpimutsel.model.mixture import Mixture, add_unknown_components, lanes_before, tiles_of
from mpimutsel.parallel.exact import from_fixed, to_fixed
from mpimutsel.parallel.random import accepts, jump, log_gamma_rows, open_lane_streams, uniform

# Keeps ln psi, about -1 / shape, far inside float32. The prior mass below is about 1e-9.
_LEAST_SHAPE = 1e-12


class Base(Record):
    shape: Floats
    concentration_is_free: bool
    concentration_shape: float
    concentration_mean: float
    centre_prior: float
    """The symmetric Dirichlet's parameter, or 0 to hold the centre."""
    tightening: float
    """`shape` holds the model's shapes times this. Like the bounds below, it serves only Bayes factors."""
    is_bounded: bool
    bounds: FloatTable
    """The least and the greatest value of each entry of the centre and, last, of the concentration."""


@inlined
def is_within_bounds(base: Base, shape: np.ndarray, concentration: float) -> bool:
    bounds, within = base.bounds, True
    for amino_acid in range(20):
        within &= shape[amino_acid] > _LEAST_SHAPE
    for place in range(21 if base.is_bounded else 0):
        value = shape[place] / concentration if place < 20 else concentration / base.tightening
        within &= bounds[0, place] < value < bounds[1, place]
    return within


@inlined
def log_hyperprior(base: Base, concentration: float, log_shapes: float) -> float:
    """The prior density of the shapes' logarithms, from the shapes' sum and the sum of their logarithms."""
    power = base.concentration_shape - 20 * base.centre_prior
    rate = base.concentration_shape / (base.concentration_mean * base.tightening)
    return power * math.log(concentration) - rate * concentration + base.centre_prior * log_shapes


@routine
def log_dirichlet_constant(shape: np.ndarray, factor: float) -> float:
    """For the shapes times a factor."""
    constant = math.lgamma(shape.sum() * factor)
    for amino_acid in range(20):
        constant -= math.lgamma(shape[amino_acid] * factor)
    return constant


@routine
def normalise(value: np.ndarray) -> None:
    """Shift one tile of fitnesses to ln psi."""
    top, whole = load(value, 0), spread(np.float32, 0)
    for amino_acid in range(1, 20):
        top = larger(top, load(value, amino_acid))
    for amino_acid in range(20):
        whole += exp(load(value, amino_acid) - top)
    log_whole = log(whole)
    for amino_acid in range(20):
        store(value, amino_acid, load(value, amino_acid) - top - log_whole)


@kernel
def draw_new_profiles(base: Base, profiles: Mixture, key: int) -> None:
    """Fill the components on offer from the base distribution."""
    streams, drawn = scratch(np.uint64, LANES), scratch(np.float32, (20, LANES))
    shape = scratch(np.float32, (20, LANES))
    for amino_acid in range(20):
        store(shape, amino_acid, base.shape[amino_acid])
    for first in range(profiles.occupied, profiles.count, LANES):
        log_gamma_rows(open_lane_streams(streams, key, first), shape, drawn, 20)
        normalise(drawn)
        for component in range(first, min(first + LANES, profiles.count)):
            for amino_acid in range(20):
                value = drawn[amino_acid, component - first]
                profiles.value[component // LANES, amino_acid, component % LANES] = value


@routine
def _sum_log_profiles(base: Base, profiles: Mixture, log_profile_sum: np.ndarray) -> int:
    """Over the components of all ranks, whose number is returned."""
    shape, sums = base.shape, scratch(np.int64, 21)
    for amino_acid in range(20):
        sums[amino_acid] = 0
        for tile in range(tiles_of(profiles.occupied)):
            value = where(bits_mask(lanes_before(profiles.occupied, tile)), load(profiles.value, (tile, amino_acid)), 0)
            # ln psi is about -1 / shape, so the product suits fixed point.
            sums[amino_acid] += to_fixed(total(value) * shape[amino_acid])
    sums[20] = profiles.occupied
    add_unknown_components(profiles, sums)
    for amino_acid in range(20):
        log_profile_sum[amino_acid] = from_fixed(sums[amino_acid]) / shape[amino_acid]
    return int(sums[20])


@routine
def _log_dirichlet(shape: np.ndarray, factor: float, log_profile_sum: np.ndarray, components: int) -> float:
    """The density of the components' profiles, under the shapes times a factor."""
    density = components * log_dirichlet_constant(shape, factor)
    for amino_acid in range(20):
        density += shape[amino_acid] * factor * log_profile_sum[amino_acid]
    return density


@kernel
def tightening_slope(base: Base, profiles: Mixture) -> float:
    """The derivative of the profiles' log density in the logarithm of the tightening."""
    log_profile_sum, step = scratch(np.float64, 20), 1e-4
    components = _sum_log_profiles(base, profiles, log_profile_sum)
    higher = _log_dirichlet(base.shape, 1 + step, log_profile_sum, components)
    return (higher - _log_dirichlet(base.shape, 1 - step, log_profile_sum, components)) / (2 * step)


@routine
def _log_density(base: Base, shape: np.ndarray, log_profile_sum: np.ndarray, components: int) -> float:
    concentration, log_shapes = shape.sum(), 0.0
    if not is_within_bounds(base, shape, concentration):
        return -np.inf
    for amino_acid in range(20):
        log_shapes += math.log(shape[amino_acid])
    return _log_dirichlet(shape, 1.0, log_profile_sum, components) + log_hyperprior(base, concentration, log_shapes)


@routine
def move_base(base: Base, profiles: Mixture, stream: np.ndarray) -> None:
    """Move the shapes with the profiles held: all together, or against each other if their sum is fixed."""
    shape, log_profile_sum, proposal = base.shape, scratch(np.float64, 20), scratch(np.float64, 20)
    components = _sum_log_profiles(base, profiles, log_profile_sum)
    present = _log_density(base, shape, log_profile_sum, components)
    for turn in range(1 if base.concentration_is_free else 20):
        sd = 1 / math.sqrt(1 + components * (12 if base.concentration_is_free else 1 + shape.sum() / 20))
        factor = math.exp(STEP * sd * jump(uniform(stream)))
        rest = factor if base.concentration_is_free else 1 / (1 + (factor - 1) * shape[turn] / shape.sum())
        for amino_acid in range(20):
            proposal[amino_acid] = shape[amino_acid] * rest
        if not base.concentration_is_free:
            proposal[turn] *= factor
        proposed = _log_density(base, proposal, log_profile_sum, components)
        if accepts(stream, proposed - present):
            present = proposed
            for amino_acid in range(20):
                shape[amino_acid] = proposal[amino_acid]
