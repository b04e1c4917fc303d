"""The seconds that a cycle of BayesCode's `aamutselddp -ncat 100` takes.

Run as `python -m benchmarks.bayescode PROGRAM CYCLES SETTINGS_AS_JSON`, to keep its imports out of the caller's memory.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from mpimutsel.data.dataset import Dataset
from mpimutsel.data.genetic_code import CODONS
from mpimutsel.driver.inputs import read_inputs, settings_for

_STOPS = {"TAA", "TAG", "TGA"}


def _write_inputs(data: Dataset, folder: Path) -> None:
    """It reads the standard code and plain codons alone, and no branch of length 0. Other codons become gaps."""
    texts = ["---" if codon in _STOPS else codon for codon in CODONS] + ["---"] * len(data.codon_sets)
    rows = [f"t{taxon}  {''.join(texts[codon] for codon in column)}\n" for taxon, column in enumerate(data.codons.T)]
    (folder / "gene.phy").write_text("".join([f"{len(rows)} {3 * data.sites}\n", *rows]))
    tree, below = data.tree, {node: f"t{taxon}" for taxon, node in enumerate(data.tree.taxon_node)}
    children: dict[int, list[str]] = {}
    for node in range(tree.nodes - 1, 0, -1):
        clade = below.get(node) or f"({','.join(children.pop(node))})"
        children.setdefault(tree.parent[node], []).append(f"{clade}:{max(tree.length[node], 1e-4):.6f}")
    (folder / "gene.tre").write_text(f"({','.join(children[0])});\n")


def seconds_per_cycle(program: Path, cycles: int, data: Dataset) -> float:
    """CPU time between the points of its trace, which leaves out its start-up."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_inputs(data, folder)
        command = [program, "-d", "gene.phy", "-t", "gene.tre", "-ncat", "100", "-x", "1", "-1", "chain"]
        with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as peer:
            try:
                first, last = (_cpu_seconds_at(peer, folder / "chain.trace", points) for points in (1, 1 + cycles))
            finally:
                peer.kill()
    return (last - first) / cycles


def _cpu_seconds_at(peer: psutil.Popen, trace: Path, points: int) -> float:
    while not trace.exists() or trace.read_text().count("\n") <= points:
        if peer.poll() is not None:
            sys.exit("BayesCode ended early.")
        time.sleep(0.02)
    return sum(peer.cpu_times()[:2])


if __name__ == "__main__":
    inputs = read_inputs(settings_for("check", None, json.loads(sys.argv[3])))
    print(seconds_per_cycle(Path(sys.argv[1]).absolute(), int(sys.argv[2]), inputs.data))
