"""What a method has found so far, in one layout for all methods. Results are made from this alone."""

from dataclasses import dataclass, field

import numpy as np

Arrays = dict[str, np.ndarray]

AXES: dict[str, tuple[str, ...]] = {
    "rho": ("nucleotide_pair",),
    "phi": ("nucleotide",),
    "branch_length": ("node",),
    "site_profile": ("site", "amino_acid"),
    "site_log_profile": ("site", "amino_acid"),
    "site_omega": ("site",),
    "site_omega_above": ("site", "omega_threshold"),
    "site_nonsynonymous": ("site",),
}
"""The axes of each quantity, after those of its group. A name that is not here is a single number."""
GROUP_AXES = {"trace": ("chain", "draw"), "mean": ("chain",), "sample": ("chain", "sample")}
OMEGA_THRESHOLDS = (1.0, 1.5)


@dataclass
class Fit:
    """A likelihood method counts as one chain with one draw and one sample: its estimate.

    During warm-up, the chains' present states stand as their only draw.
    """

    trace: Arrays = field(default_factory=dict)
    """Every draw of tree_length, rho, phi and the model's other monitored quantities."""
    mean: Arrays = field(default_factory=dict)
    """Each chain's mean over all its draws of site_profile and branch_length; from a sampler also of
    site_nonsynonymous (substitutions) and, with omega per site, site_omega_above (each of OMEGA_THRESHOLDS)."""
    sample: Arrays = field(default_factory=dict)
    """Whole states, evenly spaced and at most about a thousand in all: rho, phi, branch_length, site_log_profile
    (ln psi) and site_omega; from a sampler also site_nonsynonymous."""
    history: Arrays = field(default_factory=dict)
    """Series of one length that show a method's course, such as temperature and log_likelihood."""
    diagnostic: Arrays = field(default_factory=dict)
    """From a sampler, the ESS and R-hat of each monitored quantity that varies. Long traces make them costly."""
    facts: dict[str, bool | int | float | str] = field(default_factory=dict)
    """Entries for summary.json. Always `converged`, and `verdict`: whether and why, in plain sentences."""


def with_prefix(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}_{name}": array for name, array in arrays.items()}


def without_prefix(prefix: str, arrays: Arrays) -> Arrays:
    """Those that `with_prefix` named."""
    return {name.removeprefix(f"{prefix}_"): x for name, x in arrays.items() if name.startswith(f"{prefix}_")}
