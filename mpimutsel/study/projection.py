"""From measured parts to larger rank counts, and a count to recommend."""

import math

import pandas as pd

from mpimutsel.data.wording import counted
from mpimutsel.study.measuring import MEASURED, OVERSUBSCRIBED, PROJECTED, Point
from mpimutsel.study.timing import Parts

LEAST_EFFICIENCY = 0.7
_MOST_RANKS = 1024
_LEAST_SITES_PER_RANK = 16
"""Kernels work on several sites at once, so smaller blocks are hardly faster."""


def project(points: list[Point]) -> list[Point]:
    """Strong scaling at powers of two beyond the largest count at which every rank had a CPU of its own."""
    sound = [point for point in points if point.study == "strong" and point.source == MEASURED]
    if not sound:
        return []
    known = sound[-1]
    most = min(_MOST_RANKS, max(known.sites // _LEAST_SITES_PER_RANK, 4 * known.ranks))
    counts = [2**power for power in range(most.bit_length()) if 2**power > known.ranks]
    undivided = min(_repeated_work(sound[0], known) + sound[0].tile_seconds, known.parts.site_work)
    return [Point("strong", PROJECTED, ranks, known.sites, _parts_at(ranks, known, undivided)) for ranks in counts]


def _repeated_work(few: Point, many: Point) -> float:
    """The part of `site_work` that every rank does alike, from how far the rest fell between two counts."""
    if few.ranks == many.ranks:
        return 0.0
    surplus = many.ranks * many.parts.site_work - few.ranks * few.parts.site_work
    return max(surplus / (many.ranks - few.ranks), 0)


def _parts_at(ranks: int, known: Point, undivided: float) -> Parts:
    def block(count: int) -> float:
        return max(known.sites / count, _LEAST_SITES_PER_RANK)

    site_work, serial, communication, waiting = known.parts
    shrinking = block(ranks) / block(known.ranks)
    # A collective passes through a tree of ranks. The slowest of n blocks of random sites lags by sqrt(sites ln n).
    deepening = math.log2(ranks) / math.log2(max(known.ranks, 2))
    site_work = undivided + (site_work - undivided) * shrinking
    return Parts(site_work, serial, communication * deepening, waiting * math.sqrt(shrinking * deepening))


def tabulate(points: list[Point]) -> pd.DataFrame:
    """Efficiency is sites per core-second, against that at the study's smallest count."""
    rows = []
    for point in sorted(points, key=lambda point: (point.study, point.ranks)):
        first = next(other for other in points if other.study == point.study)
        speedup = first.seconds / point.seconds * point.sites / first.sites
        rows.append(
            {key: getattr(point, key) for key in ("study", "source", "ranks", "sites")}
            | {"seconds_per_step": point.seconds, "speedup": speedup, "efficiency": speedup * first.ranks / point.ranks}
            | point.parts._asdict()
        )
    return pd.DataFrame(rows)


def recommendation(table: pd.DataFrame, chains: int) -> str:
    sound = table[(table.study == "strong") & (table.source != OVERSUBSCRIBED)]
    if not (sound[sound.source == MEASURED].ranks > 1).any():
        return (
            "No count is recommended: that needs a measurement on two or more ranks with a CPU each. "
            "Projections leave out communication and waiting."
        )
    best = sound[sound.efficiency >= LEAST_EFFICIENCY].iloc[-1]
    in_all = f", which is {best.ranks} for each of {chains} chains" if chains > 1 else ""
    return (
        f"Recommended: {counted(best.ranks * chains, 'rank')}{in_all}. That is the most at an efficiency of "
        f"{LEAST_EFFICIENCY:.0%} or more ({best.efficiency:.0%}, {best.source})."
    )
