import numpy as np
import pytest

from mpimutsel.data.genetic_code import genetic_code
from mpimutsel.process.codons import NEIGHBOUR, is_nonsynonymous
from mpimutsel.process.rates import fixation_factor, mutation_rates, stationary_frequencies
from tests import plain


@pytest.mark.parametrize("number", [1, 2])
def test_rates_and_equilibrium_equal_the_plain_twin(number):
    code, log_profile = genetic_code(number), np.random.default_rng(1).normal(0, 5, 20)
    q = plain.rate_matrix(plain.RHO, plain.PHI, log_profile, 0.7, code)
    fitness = log_profile[code.amino_acid]
    factor = np.where(is_nonsynonymous(code), 0.7 * fixation_factor(fitness[NEIGHBOUR] - fitness), 1)
    rates = mutation_rates(code, plain.RHO, plain.PHI) * factor
    pi = stationary_frequencies(code, plain.PHI, log_profile)
    np.testing.assert_allclose(rates, q[np.arange(64), NEIGHBOUR])
    np.testing.assert_allclose(pi, plain.equilibrium(plain.PHI, log_profile, code))
    np.testing.assert_allclose(pi @ q, 0, atol=1e-14)
