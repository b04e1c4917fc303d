import json
import warnings

import dendropy
import numpy as np
import pandas as pd
import pytest

from mpimutsel.results import report
from mpimutsel.results.summary import settings_in_use
from mpimutsel.results.write import write_results
from mpimutsel.settings import load_settings
from tests.results import made_up

DATA_FILES = {"summary.json", "site_profiles.tsv", "sites.tsv", "selection.tsv", "tree.nwk", "posterior.nc"}
NO_REPORT = {"results": {"report": False}}


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text(), parse_constant=pytest.fail)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    data, log_profiles = made_up.small_gene()
    fit = made_up.posterior(data, log_profiles, site_omega=np.linspace(0.2, 5, data.sites))
    fit.trace |= {"omega": np.random.default_rng(1).lognormal(0, 2, (2, 20)), "granularity": np.full((2, 20), 0.1)}
    folder = tmp_path_factory.mktemp("results")
    write_results(made_up.checkpoint(data, fit, omega="site", **NO_REPORT), folder)
    return folder, data, fit


def test_summary_agrees_with_arviz_reading_the_posterior(written):
    folder, _, fit = written
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        import arviz
    posterior, summary = arviz.from_netcdf(folder / "posterior.nc").posterior, summary_of(folder)
    assert posterior["rho"].dims == ("chain", "draw", "nucleotide_pair")
    np.testing.assert_array_equal(posterior["phi"].sel(nucleotide="G"), fit.trace["phi"][..., 2])
    draws = posterior["rho"].sel(nucleotide_pair="CT").to_numpy()
    lower, upper = np.quantile(draws, [0.025, 0.975])
    expected = {"estimate": draws.mean(), "sd": draws.std(ddof=1), "lower": lower, "upper": upper}
    expected |= {"ess": arviz.ess(draws), "rhat": arviz.rhat(draws)}
    assert summary["parameters"]["rho_CT"] == pytest.approx(expected)
    assert summary["parameters"]["omega"]["estimate"] == np.median(fit.trace["omega"])
    held = {"estimate": 0.1, "sd": 0, "lower": 0.1, "upper": 0.1, "ess": None, "rhat": None}
    assert summary["parameters"]["granularity"] == held
    assert [summary[key] for key in ("method", "taxa", "sites", "converged")] == ["mcmc", 8, 30, True]


@pytest.mark.parametrize(
    "given",
    [
        *({"model": name} for name in ("mg", "mg-nsdp", "mutsel-c20", "mutsel-dp+omega-site", "mutsel-sites")),
        {"model": "mutsel-sites", "penalty": "none", "method": "anneal"},
        {"model": "mutsel-flexible", "priors": "bayescode", "fixed.branch_lengths": True, "mcmc.draws": 5},
    ],
)
def test_the_summarys_settings_can_be_given_again(given):
    settings = load_settings(None, given | {"alignment": "a", "tree": "t", "output": "o"})
    assert load_settings(None, json.loads(json.dumps(settings_in_use(settings)))) == settings


def test_tables_and_tree_hold_the_estimates(written):
    folder, data, fit = written
    assert {path.name for path in folder.iterdir()} == DATA_FILES
    profiles = pd.read_csv(folder / "site_profiles.tsv", sep="\t", index_col="site")
    assert "".join(profiles) == "ACDEFGHIKLMNPQRSTVWY" and list(profiles.index) == list(range(1, 31))
    np.testing.assert_allclose(profiles, fit.mean["site_profile"].mean(axis=0), rtol=1e-6)

    sites, omega = pd.read_csv(folder / "sites.tsv", sep="\t"), fit.sample["site_omega"]
    np.testing.assert_allclose(sites["omega"], np.median(omega, axis=(0, 1)))
    np.testing.assert_allclose(sites["omega_lower"], np.quantile(omega, 0.025, axis=(0, 1)))
    np.testing.assert_allclose(sites["p_omega_above_1.5"], (omega > 1.5).mean(axis=(0, 1)))
    np.testing.assert_allclose(sites["nonsynonymous_substitutions"], fit.sample["site_nonsynonymous"].mean(axis=(0, 1)))

    selection = pd.read_csv(folder / "selection.tsv", sep="\t", index_col="s")
    assert list(selection.index) == [step / 10 for step in range(-100, 101)]
    np.testing.assert_allclose(selection.iloc[:, :10].sum(), 1)

    tree = dendropy.Tree.get(path=folder / "tree.nwk", schema="newick")
    length = fit.mean["branch_length"].mean(axis=0)
    assert tree.length() == pytest.approx(length.sum())
    assert tree.find_node_with_taxon_label("t3").edge_length == pytest.approx(length[data.tree.taxon_node[3]])


def test_an_estimate_has_no_intervals(tmp_path):
    data, log_profiles = made_up.small_gene()
    write_results(made_up.checkpoint(data, made_up.estimate(data, log_profiles), **NO_REPORT), tmp_path)
    summary = summary_of(tmp_path)
    assert summary["log_likelihood"] == -123.456 and summary["parameters"]["rho_AC"] == {"estimate": 0.16}
    assert "lower" not in (tmp_path / "sites.tsv").read_text() + (tmp_path / "selection.tsv").read_text()


def test_a_failure_while_plotting_loses_nothing(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(report, "publish", lambda *_: 1 / 0)
    data, log_profiles = made_up.small_gene()
    write_results(made_up.checkpoint(data, made_up.posterior(data, log_profiles)), tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == DATA_FILES
    assert "report.html could not be made" in caplog.text
