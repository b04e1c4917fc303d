import numpy as np
import pytest
from Bio.SeqUtils import seq3

from mpimutsel.data.empirical_profiles import empirical_profiles
from mpimutsel.data.genetic_code import AMINO_ACIDS
from mpimutsel.data.omega_table import read_site_omega
from mpimutsel.data.profile_table import read_profiles
from tests.data.forms import assert_refused, saved

PROFILES = np.random.default_rng(1).dirichlet(np.ones(20), 3)


def table(profiles=PROFILES, delimiter="\t", titles=AMINO_ACIDS, sites="123"):
    rows = [["site", *titles], *([site, *map(str, row)] for site, row in zip(sites, profiles, strict=True))]
    return "".join(delimiter.join(row) + "\n" for row in rows)


TABLES = {
    "tabs": table(),
    "commas": table(delimiter=", "),
    "spaces": table(delimiter="  "),
    "semicolons and decimal commas": table(delimiter=";").replace(".", ","),
    "another order and case": table(PROFILES[:, ::-1], titles=AMINO_ACIDS[::-1].lower()),
    "three letters": table(titles=[seq3(letter) for letter in AMINO_ACIDS]),
    "dms_tools": "# " + table(delimiter=" ", titles=[f"PI_{x}" for x in AMINO_ACIDS]).replace("site", "POSITION"),
    "rows out of order": table(PROFILES[[2, 0, 1]], sites="312"),
    "rounded sums": table(PROFILES * 1.02),
    "title and empty rows": "My scan\n\n" + table(delimiter=",").replace("\n", ",\r\n,,\r\n"),
    "BayesCode's count for a header": "3\n" + table().partition("\n")[2],
    "PhyloBayes-MPI's .aap": "3\t20\n" + "".join("".join(f"{x}\t" for x in row) + "\n" for row in PROFILES),
    "R's row names": table(PROFILES[[2, 0, 1]], sites="312").removeprefix("site\t"),
    "a column for stops": table(np.c_[PROFILES * 0.8, [0.2] * 3], titles=AMINO_ACIDS + "*"),
    "no site column": "".join(line.partition("\t")[2] + "\n" for line in table().splitlines()),
}


@pytest.mark.parametrize("form", TABLES)
def test_forms(tmp_path, form):
    np.testing.assert_allclose(read_profiles(saved(tmp_path, TABLES[form]), 3), PROFILES, rtol=1e-12)


def test_zeros_are_floored(tmp_path):
    profiles = read_profiles(saved(tmp_path, table(np.eye(20)[:3])), 3)
    np.testing.assert_allclose(profiles, np.maximum(np.eye(20)[:3], 1e-12))


def test_components_may_have_names(tmp_path):
    path = saved(tmp_path, table(sites=["small", "polar", "aromatic"]))
    np.testing.assert_allclose(read_profiles(path, None), PROFILES)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (table(PROFILES[:2], sites="12"), ["2 rows", "3 sites"]),
        (table(sites="012"), ["no row for site 3"]),
        (table().replace("W", "X"), ["No column was found for W."]),
        (table(PROFILES[:, [*range(20), 0]], titles=AMINO_ACIDS + "a"), ["more than one column for A"]),
        (table().replace(str(PROFILES[1, 2]), "NA"), ["line 3", "'NA' for D"]),
        (table(np.log(PROFILES)), ["line 2", "from 0 up"]),
        (table(PROFILES * 100), ["line 2", "sums to 100"]),
        (table()[:-50], ["line 4", "header has 21"]),
        (table().splitlines()[0], ["no rows"]),
    ],
)
def test_refusals(tmp_path, text, words):
    assert_refused(words, read_profiles, saved(tmp_path, text), 3)


def test_site_omegas_are_read_from_the_same_kinds_of_table(tmp_path):
    assert read_site_omega(saved(tmp_path, "Site;Omega\n2;1,5\n1;0\n")).tolist() == [0, 1.5]
    assert_refused(["line 3", "'-1'"], read_site_omega, saved(tmp_path, "omega\n1\n-1\n"))


@pytest.mark.parametrize("size", [20, 40, 60])
def test_published_mixtures_have_their_size(size):
    assert np.unique(empirical_profiles(f"C{size}"), axis=0).shape == (size, 20)


def test_published_figures_are_in_our_order():
    first = dict(zip(AMINO_ACIDS, empirical_profiles("C20")[0], strict=True))
    assert (first["R"], first["S"], first["V"]) == pytest.approx((0.0171943793, 0.3178152357, 0.0179753220))
