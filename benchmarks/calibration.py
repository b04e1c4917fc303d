"""Whether intervals, flags and standard errors mean what they say.

Run as `python -m benchmarks.calibration DATA_FOLDER [CASE ...]`, where the folder holds globin.phy and globin.tre.
"""

import contextlib
import io
import json
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import mpimutsel
from benchmarks.genes import gene
from benchmarks.measuring import Case, Row, at_most, new_parser, run_cases
from mpimutsel.data.genetic_code import AMINO_ACIDS

# Enough to tell a probability of 0.95 from one of a half. Intervals need the default rule.
QUICK = {"min_ess": 100, "max_rhat": 1.05}
MODELS, SITES = ("mutsel-dp", "mutsel-flexible", "mg-nsdp"), 144
# Narrower than the defaults, whose draws are often nothing like a gene.
PRIORS = {"rho": 3, "phi": 10, "centre": 4, "branch_hyperprior_mean": 0.3, "granularity_mean": 5}
PRIORS |= {"concentration_shape": 10, "concentration_mean": 4, "omega_max": 3}
_UNUSED_PRIORS = {
    "mutsel-dp": "omega",
    "mutsel-flexible": ("granularity", "omega"),
    "mg-nsdp": ("centre", "concentration"),
}


def _quietly(command: Any, **settings: Any) -> Any:
    with contextlib.redirect_stdout(io.StringIO()):
        return command(**settings)


def _fit(arguments: Namespace, output: Path, model: str, seed: int, alignment: Path | None = None, **more: Any) -> Any:
    settings = gene("globin", arguments.data, arguments.scratch) | ({"alignment": alignment} if alignment else {})
    return mpimutsel.open_run(
        _quietly(mpimutsel.run, **settings, **more, results={"report": False}, output=output, model=model, seed=seed)
    )


def _replicates(arguments: Namespace, model: str) -> list[Path]:
    folder = arguments.scratch / model
    if not folder.exists():
        _fit(arguments, folder / "real", model, 1)
        made = {"output": folder / "made", "seed": 1, "simulate": {"replicates": arguments.replicates}}
        _quietly(mpimutsel.simulate, from_run=folder / "real", **made)
    return sorted(folder.glob("made/*.fasta"))


def _truth(alignment: Path, ending: str) -> Path:
    return alignment.with_suffix(f".truth.{ending}")


def _write_sites(path: Path, values: np.ndarray, columns: Any) -> Path:
    pd.DataFrame(values, pd.RangeIndex(1, len(values) + 1, name="site"), list(columns)).to_csv(path, sep="\t")
    return path


def _process_allocation(rng: np.random.Generator) -> np.ndarray:
    granularity, allocation = rng.exponential(PRIORS["granularity_mean"]), np.arange(SITES)
    for site in range(1, SITES):
        if rng.random() > granularity / (granularity + site):
            allocation[site] = allocation[rng.integers(site)]
    return allocation


def _from_prior(arguments: Namespace, model: str, seed: int) -> Path:
    """An alignment on globin's topology, with all else drawn from PRIORS."""
    rng, folder = np.random.default_rng(seed), arguments.scratch / f"prior-{model}-{seed}"
    folder.mkdir()
    mean, newick = rng.exponential(PRIORS["branch_hyperprior_mean"]), (arguments.data / "globin.tre").read_text()
    (folder / "tree.nwk").write_text(re.sub(r":\s*[\d.]+", lambda _: f":{rng.exponential(mean)}", newick))
    settings = {f"fixed.{name}": list(rng.dirichlet([PRIORS[name]] * size)) for name, size in (("rho", 6), ("phi", 4))}
    allocation = np.arange(SITES) if model == "mutsel-flexible" else _process_allocation(rng)
    if model == "mg-nsdp":
        quantile = rng.random(SITES)[allocation] * PRIORS["omega_max"] / (1 + PRIORS["omega_max"])
        settings["simulate.site_omega"] = _write_sites(folder / "omega.tsv", quantile / (1 - quantile), ["omega"])
    else:
        shape = PRIORS["concentration_shape"]
        base = rng.gamma(shape, PRIORS["concentration_mean"] / shape) * rng.dirichlet([PRIORS["centre"]] * 20)
        profiles = np.maximum(rng.dirichlet(base, SITES)[allocation], 1e-30)
        settings["fixed.profiles"] = _write_sites(folder / "profiles.tsv", profiles, AMINO_ACIDS)
    made = {"tree": folder / "tree.nwk", "output": folder / "made", "seed": seed, "model": model}
    return _quietly(mpimutsel.simulate, **made, **settings)[0]


def _coverage(arguments: Namespace, model: str, alignments: list[Path], **settings: Any) -> Iterator[Row]:
    column, genes, sites = "omega" if model == "mg-nsdp" else "entropy", [], []
    for seed, alignment in enumerate(alignments):
        run = _fit(arguments, alignment.with_suffix(""), model, seed, alignment, **settings)
        truth = pd.Series(json.loads(_truth(alignment, "json").read_text())["parameters"])
        found = run.parameters.loc[run.parameters.index.intersection(truth.index)]
        genes.append(truth[found.index].between(found["lower"], found["upper"]).mean())
        true_sites = pd.read_table(_truth(alignment, "sites.tsv"), index_col="site")[column]
        sites.append(true_sites.between(run.sites[f"{column}_lower"], run.sites[f"{column}_upper"]).mean())
    for what, shares in (("the gene's parameters", genes), (f"the sites' {column}", sites)):
        mean, error = 100 * np.mean(shares), 100 * stats.sem(shares)
        label = f"{model}: % of {what} covered (+- {error:.1f})"
        yield Row(label, mean, "95 within 3 errors", abs(mean - 95) < 3 * error)


def prior_case(arguments: Namespace) -> Iterator[Row]:
    """With truths from the prior, a right sampler covers exactly 95%."""
    for model in arguments.models:
        priors = {key: x for key, x in PRIORS.items() if not key.startswith(_UNUSED_PRIORS[model])}
        alignments = [_from_prior(arguments, model, seed) for seed in range(arguments.replicates)]
        yield from _coverage(arguments, model, alignments, priors=priors)


def posterior_case(arguments: Namespace) -> Iterator[Row]:
    """Truths from globin's posterior are as hard as a real gene, but nothing makes their coverage exactly 95%."""
    for model in arguments.models:
        yield from _coverage(arguments, model, _replicates(arguments, model))


def _flags(arguments: Namespace, alignment: Path, seed: int) -> np.ndarray:
    run = _fit(arguments, alignment.with_suffix(".omega"), "mutsel-dp+omega-site", seed, alignment, mcmc=QUICK)
    return (run.sites["p_omega_above_1.5"] > 0.95).to_numpy()


def adaptation_case(arguments: Namespace) -> Iterator[Row]:
    false_flags, power, other_flags = [], [], []
    for seed, alignment in enumerate(_replicates(arguments, "mutsel-dp")[::2]):
        false_flags.append(_flags(arguments, alignment, seed))
        is_adaptive = np.random.default_rng(seed).permutation(SITES) < round(SITES / 10)
        table = _write_sites(alignment.with_suffix(".omega.tsv"), 1 + 4 * is_adaptive, ["omega"])
        truth = json.loads(_truth(alignment, "json").read_text())["parameters"]
        fixed = {part: [x for name, x in truth.items() if name.startswith(f"{part}_")] for part in ("rho", "phi")}
        (adapted,) = _quietly(
            mpimutsel.simulate,
            tree=_truth(alignment, "nwk"),
            output=alignment.with_suffix(".adapted"),
            omega="site",
            seed=seed,
            fixed=fixed | {"profiles": _truth(alignment, "site_profiles.tsv")},
            simulate={"site_omega": table},
        )
        flags = _flags(arguments, adapted, seed)
        power.append(flags[is_adaptive])
        other_flags.append(flags[~is_adaptive])
    yield at_most(f"all sites at omega 1: % of {np.size(false_flags)} flagged", 100 * np.mean(false_flags), 1)
    yield Row(f"a tenth at omega 5: % of those {np.size(power)} flagged", 100 * np.mean(power))
    yield Row(f"a tenth at omega 5: % of the other {np.size(other_flags)} flagged", 100 * np.mean(other_flags))


def scatter_case(arguments: Namespace) -> Iterator[Row]:
    """Bayes factors from five seeds, against their stated errors."""
    settings, models = (
        gene("globin", arguments.data, arguments.scratch),
        ["mutsel-dp", "mutsel-rigid", "mutsel-flexible"],
    )
    for model in models:
        rows = []
        for seed in range(1, 6):
            output = arguments.scratch / f"compare-{seed}"
            _quietly(mpimutsel.compare, models=["mg", model], **settings, output=output, seed=seed)
            rows.append(pd.read_table(output / "comparison.tsv").iloc[1, 1:].to_numpy(float))
            yield Row(f"{model}, seed {seed} (+- {rows[-1][1]:.2f})", rows[-1][0])
        values, errors = np.transpose(rows)
        ratio, (low, high) = values.std(ddof=1) / np.sqrt(np.mean(errors**2)), stats.chi(4, scale=0.5).interval(0.95)
        yield Row(f"{model}: their sd over the stated error", ratio, f"{low:.2f} to {high:.2f}", low < ratio < high)


CASES: dict[str, Case] = {
    "prior": prior_case,
    "posterior": posterior_case,
    "adaptation": adaptation_case,
    "scatter": scatter_case,
}

if __name__ == "__main__":
    parser = new_parser(__doc__, CASES)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS, help="only these, for coverage")
    parser.add_argument("--replicates", type=int, default=24)
    sys.exit(run_cases(parser, CASES))
