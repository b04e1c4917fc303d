import gzip
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpimutsel.data import limits
from mpimutsel.data.alignment import read_alignment, write_fasta
from tests.data import forms
from tests.data.forms import FORMS, ROWS, SEEDED, assert_refused, dataset_of, fasta, saved

NAMES = st.text("ACGTabxyz0179_/|é.-", min_size=1, max_size=10)


def rows_of(folder, content):
    alignment = read_alignment(saved(folder, content))
    return dict(zip(alignment.titles, (row.tobytes().decode() for row in alignment.letters), strict=True))


@st.composite
def alignments(draw):
    width = 3 * draw(st.integers(5, 12))
    sequences = st.text("ACGTACGTUNRY?-!", min_size=width, max_size=width)
    return draw(st.dictionaries(NAMES, sequences, min_size=2, max_size=5))


@pytest.mark.parametrize("form", FORMS)
@SEEDED
@given(rows=alignments())
def test_any_form_is_read_back(tmp_path, form, rows):
    assert list(rows_of(tmp_path, form(rows)).items()) == list(rows.items())


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text.replace("\n", " \t\n").rstrip(),
        lambda text: gzip.compress(text.encode()),
    ],
    ids=["windows", "old mac", "stray spaces", "gzip"],
)
def test_how_a_file_was_saved_changes_nothing(tmp_path, form, save):
    assert rows_of(tmp_path, save(form(ROWS))) == ROWS


@pytest.mark.parametrize("form", FORMS)
def test_lower_case_and_rna(tmp_path, form):
    rna = {name: row.lower().replace("t", "u") for name, row in ROWS.items()}
    forms.assert_same(dataset_of(tmp_path, form(rna)), dataset_of(tmp_path))


@pytest.mark.parametrize("form", [fasta, forms.strict_phylip, forms.interleaved_phylip, forms.sequential_paml])
def test_names_with_spaces(tmp_path, form):
    rows = dict(zip(["strain 1", "strain 2", "a cat", "E. coli 12"], ROWS.values(), strict=True))
    assert rows_of(tmp_path, form(rows)) == rows


@pytest.mark.parametrize("marks", ["G 2 15 15\n", "G 2\n" + "1" * 15 + "\n" + "2" * 15 + "\n"])
def test_pamls_gene_marks_are_skipped(tmp_path, marks):
    assert rows_of(tmp_path, forms.relaxed_phylip(ROWS).replace("30\n", "30 G\n" + marks)) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        forms.nexus(ROWS) + "begin sets; charset one = 1 - 9 12-.\\3; taxset a = 1-3; charset both = one one; end;",
        "[it's from (a) program]" + forms.nexus(ROWS).replace("#NEXUS", "#NEXUS [ntax=9; [nested]]"),
        forms.nexus(ROWS).replace("FORMAT DATATYPE=DNA MISSING=N GAP=- ;", ""),
        forms.nexus_with_taxa_block(ROWS).replace("taxlabels human", "taxlabels HUMAN"),
        forms.nexus(ROWS).replace("' ", "'\N{NO-BREAK SPACE}"),
        fasta(ROWS) + forms.TREE,
        fasta(ROWS).replace(">", "\ufeff>"),
        forms.header(ROWS) + fasta(ROWS),
        forms.relaxed_phylip(ROWS).replace("30\n", "30 Beta globin\n") + "// end\nACGTACGTACGT",
        "CLUSTAL\n" + "".join(f"{name}\t{row[:9]} {row[9:]} 30\n" for name, row in ROWS.items()),
    ],
)
def test_what_other_programs_add_changes_nothing(tmp_path, text):
    assert rows_of(tmp_path, text) == ROWS


def test_nexus_chooses_its_own_symbols(tmp_path):
    text = forms.nexus({"a": "ACG", "b": ".0:"}, "MATCHCHAR=:").replace("MISSING=N GAP=-", "MISSING=0 GAP=.")
    assert rows_of(tmp_path, text) == {"a": "ACG", "b": "-?G"}


def test_nexus_sets_become_iupac_letters(tmp_path):
    text = forms.nexus({"a": "ACG", "b": "RYG"}, matrix="a ACG\nb {A G}(CT)G\n")
    assert rows_of(tmp_path, text) == {"a": "ACG", "b": "RYG"}


def test_fasta_dots_are_matches_only_if_no_match_is_spelt_out(tmp_path):
    assert rows_of(tmp_path, fasta(forms.dotted(ROWS))) == ROWS
    assert_refused(["b has '.'", "column 4", "gap"], rows_of, tmp_path, ">a\nATGAAA\n>b\nATG...")


@pytest.mark.parametrize("form", FORMS)
def test_each_form_names_what_is_wrong(tmp_path, form):
    protein = dict.fromkeys(ROWS, "MVHLTPEEKSAVTALWGKVNVDEVGGEALG")
    assert_refused(["amino acids"], rows_of, tmp_path, form(protein))
    assert_refused(["mouse", "'J'", "column 30"], rows_of, tmp_path, form(ROWS | {"mouse": "A" * 29 + "J"}))
    twice = form(ROWS).replace("mouse", "human")
    assert_refused(["human"], rows_of, tmp_path, twice)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (" \n", ["file: the file is empty"]),
        ("CLUSTAL W\n\n", ["no sequences"]),
        (">a\n>b\n", ["no sequences"]),
        (">a\nATG\n>\nATG", ["sequence 2 has no name"]),
        (">a b\nATG\n>a_b\nATG", ["1 and 2", "a_b"]),
        (fasta(ROWS | {"human": "ATG"}), ["human has 3", "mouse has 30"]),
        (">a\nAAA---CCCG\n>b\nAAAGGGC-CC", ["10 columns", "in b", "column 8", "site 3"]),
        (">a\n-AACCCG\n>b\nAAAC-CC", ["in b", "column 5"]),
        (forms.nexus(ROWS).replace("GGTTT", "GG%TT"), ["'%' is no nucleotide", "frog"]),
        (forms.nexus(ROWS, "TRANSPOSE"), ["transposed"]),
        (forms.nexus(ROWS).replace("NCHAR=30", ""), ["nchar"]),
        (forms.interleaved_nexus(ROWS)[:-12], ["30 nucleotides", "frog"]),
        (">a\nAAAC\n>b\nAAAC", ["4 columns", "either end"]),
        (forms.TREE, ["tree"]),
        ("4 1\n" + forms.TREE, ["tree"]),
        (f"#NEXUS\nbegin trees; tree t = {forms.TREE} end;", ["tree"]),
        ("LOCUS  NM_000518", ["not FASTA", "LOCUS"]),
        (fasta(ROWS).encode("utf-16"), ["UTF-8"]),
        (gzip.compress(fasta(ROWS).encode(), mtime=0)[:-12], ["gzip", "cut short"]),
        (forms.strict_phylip(ROWS).replace(" 4 ", " 5 "), ["5 sequences", "are 4"]),
        (forms.strict_phylip(ROWS).replace(" 4 ", " 3 "), ["3 sequences", "frog"]),
        (forms.sequential_paml(ROWS).replace(" 4 ", " 3 "), ["3 sequences", "frog"]),
        (forms.relaxed_phylip(ROWS | {"mouse": "ATG"}), ["30 nucleotides", "'mouse' has 3."]),
        (forms.relaxed_phylip(ROWS) * 2, ["more than one alignment"]),
        ("2 3 P\na  ACG\nb  ACG\n1 1 1", ["patterns"]),
        ("200000 30\n", ["200,000 taxa", "65,000"]),
        ("2 30000000\n", ["10,000,000 codons", "5,000,000"]),
        (forms.nexus(ROWS).replace("NTAX=4", "NTAX=5"), ["5 sequences", "are 4"]),
        (forms.nexus(ROWS | {"mouse": "ATG"}), ["mouse"]),
        (forms.nexus(ROWS) + forms.nexus(ROWS)[7:], ["2 alignments"]),
    ],
)
def test_refusals(tmp_path, content, words):
    assert_refused(words, rows_of, tmp_path, content)


def test_a_file_that_fits_both_layouts_is_not_guessed(tmp_path):
    text = "2 6{}\na\ncat\ntga\nggg\nttt\nccc\n"
    assert_refused(["sequential or interleaved"], rows_of, tmp_path, text.format(""))
    assert rows_of(tmp_path, text.format(" S")) == {"a": "CATTGA", "ggg": "TTTCCC"}
    assert rows_of(tmp_path, text.format(" I")) == {"a": "TGATTT", "cat": "GGGCCC"}


def test_unreadable_paths(tmp_path):
    assert_refused(["absent", "No such file"], read_alignment, tmp_path / "absent")
    assert_refused(["directory"], read_alignment, tmp_path)


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TAXA", 3)
    assert_refused(["4 taxa", "limit of 3"], rows_of, tmp_path, fasta(ROWS))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=2e6))
    assert_refused(["6 MB", "2 MB"], rows_of, tmp_path, fasta({"a": "ACG" * 333_333}))


def test_written_fasta_has_gaps_for_missing_codons(tmp_path):
    write_fasta(tmp_path / "out", ["é 1", "007"], np.array([[14, 0], [64, 63]], np.uint16))
    assert (tmp_path / "out").read_text("utf-8") == ">é 1\nATG---\n>007\nAAATTT\n"
