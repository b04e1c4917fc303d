import numpy as np
import pytest

from mpimutsel.likelihood.pruning import site_log_likelihoods
from mpimutsel.settings.schema import Anneal
from tests import plain
from tests.likelihood import cases
from tests.plain import PHI, RHO


def test_the_default_schedule_is_the_papers():
    schedule = Anneal()
    assert [schedule.tau(cycle) for cycle in (0, 4, 5, 99, 100, 1099)] == [1, 1, 501, 9501, 10_001, 10_001]
    assert schedule.cycles == 1100


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "mg-ns"},
        {"model": "mutsel", "penalty": {"dirichlet": 0.5}, "fixed": {"branch_lengths": "proportional"}},
        {"penalty": {"normal": 2}},
    ],
    ids=["mg-ns", "mutsel", "mutsel-sites"],
)
def test_annealing_reaches_the_optimisers_value(settings):
    data = cases.gene(sites=20)
    optimum = cases.start(data, **settings)
    annealer = cases.start(data, method="anneal", anneal={"final_cycles": 200}, **settings)
    cases.finish(optimum)
    assert annealer.best.value < optimum.best.value - 2
    history = cases.finish(annealer).history
    assert annealer.best.value == pytest.approx(optimum.best.value, abs=0.1)
    assert annealer.best.value == annealer.history[:, 1].max()
    assert (history["temperature"][0], history["temperature"][-1]) == (1, 1 / 10_001)
    assert len(history["log_likelihood"]) == 300


def test_branch_moves_sample_the_likelihood_to_the_power_tau():
    """Moves never prune the whole tree, so a stale vector in their walk would show here."""
    rng = np.random.default_rng(0)
    tree = plain.random_tree(rng, 6)
    tree.length[1:] = rng.uniform(0.2, 0.5, 9)
    data, tau = plain.simulate(rng, tree, np.zeros((150, 20))), 50
    settings = {"model": "mg", "fixed": cases.MUTATION}
    best = cases.fit(data, **settings)
    lengths = cases.estimates(best)["branch_length"]
    schedule = {"first_tau": tau, "final_tau": tau, "final_cycles": 300}
    found = cases.fit(data, method="anneal", anneal=schedule, **settings)
    # Near a maximum, each free value costs a chi-square over 2 tau.
    loss = site_log_likelihoods(data, lengths, RHO, PHI, np.zeros(20), 1, range(data.sites)).sum()
    loss -= found.history["log_likelihood"][20:].mean()
    assert 2 * tau * loss == pytest.approx(9, rel=0.15)


def test_a_short_schedule_is_not_called_converged_and_can_be_lengthened():
    data, schedule = cases.gene(), {"tau_step": 5000, "cycles_per_step": 1}
    short, longer, whole = (
        cases.start(data, method="anneal", anneal=schedule | {"final_cycles": cycles}) for cycles in (1, 4, 4)
    )
    assert not cases.finish(short).facts["converged"]
    longer.load(*short.save())
    cases.finish(longer)
    cases.finish(whole)
    cases.assert_same_bits(longer.save(), whole.save())
