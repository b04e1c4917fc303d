"""Whether intervals, flags and standard errors mean what they say.

Run as `python -m benchmarks.calibration DATA_FOLDER [CASE ...]`, where the folder holds globin.phy and globin.tre.
Truths are draws from globin's posterior, so they are as hard as a real gene.
"""

import contextlib
import io
import json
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

QUICK = {"mcmc.min_ess": 100, "mcmc.max_rhat": 1.05, "results.report": False}


def _quietly(command: Any, **settings: Any) -> Any:
    with contextlib.redirect_stdout(io.StringIO()):
        return command(**settings)


def _fit(arguments: Namespace, output: Path, model: str, seed: int, alignment: Path | None = None) -> Any:
    settings = gene("globin", arguments.data, arguments.scratch) | ({"alignment": alignment} if alignment else {})
    return mpimutsel.open_run(_quietly(mpimutsel.run, **settings, **QUICK, output=output, model=model, seed=seed))


def _replicates(arguments: Namespace, model: str) -> list[Path]:
    folder = arguments.scratch / model
    if not folder.exists():
        _fit(arguments, folder / "real", model, 1)
        made = {"output": folder / "made", "seed": 1, "simulate": {"replicates": arguments.replicates}}
        _quietly(mpimutsel.simulate, from_run=folder / "real", **made)
    return sorted(folder.glob("made/*.fasta"))


def _truth(alignment: Path, ending: str) -> Path:
    return alignment.with_suffix(f".truth.{ending}")


def coverage_case(arguments: Namespace) -> Iterator[Row]:
    for model in ("mutsel-dp", "mutsel-flexible", "mg-nsdp"):
        column, genes, sites = "omega" if model == "mg-nsdp" else "entropy", [], []
        for seed, alignment in enumerate(_replicates(arguments, model)):
            run = _fit(arguments, alignment.with_suffix(""), model, seed, alignment)
            truth = pd.Series(json.loads(_truth(alignment, "json").read_text())["parameters"])
            found = run.parameters.loc[run.parameters.index.intersection(truth.index)]
            genes.append(truth[found.index].between(found["lower"], found["upper"]).mean())
            true_sites = pd.read_table(_truth(alignment, "sites.tsv"), index_col="site")[column]
            sites.append(true_sites.between(run.sites[f"{column}_lower"], run.sites[f"{column}_upper"]).mean())
        for what, shares in (("the gene's parameters", genes), (f"the sites' {column}", sites)):
            mean, error = 100 * np.mean(shares), 100 * stats.sem(shares)
            yield Row(
                f"{model}: % of {what} covered (+- {error:.1f})", mean, "95 within 3 errors", abs(mean - 95) < 3 * error
            )


def _flags(arguments: Namespace, alignment: Path, seed: int) -> np.ndarray:
    run = _fit(arguments, alignment.with_suffix(".omega"), "mutsel-dp+omega-site", seed, alignment)
    return (run.sites["p_omega_above_1.5"] > 0.95).to_numpy()


def adaptation_case(arguments: Namespace) -> Iterator[Row]:
    false_flags, power, other_flags = [], [], []
    for seed, alignment in enumerate(_replicates(arguments, "mutsel-dp")[::2]):
        false_flags.append(_flags(arguments, alignment, seed))
        sites, table = len(false_flags[-1]), alignment.with_suffix(".omega.tsv")
        is_adaptive = np.random.default_rng(seed).permutation(sites) < round(sites / 10)
        pd.Series(1 + 4 * is_adaptive, pd.RangeIndex(1, sites + 1, name="site"), name="omega").to_csv(table, sep="\t")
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


CASES: dict[str, Case] = {"coverage": coverage_case, "adaptation": adaptation_case, "scatter": scatter_case}

if __name__ == "__main__":
    parser = new_parser(__doc__, CASES)
    parser.add_argument("--replicates", type=int, default=30)
    sys.exit(run_cases(parser, CASES))
