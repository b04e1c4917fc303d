"""Posteriors on real data, against other programs' values."""

import numpy as np
import pandas as pd
import pytest

from mpimutsel.convergence import by_monitored_name
from mpimutsel.driver.inputs import read_inputs
from mpimutsel.inference.sampler import Sampler
from mpimutsel.settings import load_settings
from tests.sampler.common import finish, new_method


def globin_fit(shared, **settings):
    files = {"alignment": shared / "data/globin.phy", "tree": shared / "data/globin.tre"}
    _, fit = finish(new_method(Sampler, read_inputs(load_settings(None, files, "check")).data, **settings))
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
