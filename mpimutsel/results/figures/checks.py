"""The predictive checks."""

import numpy as np

from mpimutsel.results.figures.canvas import PALE_BLUE, VERMILION, Grid, Plot
from mpimutsel.results.predictive import STATISTICS, stated_p_value
from mpimutsel.results.run import Run

_BINS = 40
_AXIS_LABELS = STATISTICS | {
    "nonsynonymous_mean": "Nonsynonymous: mean",
    "nonsynonymous_variance": "Nonsynonymous: variance",
}


def checks(run: Run) -> Plot:
    statistics, replicates, _ = run.predictive
    grid = Grid(1, len(statistics), 1.4, width=2.4 * len(statistics) + 0.6 * (len(statistics) == 1), legend=True)
    for place, name in enumerate(statistics.index):
        observed, predicted = replicates[f"observed_{name}"], replicates[f"predicted_{name}"]
        title = f"p {stated_p_value(statistics['p_value'][name], len(replicates))}"
        axes = grid.panel(place, title, _AXIS_LABELS[name], "" if place else "Replicates")
        edges = _bin_edges(np.append(observed, predicted))
        axes.stairs(np.histogram(predicted, edges)[0], edges, fill=True, color=PALE_BLUE, label="Simulated")
        if observed.nunique() == 1:
            axes.axvline(observed.iloc[0], color=VERMILION, label="Real data")
        else:
            axes.stairs(np.histogram(observed, edges)[0], edges, color=VERMILION, linewidth=0.9, label="Real data")
        if place == 0:
            grid.legend(axes)
    return Plot([grid.figure], replicates)


def _bin_edges(values: np.ndarray) -> np.ndarray:
    """Means of counts lie on a lattice, and bins that hold unequal numbers of its points would look like a comb."""
    distinct = np.unique(values.round(9))
    step = np.diff(distinct).min() if len(distinct) > 1 else 1.0
    width = step * np.ceil((np.ptp(distinct) + step) / step / _BINS)
    return np.asarray(np.arange(distinct[0] - step / 2, distinct[-1] + width, width))
