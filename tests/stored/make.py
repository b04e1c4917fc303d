"""Stores a tiny run of each method, which all later releases must open and resume: `python -m tests.stored.make`.

Run it when FORMAT_VERSION rises, and keep the folders of the formats that have been released.
"""

import shutil
import tempfile
from pathlib import Path

import mpimutsel
from mpimutsel.store.checkpoint import FORMAT_VERSION, NEWEST

HERE = Path(__file__).parent
SETTINGS = {
    "mcmc": {"model": "mutsel-dp+omega-site", "mcmc": {"chains": 2, "warmup": 5, "draws": 6}},
    "optimize": {"model": "mutsel-sites", "optimize": {"max_passes": 3}},
    "anneal": {"model": "mutsel-sites", "method": "anneal", "anneal": {"tau_step": 10_000, "final_cycles": 2}},
    "integrate": {"models": "mg,mg-ns", "mcmc": {"chains": 2}, "compare": {"error": 1e-3, "max_sweeps": 1}},
}


def run_folder(method, place):
    return place / "out" / ("mg-ns" if method == "integrate" else "")


def run(method, place, **more):
    """The input is copied to `place` too, since a checkpoint records its path."""
    alignment, tree = (shutil.copy(HERE / name, place) for name in ("gene.fasta", "gene.tre"))
    common = {"alignment": alignment, "tree": tree, "output": place / "out", "seed": 1}
    if method == "integrate":
        mpimutsel.compare(**common, **SETTINGS[method], **more)
    else:
        mpimutsel.run(**common, **SETTINGS[method], results={"report": False}, **more)


if __name__ == "__main__":
    (stored := HERE / f"format-{FORMAT_VERSION}").mkdir(exist_ok=True)
    for method in SETTINGS:
        with tempfile.TemporaryDirectory() as place:
            run(method, Path(place))
            shutil.copy(run_folder(method, Path(place)) / NEWEST, stored / f"{method}.nc")
