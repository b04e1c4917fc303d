"""The results of a comparison. A model's fit holds its Bayes factor over `mg`; `mg` itself has the fit None."""

from pathlib import Path

import numpy as np
import pandas as pd

from mpimutsel.fit import Fit
from mpimutsel.results.summary import summarise
from mpimutsel.results.tables import as_text
from mpimutsel.store.checkpoint import Checkpoint
from mpimutsel.store.files import write_json, write_text


def write_integration(checkpoint: Checkpoint, folder: Path) -> None:
    """For one model."""
    write_json(folder / "summary.json", summarise(checkpoint, seed=checkpoint.settings.seed))


def write_comparison(fits: dict[str, Fit | None], folder: Path) -> str:
    """Write the table and the plot, and return the ranking for the terminal."""
    table = _against_first(fits)
    write_text(folder / "comparison.tsv", as_text(table, digits=6))

    from mpimutsel.results.figures.canvas import house_style
    from mpimutsel.results.figures.integrand import integrands
    from mpimutsel.results.page import publish

    with house_style():
        publish(integrands({name: fit.history for name, fit in fits.items() if fit}), folder, "integrand")
    ranked = table.sort_values("log_bayes_factor", ascending=False)
    lines = [
        f"Log Bayes factors against {table.index[0]}, best first:",
        ranked.rename_axis(None).to_string(float_format="%.2f"),
    ]
    lines += [f"{name}: {fit.facts['verdict']}" for name, fit in fits.items() if fit and not fit.facts["converged"]]
    return "\n".join([*lines, f"The table is {folder / 'comparison.tsv'}."])


def _against_first(fits: dict[str, Fit | None]) -> pd.DataFrame:
    value, error = (
        np.array([fit.facts[key] if fit else 0.0 for fit in fits.values()])
        for key in ("log_bayes_factor", "standard_error")
    )
    columns = {"log_bayes_factor": value - value[0], "standard_error": np.append(0, np.hypot(error[1:], error[0]))}
    return pd.DataFrame(columns, pd.Index(list(fits), name="model"))
