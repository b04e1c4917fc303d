"""Time to write all of a run's results, and the size of its page.

Run as `python -m benchmarks.results DATA_FOLDER [globin] [pb2] [mito]`, where the folder holds GENE.phy and GENE.tre.
What is timed is the whole command `report`, which also starts Python and reads the checkpoint.
"""

import argparse
import contextlib
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mpimutsel

# Each run has as many whole states as a run ever keeps, so a longer one adds only its diagnostics.
SETTINGS = {
    "globin": {"mcmc.draws": 4096},
    "pb2": {"mcmc.draws": 256},
    "mito": {"mcmc.draws": 62, "genetic_code": 2, "stop_codons": "missing"},
}
MOST_SECONDS_AND_MEGABYTES = {"globin": (5, 5), "pb2": (20, 5), "mito": (90, 15)}


def fit(data: Path, gene: str, folder: Path) -> Path:
    files = {"alignment": data / f"{gene}.phy", "tree": data / f"{gene}.tre", "output": folder / gene}
    with contextlib.redirect_stdout(io.StringIO()):
        return mpimutsel.run(**files, **SETTINGS[gene], **{"seed": 1, "mcmc.warmup": 50, "results.report": False})


def report_once(run: Path) -> tuple[float, float]:
    """Wall seconds and CPU seconds."""
    start, before = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run([sys.executable, "-m", "mpimutsel", "report", run], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, sum(os.times()[2:4]) - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("genes", nargs="*", default=list(SETTINGS), metavar="GENE")
    parser.add_argument("--repeats", type=int, default=3)
    arguments, missed = parser.parse_args(), False
    print("gene\twhole states\tseconds\tCPU seconds\tpage MB\ttarget")
    with tempfile.TemporaryDirectory() as folder:
        for gene in arguments.genes:
            run = fit(arguments.data, gene, Path(folder))
            wall, cpu = map(statistics.median, zip(*(report_once(run) for _ in range(arguments.repeats)), strict=True))
            sizes = mpimutsel.open_run(run).samples.sizes
            megabytes = (run / "report.html").stat().st_size / 1e6
            most_seconds, most_megabytes = MOST_SECONDS_AND_MEGABYTES[gene]
            met = wall < most_seconds and megabytes < most_megabytes
            target = f"{most_seconds} s and {most_megabytes} MB: {'met' if met else 'MISSED'}"
            print(f"{gene}\t{sizes['chain'] * sizes['sample']}\t{wall:.2f}\t{cpu:.2f}\t{megabytes:.2f}\t{target}")
            missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
