"""Reading the one tree of a Newick or NEXUS file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from mpimutsel.data.names import refuse_repeats
from mpimutsel.data.newick import BRANCH_MARK, parse_tree, split_trees
from mpimutsel.data.nexus import commands, is_nexus, words
from mpimutsel.data.quoting import QUOTED, unquoted, without_comments
from mpimutsel.data.text_file import about_file, read_text
from mpimutsel.data.user_tree import UserTree
from mpimutsel.data.wording import counted, excerpt
from mpimutsel.errors import InputError

TREE_LINE = re.compile(r"\n[ \t]*\(")
"""Where a tree starts below an alignment, as in HyPhy's files."""
PAML_COUNT = re.compile(r"\s*(?:\d+[ \t]+)?([1-9]\d{0,8})\s+\(")
"""In PAML's files, whatever follows the stated number of trees is a note."""
PAML_REMARK = re.compile(r";[ \t]*/.*")
TRANSLATION = re.compile(rf"([^\s,]+)\s+({QUOTED}|[^,]+)")

Statement = tuple[list[str], dict[str, str]]
"""A tree's tokens, and the names that its tips' labels stand for."""


def read_tree(path: Path) -> UserTree:
    """The one tree in a file, with all its tips. The file may repeat it, with other inner labels or branch marks."""
    with about_file(path):
        text = read_text(path)
        statements = _nexus_trees(text) if is_nexus(text) else _newick_trees(text)
        notes = []
        if (header := PAML_COUNT.match(text)) and text.count(";") > (stated := int(header[1])):
            statements = islice(statements, stated)
            notes.append(f"Read {counted(stated, 'tree')}, as the file's first line says, and passed over the rest.")
        if not (first := next(statements, None)):
            raise InputError(
                f"holds no tree of 2 tips or more, in Newick or NEXUS. It starts with {excerpt(text.strip())}."
            )
        tree = _tree(*first)
        for count, other in enumerate(statements, 2):
            if not _are_same(tree, _tree(*other)):
                count += sum(1 for _ in statements)
                raise InputError(f"holds {count} trees. The topology is fixed, so give a file with just one.")
        names = _tip_names(tree)
        if "" in names:
            raise InputError(f"tip {names.index('') + 1} has no name. Look for a stray comma.")
        refuse_repeats(names, "tip")
        return replace(tree, notes=tuple(notes))


def _newick_trees(text: str) -> Iterator[Statement]:
    if text.lstrip().startswith(">"):
        if not (start := TREE_LINE.search(text)):
            raise InputError("this looks like an alignment, not a tree. Were the two files swapped?")
        text = text[start.start() :]
    return ((tokens, {}) for tokens in split_trees(PAML_REMARK.sub(";", without_comments(text))))


def _nexus_trees(text: str) -> Iterator[Statement]:
    names: dict[str, str] = {}
    for command, rest in commands(text, "taxa", "trees"):
        if command == "taxlabels":
            labels = words(rest)
            names = {str(number): label for number, label in enumerate(labels, 1)} | {label: label for label in labels}
        elif command == "translate":
            names = {unquoted(key): unquoted(name.strip()) for key, name in TRANSLATION.findall(rest)}
        elif command in ("tree", "utree"):
            yield from ((tokens, names) for tokens in split_trees(rest.partition("=")[2]))


def _tree(tokens: list[str], names: dict[str, str]) -> UserTree:
    tree = parse_tree(tokens)
    labels = list(tree.labels)
    for tip in tree.tips:
        label = labels[tip]
        labels[tip] = names.get(label) or names.get(BRANCH_MARK.sub("", label), label)
    return replace(tree, labels=tuple(labels))


def _tip_names(tree: UserTree) -> list[str]:
    return [tree.labels[tip] for tip in tree.tips]


def _are_same(one: UserTree, other: UserTree) -> bool:
    return (
        np.array_equal(one.parent, other.parent)
        and np.array_equal(one.length, other.length, equal_nan=True)
        and _tip_names(one) == _tip_names(other)
    )
