"""The simulation that chose the default penalty of mutsel-sites.

Run as `python -m benchmarks.penalties DATA_FOLDER`, where the folder holds GENE.phy and GENE.tre for globin, samhd1
and pb2. Genes are simulated on those trees, from three kinds of profiles, and fitted under each penalty.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from mpimutsel.data.dataset import Dataset
from mpimutsel.data.empirical_profiles import empirical_profiles
from mpimutsel.data.reading import read_dataset
from mpimutsel.inference.optimizer import Optimizer
from mpimutsel.likelihood.pruning import site_log_likelihoods
from mpimutsel.parallel.team import Team
from mpimutsel.process.codons import NEIGHBOUR, is_nonsynonymous
from mpimutsel.process.parameters import Parameters, log_of_profile
from mpimutsel.process.rates import mutation_rates, stationary_frequencies
from mpimutsel.process.simulation import simulate_replicate
from mpimutsel.settings import Settings

TREE_LENGTHS = {"globin": 16.6, "samhd1": 18.0, "pb2": 65.0}
"""In mutations per codon."""
RHO, PHI = np.array([0.1, 0.3, 0.1, 0.1, 0.3, 0.1]), np.array([0.3, 0.2, 0.25, 0.25])
# Each penalty is the prior of one of these kinds, so the third is of neither.
TRUTHS: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "Dirichlet(0.15)": lambda random, sites: np.maximum(log_of_profile(random.dirichlet([0.15] * 20, sites)), -30),
    "normal(3)": lambda random, sites: random.normal(0, 3, (sites, 20)),
    "C60": lambda random, sites: log_of_profile(random.choice(empirical_profiles("C60"), sites)),
}
PENALTIES = [
    "none",
    *({"dirichlet": alpha} for alpha in (0.01, 0.03, 0.1, 0.3)),
    *({"normal": sigma} for sigma in (10, 5, 3, 2)),
]
S_EDGES = [-np.inf, -10, -6, -2, 2, np.inf]
FRESH_GENES = 5


def simulated(data: Dataset, truth: Parameters, number: int) -> Dataset:
    codons = simulate_replicate(data.code, data.tree, truth, seed=1, number=number).codons
    return replace(data, codons=codons.astype(np.uint16))


def fitted(gene: Dataset, penalty: object) -> Parameters:
    settings = Settings.model_validate({"model": "mutsel-sites", "penalty": penalty, "optimize": {"tolerance": 0.01}})
    optimizer = Optimizer(settings, gene, Team())
    while not optimizer.finished:
        optimizer.advance(1)
    return Parameters(**{name: values[0, 0] for name, values in optimizer.save()[1].sample.items()})


def per_site_log_likelihood(gene: Dataset, at: Parameters) -> float:
    values = at.branch_length, at.rho, at.phi, at.site_log_profile, at.site_omega
    return site_log_likelihoods(gene, *values, range(gene.sites)).mean()


def selection(data: Dataset, at: Parameters) -> np.ndarray:
    """The shares of nonsynonymous mutations between S_EDGES."""
    flip, codon = np.nonzero(is_nonsynonymous(data.code))
    fitness = at.site_log_profile[:, data.code.amino_acid]
    frequency = np.array([stationary_frequencies(data.code, at.phi, profile) for profile in at.site_log_profile])
    weight = frequency[:, codon] * mutation_rates(data.code, at.rho, at.phi)[flip, codon]
    return (
        np.histogram(fitness[:, NEIGHBOUR[flip, codon]] - fitness[:, codon], S_EDGES, weights=weight)[0] / weight.sum()
    )


def errors(data: Dataset, truth: Parameters) -> Iterator[dict[str, object]]:
    gene, *fresh = (simulated(data, truth, number) for number in range(1 + FRESH_GENES))
    attainable = np.mean([per_site_log_likelihood(other, truth) for other in fresh])
    for penalty in PENALTIES:
        found = fitted(gene, penalty)
        # With the true lengths, or the branches that are estimated at 0 would swamp the loss.
        predictor = replace(truth, site_log_profile=found.site_log_profile)
        yield {
            "penalty": str(penalty),
            "prediction loss": attainable - np.mean([per_site_log_likelihood(other, predictor) for other in fresh]),
            "profile error": np.abs(np.exp(found.site_log_profile) - np.exp(truth.site_log_profile)).sum(1).mean() / 2,
            "selection error": np.abs(selection(data, found) - selection(data, truth)).sum() / 2,
            "excess below -10": selection(data, found)[0] - selection(data, truth)[0],
            "tree length ratio": found.branch_length.sum() / truth.branch_length.sum(),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--sites", type=int, default=200)
    arguments, random, rows = parser.parse_args(), np.random.default_rng(1), []
    for name, length in TREE_LENGTHS.items():
        data = read_dataset(arguments.data / f"{name}.phy", arguments.data / f"{name}.tre")
        lengths = data.tree.given_lengths() * length / data.tree.given_lengths().sum()
        for kind, draw in TRUTHS.items():
            profiles = log_softmax(draw(random, arguments.sites), axis=1)
            truth = Parameters(RHO, PHI, lengths, profiles, np.ones(arguments.sites))
            rows += [{"tree": name, "truth": kind} | row for row in errors(data, truth)]
    table = pd.DataFrame(rows)
    print(table.to_csv(sep="\t", index=False, float_format="%.3f"))
    print(table.groupby("penalty", sort=False).mean(numeric_only=True).to_csv(sep="\t", float_format="%.3f"))


if __name__ == "__main__":
    main()
