"""What a long job relies on. Each check prints its figures, and exits 1 if it misses its target.

python -m benchmarks.robustness kills [--kills 200] [--methods mcmc ...]
python -m benchmarks.robustness growth [ARGUMENTS OF run]
python -m benchmarks.robustness checkpoints [ARGUMENTS OF run]
python -m benchmarks.robustness batch [--genes 50] [SETTINGS OF batch]
"""

import argparse
import os
import re
import sys
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path
from random import Random

import numpy as np

import mpimutsel
from mpimutsel.store.checkpoint import read_checkpoint
from tests.driver.killing import METHODS, kill_and_resume, unbroken
from tests.launching import PRODUCT, assignments, started, write_gene

CONFIGS = Path(__file__).parents[1] / "configs"


def launch(*words, ranks=1):
    """The output, and the peak memory of the largest process in MB."""
    with started(*words, ranks=ranks, program=PRODUCT, popen={"stderr": None}) as process:
        out = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, out
    return out, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def kills(place, options, _):
    """Every resume succeeds, and every run ends with the result of an unbroken one."""
    random, gene = Random(options.seed), write_gene(place, sites=24)
    for method in options.methods:
        words, wanted = [*METHODS[method], *gene], -(-options.kills // len(options.methods))
        expected, made = unbroken(words, place / method), Counter()
        longest = 0.05 if method == "optimize" else 0.5  # Its whole fit takes a fraction of a second.
        for runs in count(1):
            made += kill_and_resume(words, place / f"{method}-{runs}", expected, wanted - made.total(), random, longest)
            if made.total() == wanted:
                break
        print(f"{method}: {wanted} kills in {runs} runs, all equal to the unbroken one: {dict(made)}", flush=True)
    return True


def growth(place, _, words):
    """Ten times the draws that convergence takes need at most 10% more memory, and no more files."""

    def measure(name, *more):
        _, peak = launch("run", *(words or [CONFIGS / "example.yaml"]), *more, "-o", place / name)
        files = [path.stat().st_size for path in (place / name).rglob("*") if path.is_file()]
        draws = read_checkpoint(place / name).fit.trace["rho"].shape[1]
        print(f"{name}: {draws:,} draws a chain, peak {peak:.0f} MB, {len(files)} files of {sum(files) / 1e6:.0f} MB")
        return draws, peak, len(files)

    measure("compiling", *assignments("mcmc={warmup: 2, draws: 8}"))
    draws, peak, files = measure("usual")
    _, long_peak, long_files = measure("long", "--set", f"mcmc.draws={10 * draws}")
    return long_peak <= 1.1 * peak and long_files <= files


def checkpoints(place, _, words):
    """At the default interval they take under 1% of the fit, the first and the last included."""
    out, _ = launch("run", *(words or [CONFIGS / "example.yaml"]), "-o", place / "run")
    saving, fitting = map(float, re.search(r"Checkpoints took (\S+) s of this launch's (\S+) s", out).groups())
    print(f"Checkpoints took {saving} s of {fitting} s: {saving / fitting:.2%}")
    return saving < 0.01 * fitting


def batch(place, options, words):
    """Simulated genes of 10 to 90 codons keep 2 ranks at least 90% busy."""
    for gene, sites in enumerate(np.geomspace(10, 90, options.genes).astype(int).tolist()):
        settings = {"output": place / str(gene), "seed": gene, "simulate": {"sites": sites}}
        mpimutsel.simulate(CONFIGS / "example.simulate.yaml", **settings)[0].rename(place / f"gene{gene}.fasta")
    inputs = ["--genes", place / "*.fasta", "-t", CONFIGS / "example.tre"]
    out, peak = launch("batch", *inputs, "--set", "seed=1", *words, "-o", place / "batch", ranks=2)
    print(f"{out}Peak memory: {peak:.0f} MB")
    return int(re.search(r"ranks (\d+)% busy", out)[1]) >= 90


def main():
    checks = {check.__name__: check for check in (kills, growth, checkpoints, batch)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("check", choices=checks)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seed", type=int, default=1, help="of the kills")
    parser.add_argument("--genes", type=int, default=50)
    options, words = parser.parse_known_args()
    check = checks[options.check]
    with tempfile.TemporaryDirectory() as place:
        is_met = check(Path(place), options, words)
    print("Met:" if is_met else "MISSED:", check.__doc__)
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
