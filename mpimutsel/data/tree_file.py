"""Reading Newick and NEXUS trees."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from mpimutsel.data.limits import check_size
from mpimutsel.data.names import refuse_repeats
from mpimutsel.data.nexus import is_nexus
from mpimutsel.data.text_file import about_file, read_text
from mpimutsel.data.user_tree import UserTree, quoted
from mpimutsel.data.wording import excerpt
from mpimutsel.errors import InputError

# A quote mark opens a label only at the label's start: Cote_d'Ivoire needs none.
TOKEN = re.compile(r"""\s+|\[[^\]]*\]|'(?:[^']|'')*'|"[^"]*"|[(),:;]|[^(),:;\[]+|\[""")
# PAML's #1 and $1, and HyPhy's {Foreground}.
BRANCH_MARK = re.compile(r"(?:[#$] ?[\d.]+|'[#$][\d.]+'|\{[^{}]*\})$")
NEXUS_TREE = re.compile(r"(?im)^([ \t]*tree\s(?:\[[^\]]*\]|[^=;\[])*+=)((?:'[^'\n]*'|\[[^\]]*\]|[^;])*+;?)")


def read_tree(path: Path) -> UserTree:
    """The one tree in a file, with all its tips."""
    with about_file(path):
        tree = _parse(read_text(path))
        names = [tree.labels[tip] for tip in tree.tips]
        check_size(len(names))
        if "" in names:
            raise InputError(f"tip {names.index('') + 1} has no name. Look for a stray comma.")
        if len(names) < 2:
            raise InputError("the tree needs at least 2 tips.")
        refuse_repeats(names, "tip")
        return tree


def _refuse_unless_one(trees: int) -> None:
    if trees == 0:
        raise InputError("holds no tree.")
    if trees > 1:
        raise InputError(f"holds {trees} trees. The topology is fixed, so give a file with just one.")


def _plain_newick(text: str) -> str:
    """The tree without what DendroPy stumbles on: a heading, notes after it, branch marks, bare spaces."""
    if text.lstrip().startswith(">"):
        raise InputError("this looks like an alignment, not a tree. Were the two files swapped?")
    trees: list[list[str]] = []
    depth, inside = 0, False
    for token in TOKEN.findall(text):
        if token.isspace() or (token[0] == "[" and token != "["):
            continue
        if token == "(" and depth == 0 and not (inside and trees[-1][-1] == ","):
            trees.append([])
            inside = True
        depth += (token == "(") - (token == ")" and inside)
        if token == ";":
            inside = False
            if depth:
                break
        elif inside and (plain := _plain_token(token, trees[-1][-1] if trees[-1] else "")):
            trees[-1].append(plain)
    if depth:
        fault = "never closed. Is the file cut short?" if depth > 0 else "closed but never opened."
        raise InputError(f"the tree has {abs(depth)} parentheses that are {fault}")
    # Prose around a tree may have parentheses too, but seldom a list inside them.
    trees = [tokens for tokens in trees if "," in tokens] or trees[:1]
    if not trees:
        raise InputError(f"holds no Newick or NEXUS tree. It starts with {excerpt(text.lstrip())}.")
    _refuse_unless_one(len(trees))
    return "".join(trees[0]) + ";"


def _plain_token(token: str, previous: str) -> str:
    if token in "(),:[" or token[0] == "'":
        is_mark = previous not in "(," and BRANCH_MARK.fullmatch(token.strip())
        return "" if is_mark else token
    if token[0] == '"':
        return quoted(token.strip('"'))
    # Some programs wrap lines in the middle of a name or a number.
    word = token.replace("\n", "").strip()
    if mark := BRANCH_MARK.search(word):
        before = word[: mark.start()]
        # Glued to a tip, #1 may be part of its name. Matching it to the sequences settles that.
        if previous not in "(," or before[-1:].isspace() or mark[0][0] == "{":
            word = before.rstrip()
    return quoted(word)


def _parse(text: str) -> UserTree:
    from mpimutsel.data.dendropy_reading import read_trees

    if is_nexus(text):
        trees = read_trees(NEXUS_TREE.sub(lambda command: command[1] + _plain_newick(command[2]), text), "nexus")
    else:
        trees = read_trees(_plain_newick(text), "newick")
    _refuse_unless_one(len(trees))
    return _as_arrays(list(trees[0].preorder_node_iter()))


def _as_arrays(nodes: list[Any]) -> UserTree:
    number = {node: place for place, node in enumerate(nodes)}
    length = np.array([0] + [node.edge.length for node in nodes[1:]], float)
    if np.isinf(length).any():
        raise InputError("the tree has a branch of infinite length.")
    return UserTree(
        np.array([number.get(node.parent_node, -1) for node in nodes], np.int32),
        length,
        tuple((node.taxon.label if node.taxon else node.label) or "" for node in nodes),
    )
