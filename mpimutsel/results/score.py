"""The selection coefficients of a sequence's point mutations."""

import numpy as np
import pandas as pd

from mpimutsel.data.genetic_code import AMINO_ACIDS, CODONS, STOP, GeneticCode
from mpimutsel.fit import Fit
from mpimutsel.process.codons import CODON_NUCLEOTIDES, NEIGHBOUR
from mpimutsel.results.draws import is_sampled, pooled, with_interval
from mpimutsel.results.sequence import PlacedSequence


def score_mutations(code: GeneticCode, fit: Fit, sequence: PlacedSequence) -> pd.DataFrame:
    """Nine rows for each codon. The model has no stop codons, so a change to one has no S."""
    site, residue, codon = (np.repeat(values, len(NEIGHBOUR)) for values in sequence)
    new_codon = np.sort(NEIGHBOUR[:, sequence.codon], axis=0).T.ravel()
    old, new = code.amino_acid[codon], code.amino_acid[new_codon]
    log_profile = pooled(fit.sample["site_log_profile"])
    draws = log_profile[:, site, new] - log_profile[:, site, old]
    scores = with_interval(fit, "s", np.median(draws, axis=0), draws)
    if is_sampled(fit):
        scores["p_s_below_0"] = (draws < 0).mean(axis=0)
    letter, spelling = np.array([*AMINO_ACIDS, "*"]), np.array(CODONS)
    columns = {
        "residue": residue,
        "position": (CODON_NUCLEOTIDES[codon] != CODON_NUCLEOTIDES[new_codon]).argmax(axis=1) + 1,
        "codon": spelling[codon],
        "new_codon": spelling[new_codon],
        "mutation": letter[old] + residue.astype(str) + letter[new],
        "effect": np.select([new == STOP, new == old], ["nonsense", "synonymous"], "missense"),
        **{name: np.where(new == STOP, np.nan, values) for name, values in scores.items()},
    }
    table = pd.DataFrame(columns, pd.Index(site + 1, name="site"))
    return table.sort_values(["site", "position"], kind="stable")
