"""The distributions of selection coefficients."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mpimutsel.results.figures.canvas import BLUE, GREY, PALE_BLUE, VERMILION, Grid, Plot
from mpimutsel.results.flux import GREATEST_S
from mpimutsel.results.run import Run

_TITLES = {
    "": "All {}",
    "nonsynonymous_": "Nonsynonymous {}",
    "observed_": "All {}, observed amino acids",
    "observed_nonsynonymous_": "Nonsynonymous {}, observed amino acids",
    "site_averaged_": "All {}, averaged over sites",
}


def gene_distributions(run: Run) -> Plot | None:
    """None for a model without selection, where all the weight is at 0."""
    return distributions(run.selection()) if run.shares["neutral"].min() < 1 - 1e-12 else None


def distributions(table: pd.DataFrame) -> Plot:
    grid = _grid()
    for name, axes in _panels(grid):
        curves = {VERMILION: table[name]}
        axes.plot(*_steps(table[name]), color=VERMILION, zorder=3, label="From the estimates (plug-in)")
        if (mean := f"posterior_{name}") in table:
            curves[BLUE] = table[mean]
            axes.plot(*_steps(table[mean]), color=BLUE, label="Mean over draws")
            edges, lower = _steps(table[f"{mean}_lower"])
            axes.fill_between(edges, lower, _steps(table[f"{mean}_upper"])[1], color=PALE_BLUE, lw=0, label="95% band")
        _set_scales(axes, curves, table.filter([name, f"{mean}_upper"]).max(axis=1))
    grid.legend(axes)
    return Plot([grid.figure], table)


def overlaid_distributions(tables: dict[str, pd.DataFrame]) -> Plot:
    """The plug-in distributions of several runs, which have the same bins."""
    grid = _grid()
    for name, axes in _panels(grid):
        draw_histograms(axes, {run: table[name] for run, table in tables.items()})
    grid.legend(axes)
    return Plot([grid.figure], pd.concat(tables, names=["run"]))


def draw_histograms(axes: Axes, labelled: dict[str, pd.Series]) -> None:
    """Distributions of S with the same bins, in one panel."""
    curves = {axes.plot(*_steps(shares), label=label)[0].get_color(): shares for label, shares in labelled.items()}
    _set_scales(axes, curves, pd.concat(labelled, axis=1).max(axis=1))


def _grid() -> Grid:
    return Grid(len(_TITLES), 2, 1.05, below=0.22, legend=True)


def _panels(grid: Grid) -> Iterator[tuple[str, Axes]]:
    for place, (prefix, kind) in enumerate(product(_TITLES, ("mutations", "substitutions"))):
        x = "Scaled selection coefficient, S" if place // 2 == len(_TITLES) - 1 else ""
        yield prefix + kind, grid.panel(place, _TITLES[prefix].format(kind), x, "" if place % 2 else "% in bin")


def _steps(shares: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The outline of a histogram, in percent."""
    s = shares.index.to_numpy()
    edges = np.append(s, 2 * s[-1] - s[-2]) - (s[1] - s[0]) / 2
    return np.repeat(edges, 2), np.pad(np.repeat(100 * shares.to_numpy(), 2), 1)


def _set_scales(axes: Axes, curves: dict, highest: pd.Series) -> None:
    """Spikes at 0 and in the lowest bin would flatten the rest, so they are cut off and their heights written."""
    spikes = [0, -GREATEST_S]
    if highest.isna().all():
        axes.text(0.5, 0.5, "No such changes", transform=axes.transAxes, ha="center", color=GREY)
    body = highest.drop(spikes).max()
    top = (body if body > 1e-5 else 0.5) / max(0.92 - 0.095 * len(curves), 0.5)
    axes.set(xlim=(-1.08 * GREATEST_S, 1.08 * GREATEST_S), ylim=(0, 100 * top))
    axes.set_xticks([-GREATEST_S, -5, 0, 5, GREATEST_S], ["≤ \N{MINUS SIGN}10", "\N{MINUS SIGN}5", "0", "5", "≥ 10"])
    for s in spikes:
        if any(shares[s] > top for shares in curves.values()):
            for line, (colour, shares) in enumerate(curves.items()):
                y = 100 * top * (0.92 - 0.095 * line)
                axes.text(s + 0.3 - highest.index[0] / len(highest), y, f"{shares[s]:.1%}", color=colour, fontsize=6.5)
