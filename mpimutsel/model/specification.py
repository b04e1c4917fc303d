"""A Bayesian model as a choice of parts, with the tables that those parts hold."""

from dataclasses import dataclass

import numpy as np

from mpimutsel.data.dataset import Dataset
from mpimutsel.data.empirical_profiles import empirical_profiles
from mpimutsel.data.profile_table import read_profiles
from mpimutsel.model.sharing import Kind
from mpimutsel.settings import Fixed, Priors, Settings

# For each kind of profiles: how sites share them, whether they move, and whether their base is estimated.
_PROFILE_PARTS: dict[str, tuple[Kind, bool, bool]] = {
    "flat": ("gene", False, False),
    "gene": ("gene", True, False),
    "mixture": ("finite", False, False),
    "process": ("process", True, True),
    "rigid": ("site", True, False),
    "flexible": ("site", True, True),
    "fixed": ("site", False, False),
}
_OMEGA_SHARING: dict[str, Kind | None] = {"one": None, "gene": "gene", "site": "process"}
# A held length of 0 counts as this, so that a starting history may have a change there.
_LEAST_LENGTH = 1e-9


@dataclass(frozen=True)
class Specification:
    profile_sharing: Kind
    profiles_move: bool
    has_base: bool
    has_profiles: bool
    log_profiles: np.ndarray
    """The components, where they do not move."""
    omega_sharing: Kind | None
    """None where omega is 1."""
    lengths: np.ndarray | None
    """The tree's, where they are held or only scaled."""
    priors: Priors
    fixed: Fixed


def specify(settings: Settings, data: Dataset) -> Specification:
    parts, fixed = settings.parts, settings.fixed
    if fixed.profiles and parts.profiles == "fixed":
        profiles = read_profiles(fixed.profiles, data.sites)
    elif parts.components:
        profiles = empirical_profiles(parts.components)
    elif settings.components:
        profiles = read_profiles(settings.components, None)
    else:
        profiles = np.full((1, 20), 1 / 20)
    lengths = None
    if fixed.branch_lengths:
        lengths = np.append(0, np.maximum(data.tree.given_lengths()[1:], _LEAST_LENGTH))
    return Specification(
        *_PROFILE_PARTS[parts.profiles],
        has_profiles=parts.profiles != "flat",
        log_profiles=np.log(profiles),
        omega_sharing=_OMEGA_SHARING[parts.omega],
        lengths=lengths,
        priors=settings.priors,
        fixed=fixed,
    )
