"""The model in plain NumPy with dense matrices, sharing no arithmetic with the program, and small data to test on."""

import numpy as np
from scipy.linalg import expm

from mpimutsel.data.dataset import Dataset
from mpimutsel.data.genetic_code import CODONS, NUCLEOTIDE_PAIRS, NUCLEOTIDES, STOP, genetic_code
from mpimutsel.data.tree import Tree

STANDARD = genetic_code(1)
RHO = np.array([0.16, 0.29, 0.17, 0.07, 0.20, 0.11])
PHI = np.array([0.10, 0.38, 0.26, 0.26])

# Every point mutation: old codon, new codon, place in rho, new nucleotide.
_OLD, _NEW, _PAIR, _TARGET = np.array(
    [
        (a, CODONS.index(old[:i] + y + old[i + 1 :]), NUCLEOTIDE_PAIRS.index("".join(sorted(old[i] + y))), target)
        for a, old in enumerate(CODONS)
        for i in range(3)
        for target, y in enumerate(NUCLEOTIDES)
        if y != old[i]
    ]
).T
_LETTERS = np.array([[NUCLEOTIDES.index(x) for x in codon] for codon in CODONS])
_FIRST, _SECOND = np.triu_indices(4, 1)


def rate_matrix(rho, phi, log_profile, omega=1.0, code=STANDARD):
    """Q over all 64 codons; a stop's row and column are 0."""
    old, new = code.amino_acid[_OLD], code.amino_acid[_NEW]
    mu = rho[_PAIR] * phi[_TARGET] / (6 * np.sum(rho * phi[_FIRST] * phi[_SECOND]))
    s = np.asarray(log_profile, float)[new] - np.asarray(log_profile, float)[old]
    with np.errstate(all="ignore"):
        h = np.where(s == 0, 1, s / -np.expm1(-s))
    q = np.zeros((64, 64))
    q[_OLD, _NEW] = mu * np.where(old == new, 1, omega * h) * (old != STOP) * (new != STOP)
    return q - np.diag(q.sum(axis=1))


def equilibrium(phi, log_profile, code=STANDARD):
    psi = np.exp(np.asarray(log_profile, float) - np.max(log_profile))
    weight = phi[_LETTERS].prod(axis=1) * psi[code.amino_acid] * (code.amino_acid != STOP)
    return weight / weight.sum()


def site_likelihood(data, site, length, q, pi):
    """The log-likelihood of one site, by pruning with matrix exponentials."""
    tree, log_scale = data.tree, 0.0
    partial = np.ones((tree.nodes, 64))
    partial[tree.taxon_node] = (data.codon_sets[data.codons[site], None] >> np.arange(64, dtype=np.uint64)) & 1
    for node in range(tree.nodes - 1, 0, -1):
        message = expm(q * length[node]) @ partial[node]
        log_scale += np.log(message.max())
        partial[tree.parent[node]] *= message / message.max()
    return np.log(pi @ partial[0]) + log_scale


def random_tree(rng, taxa, mean_length=0.2):
    """A binary tree with a three-way root, for three taxa or more."""
    parent, taxon_node = [-1], []
    cuts = np.sort(rng.choice(np.arange(1, taxa), 2, replace=False))
    pending = [(0, size) for size in np.diff([0, *cuts, taxa])]
    while pending:
        above, size = pending.pop()
        parent.append(above)
        if size == 1:
            taxon_node.append(len(parent) - 1)
        else:
            left = rng.integers(1, size)
            pending += [(len(parent) - 1, left), (len(parent) - 1, size - left)]
    length = np.append(0, rng.exponential(mean_length, len(parent) - 1))
    return Tree(np.array(parent, np.int32), length, np.array(taxon_node, np.int32))


def simulate_site(rng, tree, length, q, pi):
    """The codon at each node, and the changes as (node, fraction of the branch, old codon, new codon)."""
    state, changes = np.empty(tree.nodes, int), []
    state[0] = rng.choice(64, p=pi)
    for node in range(1, tree.nodes):
        codon, time = state[tree.parent[node]], 0.0
        while (time := time + rng.exponential() / max(-q[codon, codon], 1e-300)) < length[node]:
            reach = np.cumsum(np.maximum(q[codon], 0))
            new = int(np.searchsorted(reach, rng.random() * reach[-1]))
            changes.append((node, time / length[node], codon, new))
            codon = new
        state[node] = codon
    return state, changes


def dataset(tree, codons, ambiguous_sets=(), code=STANDARD):
    """From codon numbers (site, taxon), with 64 for missing and 65 onwards for `ambiguous_sets`."""
    sets = [*((1 << codon) & code.sense_set for codon in range(64)), code.sense_set, *ambiguous_sets]
    taxa = tuple(f"t{taxon}" for taxon in range(len(tree.taxon_node)))
    return Dataset(code, tree, taxa, np.asarray(codons, np.uint16), np.array(sets, np.uint64))


def simulate(rng, tree, log_profiles, rho=RHO, phi=PHI, omega=1.0, code=STANDARD):
    """A data set with one site for each row of `log_profiles`, on the tree's own lengths."""
    codons = []
    for f, site_omega in zip(log_profiles, np.broadcast_to(omega, len(log_profiles)), strict=True):
        q, pi = rate_matrix(rho, phi, f, site_omega, code), equilibrium(phi, f, code)
        codons.append(simulate_site(rng, tree, tree.length, q, pi)[0][tree.taxon_node])
    return dataset(tree, codons, code=code)
