"""The root's draws, at sizes that fill more vectors than the tiny genes of `test_joint` do."""

import numpy as np
import pytest
from scipy import special, stats

from mpimutsel.model.branches import move_branches
from mpimutsel.model.mixture import CLOSED, make_room, new_mixture
from mpimutsel.model.weights import draw_process_weights, share_weights
from mpimutsel.parallel.collective import link_to
from mpimutsel.parallel.exact import ONE
from mpimutsel.parallel.team import Team
from tests.sampler.common import new_chain, small_gene

LEAST_WEIGHT = 0.1


def process_weights(sizes, granularity, draws):
    allocation = np.repeat(np.arange(len(sizes)), sizes)
    mixture = new_mixture(np.zeros((len(sizes), 1)), allocation, 1, link_to(Team()), np.array([0, len(allocation)]))
    make_room(mixture, len(sizes) + 50 + int(3 * granularity))
    mixture.size[: len(sizes)], mixture.granularity = sizes, granularity
    for key in range(draws):
        draw_process_weights(mixture, 0.0, key)
        assert share_weights(mixture)
        yield mixture.log_weight[: mixture.count].astype(float)


def test_occupied_components_have_independent_gamma_weights_or_are_closed():
    sizes = np.resize([1, 2, 7, 40, 3000], 700)
    log_weights = np.array([drawn[: len(sizes)] for drawn in process_weights(sizes, 1.0, 400)])
    is_open, below = log_weights > CLOSED / 2, stats.gamma.cdf(LEAST_WEIGHT, sizes)
    assert stats.binomtest((~is_open[:, sizes == 1]).sum(), is_open[:, sizes == 1].size, below[0]).pvalue > 1e-4
    quantile = (stats.gamma.cdf(np.exp(log_weights), sizes) - below) / (1 - below)
    assert stats.kstest(quantile[is_open], "uniform").pvalue > 1e-4
    for lag in (1, 16, 320):
        first, second = quantile[:, lag:].ravel(), quantile[:, :-lag].ravel()
        assert abs(np.corrcoef(first, second)[0, 1]) < 4.5 / np.sqrt(len(first))


@pytest.mark.parametrize("granularity", [0.3, 12.0, 500.0])
def test_new_components_are_the_heavy_atoms_of_a_gamma_process(granularity):
    """They form a Poisson process with the intensity granularity x exp(-w) / w."""
    offers = [np.exp(drawn[1:]) for drawn in process_weights([5], granularity, 2000)]
    counts, expected = np.array(list(map(len, offers))), granularity * special.exp1(LEAST_WEIGHT)
    assert abs(counts.mean() - expected) < 4.5 * np.sqrt(expected / len(counts))
    assert abs(counts.var() / expected - 1) < 4.5 * np.sqrt((2 + 1 / expected) / len(counts))
    assert stats.kstest(special.exp1(np.concatenate(offers)) / special.exp1(LEAST_WEIGHT), "uniform").pvalue > 1e-4


def test_the_lengths_of_a_large_tree_keep_their_gamma_distributions():
    rng, branches = np.random.default_rng(0), new_chain(small_gene(1, taxa=350), model="mg").branches
    nodes, before, after = len(branches.length), [], []
    changes, exposure = np.resize([0, 2, 5, 60, 10_000], nodes), rng.uniform(1, 500, nodes)
    branches.statistics[:, :nodes] = changes, exposure * ONE
    posterior = stats.gamma(changes + 1, scale=1 / (exposure + 3))
    for key in range(300):
        branches.length[:], branches.prior_rate = posterior.rvs(random_state=rng), 3.0
        before.append(posterior.cdf(branches.length))
        move_branches(branches, key)
        after.append(posterior.cdf(branches.length))
    assert branches.length[0] == 0
    assert stats.kstest(np.ravel(np.array(after)[:, 1:]), "uniform").pvalue > 1e-4
    assert np.mean((np.array(before) - 0.5) * (np.array(after) - 0.5), axis=0)[changes >= 60].max() < -0.04
