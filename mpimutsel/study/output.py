"""A scaling study as a table and a plot."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mpimutsel.results.figures.canvas import GREY, Grid, house_style
from mpimutsel.results.tables import as_text
from mpimutsel.store.files import replacing, write_text
from mpimutsel.store.folder import STUDY_FILES
from mpimutsel.study.measuring import MEASURED, OVERSUBSCRIBED, PROJECTED
from mpimutsel.study.timing import Parts

_STYLES = {MEASURED: "o-C0", OVERSUBSCRIBED: "xC1", PROJECTED: ".--C0"}
_MOST_TICKS = 7


def write_study(table: pd.DataFrame, folder: Path) -> None:
    table_file, *plot_files = (folder / name for name in STUDY_FILES)
    write_text(table_file, as_text(table.set_index("study")))
    with house_style():
        figure = _plot(table)
        for file in plot_files:
            with replacing(file) as aside:
                figure.savefig(aside, dpi=200)


def for_terminal(table: pd.DataFrame) -> str:
    """With the parts as shares of a step."""
    shown = table[["study", "source", "ranks", "sites"]].assign(
        ms_per_step=(table.seconds_per_step * 1000).map("{:.3f}".format),
        speedup=table.speedup.map("{:.2f}".format),
        efficiency=table.efficiency.map("{:.0%}".format),
        **{part: (table[part] / table.seconds_per_step).map("{:.1%}".format) for part in Parts._fields},
    )
    return str(shown.to_string(index=False))


def _plot(table: pd.DataFrame) -> Figure:
    strong, weak = (table[table.study == study] for study in ("strong", "weak"))
    grid = Grid(rows=1, columns=3, height=1.9, legend=True)
    speedup = grid.panel(0, "Strong scaling", "Ranks", "Speed-up")
    speedup.plot(strong.ranks, strong.ranks / strong.ranks.iloc[0], ":", color=GREY, label="ideal")
    speedup.set_yscale("log", base=2)
    speedup.yaxis.set_major_formatter("{x:g}")
    _draw_curves(speedup, strong, "speedup")
    efficiency = grid.panel(1, "Weak scaling", "Ranks", "Efficiency")
    _draw_curves(efficiency, weak, "efficiency")
    efficiency.set_ylim(0, 1.1 * weak.efficiency.max())
    _draw_parts(grid.panel(2, "Strong scaling; pale: projected", "Ranks", "Share of a step"), strong)
    return grid.figure


def _thinned(ticks: np.ndarray) -> np.ndarray:
    return ticks[:: -(-len(ticks) // _MOST_TICKS)]


def _draw_curves(axes: Axes, rows: pd.DataFrame, column: str) -> None:
    for source, of_source in rows.groupby("source"):
        axes.plot(of_source.ranks, of_source[column], _STYLES[str(source)], label=source)
    axes.set_xscale("log", base=2)
    ticks = _thinned(rows.ranks.unique())
    axes.set_xticks(ticks, ticks)
    axes.legend()


def _draw_parts(axes: Axes, rows: pd.DataFrame) -> None:
    if (rows.source != OVERSUBSCRIBED).any():
        rows = rows[rows.source != OVERSUBSCRIBED]
    below = np.zeros(len(rows))
    for part in Parts._fields:
        shares = (rows[part] / rows.seconds_per_step).to_numpy()
        bars = axes.bar(rows.ranks.astype(str), shares, bottom=below, label=part.replace("_", " "))
        for bar, source in zip(bars, rows.source, strict=True):
            bar.set_alpha(0.45 if source == PROJECTED else 1)
        below += shares
    axes.set_xticks(_thinned(np.arange(len(rows))), _thinned(rows.ranks.to_numpy()))
    axes.figure.legend(*axes.get_legend_handles_labels(), loc="upper right", ncols=4)
