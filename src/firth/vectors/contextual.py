"""A vector for each occurrence of a word, from a Hugging Face encoder."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from firth._core.arrays import Array, spans
from firth._core.errors import InputError, whole_number
from firth._core.files import PathLike
from firth._core.progress import stage
from firth._core.results import Record, Table
from firth.text.corpus import Corpus
from firth.text.sources import string_pieces
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import decode
from firth.vectors.nearest import unit

DEFAULT_MODEL = "distilbert/distilbert-base-uncased"

_CONTEXT = 60  # tokens on each side, within the sentence
_SHOWN = 40  # characters on each side


class Occurrence(NamedTuple):
    sense: int
    document: str
    before: str
    word: str
    after: str


@dataclass(frozen=True, repr=False)
class Occurrences(Record):
    """Row i of `vectors` belongs to occurrence i. Sense 1 is the commonest.

    separation: the mean silhouette of the senses, from 0 (one cloud) to 1 (far apart).
    """

    occurrences: Table[Occurrence]
    model: str
    separation: float | None
    vectors: Array = field(repr=False)


class _Found(NamedTuple):
    document: str
    passage: str
    start: int
    end: int


def contextual(
    word: str,
    text: Corpus | PathLike | Iterable[str] | Iterable[PathLike],
    *,
    model: PathLike = DEFAULT_MODEL,
    senses: int = 2,
    layer: int = -1,
    limit: int = 1000,
    encoding: str | None = None,
) -> Occurrences:
    """Embed the first `limit` occurrences of a word in files or strings, and group them in senses.

    model: a name on the Hugging Face hub, or a folder. No code of the model's own is run.
    """
    senses, limit = whole_number("senses", senses, 1), whole_number("limit", limit, 1, 20_000)
    found = list(islice(_occurrences(word, _texts(text, encoding)), limit))
    if len(found) < senses:
        raise InputError(
            f"{word!r} occurs {len(found)} times, too few for {senses} senses. Give more text."
        )
    vectors = _embed(found, os.fspath(model), layer)
    groups, separation = _group(unit(vectors), senses)
    rows = (
        Occurrence(
            int(group),
            name,
            *(" ".join(part.split()) for part in (p[:a][-_SHOWN:], p[a:b], p[b:][:_SHOWN])),
        )
        for group, (name, p, a, b) in zip(groups, found, strict=True)
    )
    return Occurrences(Table(rows), os.fspath(model), separation, vectors)


def _texts(given: Any, encoding: str | None) -> Iterator[tuple[str, str]]:
    for index, item in enumerate(
        [given] if isinstance(given, str | os.PathLike | Corpus) else given
    ):
        if isinstance(item, str) and item is not given:
            yield str(index), item
            continue
        corpus = (
            item
            if isinstance(item, Corpus)
            else Corpus.read(item, encoding=encoding, keep_text=True)
        )
        for number, (name, *_) in enumerate(corpus.documents):
            pieces = string_pieces(corpus.text(number), name, Tokenizer(), wrapper=True)
            yield from ((name, decode(piece)) for piece in pieces)


def _occurrences(word: str, texts: Iterable[tuple[str, str]]) -> Iterator[_Found]:
    tokenizer = Tokenizer()
    if not (wanted := tokenizer(word)):
        raise InputError("The word is empty. Give one.")
    for name, text in texts:
        for sentence in tokenizer.spans(text):
            tokens = [token.token for token in sentence]
            for at in range(len(tokens)) if wanted[0] in tokens else ():
                if tokens[at : at + len(wanted)] == wanted:
                    around = sentence[max(at - _CONTEXT, 0) : at + len(wanted) + _CONTEXT]
                    first, start, end = (
                        around[0].start,
                        sentence[at].start,
                        sentence[at + len(wanted) - 1].end,
                    )
                    yield _Found(name, text[first : around[-1].end], start - first, end - first)


def _embed(found: list[_Found], name: str, layer: int) -> Array:
    """The mean of the hidden states of the word's pieces."""
    try:
        import torch
        import transformers
    except ImportError:
        raise InputError(
            "Contextual vectors need an extra. Run: pip install torch transformers"
        ) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        pieces = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        network = transformers.AutoModel.from_pretrained(name, trust_remote_code=False).eval()
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0][:200]
        raise InputError(
            f"Cannot load {name} ({cause}). Check the name and the network, or name a folder."
        ) from None
    whole_number(
        "layer", layer, -network.config.num_hidden_layers - 1, network.config.num_hidden_layers
    )
    pieces.pad_token = pieces.pad_token or pieces.eos_token
    order, vectors = sorted(range(len(found)), key=lambda i: len(found[i].passage)), {}
    with stage("Embedding", len(found)) as advance, torch.inference_mode():
        for first, last in spans(len(found), 16):
            batch = [found[i] for i in order[first:last]]
            inputs = pieces(
                [item.passage for item in batch],
                padding=True,
                truncation=True,
                return_offsets_mapping=True,
                return_tensors="pt",
            )
            offsets = inputs.pop("offset_mapping")
            states = network(**inputs, output_hidden_states=True).hidden_states[layer]
            for i, item, state, places in zip(
                order[first:last], batch, states, offsets, strict=True
            ):
                own = (places[:, 0] < item.end) & (places[:, 1] > item.start)
                vectors[i] = (state[own].sum(0) / max(int(own.sum()), 1)).float().numpy()
            advance(len(batch))
    return np.array([vectors[i] for i in range(len(found))])


def _group(units: Array, senses: int) -> tuple[Array, float | None]:
    """Ward's clustering, with the groups numbered from 1 by size; and its mean silhouette."""
    from scipy.cluster.hierarchy import fcluster, linkage

    groups = (
        fcluster(linkage(units, "ward"), senses, "maxclust") - 1
        if senses > 1
        else np.zeros(len(units), int)
    )
    sizes = np.bincount(groups)
    numbered = np.argsort(np.argsort(-sizes, kind="stable"))[groups] + 1
    if len(sizes) < 2:
        return numbered, None
    sums = (
        sizes
        - units @ np.array([units[groups == group].sum(axis=0) for group in range(len(sizes))]).T
    )
    own = np.arange(len(sizes)) == groups[:, None]
    inside, outside = (
        sums[own] / np.maximum(sizes[groups] - 1, 1),
        np.where(own, np.inf, sums / sizes).min(axis=1),
    )
    return numbered, float(
        np.mean((sizes[groups] > 1) * (outside - inside) / np.maximum(inside, outside).clip(1e-9))
    )
