"""Thermodynamic integration, against the pruning likelihood averaged over draws from the prior."""

import numpy as np
import pandas as pd
import pytest

import mpimutsel
from mpimutsel.data.empirical_profiles import empirical_profiles
from mpimutsel.data.genetic_code import CODONS
from mpimutsel.inference.integration import Estimate, Schedule
from mpimutsel.inference.integrator import Integrator
from mpimutsel.likelihood.pruning import site_log_likelihoods
from mpimutsel.model.base_bounds import log_dirichlet_box
from tests import plain
from tests.launching import snapshot, write_gene
from tests.sampler.common import finish, new_method
from tests.sampler.joint import TREE, log_dirichlet

COLUMNS = ["GAA GAG GAT GAA", "GAC GAT GAT GAC", "GCT GCC GCA GCT"]
CODON_TABLE = np.array([[CODONS.index(codon) for codon in column.split()] for column in COLUMNS])
FIXED = {"rho": list(plain.RHO), "phi": list(plain.PHI), "branch_lengths": True}
OUTER, INNER = 1500, 30


def likelihoods(log_profiles, omega):
    """(site, draw)."""
    count = len(log_profiles)
    data = plain.dataset(TREE, CODON_TABLE.repeat(count, axis=0))
    given = np.tile(np.maximum(log_profiles, -30), (3, 1)), np.tile(np.broadcast_to(omega, count), 3)
    return np.exp(site_log_likelihoods(data, TREE.length, plain.RHO, plain.PHI, *given, range(3 * count))).reshape(
        3, -1
    )


def over_partitions(by_draw, together, pair, apart):
    """The three sites' likelihood, given (site, outer, 3, inner) and the weights of their ways to share values.

    Each block of a partition takes its own group of inner draws, so the product is unbiased.
    """
    alone = [by_draw[site, :, site].mean(axis=-1) for site in range(3)]
    pairs = sum((by_draw[s - 1] * by_draw[s - 2])[:, [s - 1, s - 2]].mean(axis=(1, 2)) * alone[s] for s in range(3))
    return together * by_draw.prod(axis=0).mean(axis=(1, 2)) + pair * pairs + apart * np.prod(alone, axis=0)


def brute_force(model):
    """The log Bayes factor over mg under the papers' priors, and its standard error."""
    rng, count = np.random.default_rng(7), OUTER * 3 * INNER
    log_profiles, omega = np.zeros((count, 20)), 1.0
    alpha = rng.exponential(size=OUTER)
    weights = np.array([np.full(OUTER, 2), alpha, alpha**2]) / ((alpha + 1) * (alpha + 2))
    if model == "mutsel-c20":
        # Flat Dirichlet weights on 20 components are a process with a granularity of 20 over them.
        log_profiles, weights = (
            np.log(empirical_profiles("C20"))[rng.integers(20, size=count)],
            np.array([2, 20, 400]) / 462,
        )
    elif model == "mg-nsdp":
        quantile = rng.random(count) * 100 / 101
        omega = quantile / (1 - quantile)
    else:
        shapes = rng.exponential(size=(OUTER, 1)) * rng.dirichlet(np.ones(20), OUTER)
        log_profiles = log_dirichlet(rng, shapes.repeat(3 * INNER, axis=0), count)
        weights = weights if model == "mutsel-dp" else (0, 0, 1)
    values = over_partitions(likelihoods(log_profiles, omega).reshape(3, OUTER, 3, INNER), *weights)
    baseline = likelihoods(np.zeros((1, 20)), 1.0).prod()
    return np.log(values.mean() / baseline), values.std() / values.mean() / np.sqrt(OUTER)


@pytest.mark.parametrize("model", ["mutsel-c20", "mg-nsdp", "mutsel-flexible", "mutsel-dp"])
def test_integration_agrees_with_brute_force(model):
    data = plain.dataset(TREE, CODON_TABLE)
    facts = finish(new_method(Integrator, data, model=model, fixed=FIXED, compare={"error": 0.12}))[1].facts
    expected, expected_error = brute_force(model)
    assert facts["converged"] and expected_error < 0.15
    assert abs(facts["log_bayes_factor"] - expected) < 3 * np.hypot(facts["standard_error"], expected_error)


@pytest.mark.parametrize("parameter", [0.5, 1.0, 4.0])
def test_the_prior_probability_of_the_centres_bounds(parameter):
    draws = np.random.default_rng(0).dirichlet(np.full(20, parameter), 200_000)
    low, high = np.quantile(draws, [0.02, 0.9])[:, None] * np.linspace(0.7, 1.3, 20)
    share = ((low < draws) & (draws < high)).all(axis=1).mean()
    error = np.sqrt((1 - share) / (share * len(draws)))
    assert abs(log_dirichlet_box(low, high, parameter) - np.log(share)) < 4 * error < 0.1


def estimate_of(down, up):
    """From slopes that are functions of the strength, with a little noise."""
    schedule = Schedule(np.append(np.full(32, 40), 0))
    slopes = np.array([down(schedule.strengths), up(schedule.strengths)])[:, None]
    return Estimate(schedule, 30 * (slopes + np.random.default_rng(0).normal(0, 1e-3, (2, 2, 33))), 0.0)


def test_the_error_covers_lag_and_a_coarse_grid():
    smooth = estimate_of(lambda x: 100 * x, lambda x: 100 * x)
    assert smooth.value == pytest.approx(100, abs=0.01) and smooth.error < 0.01

    lagging = estimate_of(lambda x: 104 * x, lambda x: 96 * x)
    assert lagging.error == pytest.approx(4, rel=0.01)
    assert lagging.refined(1).sweeps > 2 * lagging.schedule.sweeps

    for jump in np.linspace(0.1, 0.9, 9):
        jumping = estimate_of(*[lambda x, jump=jump: 100 * x * (x > jump)] * 2)
        assert abs(jumping.value - 100 * (1 - jump)) < 3 * jumping.error
        assert jumping.refined(0.1).nodes == 64


@pytest.fixture
def gene(tmp_path):
    _, alignment, _, tree = write_gene(tmp_path, sites=6)
    return {"alignment": alignment, "tree": tree, "output": tmp_path / "out", "seed": 1}


def test_a_comparison_reuses_its_models_and_refuses_other_data(gene, tmp_path, capsys):
    folder = mpimutsel.compare(models="mg,mg-ns", **gene)
    first, before = pd.read_table(folder / "comparison.tsv", index_col="model"), snapshot(folder / "mg-ns")
    assert list(first.columns) == ["log_bayes_factor", "standard_error"] and first.loc["mg"].tolist() == [0, 0]

    mpimutsel.compare(models=["mg", "mg-ns", "mutsel-rigid+omega-gene"], priors={"omega_max": 100}, **gene)
    table = pd.read_table(folder / "comparison.tsv", index_col="model")
    assert snapshot(folder / "mg-ns") == before and table.iloc[:2].equals(first)
    assert (folder / "figures/integrand.pdf").exists() and "best first" in capsys.readouterr().out

    mpimutsel.compare(models="mg-ns,mg", **gene)
    assert pd.read_table(folder / "comparison.tsv")["log_bayes_factor"].tolist() == [0, -first.iloc[1, 0]]

    before = snapshot(folder)
    write_gene(tmp_path, sites=6, seed=1)
    with pytest.raises(mpimutsel.InputError, match="alignment: the contents have changed"):
        mpimutsel.compare(models="mg,mutsel", **gene)
    assert snapshot(folder) == before


def test_a_target_out_of_reach_is_reported(gene, capsys):
    mpimutsel.compare(models="mg,mg-ns", compare={"error": 1e-4, "max_sweeps": 3000}, **gene)
    assert "above the target of 0.0001" in capsys.readouterr().out.split("best first")[1]


@pytest.mark.parametrize(
    ("models", "settings", "words"),
    [
        ("mg", {}, "two or more"),
        ("mg,mutsel,MG", {}, "two or more different"),
        ("mg,mutsel-pd", {}, "nearest is mutsel-dp"),
        ("mg,mutsel-sites", {}, "cannot fit mutsel-sites"),
        ("mg,mg-ns", {"priors": {"centre": 2}}, "priors.centre"),
        ("mg,mg-ns", {"method": "optimize"}, "no use for optimize"),
        ("mg,mg-ns", {"model": "mutsel"}, "--models"),
    ],
)
def test_bad_comparisons_are_refused_before_any_work(gene, models, settings, words):
    with pytest.raises(mpimutsel.InputError, match=words):
        mpimutsel.compare(models=models, **settings, **gene)
    assert not gene["output"].exists()
