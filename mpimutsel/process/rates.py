"""Rates and equilibria as arrays. A `log_profile` is ln psi plus any constant, with any leading axes."""

from typing import Any

import numpy as np

from mpimutsel.data.genetic_code import STOP, GeneticCode
from mpimutsel.process.codons import (
    CODON_NUCLEOTIDES,
    NEW_NUCLEOTIDE,
    NUCLEOTIDE_PAIR,
    OLD_NUCLEOTIDE,
    is_allowed,
)


def mutation_rates(code: GeneticCode, rho: np.ndarray, phi: np.ndarray) -> np.ndarray:
    """mu for each (flip, codon), and 0 to or from a stop."""
    nucleotide = rho[NUCLEOTIDE_PAIR] * phi * (1 - np.eye(4))
    nucleotide /= 3 * (phi @ nucleotide).sum()
    return np.asarray(nucleotide[OLD_NUCLEOTIDE, NEW_NUCLEOTIDE] * is_allowed(code))


def fixation_factor(selection: Any) -> Any:
    """h(S) = S / (1 - exp(-S)), for an array or a number."""
    size = np.maximum(np.abs(selection), 1e-30)
    return size / -np.expm1(-size) * np.exp(np.minimum(selection, 0))


def neutral_weights(code: GeneticCode, phi: np.ndarray) -> np.ndarray:
    """pi for each codon without selection, up to a constant."""
    return np.asarray(phi[CODON_NUCLEOTIDES].prod(axis=1) * (code.amino_acid != STOP))


def stationary_frequencies(code: GeneticCode, phi: np.ndarray, log_profile: np.ndarray) -> np.ndarray:
    """pi for each (..., codon), and 0 for a stop."""
    profile = np.exp(log_profile - log_profile.max(axis=-1, keepdims=True))
    weight = neutral_weights(code, phi) * profile[..., code.amino_acid]
    return np.asarray(weight / weight.sum(axis=-1, keepdims=True))
