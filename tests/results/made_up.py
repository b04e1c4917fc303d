"""Runs whose draws are scattered around known values, so that results can be tested without fitting."""

import numpy as np
from scipy.special import logsumexp

from mpimutsel.convergence import Diagnosis, by_monitored_name
from mpimutsel.fit import OMEGA_THRESHOLDS, Fit
from mpimutsel.settings import Settings
from mpimutsel.store.checkpoint import Checkpoint, write_checkpoint
from tests import plain


def normalised(log_profiles):
    return log_profiles - logsumexp(log_profiles, axis=-1, keepdims=True)


def small_gene(seed=1, taxa=8, sites=30, code=plain.STANDARD):
    """A data set, and the log profiles that made it."""
    rng = np.random.default_rng(seed)
    log_profiles = normalised(rng.normal(0, 3, (sites, 20)))
    return plain.simulate(rng, plain.random_tree(rng, taxa, 0.8), log_profiles, code=code), log_profiles


def posterior(data, log_profiles, chains=2, draws=20, spread=1.0, site_omega=None):
    """Every draw is also a sample."""
    rng, shape = np.random.default_rng(2), (chains, draws)
    sample = {
        "rho": rng.dirichlet(500 * plain.RHO, shape),
        "phi": rng.dirichlet(500 * plain.PHI, shape),
        "branch_length": data.tree.length * rng.gamma(50, 1 / 50, (*shape, data.tree.nodes)),
        "site_log_profile": normalised(rng.normal(log_profiles, spread, (*shape, data.sites, 20))).astype(np.float32),
        "site_omega": np.ones((*shape, data.sites)),
        "site_nonsynonymous": rng.poisson(rng.exponential(5, data.sites), (*shape, data.sites)),
    }
    trace = {"tree_length": sample["branch_length"].sum(axis=-1), "rho": sample["rho"], "phi": sample["phi"]}
    mean = {name: sample[name].mean(axis=1) for name in ("branch_length", "site_nonsynonymous")}
    mean["site_profile"] = np.exp(sample["site_log_profile"], dtype=float).mean(axis=1)
    if site_omega is not None:
        sample["site_omega"] = rng.lognormal(np.log(site_omega), 0.5, (*shape, data.sites))
        mean["site_omega_above"] = (sample["site_omega"][..., None] > OMEGA_THRESHOLDS).mean(axis=1)
    facts = {"converged": True, "verdict": "All is well.", "fit_core_seconds": 1.0}
    return Fit(trace, mean, sample, diagnostic=Diagnosis.of(by_monitored_name(trace), 0).to_arrays(), facts=facts)


def estimate(data, log_profiles, omega=1.0):
    """What a likelihood method gives."""
    values = {"rho": plain.RHO, "phi": plain.PHI, "branch_length": data.tree.length}
    values |= {"site_log_profile": log_profiles, "site_omega": np.broadcast_to(omega, data.sites)}
    sample = {name: value[None, None] for name, value in values.items()}
    return Fit(
        {"tree_length": sample["branch_length"].sum(axis=-1), "rho": sample["rho"], "phi": sample["phi"]},
        {"site_profile": np.exp(log_profiles)[None], "branch_length": data.tree.length[None]},
        sample,
        {"log_likelihood": np.array([-130.0, -124, -123.456])},
        facts={"converged": True, "verdict": "At the top.", "log_likelihood": -123.456, "fit_core_seconds": 1.0},
    )


def checkpoint(data, fit, finished=True, **settings):
    method = "optimize" if "log_likelihood" in fit.facts else "mcmc"
    return Checkpoint(Settings.model_validate({"seed": 3, "method": method} | settings), data, fit, {}, 100, finished)


def stored(folder, data, fit, **settings):
    folder.mkdir()
    write_checkpoint(checkpoint(data, fit, **settings), folder)
    return folder
