"""Calling DendroPy on large or damaged text. Import this late: DendroPy adds to the start-up time."""

import re
import sys
from typing import Any

import dendropy

from mpimutsel.data.text_file import library_errors
from mpimutsel.errors import InputError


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


def read_matrices(text: str, taxa: IndexedTaxa) -> list[Any]:
    return list(_read(dendropy.DataSet, text, "nexus", "a NEXUS alignment", taxa, exclude_trees=True).char_matrices)


def read_trees(text: str, schema: str) -> list[Any]:
    expected = "a NEXUS tree" if schema == "nexus" else "a Newick tree"
    # Without a list of taxa to refer to, a tip that is a number must stay that number.
    lists_taxa = schema == "nexus" and re.search(r"\b(translate|taxlabels)\s", text, re.IGNORECASE)
    return list(_read(dendropy.TreeList, text, schema, expected, IndexedTaxa(), suppress_leaf_node_taxa=not lists_taxa))


def _read(kind: Any, text: str, schema: str, expected: str, taxa: IndexedTaxa, **options: bool) -> Any:
    if schema == "nexus":
        text = _without_endless_loops(text)
    # DendroPy recurses once for each level of a tree.
    usual_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(usual_limit + 2 * text.count("("))
    try:
        with library_errors(expected):
            return kind.get(
                data=text,
                schema=schema,
                taxon_namespace=taxa,
                case_sensitive_taxon_labels=True,
                preserve_underscores=True,
                extract_comment_metadata=False,
                **options,
            )
    finally:
        sys.setrecursionlimit(usual_limit)


def _without_endless_loops(text: str) -> str:
    """DendroPy never returns from a LINK that it does not know, or from some commands that are cut short."""
    if text.count("[") > text.count("]") or text.rfind("[") > text.rfind("]"):
        raise InputError("a comment in [brackets] is never closed. Is the file cut short?")
    return re.sub(r"(?i);(\s*(?:\[[^\]]*\]\s*)*)link\b[^;]*", r";\1", text) + "\n;\nend;\n"
