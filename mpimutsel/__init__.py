"""Site-specific natural selection from mutation-selection codon models.

Each command is a function of the same name, such as `mpimutsel.run`, and `open_run` gives a run's results as tables.
They load on first use.
"""

from importlib import import_module
from typing import Any

from mpimutsel.commands import COMMANDS
from mpimutsel.errors import InputError, MpimutselError, StoppedError
from mpimutsel.version import VERSION

__version__ = VERSION

_MODULE_OF = {name: f"mpimutsel.commands.{name}" for name in COMMANDS} | {"open_run": "mpimutsel.results.run"}
__all__ = ["InputError", "MpimutselError", "StoppedError"]
__all__ += list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'mpimutsel' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
