"""Failures that users can act on. The command line prints their message alone and exits with their code."""

import traceback


class MpimutselError(Exception):
    """A failure whose cause is outside the program, such as a full disk."""

    exit_code = 1


class InputError(MpimutselError):
    """Bad input or settings."""

    exit_code = 2


class StoppedError(MpimutselError):
    """A signal or the time limit ended the run early. It has a checkpoint, and the same call goes on."""

    exit_code = 75


def explain(error: BaseException) -> tuple[str, int]:
    """What to tell the user, and the exit code. Only a fault of the program's own gets a traceback."""
    if isinstance(error, MpimutselError):
        return str(error), error.exit_code
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}.", 1
    if isinstance(error, MemoryError):
        return "Out of memory. `mpimutsel check` says how much a run needs.", 1
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted.", 1
    return "".join(traceback.format_exception(error)).rstrip(), 1
