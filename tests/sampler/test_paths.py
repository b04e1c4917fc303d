"""The update of histories, against expectations from matrix exponentials."""

import numpy as np
import pytest
from scipy.linalg import expm

from mpimutsel.data.dataset import MISSING
from mpimutsel.data.genetic_code import CODONS, genetic_code
from mpimutsel.data.tree import Tree
from mpimutsel.inference.balance import Balance
from mpimutsel.parallel.exact import ONE
from mpimutsel.paths.update import VirtualRate
from tests import plain
from tests.sampler.common import new_chain, standard_error, write_profiles

COPIES = 32
SWEEPS = 3000
AMBIGUOUS = 65
BINARY = Tree(np.int32([-1, 0, 0, 0, 3, 3]), np.array([0, 0.3, 0.05, 0.4, 1.5, 0.2]), np.int32([1, 2, 4, 5]))
STAR = Tree(np.int32([-1, 0, 0, 0, 0]), np.array([0, 0.3, 0.6, 0.2, 0.1]), np.int32([1, 2, 3, 4]))
PAIR = Tree(np.int32([-1, 0]), np.array([0, 0.8]), np.int32([0, 1]))


def exact_expectations(data, q, pi):
    """For each branch: the changes, the nonsynonymous ones, and the mean rate of leaving. And the root's codon."""
    tree = data.tree
    tips = np.ones((tree.nodes, 64))
    tips[tree.taxon_node] = (data.codon_sets[data.codons[0], None] >> np.arange(64, dtype=np.uint64)) & 1

    def root_weights(marked_node=None, mark=None):
        partial = tips.copy()
        for node in range(tree.nodes - 1, 0, -1):
            step = expm(q * tree.length[node])
            if node == marked_node:
                # Van Loan (1978): the corner of this exponential integrates the mark along the branch.
                step = expm(np.block([[q, mark], [0 * q, q]]) * tree.length[node])[:64, 64:]
            partial[tree.parent[node]] *= step @ partial[node]
        return pi * partial[0]

    likelihood = root_weights().sum()
    changes = np.maximum(q, 0)
    nonsynonymous = changes * (data.code.amino_acid[:, None] != data.code.amino_acid)
    expected = [
        root_weights(node, mark).sum() / likelihood
        for node in range(1, tree.nodes)
        for mark in (changes, nonsynonymous, np.diag(-np.diag(q)) / tree.length[node])
    ]
    return np.array([*expected, root_weights() @ np.arange(64) / likelihood])


def observed(chain):
    histories, data = chain.histories, chain.workshop.data
    used = histories.start[-1]
    old, new = np.divmod(histories.change[:used], 64)
    node = histories.place[:used].astype(int)
    nonsynonymous = np.bincount(node, data.code.amino_acid[old] != data.code.amino_acid[new], data.tree.nodes)
    changes, exposure = chain.branches.statistics[:, : data.tree.nodes]
    values = np.column_stack([changes, nonsynonymous, exposure / ONE])[1:].ravel()
    return np.array([*values, histories.root.sum()]) / COPIES


@pytest.mark.parametrize(
    ("tree", "tips", "code"),
    [
        (BINARY, ("CTG", "CTA", "ATG", "TTG"), 1),
        (BINARY, ("TCA", "TCA", "AGC", "AGT"), 1),
        (BINARY, ("GAA", MISSING, AMBIGUOUS, "GAT"), 1),
        (BINARY, (MISSING,) * 4, 1),
        (STAR, ("TGA", "TGG", AMBIGUOUS, "CGA"), 2),
        (PAIR, ("AAA", "AGG"), 1),
        (PAIR, (AMBIGUOUS, "GGG"), 1),
    ],
    ids=["plain", "serine", "ambiguous", "empty", "star", "pair", "ambiguous root"],
)
def test_histories_have_the_exact_expectations(tree, tips, code, tmp_path):
    column = [CODONS.index(tip) if isinstance(tip, str) else tip for tip in tips]
    either = sum(1 << CODONS.index(codon) for codon in ("AAA", "GAA", "CAT"))
    data = plain.dataset(tree, [column] * COPIES, [either], genetic_code(code))
    profile = np.random.default_rng(3).dirichlet(np.full(20, 0.7))
    fixed = {"rho": list(plain.RHO), "phi": list(plain.PHI), "omega": 0.7, "branch_lengths": True}
    chain = new_chain(data, fixed=fixed | {"profiles": write_profiles(tmp_path / "p.tsv", [profile] * COPIES)})
    chain.balance = Balance(1, VirtualRate(per_length=2, floor=0.5))
    draws = []
    for sweep in range(SWEEPS + 500):
        chain.sweep(sweep)
        draws.append(observed(chain))
    draws = np.array(draws[500:])

    q = plain.rate_matrix(plain.RHO, plain.PHI, np.log(profile), 0.7, data.code)
    exact = exact_expectations(data, q, plain.equilibrium(plain.PHI, np.log(profile), data.code))
    errors = np.array([standard_error(column) if column.std() else 0 for column in draws.T])
    assert np.all(np.abs(draws.mean(axis=0) - exact) <= 4.5 * errors + 1e-9)
    assert np.all(errors < 0.03 * np.maximum(exact, 0.2))
