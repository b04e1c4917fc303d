"""A seed gives the same bits on any number of ranks, however steps are grouped, and across saving and loading."""

from copy import deepcopy

import pytest

from mpimutsel.inference.integrator import Integrator
from mpimutsel.inference.sampler import Sampler
from mpimutsel.parallel.world import all_ranks
from tests.sampler.common import assert_same_bits, finish, new_method, small_gene, variable_gene

MODELS = ["mutsel-dp", "mutsel-dp+omega-site", "mutsel-flexible+omega-gene", "mutsel-rigid", "mutsel-c20", "mg"]
# Long enough for the early surcharge to end, and with so many components that they outgrow their room.
REGROUPING = {"mcmc": {"chains": 1, "warmup": 60, "draws": 30}, "fixed": {"granularity": 200}}


def brief(kind, model, chains):
    if kind is Sampler:
        return {"model": model, "mcmc": {"chains": chains, "warmup": 15, "draws": 25}}
    return {"model": model, "mcmc": {"chains": chains}, "compare": {"max_sweeps": 1}}


def relay(kind, data, settings, legs, team=None):
    """The end of a run that is saved, and loaded into a new method, after each of these numbers of steps."""
    method = new_method(kind, data, team, **settings)
    for steps in legs:
        while method.steps < steps:
            method.advance(steps - method.steps)
        saved = deepcopy(method.save())
        method = new_method(kind, data, team, **settings)
        method.load(*(team.share(saved) if team else saved))
    return finish(method, 7)


@pytest.mark.parametrize("model", MODELS)
def test_a_resumed_sampler_goes_on_as_an_unbroken_one(model):
    data, settings = small_gene(20), brief(Sampler, model, 2)
    assert_same_bits(finish(new_method(Sampler, data, **settings)), relay(Sampler, data, settings, [1, 9, 15, 16, 31]))


def test_a_resumed_sampler_regroups_as_an_unbroken_one():
    data, settings = variable_gene(40), REGROUPING
    assert_same_bits(finish(new_method(Sampler, data, **settings)), relay(Sampler, data, settings, [9, 55, 70]))


def test_resuming_keeps_the_length_that_a_run_finds_for_itself():
    data, settings = small_gene(20), {"model": "mg-ns", "mcmc": {"min_ess": 150, "max_rhat": 1.05}}
    assert_same_bits(finish(new_method(Sampler, data, **settings)), relay(Sampler, data, settings, [60, 100, 170]))


def test_a_resumed_integration_goes_on_as_an_unbroken_one():
    data, settings = small_gene(5), brief(Integrator, "mutsel-dp+omega-gene", 4)
    unbroken = finish(new_method(Integrator, data, **settings))
    assert_same_bits(unbroken, relay(Integrator, data, settings, [1, 600, 800, 1000, 1001, 1624, 2000]))


@pytest.mark.mpi(min_size=3)
@pytest.mark.parametrize(
    ("kind", "model", "sites", "chains"),
    [
        *((Sampler, model, 50, 1) for model in MODELS),
        (Sampler, "mutsel", 50, 1),
        (Sampler, "mutsel-dp+omega-site", 2, 1),
        (Sampler, "mutsel-flexible", 2, 1),
        (Sampler, "mutsel-dp", 50, 2),
        (Sampler, "mutsel-flexible", 50, 4),
        (Integrator, "mutsel-rigid", 20, 2),
        (Integrator, "mutsel-dp", 20, 1),
    ],
)
def test_ranks_give_the_bits_of_one_process(kind, model, sites, chains):
    assert_ranks_agree(kind, small_gene(sites), brief(kind, model, chains))


@pytest.mark.mpi(min_size=3)
@pytest.mark.parametrize(("model", "sites"), [("mutsel-dp", 70), ("mutsel-dp+omega-site", 20)])
def test_ranks_regroup_as_one_process(model, sites):
    assert_ranks_agree(Sampler, variable_gene(sites), REGROUPING | {"model": model})


def assert_ranks_agree(kind, data, settings):
    with all_ranks() as team:
        together = relay(kind, data, settings, [20], team)
    if team.is_root:
        assert_same_bits(together, finish(new_method(kind, data, **settings)))
