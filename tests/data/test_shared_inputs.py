"""The forms of one alignment and tree that users bring, and the published data sets."""

import csv
from pathlib import Path

import pytest

from mpimutsel.data.reading import read_dataset
from mpimutsel.errors import InputError
from tests.data.forms import saved

PAML_EXAMPLES = Path("/usr/lib/paml/data")


def read_cases(shared):
    with open(shared / "inputs" / "cases.tsv") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_refusals_hold_their_words(shared):
    for case in read_cases(shared):
        files = shared / "inputs" / case["alignment"], shared / "inputs" / case["tree"]
        if not case["outcome"].startswith("refused:"):
            assert len(read_dataset(*files).taxa) == 6
            continue
        with pytest.raises(InputError) as refusal:
            read_dataset(*files)
        for word in case["outcome"].split()[1:]:
            assert word.lower() in str(refusal.value).lower(), case


@pytest.mark.parametrize(
    ("name", "code", "shape"),
    [("globin", 1, (144, 17)), ("samhd1", 1, (543, 67)), ("pb2", 1, (759, 401)), ("mito", 2, (3598, 244))],
)
def test_published_data_are_read_as_they_are(shared, name, code, shape):
    stops = "missing" if name == "mito" else "refuse"
    dataset = read_dataset(shared / "data" / f"{name}.phy", shared / "data" / f"{name}.tre", code, stops)
    assert dataset.codons.shape == shape
    assert dataset.tree.given_lengths().sum() > 0


@pytest.mark.skipif(not PAML_EXAMPLES.is_dir(), reason="needs Debian's package paml")
def test_pamls_examples_are_read_as_they_are(tmp_path):
    lysozyme = read_dataset(PAML_EXAMPLES / "lysozymeSmall.nuc", PAML_EXAMPLES / "lysozymeSmall.trees")
    assert (lysozyme.codons.shape, lysozyme.taxa[2]) == ((130, 7), "Cgu/Can_colobus")
    globin = read_dataset(PAML_EXAMPLES / "abglobin.nuc", saved(tmp_path, "((1,2),3,(4,5));"))
    assert (globin.codons.shape, globin.taxa[1]) == ((285, 5), "goat-cow")
