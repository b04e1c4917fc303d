"""How well each fit of the simulation study recovers the truth."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from mpimutsel.results.selection import selection_shares
from papers.fitting import KINDS, STUDY_FITS, Plan

SCORED = "nonsynonymous_mutations"
PLUG_IN, OVER_DRAWS, TRUTH = "plug-in", "mean over draws", "truth"


class Outcome(NamedTuple):
    """Of one fit to one simulated data set."""

    kind: str
    fit: str
    replicate: str
    curves: dict[str, pd.Series]
    """The distribution SCORED: TRUTH, PLUG_IN and, from a posterior, OVER_DRAWS."""
    scores: dict[str, Any]


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", index_col=0)


def outcomes(plan: Plan) -> Iterator[Outcome]:
    """Fits that have no results yet are left out."""
    for kind in KINDS:
        for fit in STUDY_FITS:
            for alignment in plan.alignments(kind):
                run = plan.study / kind / fit / "genes" / alignment.stem
                if (run / "summary.json").exists():
                    yield Outcome(kind, fit, alignment.stem, *_against_truth(run, alignment))


def _against_truth(run: Path, alignment: Path) -> tuple[dict[str, pd.Series], dict[str, Any]]:
    found = read_table(run / "selection.tsv")
    curves = {TRUTH: read_table(alignment.with_suffix(".truth.selection.tsv"))[SCORED], PLUG_IN: found[SCORED]}
    if f"posterior_{SCORED}" in found:
        curves[OVER_DRAWS] = found[f"posterior_{SCORED}"]
    summary, truth = (json.loads(x.read_text()) for x in (run / "summary.json", alignment.with_suffix(".truth.json")))
    error = read_table(run / "site_profiles.tsv") - read_table(alignment.with_suffix(".truth.site_profiles.tsv"))
    return curves, {
        "converged": summary["converged"],
        "profile_distance": error.abs().sum(axis=1).mean() / 2,
        "tree_length_ratio": summary["parameters"]["tree_length"]["estimate"] / truth["parameters"]["tree_length"],
    }


def score_table(found: list[Outcome]) -> pd.DataFrame:
    """A row for each outcome and estimate of the distribution."""
    rows = [
        {"kind": x.kind, "fit": x.fit, "estimate": estimate, "replicate": x.replicate}
        | _distribution_scores(curve, x.curves[TRUTH])
        | x.scores
        for x in found
        for estimate, curve in x.curves.items()
        if estimate != TRUTH
    ]
    return pd.DataFrame(rows).set_index(["kind", "fit", "estimate", "replicate"])


def _distribution_scores(curve: pd.Series, truth: pd.Series) -> dict[str, float]:
    """`s_distance` is the earth mover's: how far, on average, weight must move along S to give the truth."""
    s, shares = curve.index.to_numpy(), selection_shares(pd.DataFrame({"": curve, "true_": truth}))
    return {
        **shares["strongly_deleterious"].add_suffix("lowest_bin"),
        **shares["nearly_neutral"].add_suffix("within_2"),
        "s_distance": (curve - truth).cumsum().abs().sum() * (s[1] - s[0]),
    }
