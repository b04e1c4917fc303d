"""The mutation bias against the nucleotides at third positions."""

import pandas as pd

from mpimutsel.data.genetic_code import NUCLEOTIDES
from mpimutsel.results.figures.canvas import BLUE, Grid, Plot, draw_diagonal
from mpimutsel.results.observed import third_position_frequencies
from mpimutsel.results.run import Run


def composition(run: Run) -> Plot:
    table = run.parameters.loc[[f"phi_{x}" for x in NUCLEOTIDES]].filter(["estimate", "lower", "upper"])
    table.index = pd.Index(list(NUCLEOTIDES), name="nucleotide")
    table["third_position"] = observed = third_position_frequencies(run.data)
    grid = Grid(1, 1, 2.0, width=2.7)
    axes = grid.panel(0, x="Frequency at third positions", y="Mutational propensity, φ")
    draw_diagonal(axes, 1.15 * table.to_numpy().max())
    if "lower" in table:
        axes.vlines(observed, table["lower"], table["upper"], color=BLUE)
    axes.plot(observed, table["estimate"], "o")
    # Labels take turns on either side, since two nucleotides often lie close together.
    for rank, (nucleotide, row) in enumerate(table.sort_values("third_position").iterrows()):
        point = (row["third_position"], row["estimate"])
        axes.annotate(
            nucleotide, point, (6 if rank % 2 else -6, 0), textcoords="offset points", ha="center", va="center"
        )
    return Plot([grid.figure], table)
