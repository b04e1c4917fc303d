import json

import numpy as np
import pandas as pd
import pytest

import mpimutsel
from mpimutsel.data.genetic_code import AMINO_ACIDS
from mpimutsel.data.reading import read_dataset
from tests import plain
from tests.launching import TREE
from tests.results import made_up


def truth(alignment, name):
    return pd.read_csv(alignment.with_suffix(f".truth.{name}.tsv"), sep="\t", index_col=0)


@pytest.fixture
def values(tmp_path):
    (tmp_path / "gene.tre").write_text(TREE)
    fixed = {"fixed.rho": plain.RHO.tolist(), "fixed.phi": plain.PHI.tolist()}
    return {"tree": tmp_path / "gene.tre", "output": tmp_path / "made", "seed": 1, **fixed}


def test_from_values_with_a_profile_and_an_omega_for_each_site(values, tmp_path):
    profiles = pd.DataFrame(1 / 20, pd.RangeIndex(1, 201, name="site"), list(AMINO_ACIDS))
    profiles.loc[1] = np.where(np.arange(20) == 18, 1, 1e-12)
    profiles.iloc[::-1].to_csv(tmp_path / "profiles.tsv", sep="\t")
    pd.DataFrame({"omega": np.repeat([0.01, 5], 100)}, profiles.index).to_csv(tmp_path / "omega.tsv", sep="\t")
    values |= {"fixed.profiles": tmp_path / "profiles.tsv", "omega": "site"}
    first, second = mpimutsel.simulate(**values, simulate={"replicates": 2, "site_omega": tmp_path / "omega.tsv"})
    assert first.read_text() != second.read_text() and first.read_text().count("\nTGG") >= 5
    np.testing.assert_allclose(truth(first, "site_profiles"), profiles, rtol=1e-6)
    counts = truth(first, "sites").groupby("omega")["nonsynonymous_substitutions"].mean()
    assert counts[0.01] < 0.1 and 5 < counts[5] < 9
    data = read_dataset(first, first.with_suffix(".truth.nwk"))
    assert data.sites == 200 and data.tree.length.sum() == pytest.approx(2)


def test_from_a_run_each_replicate_has_a_draw_of_its_own(tmp_path):
    data, log_profiles = made_up.small_gene()
    fit = made_up.posterior(data, log_profiles, draws=1)
    run = made_up.stored(tmp_path / "run", data, fit)
    made = mpimutsel.simulate(from_run=run, output=tmp_path / "made", simulate={"replicates": 2})
    for chain, alignment in enumerate(made):
        drawn = fit.sample["site_log_profile"][chain, 0].astype(float)
        np.testing.assert_allclose(truth(alignment, "site_profiles"), np.exp(drawn), rtol=1e-5)
        stated = json.loads(alignment.with_suffix(".truth.json").read_text())["parameters"]
        assert stated["tree_length"] == pytest.approx(fit.trace["tree_length"][chain, 0])

        perfect = made_up.estimate(simulated := read_dataset(alignment, alignment.with_suffix(".truth.nwk")), drawn)
        perfect.trace |= {name: fit.trace[name][chain, None] for name in ("rho", "phi")}
        expected = mpimutsel.open_run(made_up.stored(tmp_path / str(chain), simulated, perfect)).selection()
        np.testing.assert_allclose(truth(alignment, "selection"), expected, atol=1e-8)
    with pytest.raises(mpimutsel.InputError, match="model would be ignored"):
        mpimutsel.simulate(from_run=run, output=tmp_path / "other", model="mg")


def test_a_seed_repeats_and_nothing_is_overwritten(values, tmp_path):
    values |= {"model": "mg", "simulate.sites": 20}
    (first,), (again,) = mpimutsel.simulate(**values), mpimutsel.simulate(**values | {"output": tmp_path / "again"})
    assert first.read_text() == again.read_text()
    with pytest.raises(mpimutsel.InputError, match="holds other files"):
        mpimutsel.simulate(**values)


@pytest.mark.parametrize(
    ("more", "words"),
    [({"model": "mg"}, "--sites"), ({}, "fixed.profiles"), ({"model": "mg-ns", "simulate.sites": 5}, "fixed.omega")],
)
def test_missing_values_are_named(values, more, words):
    with pytest.raises(mpimutsel.InputError, match=words):
        mpimutsel.simulate(**values | more)
