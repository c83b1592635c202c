"""The errors and warnings that firth raises. Each message gives a cause and a cure."""

import operator
import sys
import warnings
from collections.abc import Collection


class FirthError(Exception):
    """Something that the user can put right."""


class InputError(FirthError, ValueError):
    """An argument, or the content of a file, that cannot be used."""


class NotTextError(InputError):
    """A binary file where text was expected."""


class UnknownWordError(FirthError, KeyError):
    """A word that a model does not have."""

    __str__ = Exception.__str__  # KeyError would put the message in quotes


class FileError(FirthError, OSError):
    """A file that cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A path that names nothing."""


class FirthWarning(UserWarning):
    """The work went on, but the result may not be what was meant."""


def warn(message: str) -> None:
    """Warn, pointing at the first caller outside firth."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("firth."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, FirthWarning, stacklevel=level)


def whole_number(name: str, value: int, least: int, most: int | None = None) -> int:
    """Return `value` as an int, or say which values `name` may take."""
    try:
        number = operator.index(value)
    except TypeError:
        number = least - 1
    if number < least or (most is not None and number > most):
        span = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise InputError(f"{name} is {value!r}. Use a whole number {span}.")
    return number


def one_of(name: str, value: str, choices: Collection[str]) -> str:
    """Return `value`, or list the choices for `name`."""
    if value not in choices:
        raise InputError(f"{name} is {value!r}. Use one of: {', '.join(choices)}.")
    return value
