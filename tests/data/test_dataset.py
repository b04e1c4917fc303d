"""Names, codons and stops, as they reach the data set."""

from dataclasses import replace

import netCDF4
import numpy as np
import pytest

from mpimutsel.data.dataset import MISSING, Dataset
from mpimutsel.data.description import describe
from mpimutsel.data.genetic_code import CODONS
from tests.data.forms import ROWS, TREE, assert_refused, assert_same, dataset_of


def pair(folder, sequence, **options):
    return dataset_of(folder, {"a": sequence, "b": "A" * len(sequence)}, "(a:1,b:1);", **options)


def allowed(dataset, site):
    bits = int(dataset.codon_sets[dataset.codons[site, 0]])
    return [codon for number, codon in enumerate(CODONS) if bits >> number & 1]


def test_names_stay_text(tmp_path):
    names = ("007", "7", "A/swine/Iowa/15/1930", "gi|12|Cote_d'Ivoire", "HG002#1", "Émeu bleu", "x", "X")
    dataset = dataset_of(tmp_path, dict.fromkeys(names, "ATG"), f"({','.join(names)});")
    assert dataset.taxa == names
    assert dataset.newick(np.ones(9)) == (
        "(007:1,7:1,A/swine/Iowa/15/1930:1,'gi|12|Cote_d''Ivoire':1,HG002#1:1,'Émeu bleu':1,x:1,X:1);"
    )


def test_names_match_across_spaces_accents_descriptions_and_marks(tmp_path):
    titles = ["Mus musculus beta globin", "Mus other gene", "e\u0301_1", "rat"]
    dataset = dataset_of(tmp_path, dict.fromkeys(titles, "ATG"), "(rat#1,'\u00e9 1',Mus,Mus_musculus);")
    assert dataset.taxa == ("Mus musculus", "Mus", "e\u0301_1", "rat")
    assert dataset.tree.taxon_node.tolist() == [4, 3, 2, 1]


def test_numbered_tips_are_places_in_the_alignment(tmp_path):
    dataset = dataset_of(tmp_path, tree="(4,3,2,1);")
    assert dataset.tree.taxon_node.tolist() == [4, 3, 2, 1]
    assert "PAML" in dataset.notes[0]


@pytest.mark.parametrize(
    ("alignment", "tree", "words"),
    [
        (ROWS, TREE.replace("mouse", "Mouse"), ["mouse (nearest tip: Mouse)"]),
        (ROWS | {"frogs": ROWS["frog"]}, TREE, ["frogs (nearest tip: frog)"]),
        ({"a gene 1": "ATG", "a gene 2": "ATG"}, "(a,b);", ["1 and 2 are both named a"]),
        ({"a": "ATG", "b": "ATG"}, "(a#1,a#2,b);", ["no tip for 1 sequence: a"]),
        ({"human": "ATG"}, TREE, ["at least 2"]),
        ({"human": "---", "frog": "NNN"}, TREE, ["only gaps"]),
    ],
)
def test_refusals(tmp_path, alignment, tree, words):
    assert_refused(words, dataset_of, tmp_path, alignment, tree)


def test_an_ambiguous_codon_is_the_sense_codons_that_fit(tmp_path):
    dataset = pair(tmp_path, "CGT" + "RAY" + "TA?" + "TGR" + "NNN" + "A-G" + "!TG" + "AAA")
    assert [allowed(dataset, site) for site in range(4)] == [
        ["CGT"],
        ["AAC", "AAT", "GAC", "GAT"],
        ["TAC", "TAT"],
        ["TGG"],
    ]
    assert dataset.codons[3:7, 0].tolist() == [CODONS.index("TGG"), MISSING, MISSING, MISSING]
    assert len(allowed(dataset, 4)) == 61


@pytest.mark.parametrize("ending", ["TAA", "TAR", "TGA------"])
def test_a_final_stop_is_missing(tmp_path, ending):
    dataset = pair(tmp_path, "ATG" + ending)
    assert dataset.codons[1, 0] == MISSING
    assert dataset.notes == ("Read 1 final stop codon as missing.",)


def test_an_inner_stop_is_refused_with_the_ways_out(tmp_path):
    sequence = "---ATGTGAAAA"
    words = ["a has the stop codon TGA at site 3", "2 (Vertebrate Mitochondrial)", "stop_codons: missing"]
    assert_refused(words, pair, tmp_path, sequence)
    assert allowed(pair(tmp_path, sequence, genetic_code=2), 2) == ["TGA"]
    masked = pair(tmp_path, sequence, stop_codons="missing")
    assert masked.codons[2, 0] == MISSING
    assert "1 inner stop" in masked.notes[0]


def test_stops_under_every_code_point_at_the_frame(tmp_path):
    assert_refused(["3 inner stops", "reading frame"], pair, tmp_path, "TAATAGTGAAAA")


def test_codes_with_far_fewer_stops_are_named(tmp_path):
    sequence = "TGA" * 50 + "TAATAGAAA"
    assert_refused(["52 inner stops", "only 2 under 2 (Vertebrate Mitochondrial)"], pair, tmp_path, sequence)


def test_description_tells_what_was_pruned_and_masked(tmp_path):
    rows = {"human": "ATG---AAR", "mouse": "ATG---TAA", "frog": "---------"}
    assert describe(dataset_of(tmp_path, rows)) == [
        "Alignment: 3 taxa, 3 codon sites",
        "Missing data: 6 of 9 codons (66.7%); 1 ambiguous",
        "Genetic code: 1 (Standard)",
        "Tree: 3 branches, total length 1.2",
        "Pruned 1 tip without a sequence from the tree: chicken_01.",
        "Read 1 final stop codon as missing.",
        "Kept 1 sequence without data: frog.",
        "Left 1 site without data out of averages over sites: 2.",
    ]


def test_a_data_set_survives_netcdf(tmp_path):
    dataset = dataset_of(tmp_path, {"é 1": "RAYTAA", "007": "ATGTGA"}, "((é_1:1,x):1,007:2)top;", genetic_code=2)
    with netCDF4.Dataset(tmp_path / "data.nc", "w") as file:
        for name, value in dataset.to_arrays().items():
            if isinstance(value, np.ndarray):
                axes = [file.createDimension(f"{name}{axis}", size).name for axis, size in enumerate(value.shape)]
                file.createVariable(name, value.dtype, axes)[:] = value
            else:
                file.setncattr(name, value)
    with netCDF4.Dataset(tmp_path / "data.nc") as file:
        file.set_auto_mask(False)
        stored = Dataset.from_arrays(file.__dict__ | {name: values[:] for name, values in file.variables.items()})
    assert_same(stored, dataset)
    assert stored.newick(np.array([0, 8])) == "(é_1:4,007:4)top;"


def test_a_data_set_made_from_arrays_writes_its_own_tree(tmp_path):
    dataset = replace(dataset_of(tmp_path), user_tree=None)
    assert dataset.newick(dataset.tree.length) == TREE
    assert replace(pair(tmp_path, "ATG"), user_tree=None).newick(np.array([0, 2])) == "(a:0,b:2);"
