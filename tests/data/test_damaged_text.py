"""Damaged text gives a result or an InputError, never another exception."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpimutsel.data.profile_table import read_profiles
from mpimutsel.errors import InputError
from mpimutsel.settings import load_settings
from tests.data.forms import FORMS, ROWS, SEEDED, TREE, dataset_of, saved
from tests.data.test_profile_table import table

TREES = [
    TREE,
    "4 1\n(('human':1 #1,mouse[x]:1)90:1,(chicken_01,frog){a}:1);",
    "#NEXUS\nbegin taxa; title x; dimensions ntax=4; taxlabels human mouse chicken_01 frog; end;\n"
    "begin trees; link taxa = x; translate 1 human, 2 mouse;\ntree t = (1,2,(chicken_01,frog));\nend;",
]
SETTINGS = """\
{alignment: a, tree: t, output: o, model: mutsel-sites, omega: gene, genetic_code: 2, time_limit: "1:00",
 penalty: {normal: 10}, priors: papers, mcmc: {chains: 2}, fixed: {phi: [1, 2, 3, 4], branch_lengths: true}}
"""


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        length = draw(st.sampled_from([0, 1, 2, 10, 40, 10_000]))
        text = text[:start] + draw(st.text("\n\t (),:;[]{}'\"#>=.-*&019AJé²\0", max_size=3)) + text[start + length :]
    return text


@pytest.mark.parametrize("form", FORMS)
@SEEDED
@given(data=st.data())
def test_alignments(tmp_path, form, data):
    with suppress(InputError):
        dataset_of(tmp_path, data.draw(damaged(form(ROWS))))


@pytest.mark.parametrize("tree", TREES, ids=["plain", "marked", "nexus"])
@SEEDED
@given(data=st.data())
def test_trees(tmp_path, tree, data):
    with suppress(InputError):
        dataset = dataset_of(tmp_path, tree=data.draw(damaged(tree)))
        dataset.newick(dataset.tree.given_lengths())


@SEEDED
@given(text=damaged(table()))
def test_profile_tables(tmp_path, text):
    with suppress(InputError):
        assert (read_profiles(saved(tmp_path, text), 3) > 0).all()


@SEEDED
@given(text=damaged(SETTINGS))
def test_settings(tmp_path, text):
    with suppress(InputError):
        load_settings(saved(tmp_path, text))
