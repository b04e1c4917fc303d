"""Simulated alignments, each with its truth beside it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mpimutsel.convergence import by_monitored_name
from mpimutsel.data.alignment import write_fasta
from mpimutsel.data.genetic_code import AMINO_ACIDS, GeneticCode
from mpimutsel.data.tree import Tree
from mpimutsel.data.user_tree import UserTree
from mpimutsel.process.parameters import Parameters
from mpimutsel.process.simulation import Replicate, simulate_replicate
from mpimutsel.results.flux import equilibrium_flux
from mpimutsel.results.selection import state_table
from mpimutsel.results.sites import profile_table, site_index
from mpimutsel.results.tables import as_text
from mpimutsel.store.files import replacing, write_json, write_text
from mpimutsel.version import VERSION


class Design(NamedTuple):
    model: str
    code: GeneticCode
    tree: Tree
    taxa: tuple[str, ...]
    user_tree: UserTree
    truths: Sequence[Parameters]
    """Replicates take these in turn."""
    bin_width: float


def write_replicates(design: Design, replicates: int, seed: int, folder: Path) -> list[Path]:
    """Returns the alignments."""
    stems = [folder / f"replicate_{number:0{len(str(replicates))}}" for number in range(1, replicates + 1)]
    for index, stem in enumerate(stems):
        truth = design.truths[index % len(design.truths)]
        replicate = simulate_replicate(design.code, design.tree, truth, seed, index)
        origin = {"model": design.model, "genetic_code": design.code.number, "seed": seed, "version": VERSION}
        _write_truth(design, truth, replicate, origin, stem)
        with replacing(stem.with_suffix(".fasta")) as aside:
            write_fasta(aside, design.taxa, replicate.codons)
    return [stem.with_suffix(".fasta") for stem in stems]


def _write_truth(design: Design, truth: Parameters, replicate: Replicate, origin: dict[str, Any], stem: Path) -> None:
    """Under the names, and in the layouts, that a run gives its estimates."""
    sites = len(truth.site_omega)
    seen = np.zeros((sites, len(AMINO_ACIDS)), bool)
    np.put_along_axis(seen, design.code.amino_acid[replicate.codons], True, axis=1)
    flux = equilibrium_flux(design.code, [truth], seen, design.bin_width)
    write_text(stem.with_suffix(".truth.selection.tsv"), as_text(state_table(flux, design.bin_width)))
    values = {"tree_length": truth.branch_length.sum(), **by_monitored_name({"rho": truth.rho, "phi": truth.phi})}
    values["site_entropy"] = flux.site_entropy.mean()
    if np.ptp(truth.site_omega) == 0:
        values["omega"] = truth.site_omega[0]
    parameters = {name: float(value) for name, value in values.items()}
    write_json(stem.with_suffix(".truth.json"), origin | {"parameters": parameters})
    write_text(stem.with_suffix(".truth.nwk"), design.user_tree.newick(truth.branch_length) + "\n")
    profiles = np.exp(truth.site_log_profile, dtype=float)
    profiles /= profiles.sum(axis=1, keepdims=True)
    write_text(stem.with_suffix(".truth.site_profiles.tsv"), as_text(profile_table(profiles)))
    columns = {
        "entropy": flux.site_entropy[0],
        "omega_0": flux.site_omega_0[0],
        "nonsynonymous_substitutions": replicate.site_nonsynonymous,
        "omega": truth.site_omega,
    }
    write_text(stem.with_suffix(".truth.sites.tsv"), as_text(pd.DataFrame(columns, site_index(sites))))
