"""A rank's sites, and the room for work on them that its chains use in turn."""

from functools import cached_property

import numpy as np

from mpimutsel.accelerate.lanes import LANES
from mpimutsel.data.dataset import Dataset
from mpimutsel.model.likeness import describe_sites
from mpimutsel.parallel.collective import link_to
from mpimutsel.parallel.team import Team
from mpimutsel.paths.histories import read_tips
from mpimutsel.paths.statistics import empty_summary
from mpimutsel.paths.update import PathUpdater
from mpimutsel.process.changes import list_changes


class Workshop:
    def __init__(self, data: Dataset, team: Team) -> None:
        self.data, self.team, self.link = data, team, link_to(team)
        # Whole tiles, so that sums over lanes do not depend on the number of ranks.
        starts = np.arange(0, data.sites, LANES)
        # A site costs about as much as it has differences between neighbours on the tree.
        changes = np.count_nonzero(np.diff(data.codons[:, np.argsort(data.tree.taxon_node)]), axis=1)
        tiles = team.blocks(np.add.reduceat(changes + changes.mean() * 0.4 + 1, starts))
        self.first_sites = np.minimum(tiles * LANES, data.sites)
        self.sites = range(*self.first_sites[team.rank : team.rank + 2].tolist())
        self.changes = list_changes(data.code)
        self.paths = PathUpdater(read_tips(data, self.sites))
        self.summary = empty_summary(self.changes, data.tree.parent, len(self.sites))

    @cached_property
    def looks(self) -> np.ndarray:
        """Of all the gene's sites. Only chains that regroup need them."""
        return describe_sites(self.data)
