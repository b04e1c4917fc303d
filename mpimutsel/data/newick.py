"""Finding and parsing the Newick trees in a text."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from mpimutsel.data.limits import check_size
from mpimutsel.data.quoting import QUOTED, unquoted
from mpimutsel.data.user_tree import UserTree
from mpimutsel.data.wording import excerpt
from mpimutsel.errors import InputError

TOKEN = re.compile(rf"[(),:;]|{QUOTED}|[^\s(),:;][^(),:;]*")
PUNCTUATION = frozenset("(),:;")
# PAML's #1 and $1, and HyPhy's {Foreground}.
BRANCH_MARK = re.compile(r"(?:[#$] ?[\d.]+|'[#$] ?[\d.]+'|\{[^{}]*\})$")
DECIMAL_COMMA = re.compile(r":-?\d+,\d+(?:[eE][-+]?\d+)?(?=[,)])")


def split_trees(text: str) -> Iterator[list[str]]:
    """The tokens of each tree in a text without comments. Headings and notes around the trees are passed over."""
    tokens: list[str] = []
    depth = 0
    for found in TOKEN.finditer(text):
        token = found[0]
        if token == ";" and depth:
            break
        if token == ";" or (token == "(" and depth == 0 and tokens[-1:] != [","]):
            # Prose may have parentheses too, but seldom a list inside them.
            if "," in tokens:
                yield tokens
            tokens = []
        if tokens or token == "(":
            depth += (token == "(") - (token == ")")
            tokens.append(token)
    if depth > 0:
        raise InputError("the tree has a '(' that is never closed. Is the file cut short?")
    if depth < 0:
        raise InputError("the tree has a ')' that was never opened.")
    if "," in tokens:
        yield tokens


def parse_tree(tokens: list[str]) -> UserTree:
    """DendroPy is given a number for each label, because it takes some quoted ones for punctuation."""
    from mpimutsel.data.dendropy_reading import read_nodes

    check_size(tokens.count(",") + 1)
    _refuse_decimal_commas("".join(tokens))
    plain, labels = ["("], [""]
    for previous, token in pairwise([*tokens, ";"]):
        if previous == ":" and token in PUNCTUATION:
            plain.append("nan")
        if token in PUNCTUATION:
            if token == ":" and plain[-2:-1] == [":"] and plain[-1] not in PUNCTUATION:
                raise InputError(f"a branch has a second ':' after {excerpt(previous)}. Quote names that hold a colon.")
            plain.append(token)
        elif previous == ":":
            plain.append(_length(token))
        elif label := _label(token, is_tip=previous in "(,"):
            if previous not in PUNCTUATION:
                raise InputError(f"{excerpt(previous)} is followed by {excerpt(label)}. Look for a missing comma.")
            plain.append(str(len(labels)))
            labels.append(label)
    nodes = read_nodes("".join(plain))
    number = {node: place for place, node in enumerate(nodes)}
    return UserTree(
        np.array([number.get(node.parent_node, -1) for node in nodes], np.int32),
        np.array([0] + [node.edge.length for node in nodes[1:]], float),
        tuple(labels[int(node.label or 0)] for node in nodes),
    )


def _refuse_decimal_commas(tree: str) -> None:
    """Otherwise (a:0,5,b:0,25) would be a tree of four tips."""
    lengths = DECIMAL_COMMA.findall(tree)
    if len(lengths) > max(1, tree.count(":") / 2):
        raise InputError(f"branch lengths such as {lengths[0][1:]} have decimal commas. Newick needs points.")


def _unwrapped(token: str) -> str:
    """Some programs wrap lines in the middle of a name or a number."""
    return token.replace("\n", "").strip()


def _length(token: str) -> str:
    word = BRANCH_MARK.sub("", _unwrapped(token))
    try:
        length = np.nan if word in ("", "NA") else float(word)
    except ValueError:
        raise InputError(f"{excerpt(word)} follows a ':', but is no branch length.") from None
    if np.isinf(length):
        raise InputError("the tree has a branch of infinite length.")
    return repr(length)


def _label(token: str, is_tip: bool) -> str:
    word = _unwrapped(token)
    if mark := BRANCH_MARK.search(word):
        before = word[: mark.start()]
        # Glued to a tip, #1 may be part of its name. Matching it to the sequences settles that.
        if not is_tip or before[-1:].isspace() or mark[0][0] == "{":
            word = before.rstrip()
    return unquoted(word)
