"""Which settings go together: the keys that a model and method use, and those that a command needs."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from mpimutsel.settings.models import MODELS
from mpimutsel.settings.schema import Settings


@dataclass(frozen=True)
class Condition:
    words: str
    holds: Callable[[Settings], bool]


def method_is(*methods: str) -> Condition:
    return Condition(f"with method {' or '.join(methods)}", lambda settings: settings.method in methods)


def profiles_are(*kinds: str) -> Condition:
    names = " or ".join(name for name, row in MODELS.items() if row.profiles in kinds)
    return Condition(f"with model {names}, and no fixed.profiles", lambda settings: settings.parts.profiles in kinds)


def not_fixed(name: str) -> Condition:
    return Condition(f"without fixed.{name}", lambda settings: getattr(settings.fixed, name) is None)


ALWAYS = Condition("", lambda settings: True)
MUTSEL = Condition("with a mutsel model", lambda settings: settings.parts.profiles != "flat")
BASE_DISTRIBUTION = profiles_are("process", "flexible")
GENE_OMEGA = Condition("with mg-ns or omega: gene", lambda settings: settings.omega == "gene")
SITE_OMEGA = Condition("with mg-nsdp or omega: site", lambda settings: settings.omega == "site")
ANY_OMEGA = Condition("with a model that has omega", lambda settings: settings.omega != "one")
OWN_MIXTURE = Condition(
    "with model mutsel-mixture, and no fixed.profiles",
    lambda settings: settings.parts.profiles == "mixture" and settings.parts.components is None,
)
FREE_BRANCHES = Condition(
    "without fixed.branch_lengths: true", lambda settings: settings.fixed.branch_lengths is not True
)
FREE_MUTATION = Condition(
    "when rho, phi or omega is estimated",
    lambda settings: (
        not (settings.fixed.rho and settings.fixed.phi) or (settings.omega == "gene" and not settings.fixed.omega)
    ),
)
FREE_GRANULARITY = Condition(
    "with a Dirichlet process whose granularity is not fixed",
    lambda settings: (
        (settings.parts.profiles == "process" and settings.fixed.granularity is None)
        or (settings.omega == "site" and settings.fixed.omega_granularity is None)
    ),
)

USED_ONLY: dict[str, list[Condition]] = {
    "omega": [MUTSEL],
    "components": [OWN_MIXTURE],
    "mcmc": [method_is("mcmc")],
    "mcmc.max_draws": [Condition("without mcmc.draws", lambda settings: settings.mcmc.draws is None)],
    "optimize": [method_is("optimize")],
    "optimize.starts": [profiles_are("sites")],
    "anneal": [method_is("anneal")],
    "anneal.branch_updates": [FREE_BRANCHES],
    "anneal.mutation_updates": [FREE_MUTATION],
    "anneal.profile_updates": [profiles_are("sites", "gene")],
    "penalty": [method_is("optimize", "anneal"), profiles_are("sites", "gene")],
    "priors": [method_is("mcmc")],
    "priors.rho": [not_fixed("rho")],
    "priors.phi": [not_fixed("phi")],
    "priors.centre": [BASE_DISTRIBUTION, not_fixed("centre")],
    "priors.branch_hyperprior": [FREE_BRANCHES],
    "priors.branch_hyperprior_mean": [FREE_BRANCHES],
    "priors.concentration_shape": [BASE_DISTRIBUTION, not_fixed("concentration")],
    "priors.concentration_mean": [BASE_DISTRIBUTION, not_fixed("concentration")],
    "priors.granularity_mean": [FREE_GRANULARITY],
    "priors.omega_max": [ANY_OMEGA, not_fixed("omega")],
    "fixed.omega": [GENE_OMEGA],
    "fixed.profiles": [MUTSEL],
    "fixed.concentration": [BASE_DISTRIBUTION],
    "fixed.centre": [BASE_DISTRIBUTION],
    "fixed.granularity": [profiles_are("process")],
    "fixed.omega_granularity": [SITE_OMEGA],
    "simulate.site_omega": [SITE_OMEGA],
}
"""A key, or any key in a section, is refused unless all its conditions hold."""

_DATA = {"alignment": ALWAYS, "tree": ALWAYS, "components": OWN_MIXTURE}
_VALUES = {"fixed.rho": ALWAYS, "fixed.phi": ALWAYS, "fixed.omega": GENE_OMEGA, "fixed.profiles": MUTSEL}
REQUIRED: dict[str, dict[str, Condition]] = {
    "run": {**_DATA, "output": ALWAYS},
    "check": _DATA,
    "loglik": {"alignment": ALWAYS, "tree": ALWAYS, **_VALUES},
    "compare": {**_DATA, "output": ALWAYS},
    "simulate": {"tree": ALWAYS, "output": ALWAYS, **_VALUES, "simulate.site_omega": SITE_OMEGA},
    "simulate --from": {"output": ALWAYS},
    "report": {},
    "scaling": _DATA,
    "batch": {"output": ALWAYS, "components": OWN_MIXTURE},
}
"""For each command, the keys that it needs, and when."""

_HAS_MAXIMUM = Condition(
    "mg, mg-ns, mutsel, the fixed mixtures, mutsel-sites and fixed profiles, without omega: site",
    lambda settings: settings.parts.profiles not in ("process", "rigid", "flexible") and settings.omega != "site",
)
METHOD_FITS = {
    "mcmc": Condition(
        "models with a prior on profiles, such as mutsel-rigid and mutsel-flexible",
        lambda settings: settings.parts.profiles != "sites",
    ),
    "integrate": Condition("the command compare, which chooses it by itself", lambda settings: False),
    "optimize": _HAS_MAXIMUM,
    "anneal": Condition(
        "mg, mg-ns, mutsel, mutsel-sites and fixed profiles, without omega: site",
        lambda settings: _HAS_MAXIMUM.holds(settings) and settings.parts.profiles != "mixture",
    ),
}


def unmet_condition(key: str, settings: Settings) -> Condition | None:
    """Why these settings would ignore the key, if they would."""
    conditions = (c for name, rule in USED_ONLY.items() if f"{key}.".startswith(f"{name}.") for c in rule)
    return next((condition for condition in conditions if not condition.holds(settings)), None)


def missing_keys(settings: Settings | None, given: Collection[str], command: str) -> Iterator[str]:
    """Without settings, because the model is unknown, just the keys that every model needs."""
    for key, condition in REQUIRED[command].items():
        if key not in given and (condition.holds(settings) if settings else condition is ALWAYS):
            yield key
