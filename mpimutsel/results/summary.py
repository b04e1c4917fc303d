"""The content of summary.json."""

import math
from typing import Any

import numpy as np
import pandas as pd

from mpimutsel.settings import Settings
from mpimutsel.settings.rules import unmet_condition
from mpimutsel.store.checkpoint import Checkpoint


def _for_json(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("index")
    if isinstance(value, dict):
        return {key: _for_json(entry) for key, entry in value.items()}
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def settings_in_use(settings: Settings) -> dict[str, Any]:
    """Those that bear on the results, laid out as a settings file."""

    def in_use(section: dict[str, Any], prefix: str) -> dict[str, Any]:
        kept = {key: value for key, value in section.items() if not unmet_condition(prefix + key, settings)}
        return {key: in_use(x, f"{prefix}{key}.") if isinstance(x, dict) else x for key, x in kept.items()}

    unrelated = {"simulate", "compare", "checkpoint_every", "time_limit"}
    used = in_use(settings.model_dump(mode="json", exclude=unrelated, exclude_none=True), "")
    # Given again, an empty section would mean the default penalty.
    return used | {"penalty": "none"} if used.get("penalty") == {} else used


def summarise(checkpoint: Checkpoint, **findings: Any) -> dict[str, Any]:
    """What every method's summary says, around these."""
    settings = checkpoint.settings
    summary = {
        "model": settings.full_model_name,
        "method": settings.method,
        "taxa": len(checkpoint.data.taxa),
        "sites": checkpoint.data.sites,
        "finished": checkpoint.finished,
        "steps": checkpoint.steps,
        **checkpoint.fit.facts,
        **findings,
        "version": checkpoint.version,
    }
    return dict(_for_json(summary))
