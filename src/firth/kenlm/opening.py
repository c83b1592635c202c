"""Any language model as a KenLM binary, which is what this package works on."""

import numpy as np

from firth._core import modelfile
from firth._core.arrays import Ids
from firth._core.errors import InputError
from firth._core.files import PathLike, label
from firth.lm.arpa_reader import Leniency, read_arpa_in_order
from firth.lm.arpa_writer import check_rule
from firth.lm.building import TrieBuilder
from firth.lm.model import LanguageModel
from firth.lm.packed.binary import Binary, is_binary
from firth.lm.packed.layout import PROBING, Shape
from firth.lm.packed.packing import pack
from firth.lm.packed.table import PackedTable
from firth.loading import load


def open_listed(
    path: PathLike, leniency: Leniency | None = None, threads: int | None = None
) -> tuple[LanguageModel, Ids | None]:
    """A model and, if it is ARPA, its words in the order of the file."""
    if not (modelfile.is_model_file(path) or is_binary(path)):
        parts, ids = read_arpa_in_order(path, None, threads, leniency or Leniency())
        ids = np.concatenate([[0], ids, [1, 2]]).astype(np.int32)
        return LanguageModel(*parts), ids[np.sort(np.unique(ids, return_index=True)[1])]
    if not isinstance(model := load(path, threads=threads), LanguageModel):
        raise InputError(f"{label(path)} is not a language model. Name one.")
    return model, None


def as_binary(
    model: LanguageModel, shape: Shape, listed: Ids | None, threads: int | None = None
) -> Binary:
    table = model.table
    check_rule(table.rule, model.order)
    trie = table.trie
    if trie.order == 1:  # KenLM's layouts start at 2, and an empty order changes no score
        builder = TrieBuilder(2, trie[1].size, threads)
        builder.trie[1].log_probabilities[:] = trie[1].log_probabilities
        builder.add(np.zeros(0, np.int64), np.zeros((0, 4), np.uint32))
        trie = builder.trie
    return Binary(pack(model.vocabulary, trie, shape, threads, listed), "The model")


def open_binary(path: PathLike) -> tuple[Binary, int]:
    """A binary as it is, and any other model hashed in memory; with its order."""
    if is_binary(path):
        return (binary := Binary.open(path)), binary.order
    model, listed = open_listed(path)
    if isinstance(model.scorer, PackedTable):
        return model.scorer.binary, model.order
    return as_binary(model, Shape(PROBING, ()), listed), model.order
