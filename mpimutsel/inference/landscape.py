"""The objective that the optimiser and the annealer both climb, over this rank's sites, and the Fit made from it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mpimutsel.data.dataset import Dataset
from mpimutsel.data.empirical_profiles import empirical_profiles
from mpimutsel.data.profile_table import read_profiles
from mpimutsel.data.tip_values import amino_acid_counts
from mpimutsel.fit import Arrays, Fit, with_prefix, without_prefix
from mpimutsel.inference.gene_parameters import (
    GREATEST_OMEGA,
    LEAST_PHI_RATIO,
    LONGEST,
    branch_lengths,
    gene_parameters,
)
from mpimutsel.likelihood.objective import BOUND, make_objective
from mpimutsel.likelihood.pruning import fastest_rate, make_pruner, set_lengths
from mpimutsel.likelihood.series import MOST_JUMPS, SEARCH
from mpimutsel.likelihood.site_process import DEEPEST, set_mutation
from mpimutsel.parallel.team import Team
from mpimutsel.process.rates import mutation_rates
from mpimutsel.settings import Settings

_UNSEEN_START = -4.0


class Estimate(NamedTuple):
    point: Arrays
    site_profiles: np.ndarray
    """Of this rank's sites, as ln psi plus a constant."""
    value: float
    """The log-likelihood plus the penalty, or NaN before it is known."""
    penalty: float


class Landscape:
    def __init__(self, settings: Settings, data: Dataset, team: Team) -> None:
        self.settings, self.data, self.team = settings, data, team
        self.kind = settings.parts.profiles
        self.sites_are_free = self.kind == "sites"
        self.has_data = data.site_has_data
        counts = amino_acid_counts(data)
        self.seen = counts > 0
        self.sites = team.block(self.has_data * (3.0 + self.sites_are_free * self.seen.sum(axis=1)))
        self.scored = np.flatnonzero(self.has_data[self.sites])
        """The sites with data, numbered within this rank's run."""

        self.components, site_profiles = team.on_root(lambda: _starting_profiles(settings, counts))
        self.depth = BOUND if self.kind in ("sites", "gene") else _depth(np.vstack([self.components, site_profiles]))
        point, self.free = gene_parameters(settings, data, len(self.components))
        self.start = Estimate(point, site_profiles[self.sites], np.nan, 0.0)

        # The penalty on a gene's one profile is spread evenly over its sites.
        share = 1 / self.has_data.sum() if self.kind == "gene" else 1.0
        alpha, sigma = settings.penalty.dirichlet or 0, settings.penalty.normal or np.inf
        self.pruner = make_pruner(data, self.sites, SEARCH)
        self.objective = make_objective(self.pruner, share * alpha, share / sigma**2)
        self.move_to(point)

    def move_to(self, point: Arrays) -> None:
        omega = self.pruner.process.omega = point["omega"].item()
        set_mutation(self.pruner.process, self.data.code, point["rho"], point["phi"])
        set_lengths(self.pruner, branch_lengths(point), omega, self.depth)
        if self.kind == "gene":
            self.components = _log_profiles(point["profile"][None], BOUND)

    def is_within_reach(self, point: Arrays) -> bool:
        """Whether its series can be summed, at any length allowed. Only several limits at once put it beyond that."""
        mutation = mutation_rates(self.data.code, point["rho"], point["phi"])
        longest = LONGEST if "branches" in self.free else branch_lengths(point).max()
        return bool(fastest_rate(mutation, point["omega"].item(), self.depth) * longest <= MOST_JUMPS)

    def gathered(self, site_profiles: np.ndarray) -> np.ndarray:
        """Those of all sites on the root, and this rank's own elsewhere."""
        return np.concatenate(self.team.gather(site_profiles) or [site_profiles])

    def pack(self, name: str, estimate: Estimate) -> Arrays:
        """For a checkpoint. Collective."""
        parts = {
            **estimate.point,
            "site_profiles": self.gathered(estimate.site_profiles),
            "value_and_penalty": np.array([estimate.value, estimate.penalty]),
        }
        return with_prefix(name, {key: values.copy() for key, values in parts.items()})

    def unpack(self, name: str, state: Arrays) -> Estimate:
        parts = without_prefix(name, state)
        point = {key: np.array(parts[key]) for key in self.start.point}
        return Estimate(point, parts["site_profiles"][self.sites], *parts["value_and_penalty"].tolist())

    def report(self, estimate: Estimate, history: Arrays, converged: bool, verdict: str) -> Fit:
        """Collective, and empty except on the root."""
        point, fitness = estimate.point, self.gathered(estimate.site_profiles)
        if not self.team.is_root:
            return Fit()
        if len(self.components):
            fitness[~self.has_data] = np.log((point["weights"][:, None] * np.exp(self.components)).sum(axis=0))
        fitness -= fitness.max(axis=1, keepdims=True)
        log_psi = fitness - np.log(np.exp(fitness).sum(axis=1, keepdims=True))
        lengths, omega = branch_lengths(point), point["omega"].item()

        mutation = {"rho": point["rho"], "phi": point["phi"]}
        trace = {"tree_length": lengths.sum(), **mutation}
        if self.settings.parts.omega == "gene":
            trace["omega"] = omega
        if self.kind != "flat":
            trace["site_entropy"] = -(np.exp(log_psi) * log_psi)[self.has_data].sum(axis=1).mean()
        sample = {"branch_length": lengths, "site_log_profile": log_psi, "site_omega": np.full(len(log_psi), omega)}
        fit = Fit(
            trace={name: np.array(values)[None, None] for name, values in trace.items()},
            mean={"site_profile": np.exp(log_psi)[None], "branch_length": lengths[None]},
            sample={name: np.array(values)[None, None] for name, values in (mutation | sample).items()},
            history=history,
            facts={"converged": converged, "verdict": verdict},
        )
        if not np.isnan(estimate.value):
            self._add_facts(fit, estimate, fitness)
        return fit

    def _add_facts(self, fit: Fit, estimate: Estimate, fitness: np.ndarray) -> None:
        facts, point, penalty = fit.facts, estimate.point, self.settings.penalty
        log_likelihood = estimate.value - estimate.penalty
        count = sum(len(point[name]) - block.sums_to_one for name, block in self.free.items())
        count += 19 * int(self.has_data.sum()) * self.sites_are_free
        facts |= {"log_likelihood": log_likelihood, "free_parameters": count}
        remarks = [f"The log-likelihood is {log_likelihood:.4f}."]
        if penalty.dirichlet or penalty.normal:
            facts["penalised_log_likelihood"] = estimate.value
        else:
            facts["aic"] = 2 * (count - log_likelihood)
        if self.kind in ("sites", "gene"):
            estimated = fitness[self.has_data][: None if self.sites_are_free else 1]
            on_bound = int(np.count_nonzero(estimated <= 1e-9 - BOUND))
            facts |= {"fitness_bound": BOUND, "values_on_bound": on_bound}
            if on_bound:
                remarks.append(
                    f"{on_bound:,} of {estimated.size:,} fitness values sit on the bound, {BOUND:g} below their "
                    "profile's best. They are not estimates: a stronger penalty would keep them off it."
                )
        if "weights" in self.free:
            facts |= {f"weight_{place}": weight for place, weight in enumerate(point["weights"].tolist(), 1)}
        facts["verdict"] = " ".join([str(facts["verdict"]), *remarks, *self._cautions(point)])

    def _cautions(self, point: Arrays) -> Iterator[str]:
        if self.settings.fixed.branch_lengths is not True and branch_lengths(point).max() > 0.99 * LONGEST:
            yield f"A branch is at the limit of {LONGEST:g}: the data do not bound its length."
        if "phi" in self.free and point["phi"].min() < 2 * LEAST_PHI_RATIO * point["phi"].max():
            yield f"A value of phi is near its limit, {LEAST_PHI_RATIO:g} of the greatest."
        if "omega" in self.free and point["omega"].item() > 0.99 * GREATEST_OMEGA:
            yield f"omega is at the limit of {GREATEST_OMEGA:g}: the data do not bound it."
        if "omega" in self.free and self.sites_are_free:
            yield (
                "Fitting a profile to every site inflates omega, so a value above 1 is no sign of adaptation here: "
                "test for that with mutsel-dp+omega-gene."
            )


def _log_profiles(psi: np.ndarray, depth: float = DEEPEST) -> np.ndarray:
    psi = np.maximum(psi, np.exp(-depth) * psi.max(axis=1, keepdims=True))
    return np.asarray(np.log(psi / psi.sum(axis=1, keepdims=True)))


def _depth(log_profiles: np.ndarray) -> float:
    return float(np.ptp(log_profiles, axis=1).max())


def _starting_profiles(settings: Settings, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The components that all sites share, if any, and each site's own profile."""
    parts, no_components = settings.parts, np.zeros((0, 20))
    if parts.profiles == "sites":
        commonest = counts.max(axis=1, keepdims=True)
        rough = np.log(np.maximum(counts, 1) / np.maximum(commonest, 1)) / 2
        return no_components, np.where((counts > 0) | (commonest == 0), rough, _UNSEEN_START)
    if settings.fixed.profiles:
        return no_components, _log_profiles(read_profiles(settings.fixed.profiles, len(counts)))
    if parts.components:
        psi = empirical_profiles(parts.components)
    else:
        psi = read_profiles(settings.components, None) if settings.components else np.ones((1, 20))
    return _log_profiles(psi), np.zeros(counts.shape)
