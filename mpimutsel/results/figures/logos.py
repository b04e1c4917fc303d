"""Sequence logos along the whole gene."""

import math
from functools import cache

import numpy as np
import pandas as pd
from logomaker import Glyph
from logomaker.src.colors import get_color_dict
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from mpimutsel.data.genetic_code import AMINO_ACIDS
from mpimutsel.results.figures.canvas import GREY, PALE_GREY, WIDTH, Plot
from mpimutsel.results.run import Run

_SITES_IN_A_ROW = 50
# Turning a page into pixels sets the peak of a run's memory.
_TRACKS_ON_A_PAGE = 6
_LEAST_LETTER = 0.015
# In units of a track's height.
_TRACK_GAP, _ROW_GAP = 0.07, 0.42
_TRACK_INCHES, _LABEL_SITES = 0.5, 2.5
_SITE_INCHES = WIDTH / (_LABEL_SITES + _SITES_IN_A_ROW + 0.3)


def run_logos(run: Run) -> Plot:
    tracks = {"Observed": run.observed_frequencies} | profile_track(run, "Inferred")
    return logos(tracks, run.sites["few_substitutions"])


def profile_track(run: Run, name: str) -> dict[str, pd.DataFrame]:
    """Empty for a model whose profiles are flat."""
    return {} if run.settings.parts.profiles == "flat" else {name: run.site_profiles}


def logos(tracks: dict[str, pd.DataFrame], marked: pd.Series | None = None) -> Plot:
    """Tables of (site, amino acid), one above the other, with a dot under each marked site."""
    sites = max(map(len, tracks.values()))
    on_a_page = _SITES_IN_A_ROW * max(1, _TRACKS_ON_A_PAGE // len(tracks))
    dotted = np.flatnonzero([] if marked is None else marked)
    pages = [_page(tracks, range(start, min(start + on_a_page, sites)), dotted) for start in range(0, sites, on_a_page)]
    return Plot(pages, pd.concat(tracks, names=["track"]), is_dense=True)


@cache
def _unit_letters() -> list[tuple[Path, np.ndarray]]:
    """Logomaker's outline and colour for each letter, one unit high.

    It takes milliseconds to make a letter, and a gene has thousands, so each is made once and then copied.
    """
    axes, colours = Figure().add_subplot(), get_color_dict("chemistry", AMINO_ACIDS)
    glyphs = [Glyph(0, x, 0, 1, axes, width=0.92, vpad=0.04, font_name="DejaVu Sans") for x in AMINO_ACIDS]
    return [(glyph.patch.get_path(), colours[glyph.c]) for glyph in glyphs]


def _page(tracks: dict[str, pd.DataFrame], sites: range, dotted: np.ndarray) -> Figure:
    row_pitch = len(tracks) * (1 + _TRACK_GAP) + _ROW_GAP
    rows = math.ceil(len(sites) / _SITES_IN_A_ROW)
    right = min(sites.stop, _SITES_IN_A_ROW) + 0.3
    figure = Figure(((_LABEL_SITES + right) * _SITE_INCHES, rows * row_pitch * _TRACK_INCHES))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(-_LABEL_SITES, right), ylim=(0.05 - rows * row_pitch, 0.05))
    axes.set_axis_off()
    row, x = np.divmod(np.arange(len(sites)), _SITES_IN_A_ROW)
    stacks = []
    for number, (name, table) in enumerate(tracks.items(), 1):
        floor = -row * row_pitch - number * (1 + _TRACK_GAP)
        heights = table.to_numpy()[sites.start : sites.stop]
        stacks.append((heights, x[: len(heights)], floor[: len(heights)]))
        for y in floor[::_SITES_IN_A_ROW]:
            axes.text(-1.3, y + 0.5, name, rotation=90, ha="center", va="center", fontsize=6.5)
    _draw_stacks(axes, *map(np.concatenate, zip(*stacks, strict=True)))
    for place, site in enumerate(sites):
        if site % 10 == 9 or x[place] == 0:
            axes.text(x[place], floor[place] - 0.3, str(site + 1), ha="center", fontsize=6.5)
    is_dotted = np.isin(sites, dotted)
    axes.plot(x[is_dotted], floor[is_dotted] - 0.08, "o", color=GREY, markersize=2, markeredgewidth=0)
    return figure


def _draw_stacks(axes: Axes, heights: np.ndarray, x: np.ndarray, floor: np.ndarray) -> None:
    """The tallest letter is on top. Those too low to read share a grey bar at the bottom."""
    order = heights.argsort(axis=1, kind="stable")
    tops = np.take_along_axis(np.take_along_axis(heights, order, 1).cumsum(axis=1), order.argsort(axis=1), 1)
    is_legible = heights >= _LEAST_LETTER
    bar = Path([(-0.46, 0), (0.46, 0), (0.46, 1), (-0.46, 1), (-0.46, 0)], closed=True)
    _stamp(axes, bar, PALE_GREY, x, floor, (heights * ~is_legible).sum(axis=1))
    for place, (outline, colour) in enumerate(_unit_letters()):
        shown = is_legible[:, place]
        height = heights[shown, place]
        _stamp(axes, outline, colour, x[shown], floor[shown] + tops[shown, place] - height, height)


def _stamp(
    axes: Axes, outline: Path, colour: np.ndarray | str, x: np.ndarray, y: np.ndarray, height: np.ndarray
) -> None:
    """All copies of an outline as one shape."""
    across, up = np.asarray(outline.vertices).T
    vertices = np.stack([x[:, None] + across, y[:, None] + height[:, None] * up], axis=-1).reshape(-1, 2)
    path = Path(vertices, np.tile(np.asarray(outline.codes), len(x)))
    axes.add_artist(PathPatch(path, facecolor=colour, linewidth=0, snap=False, clip_on=False))
