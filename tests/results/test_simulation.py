import numpy as np
import pytest
from scipy.linalg import expm
from scipy.stats import chisquare

from mpimutsel.data.genetic_code import genetic_code
from mpimutsel.data.tree import Tree
from mpimutsel.process.parameters import Parameters
from mpimutsel.process.simulation import simulate_replicate
from tests import plain

# ((t0, t1), t2, t3)
TREE = Tree(np.array([-1, 0, 1, 1, 0, 0]), np.array([0, 0.7, 0.4, 1.5, 0, 3.0]), np.array([2, 3, 4, 5]))
LOG_PROFILE = np.random.default_rng(1).normal(0, 1.5, 20)


def alike_sites(sites, log_profile=LOG_PROFILE, omega=1.0):
    return Parameters(plain.RHO, plain.PHI, TREE.length, np.tile(log_profile, (sites, 1)), np.full(sites, omega))


@pytest.mark.parametrize(("number", "omega"), [(1, 1.0), (2, 2.5)])
def test_pairs_of_tips_and_substitution_counts_follow_the_process(number, omega):
    code, sites = genetic_code(number), 200_000
    codons, counts = simulate_replicate(code, TREE, alike_sites(sites, omega=omega), 5, 0)
    q = plain.rate_matrix(plain.RHO, plain.PHI, LOG_PROFILE, omega, code)
    pi = plain.equilibrium(plain.PHI, LOG_PROFILE, code)
    for first, second, distance in [(0, 1, 1.9), (0, 2, 1.1), (1, 3, 5.2), (2, 3, 3.0)]:
        expected = sites * (pi[:, None] * expm(q * distance)).ravel()
        found = np.bincount(64 * codons[:, first].astype(int) + codons[:, second], minlength=64**2)
        assert not found[expected == 0].any()
        cell = np.where(expected < 10, 0, np.cumsum(expected >= 10))
        assert chisquare(np.bincount(cell, found), np.bincount(cell, expected)).pvalue > 1e-3
    rate = pi @ (q * (code.amino_acid[:, None] != code.amino_acid)).sum(axis=1)
    assert counts.mean() == pytest.approx(rate * TREE.length.sum(), abs=4 * counts.std() / np.sqrt(sites))


def test_seed_and_number_name_a_replicate():
    def codons(seed, number):
        return simulate_replicate(plain.STANDARD, TREE, alike_sites(200), seed, number).codons

    np.testing.assert_array_equal(codons(1, 0), codons(1, 0))
    assert (codons(1, 0) == codons(1, 1)).mean() < 0.2
    assert (codons(1, 1) == codons(2, 0)).mean() < 0.2


def test_a_site_that_allows_only_tryptophan_never_changes():
    log_profile = np.where(np.arange(20) == 18, 0, -1e6).astype(np.float32)
    codons, counts = simulate_replicate(plain.STANDARD, TREE, alike_sites(100, log_profile), 1, 0)
    assert (codons == 0b111010).all() and not counts.any()
