from itertools import product

import numpy as np
import pytest

from mpimutsel.data.dataset import MISSING
from mpimutsel.data.genetic_code import CODONS
from mpimutsel.data.tip_values import amino_acid_counts
from mpimutsel.data.tree import Tree
from mpimutsel.results.observed import fewest_replacements, third_position_frequencies
from mpimutsel.results.predictive import predictive_checks
from tests import plain
from tests.results import made_up


@pytest.fixture(scope="module")
def gene():
    """Data with most codons missing, their true profiles and their true numbers of nonsynonymous substitutions."""
    rng = np.random.default_rng(4)
    tree, log_profiles = plain.random_tree(rng, 12, 0.8), made_up.normalised(rng.normal(0, 2.5, (200, 20)))
    codons, counts, amino_acid = [], [], plain.STANDARD.amino_acid
    for f in log_profiles:
        q, pi = plain.rate_matrix(plain.RHO, plain.PHI, f), plain.equilibrium(plain.PHI, f)
        states, changes = plain.simulate_site(rng, tree, tree.length, q, pi)
        codons.append(np.where(rng.random(12) < 0.6, MISSING, states[tree.taxon_node]))
        counts.append(sum(amino_acid[old] != amino_acid[new] for *_, old, new in changes))
    return plain.dataset(tree, codons), log_profiles, np.array(counts)


def checks_with(gene, scale):
    data, log_profiles, counts = gene
    fit = made_up.posterior(data, scale * log_profiles, draws=50, spread=0)
    fit.sample["site_nonsynonymous"][:] = counts
    return predictive_checks(data, fit, seed=1)


def test_the_true_model_passes(gene):
    statistics, replicates, sites = checks_with(gene, 1)
    assert statistics["p_value"].between(0.025, 0.975).all() and len(statistics) == 3
    data, _, counts = gene
    distinct = [len(set(data.code.amino_acid[row[row < MISSING]])) for row in data.codons[data.site_has_data]]
    kept = counts[data.site_has_data]
    np.testing.assert_allclose(statistics["observed"], [np.mean(distinct), kept.mean(), kept.var()])
    assert replicates["predicted_amino_acids"].nunique() > 10
    assert sites["amino_acids_p_value"].mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(("scale", "p_value"), [(0, 1), (4, 0)])
def test_too_little_or_too_much_selection_fails(gene, scale, p_value):
    assert list(checks_with(gene, scale).statistics["p_value"][["amino_acids", "nonsynonymous_mean"]]) == [p_value] * 2


def test_an_estimate_is_checked_on_what_needs_no_histories(gene):
    data, log_profiles, _ = gene
    statistics = predictive_checks(data, made_up.estimate(data, log_profiles), seed=1).statistics
    assert list(statistics.index) == ["amino_acids"]
    assert statistics["lower"].item() < statistics["observed"].item() < statistics["upper"].item()


def test_ambiguous_codons_count_where_they_leave_no_doubt():
    alanine, either = (sum(1 << CODONS.index(x) for x in codons) for codons in (["GCA", "GCG"], ["AAC", "GAC"]))
    data = made_up.small_gene(taxa=4, sites=1)[0]
    data = plain.dataset(data.tree, [[65, 66, MISSING, CODONS.index("TGG")]], [alanine, either])
    assert list(np.flatnonzero(amino_acid_counts(data)[0])) == [0, 18]
    assert list(third_position_frequencies(data)) == [0, 0.5, 0.5, 0]


def test_parsimony_equals_the_best_of_all_ancestral_states():
    tree = Tree(np.array([-1, 0, 1, 1, 1, 0, 5, 5, 0]), np.ones(9), np.array([2, 3, 4, 6, 7, 8]))
    choices = [CODONS.index(codon) for codon in ("GCA", "GCC", "TGG", "ATG")] + [MISSING]
    data = plain.dataset(tree, np.random.default_rng(1).choice(choices, (60, 6)))

    def changes(codons, ancestors):
        state = dict(zip((0, 1, 5), ancestors, strict=True))
        state |= {n: data.code.amino_acid[x] for n, x in zip(tree.taxon_node, codons, strict=True) if x != MISSING}
        return sum(state[node] != state[tree.parent[node]] for node in state if node)

    expected = [min(changes(row, x) for x in product((0, 10, 18), repeat=3)) for row in data.codons]
    assert list(fewest_replacements(data)) == expected and max(expected) > 2
