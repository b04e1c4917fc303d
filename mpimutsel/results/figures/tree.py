"""The tree, with estimated branch lengths."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mpimutsel.results.draws import pooled, with_interval
from mpimutsel.results.figures.canvas import WIDTH, Plot
from mpimutsel.results.run import Run

_MOST_NAMED_TIPS = 1000
_LONGEST_NAME = 60


def tree(run: Run) -> Plot:
    """As the user rooted it."""
    shape = run.data.tree_to_write()
    parent, tips = shape.parent, shape.tips
    length = shape.own_lengths(run.estimate.branch_length)
    depth, y = np.zeros(len(parent)), np.zeros(len(parent))
    for node in range(1, len(parent)):
        depth[node] = depth[parent[node]] + length[node]
    y[tips] = range(len(tips))
    first, last = np.full(len(parent), np.inf), np.full(len(parent), -np.inf)
    for node in range(len(parent) - 1, 0, -1):
        above = parent[node]
        first[above], last[above] = min(first[above], y[node]), max(last[above], y[node])
        y[above] = (first[above] + last[above]) / 2

    names = [_shortened(shape.labels[tip]) for tip in tips] if len(tips) <= _MOST_NAMED_TIPS else []
    points = 7.5 if len(tips) <= 60 else 5
    height = 0.2 + (1.2 * points / 72 * len(tips) if names else 9)
    names_width = min(0.6, (0.2 + max(map(len, names), default=0) * 0.7 * points / 72) / WIDTH)
    figure = Figure((WIDTH, height + 0.5))
    axes = figure.add_axes((0.02, 0.45 / (height + 0.5), 0.97 - names_width, height / (height + 0.5)))
    # One line for all branches: up from the parent, along to the node, and a break.
    gap = np.full(len(parent) - 1, np.nan)
    across = np.column_stack([depth[parent[1:]], depth[parent[1:]], depth[1:], gap])
    down = np.column_stack([y[parent[1:]], y[1:], y[1:], gap])
    axes.plot(across.ravel(), down.ravel(), color="black", linewidth=0.6, clip_on=False)
    deepest = depth.max() or 1
    for tip, name in zip(tips, names, strict=False):
        axes.text(depth[tip] + 0.006 * deepest, y[tip], name, fontsize=points, va="center_baseline")
    axes.set(xlim=(0, deepest), ylim=(len(tips), -1), yticks=[], xlabel="Mutations per codon, before selection")
    axes.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10]))
    axes.spines["left"].set_visible(False)

    draws = np.array([shape.own_lengths(lengths) for lengths in pooled(run.fit.sample["branch_length"])])
    columns = {"parent": parent, "label": shape.labels, **with_interval(run.fit, "length", length, draws)}
    return Plot([figure], pd.DataFrame(columns).rename_axis("node").iloc[1:])


def _shortened(name: str) -> str:
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
