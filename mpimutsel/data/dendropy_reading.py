"""Calling DendroPy on large or damaged text. Import this late: DendroPy adds to the start-up time."""

import sys
from typing import Any

import dendropy

from mpimutsel.data.text_file import library_errors


class IndexedTaxa(dendropy.TaxonNamespace):
    """Finds a taxon in constant time, where DendroPy searches a list, and remembers what was asked for."""

    def __init__(self) -> None:
        self.by_label: dict[str, Any] = {}
        self.asked_for: list[str] = []
        super().__init__(is_case_sensitive=True)

    def add_taxon(self, taxon: Any) -> None:
        super().add_taxon(taxon)
        self.by_label[taxon.label] = taxon

    def get_taxon(self, label: str, is_case_sensitive: bool | None = None) -> Any:
        self.asked_for.append(label)
        return self.by_label.get(label)

    def require_taxon(self, label: str, is_case_sensitive: bool | None = None) -> Any:
        return self.get_taxon(label) or self.new_taxon(label)


def read_matrix(nexus: str, taxa: IndexedTaxa) -> Any:
    with library_errors("a NEXUS alignment"):
        return dendropy.DataSet.get(
            data=nexus,
            schema="nexus",
            taxon_namespace=taxa,
            case_sensitive_taxon_labels=True,
            preserve_underscores=True,
        ).char_matrices[0]


def read_nodes(newick: str) -> list[Any]:
    """In preorder."""
    # DendroPy recurses once for each level of a tree.
    usual_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(usual_limit + 2 * newick.count("("))
    try:
        with library_errors("a Newick tree"):
            tree = dendropy.Tree.get(data=newick, schema="newick", suppress_leaf_node_taxa=True)
            return list(tree.preorder_node_iter())
    finally:
        sys.setrecursionlimit(usual_limit)
