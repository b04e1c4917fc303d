"""The mutation bias against the nucleotides at third positions."""

import numpy as np
import pandas as pd

from mpimutsel.data.genetic_code import NUCLEOTIDES
from mpimutsel.results.figures.canvas import BLUE, Grid, Plot, draw_diagonal
from mpimutsel.results.observed import third_position_frequencies
from mpimutsel.results.run import Run


def composition_table(run: Run) -> pd.DataFrame:
    table = run.parameters.loc[[f"phi_{x}" for x in NUCLEOTIDES]].filter(["estimate", "lower", "upper"])
    table.index = pd.Index(list(NUCLEOTIDES), name="nucleotide")
    return table.assign(third_position=third_position_frequencies(run.data))


def composition(run: Run) -> Plot:
    table = composition_table(run)
    observed = table["third_position"]
    grid = Grid(1, 1, 2.0, width=2.7)
    axes = grid.panel(0, x="Frequency at third positions", y="Mutational propensity, φ")
    draw_diagonal(axes, 1.15 * table.to_numpy().max())
    if "lower" in table:
        axes.vlines(observed, table["lower"], table["upper"], color=BLUE)
    axes.plot(observed, table["estimate"], "o")
    points = table[["third_position", "estimate"]].to_numpy()
    for nucleotide, point in zip(NUCLEOTIDES, points, strict=True):
        # Two nucleotides often lie close together, so each label faces away from the nearest other point.
        nearest = points[np.argsort(np.hypot(*(points - point).T))[1]]
        side = 6 if tuple(point) > tuple(nearest) else -6
        axes.annotate(nucleotide, point, (side, 0), textcoords="offset points", ha="center", va="center")
    return Plot([grid.figure], table)
