"""Geweke's (2004) test of a whole sampler.

Alternating a sweep with new data, simulated from the chain's parameters, leaves the joint distribution unchanged
only if the sweep is right. The parameters must then follow their prior, which plain NumPy draws independently.
"""

import numpy as np
from scipy.special import logsumexp

from mpimutsel.data.dataset import MISSING
from mpimutsel.data.tree import Tree
from mpimutsel.model.regrouping import Regrouping
from mpimutsel.paths.histories import histories_from_arrays, read_tips
from mpimutsel.paths.site_rates import PROFILE_WIDTH
from tests import plain
from tests.sampler.common import new_chain, standard_error

SITES = 4
TREE = Tree(np.int32([-1, 0, 0, 0, 3, 3]), np.array([0, 0.3, 0.1, 0.4, 0.8, 0.2]), np.int32([1, 2, 4, 5]))
# Light tails, so that no simulated history is huge. No two are equal, so that a mix-up shows.
PRIORS = {
    "rho": 2,
    "phi": 3,
    "centre": 1.5,
    "branch_hyperprior_mean": 0.3,
    "concentration_shape": 2.5,
    "concentration_mean": 5,
    "granularity_mean": 1.7,
    "omega_max": 6,
}


def log_dirichlet(rng, shape, count):
    log_gamma = np.log(rng.gamma(shape + 1, size=(count, 20))) - rng.exponential(size=(count, 20)) / shape
    return log_gamma - logsumexp(log_gamma, axis=1, keepdims=True)


def _restaurant(rng, granularity):
    allocation = [0]
    for site in range(1, SITES):
        is_new = rng.random() < granularity / (granularity + site)
        allocation.append(max(allocation) + 1 if is_new else allocation[rng.integers(site)])
    return np.array(allocation)


def prior_draw(rng, model):
    priors, fixed = model.priors, model.fixed
    hyperparameter = rng.exponential(priors.branch_hyperprior_mean)
    mean = hyperparameter if priors.branch_hyperprior == "mean" else 1 / hyperparameter
    length = {
        False: np.append(0, rng.exponential(mean, TREE.nodes - 1)),
        True: TREE.length,
        "proportional": TREE.length * rng.exponential(mean) / TREE.length[1:].mean(),
    }[fixed.branch_lengths]
    concentration = rng.gamma(priors.concentration_shape, priors.concentration_mean / priors.concentration_shape)
    shape = (fixed.concentration or concentration) * np.array(fixed.centre or rng.dirichlet([priors.centre] * 20))
    shape = shape if model.has_base else np.ones(20)
    granularity, omega_granularity = rng.exponential(priors.granularity_mean, 2)
    weights = rng.dirichlet(np.ones(len(model.log_profiles)))
    allocation = {
        "gene": np.zeros(SITES, int),
        "site": np.arange(SITES),
        "finite": rng.choice(len(weights), SITES, p=weights),
        "process": _restaurant(rng, fixed.granularity or granularity),
    }[model.profile_sharing]
    profiles = log_dirichlet(rng, shape, SITES) if model.profiles_move else model.log_profiles
    quantile = rng.random(SITES) * priors.omega_max / (1 + priors.omega_max)
    omega_allocation = _restaurant(rng, omega_granularity) if model.omega_sharing == "process" else [0] * SITES
    omega = (quantile / (1 - quantile))[omega_allocation] if model.omega_sharing else np.ones(SITES)
    rho, phi = fixed.rho or rng.dirichlet([priors.rho] * 6), fixed.phi or rng.dirichlet([priors.phi] * 4)
    granularities = (fixed.granularity or granularity, omega_granularity)
    return np.array(rho), np.array(phi), length, 1 / mean, shape, profiles[allocation], omega, *granularities


def chain_state(chain):
    """The same, with the values that the prior describes, whatever the strength of selection."""
    strength = chain.profiles.mixture.strength
    return (
        chain.mutation.rho,
        chain.mutation.phi,
        chain.branches.length,
        chain.branches.prior_rate,
        chain.base.shape,
        chain.rates.log_profile[:, :20].astype(float) / strength,
        chain.rates.omega ** (1 / strength),
        chain.profiles.mixture.granularity,
        chain.omegas.mixture.granularity if chain.omegas else 1,
    )


def features(model, rho, phi, length, rate, shape, log_profile, omega, granularity, omega_granularity):
    psi = np.exp(log_profile)
    found = {"rho_AC": rho[0], "rho_CT": rho[4], "rho spread": rho @ rho, "phi_A": phi[0], "phi spread": phi @ phi}
    found |= {"tree": np.log(length.sum()), "tip": np.log(length[1]), "inner": np.log(length[3])}
    if model.fixed.branch_lengths is not True:
        found |= {"rate": np.log(rate), "rate and tree": np.log(rate * length.sum())}
    if model.has_base:
        found |= {"concentration": np.log(shape.sum()), "shapes": np.log(shape).mean(), "shape_L": np.log(shape[9])}
        found |= {"tails": np.tanh(shape * log_profile).mean(), "centre spread": shape @ shape / shape.sum() ** 2}
    found |= {"entropy": -(psi * log_profile).sum(axis=1).mean(), "psi_L": psi[:, 9].mean(), "psi_W": psi[:, 18].mean()}
    found |= {"components": len(set(map(bytes, log_profile))), "same": np.all(log_profile[0] == log_profile[3])}
    found |= {"omega": np.log(omega).mean(), "omega spread": np.mean(np.log(omega) ** 2), "omegas": len(set(omega))}
    if model.profile_sharing == "process":
        found["granularity"] = np.log(granularity)
        sizes = (log_profile[:, None] == log_profile).all(axis=2).sum(axis=1)
        found |= {f"site {site} alone": sizes[site] == 1 for site in range(SITES)} | {"two pairs": all(sizes == 2)}
    if model.omega_sharing == "process":
        found["omega granularity"] = np.log(omega_granularity)
    return found


def _simulate_into(chain, rng):
    roots, changes, codons = [], [], []
    for log_profile, omega in zip(chain.rates.log_profile[:, :20], chain.rates.omega, strict=True):
        q = plain.rate_matrix(chain.mutation.rho, chain.mutation.phi, log_profile, omega)
        pi = plain.equilibrium(chain.mutation.phi, log_profile)
        state, events = plain.simulate_site(rng, TREE, chain.branches.length, q, pi)
        roots.append(state[0])
        changes.append(events)
        codons.append(state[TREE.taxon_node])
    codons[0][2] = MISSING
    events = np.array([event for site in changes for event in site]).reshape(-1, 4)
    arrays = {
        "root": np.array(roots),
        "changes": np.array([len(site) for site in changes]),
        "place": events[:, 0] + events[:, 1],
        "change": 64 * events[:, 2] + events[:, 3],
    }
    chain.histories = histories_from_arrays(arrays, range(SITES))
    chain.workshop.paths.work.tips = read_tips(plain.dataset(TREE, codons), range(SITES))


def _regroup_in_place_of_allocation(chain, rng):
    """With unequal turns, looks and partners, so that every term of the Hastings ratios matters."""
    looks = np.pad(rng.integers(9, size=(SITES, 2)), ((0, 0), (0, PROFILE_WIDTH - 2)))
    chain.regrouping = Regrouping(chain.profiles, chain.base, chain.mutation, looks, np.array([3, 1, 1, 2]))
    chain.regrouping.groups.partners = np.array([[1, 2, 3], [0, 0, 2], [3, 3, 1], [0, 1, 1]])
    chain.balance, chain.profiles.allocates = chain.balance._replace(regroupings=40), False


def z_scores(sweeps, strength=1.0, priors=None, regroups=False, **settings):
    """For each feature that varies, the chain's mean less the prior's, in standard errors."""
    rng = np.random.default_rng(5)
    chain = new_chain(plain.dataset(TREE, np.zeros((SITES, 4))), priors=PRIORS | (priors or {}), **settings)
    chain.set_strength(strength)
    if regroups:
        _regroup_in_place_of_allocation(chain, rng)
    sampled = []
    for sweep in range(sweeps + 200):
        _simulate_into(chain, rng)
        chain.sweep(sweep)
        sampled.append(features(chain.model, *chain_state(chain)))
    direct = [features(chain.model, *prior_draw(rng, chain.model)) for _ in range(sweeps // 2)]
    scores = {}
    for name in direct[0]:
        ours, theirs = (np.array([draw[name] for draw in draws], float) for draws in (sampled[200:], direct))
        error = np.hypot(standard_error(ours) if ours.std() > 1e-6 else 0, theirs.std() / np.sqrt(len(theirs)))
        scores[name] = (ours.mean() - theirs.mean()) / (error + 1e-6)
    return scores
