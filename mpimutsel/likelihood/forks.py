"""A tree in which every inner node has two children, so that each node has one sibling."""

import numpy as np

from mpimutsel.accelerate.record import Ints, IntTable, Record
from mpimutsel.data.tree import Tree


class Forks(Record):
    """The tips come first, in the order of the taxa. Then come the forks, children before parents, the root last."""

    tips: int
    root: int
    children: IntTable
    parent: Ints
    sibling: Ints
    branch: Ints
    """For each node, its branch in the user's tree. Those that resolve a polytomy have 0, the root's, of length 0."""


def resolve(tree: Tree) -> Forks:
    tips = len(tree.taxon_node)
    children, branch = [[-1, -1]] * tips, np.zeros(2 * tips - 1, np.int64)
    below: list[list[int]] = [[] for _ in range(tree.nodes)]
    for taxon, node in enumerate(tree.taxon_node):
        below[node].append(taxon)
    for node in reversed(range(tree.nodes)):
        top, *others = below[node]
        for other in others:
            children.append([top, other])
            top = len(children) - 1
        branch[top] = node
        if node:
            below[tree.parent[node]].append(top)
    pairs, (parent, sibling) = np.array(children), np.full((2, len(branch)), -1)
    parent[pairs[tips:]], sibling[pairs[tips:]] = np.arange(tips, len(branch))[:, None], pairs[tips:, ::-1]
    return Forks(tips=tips, root=len(branch) - 1, children=pairs, parent=parent, sibling=sibling, branch=branch)
