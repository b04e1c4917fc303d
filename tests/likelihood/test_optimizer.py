import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from mpimutsel.data.empirical_profiles import empirical_profiles
from mpimutsel.data.genetic_code import CODONS
from mpimutsel.data.profile_table import read_profiles
from mpimutsel.data.reading import read_dataset
from mpimutsel.inference import landscape
from mpimutsel.likelihood import series
from mpimutsel.likelihood.objective import BOUND
from mpimutsel.likelihood.pruning import site_log_likelihoods
from tests import plain
from tests.likelihood import cases
from tests.plain import PHI, RHO


def pruned(data, lengths, rho, phi, log_profiles, omega=1.0, sites=None):
    """test_pruning holds this to the twin, which is too slow to optimise over."""
    return site_log_likelihoods(data, lengths, rho, phi, log_profiles, omega, sites or range(data.sites))


def scipy_maximum(function, x, limit=15):
    """By finite differences: none of the program's gradients or steps."""
    return -minimize(lambda x: -function(x), x, method="L-BFGS-B", bounds=[(-limit, 4)] * len(x), tol=1e-11).fun


@pytest.mark.parametrize(("model", "count"), [("mg", 13), ("mg-ns", 14), ("mutsel", 32)])
def test_gene_models_reach_scipys_maximum(model, count):
    data = cases.gene(taxa=4, sites=80)

    def log_likelihood(x):
        lengths, rho, phi, rest = np.split(x, [5, 11, 15])
        profile, omega = rest if model == "mutsel" else np.zeros(20), np.exp(rest) if model == "mg-ns" else 1
        return pruned(data, np.append(0, np.exp(lengths)), softmax(rho), softmax(phi), profile, omega).sum()

    found = cases.fit(data, model=model)
    expected = scipy_maximum(log_likelihood, np.full(count + 2 + (model == "mutsel"), -1.0))
    assert found.facts["converged"]
    assert found.facts["log_likelihood"] == pytest.approx(expected, abs=2e-3)
    assert found.facts["aic"] == pytest.approx(2 * (count - expected), abs=4e-3)


def test_mixture_weights_equal_those_of_em():
    data, components = cases.gene(sites=60), np.log(empirical_profiles("C20"))
    table = np.stack([pruned(data, data.tree.length, RHO, PHI, profile) for profile in components], axis=1)
    weights = np.full(20, 0.05)
    for _ in range(3000):
        weights = softmax(table + np.log(weights + 1e-300), axis=1).mean(axis=0)
    found = cases.fit(data, model="mutsel-c20", fixed=cases.ALL_FIXED)
    assert found.facts["log_likelihood"] == pytest.approx(logsumexp(table, axis=1, b=weights).sum(), abs=1e-3)
    np.testing.assert_allclose([found.facts[f"weight_{k + 1}"] for k in range(20)], weights, atol=5e-3)
    expected = softmax(table + np.log(weights + 1e-300), axis=1) @ softmax(components, axis=1)
    np.testing.assert_allclose(found.mean["site_profile"][0], expected, atol=2e-3)


@pytest.mark.parametrize("penalty", [{}, {"dirichlet": 0.1}, {"normal": 3}], ids=str)
def test_no_site_is_below_scipys_maximum(penalty):
    data = cases.gene(sites=5)
    found = cases.fit(data, penalty=penalty, fixed=cases.ALL_FIXED)
    for site, profile in enumerate(cases.estimates(found)["site_log_profile"]):

        def objective(fitness, site=site):
            value = pruned(data, data.tree.length, RHO, PHI, fitness, sites=range(site, site + 1)).item()
            return value + cases.penalty_of(fitness, **penalty)

        assert objective(profile) > scipy_maximum(objective, np.zeros(20)) - 1e-4


@pytest.mark.parametrize("method", [{}, {"method": "anneal", "anneal": {"tau_step": 1e4, "final_cycles": 1}}])
@pytest.mark.parametrize("penalty", [{}, {"dirichlet": 0.1}, {"normal": 3}], ids=str)
def test_the_reported_values_are_those_of_the_estimates(penalty, method):
    data = cases.gene(sites=20)
    found = cases.fit(data, penalty=penalty, omega="gene" if penalty else "one", **method)
    facts, profiles = found.facts, cases.estimates(found)["site_log_profile"][data.site_has_data]
    assert facts["log_likelihood"] == pytest.approx(cases.twin_of_fit(data, found), abs=1e-5)
    assert facts["free_parameters"] == 7 + 8 + bool(penalty) + 19 * 19
    if penalty:
        added = sum(cases.penalty_of(profile, **penalty) for profile in profiles)
        assert facts["penalised_log_likelihood"] == pytest.approx(facts["log_likelihood"] + added, abs=1e-5)
        assert "aic" not in facts
        assert "inflates omega" in facts["verdict"]
    depth = profiles.max(axis=1, keepdims=True) - profiles
    assert depth.max() < BOUND + 1e-9
    assert facts["values_on_bound"] == np.count_nonzero(depth > BOUND - 1e-9)


def test_only_the_unpenalised_fit_runs_to_the_bound():
    data = cases.gene(sites=40)
    assert cases.fit(data).facts["values_on_bound"] == 0
    facts = cases.fit(data, penalty="none").facts
    assert facts["values_on_bound"] > 390
    assert f"{facts['values_on_bound']} of 780 fitness values sit on the bound" in facts["verdict"]


def test_estimates_that_the_data_do_not_bound_stop_at_their_limits():
    tree = plain.random_tree(np.random.default_rng(0), 3)
    codons = [[CODONS.index(codon) for codon in site.split()] for site in ("CCC CTC CCC", "GGG GGG GTG", "TTT TTT TTT")]
    verdict = cases.fit(plain.dataset(tree, codons), model="mg-ns").facts["verdict"]
    assert "phi is near its limit" in verdict
    assert "omega is at the limit" in verdict
    assert "A branch is at the limit" in cases.fit(cases.gene()).facts["verdict"]


@pytest.mark.parametrize(
    "method", [{}, {"method": "anneal", "anneal": {"final_cycles": 1}}], ids=["optimize", "anneal"]
)
def test_a_fit_turns_back_from_rates_too_fast_to_sum(monkeypatch, method):
    for module in (landscape, series):
        monkeypatch.setattr(module, "MOST_JUMPS", 5000)
    found = cases.fit(cases.gene(sites=20), penalty="none", omega="gene", **method)
    assert 1 < found.trace["omega"].item() < 5


def test_fixed_values_are_held_and_proportional_lengths_keep_their_ratios():
    data = cases.gene()
    at = cases.estimates(cases.fit(data, fixed=cases.MUTATION | {"branch_lengths": "proportional", "omega": 0.7}))
    np.testing.assert_allclose([*at["rho"], *at["phi"], at["site_omega"][0]], [*RHO, *PHI, 0.7])
    ratios = at["branch_length"][1:] / data.tree.length[1:]
    np.testing.assert_allclose(ratios, ratios[0])
    assert abs(ratios[0] - 1) > 0.01


@pytest.mark.parametrize("model", ["mg-ns", "mutsel", "mutsel-c20", "mutsel-sites"])
def test_identical_sequences_get_no_length(model):
    tree = plain.random_tree(np.random.default_rng(0), 4)
    found = cases.fit(plain.dataset(tree, np.repeat([[0], [5], [22], [63]], 4, axis=1)), model=model)
    assert found.facts["converged"]
    assert found.trace["tree_length"].item() < 1e-3


def test_a_run_that_is_out_of_passes_says_so_and_can_go_on():
    data = cases.gene()
    short, longer = cases.start(data, optimize={"max_passes": 3}), cases.start(data)
    facts = cases.finish(short).facts
    assert not facts["converged"]
    assert "optimize.max_passes" in facts["verdict"]
    longer.load(*short.save())
    facts = cases.finish(longer).facts
    assert facts["converged"]
    expected = cases.fit(data).facts["penalised_log_likelihood"]
    assert facts["penalised_log_likelihood"] == pytest.approx(expected, abs=1e-3)


def test_no_globin_site_is_below_swmutsel(shared):
    data, rho = read_dataset(shared / "data/globin.phy", shared / "data/globin.tre"), np.array([1, 2, 1, 1, 2, 1]) / 8
    found = cases.fit(data, penalty={"dirichlet": 0.1}, fixed=cases.ALL_FIXED | {"rho": rho.tolist()})
    theirs = np.log(read_profiles(shared / "reference/globin-swmutsel-site-profiles.tsv", data.sites))
    ours, theirs = (
        pruned(data, data.tree.length, rho, PHI, log_psi) + 0.1 * log_psi.sum(axis=1)
        for log_psi in (cases.estimates(found)["site_log_profile"], theirs)
    )
    assert theirs.sum() == pytest.approx(-4144.7445, abs=1e-3)
    assert (ours - theirs).min() > -1e-3
