"""Writers of the forms that alignments come in, and small helpers for the tests of readers."""

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from mpimutsel.data.reading import read_dataset
from mpimutsel.errors import InputError

SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))

ROWS = {
    "human": "ATGGTGCACCTGACTCCTGAGGAGAAGTCT",
    "mouse": "ATGGTGCACCTGACTGATGCTGAGAAGGCT",
    "chicken_01": "ATGGTGCACTGGACTGCTGAGGAGAAGCAG",
    "frog": "ATGGGTTTGACAGCACATGATCGTCAGCTG",
}
TREE = "(human:0.1,mouse:0.2,(chicken_01:0.3,frog:0.4):0.5);"


def pieces(sequence, size):
    return [sequence[start : start + size] for start in range(0, len(sequence), size)]


def first(rows):
    return next(iter(rows.values()))


def header(rows, options=""):
    return f" {len(rows)} {len(first(rows))}{options}\n"


def dotted(rows):
    return {
        name: "".join("." if place and a == b else a for a, b in zip(sequence, first(rows), strict=True))
        for place, (name, sequence) in enumerate(rows.items())
    }


def blocks(rows, first_label, later_label, size=12):
    text = ""
    for start in range(0, len(first(rows)), size):
        label = later_label if start else first_label
        text += "".join(f"{label(name)}{sequence[start : start + size]}\n" for name, sequence in rows.items()) + "\n"
    return text


def padded(name):
    return f"{name:<30} "


def fasta(rows):
    return "".join(f">{name}\n{sequence}\n" for name, sequence in rows.items())


def wrapped_fasta(rows):
    return ";a comment\n\n" + fasta({name: "\n".join(pieces(row, 7)) + "\n" for name, row in rows.items()})


def relaxed_phylip(rows):
    return header(rows) + "".join(f"{name} {' '.join(pieces(row, 3))}\n" for name, row in rows.items())


def strict_phylip(rows):
    return header(rows) + "".join(f"{name:<10}{row}\n" for name, row in rows.items())


def interleaved_phylip(rows):
    return header(rows) + blocks(rows, padded, lambda name: " " * 10)


def phylip_with_names_in_each_block(rows):
    return header(rows, " I") + blocks(rows, padded, padded)


def sequential_paml(rows):
    records = (f"{name}\n" + "\n".join(pieces(row, 12)) + f"  {len(row)}\n\n" for name, row in dotted(rows).items())
    return header(rows, " S") + "".join(records) + "Notes may follow the data.\n"


def interleaved_paml(rows):
    numbered = (
        f"{start + 1}\n" + "".join(f"{row[start : start + 12]}\n" for row in dotted(rows).values())
        for start in range(0, len(first(rows)), 12)
    )
    return header(rows, " I") + "\n".join(rows) + "\n" + "".join(numbered)


def nexus(rows, options="", matrix=None):
    matrix = matrix or "".join(f"'{name}' {row} [a comment]\n" for name, row in rows.items())
    return (
        f"#NEXUS\nBEGIN DATA;\nDIMENSIONS NTAX={len(rows)} NCHAR={len(first(rows))};\n"
        f"FORMAT DATATYPE=DNA MISSING=N GAP=- {options};\nMATRIX\n{matrix};\nEND;\n"
    )


def interleaved_nexus(rows):
    return nexus(rows, "INTERLEAVE MATCHCHAR=.", blocks(dotted(rows), padded, padded))


def nexus_with_taxa_block(rows):
    taxa = f"begin taxa; dimensions ntax={len(rows)}; taxlabels {' '.join(rows)}; end;\nbegin characters;"
    return nexus(rows).replace(f"NTAX={len(rows)} ", "").replace("BEGIN DATA;", taxa)


def hyphy_nexus(rows):
    text = nexus_with_taxa_block(rows).partition("MATRIX")[0].replace("GAP=-", "NOLABELS")
    return text + "MATRIX\n" + "\n".join(rows.values()) + ";\nEND;\nBEGIN HYPHY; m[0][1] := t; END;\n"


def clustal(rows):
    body = blocks(rows, padded, padded).replace("\n\n", f"\n{padded('')}** *\n\n")
    return "CLUSTAL W (1.83) multiple sequence alignment\n\n\n" + body


FORMS = [
    fasta,
    wrapped_fasta,
    relaxed_phylip,
    strict_phylip,
    interleaved_phylip,
    phylip_with_names_in_each_block,
    sequential_paml,
    interleaved_paml,
    nexus,
    interleaved_nexus,
    nexus_with_taxa_block,
    hyphy_nexus,
    clustal,
]


def saved(folder, content, name="file"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def dataset_of(folder, alignment=ROWS, tree=TREE, **options):
    text = fasta(alignment) if isinstance(alignment, dict) else alignment
    return read_dataset(saved(folder, text, "gene.ali"), saved(folder, tree, "gene.tre"), **options)


def assert_same(one, other):
    np.testing.assert_equal(one.to_arrays(), other.to_arrays())


def assert_refused(words, function, *arguments, **options):
    with pytest.raises(InputError) as refusal:
        function(*arguments, **options)
    assert [word for word in words if word not in str(refusal.value)] == [], str(refusal.value)
