"""Imports run one way, also those inside functions and those that a table names as `module:name`."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    {"errors", "version", "fit", "accelerate"},
    {"data", "parallel"},
    {"settings", "process", "convergence"},
    {"paths", "likelihood"},
    {"model"},
    {"inference"},
    {"store"},
    {"results"},
    {"driver"},
    {"genes", "study"},
    {"commands"},
    {"cli", "__init__"},
    {"__main__"},
]
"""A part imports only from itself and from earlier layers."""
LAYER_OF = {part: number for number, parts in enumerate(LAYERS) for part in parts}
FILES = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in (ROOT / "mpimutsel").rglob("*.py")}


def named_in(node):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        assert node.level == 0, "imports are absolute"
        return [name if (name := f"{node.module}.{alias.name}") in FILES else node.module for alias in node.names]
    return re.findall(r"^(mpimutsel[.\w]+):\w+$", str(node.value)) if isinstance(node, ast.Constant) else []


def imports_of(path):
    names = {name for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) for name in named_in(node)}
    return {name if name in FILES else f"{name}.__init__" for name in names if name.split(".")[0] == "mpimutsel"}


IMPORTS = {module: imports_of(path) for module, path in FILES.items()}


def part_of(module):
    return module.split(".")[1]


def test_every_part_has_a_layer():
    assert set(map(part_of, FILES)) == LAYER_OF.keys()


def test_parts_import_only_from_earlier_layers():
    crossings = [(module, other) for module in FILES for other in IMPORTS[module] if part_of(other) != part_of(module)]
    assert crossings
    assert [pair for pair in crossings if LAYER_OF[part_of(pair[0])] <= LAYER_OF[part_of(pair[1])]] == []


def test_no_modules_import_each_other_in_a_circle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == FILES.keys()
