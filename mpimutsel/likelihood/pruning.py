"""Felsenstein's pruning, one site at a time."""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel, routine
from mpimutsel.accelerate.record import Floats, FloatTable, IndexTable, Record, Words, aligned_zeros, scratch
from mpimutsel.data.dataset import Dataset
from mpimutsel.likelihood.codon_vectors import Vector, dot, greatest, indicator, read, scaled, times, write
from mpimutsel.likelihood.forks import Forks, resolve
from mpimutsel.likelihood.series import EXACT, Series, propagate, reserve, series, start
from mpimutsel.likelihood.site_process import DEEPEST, SiteProcess, set_mutation, set_profile, site_process

_RESCALE_BELOW = 1e-20


class Pruner(Record):
    """The data of a run of sites, numbered from 0, and the room to prune one of them."""

    first_site: int
    forks: Forks
    process: SiteProcess
    series: Series
    codons: IndexTable
    codon_sets: Words
    tip_order: IndexTable
    """For each site, its tips sorted by codon. Tips with the same codon share their series."""
    lengths: Floats
    """For each branch of the user's tree."""
    messages: FloatTable
    """For each node, the likelihood of the tips below it given the codon at the top of its branch, rescaled."""


def make_pruner(data: Dataset, sites: range, precision: float) -> Pruner:
    forks, codons = resolve(data.tree), data.codons[sites]
    return Pruner(
        first_site=sites.start,
        forks=forks,
        process=site_process(data.code),
        series=series(precision),
        codons=codons,
        codon_sets=data.codon_sets,
        tip_order=np.argsort(codons, axis=1, kind="stable"),
        lengths=np.zeros(data.tree.nodes),
        messages=aligned_zeros((forks.root + 1, 64), np.float64),
    )


def set_lengths(pruner: Pruner, lengths: np.ndarray, omega: float, depth: float) -> None:
    pruner.lengths = np.append(0, lengths[1:])
    make_room(pruner, pruner.lengths.max(), omega, depth)


def make_room(pruner: Pruner, length: float, omega: float, depth: float) -> None:
    """Call after `set_mutation`, with the greatest length, omega and difference in fitness that there will be."""
    reserve(pruner.series, fastest_rate(pruner.process.mutation, omega, depth) * length)


def fastest_rate(mutation: np.ndarray, omega: float, depth: float) -> float:
    """No profile of this depth leaves a codon faster."""
    return float(mutation.sum(axis=0).max() * max(1, omega * (1 + depth)))


@inlined
def jumps_on(pruner: Pruner, node: int) -> float:
    return pruner.process.jump_rate * pruner.lengths[pruner.forks.branch[node]]


@inlined
def rescaled(x: Vector) -> tuple[Vector, float]:
    """The vector, clear of underflow, and the logarithm of what was divided out."""
    size = greatest(x)
    if 0 < size < _RESCALE_BELOW:
        return scaled(x, 1 / size), math.log(size)
    return x, 0.0


@inlined
def below_fork(pruner: Pruner, fork: int) -> tuple[Vector, float]:
    children = pruner.forks.children
    return rescaled(times(read(pruner.messages, children[fork, 0]), read(pruner.messages, children[fork, 1])))


@routine
def prune(pruner: Pruner, site: int) -> float:
    """The log-likelihood of a site under the profile that was set last."""
    forks, jump, codon = pruner.forks, pruner.process.jump, -1
    for place in range(forks.tips):
        tip = pruner.tip_order[site, place]
        if pruner.codons[site, tip] != codon:
            codon = pruner.codons[site, tip]
            start(pruner.series, indicator(pruner.codon_sets[codon]))
        write(pruner.messages, tip, propagate(pruner.series, jump, jumps_on(pruner, tip)))
    log_scale = 0.0
    for fork in range(forks.tips, forks.root + 1):
        below, log_size = below_fork(pruner, fork)
        log_scale += log_size
        start(pruner.series, below)
        write(pruner.messages, fork, propagate(pruner.series, jump, jumps_on(pruner, fork)))
    return log_scale + math.log(dot(read(pruner.process.frequency, 0), read(pruner.messages, forks.root)))


@inlined
def copy_profile(source: np.ndarray, row: int, target: np.ndarray) -> np.ndarray:
    for acid in range(20):
        target[acid] = source[row, acid]
    return target


@inlined
def put_profile(source: np.ndarray, target: np.ndarray, row: int) -> None:
    for acid in range(20):
        target[row, acid] = source[acid]


@kernel
def prune_sites(pruner: Pruner, log_profiles: np.ndarray, omega: np.ndarray, log_likelihoods: np.ndarray) -> None:
    for site in range(len(log_likelihoods)):
        pruner.process.omega = omega[site]
        set_profile(pruner.process, copy_profile(log_profiles, site, scratch(np.float64, 20)))
        log_likelihoods[site] = prune(pruner, site)


def site_log_likelihoods(
    data: Dataset,
    lengths: np.ndarray,
    rho: np.ndarray,
    phi: np.ndarray,
    log_profiles: np.ndarray,
    omega: np.ndarray,
    sites: range,
) -> np.ndarray:
    """The log-likelihood of each of `sites`: minus infinity if different codons are joined by no length at all.

    `lengths` has an entry for each node of the tree. `log_profiles` (ln psi plus any constant) and `omega` have one for
    each of `sites`. A site's value does not depend on which others are asked for.
    """
    result = np.zeros(len(sites))
    if sites:
        log_profiles = np.array(np.broadcast_to(log_profiles, (len(sites), 20)), float, order="C")
        omega = np.array(np.broadcast_to(omega, len(sites)), float)
        pruner = make_pruner(data, sites, EXACT)
        set_mutation(pruner.process, data.code, np.asarray(rho), np.asarray(phi))
        set_lengths(pruner, lengths, omega.max(), min(np.ptp(log_profiles, axis=1).max(), DEEPEST))
        prune_sites(pruner, log_profiles, omega, result)
    return result
