"""The fits. Each resumes if it was stopped, and is skipped if it is finished."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mpimutsel
from mpimutsel.parallel.world import all_ranks

CONFIGS = Path(__file__).parents[1] / "configs" / "papers"
GENES = ("globin", "samhd1", "pb2", "mito")
RUNS = ("globin-dp", "pb2-flexible", "pb2-rigid", "pb2-dp", "samhd1-dp", "mito-dp", "pb2-extensive")
"""Each is GENE-FIT, and the name of its settings file and of its folder."""
BAYES_FACTORS = "globin-bayes-factors"
COMPARED = ("mg", "mg-ns", "mg-nsdp", "mutsel-c20", "mutsel-c40", "mutsel-c60", "mutsel-dp")
KINDS = ("selection", "neutral")
STUDY_FITS = ("extensive", "penalised", "flexible", "dp")


@dataclass(frozen=True)
class Plan:
    data: Path
    output: Path
    configs: Path
    replicates: int
    sites: int | None
    part: tuple[int, int]

    @property
    def study(self) -> Path:
        """Named after its size, so that studies of two sizes never mix."""
        return self.output / f"study-{self.replicates}x{self.sites or 'all'}"

    def has_data(self, name: str) -> bool:
        return self.settings(name)["alignment"].exists()

    def settings(self, name: str) -> dict[str, Any]:
        gene = name.partition("-")[0]
        files = {"alignment": self.data / f"{gene}.phy", "tree": self.data / f"{gene}.tre"}
        return {"settings_file": self.configs / f"{name}.yaml", "output": self.output / name, **files}

    def alignments(self, kind: str) -> list[Path]:
        return sorted((self.study / kind / "data").glob("*.fasta"))


def fit_genes(plan: Plan) -> None:
    for name in filter(plan.has_data, RUNS):
        mpimutsel.run(**plan.settings(name))


def compare_models(plan: Plan) -> None:
    if plan.has_data(BAYES_FACTORS):
        mpimutsel.compare(**plan.settings(BAYES_FACTORS), models=COMPARED)


def simulate_study(plan: Plan) -> None:
    if plan.has_data("pb2"):
        source = mpimutsel.run(**plan.settings("pb2-flexible"))
        with all_ranks() as team:
            team.on_root(lambda: _simulate(plan, source))


def _simulate(plan: Plan, source: Path) -> None:
    """Data without selection take their mutation process and branch lengths from the same run."""
    summary = json.loads((source / "summary.json").read_text())
    fixed = {
        vector: [row["estimate"] for name, row in summary["parameters"].items() if name.startswith(vector)]
        for vector in ("rho", "phi")
    }
    size = {"replicates": plan.replicates, "sites": plan.sites or summary["sites"]}
    origins: list[dict[str, Any]] = [{"from_run": source}, {"model": "mg", "tree": source / "tree.nwk", "fixed": fixed}]
    for seed, (kind, origin) in enumerate(zip(KINDS, origins, strict=True), 1):
        if not plan.alignments(kind):
            unfinished = plan.study / kind / "data.unfinished"
            shutil.rmtree(unfinished, ignore_errors=True)
            mpimutsel.simulate(**origin, output=unfinished, seed=seed, simulate=size)
            unfinished.rename(unfinished.with_suffix(""))


def fit_study(plan: Plan) -> None:
    if not plan.has_data("pb2"):
        return
    for kind in KINDS:
        if not (genes := plan.alignments(kind)):
            raise mpimutsel.InputError(f"{plan.study} holds no simulated data. Take the step simulate first.")
        for fit in STUDY_FITS:
            settings = {"tree": plan.settings("pb2")["tree"], "output": plan.study / kind / fit}
            mpimutsel.batch(plan.configs / f"study-{fit}.yaml", genes=genes, part=plan.part, **settings)
