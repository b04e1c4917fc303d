import numpy as np
import pytest

from mpimutsel.convergence import Diagnosis, by_monitored_name
from mpimutsel.inference.sampler import Sampler
from mpimutsel.inference.stopping import judge_sampling, judge_warmup
from mpimutsel.settings import Mcmc
from tests.sampler.common import finish, new_method, small_gene

NOISE = np.random.default_rng(0).normal(size=(4, 1000))
APART = NOISE + np.array([[0], [0], [0], [0.6]])


def test_warm_up_lasts_while_the_chains_drift():
    assert judge_warmup({"x": NOISE + np.linspace(0, 10, 1000)}, 1000, Mcmc()).next_look > 1000
    assert judge_warmup({"x": NOISE + 50 * np.exp(-np.arange(1000) / 50)}, 1000, Mcmc()).next_look is None


@pytest.mark.parametrize(
    ("draws", "distance", "least_ess", "fault"),
    [(NOISE, 0.01, 400, None), (NOISE, 0.01, 9000, "ESS"), (APART, 0.01, 10, "R-hat"), (NOISE, 0.06, 400, "profiles")],
)
def test_each_part_of_the_rule_can_hold_a_run(draws, distance, least_ess, fault):
    named = {"x": draws, "held": np.ones((4, 1000))}
    outlook = judge_sampling(named, 1000, Mcmc(min_ess=least_ess), lambda: distance)
    assert (outlook.next_look is None) if fault is None else (fault in outlook.detail)
    assert len(Diagnosis.of(named, distance).faults(least_ess, 1.01)) == (fault is not None)


def test_a_run_that_meets_its_ceiling_says_what_is_wrong_and_goes_on_when_allowed():
    data = small_gene(20)
    state, fit = finish(new_method(Sampler, data, model="mg-ns", mcmc={"max_draws": 30}))
    assert not fit.facts["converged"]
    assert "effective sample size is below 400" in fit.facts["verdict"] and "mcmc.max_draws" in fit.facts["verdict"]

    longer = new_method(Sampler, data, model="mg-ns")
    longer.load(state, fit)
    _, final = finish(longer)
    assert final.facts["converged"]
    assert min(Diagnosis.of(by_monitored_name(final.trace), 0).ess.values()) >= 400
    np.testing.assert_array_equal(final.trace["omega"][:, :30], fit.trace["omega"])
