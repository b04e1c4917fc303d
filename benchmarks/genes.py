"""The inputs of the benchmarks, as settings: real genes from a folder of GENE.phy and GENE.tre, and made-up ones."""

import random
from pathlib import Path
from typing import Any

from benchmarks.measuring import PRODUCT, options, usage_of

Gene = dict[str, Any]
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def gene(name: str, data: Path, scratch: Path) -> Gene:
    """A real gene, `mito-300` for mito's first 300 codons, or a name such as `simulated-2000x300`."""
    if name.startswith("simulated-"):
        return simulated(scratch / name, *map(int, name.removeprefix("simulated-").split("x")))
    name, _, codons = name.partition("-")
    settings: Gene = {"alignment": data / f"{name}.phy", "tree": data / f"{name}.tre"}
    if name == "mito":
        settings |= {"genetic_code": 2, "stop_codons": "missing"}
    if codons:
        _, _, *words = settings["alignment"].read_text().split()
        settings["alignment"] = scratch / f"{name}-{codons}.fasta"
        rows = zip(words[::2], words[1::2], strict=True)
        settings["alignment"].write_text("".join(f">{taxon}\n{text[: 3 * int(codons)]}\n" for taxon, text in rows))
    return settings


def simulated(folder: Path, taxa: int, sites: int) -> Gene:
    """A random tree with branches of 0.05 mutations per codon on average, and 40 sparse profiles."""
    settings = {"alignment": folder / "made/replicate_1.fasta", "tree": folder / "tree.nwk"}
    if folder.exists():
        return settings
    rng, clades = random.Random(1), [f"t{taxon}" for taxon in range(taxa)]
    while len(clades) > 1:
        pair = (clades.pop(rng.randrange(len(clades))) for _ in range(2))
        clades.append(f"({','.join(f'{clade}:{rng.expovariate(20):.6f}' for clade in pair)})")
    weights = [[rng.gammavariate(0.15, 1) + 1e-9 for _ in _AMINO_ACIDS] for _ in range(40)]
    profiles = [[weight / sum(row) for weight in row] for row in weights]
    rows = [["site", *_AMINO_ACIDS], *([site + 1, *rng.choice(profiles)] for site in range(sites))]
    folder.mkdir()
    settings["tree"].write_text(clades[0] + ";\n")
    (folder / "profiles.tsv").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    truth = {
        "rho": [0.08, 0.33, 0.07, 0.09, 0.35, 0.08],
        "phi": [0.3, 0.22, 0.23, 0.25],
        "profiles": folder / "profiles.tsv",
    }
    usage_of(
        [
            *PRODUCT,
            "simulate",
            *options({"tree": settings["tree"], "output": folder / "made", "seed": 1, "fixed": truth}),
        ]
    )
    return settings
