"""The genes of a batch, from file names, patterns and lists."""

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mpimutsel.data.text_file import GZIP_MARK, about_file, read_text
from mpimutsel.driver.inputs import output_folder
from mpimutsel.errors import InputError
from mpimutsel.settings import Settings

PLACEHOLDER = "{gene}"


@dataclass(frozen=True)
class Gene:
    name: str
    alignment: Path
    tree: Path | None = None
    """From a list. It wins over the batch's."""

    def folder(self, batch: Path) -> Path:
        return batch / "genes" / self.name

    def failure_file(self, batch: Path) -> Path:
        return batch / "failures" / f"{self.name}.txt"

    def settings(self, batch: Settings) -> Settings:
        def own(path: Path | None) -> Path | None:
            return path and Path(str(path).replace(PLACEHOLDER, self.name))

        changes = {
            "alignment": self.alignment,
            "tree": self.tree or own(batch.tree),
            "output": self.folder(output_folder(batch)),
            "fixed": batch.fixed.model_copy(update={"profiles": own(batch.fixed.profiles)}),
        }
        return batch.model_copy(update=changes)


def find_genes(patterns: Sequence[Path | str], gene_list: Path | str | None, settings: Settings) -> list[Gene]:
    """Largest first."""
    if settings.alignment:
        raise InputError("alignment: batch would ignore it. Name the alignments with --genes or --list.")
    genes = [_gene(path) for pattern in patterns for path in _matches(str(pattern))]
    genes += _listed(Path(gene_list)) if gene_list else []
    if not genes:
        raise InputError("batch needs alignments. Name them with --genes or --list.")
    by_name: dict[str, Gene] = {}
    for gene in genes:
        if gene.name in ("", ".", "..") or "/" in gene.name or not gene.name.isprintable():
            raise InputError(f"{gene.name!r}, the name of the gene {gene.alignment}, cannot be a folder's name.")
        # Some file systems ignore letter case.
        if (other := by_name.setdefault(gene.name.casefold(), gene)) != gene:
            raise InputError(
                f"{other.alignment} and {gene.alignment} would both be the gene {gene.name}. "
                "Give them names of their own, in the third column of a --list."
            )
        if not (gene.tree or settings.tree):
            raise InputError(f"tree: {gene.alignment} has none. Give it with -t, or in the second column of a --list.")
    return sorted(by_name.values(), key=lambda gene: (-_size(gene.alignment), gene.name))


def part_of(genes: list[Gene], part: int, parts: int) -> list[Gene]:
    """Dealing back and forth gives the parts about equal work."""
    turns = (part - 1, 2 * parts - part)
    return [gene for place, gene in enumerate(genes) if place % (2 * parts) in turns]


def _gene(alignment: Path, tree: Path | None = None, name: str = "") -> Gene:
    return Gene(name or Path(alignment.name.removesuffix(".gz")).stem, alignment.absolute(), tree and tree.absolute())


def _matches(pattern: str) -> list[Path]:
    pattern = os.path.expanduser(pattern)
    if os.path.isdir(pattern):
        raise InputError(f"--genes: {pattern} is a folder. Name its alignments, as in '{Path(pattern, '*.fasta')}'.")
    if paths := [pattern] if os.path.exists(pattern) else glob.glob(pattern, recursive=True):
        return [Path(path) for path in sorted(paths)]
    raise InputError(f"--genes: no file matches {pattern}.")


def _listed(file: Path) -> Iterator[Gene]:
    with about_file(file):
        for number, line in enumerate(read_text(file).split("\n"), 1):
            if not line.strip() or line.startswith("#"):
                continue
            cells = [cell.strip() for cell in line.rstrip().split("\t")]
            if len(cells) > 3 or not cells[0] or line.startswith(">"):
                raise InputError(f"line {number} must hold an alignment's path, then perhaps a tree's and a name.")
            alignment, tree, name = [*cells, "", ""][:3]
            yield _gene(file.parent / alignment, file.parent / tree if tree else None, name)


def _size(path: Path) -> int:
    """In bytes of text. A file that cannot be read fails later, as one gene."""
    try:
        with path.open("rb") as file:
            is_gzipped = file.read(2) == GZIP_MARK
            size = file.seek(-4, os.SEEK_END) + 4
            return max(size, int.from_bytes(file.read(4), "little")) if is_gzipped else size
    except OSError:
        return 0
