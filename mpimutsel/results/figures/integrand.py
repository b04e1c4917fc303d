"""The integrands of a comparison."""

import numpy as np
import pandas as pd

from mpimutsel.fit import Arrays
from mpimutsel.results.figures.canvas import BLUE, PALE_GREY, VERMILION, Grid, Plot

_COLUMNS = 3


def integrands(histories: dict[str, Arrays]) -> Plot:
    """The area under a curve is the log Bayes factor over `mg`, but for the price of tying hyperparameters."""
    tables = {name: pd.DataFrame(history).set_index("strength") for name, history in histories.items()}
    columns = min(len(tables), _COLUMNS)
    grid = Grid(-(-len(tables) // columns), columns, 1.4, width=max(2.4 * columns, 4.8), legend=True)
    for place, (name, table) in enumerate(tables.items()):
        axes = grid.panel(place, name, "ln strength of selection", "" if place % columns else "Slope of ln Z")
        mean, band = (table["down"] + table["up"]) / 2, 2 * table["standard_error"]
        x = np.log(table.index)
        axes.fill_between(x, mean - band, mean + band, color=PALE_GREY, linewidth=0, label="Mean, 2 standard errors")
        axes.plot(x, table["down"], color=BLUE, label="Towards mg")
        axes.plot(x, table["up"], color=VERMILION, linestyle="--", label="From mg")
        axes.set_xlim(x[abs(mean) >= 0.002 * abs(mean).max()].min() - 1, 0)
        if place == 0:
            grid.legend(axes)
    return Plot([grid.figure], pd.concat(tables, names=["model"]))
