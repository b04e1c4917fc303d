"""The papers' figures, each with its table, from whichever fits have results."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import pandas as pd

import mpimutsel
from mpimutsel.data.genetic_code import NUCLEOTIDES
from mpimutsel.parallel.launcher import launch
from mpimutsel.results.figures.canvas import BLUE, COLOURS, VERMILION, Grid, Plot, draw_diagonal, house_style
from mpimutsel.results.figures.composition import composition_table
from mpimutsel.results.figures.distributions import draw_histograms
from mpimutsel.results.figures.logos import logos
from mpimutsel.results.page import as_png
from mpimutsel.results.selection import selection_shares
from mpimutsel.results.tables import as_text
from mpimutsel.store.files import make_folder, write_text
from papers.fitting import BAYES_FACTORS, GENES, KINDS, RUNS, STUDY_FITS, Plan
from papers.scoring import Outcome, outcomes, read_table, score_table

_PUBLISHED_BAYES_FACTORS = {"mg-ns": 92, "mg-nsdp": 195, "mutsel-c20": 236, "mutsel-c40": 255, "mutsel-c60": 269}
_TITLES = {"extensive": "Extensive", "penalised": "Penalised", "rigid": "Rigid", "flexible": "Flexible", "dp": "DP"}
_DISTRIBUTIONS = ("mutations", "substitutions", "nonsynonymous_mutations", "nonsynonymous_substitutions")
_WIDE, _DOTS_PER_INCH = 9.6, 130


def draw_all(plan: Plan) -> None:
    if launch().rank > 0:
        return
    folder = make_folder(plan.output / "figures")
    with house_style():
        for name, (pages, table, _) in _plots(plan):
            write_text(folder / f"{name}.tsv", as_text(table, digits=6))
            for page in pages:
                page.savefig(folder / f"{name}.pdf")
                (folder / f"{name}.png").write_bytes(as_png(page, _DOTS_PER_INCH))
    print(f"The figures and tables are in {folder}.")


def _plots(plan: Plan) -> Iterator[tuple[str, Plot]]:
    """A plot without pages is only a table."""
    runs = {name: plan.output / name for name in RUNS if (plan.output / name / "summary.json").exists()}
    if genes := {gene: runs[f"{gene}-dp"] for gene in GENES if f"{gene}-dp" in runs}:
        yield "composition", _composition(genes)
    for gene, sites, draw in (("globin", 30, _globin_selection), ("pb2", 50, _pb2_selection)):
        if fits := {title: runs[f"{gene}-{fit}"] for fit, title in _TITLES.items() if f"{gene}-{fit}" in runs}:
            tables = {title: read_table(run / "selection.tsv") for title, run in fits.items()}
            shares = {title: selection_shares(table) for title, table in tables.items()}
            yield f"{gene}_logos", _logos(fits, sites)
            yield f"{gene}_selection", Plot([draw(tables).figure], pd.concat(tables, names=["fit"]))
            yield f"{gene}_shares", Plot([], pd.concat(shares, names=["fit"]))
    if (comparison := plan.output / BAYES_FACTORS / "comparison.tsv").exists():
        yield "bayes_factors", _bayes_factors(read_table(comparison))
    if found := list(outcomes(plan)):
        scores = score_table(found)
        groups = scores.groupby(level=["kind", "fit", "estimate"], sort=False)
        yield "study", _study(found)
        yield "study_scores", Plot([], scores)
        yield "study_means", Plot([], groups.mean().assign(data_sets=groups.size()))


def _composition(genes: dict[str, Path]) -> Plot:
    tables = {gene: composition_table(mpimutsel.open_run(run)) for gene, run in genes.items()}
    joined, grid = pd.concat(tables, names=["gene"]), Grid(1, len(NUCLEOTIDES), 1.7, width=_WIDE, legend=True)
    for place, nucleotide in enumerate(NUCLEOTIDES):
        axes = grid.panel(
            place, nucleotide, "Frequency at third positions", "" if place else "Mutational propensity, φ"
        )
        for colour, (gene, row) in zip(COLOURS, joined.xs(nucleotide, level=1).iterrows(), strict=False):
            axes.plot(row["third_position"], row["estimate"], "o", color=colour, label=gene)
            axes.vlines(row["third_position"], row["lower"], row["upper"], color=colour)
        draw_diagonal(axes, 1.1 * joined.to_numpy().max())
    grid.legend(axes)
    return Plot([grid.figure], joined)


def _logos(fits: dict[str, Path], sites: int) -> Plot:
    tracks = {"Observed": mpimutsel.open_run(next(iter(fits.values()))).observed_frequencies}
    tracks |= {title: read_table(run / "site_profiles.tsv") for title, run in fits.items()}
    return logos({title: table.head(sites) for title, table in tracks.items()})


def _globin_selection(tables: dict[str, pd.DataFrame]) -> Grid:
    grid = Grid(1, 2, 1.5, legend=True)
    for place, kind in enumerate(_DISTRIBUTIONS[:2]):
        axes = grid.panel(place, f"{kind.capitalize()}, averaged over sites", "S", "" if place else "% in bin")
        axes.set_prop_cycle(color=[VERMILION, BLUE])
        table, name = tables["DP"], f"site_averaged_{kind}"
        draw_histograms(axes, {"Plug-in": table[name], "Mean over draws": table[f"posterior_{name}"]})
    grid.legend(axes)
    return grid


def _pb2_selection(tables: dict[str, pd.DataFrame]) -> Grid:
    grid = Grid(len(tables), len(_DISTRIBUTIONS), 1.1, below=0.25, width=_WIDE, legend=True)
    for place, (title, name) in enumerate(product(tables, _DISTRIBUTIONS)):
        x, y = "S" if title == [*tables][-1] else "", f"{title}: % in bin" if name == _DISTRIBUTIONS[0] else ""
        axes, table = grid.panel(place, name.replace("_", " ").capitalize(), x, y), tables[title]
        draw_histograms(axes, {"All amino acids": table[name], "Without unseen ones": table[f"observed_{name}"]})
    grid.legend(axes)
    return grid


def _bayes_factors(comparison: pd.DataFrame) -> Plot:
    table = comparison.assign(published=pd.Series(_PUBLISHED_BAYES_FACTORS))
    shown, grid = table.iloc[1:], Grid(1, 1, 1.6, width=5.4, legend=True)
    axes = grid.panel(0, y=f"Log Bayes factor over {table.index[0]}")
    axes.errorbar(shown.index, shown["log_bayes_factor"], 2 * shown["standard_error"], fmt="o", label="mpimutsel")
    axes.plot(shown.index, shown["published"], "_", markersize=14, label="Rodrigue et al. (2010)")
    axes.set_xticks(range(len(shown)), shown.index)
    grid.legend(axes)
    return Plot([grid.figure], table)


def _study(found: list[Outcome]) -> Plot:
    """Means over the data sets."""
    curves = {(x.kind, x.fit, x.replicate): pd.DataFrame(x.curves) for x in found}
    means = pd.concat(curves, names=["kind", "fit", "replicate"]).groupby(["kind", "fit", "s"]).mean()
    grid = Grid(len(KINDS), len(STUDY_FITS), 1.4, below=0.25, width=_WIDE, legend=True)
    for place, (kind, fit) in enumerate(product(KINDS, STUDY_FITS)):
        if (kind, fit) in means.index:
            y = f"{kind.capitalize()}: % in bin" if fit == STUDY_FITS[0] else ""
            axes = grid.panel(place, _TITLES[fit], "S of nonsynonymous mutations" if kind == KINDS[-1] else "", y)
            axes.set_prop_cycle(color=["black", VERMILION, BLUE])
            draw_histograms(axes, {name.capitalize(): x for name, x in means.loc[kind, fit].dropna(axis=1).items()})
    grid.legend(axes)
    return Plot([grid.figure], means)
