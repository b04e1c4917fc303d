"""The decorators that own numba's options and its disk cache.

Compiled code allocates nothing: it works in the arrays that it is given, and in `scratch`.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
from filelock import FileLock
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_SOURCE_ROOT = Path(__file__).parents[2]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    key = _cache_key(function.__module__)
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_cache_root() / key)
    try:
        # Without the GIL, a long kernel cannot hold up the heartbeat of the output folder's lease.
        dispatcher = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    compile_or_load = dispatcher.compile

    def compile_once_per_node(signature: Any) -> Any:
        # numba's cache has no lock. This one is in the node's own temporary folder, where locks always work.
        with FileLock(_private_temporary_folder() / f"{key}-{function.__name__}.lock"):
            return compile_or_load(signature)

    dispatcher.compile = compile_once_per_node
    return cast(Function, dispatcher)


def routine(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a small function into each of its compiled callers."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


@cache
def _private_temporary_folder() -> Path:
    folder = Path(tempfile.gettempdir()) / f"mpimutsel-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    # The cache is code, so a folder that someone else made under this name will not do.
    return folder if folder.lstat().st_uid == os.getuid() else Path(tempfile.mkdtemp(prefix="mpimutsel-"))


@cache
def _cache_root() -> Path:
    folder = Path(os.environ.get("MPIMUTSEL_CACHE") or user_cache_path("mpimutsel"))
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
    # Compute nodes often mount the home folder read-only.
    return folder if os.access(nearest, os.W_OK) else _private_temporary_folder()


@cache
def _cache_key(module: str) -> str:
    """numba notices only changes to a kernel's own file, so add all that the file imports, and the CPU."""
    sources: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in sources:
            sources[name] = _source(name)
            pending += re.findall(r"^from (mpimutsel\S*) import", sources[name], re.MULTILINE)
    machine = (
        llvmlite.binding.get_host_cpu_features().flatten(),
        numba.__version__,
        numba.config.BOUNDSCHECK,
    )
    return hashlib.sha256(repr((sorted(sources.items()), machine)).encode()).hexdigest()[:16]


@cache
def _source(module: str) -> str:
    path = _SOURCE_ROOT / f"{module.replace('.', '/')}.py"
    return path.read_text(encoding="utf-8") if path.exists() else ""
