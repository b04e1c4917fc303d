"""Posteriors on real data, against other programs' values."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from mpimutsel.convergence import by_monitored_name
from mpimutsel.driver.inputs import read_inputs
from mpimutsel.inference.sampler import Sampler
from mpimutsel.likelihood.pruning import site_log_likelihoods
from mpimutsel.settings import load_settings
from tests.sampler.common import finish, new_method


def globin(shared):
    files = {"alignment": shared / "data/globin.phy", "tree": shared / "data/globin.tre"}
    return read_inputs(load_settings(None, files, "check")).data


def globin_fit(shared, **settings):
    _, fit = finish(new_method(Sampler, globin(shared), **settings))
    assert fit.facts["converged"]
    return fit, pd.Series({name: draws.mean() for name, draws in by_monitored_name(fit.trace).items()})


def test_globin_agrees_with_bayescode(shared):
    fit, means = globin_fit(shared, priors="bayescode")
    theirs = pd.read_table(shared / "reference/globin-bayescode-posterior.tsv", index_col="name")
    assert (abs(means[theirs.index] - theirs["mean"]) < theirs["sd"] / 2).all()
    profiles = pd.read_table(shared / "reference/globin-bayescode-site-profiles.tsv", index_col=0).to_numpy()
    assert np.abs(fit.mean["site_profile"].mean(axis=0) - profiles).sum(axis=1).mean() / 2 < 0.05


@pytest.mark.parametrize(
    ("priors", "mean", "sd"),
    [
        ("papers", [16.6, 24.4, 6.0, 3.4, 1.54], [1.0, 4.0, 1.8, 0.5, 0.08]),
        ("phylobayes", [16.3, 31.5, 12.5, 5.1, 1.65], [1.0, 6.5, 5, 0.8, 0.08]),
    ],
)
def test_globin_under_the_other_presets(shared, priors, mean, sd):
    _, means = globin_fit(shared, priors=priors)
    ours = means[["tree_length", "components", "granularity", "concentration", "site_entropy"]]
    assert (abs(ours - mean) < np.array(sd) / 2).all()


def mg_ns_log_posterior(data, point):
    """Over cube roots of lengths, ln omega, and log-ratios of rho and of phi; up to a constant."""
    roots, log_omega, rho, phi = np.split(point, [-9, -8, -3])
    if roots.min() <= 0:
        return -np.inf
    rho, phi = (special.softmax(np.append(ratios, 0)) for ratios in (rho, phi))
    lengths, omega, total, sites = np.append(0, roots**3), np.exp(log_omega[0]), np.sum(roots**3), data.sites
    likelihood = site_log_likelihoods(
        data, lengths, rho, phi, np.zeros((sites, 20)), np.full(sites, omega), range(sites)
    )
    # The lengths' mean is integrated out.
    prior = (1 - len(roots)) / 2 * np.log(total) + np.log(special.kv(len(roots) - 1, 2 * np.sqrt(total)))
    return likelihood.sum() + prior + np.log([*roots**2, *rho, *phi, omega / (1 + omega) ** 2]).sum()


def test_omega_agrees_with_importance_sampling_of_the_pruning_likelihood(shared):
    data, (fit, means) = globin(shared), globin_fit(shared, model="mg-ns", mcmc={"draws": 4000})
    sample = {name: values.reshape(-1, values.shape[-1]) for name, values in fit.sample.items()}
    ratios = [np.log(sample[name][:, :-1] / sample[name][:, -1:]) for name in ("rho", "phi")]
    points = np.hstack([np.cbrt(sample["branch_length"][:, 1:]), np.log(sample["site_omega"][:, :1]), *ratios])
    proposal = stats.multivariate_t(points.mean(axis=0), np.cov(points.T), df=20, seed=1)
    drawn = proposal.rvs(3000)
    weight = special.softmax([mg_ns_log_posterior(data, point) for point in drawn] - proposal.logpdf(drawn))
    omega = np.exp(drawn[:, -9])
    error = np.linalg.norm(weight * (omega - weight @ omega))
    own_error = fit.trace["omega"].std() / np.sqrt(fit.diagnostic["omega"][0])
    assert abs(weight @ omega - means["omega"]) < 4 * np.hypot(error, own_error) < 0.01
