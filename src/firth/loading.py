"""Opening a model of any kind."""

import os
from contextlib import closing
from importlib import import_module
from typing import Any, TypeVar

from firth._core import modelfile
from firth._core.errors import InputError
from firth._core.files import PathLike, read_blocks
from firth.text.tokenizer import Splitter

T = TypeVar("T")

_CLASSES = {
    "language-model": "firth.lm.model.LanguageModel",
    "compact-language-model": "firth.lm.model.LanguageModel",
    "vectors": "firth.vectors.model.Vectors",
    "speller": "firth.spell.speller.Speller",
    "markov-chain": "firth.hmm.chain.MarkovChain",
    "hidden-markov-model": "firth.hmm.hidden.HiddenMarkovModel",
    "tagger": "firth.hmm.tagger.Tagger",
}


def load(
    path: PathLike,
    *,
    tokenizer: Splitter | None = None,
    verify: bool = False,
    unknown: float = -100.0,
    missing_markers: bool = False,
    threads: int | None = None,
) -> Any:
    """Open a model of any kind: firth's own, ARPA, a KenLM binary or another tool's vectors.

    tokenizer: the function that the model was trained with, if it was not firth's own.
    verify: check every byte against its checksum. Otherwise that is done only up to 64 MB,
        and a larger model is checked in 64 places.
    unknown, missing_markers: for ARPA that lacks <unk>, its log10 probability; and for ARPA that
        lacks <s> or </s>, whether <unk> may stand for them.
    """
    if not modelfile.is_model_file(path):
        from firth.lm.arpa_reader import Leniency, read_arpa_in_order
        from firth.lm.packed.binary import Binary, is_binary

        if is_binary(path):
            return _class_of("language-model", path).from_binary(Binary.open(path), tokenizer)
        if _holds_vectors(path):
            return _class_of("vectors", path).load(path)
        parts, _ = read_arpa_in_order(path, tokenizer, threads, Leniency(unknown, missing_markers))
        return _class_of("language-model", path)(*parts)
    contents = modelfile.read(path, verify=verify)
    with modelfile.damage_reported(path):
        return from_contents(contents, path, tokenizer)


def from_contents(
    contents: modelfile.Contents, path: PathLike, tokenizer: Splitter | None = None
) -> Any:
    """The model, of whatever kind, that was taken apart into `contents`."""
    return _class_of(contents.kind, path).from_contents(contents, tokenizer)


def load_as(kind: type[T], path: PathLike, name: str, maker: str) -> T:
    """Open a small model that must be of one kind, checking all of it."""
    if not isinstance(model := load(path, verify=True), kind):
        raise InputError(f"{path} is not {name}. Make one with `{maker}`.")
    return model


def _class_of(kind: str, path: PathLike) -> Any:
    if kind == "project":
        raise InputError(f"{path} is a workbench project. Open it with `firth explore`.")
    if kind not in _CLASSES:
        raise InputError(f"{path} holds a {kind}, which this firth lacks. Upgrade firth.")
    module, _, name = _CLASSES[kind].rpartition(".")
    return getattr(import_module(module), name)


def _holds_vectors(path: PathLike) -> bool:
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    with closing(read_blocks(path, 1 << 16)) as blocks:
        head = next(blocks, b"")
    if b"\\data\\" in head:
        return False
    from firth.vectors.reading import looks_like_vectors

    return looks_like_vectors(head)
