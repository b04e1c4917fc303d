"""One value for everything that the codon process depends on."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True, eq=False)
class Parameters:
    rho: np.ndarray
    phi: np.ndarray
    branch_length: np.ndarray
    """For each node."""
    site_log_profile: np.ndarray
    """ln psi for each (site, amino acid); finite."""
    site_omega: np.ndarray

    def at_sites(self, sites: slice) -> "Parameters":
        return replace(self, site_log_profile=self.site_log_profile[sites], site_omega=self.site_omega[sites])


def log_of_profile(profile: np.ndarray) -> np.ndarray:
    """ln psi, kept finite where psi is 0."""
    return np.asarray(np.log(np.maximum(profile, np.finfo(float).tiny)))
