"""The kinds of value that settings have, and how text becomes each."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from mpimutsel.errors import InputError

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
AMOUNT = r"(\d+(?:\.\d*)?|\.\d+)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:rs?|ours?)?|d(?:ays?)?)\s*"
SLURM_TIME = re.compile(r"(?:(\d+)-)?(\d+(?::\d+){0,2})")


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def parsed_by(parse: Callable[[str], Any]) -> BeforeValidator:
    """Validate with a function of text that raises InputError."""

    def validate(value: Any) -> Any:
        try:
            return parse(str(value))
        except InputError as error:
            raise ValueError(str(error)) from None

    return BeforeValidator(validate)


def _seconds(text: str) -> float:
    text = text.strip().lower()
    with suppress(ValueError):
        return float(text)
    if slurm := SLURM_TIME.fullmatch(text):
        fields = slurm[2].split(":")
        units = "hms" if slurm[1] or len(fields) == 3 else "ms"
        amounts = [(slurm[1] or "0", "d"), *zip(fields, units, strict=False)]
    elif re.fullmatch(f"(?:{AMOUNT})+", text):
        amounts = re.findall(AMOUNT, text)
    else:
        raise InputError(f"{text!r} is not a time. Write seconds, or 10m, 2h, 1h30m, 12:00:00 or 2-00:00:00.")
    return sum(float(amount) * SECONDS[unit[0]] for amount, unit in amounts)


def _whole_number(value: Any) -> Any:
    """Lets 1e5 be a count."""
    with suppress(ValueError):
        if isinstance(value, str) and "e" in value.lower():
            return float(value)
    return value


def _normalised(weights: tuple[float, ...]) -> tuple[float, ...]:
    total = sum(weights)
    # Dividing again could change the last bit each time that stored settings are read.
    return weights if abs(total - 1) < 1e-14 else tuple(weight / total for weight in weights)


def proportions_of(names: tuple[str, ...] | str) -> AfterValidator:
    def validate(weights: tuple[float, ...]) -> tuple[float, ...]:
        if len(weights) != len(names):
            raise ValueError(f"needs {len(names)} numbers ({', '.join(names)}), not {len(weights)}.")
        return _normalised(weights)

    return AfterValidator(validate)


Positive = Annotated[float, Field(gt=0)]
Whole = Annotated[int, Field(ge=0, lt=2**63), BeforeValidator(_whole_number)]
Count = Annotated[int, Field(ge=1, lt=2**63), BeforeValidator(_whole_number)]
Seconds = Annotated[float, Field(gt=0), parsed_by(_seconds)]
