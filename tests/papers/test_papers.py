import shutil

import numpy as np
import pandas as pd
import pytest
import yaml

from mpimutsel.settings import load_settings
from papers.__main__ import main
from papers.fitting import BAYES_FACTORS, CONFIGS, RUNS, STUDY_FITS
from papers.scoring import PLUG_IN, TRUTH, Outcome, score_table
from tests.launching import snapshot, write_gene


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """The output folder, and a function that takes steps on tiny stand-ins for the genes, with short chains."""
    folder = tmp_path_factory.mktemp("papers")
    _, alignment, _, tree = write_gene(folder)
    for gene in ("globin", "pb2"):
        shutil.copy(alignment, folder / f"{gene}.phy")
        shutil.copy(tree, folder / f"{gene}.tre")
    shutil.copytree(CONFIGS, folder / "configs")
    for file in (folder / "configs").iterdir():
        settings = yaml.safe_load(file.read_text()) | {"results": {"report": False}}
        if file.stem == BAYES_FACTORS:
            settings = {"seed": 1, "mcmc": {"chains": 2}, "compare": {"error": 100}}
        elif settings["model"] != "mutsel-sites":
            settings["mcmc"] = {"chains": 2, "warmup": 10, "draws": 10}
        file.write_text(yaml.safe_dump(settings))
    words = [folder, "-o", folder / "out", "--configs", folder / "configs", "--replicates", 2, "--sites", 8]
    return folder / "out", lambda *more: main([str(word) for word in (*words, *more)])


def test_every_analysis_has_valid_settings():
    names = {*RUNS, BAYES_FACTORS, *(f"study-{fit}" for fit in STUDY_FITS)}
    assert {file.stem for file in CONFIGS.iterdir()} == names
    for name in names:
        assert load_settings(CONFIGS / f"{name}.yaml", {"alignment": "a", "tree": "t", "output": "o"}).seed == 1


def test_steps_in_parts_give_all_figures_and_finished_fits_are_kept(command, capsys):
    output, take = command
    assert take("--steps", "study") == 2 and "simulate first" in capsys.readouterr().err
    assert take("--steps", "figures", "study", "simulate", "--part", 2, 2) == 0
    assert set(pd.read_csv(output / "figures" / "study_means.tsv", sep="\t")["data_sets"]) == {1}
    kept = {path: content for path, content in snapshot(output).items() if path.suffix in (".nc", ".fasta")}

    assert take() == 0
    assert kept and kept.items() <= snapshot(output).items()
    drawn = {file.stem for file in (output / "figures").glob("*.png")}
    of_genes = {f"{gene}_{figure}" for gene in ("globin", "pb2") for figure in ("logos", "selection")}
    assert drawn == {"composition", "bayes_factors", "study", *of_genes}
    means = pd.read_csv(output / "figures" / "study_means.tsv", sep="\t", index_col=[0, 1, 2]).sort_index()
    assert len(means) == 12 and set(means["data_sets"]) == {2}
    assert (means.loc["neutral", "true_within_2"] == 1).all() and (means.loc["selection", "true_within_2"] < 1).all()
    assert means.loc[("neutral", "extensive", PLUG_IN), "lowest_bin"] > 0.3


def test_a_folder_without_data_is_refused(tmp_path, capsys):
    assert main([str(tmp_path), "-o", str(tmp_path / "out")]) == 2
    assert "globin.phy" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_the_distance_is_how_far_weight_must_move():
    s = np.arange(-100, 101) / 10
    curves = {TRUTH: pd.Series(1.0 * (s == 0), s), PLUG_IN: pd.Series(0.25 * (s == -10) + 0.75 * (s == 1), s)}
    scores = score_table([Outcome("neutral", "dp", "replicate_1", curves, {})]).iloc[0]
    assert list(scores[["lowest_bin", "within_2", "s_distance"]]) == pytest.approx([0.25, 0.75, 3.25])
