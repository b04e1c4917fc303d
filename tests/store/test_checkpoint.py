"""Checkpoints come back as they were written, or are known to be damaged."""

from dataclasses import replace

import netCDF4
import numpy as np
import pytest

from mpimutsel.data.reading import read_dataset
from mpimutsel.errors import InputError, MpimutselError
from mpimutsel.fit import Fit
from mpimutsel.settings import Settings
from mpimutsel.store import checkpoint as checkpoints
from mpimutsel.store.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from mpimutsel.store.files import replacing
from mpimutsel.store.sealed_netcdf import DamagedError, read_sealed, write_sealed
from tests.launching import write_gene


@pytest.fixture
def checkpoint(tmp_path):
    _, alignment, _, tree = write_gene(tmp_path)
    fit = Fit({"rho": np.ones((2, 3, 6))}, facts={"converged": np.False_, "verdict": "Not yet."})
    return Checkpoint(Settings(seed=2**63 - 1), read_dataset(alignment, tree), fit, {"x": np.arange(3)}, 7, False)


def test_arrays_of_any_shape_type_and_name_come_back_in_order(tmp_path):
    arrays = {
        "z/empty": np.zeros((0, 3), np.float32),
        "y.scalar": np.array(2**64 - 1, np.uint64),
        "truth values": np.array([True, False]),
        "fill": np.array([netCDF4.default_fillvals["f8"], np.nan, -np.inf]),
        "transposed": np.arange(6, dtype=np.int8).reshape(2, 3).T,
    }
    write_sealed(tmp_path / "a.nc", {"group": arrays, "long text": "é" * 200_000, "number": 3})
    content = read_sealed(tmp_path / "a.nc")
    assert (content["long text"], content["number"], list(content["group"])) == ("é" * 200_000, 3, list(arrays))
    for name, array in arrays.items():
        np.testing.assert_array_equal(content["group"][name], array, strict=True)


def test_damage_anywhere_is_noticed(tmp_path):
    file = tmp_path / "a.nc"
    write_sealed(file, {"x": np.arange(100)})
    whole = file.read_bytes()
    for place in [*range(0, len(whole), 397), len(whole) - 1]:
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]):
            file.write_bytes(damaged)
            with pytest.raises(DamagedError):
                read_sealed(file)


def test_a_checkpoint_comes_back_and_opens_as_plain_netcdf(checkpoint, tmp_path):
    write_checkpoint(checkpoint, tmp_path)
    back = read_checkpoint(tmp_path)
    assert (back.settings, back.steps, back.finished, back.fit.facts) == (
        checkpoint.settings,
        7,
        False,
        checkpoint.fit.facts,
    )
    np.testing.assert_array_equal(back.data.codons, checkpoint.data.codons)
    with netCDF4.Dataset(tmp_path / "checkpoint.nc") as file:
        assert (file.steps, file["trace/rho"].shape) == (7, (2, 3, 6))


def test_the_previous_checkpoint_stands_in(checkpoint, tmp_path):
    with pytest.raises(InputError, match="holds no run"):
        read_checkpoint(tmp_path)
    for steps in (7, 8, 9):
        write_checkpoint(replace(checkpoint, steps=steps), tmp_path)
    assert (read_checkpoint(tmp_path).steps, read_checkpoint(tmp_path).warning) == (9, "")
    (tmp_path / "checkpoint.nc").unlink()
    assert read_checkpoint(tmp_path).steps == 8
    assert "missing" in read_checkpoint(tmp_path).warning


def test_a_newer_format_is_refused_and_not_passed_over(checkpoint, tmp_path, monkeypatch):
    write_checkpoint(checkpoint, tmp_path)
    with monkeypatch.context() as later:
        later.setattr(checkpoints, "FORMAT_VERSION", checkpoints.FORMAT_VERSION + 1)
        write_checkpoint(replace(checkpoint, version="99.0"), tmp_path)
    with pytest.raises(InputError, match=r"newer mpimutsel 99\.0"):
        read_checkpoint(tmp_path)


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    file = tmp_path / "table.tsv"
    file.write_text("old")
    with pytest.raises(MpimutselError, match=r"table\.tsv: No space left"), replacing(file) as aside:
        aside.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(file, "old")]
