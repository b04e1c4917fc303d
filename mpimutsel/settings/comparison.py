"""The settings of each model in a comparison, from one set of settings."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mpimutsel.errors import InputError
from mpimutsel.settings.keys import KEYS
from mpimutsel.settings.loading import checked_settings, validate
from mpimutsel.settings.models import parse_model_name
from mpimutsel.settings.rules import unmet_condition
from mpimutsel.settings.schema import Mcmc, Settings
from mpimutsel.settings.sources import gather

BASELINE = "mg"
"""Every model is integrated from this one."""


def load_comparison(file: Path | None, overrides: Mapping[str, Any], models: Sequence[str]) -> list[Settings]:
    """Each model takes the keys that it uses, and a folder of its own. A key that none uses is refused."""
    if overrides.keys() & {"model", "omega"}:
        raise InputError("compare takes its models from --models, where a name may end in +omega-gene or +omega-site.")
    try:
        for name in models:
            parse_model_name(name)
    except InputError as error:
        raise InputError(f"--models: {error}") from None
    given = {key: value for key, value in gather(file, overrides).items() if key != "omega"}
    ignored = [_ignored_keys(given | {"model": name}) for name in models]
    useless = set(given).intersection(*ignored)
    chosen = []
    for name, keys in zip(models, ignored, strict=True):
        own = {key: value for key, value in given.items() if key not in keys - useless}
        chosen.append(checked_settings({"method": "mcmc", **own, "model": name}, "compare", file))
    names = [settings.full_model_name for settings in chosen]
    if len(set(names)) < max(len(names), 2):
        raise InputError(f"--models needs two or more different models, such as mg,mutsel-dp, not {','.join(names)}.")
    # The errors of two integrations add up, unless the first model needs none.
    share = 1 if names[0] == BASELINE else math.sqrt(0.5)
    return [_for_integration(settings, share) for settings in chosen]


def _ignored_keys(given: dict[str, Any]) -> set[str]:
    settings, _ = validate({key: value for key, value in given.items() if key in KEYS})
    return {key for key in given if unmet_condition(key, settings)}


def _for_integration(settings: Settings, share: float) -> Settings:
    assert settings.output, "checked_settings requires it"
    return settings.model_copy(
        update={
            "method": "integrate",
            "output": settings.output / settings.full_model_name,
            "mcmc": Mcmc(chains=settings.mcmc.chains),
            "compare": settings.compare.model_copy(update={"error": settings.compare.error * share}),
        }
    )
