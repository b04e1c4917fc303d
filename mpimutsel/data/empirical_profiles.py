"""The published mixtures of Le, Gascuel & Lartillot (2008)."""

from pathlib import Path

import numpy as np

from mpimutsel.data.profile_table import read_profiles

ROWS = {"C20": slice(0, 20), "C40": slice(20, 60), "C60": slice(60, 120)}


def empirical_profiles(name: str) -> np.ndarray:
    """The components (component, amino acid) of C20, C40 or C60."""
    return read_profiles(Path(__file__).with_suffix(".tsv"), sites=None)[ROWS[name]]
