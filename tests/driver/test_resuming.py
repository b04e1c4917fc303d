"""What the same command, or nearly the same, does to a folder that holds a run."""

import json
import shutil

import pytest

import mpimutsel
from mpimutsel.data.genetic_code import AMINO_ACIDS
from mpimutsel.store.checkpoint import read_checkpoint
from tests.launching import TREE, assignments, command, snapshot, write_gene


def draws(folder):
    return read_checkpoint(folder).fit.trace["tree_length"].tolist()


def test_a_run_ends_with_its_verdict_and_then_does_nothing(run, folder):
    out, _ = command(*run)
    assert out.splitlines()[-1] == "The toy has 40 draws."
    before = snapshot(folder)
    again, _ = command(*run, "--set", "checkpoint_every=5m")
    assert again.splitlines()[-2:] == [f"Nothing to do: the run in {folder} is finished.", "The toy has 40 draws."]
    assert snapshot(folder) == before
    assert json.loads(command("status", folder, "--json")[0]).items() >= {"state": "finished", "steps": 40}.items()


def test_lost_results_are_written_again(run, folder):
    command(*run)
    (folder / "summary.json").unlink()
    assert mpimutsel.status(folder)["state"] == "stopped"
    command(*run)
    assert (folder / "summary.json").exists()


def test_a_moved_run_is_extended_on_other_ranks_with_its_own_seed(run, folder, tmp_path):
    command(*run)
    first = read_checkpoint(folder)
    moved = tmp_path / "elsewhere"
    moved.mkdir()
    shutil.move(folder, moved)
    command("run", *write_gene(moved), "-o", moved / "run", "--set", "mcmc.draws=60", ranks=3, step=0.01)
    command(*run, *assignments("mcmc.draws=60", f"seed={first.settings.seed}"))
    assert draws(moved / "run") == draws(folder)
    assert len(draws(folder)[0]) == 60
    # Twenty steps slept on each of three ranks.
    assert read_checkpoint(moved / "run").fit.facts["fit_core_seconds"] > first.fit.facts["fit_core_seconds"] + 0.6


def write_profiles(path, first):
    path.write_text("\n".join(map("\t".join, [AMINO_ACIDS, *[[first, *["0.05"] * 19]] * 12])))


@pytest.mark.parametrize("key", ["alignment", "tree", "fixed.profiles", "seed", "mcmc.chains", "priors.rho"])
def test_a_change_is_refused_by_name(run, folder, tmp_path, key):
    write_profiles(tmp_path / "profiles.tsv", "0.05")
    run += assignments(f"fixed.profiles={tmp_path / 'profiles.tsv'}", "seed=1")
    command(*run)
    before = snapshot(folder)
    if key == "alignment":
        write_gene(tmp_path, seed=1)
    elif key == "tree":
        (tmp_path / "gene.tre").write_text(TREE.replace("0.5", "0.6"))
    elif key == "fixed.profiles":
        write_profiles(tmp_path / "profiles.tsv", "0.06")
    else:
        run += ["--set", f"{key}=2"]
    _, error = command(*run, exit_code=2)
    assert [line.split(":")[0] for line in error.splitlines() if line.startswith("  ")] == [f"  {key}"]
    assert snapshot(folder) == before


@pytest.mark.parametrize(("name", "exit_code"), [("notes.txt", 2), ("summary.json", 2), ("checkpoint.nc", 1)])
def test_someone_elses_files_are_left_alone(run, folder, name, exit_code):
    folder.mkdir()
    (folder / name).write_text("mine")
    before = snapshot(folder)
    assert name in command(*run, exit_code=exit_code)[1]
    assert snapshot(folder) == before


def test_output_below_a_file_is_refused(run, tmp_path):
    assert "is not a folder" in command(*run, "-o", tmp_path / "gene.tre" / "run", exit_code=2)[1]


def test_a_damaged_checkpoint_gives_way_to_the_one_before(run, folder):
    command(*run)
    whole = draws(folder)
    (folder / "checkpoint.nc").write_bytes((folder / "checkpoint.nc").read_bytes()[:5000])
    out, _ = command(*run)
    assert "checkpoint.nc is damaged. Using the previous checkpoint, from step 1." in out
    assert draws(folder) == whole


def test_a_run_without_a_whole_checkpoint_does_not_start_again(run, folder):
    command(*run)
    for file in folder.glob("checkpoint*"):
        file.write_bytes(b"")
    before = snapshot(folder)
    assert "damaged" in command(*run, exit_code=1)[1]
    assert snapshot(folder) == before
