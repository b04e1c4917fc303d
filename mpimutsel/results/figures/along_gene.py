"""Quantities of each site, along the gene."""

import numpy as np
from matplotlib.ticker import MaxNLocator, NullLocator

from mpimutsel.fit import OMEGA_THRESHOLDS
from mpimutsel.results.figures.canvas import BLUE, GREY, PALE_BLUE, VERMILION, Grid, Plot
from mpimutsel.results.run import Run
from mpimutsel.results.sites import adaptive_sites

_TITLES = {
    "entropy": "Entropy of the profile (nats)",
    "omega_0": "ω₀, the dN/dS that the profile predicts",
    "omega": "ω",
    "nonsynonymous_substitutions": "Nonsynonymous substitutions",
}


def along_gene(run: Run) -> Plot | None:
    has_data = run.sites["taxa"] > 0
    table = run.sites.select_dtypes("number").where(has_data)
    names = [name for name in _TITLES if name in table and table[name].max() - table[name].min() > 1e-9]
    if not names:
        return None
    grid, site = Grid(len(names), 1, 1.0, below=0.2), table.index.to_numpy()
    edges, dot = np.repeat(site, 2) + np.tile([-0.5, 0.5], len(site)), np.clip(40 / np.sqrt(len(site)), 1.1, 3)
    for place, name in enumerate(names):
        axes = grid.panel(place, _TITLES[name], x="Site" if name == names[-1] else "")
        if f"{name}_lower" in table:
            lower, upper = (np.repeat(table[f"{name}_{end}"].to_numpy(), 2) for end in ("lower", "upper"))
            axes.fill_between(edges, lower, upper, color=PALE_BLUE, linewidth=0)
        marked = adaptive_sites(run.sites) if name == "omega" else run.sites["few_substitutions"]
        for chosen, colour in ((~marked, BLUE), (marked, VERMILION if name == "omega" else GREY)):
            axes.plot(site[chosen], table[name][chosen], "o", color=colour, ms=dot, mew=0, clip_on=False, zorder=3)
        axes.set_xlim(0, len(site) + 1)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        if name == "omega":
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_locator(NullLocator())
            axes.axhline(OMEGA_THRESHOLDS[0], color=GREY, linewidth=0.5)
        else:
            axes.set_ylim(bottom=0)
    return Plot([grid.figure], run.sites)
