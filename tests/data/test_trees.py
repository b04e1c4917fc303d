import re
import sys

import dendropy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpimutsel.data.quoting import quoted
from mpimutsel.data.reading import read_tree_alone
from tests.data.forms import ROWS, SEEDED, TREE, assert_refused, assert_same, dataset_of, fasta, saved

NUMBERED = "(1:0.1,2:0.2,(3:0.3,4:0.4):0.5);"
OTHER = "(human,frog,(chicken_01,mouse));"
TRANSLATE = "translate 1 human, 2 'mouse', 3 chicken_01, 4 frog;"


def rewritten(folder, text):
    tree, _, user_tree = read_tree_alone(saved(folder, text))
    return user_tree.newick(tree.length)


@st.composite
def trees(draw):
    """Newick text with any shape, and its tips."""
    tips = draw(st.lists(st.text("abAB07/|é'(:,=", min_size=1, max_size=4), min_size=2, max_size=9, unique=True))
    subtrees = [quoted(tip) for tip in tips]
    while len(subtrees) > 1:
        start = draw(st.integers(0, len(subtrees) - 2))
        joined = slice(start, start + draw(st.integers(2, 3)))
        children = ",".join(f"{child}:{draw(st.integers(0, 99)) / 8:g}" for child in subtrees[joined])
        subtrees[joined] = [f"({children}){draw(st.sampled_from(['', '95', '0.9/100', 'n1']))}"]
    return subtrees[0] + ";", tips


def distances(text, names):
    # DendroPy takes a quoted punctuation mark for the mark itself.
    text = re.sub(r"'(?:[^']|'')*'", lambda label: "'_" + label[0][1:], text)
    names = [name if quoted(name) == name else "_" + name for name in names]
    taxa = dendropy.TaxonNamespace(is_case_sensitive=True)
    tree = dendropy.Tree.get(data=text, schema="newick", taxon_namespace=taxa, case_sensitive_taxon_labels=True)
    matrix = tree.phylogenetic_distance_matrix()
    return [[matrix(taxa.get_taxon(one), taxa.get_taxon(other)) for one in names] for other in names]


@SEEDED
@given(tree=trees(), form=st.sampled_from(["{}", "#NEXUS\nbegin trees;\ntree t = [&U] {}\nend;", " 9 1\n{}\nnotes"]))
def test_a_tree_is_written_as_it_was_read(tmp_path, tree, form):
    assert rewritten(tmp_path, form.format(tree[0])) == tree[0]


@SEEDED
@given(tree=trees(), data=st.data())
def test_pruning_and_unrooting_keep_the_distances(tmp_path, tree, data):
    text, tips = tree
    names = data.draw(st.lists(st.sampled_from(tips), min_size=2, unique=True))
    dataset = dataset_of(tmp_path, dict.fromkeys(names, "ATG"), text)
    parent, length = dataset.tree.parent, dataset.tree.length

    paths = [[0]]
    for node in range(1, len(parent)):
        assert parent[node] in paths[-1], "not preorder"
        paths.append([*paths[parent[node]], node])
    branches = np.bincount(parent[1:], minlength=len(parent)) + (parent >= 0)
    assert 2 not in branches
    assert sorted(dataset.tree.taxon_node) == list(np.flatnonzero(branches == 1))

    ends = [set(paths[node]) for node in dataset.tree.taxon_node]
    expected = distances(text, names)
    np.testing.assert_allclose([[length[list(one ^ other)].sum() for one in ends] for other in ends], expected)
    np.testing.assert_allclose(distances(dataset.newick(length), names), expected)


@pytest.mark.parametrize(
    "text",
    [
        "[&U] (human:0.1[&&NHX:S=x],mouse[it's; (odd]:2e-1,(chicken_01:[&r=1]0.3,frog:0.4):0.5):0.7",
        "4 1\n\n(human #1: 0.1, mouse: 0.2 #2,\n (chicken_01: 0.3, frog: 0.4) $1 : 0.5);\n\nFrom Smith (1997).",
        "(human{Test}:0.1,'mouse' #1:0.2,(chicken_01:0.3,\"frog\":0.4)'#1':0.5{Test});",
        "(hum\nan:0.\n1,mouse:0.2,(chicken_01:0.3,frog:0.4):0.5);",
        "((human:0.1,mouse:0.2,((chicken_01:0.3,frog:0.4):0.25):0.25):9);",
        f"#nexus\nbegin trees;\n{TRANSLATE}\ntree STATE_0 [&lnP=-1] = [&R] {NUMBERED.replace('1:', '1{Test}:')}\nend;",
        f"#NEXUS\nbegin taxa; dimensions ntax=4; taxlabels {' '.join(ROWS)}; end; begin trees; tree t={NUMBERED} end;",
        TREE.replace(":0.3", "[&rate=[1,2],set={1,2}]:0.3").replace(";", ":NA;"),
        f"#NEXUS\n[\ntree old = (a,b\n]\nbegin trees; utree a = {TREE} tree b = {TREE} endblock;",
        f"2\n{TREE.replace('human', 'human #1')} /* one */\n{TREE.replace('frog', 'frog #1')}",
        fasta(ROWS) + TREE,
        TREE + "  / this is ((H,M...",
    ],
)
def test_dialects_give_the_same_data(tmp_path, text):
    assert_same(dataset_of(tmp_path, tree=text), dataset_of(tmp_path))


def test_pamls_count_of_trees_says_where_its_notes_start(tmp_path):
    dataset = dataset_of(tmp_path, tree=f" 4 1\n{TREE}\n// end of file\n{OTHER}\n((a,b;")
    assert dataset.newick(dataset.tree.length) == TREE
    assert "passed over the rest" in dataset.notes[0]
    assert_refused(["2 trees"], dataset_of, tmp_path, tree=f" 4 2\n{TREE}\n{OTHER}")


def test_a_two_way_root_is_one_branch_shared_as_the_user_shared_it(tmp_path):
    dataset = dataset_of(tmp_path, tree="(human:1,(mouse:1,(chicken_01:1,frog:1)90:1)x:3)top;")
    assert dataset.tree.length.tolist() == [0, 4, 1, 1, 1, 1]
    assert dataset.newick(np.array([0, 8, 2, 3, 4, 5])) == "(human:2,(mouse:2,(chicken_01:4,frog:5)90:3)x:6)top;"


def test_a_root_without_lengths_is_put_halfway(tmp_path):
    dataset = dataset_of(tmp_path, {"a": "ATG", "b": "ATG"}, "(a,b);")
    assert dataset.newick(np.array([0, 3])) == "(a:1.5,b:1.5);"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TREE.replace(":0.2", ""), ["no length", "mouse"]),
        (TREE.replace("0.2", ""), ["no length", "mouse"]),
        (TREE.replace("0.5", "-0.5"), ["negative", "ancestor of chicken_01 and frog"]),
    ],
)
def test_odd_lengths_are_refused_only_where_they_are_used(tmp_path, text, words):
    assert_refused(words, dataset_of(tmp_path, tree=text).tree.given_lengths)


@pytest.mark.parametrize("form", ["{}", "#NEXUS\nbegin trees; translate 0 zero; tree t = {} end;"])
def test_a_ladder_of_20000_tips(tmp_path, form):
    text = "(" * 19_999 + "t:1" + "".join(f",t{tip}:1):1" for tip in range(19_999))[:-2] + ";"
    limit = sys.getrecursionlimit()
    assert rewritten(tmp_path, form.format(text)) == text
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TREE[:-9], ["gene.tre", "cut short"]),
        (TREE.replace(";", ");"), ["never opened"]),
        (TREE * 2 + OTHER, ["3 trees"]),
        (f"#NEXUS\nbegin trees;\ntree a = {TREE}\ntree b = {OTHER}\nend;", ["2 trees"]),
        ("#NEXUS\nbegin taxa; dimensions ntax=2; taxlabels a", ["no tree"]),
        ("#NEXUS\nbegin taxa; dimensions ntax=2; taxlabels a [b", ["never closed"]),
        ("#NEXUS\nbegin trees; link trees = x; end;", ["no tree"]),
        (TREE.replace("frog", "human"), ["tips 1 and 4", "human"]),
        (TREE.replace("0.1", "0,1").replace("0.2", "0,2").replace("0.3", "0,1"), ["0,1", "decimal commas"]),
        (TREE.replace("0.5", "0.5:95"), ["second ':'"]),
        (TREE.replace("mouse", "'mouse' rat"), ["missing comma"]),
        (TREE + TREE.replace("0.1", "9"), ["2 trees"]),
        ("(" + "a," * 100_000 + "b);", ["100,001 taxa"]),
        (TREE.replace(",", ",,", 1), ["tip 2 has no name"]),
        (TREE.replace("0.3", "long"), ["long"]),
        (TREE.replace("0.3", "inf"), ["infinite"]),
        ("(human);", ["2 tips"]),
        (">human (a primate)\nATG", ["alignment"]),
        ("human mouse", ["no tree", "Newick"]),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_refusals(tmp_path, text, words):
    assert_refused(words, dataset_of, tmp_path, tree=text)
