"""Opening a model of any kind."""

import os
from contextlib import closing
from typing import Any

from firth._core import modelfile
from firth._core.errors import InputError
from firth._core.files import PathLike, read_blocks
from firth.text.tokenizer import Splitter


def load(
    path: PathLike,
    *,
    tokenizer: Splitter | None = None,
    verify: bool = False,
    threads: int | None = None,
) -> Any:
    """Open a LanguageModel, Speller or Vectors: firth's own file, ARPA, or another tool's vectors.

    tokenizer: the function that the model was trained with, if it was not firth's own.
    verify: check every byte against its checksum. Otherwise that is done only up to 64 MB,
        and a larger model is checked in 64 places.
    """
    if not modelfile.is_model_file(path):
        if _holds_vectors(path):
            return _class_of("vectors", path).load(path)
        from firth.lm.arpa_reader import read_arpa

        return _class_of("language-model", path)(*read_arpa(path, tokenizer, threads))
    contents = modelfile.read(path, verify=verify)
    with modelfile.damage_reported(path):
        return _class_of(contents.kind, path).from_contents(contents, tokenizer)


def _class_of(kind: str, path: PathLike) -> Any:
    if kind == "language-model":
        from firth.lm.model import LanguageModel

        return LanguageModel
    if kind == "vectors":
        from firth.vectors.model import Vectors

        return Vectors
    if kind == "speller":
        from firth.spell.speller import Speller

        return Speller
    raise InputError(f"{path} holds a {kind}, which this firth lacks. Upgrade firth.")


def _holds_vectors(path: PathLike) -> bool:
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    with closing(read_blocks(path, 1 << 16)) as blocks:
        head = next(blocks, b"")
    if b"\\data\\" in head:
        return False
    from firth.vectors.reading import looks_like_vectors

    return looks_like_vectors(head)
