"""The parts of splits, merges and transfers. `test_joint` checks the moves as a whole."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import gammaln, logsumexp

from mpimutsel.accelerate.jit import kernel
from mpimutsel.accelerate.lanes import LANES
from mpimutsel.accelerate.record import scratch
from mpimutsel.inference.sampler import Sampler
from mpimutsel.model import likeness
from mpimutsel.model.profile_guess import GUESS_ROWS, draw_from_guess, guess_profiles, log_importance
from mpimutsel.model.regrouping import Regrouping
from mpimutsel.parallel.random import open_lane_streams
from tests import plain
from tests.sampler.common import finish, new_chain, new_method, small_gene, variable_gene


@kernel
def guess_and_weigh(base, mutation, statistics, guess, drawn, importance):
    guess_profiles(base, mutation, statistics, guess)
    for draw in range(len(drawn)):
        draw_from_guess(guess, open_lane_streams(scratch(np.uint64, LANES), draw, 0), drawn[draw])
        log_importance(base, mutation, 1.0, statistics, guess, drawn[draw], importance[draw])


@pytest.fixture(scope="module")
def guessed():
    """A chain with a profile for each of 16 sites; for each site, its guess, draws from that and their importance."""
    chain = new_chain(variable_gene(LANES), model="mutsel-flexible")
    for sweep in range(100):
        chain.sweep(sweep)
    # A last stretch of the tree has outdated the statistics.
    chain._summarise()
    chain.profiles.gather_statistics()
    guess, importance = np.zeros((GUESS_ROWS, LANES), "f4"), np.zeros((4000, LANES), "f4")
    drawn = np.zeros((len(importance), 20, LANES), "f4")
    guess_and_weigh(chain.base, chain.mutation, chain.profiles.mixture.statistics[0], guess, drawn, importance)
    mode, shape = guess[-40:].astype(float).T.reshape(LANES, 2, 20).transpose(1, 0, 2)
    return chain, mode, shape, drawn.astype(float).transpose(2, 0, 1), importance.T.astype(float)


def unscaled(log_profile, mode, shape):
    """The logarithm of what should be a Dirichlet variate."""
    scaled = log_profile - mode + np.log(shape)
    return scaled - logsumexp(scaled, axis=-1, keepdims=True)


def history_log_likelihood(chain, site, log_profile):
    """The terms that depend on the profile, from a walk over the tree."""
    histories, data, rho, phi = chain.histories, chain.workshop.data, chain.mutation.rho, chain.mutation.phi
    q, neutral = (plain.rate_matrix(rho, phi, profile) for profile in (log_profile, np.zeros(20)))
    amino_acid, root = data.code.amino_acid, histories.root[site]
    leaving = (q * (amino_acid[:, None] != amino_acid)).sum(axis=1)
    result = np.log(plain.equilibrium(phi, log_profile)[root] / phi[[root >> 4, root >> 2 & 3, root & 3]].prod())
    events = slice(histories.start[site], histories.start[site + 1])
    state = {0: root}
    for node, parent in enumerate(data.tree.parent[1:], 1):
        codon, reached = state[parent], node
        for place, change in zip(histories.place[events], histories.change[events], strict=True):
            if int(place) == node:
                result -= leaving[codon] * (place - reached) * chain.branches.length[node]
                result += np.log(q[codon, change & 63] / neutral[codon, change & 63])
                codon, reached = change & 63, place
        result -= leaving[codon] * (node + 1 - reached) * chain.branches.length[node]
        state[node] = codon
    return result


def test_draws_from_a_guess_are_scaled_dirichlet(guessed):
    _, mode, shape, drawn, _ = guessed
    share = np.exp(unscaled(drawn, mode[:, None], shape[:, None]))
    quantile = stats.beta.cdf(share, shape[:, None], (shape.sum(axis=1, keepdims=True) - shape)[:, None])
    # Different amino acids of one draw are not independent.
    for amino_acid in range(20):
        assert stats.kstest(quantile[..., amino_acid].ravel(), "uniform").pvalue > 1e-4


def test_importance_is_prior_times_likelihood_over_the_guess(guessed):
    chain, mode, shape, drawn, importance = guessed
    assert chain.workshop.summary.nonsynonymous.max() > 50
    for site in range(LANES):
        log_profile, own = drawn[site, 0], shape[site]
        log_guess = own @ unscaled(log_profile, mode[site], own) + gammaln(own.sum()) - gammaln(own).sum()
        expected = history_log_likelihood(chain, site, log_profile) + chain.base.shape @ log_profile - log_guess
        assert importance[site, 0] == pytest.approx(expected, abs=2e-3)


def test_a_guess_is_close_to_the_posterior(guessed):
    importance = guessed[-1]
    effective = np.exp(2 * logsumexp(importance, axis=1) - logsumexp(2 * importance, axis=1))
    assert np.median(effective) > 0.1 * importance.shape[1]


@pytest.mark.parametrize("most_candidates", [4096, 32])
def test_partners_are_the_nearest_sites_of_their_part(most_candidates, monkeypatch):
    monkeypatch.setattr(likeness, "_MOST_CANDIDATES", most_candidates)
    looks, sites = likeness.describe_sites(small_gene(70, taxa=20)), np.array([0, 5, 31, 69])
    parts = -(-len(looks) // most_candidates)
    for site, found in zip(sites, likeness.nearest_sites(looks, sites), strict=True):
        others = sorted(set(range(site % parts, len(looks), parts)) - {site})
        others.sort(key=lambda other, site=site: ((looks[other] - looks[site]) ** 2).sum())
        assert found.tolist() == sorted(others[: likeness.NEIGHBOURS])


@pytest.mark.parametrize("warmup", [0, 5])
def test_no_draw_is_made_under_the_early_surcharge(warmup, monkeypatch):
    surcharges = []
    monkeypatch.setattr(Regrouping, "make_moves", lambda self, moves, surcharge, key: surcharges.append(surcharge))
    finish(new_method(Sampler, variable_gene(4), mcmc={"chains": 1, "warmup": warmup, "draws": 10}))
    assert [surcharge > 0 for surcharge in surcharges] == [True] * warmup + [False] * 11


@pytest.mark.parametrize(("sites", "regroups"), [(1, False), (2, True)])
def test_the_shortest_genes_run(sites, regroups):
    chain = new_chain(variable_gene(sites), model="mutsel-dp")
    for sweep in range(60):
        chain.sweep(sweep)
    assert (chain.regrouping is not None) == regroups
    assert chain.profiles.mixture.size[: chain.profiles.mixture.occupied].sum() == sites
