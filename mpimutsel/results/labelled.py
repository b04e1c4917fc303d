"""A fit's arrays with named axes."""

import xarray as xr

from mpimutsel.data.genetic_code import AMINO_ACIDS, NUCLEOTIDE_PAIRS, NUCLEOTIDES
from mpimutsel.fit import AXES, GROUP_AXES, OMEGA_THRESHOLDS, Fit

_LABELS = {
    "nucleotide_pair": NUCLEOTIDE_PAIRS,
    "nucleotide": NUCLEOTIDES,
    "amino_acid": AMINO_ACIDS,
    "omega_threshold": OMEGA_THRESHOLDS,
}


def labelled(fit: Fit, group: str) -> xr.Dataset:
    """Sites count from 1; chains, draws and nodes from 0."""
    arrays = xr.Dataset({name: (GROUP_AXES[group] + AXES.get(name, ()), x) for name, x in getattr(fit, group).items()})
    numbers = {str(axis): range(axis == "site", size + (axis == "site")) for axis, size in arrays.sizes.items()}
    return arrays.assign_coords({axis: list(_LABELS.get(axis, numbers[axis])) for axis in numbers})
