"""Each part's starting state, dispersed from chain to chain."""

import numpy as np

from mpimutsel.accelerate.lanes import LANES
from mpimutsel.data.dataset import MISSING, Dataset
from mpimutsel.model.base import Base
from mpimutsel.model.branches import BRANCH_STATISTICS, Branches
from mpimutsel.model.mixture import Mixture, new_mixture
from mpimutsel.model.mutation import Mutation
from mpimutsel.model.omega import OMEGA_STATISTICS
from mpimutsel.model.specification import Specification
from mpimutsel.parallel.collective import Link
from mpimutsel.paths.statistics import MUTATION_STATISTICS, PROFILE_STATISTICS
from mpimutsel.process.changes import Changes


def _dispersed(rng: np.random.Generator, typical: float) -> float:
    return float(typical * np.exp(rng.uniform(-1, 1)))


def start_mutation(model: Specification, data: Dataset, changes: Changes, rng: np.random.Generator) -> Mutation:
    """With the branches. Free lengths need only a rough size: the first update draws them from their changes."""
    priors, fixed, nodes = model.priors, model.fixed, data.tree.nodes
    length = np.append(0, np.full(nodes - 1, _dispersed(rng, 0.1)))
    padded = np.pad(length if model.lengths is None else model.lengths, (0, -nodes % LANES))
    branches = Branches(
        parent=data.tree.parent,
        padded_length=padded,
        length=padded[:nodes],
        statistics=np.zeros((BRANCH_STATISTICS, len(padded))),
        free={False: nodes - 1, "proportional": 1, True: 0}[fixed.branch_lengths],
        prior_rate=1.0,
        hyperprior_is_on_mean=priors.branch_hyperprior == "mean",
        hyperprior_mean=priors.branch_hyperprior_mean,
        stretch=1.0,
        free_total=0.0,
    )
    return Mutation(
        changes=changes,
        branches=branches,
        rho=np.array(fixed.rho or rng.dirichlet(np.full(6, 5.0))),
        phi=np.array(fixed.phi or rng.dirichlet(np.full(4, 5.0))),
        rho_prior=0.0 if fixed.rho else priors.rho,
        phi_prior=0.0 if fixed.phi else priors.phi,
        tally=np.zeros(MUTATION_STATISTICS, np.int64),
        mu=np.zeros(16),
        amino_acid_weight=np.zeros(20),
    )


def start_base(model: Specification, rng: np.random.Generator) -> Base:
    priors, fixed = model.priors, model.fixed
    concentration = fixed.concentration or _dispersed(rng, 4)
    centre = np.array(fixed.centre or rng.dirichlet(np.full(20, 10.0)))
    return Base(
        shape=concentration * centre if model.has_base else np.ones(20),
        concentration_is_free=model.has_base and not fixed.concentration,
        concentration_shape=priors.concentration_shape,
        concentration_mean=priors.concentration_mean,
        centre_prior=priors.centre if model.has_base and not fixed.centre else 0.0,
        tightening=1.0,
        is_bounded=False,
        bounds=np.zeros((2, 21)),
    )


def start_profiles(
    model: Specification, data: Dataset, link: Link, first_sites: np.ndarray, rng: np.random.Generator
) -> Mixture:
    """Profiles that move start flat. A process starts with one to four components for each amino acid."""
    values = model.log_profiles
    amino_acid = data.code.amino_acid[np.argmax(data.codon_sets[:, None] >> np.arange(64, dtype=np.uint64) & 1, 1)]
    first_seen = data.codons[np.arange(data.sites), np.argmax(data.codons != MISSING, axis=1)]
    if model.profile_sharing == "process":
        splits = rng.integers(1, 5)
        allocation = amino_acid[first_seen] * splits + rng.integers(splits, size=data.sites)
        values = values.repeat(20 * splits, axis=0)
    elif model.profile_sharing == "site":
        allocation, values = None, np.broadcast_to(values, (data.sites, 20))
    else:
        allocation = values.argmax(axis=0)[amino_acid[first_seen]]
    mixture = new_mixture(values, allocation, PROFILE_STATISTICS, link, first_sites)
    mixture.granularity = model.fixed.granularity or _dispersed(rng, 8)
    return mixture


def start_omegas(model: Specification, link: Link, first_sites: np.ndarray, rng: np.random.Generator) -> Mixture:
    count = rng.integers(2, 9) if model.omega_sharing == "process" else 1
    values = np.minimum(rng.uniform(-2, 0.5, (count, 1)), np.log(model.priors.omega_max) - 0.1)
    if model.fixed.omega:
        values[:] = np.log(model.fixed.omega)
    mixture = new_mixture(values, rng.integers(count, size=first_sites[-1]), OMEGA_STATISTICS, link, first_sites)
    mixture.granularity = model.fixed.omega_granularity or _dispersed(rng, 1)
    return mixture
