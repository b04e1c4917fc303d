import numpy as np
import pytest

from mpimutsel.data.genetic_code import AMINO_ACIDS, CODONS, genetic_code
from mpimutsel.data.profile_table import read_profiles
from mpimutsel.data.reading import read_dataset
from mpimutsel.data.tree import Tree
from mpimutsel.errors import InputError
from mpimutsel.likelihood.pruning import site_log_likelihoods
from tests import plain
from tests.plain import PHI, RHO


def pruned(data, log_profiles, omega=1.0, lengths=None, rho=RHO):
    lengths = data.tree.length if lengths is None else lengths
    omega = np.broadcast_to(omega, data.sites)
    return site_log_likelihoods(data, lengths, rho, PHI, log_profiles, omega, range(data.sites))


def assert_equals_twin(data, log_profiles, omega=1.0):
    expected = [
        plain.site_likelihood(
            data,
            site,
            data.tree.length,
            plain.rate_matrix(RHO, PHI, f, site_omega, data.code),
            plain.equilibrium(PHI, f, data.code),
        )
        for site, (f, site_omega) in enumerate(zip(log_profiles, np.broadcast_to(omega, data.sites), strict=True))
    ]
    np.testing.assert_allclose(pruned(data, log_profiles, omega), expected, rtol=1e-10, atol=1e-9)


def tree_of(parent, length):
    tips = [node for node in range(len(parent)) if list(parent).count(node) == (node == 0)]
    return Tree(np.array(parent, np.int32), np.array(length, float), np.array(tips, np.int32))


def sense_codons(rng, shape, code=plain.STANDARD):
    return rng.choice(np.flatnonzero(code.amino_acid >= 0), shape)


@pytest.mark.parametrize("number", [1, 2, 6])
def test_equals_twin_with_ambiguous_and_missing_codons(number):
    rng, code = np.random.default_rng(number), genetic_code(number)
    codons = sense_codons(rng, (4, 7), code)
    codons[0], codons[1, :3], codons[2, 2:5] = 64, 65, (64, 66, 66)
    sets = [0xF0, code.sense_set & (0xFFFF << 48)]
    data = plain.dataset(plain.random_tree(rng, 7), codons, sets, code)
    assert_equals_twin(data, rng.normal(0, 2, (4, 20)), np.array([1, 0.1, 3, 100]))


@pytest.mark.parametrize("length", [1e-3, 1, 50])
@pytest.mark.parametrize("spread", [0, 1e-3, 0.02, 27.7])
def test_equals_twin_for_any_length_and_profile(length, spread):
    rng = np.random.default_rng(2)
    tree = plain.random_tree(rng, 5)
    tree.length[1:] = length
    log_profiles = -spread * rng.integers(2, size=(3, 20)) * rng.choice([1, 0.9], (3, 20))
    assert_equals_twin(plain.simulate(rng, tree, log_profiles), log_profiles)


@pytest.mark.parametrize("length", [1e-12, 1e-6, 1e-3, 0.1, 5, 50])
def test_the_rarest_changes_keep_their_relative_accuracy(length):
    """Changes that must cross amino acids with psi = 1e-12. The twin's expm has only absolute accuracy."""
    rng = np.random.default_rng(3)
    codons = [[CODONS.index(a), CODONS.index(b)] for a, b in [("TGG", "AAA"), ("TAC", "TGG"), ("ATG", "CAT")] * 2]
    log_profiles = np.log(rng.choice([1, 1e-12], (6, 20), p=[0.4, 0.6]))
    log_profiles[3:] = np.log([1 if acid in "WH" else 1e-12 for acid in AMINO_ACIDS])
    expected = []
    for (a, b), f in zip(codons, log_profiles, strict=True):
        q = plain.rate_matrix(RHO, PHI, f) * length / 2**12
        shift, term, chance = -q.min(), np.eye(64), np.eye(64)
        for k in range(1, 30):
            term = term @ (q + shift * np.eye(64)) / k
            chance = chance + term
        chance = np.linalg.matrix_power(chance * np.exp(-shift), 2**12)
        expected.append(np.log(plain.equilibrium(PHI, f)[a] * chance[a, b]))
    data = plain.dataset(tree_of([-1, 0], [0, length]), codons)
    np.testing.assert_allclose(pruned(data, log_profiles), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("parent", "length"),
    [
        ([-1, 0], [0, 0.3]),
        ([-1, 0, 0, 0, 0, 0, 0], [0, 0.1, 0.2, 0, 0.4, 2, 0.6]),
        ([-1, 0, 1, 1, 1, 1, 0, 0, 7, 7], [0, 0, 0.1, 0.2, 0.3, 0.4, 0.5, 0, 0, 50]),
    ],
    ids=["two taxa", "star", "polytomy and zero lengths"],
)
def test_equals_twin_on_any_shape_of_tree(parent, length):
    rng, tree = np.random.default_rng(4), tree_of(parent, length)
    assert_equals_twin(plain.dataset(tree, sense_codons(rng, (2, len(tree.taxon_node)))), rng.normal(0, 1, (2, 20)))


def test_a_ladder_of_a_thousand_tips_does_not_underflow():
    rng = np.random.default_rng(5)
    parent = [-1, 0, 0, 0, *np.repeat(np.arange(3, 1997, 2), 2)]
    tree = tree_of(parent, np.append(0, rng.exponential(0.3, len(parent) - 1)))
    data = plain.dataset(tree, sense_codons(rng, (1, 1000)))
    assert len(tree.taxon_node) == 1000
    assert pruned(data, np.zeros((1, 20)))[0] < -3000
    assert_equals_twin(data, rng.normal(0, 2, (1, 20)))


def test_different_codons_at_no_distance_are_impossible():
    data = plain.dataset(tree_of([-1, 0, 0, 0], [0, 0, 0, 1]), [[0, 1, 2], [1, 1, 2]])
    impossible, possible = pruned(data, np.zeros((2, 20)))
    assert impossible == -np.inf
    assert np.isfinite(possible)


def test_psi_of_zero_is_read_as_tiny():
    data = plain.dataset(tree_of([-1, 0], [0, 0.5]), [[0, 1]] * 2)
    log_profiles = np.zeros((2, 20))
    log_profiles[:, AMINO_ACIDS.index("T")] = -np.inf, -100
    np.testing.assert_allclose(*pruned(data, log_profiles), rtol=1e-12)


def test_an_absurd_length_is_refused():
    with pytest.raises(InputError, match="too long"):
        pruned(plain.dataset(tree_of([-1, 0], [0, 1e9]), [[0, 1]]), np.zeros((1, 20)))


def test_a_site_has_the_same_bits_in_any_company():
    rng = np.random.default_rng(6)
    log_profiles = rng.normal(0, 3, (9, 20))
    data = plain.simulate(rng, plain.random_tree(rng, 12), log_profiles)
    parts = [
        site_log_likelihoods(data, data.tree.length, RHO, PHI, log_profiles[sites], np.ones(len(sites)), sites)
        for sites in (range(4), range(4, 4), range(4, 9))
    ]
    np.testing.assert_array_equal(np.concatenate(parts), pruned(data, log_profiles))


@pytest.mark.parametrize(
    ("name", "has_profiles", "omega", "rho", "expected"),
    [
        ("globin", False, 1, RHO, -4057.109846),
        ("globin", False, 0.3, RHO, -3934.429792),
        ("samhd1", False, 0.3, RHO, -23351.609541),
        ("pb2", False, 0.3, RHO, -91353.345426),
        ("mito", False, 0.3, RHO, -1014625.377784),
        ("globin", True, 1, RHO, -3246.582347),
        ("globin", True, 1.5, RHO, -3170.353437),
        ("globin", True, 1, np.array([1, 2, 1, 1, 2, 1]) / 8, -3274.548901),
    ],
)
def test_reference_values(shared, name, has_profiles, omega, rho, expected):
    reading = (2, "missing") if name == "mito" else ()
    data = read_dataset(shared / f"data/{name}.phy", shared / f"data/{name}.tre", *reading)
    log_profiles = np.zeros((data.sites, 20))
    if has_profiles:
        log_profiles = np.log(read_profiles(shared / "reference/globin-profiles.tsv", data.sites))
    assert pruned(data, log_profiles, omega, rho=rho).sum() == pytest.approx(expected, abs=1e-5)
