"""Sites that share values: profiles or omegas. Components lie in vector lanes, LANES to a tile.

One component for the gene, one for each site, a fixed set and a Dirichlet process are all this one structure.
"""

import numpy as np

from mpimutsel.accelerate.jit import inlined
from mpimutsel.accelerate.lanes import LANES
from mpimutsel.accelerate.record import (
    Indices,
    Ints,
    IntTable,
    Record,
    Singles,
    SingleTable,
    SingleTiles,
    aligned_zeros,
)
from mpimutsel.parallel.collective import Link, even_run, join_even_runs, team_sum

CLOSED = -1e30
"""The log weight of a component that sites may neither join nor leave."""
# In allocation. Each sum must wait for its last addition, so several keep the CPU busier.
TILES_AT_ONCE = 4


class Mixture(Record):
    """Tiles are (tile, row, lane). After a site's statistics comes one more row, which counts sites."""

    link: Link
    first_sites: Ints
    """Where each rank's sites start, and then their number."""
    is_shared: bool
    """If not, each rank knows only its own sites and their components."""
    sites: int
    all_allocation: Indices
    """Of the sites that the rank knows, padded with -1 to whole tiles."""
    allocation: Indices
    """The part of that for its own sites."""
    occupied: int
    """The components that came out of the last allocation. They come first."""
    count: int
    """Those and the new ones on offer."""
    strength: float
    """The likelihood sees each value times this: 1, except on the way to a Bayes factor."""
    granularity: float
    value: SingleTiles
    """ln psi, or ln omega."""
    log_weight: Singles
    table: SingleTiles
    """What multiplies each statistic in the log-likelihood."""
    tally: IntTable
    """(component, statistic) in fixed point."""
    statistics: SingleTiles
    """Of the tiles that this rank holds."""
    size: Ints
    relabel: Indices
    score: SingleTable


def new_mixture(
    values: np.ndarray, allocation: np.ndarray | None, statistics: int, link: Link, first_sites: np.ndarray
) -> Mixture:
    """With one component for each row of `values`. Without an allocation, there is a row for each site."""
    own, is_shared = slice(*first_sites[link.rank : link.rank + 2]), allocation is not None
    if allocation is None:
        values = values[own]
        allocation, own = np.arange(len(values)), slice(len(values))
    padded = np.pad(allocation.astype(np.int32), (0, -len(allocation) % LANES), constant_values=-1)
    empty = np.zeros((0, statistics + 1, LANES))
    mixture = Mixture(
        link=link,
        first_sites=first_sites,
        is_shared=is_shared,
        sites=len(allocation),
        all_allocation=padded,
        allocation=padded[own],
        occupied=0,
        count=0,
        strength=1.0,
        granularity=0.0,
        value=np.zeros((0, values.shape[1], LANES)),
        log_weight=np.zeros(0),
        table=empty,
        tally=empty[..., 0],
        statistics=empty,
        size=np.zeros(0),
        relabel=np.zeros(0),
        score=empty[:, 0],
    )
    set_values(mixture, values)
    return mixture


def make_room(mixture: Mixture, components: int) -> None:
    tiles = TILES_AT_ONCE * -(-components // (TILES_AT_ONCE * LANES))
    for name in ("value", "table", "statistics", "score", "log_weight", "tally", "size", "relabel"):
        old = getattr(mixture, name)
        needed = tiles if old.shape[-1] == LANES and old.ndim > 1 else tiles * LANES
        if len(old) < needed:
            new = aligned_zeros((needed, *old.shape[1:]), old.dtype)
            new[: len(old)] = old
            setattr(mixture, name, new)


def values_of(mixture: Mixture) -> np.ndarray:
    """A row for each occupied component."""
    return mixture.value.transpose(0, 2, 1).reshape(-1, mixture.value.shape[1])[: mixture.occupied].copy()


def set_values(mixture: Mixture, values: np.ndarray) -> None:
    make_room(mixture, len(values))
    component = np.arange(len(values))
    mixture.value[component // LANES, :, component % LANES] = values
    mixture.occupied = mixture.count = len(values)


@inlined
def tiles_of(components: int) -> int:
    return (components + LANES - 1) // LANES


@inlined
def lanes_before(component: int, tile: int) -> int:
    """A bit for each lane of the tile that comes before this component."""
    return (1 << min(max(component - tile * LANES, 0), LANES)) - 1


@inlined
def held_tiles(mixture: Mixture) -> range:
    """Those that this rank moves."""
    tiles = tiles_of(mixture.count)
    return even_run(mixture.link, mixture.link.rank, tiles) if mixture.is_shared else range(tiles)


@inlined
def held_components(mixture: Mixture) -> range:
    tiles = held_tiles(mixture)
    return range(min(tiles.start * LANES, mixture.count), min(tiles.stop * LANES, mixture.count))


@inlined
def first_component(mixture: Mixture) -> int:
    """The number, among those of all ranks, of this rank's component 0."""
    return 0 if mixture.is_shared else mixture.first_sites[mixture.link.rank]


@inlined
def add_unknown_components(mixture: Mixture, sums: np.ndarray) -> None:
    """Complete sums over the components that this rank knows. A short sum is quicker to repeat than to share out."""
    if not mixture.is_shared:
        team_sum(mixture.link, sums)


@inlined
def share_values(mixture: Mixture) -> None:
    """After each rank has moved the tiles that it holds."""
    if mixture.is_shared:
        join_even_runs(mixture.link, mixture.value, tiles_of(mixture.count))
