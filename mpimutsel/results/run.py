"""A run's results as tables and labelled arrays."""

import logging
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mpimutsel.data.tip_values import amino_acid_counts
from mpimutsel.errors import InputError
from mpimutsel.process.parameters import Parameters
from mpimutsel.results.draws import estimated_state, mean_profiles, sample_count, sampled_state
from mpimutsel.results.flux import Flux, equilibrium_flux
from mpimutsel.results.labelled import labelled
from mpimutsel.results.monitored import parameter_table
from mpimutsel.results.observed import amino_acid_frequencies
from mpimutsel.results.predictive import PredictiveChecks, predictive_checks
from mpimutsel.results.score import score_mutations
from mpimutsel.results.selection import selection_shares, selection_table
from mpimutsel.results.sequence import find_sequence
from mpimutsel.results.sites import profile_table, site_table
from mpimutsel.results.summary import settings_in_use, summarise
from mpimutsel.settings import load_settings
from mpimutsel.store.checkpoint import Checkpoint, read_checkpoint


class Run:
    """Each result is computed when it is first asked for. docs/outputs.md explains the columns."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        if checkpoint.settings.method == "integrate":
            model = checkpoint.settings.full_model_name
            raise InputError(f"This is a part of a comparison, which keeps no draws. For those, run {model} by itself.")
        if not checkpoint.fit.sample:
            raise InputError("The run has no draws or estimates yet. Try again after its next checkpoint.")
        self.checkpoint = checkpoint
        self.settings, self.data, self.fit = checkpoint.settings, checkpoint.data, checkpoint.fit

    def __repr__(self) -> str:
        size = f"{len(self.data.taxa)} taxa, {self.data.sites} sites"
        return f"<Run of {self.settings.full_model_name} by {self.settings.method}: {size}>"

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        return summarise(
            self.checkpoint,
            parameters=self.parameters,
            selection_shares=self.shares,
            predictive_checks=self.predictive.statistics,
            settings=settings_in_use(self.settings),
        )

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """Estimates and diagnostics of the monitored quantities."""
        return parameter_table(self.fit)

    @cached_property
    def posterior(self) -> xr.Dataset:
        """Every draw of the monitored quantities, by `chain` and `draw`."""
        return labelled(self.fit, "trace")

    @cached_property
    def samples(self) -> xr.Dataset:
        """Fewer draws of everything, site profiles and branch lengths included, by `chain` and `sample`."""
        return labelled(self.fit, "sample")

    @cached_property
    def site_profiles(self) -> pd.DataFrame:
        return profile_table(mean_profiles(self.fit))

    @cached_property
    def observed_frequencies(self) -> pd.DataFrame:
        """Each site's amino acid frequencies in the alignment."""
        return profile_table(amino_acid_frequencies(self.data))

    @cached_property
    def sites(self) -> pd.DataFrame:
        return site_table(self.data, self.fit, self._sampled_flux).join(self.predictive.sites)

    @cached_property
    def predictive(self) -> PredictiveChecks:
        return predictive_checks(self.data, self.fit, self.settings.seed or 0)

    @cached_property
    def shares(self) -> pd.DataFrame:
        """The deleterious, neutral and advantageous shares of each of the gene's distributions."""
        return selection_shares(self.selection())

    @cached_property
    def estimate(self) -> Parameters:
        """The plug-in values."""
        return estimated_state(self.fit)

    @cached_property
    def tree(self) -> str:
        """The user's tree with estimated lengths, as Newick."""
        return self.data.newick(self.estimate.branch_length)

    def selection(self, site: int | None = None) -> pd.DataFrame:
        """The distributions of S, for the gene or for one site, counted from 1."""
        if site is None:
            return self._gene_selection
        if not 1 <= site <= self.data.sites:
            raise InputError(f"There is no site {site}. The alignment's sites are 1 to {self.data.sites}.")
        if not self._seen[site - 1].any():
            raise InputError(f"Site {site} has no data.")
        one = slice(site - 1, site)
        return self._selection(self._flux(self._sampled_states, one), one)

    def score(self, sequence: str | Path) -> pd.DataFrame:
        """S of every point mutation of a taxon of the alignment, or of the coding sequence in a file."""
        return score_mutations(self.data.code, self.fit, find_sequence(self.data, sequence))

    @cached_property
    def _seen(self) -> np.ndarray:
        return amino_acid_counts(self.data) > 0

    @cached_property
    def _sampled_states(self) -> list[Parameters]:
        return [sampled_state(self.fit, index) for index in range(sample_count(self.fit))]

    @cached_property
    def _sampled_flux(self) -> Flux:
        return self._flux(self._sampled_states, slice(None))

    @cached_property
    def _gene_selection(self) -> pd.DataFrame:
        return self._selection(self._sampled_flux, slice(None))

    def _selection(self, sampled: Flux, sites: slice) -> pd.DataFrame:
        return selection_table(self.fit, self._flux([self.estimate], sites), sampled, self.settings.results.bin_width)

    def _flux(self, states: list[Parameters], sites: slice) -> Flux:
        states = [state.at_sites(sites) for state in states]
        return equilibrium_flux(self.data.code, states, self._seen[sites], self.settings.results.bin_width)


def open_run(folder: Path | str, bin_width: float | None = None) -> Run:
    """A run's results as of its newest checkpoint, finished or not. Nothing is written.

    `bin_width` replaces the run's `results.bin_width`.
    """
    checkpoint = read_checkpoint(folder)
    if checkpoint.warning:
        logging.getLogger(__name__).warning(checkpoint.warning)
    if bin_width is not None:
        results = load_settings(None, {"results.bin_width": bin_width}, "report").results
        checkpoint = replace(checkpoint, settings=checkpoint.settings.model_copy(update={"results": results}))
    return Run(checkpoint)
