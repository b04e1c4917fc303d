"""Reading settings from a YAML file and from overrides, into one flat mapping of dotted keys."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from mpimutsel.data.text_file import about_file, read_text
from mpimutsel.data.wording import excerpt
from mpimutsel.errors import InputError
from mpimutsel.settings.keys import CHOICE_KEYS, KEYS, PATH_KEYS

NULLS = ("", "~", "null", "Null", "NULL")


class _TextLoader(yaml.BaseLoader):
    """Leaves every scalar as text, for its key's type to interpret.

    YAML's own guesses would make 1e-3 a string, 12:00 a number in base 60 and the folder 007 a 7.
    """

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        keys = [key.value for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if key.value in keys[:place]:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
        return mapping


def _parse_yaml(text: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        raise InputError(f"not valid YAML{line}: {error.problem}.{advice}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}.") from None


def parse_assignment(assignment: str) -> tuple[str, Any]:
    """The key and value of `dotted.key=YAML`. Scalars stay text until `load_settings` types them."""
    key, equals, text = assignment.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set needs the form key=value, such as mcmc.chains=2, not {assignment!r}.")
    with about_file(f"--set {assignment}"):
        value = _parse_yaml(text)
    return key.strip(), "null" if value is None else value


def gather(file: Path | None, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """What the user gave. An override of None is no override; YAML's null takes a key back to its default."""
    given = dict(_flatten(_read_file(file), Path(file).parent)) if file else {}
    changes = list(_flatten(overrides, Path()))
    if any(key.startswith("penalty.") for key, _ in changes):
        # The penalty is one choice, so a new one replaces the file's.
        given = _without(given, "penalty")
    for key, value in changes:
        given = _without(given, key) | {key: value}
        given.pop(key.rpartition(".")[0], None)
    # In {chains:2}, YAML sees one key without a value. It must stay, to be refused.
    return {key: value for key, value in given.items() if key not in KEYS or not _is_null(value)}


def _without(given: dict[str, Any], section: str) -> dict[str, Any]:
    return {key: value for key, value in given.items() if not f"{key}.".startswith(f"{section}.")}


def _read_file(file: Path) -> Mapping[str, Any]:
    with about_file(file):
        text = read_text(file)
        content = _parse_yaml(text) or {}
        if not isinstance(content, dict):
            raise InputError(
                f"a settings file holds lines such as 'model: mutsel-dp', but this starts with {excerpt(text)}. "
                "An alignment goes after -a, and a tree after -t."
            )
        return content


def _is_null(value: Any) -> bool:
    return isinstance(value, str) and value in NULLS


def _flatten(mapping: Mapping[str, Any], folder: Path, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in mapping.items():
        key = f"{prefix}{name}"
        if isinstance(value, Mapping):
            yield from _flatten(value, folder, f"{key}.")
        elif _is_null(value):
            yield key, value
        elif key in PATH_KEYS and isinstance(value, str | os.PathLike):
            yield key, Path(os.path.abspath(folder / os.path.expanduser(value)))
        elif value is not None:
            key = "priors.preset" if key == "priors" else key
            yield key, value.lower() if key in CHOICE_KEYS and isinstance(value, str) else value
