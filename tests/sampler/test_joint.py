import os

import numpy as np
import pytest

from tests import plain
from tests.sampler.common import write_profiles
from tests.sampler.joint import SITES, z_scores

SWEEPS = int(os.environ.get("MPIMUTSEL_JOINT_SWEEPS", 6000))
# About 300 scores in all, each near a standard normal.
LIMIT = 4.2
CENTRE = list(np.random.default_rng(1).dirichlet([3] * 20))

CASES = {
    "process": {"model": "mutsel-dp"},
    "process, omega by site": {"model": "mutsel-dp+omega-site"},
    "process, weakened": {"model": "mutsel-dp+omega-site", "strength": 0.3},
    "process, held concentration": {"model": "mutsel-dp", "fixed": {"concentration": 3, "granularity": 2}},
    "regrouping": {"model": "mutsel-dp", "regroups": True, "fixed": {"granularity": 1.5}},
    "regrouping, weakened": {
        "model": "mutsel-dp+omega-gene",
        "regroups": True,
        "strength": 0.6,
        "fixed": {"granularity": 0.7},
    },
    "flexible, omega for the gene": {"model": "mutsel-flexible+omega-gene"},
    "flexible, large shapes": {"model": "mutsel-flexible", "priors": {"concentration_mean": 40}},
    "flexible, held centre": {"model": "mutsel-flexible", "fixed": {"centre": CENTRE, "branch_lengths": True}},
    "rigid": {"model": "mutsel-rigid", "fixed": {"branch_lengths": "proportional"}},
    "gene": {"model": "mutsel", "fixed": {"rho": list(plain.RHO)}},
    "finite": {"model": "mutsel-c20", "fixed": {"phi": list(plain.PHI)}},
    "flat, omega by site": {"model": "mg-nsdp"},
    "flat, prior on the rate": {
        "model": "mg",
        "priors": {"branch_hyperprior": "rate", "branch_hyperprior_mean": 200},
    },
}


def assert_agrees(scores):
    assert {name: round(z, 1) for name, z in scores.items() if not abs(z) < LIMIT} == {}


@pytest.mark.parametrize("case", CASES)
def test_sweeps_keep_the_joint_distribution(case):
    assert_agrees(z_scores(SWEEPS, **CASES[case]))


def test_held_profiles_keep_the_joint_distribution(tmp_path):
    table = write_profiles(tmp_path / "profiles.tsv", np.random.default_rng(2).dirichlet([0.5] * 20, SITES))
    assert_agrees(z_scores(SWEEPS, omega="gene", fixed={"profiles": table}))
