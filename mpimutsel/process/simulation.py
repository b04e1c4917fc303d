"""Forward simulation: codons evolve from the root to the tips."""

import math
from typing import NamedTuple

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel, routine
from mpimutsel.accelerate.record import scratch
from mpimutsel.data.genetic_code import GeneticCode
from mpimutsel.data.tree import Tree
from mpimutsel.parallel.random import exponential, open_stream, subkey, uniform
from mpimutsel.process.codons import FLIPS
from mpimutsel.process.parameters import Parameters
from mpimutsel.process.rates import fixation_factor, mutation_rates, neutral_weights

_fixation_factor = inlined(fixation_factor)


class Replicate(NamedTuple):
    codons: np.ndarray
    """uint8 for each (site, taxon)."""
    site_nonsynonymous: np.ndarray
    """The number of nonsynonymous substitutions on the whole tree."""


def simulate_replicate(code: GeneticCode, tree: Tree, values: Parameters, seed: int, number: int) -> Replicate:
    """Each `number` under one seed is an independent replicate."""
    sites = len(values.site_omega)
    replicate = Replicate(np.empty((sites, len(tree.taxon_node)), np.uint8), np.zeros(sites, np.int64))
    _evolve_sites(
        np.maximum(code.amino_acid, 0).astype(np.int64),
        neutral_weights(code, values.phi).astype(float),
        np.ascontiguousarray(mutation_rates(code, values.rho, values.phi).T, float),
        np.array(values.site_log_profile, float, order="C"),
        np.array(values.site_omega, float),
        np.array(tree.parent, np.int64),
        np.array(values.branch_length, float),
        np.array(tree.taxon_node, np.int64),
        seed,
        number,
        np.empty(tree.nodes, np.int64),
        *replicate,
    )
    return replicate


@inlined
def _choose(stream: np.ndarray, running_weight: np.ndarray) -> int:
    target, place = uniform(stream) * running_weight[len(running_weight) - 1], 0
    while running_weight[place] < target:
        place += 1
    return place


@routine
def _root_codon(stream: np.ndarray, amino_acid: np.ndarray, neutral: np.ndarray, fitness: np.ndarray) -> int:
    profile, running = scratch(np.float64, 20), scratch(np.float64, 64)
    best, total = -np.inf, 0.0
    for place in range(20):
        best = max(best, fitness[place])
    for place in range(20):
        profile[place] = math.exp(fitness[place] - best)
    for codon in range(64):
        total += neutral[codon] * profile[amino_acid[codon]]
        running[codon] = total
    return _choose(stream, running)


@routine
def _accumulate_rates(
    codon: int, amino_acid: np.ndarray, mutation: np.ndarray, fitness: np.ndarray, omega: float, running: np.ndarray
) -> None:
    old, total = amino_acid[codon], 0.0
    for flip in range(9):
        new = amino_acid[codon ^ FLIPS[flip]]
        total += mutation[codon, flip] * (1 if new == old else omega * _fixation_factor(fitness[new] - fitness[old]))
        running[codon, flip] = total


@kernel
def _evolve_sites(
    amino_acid: np.ndarray,
    neutral: np.ndarray,
    mutation: np.ndarray,
    log_profile: np.ndarray,
    omega: np.ndarray,
    parent: np.ndarray,
    length: np.ndarray,
    taxon_node: np.ndarray,
    seed: int,
    number: int,
    node_codon: np.ndarray,
    codons: np.ndarray,
    nonsynonymous: np.ndarray,
) -> None:
    stream, running = scratch(np.uint64, 1), scratch(np.float64, (64, 9))
    for site in range(len(omega)):
        open_stream(stream, subkey(seed, number), site)
        fitness = log_profile[site]
        codon = _root_codon(stream, amino_acid, neutral, fitness)
        node_codon[0] = codon
        # A site visits few codons, so their rates are computed on arrival.
        _accumulate_rates(codon, amino_acid, mutation, fitness, omega[site], running)
        visited = 1 << codon
        # The wait has no memory, so what is left of it carries on to the next branch: a quiet one draws nothing.
        wait = exponential(stream)
        for node in range(1, len(parent)):
            codon, time_left = node_codon[parent[node]], length[node]
            while wait < running[codon, 8] * time_left:
                time_left -= wait / running[codon, 8]
                old, codon = codon, codon ^ FLIPS[_choose(stream, running[codon])]
                nonsynonymous[site] += amino_acid[codon] != amino_acid[old]
                if not visited >> codon & 1:
                    _accumulate_rates(codon, amino_acid, mutation, fitness, omega[site], running)
                    visited |= 1 << codon
                wait = exponential(stream)
            wait -= running[codon, 8] * time_left
            node_codon[node] = codon
        for taxon in range(len(taxon_node)):
            codons[site, taxon] = node_codon[taxon_node[taxon]]
