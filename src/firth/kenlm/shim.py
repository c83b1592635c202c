"""A file `kenlm.py` in this environment that stands for firth.kenlm, for programs left
as they are.
"""

import importlib.util
import sysconfig
from pathlib import Path

from firth._core.errors import InputError
from firth._core.files import writing

_TEXT = b'''"""firth in place of KenLM. `firth kenlm-shim --remove` removes this file."""

import firth.kenlm

firth.kenlm.install()
'''


def place() -> Path:
    return Path(sysconfig.get_path("purelib"), "kenlm.py")


def add() -> Path:
    """Write the file, unless another `kenlm` is installed."""
    found = importlib.util.find_spec("kenlm")
    if found and found.origin and not _is_ours(Path(found.origin)):
        raise InputError(
            f"The real kenlm is installed ({found.origin}). Run `pip uninstall kenlm` first."
        )
    with writing(place()) as file:
        file.write(_TEXT)
    return place()


def remove() -> Path:
    if not _is_ours(place()):
        raise InputError(f"{place()} is not firth's, or is not there. Nothing was removed.")
    place().unlink()
    return place()


def _is_ours(path: Path) -> bool:
    return path.is_file() and path.stat().st_size == len(_TEXT) and path.read_bytes() == _TEXT
