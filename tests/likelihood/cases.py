"""Small fits, and the dense twin's opinion of them."""

import numpy as np

from mpimutsel.data.dataset import MISSING
from mpimutsel.inference.annealer import Annealer
from mpimutsel.inference.optimizer import Optimizer
from mpimutsel.parallel.team import Team
from mpimutsel.settings import Settings
from tests import plain

MUTATION = {"rho": plain.RHO.tolist(), "phi": plain.PHI.tolist()}
ALL_FIXED = MUTATION | {"branch_lengths": True}


def gene(seed=0, taxa=5, sites=8, spread=1.5, mean_length=0.5):
    """With a missing codon, an ambiguous one and an empty column."""
    rng = np.random.default_rng(seed)
    data = plain.simulate(rng, plain.random_tree(rng, taxa, mean_length), rng.normal(0, spread, (sites, 20)))
    codons = data.codons.copy()
    codons[0, 0], codons[1, 1], codons[2] = MISSING, MISSING + 1, MISSING
    return plain.dataset(data.tree, codons, [0xF0])


def start(data, team=None, **settings):
    chosen = Settings.model_validate({"model": "mutsel-sites", "method": "optimize", "seed": 1} | settings)
    return {"optimize": Optimizer, "anneal": Annealer}[chosen.method](chosen, data, team or Team())


def finish(method):
    while not method.finished:
        method.advance(1000)
    return method.save()[1]


def fit(data, **settings):
    return finish(start(data, **settings))


def estimates(found):
    return {name: values[0, 0] for name, values in found.sample.items()}


def twin_sites(data, lengths, rho, phi, log_profile, omega=1.0, sites=None):
    """The log-likelihood of each site under one profile."""
    q, pi = plain.rate_matrix(rho, phi, log_profile, omega), plain.equilibrium(phi, log_profile)
    return np.array([plain.site_likelihood(data, site, lengths, q, pi) for site in sites or range(data.sites)])


def twin_of_fit(data, found):
    at = estimates(found)
    return sum(
        twin_sites(data, at["branch_length"], at["rho"], at["phi"], profile, omega, [site]).item()
        for site, (profile, omega) in enumerate(zip(at["site_log_profile"], at["site_omega"], strict=True))
    )


def penalty_of(fitness, dirichlet=0, normal=np.inf):
    log_psi = fitness - np.log(np.exp(fitness).sum())
    return dirichlet * log_psi.sum() - np.sum((fitness - fitness.mean()) ** 2) / (2 * normal**2)


def assert_same_bits(one, other):
    """Of what two methods saved."""
    (state, found), (other_state, other_found) = one, other
    np.testing.assert_equal(state, other_state)
    np.testing.assert_equal(vars(found), vars(other_found))
