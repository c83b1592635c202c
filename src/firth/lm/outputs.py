"""The names that a language model may be saved under."""

import os
from collections.abc import Iterable

from firth._core import modelfile
from firth._core.errors import InputError
from firth._core.files import COMPRESSED, STANDARD_STREAM, PathLike, check_output, plain_suffix
from firth.lm.arpa_writer import check_rule


def writes_arpa(path: PathLike) -> bool:
    """Whether saving under this name gives ARPA."""
    return plain_suffix(path) == ".arpa" or path == STANDARD_STREAM


def check_model_output(
    path: PathLike,
    inputs: Iterable[PathLike],
    rule: str = "back-off",
    order: int = 1,
    *,
    arpa: bool = False,
) -> None:
    """Refuse, before any slow work, a name that a model cannot or should not be saved under."""
    check_output(path, inputs)
    if arpa or writes_arpa(path):
        check_rule(rule, order)
    elif os.fspath(path).lower().endswith(COMPRESSED):
        raise InputError(
            f"{path}: firth's own format is not compressed, so that it opens at once. "
            "Drop the ending, or end the name in .arpa.gz."
        )
    elif plain_suffix(path) in (".txt", ".md") and modelfile.holds_something_else(path):
        raise InputError(f"{path} is a text, and the model would replace it. Choose another name.")
