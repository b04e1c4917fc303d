"""A tree with the user's rooting and labels, and its relation to the unrooted tree that is fitted."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from mpimutsel.data.quoting import quoted
from mpimutsel.data.tree import Tree


@dataclass(frozen=True, eq=False)
class UserTree:
    """Nodes in preorder, with `parent` and `length` as in Tree. The root may have two children."""

    parent: np.ndarray
    length: np.ndarray
    labels: tuple[str, ...]
    """For each node; empty where it has none."""
    notes: tuple[str, ...] = ()
    """Lines for the log, about the tree's file."""

    @classmethod
    def from_tree(cls, tree: Tree, taxa: Sequence[str]) -> "UserTree":
        names = dict(zip(tree.taxon_node.tolist(), taxa, strict=True))
        labels = tuple(names.get(node, "") for node in range(tree.nodes))
        if tree.nodes == 2:
            return cls(np.array([-1, 0, 0], np.int32), np.append(0, tree.length), ("", *labels))
        return cls(tree.parent, tree.length, labels)

    @property
    def tips(self) -> list[int]:
        return list(np.setdiff1d(np.arange(len(self.parent)), self.parent).tolist())

    def pruned(self, tips: Collection[int]) -> tuple["UserTree", dict[int, int]]:
        """The tree of these tips, with branches joined across one-child nodes, and each node's new number."""
        parent, length = self.parent.tolist(), self.length.tolist()
        wanted = set(tips)
        children = [0] * len(parent)
        for node in range(len(parent) - 1, 0, -1):
            children[parent[node]] += node in wanted or children[node] > 0
        number = {-1: -1}
        for node, above in enumerate(parent):
            if above not in number:
                parent[node] = parent[above]
                length[node] += length[above]
            if node in wanted or children[node] > 1:
                number[node] = len(number) - 1
        kept = list(number)[1:]
        tree = UserTree(
            np.array([number[parent[node]] for node in kept], np.int32),
            np.array([0.0] + [length[node] for node in kept[1:]]),
            tuple(self.labels[node] for node in kept),
        )
        return tree, number

    def unrooted(self, taxon_tips: Sequence[int], taxa: tuple[str, ...]) -> Tree:
        """The tree that is fitted, from a pruned one. `taxon_tips` holds each taxon's node here."""
        node = self._unrooted_nodes()
        parent, length = self.parent.copy(), self.length.copy()
        if halves := self._root_halves():
            root, other = halves
            parent[other] = root
            length[other] += length[root]
        order = np.argsort(node)[1 if halves else 0 :]
        tree = Tree(node[parent[order]], length[order], node[list(taxon_tips)], taxa)
        tree.parent[0], tree.length[0] = -1, 0
        return tree

    def own_lengths(self, lengths: np.ndarray) -> np.ndarray:
        """A length for each node here, from one for each node of the unrooted tree."""
        length = np.asarray(lengths, float)[self._unrooted_nodes()]
        if halves := self._root_halves():
            given = self.length[halves].clip(min=0)
            length[halves] = length[halves[1]] * (given / given.sum() if given.sum() > 0 else 0.5)
        return length

    def newick(self, lengths: np.ndarray) -> str:
        """This tree, with one length for each node of the unrooted one."""
        length = self.own_lengths(lengths)
        parent = [*self.parent.tolist(), -1]
        parts = []
        for node in range(len(self.labels)):
            following = parent[node + 1]
            if following == node:
                parts.append("(")
                continue
            closing = node
            while closing > 0:
                parts.append(f"{quoted(self.labels[closing])}:{length[closing]:.10g}")
                closing = parent[closing]
                if closing == following:
                    parts.append(",")
                    break
                parts.append(")")
        return "".join(parts) + quoted(self.labels[0]) + ";"

    def _root_halves(self) -> list[int]:
        """The children of a two-way root: the one that takes its place (an inner node if any), then the other."""
        children = np.flatnonzero(self.parent == 0).tolist()
        if len(children) != 2:
            return []
        return [2, 1] if children == [1, 2] and len(self.parent) > 3 else list(children)

    def _unrooted_nodes(self) -> np.ndarray:
        """Each node's number in the unrooted tree; -1 for a two-way root."""
        node = np.arange(len(self.parent), dtype=np.int32)
        if halves := self._root_halves():
            node -= 1
            if halves[0] == 2:
                node[1:3] = 1, 0
        return node
