"""Runs that earlier releases stored. If a change breaks these, teach the reader the old layout."""

import shutil

import numpy as np
import pytest

import mpimutsel
from mpimutsel.driver.methods import METHODS
from mpimutsel.store.checkpoint import FORMAT_VERSION, NEWEST, read_checkpoint
from mpimutsel.store.folder import adopt_for
from tests.stored.make import HERE, run, run_folder

FURTHER = {
    "mcmc": {"mcmc.draws": 10},
    "optimize": {"optimize.max_passes": 6},
    "anneal": {"anneal.final_cycles": 4},
    "integrate": {"compare.max_sweeps": 50_000, "compare.error": 0.05},
}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("method", METHODS)
def test_a_stored_run_opens_and_goes_on(tmp_path, capsys, method, version):
    if method == "integrate":
        adopt_for("comparison", tmp_path / "out")
    (folder := run_folder(method, tmp_path)).mkdir(parents=True)
    shutil.copy(HERE / f"format-{version}" / f"{method}.nc", folder / NEWEST)
    stored = read_checkpoint(folder)
    assert mpimutsel.status(folder)["method"] == method
    if method == "integrate":
        with pytest.raises(mpimutsel.InputError, match="part of a comparison"):
            mpimutsel.open_run(folder)
    else:
        np.testing.assert_allclose(mpimutsel.open_run(folder).site_profiles.sum(axis=1), np.ones(6))

    run(method, tmp_path, **FURTHER[method])
    assert f"Resuming from step {stored.steps:,} " in capsys.readouterr().out
    resumed = read_checkpoint(folder)
    assert resumed.finished
    assert resumed.steps > stored.steps
    if method == "mcmc":
        np.testing.assert_array_equal(resumed.fit.trace["rho"][:, :6], stored.fit.trace["rho"])
    elif method != "integrate":
        course = stored.fit.history["log_likelihood"]
        np.testing.assert_array_equal(resumed.fit.history["log_likelihood"][: len(course)], course)
