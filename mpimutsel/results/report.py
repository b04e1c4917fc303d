"""The pages: one run's report, and several runs side by side."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from mpimutsel.data.description import describe
from mpimutsel.results.draws import is_sampled, sample_count
from mpimutsel.results.figures.along_gene import along_gene
from mpimutsel.results.figures.canvas import Plot, house_style
from mpimutsel.results.figures.chains import agreement, history, traces
from mpimutsel.results.figures.checks import checks
from mpimutsel.results.figures.composition import composition
from mpimutsel.results.figures.distributions import distributions, gene_distributions, overlaid_distributions
from mpimutsel.results.figures.logos import logos, profile_track, run_logos
from mpimutsel.results.figures.tree import tree
from mpimutsel.results.page import publish, write_page
from mpimutsel.results.predictive import STATISTICS
from mpimutsel.results.run import Run
from mpimutsel.results.sites import ADAPTIVE_PROBABILITY, FEW_SUBSTITUTIONS, adaptive_sites

_FIGURES: dict[str, Callable[[Run], Plot | None]] = {
    "traces": traces,
    "agreement": agreement,
    "history": history,
    "composition": composition,
    "logos": run_logos,
    "selection": gene_distributions,
    "along_gene": along_gene,
    "tree": tree,
    "predictive": checks,
}
"""Each gives None for a run that has nothing to show there."""
_LEGEND_LETTERS, _LETTERS_OF_A_KEY = 112, 11


def write_report(run: Run, folder: Path) -> Path:
    with house_style():
        figures = {name: publish(plot, folder, name) for name, draw in _FIGURES.items() if (plot := draw(run))}
    sites = run.sites[run.sites["taxa"] > 0]
    return write_page(
        folder,
        "report.html",
        gene=run.settings.alignment.name if run.settings.alignment else folder.name,
        run=run,
        summary=run.summary,
        figures=figures,
        sampled=is_sampled(run.fit),
        samples=sample_count(run.fit),
        data_lines=describe(run.data),
        settings_text=yaml.safe_dump(run.summary["settings"], sort_keys=False, allow_unicode=True),
        statistics=STATISTICS,
        few_limit=FEW_SUBSTITUTIONS,
        few_sites=_ranges(sites.index[sites["few_substitutions"]].to_numpy()),
        adaptive_limit=ADAPTIVE_PROBABILITY,
        adaptive_sites=_ranges(sites.index[adaptive_sites(sites)].to_numpy()) if "omega" in sites else None,
    )


def write_site_figure(site: int, selection: pd.DataFrame, folder: Path) -> None:
    """One site's distributions of S."""
    with house_style():
        publish(distributions(selection), folder, f"selection_site_{site}")


def write_side_by_side(runs: dict[str, Run], folder: Path) -> Path:
    """Runs of one alignment share a row of observed frequencies."""
    tracks: dict[str, pd.DataFrame] = {}
    for number, run in enumerate(runs.values(), 1):
        if not any(run.observed_frequencies.equals(shown) for shown in tracks.values()):
            tracks[f"Data {number}" if tracks else "Observed"] = run.observed_frequencies
        tracks |= profile_track(run, f"Run {number}")
    room = _LEGEND_LETTERS // len(runs) - _LETTERS_OF_A_KEY
    labels = (f"{number}: {x if len(x) <= room else '…' + x[1 - room :]}" for number, x in enumerate(runs, 1))
    with house_style():
        plots = {
            "selection": overlaid_distributions(
                {x: run.selection() for x, run in zip(labels, runs.values(), strict=True)}
            ),
            "logos": logos(tracks),
        }
        figures = {name: publish(plot, folder, name) for name, plot in plots.items()}
    return write_page(folder, "side_by_side.html", runs=runs, figures=figures, statistics=STATISTICS)


def _ranges(sites: np.ndarray) -> tuple[int, str]:
    """Their number, and a list such as 1, 4-7, 9."""
    stretches = np.split(sites, np.flatnonzero(np.diff(sites) > 1) + 1) if len(sites) else []
    return len(sites), ", ".join(f"{x[0]}\N{EN DASH}{x[-1]}" if len(x) > 1 else str(x[0]) for x in stretches)
