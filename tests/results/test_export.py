import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import mpimutsel
from mpimutsel.data.genetic_code import AMINO_ACIDS
from tests import plain
from tests.results import made_up


@pytest.fixture(scope="module")
def gene(tmp_path_factory):
    data, log_profiles = made_up.small_gene()
    log_profiles[0] = np.where(np.arange(20) == 18, 0, -700)
    fit = made_up.posterior(data, log_profiles, spread=0.1)
    return made_up.stored(tmp_path_factory.mktemp("export") / "run", data, fit), data, fit


@pytest.mark.parametrize(("layout", "separator"), [("phydms", ","), ("bayescode", "\t")])
def test_profiles(gene, layout, separator):
    (file,) = mpimutsel.export(gene[0], layout)
    assert file.read_text().startswith(separator.join(["site", *AMINO_ACIDS]) + f"\n1{separator}")
    expected = gene[2].mean["site_profile"].mean(axis=0)
    np.testing.assert_allclose(np.loadtxt(file, delimiter=separator, skiprows=1)[:, 1:], expected, rtol=1e-6)


def test_iqtree_gets_stationary_frequencies_in_its_own_order(gene):
    folder, data, fit = gene
    table = np.loadtxt(mpimutsel.export(folder, "iqtree")[0])
    assert list(table[:, 0]) == list(range(1, 31)) and ((table[:, 1:] > 0) & (table[:, 1:] < 1)).all()
    pi = plain.equilibrium(fit.trace["phi"].mean(axis=(0, 1)), np.log(fit.mean["site_profile"].mean(axis=0)[5]))
    expected = [pi[data.code.amino_acid == AMINO_ACIDS.index(x)].sum() for x in "ARNDCQEGHILKMFPSTWYV"]
    np.testing.assert_allclose(table[5, 1:], expected, atol=1e-7)


@pytest.mark.skipif(not shutil.which("iqtree2"), reason="needs IQ-TREE")
def test_iqtree_runs_on_the_export(gene, tmp_path):
    folder, data, _ = gene
    proteins = np.array(list(AMINO_ACIDS))[data.code.amino_acid[data.codons.T]]
    (tmp_path / "a.faa").write_text("".join(f">{t}\n{''.join(x)}\n" for t, x in zip(data.taxa, proteins, strict=True)))
    (tmp_path / "a.tre").write_text(mpimutsel.open_run(folder).tree)
    words = ["iqtree2", "-s", "a.faa", "-te", "a.tre", "-m", "Poisson", "-fs", *mpimutsel.export(folder, "iqtree")]
    log = subprocess.run(words, cwd=tmp_path, check=True, capture_output=True, text=True, timeout=120).stdout
    assert "site-specific state frequency" in log and "BEST SCORE FOUND" in log


def test_tracer_gets_a_file_for_each_chain(gene):
    _, second = (pd.read_csv(file, sep="\t") for file in mpimutsel.export(gene[0], "tracer"))
    assert list(second.iloc[:, 0]) == list(range(81, 101))
    np.testing.assert_allclose(second["phi_C"], gene[2].trace["phi"][1, :, 1])


def test_refusals(gene, tmp_path):
    estimated = made_up.stored(tmp_path / "run", gene[1], made_up.estimate(gene[1], np.full((30, 20), -3.0)))
    (tmp_path / "phydms.csv").write_text("mine")
    for arguments, words in [(("tracer",), "has none"), (("paml",), "formats are"), (("phydms", tmp_path), "exists")]:
        with pytest.raises(mpimutsel.InputError, match=words):
            mpimutsel.export(estimated, *arguments)
    assert (tmp_path / "phydms.csv").read_text() == "mine"
