"""A rank's sites, and the room for work on them that its chains use in turn."""

from functools import cached_property

import numpy as np

from mpimutsel.accelerate.lanes import LANES
from mpimutsel.data.dataset import Dataset
from mpimutsel.data.tip_values import agreed_values
from mpimutsel.model.likeness import describe_sites
from mpimutsel.parallel.collective import link_to
from mpimutsel.parallel.team import Team
from mpimutsel.paths.histories import read_tips
from mpimutsel.paths.statistics import empty_summary
from mpimutsel.paths.update import PathUpdater
from mpimutsel.process.changes import list_changes


def _site_costs(data: Dataset) -> np.ndarray:
    """From the differences between neighbours on the tree, with weights fitted to timings of real genes."""
    order = np.argsort(data.tree.taxon_node)
    codons, amino_acids = data.codons[:, order], agreed_values(data, data.code.amino_acid)[:, order]
    return 100 + np.count_nonzero(np.diff(codons), axis=1) + 2.5 * np.count_nonzero(np.diff(amino_acids), axis=1)


class Workshop:
    def __init__(self, data: Dataset, team: Team) -> None:
        self.data, self.team, self.link = data, team, link_to(team)
        # Whole tiles, so that sums over lanes do not depend on the number of ranks.
        starts = np.arange(0, data.sites, LANES)
        tiles = team.blocks(np.add.reduceat(_site_costs(data), starts))
        self.first_sites = np.minimum(tiles * LANES, data.sites)
        self.sites = range(*self.first_sites[team.rank : team.rank + 2].tolist())
        self.changes = list_changes(data.code)
        self.paths = PathUpdater(read_tips(data, self.sites))
        self.summary = empty_summary(self.changes, data.tree.parent, len(self.sites))

    @cached_property
    def looks(self) -> np.ndarray:
        """Of all the gene's sites. Only chains that regroup need them."""
        return describe_sites(self.data)
