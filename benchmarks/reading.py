"""Time and peak memory of `check` on mito, and on mito with ten times the sites or ten times the taxa.

Run as `python -m benchmarks.reading DATA_FOLDER`, where the folder holds mito.phy and mito.tre.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOST_SECONDS = 3
FACTOR = 10
TIP = re.compile(r"(?<=[(,])\s*([^\s(),:;]+)")


def enlarge(data: Path, folder: Path, sites: int, taxa: int) -> tuple[Path, Path]:
    """Repeat each sequence `sites` times over, and the tree with all its taxa `taxa` times."""
    count, width, *words = (data / "mito.phy").read_text().split()
    newick = (data / "mito.tre").read_text().strip().rstrip(";")
    alignment, tree = folder / "large.phy", folder / "large.tre"
    # Line by line, because a child's peak memory starts from its parent's.
    with open(alignment, "w") as file:
        print(int(count) * taxa, int(width) * sites, file=file)
        for copy in range(taxa):
            for name, sequence in zip(words[::2], words[1::2], strict=True):
                print(f"{name}.{copy}  {sequence * sites}", file=file)
    tree.write_text("(" + ",".join(TIP.sub(rf"\1.{copy}", newick) for copy in range(taxa)) + ");")
    return alignment, tree


def check_once(alignment: Path, tree: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes of the whole command."""
    command = [sys.executable, "-m", "mpimutsel", "check", "-a", str(alignment), "-t", str(tree)]
    command += ["--set", "genetic_code=2", "--set", "stop_codons=missing"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"check failed on {alignment}.")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6


def medians(files: tuple[Path, Path], repeats: int) -> list[float]:
    return [statistics.median(values) for values in zip(*(check_once(*files) for _ in range(repeats)), strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each input; the median is shown")
    arguments = parser.parse_args()

    base = medians((arguments.data / "mito.phy", arguments.data / "mito.tre"), arguments.repeats)
    rows = {"mito": base}
    with tempfile.TemporaryDirectory() as folder:
        for name, factors in {f"{FACTOR}x sites": (FACTOR, 1), f"{FACTOR}x taxa": (1, FACTOR)}.items():
            rows[name] = medians(enlarge(arguments.data, Path(folder), *factors), arguments.repeats)

    print(f"{'input':<10}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}{'x time':>8}{'x memory':>10}")
    for name, (wall, cpu, peak) in rows.items():
        print(f"{name:<10}{wall:8.2f}{cpu:8.2f}{peak:9.0f}{wall / base[0]:8.1f}{peak / base[2]:10.1f}")
    is_linear = all(value <= FACTOR * small for row in rows.values() for value, small in zip(row, base, strict=True))
    targets = {f"mito in under {MOST_SECONDS} s": base[0] < MOST_SECONDS, "growth no more than linear": is_linear}
    for target, is_met in targets.items():
        print(f"{target}: {'met' if is_met else 'MISSED'}")
    return int(not all(targets.values()))


if __name__ == "__main__":
    sys.exit(main())
