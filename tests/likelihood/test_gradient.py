import numpy as np
import pytest

from mpimutsel.data.tree import Tree
from mpimutsel.likelihood.scores import VALUE, score_sites
from mpimutsel.likelihood.series import EXACT
from mpimutsel.parallel.exact import ONE
from tests import plain
from tests.likelihood import cases


def central_differences(function, x, step):
    """Of fourth order, so that steps can be long beside the rounding of fixed-point sums."""
    return np.array(
        [
            (8 * (function(x + h) - function(x - h)) - (function(x + 2 * h) - function(x - 2 * h))) / (12 * step)
            for h in step * np.eye(len(x))
        ]
    )


def site_objective(data, site, fitness, **settings):
    """The value and slope, from the kernel's own evaluation of one site."""
    optimizer = cases.start(data, fixed=cases.ALL_FIXED | {"omega": 1.3}, **settings)
    optimizer.landscape.pruner.series.precision, optimizer.search.climbs = EXACT, False
    optimizer.scores.site_profiles[site] = fitness
    score_sites(optimizer.scores, optimizer.search, np.array([site]))
    return optimizer.scores.totals[VALUE] / ONE, optimizer.landscape.objective.slope


@pytest.mark.parametrize("penalty", [{}, {"dirichlet": 0.3}, {"normal": 2}], ids=str)
@pytest.mark.parametrize("spread", [0, 0.004, 1, 4])
def test_slope_by_fitness_equals_the_twins_finite_differences(penalty, spread):
    data, fitness = cases.gene(taxa=4), np.random.default_rng(1).normal(0, spread, 20)

    def twin(fitness):
        value = cases.twin_sites(data, data.tree.length, plain.RHO, plain.PHI, fitness, 1.3, [1]).item()
        return value + cases.penalty_of(fitness, **penalty)

    value, slope = site_objective(data, 1, fitness, penalty=penalty)
    assert value == pytest.approx(twin(fitness), abs=1e-7)
    np.testing.assert_allclose(slope, central_differences(twin, fitness, 1e-3), atol=1e-8)


def star(data):
    taxa = len(data.taxa)
    tree = Tree(np.array([-1] + [0] * taxa, np.int32), np.linspace(0, 1, taxa + 1), np.arange(1, taxa + 1))
    return plain.dataset(tree, data.codons, [0xF0])


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (cases.gene(), {"model": "mg"}),
        (star(cases.gene()), {"model": "mg-ns"}),
        (cases.gene(), {"model": "mutsel+omega-gene", "penalty": {"dirichlet": 0.5}}),
        (cases.gene(), {"model": "mutsel", "penalty": {"normal": 1}, "fixed": {"branch_lengths": "proportional"}}),
        (cases.gene(), {"model": "mutsel-c20+omega-gene"}),
        (cases.gene(), {"model": "mutsel-sites+omega-gene"}),
        (cases.gene(taxa=80, sites=3, mean_length=2), {"fixed": {"branch_lengths": "proportional"}}),
    ],
    ids=["mg", "star", "one profile", "one scale", "mixture", "site profiles", "rescaled messages"],
)
def test_gradient_by_the_genes_parameters_equals_finite_differences(data, settings):
    optimizer = cases.start(data, **settings)
    land, scores, coordinates = optimizer.landscape, optimizer.scores, optimizer.coordinates
    land.pruner.series.precision, optimizer.search.climbs = EXACT, False

    def objective(x):
        point = coordinates.point(x)
        land.move_to(point)
        scores.sums[:], scores.components, scores.log_weights = 0, land.components, np.log(point["weights"])
        score_sites(scores, optimizer.search, land.scored)
        return scores.totals[VALUE] / ONE

    x = optimizer.ascent.trial * np.random.default_rng(2).uniform(0.7, 1.3, len(optimizer.ascent.trial))
    objective(x)
    by_log_x = x * coordinates.gradient(x, scores)
    assert np.abs(by_log_x).max() > 1
    expected = central_differences(lambda log_x: objective(np.exp(log_x)), np.log(x), 0.01)
    np.testing.assert_allclose(by_log_x, expected, rtol=1e-5, atol=5e-5)
