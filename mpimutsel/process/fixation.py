"""The fixation factor h(S) = S / (1 - exp(-S)) in float32 lanes."""

from mpimutsel.accelerate.jit import inlined
from mpimutsel.accelerate.lane_math import exp_parts, log
from mpimutsel.accelerate.lanes import Lanes, larger, where


@inlined
def fixation(selection: Lanes) -> tuple[Lanes, Lanes]:
    """h(S) and h(-S)."""
    size = larger(abs(selection), 1e-15)
    power, rest = exp_parts(-size)
    uphill = size / ((1 - power) - power * rest)
    downhill = uphill * (power + power * rest)
    return where(selection > 0, uphill, downhill), where(selection > 0, downhill, uphill)


@inlined
def even_log_fixation(selection: Lanes, forward: Lanes, backward: Lanes) -> Lanes:
    """ln h(S) - S / 2, which is the same for S and -S, from h(S) and h(-S)."""
    return log(larger(forward, backward)) - abs(selection) * 0.5
