import numpy as np
from arviz_stats.base import array_stats

from mpimutsel.data.genetic_code import AMINO_ACIDS
from mpimutsel.inference.chain import Chain, Workshop
from mpimutsel.model.specification import specify
from mpimutsel.parallel.team import Team
from mpimutsel.settings import Settings


def new_chain(data, seed=1, **settings):
    return Chain(specify(Settings.model_validate(settings), data), Workshop(data, Team()), (seed,))


def write_profiles(path, profiles):
    rows = [["site", *AMINO_ACIDS], *([site + 1, *profile] for site, profile in enumerate(profiles))]
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


def standard_error(draws):
    """Of the mean of one chain's correlated draws."""
    return float(array_stats.mcse(np.asarray(draws, float)[None], method="mean"))
