"""docs/settings.md agrees with the schema."""

import re
from pathlib import Path

from mpimutsel.settings import MODELS, Settings, load_settings
from mpimutsel.settings.keys import KEYS
from tests.data.forms import saved

PAGE = (Path(__file__).parents[2] / "docs" / "settings.md").read_text("utf-8")
KEY_TABLES = "".join(re.findall(r"(?m)^\| Key \|.*\n((?:\|.*\n)+)", PAGE))
DEFAULTS = {key: cell.strip(" `") for key, cell in re.findall(r"(?m)^\| `(\S+)` \|([^|]*)\|", KEY_TABLES)}


def test_every_key_has_a_row():
    sections = {key.rpartition(".")[0] for key in KEYS}
    assert set(DEFAULTS) == set(KEYS) - sections


def test_every_model_is_named():
    assert [name for name in MODELS if f"`{name}`" not in PAGE] == []


def test_the_defaults_are_the_programs():
    stated = {}
    for key, cell in DEFAULTS.items():
        section, _, name = key.rpartition(".")
        if cell and key != "seed":
            (stated.setdefault(section, {}) if section else stated)[name] = cell
    assert Settings.model_validate(stated) == Settings()


def test_the_example_loads(tmp_path):
    example = re.search(r"(?s)```yaml\n(.*?)```", PAGE)[1]
    assert load_settings(saved(tmp_path, example)).time_limit == 12 * 3600
