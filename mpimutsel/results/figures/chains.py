"""How a method got there: traces, the agreement of chains, and the course of a search."""

import math

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from mpimutsel.convergence import by_monitored_name, is_constant
from mpimutsel.results.draws import evenly_spaced
from mpimutsel.results.figures.canvas import COLOURS, Grid, Plot, draw_diagonal
from mpimutsel.results.run import Run

_MOST_DRAWS_SHOWN = 300
_MOST_POINTS_SHOWN = 1000
_LEAST_PROFILE_ENTRY = 0.02


def traces(run: Run) -> Plot | None:
    named = {name: draws for name, draws in by_monitored_name(run.fit.trace).items() if not is_constant(draws)}
    chains, draws = run.fit.trace["rho"].shape[:2]
    if draws < 2 or not named:
        return None
    shown, columns = evenly_spaced(draws, _MOST_DRAWS_SHOWN), min(len(named), 4)
    grid = Grid(math.ceil(len(named) / columns), columns, 0.72, below=0.08, legend=True)
    for place, (name, values) in enumerate(named.items()):
        is_lowest = place + columns >= len(named)
        axes = grid.panel(place, name, x="Draw" if is_lowest else "")
        axes.plot(
            shown + 1, values[:, shown].T, linewidth=0.4, alpha=0.8, label=[f"Chain {c + 1}" for c in range(chains)]
        )
        axes.set_xlim(0, draws)
        if not is_lowest:
            axes.set_xticks([])
    if chains <= len(COLOURS):
        grid.legend(axes)
    index = pd.MultiIndex.from_product([range(1, chains + 1), shown + 1], names=["chain", "draw"])
    return Plot([grid.figure], pd.DataFrame({name: values[:, shown].ravel() for name, values in named.items()}, index))


def agreement(run: Run) -> Plot | None:
    """The means of the first half of the chains against those of the second."""
    half, tables = len(run.fit.trace["rho"]) // 2, {}
    for name, least in (("site_profile", _LEAST_PROFILE_ENTRY), ("branch_length", 0)):
        means = run.fit.mean[name].reshape(len(run.fit.mean[name]), -1)
        if not np.allclose(means, means[0], rtol=1e-9, atol=0):
            table = pd.DataFrame({"first_half": means[:half].mean(axis=0), "second_half": means[half:].mean(axis=0)})
            table = table[table.max(axis=1) > least]
            tables[name] = table.iloc[evenly_spaced(len(table), _MOST_POINTS_SHOWN)]
    if not tables:
        return None
    grid = Grid(1, len(tables), 2.0, width=2.7 * len(tables))
    for place, (name, table) in enumerate(tables.items()):
        title = {"site_profile": "Entries of site profiles", "branch_length": "Branch lengths"}[name]
        axes = grid.panel(place, title, "First half of the chains", "Second half of the chains")
        axes.plot(table["first_half"], table["second_half"], "o", markersize=2, markeredgewidth=0)
        draw_diagonal(axes, 1.05 * table.to_numpy().max())
    return Plot([grid.figure], pd.concat(tables, names=["quantity"]).droplevel(1))


def history(run: Run) -> Plot | None:
    table = pd.DataFrame(run.fit.history)
    if len(table) < 2:
        return None
    table.index = pd.RangeIndex(1, len(table) + 1, name="step")
    grid = Grid(table.shape[1], 1, 1.0, below=0.2)
    for place, name in enumerate(table):
        title = name.replace("log_", "log-").replace("_", " ")
        axes = grid.panel(place, title, x="Step" if name == table.columns[-1] else "")
        axes.plot(table.index, table[name])
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return Plot([grid.figure], table)
