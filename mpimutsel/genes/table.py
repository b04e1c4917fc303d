"""The one table of all a batch's genes, made from what their folders hold."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from mpimutsel.genes.listing import Gene
from mpimutsel.results.tables import as_text
from mpimutsel.store.files import write_text
from mpimutsel.store.folder import has_results
from mpimutsel.store.lease import Lease

NAME = "genes.tsv"
_FACTS = ("taxa", "sites", "converged", "log_likelihood", "fit_core_seconds")


def write_table(genes: list[Gene], batch: Path) -> None:
    # Each task of a job array writes it as it ends. They take turns, so that the last to write has seen everything.
    with Lease(batch).in_turn():
        table = pd.DataFrame([_row(gene, batch) for gene in sorted(genes, key=lambda gene: gene.name)])
        table["problem"] = table.pop("problem")
        write_text(batch / NAME, as_text(table.set_index("gene")))


def _row(gene: Gene, batch: Path) -> dict[str, Any]:
    row = {"gene": gene.name, "state": "unfinished", "problem": ""}
    if (failure := gene.failure_file(batch)).exists():
        return row | {"state": "failed", "problem": " ".join(failure.read_text(encoding="utf-8").split())}
    if not has_results(gene.folder(batch)):
        return row
    summary = json.loads((gene.folder(batch) / "summary.json").read_text(encoding="utf-8"))
    # As text, truth values can share a column with the gaps of unfinished genes.
    summary["converged"] = json.dumps(summary["converged"])
    facts = {name: summary[name] for name in _FACTS if name in summary}
    return row | {"state": "finished"} | facts | {name: x["estimate"] for name, x in summary["parameters"].items()}
