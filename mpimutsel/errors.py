"""Failures that users can act on. The command line prints their message alone and exits with their code."""


class MpimutselError(Exception):
    """A failure whose cause is outside the program, such as a full disk."""

    exit_code = 1


class InputError(MpimutselError):
    """Bad input or settings."""

    exit_code = 2


class StoppedError(MpimutselError):
    """A signal or the time limit ended the run early. It has a checkpoint, and the same call goes on."""

    exit_code = 75
