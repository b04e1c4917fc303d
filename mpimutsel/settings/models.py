"""The named models. Each is a choice of profiles and a choice of omega."""

from dataclasses import dataclass
from typing import Literal

from mpimutsel.data.wording import nearest
from mpimutsel.errors import InputError

Profiles = Literal["flat", "gene", "mixture", "process", "rigid", "flexible", "sites", "fixed"]
Omega = Literal["one", "gene", "site"]


@dataclass(frozen=True)
class Model:
    profiles: Profiles
    """No named model has "fixed": it replaces the others where the user gives the profiles."""
    omega: Omega = "one"
    components: Literal["C20", "C40", "C60"] | None = None
    """The published components of a mixture. A mixture without them takes the user's table."""


MODELS = {
    "mg": Model("flat"),
    "mg-ns": Model("flat", "gene"),
    "mg-nsdp": Model("flat", "site"),
    "mutsel": Model("gene"),
    "mutsel-c20": Model("mixture", components="C20"),
    "mutsel-c40": Model("mixture", components="C40"),
    "mutsel-c60": Model("mixture", components="C60"),
    "mutsel-mixture": Model("mixture"),
    "mutsel-dp": Model("process"),
    "mutsel-rigid": Model("rigid"),
    "mutsel-flexible": Model("flexible"),
    "mutsel-sites": Model("sites"),
}
DEFAULT_MODEL = "mutsel-dp"

_ADDED_OMEGAS: tuple[Omega, ...] = ("gene", "site")
_FULL_NAMES: dict[str, tuple[str, Omega | None]] = {name: (name, None) for name in MODELS} | {
    f"{name}+omega-{omega}": (name, omega)
    for name, model in MODELS.items()
    for omega in _ADDED_OMEGAS
    if model.profiles != "flat"
}


def parse_model_name(name: str) -> tuple[str, Omega | None]:
    """The key in MODELS, and the omega that a name such as `mutsel-dp+omega-gene` adds."""
    if parts := _FULL_NAMES.get(name.strip().lower()):
        return parts
    raise InputError(
        f"no model is named {name!r}. The nearest is {nearest(name, _FULL_NAMES)}. The models are "
        f"{', '.join(MODELS)}; the mutsel ones may end in +omega-gene or +omega-site."
    )
