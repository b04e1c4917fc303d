"""The forms of one alignment and tree that users bring, and the published data sets."""

import csv

import pytest

from mpimutsel.data.reading import read_dataset
from mpimutsel.errors import InputError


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
