import numpy as np
from arviz_stats.base import array_stats

from mpimutsel.data.genetic_code import AMINO_ACIDS
from mpimutsel.inference.chain import Chain
from mpimutsel.inference.workshop import Workshop
from mpimutsel.model.specification import specify
from mpimutsel.parallel.team import Team
from mpimutsel.settings import Settings
from tests import plain


def new_chain(data, seed=1, **settings):
    return Chain(specify(Settings.model_validate(settings), data), Workshop(data, Team()), (seed,))


def small_gene(sites, taxa=6, seed=0):
    rng = np.random.default_rng(seed)
    return plain.simulate(rng, plain.random_tree(rng, taxa, 0.4), np.log(rng.dirichlet(np.full(20, 0.4), sites)))


def variable_gene(sites):
    """With enough changes at most sites for them to anchor splits and merges."""
    rng = np.random.default_rng(0)
    profiles = np.log(rng.dirichlet(np.full(20, 0.6), 12))
    return plain.simulate(rng, plain.random_tree(rng, 70, 1.0), profiles[rng.integers(12, size=sites)])


def new_method(kind, data, team=None, **settings):
    return kind(Settings.model_validate({"seed": 1} | settings), data, team or Team())


def finish(method, steps_per_call=10**9):
    """Its last state and fit."""
    while not method.finished:
        method.advance(steps_per_call)
    return method.save()


def assert_same_bits(first, second):
    """Of two results of `save`."""
    (state, fit), (other_state, other_fit) = first, second
    np.testing.assert_equal([state, vars(fit)], [other_state, vars(other_fit)])


def write_profiles(path, profiles):
    rows = [["site", *AMINO_ACIDS], *([site + 1, *profile] for site, profile in enumerate(profiles))]
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


def standard_error(draws):
    """Of the mean of one chain's correlated draws."""
    return float(array_stats.mcse(np.asarray(draws, float)[None], method="mean"))
