"""The letters that an aligned nucleotide sequence may hold."""

IUPAC = {
    **{"A": "A", "C": "C", "G": "G", "T": "T", "U": "T"},
    **{"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC"},
    **{"B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG"},
    **{"N": "ACGT", "X": "ACGT", "?": "ACGT"},
}
GAPS = "-~!"
"""`!` is MACSE's mark for a frameshift."""
LETTERS = "".join(IUPAC) + GAPS
