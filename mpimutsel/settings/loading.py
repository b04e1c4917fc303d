"""Checking what the user gave, and reporting every problem at once."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from mpimutsel.data.wording import nearest
from mpimutsel.errors import InputError
from mpimutsel.settings.keys import KEYS
from mpimutsel.settings.models import parse_model_name
from mpimutsel.settings.rules import METHOD_FITS, missing_keys, unmet_condition
from mpimutsel.settings.schema import Settings
from mpimutsel.settings.sources import gather

OPTIONS = {"alignment": "-a", "tree": "-t", "output": "-o"}
CHOOSE_THE_MODEL = ("model", "omega", "method", "fixed.profiles")
PLAIN_WORDS = {
    "model_type": "must hold keys of its own",
    "tuple_type": "must be a list of numbers in [brackets]",
    "path_type": "must be a path",
}
# On a far shorter tree, only mutation rates too large for the sampler's sums could explain the data.
_LEAST_TYPICAL_LENGTH = 1e-7

Problem = tuple[str, str]
"""A key, and what is wrong with it."""


def load_settings(file: Path | None = None, overrides: Mapping[str, Any] = {}, command: str = "run") -> Settings:
    """The settings for a command, from an optional YAML file and overrides with dotted or nested keys.

    Paths in the file are relative to it, and paths in overrides to the working folder.
    """
    return checked_settings(gather(file, overrides), command, file)


def checked_settings(given: dict[str, Any], command: str, file: Path | None) -> Settings:
    settings, problems = validate({key: value for key, value in given.items() if key in KEYS})
    # With a mistake in the choice of model, complaints about what that model uses would mislead.
    understood = None if any(key in CHOOSE_THE_MODEL for key, _ in problems) else settings
    problems += [(key, f"unknown key. {_suggestion(key, understood)}") for key in given if key not in KEYS]
    if understood:
        problems += _conflicts(understood, given, command)
    for key in missing_keys(understood, given, command):
        option = f" Give it with {OPTIONS[key]}, or in the settings file." if key in OPTIONS else ""
        problems.append((key, f"needed by {command}.{option}"))
    if problems:
        heading = f"Bad settings ({file}):" if file else "Bad settings:"
        raise InputError("\n  ".join([heading, *(f"{key}: {words}" for key, words in problems)]))
    return settings


def validate(given: dict[str, Any]) -> tuple[Settings, list[Problem]]:
    """Settings from the keys whose values are good, and the problems of the others."""
    try:
        return Settings.model_validate(_nested(given)), []
    except ValidationError as error:
        problems = [_problem(detail) for detail in error.errors()]
    bad = tuple(f"{key}." for key, _ in problems)
    settings, more = validate({key: value for key, value in given.items() if not f"{key}.".startswith(bad)})
    return settings, problems + more


def _nested(given: dict[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in given.items():
        section, _, name = key.rpartition(".")
        if not section:
            nested[key] = value
        elif section not in given:
            nested.setdefault(section, {})[name] = value
    return nested


def _problem(detail: Mapping[str, Any]) -> Problem:
    key = ".".join(part for part in detail["loc"] if isinstance(part, str))
    if detail["type"] == "value_error":
        return key, str(detail["ctx"]["error"])
    words = PLAIN_WORDS.get(detail["type"]) or detail["msg"].replace("Input should", "must").split(", unable")[0]
    return key, f"{words}, not {detail['input']!r}."


def _suggestion(key: str, settings: Settings | None) -> str:
    if ":" in key or "=" in key:
        return "Write 'key: value', with a space after the colon."
    usable = [known for known in KEYS if not (settings and unmet_condition(known, settings))]
    # A key at the wrong level, such as `chains`, is nearest to its namesake.
    namesakes = [known for known in usable if known.rpartition(".")[2] == key.rpartition(".")[2]]
    return f"The nearest valid key is {nearest(key, namesakes or usable)}."


def _conflicts(settings: Settings, given: dict[str, Any], command: str) -> Iterator[Problem]:
    chosen = f"model {settings.model} with method {settings.method}"
    for key in given:
        if key in KEYS and (condition := unmet_condition(key, settings)):
            yield key, f"{chosen} would ignore it: it is used only {condition.words}. {_suggestion(key, settings)}"
    named_omega = parse_model_name(str(given.get("model", settings.model)))[1]
    if named_omega not in (None, settings.omega):
        yield "omega", f"is {settings.omega}, but the model is {given['model']}."
    priors, mean = settings.priors, settings.priors.branch_hyperprior_mean
    typical_length = mean if priors.branch_hyperprior == "mean" else 1 / mean
    # Not in the schema, by which stored runs must open whatever their priors.
    if typical_length < _LEAST_TYPICAL_LENGTH:
        words = f"implies branches of about {typical_length:.1g} mutations a codon"
        yield "priors.branch_hyperprior_mean", f"{words}. The least is {_LEAST_TYPICAL_LENGTH:g}."
    if command == "loglik":
        if settings.omega == "site":
            yield "model", "loglik takes one omega for the gene, so not mg-nsdp or omega: site."
    elif command == "compare" and settings.method != "mcmc":
        yield "method", f"compare samples the posterior, so it has no use for {settings.method}."
    elif not METHOD_FITS[settings.method].holds(settings):
        fits = METHOD_FITS[settings.method].words
        yield "method", f"{settings.method} cannot fit {settings.full_model_name}. It is for {fits}."
