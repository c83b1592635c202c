"""A body of text as integer ids."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike

from firth._core.arrays import Array, Ids, Offsets, offsets_of, ranges, tally
from firth._core.errors import FirthError, InputError
from firth._core.files import PathLike, label
from firth._core.results import Table
from firth.text.metadata import fields_of, fits, sort_key
from firth.text.numbering import Batch, joined, merge_forms, number, without_markers
from firth.text.places import Place, Places, Written
from firth.text.reading import Files
from firth.text.sources import (
    PIECE,
    Source,
    file_pieces,
    string_pieces,
    text_pieces,
)
from firth.text.streaming import Unread
from firth.text.tables import column_named
from firth.text.tokenizer import TextOptions, Tokenizer, pack_sentences
from firth.text.vocabulary import Spellings, Vocabulary

Text: TypeAlias = "Corpus | PathLike | Iterable[str] | Iterable[PathLike] | Iterable[Sequence[str]]"
"""Whatever can be made a corpus: see `as_corpus`."""


class Document(NamedTuple):
    """One file or string of a corpus."""

    name: str
    sentences: int
    tokens: int
    metadata: Mapping[str, Any]


@dataclass(frozen=True, repr=False, eq=False)
class Corpus:
    """Sentences of token ids, grouped in documents.

    Sentence i is `ids[offsets[i]:offsets[i + 1]]`, and it counts `weights[i]` times. Document d
    is the sentences from `document_offsets[d]` up to `document_offsets[d + 1]`.
    """

    tokenizer: Tokenizer
    vocabulary: Vocabulary
    ids: Ids
    offsets: Offsets
    document_offsets: Offsets
    casing: Spellings | None = None
    weights: Offsets | None = None
    names: Sequence[str] | None = None
    metadata: Sequence[Mapping[str, Any]] | None = None
    paths: Sequence[str] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    given_as_tokens: bool = False
    read_again: Callable[..., "Corpus"] | None = None  # the same files with another tokenizer
    written: Written | None = None

    @classmethod
    def read(
        cls,
        paths: PathLike | Iterable[PathLike | Source],
        *,
        encoding: str | None = None,
        keep_gutenberg: bool = False,
        weighted: bool = False,
        column: str | None = None,
        pattern: str | None = None,
        metadata: PathLike | None = None,
        plain: bool = False,
        keep_text: bool = False,
        threads: int | None = None,
        **options: Unpack[TextOptions],
    ) -> "Corpus":
        """Read files, folders, glob patterns, zip archives or standard input (`-`).

        Each file is a document, and so is each row of a table.
        weighted: each line is a text and how often it occurs, as in a query log.
        column: a table's column of text. plain: take markup and tables as the text that they are.
        pattern: metadata in file names, such as "{author}-{title}". metadata: a table of it.
        keep_text: keep the text as written even if it is over 32 MB.
        """
        tokenizer = Tokenizer.from_options(options)
        how: dict[str, Any] = {
            "encoding": encoding,
            "keep_gutenberg": keep_gutenberg,
            "weighted": weighted,
        }
        how |= {"column": column, "pattern": pattern, "metadata": metadata, "plain": plain}
        files = Files(paths, tokenizer, **how)
        corpus = from_unread(Unread(files, tokenizer, threads, files.size, keep_text))
        if all(map(os.path.isfile, corpus.paths)):
            how |= {"pattern": None, "metadata": None}
            again = partial(cls.read, list(map(os.path.abspath, corpus.paths)), **how)
            corpus = replace(corpus, read_again=again)
        return corpus

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        *,
        names: Iterable[str] | None = None,
        metadata: Iterable[Mapping[str, Any]] | None = None,
        weights: ArrayLike | None = None,
        keep_gutenberg: bool = False,
        keep_text: bool = False,
        threads: int | None = None,
        **options: Unpack[TextOptions],
    ) -> "Corpus":
        """Each string is a document. `names`, `metadata` and `weights` have one item for each."""
        tokenizer = Tokenizer.from_options(options)

        def pieces(text: str) -> Iterable[bytes]:
            if not isinstance(text, str):
                raise InputError(
                    f"Expected a string, and got {type(text).__name__}. Drop missing values; "
                    "give lists of tokens to Corpus.from_sentences and paths to Corpus.read."
                )
            return string_pieces(text.removeprefix("\ufeff"), "A text", tokenizer, keep_gutenberg)

        texts = [texts] if isinstance(texts, str) else texts
        corpus = _joined(Unread(map(pieces, texts), tokenizer, threads, None, keep_text))
        sentences = np.diff(corpus.document_offsets)
        if weights is not None:
            corpus = replace(
                corpus, weights=np.repeat(checked_weights(weights, len(sentences)), sentences)
            )
        labels = {"names": names, "metadata": metadata}
        columns: dict[str, Any] = {k: list(v) for k, v in labels.items() if v is not None}
        for name, column in columns.items():
            if len(column) != len(sentences):
                raise InputError(
                    f"{len(sentences)} texts have {len(column)} {name}. Give one each."
                )
        return _without_markers(replace(corpus, **columns))

    @classmethod
    def from_sentences(
        cls, sentences: Iterable[Sequence[str]], *, weights: ArrayLike | None = None
    ) -> "Corpus":
        """One document of sentences that are lists of tokens, which are taken as they are."""
        rest = iter(sentences)
        batches = iter(lambda: list(islice(rest, 2048)), [])
        text = number(batches, lambda batch: (pack_sentences(batch), np.array([len(batch)])), 1)
        count = len(text.offsets) - 1
        corpus = cls(
            Tokenizer(pretokenized=True),
            *text[:3],
            document_offsets=np.array([0, count]),
            weights=None if weights is None else checked_weights(weights, count),
            given_as_tokens=True,
        )
        return _without_markers(corpus)

    @classmethod
    def sample(cls, **options: Unpack[TextOptions]) -> "Corpus":
        """Six State of the Union addresses, 1961 to 1966: about 30,000 words, public domain."""
        corpus = cls.read(Path(__file__).parent / "data" / "sample", **options)
        parts = [name.removesuffix(".txt").split("-") for name in corpus.names or ()]
        return replace(corpus, metadata=[{"year": int(y), "speaker": s.title()} for y, s in parts])

    @cached_property
    def documents(self) -> Table[Document]:
        """Each document's name, size and metadata."""
        sentences = np.diff(self.document_offsets).tolist()
        tokens = np.diff(self.offsets[self.document_offsets]).tolist()
        names = self.names or [str(index) for index in range(len(tokens))]
        return Table(map(Document, names, sentences, tokens, self.metadata or [{} for _ in tokens]))

    def select(self, sentences: ArrayLike) -> "Corpus":
        """A corpus of the sentences with these numbers, in their present order and documents."""
        chosen: Array = np.zeros(len(self), bool)
        chosen[np.asarray(sentences)] = True
        lengths = np.diff(self.offsets)
        return replace(
            self,
            ids=self.ids[np.repeat(chosen, lengths)],
            offsets=offsets_of(lengths[chosen]),
            document_offsets=offsets_of(chosen)[self.document_offsets],
            weights=None if self.weights is None else self.weights[chosen],
            read_again=None,
            written=None,
        )

    def with_documents(self, numbers: Iterable[int]) -> "Corpus":
        """A corpus of the documents with these numbers, in this order."""
        chosen = np.arange(len(self.document_offsets) - 1)[list(numbers)]
        sentences, document_offsets = ranges(self.document_offsets, chosen)
        tokens, offsets = ranges(self.offsets, sentences)
        written, listed = None, [self.documents[i] for i in chosen.tolist()]
        if self.written:
            pieces, firsts = ranges(self.written.firsts, chosen)
            written = Written([self.written.pieces[i] for i in pieces.tolist()], firsts)
        return replace(
            self,
            ids=self.ids[tokens],
            offsets=offsets,
            document_offsets=document_offsets,
            weights=None if self.weights is None else self.weights[sentences],
            names=[document.name for document in listed],
            metadata=[document.metadata for document in listed],
            read_again=None,
            written=written,
        )

    def values(self, key: str) -> list[Any]:
        """Each document's value for a key of the metadata, or None; "name" gives its name."""
        fields = fields_of(self.metadata or ())
        if not fields and key.casefold() != "name":
            raise InputError(
                f"The documents have no metadata, so no {key!r}. Take it from their file names "
                "with "
                "--pattern '{author}-{title}', or from a table with --metadata."
            )
        key = column_named(key, [*fields, "name"], "The metadata")
        return [d.metadata.get(key, d.name if key == "name" else None) for d in self.documents]

    def matching(self, /, **wanted: Any) -> list[int]:
        """The numbers of the documents that `where` keeps."""
        numbers = list(range(len(self.documents)))
        for key, value in wanted.items():
            values = self.values(key)
            if key == "name" and self.names and isinstance(value, str) and value in self.names:
                values = list(self.names)  # even if the metadata has a name too
            if not (numbers := [i for i in numbers if fits(values[i], value)]):
                known = list(dict.fromkeys(str(v) for v in values if v is not None))
                raise InputError(
                    f"No document is left where {key} is {value!r}. "
                    f"Its values are: {', '.join(known[:12])}{', ...' * (len(known) > 12)}."
                )
        return numbers

    def where(self, /, **wanted: Any) -> "Corpus":
        """The documents whose metadata fits a value, a list, "low..high" or a function."""
        return self.with_documents(self.matching(**wanted))

    def ordered_by(self, key: str) -> "Corpus":
        """The documents in the order of a key of the metadata."""
        values = self.values(key)
        return self.with_documents(sorted(range(len(values)), key=lambda i: sort_key(values[i])))

    @cached_property
    def places(self) -> Places:
        """The text as written or, where that is no longer at hand, the tokens."""
        written = self.written
        if written is None and self.read_again:
            with suppress(FirthError):
                again = self.read_again(tokenizer=self.tokenizer, keep_text=True)
                written = again.written if np.array_equal(again.ids, self.ids) else None
        found = written and Places.of_text(written, self.tokenizer, len(self.ids))
        return found or Places.of_tokens(
            self.vocabulary, self.ids, self.offsets, self.document_offsets
        )

    def text(self, document: int) -> str:
        """The text of a document, as it was read."""
        document = range(len(self.document_offsets) - 1)[document]
        return self.places.between(*self.places.documents[document : document + 2])

    def place(self, sentence: int, token: int) -> Place:
        """Where `corpus[sentence][token]` stands in the text of its document."""
        sentence = range(len(self))[sentence]
        return self.places.place(
            *self.places.spans[slice(*self.offsets[sentence : sentence + 2])][token].tolist()
        )

    def repeated(self, sentences: Offsets) -> "Corpus":
        """One unweighted document of the sentences with these numbers, which may repeat."""
        places, offsets = ranges(self.offsets, sentences)
        return Corpus(
            self.tokenizer,
            self.vocabulary,
            self.ids[places],
            offsets,
            np.array([0, len(sentences)]),
            self.casing,
            paths=self.paths,
        )

    def frequencies(self) -> Array:
        """How often each word id occurs, with sentence weights counted."""
        if self.weights is None:
            return tally(self.ids, len(self.vocabulary))
        weights = np.repeat(self.weights, np.diff(self.offsets))
        return np.bincount(self.ids, weights, len(self.vocabulary)).astype(np.int64)

    def require_words(self) -> None:
        """Refuse a corpus with nothing in it."""
        if not len(self.ids) or (self.weights is not None and not self.weights.any()):
            where = label(self.paths[0]) if len(self.paths) == 1 else "The text"
            raise InputError(f"{where} is empty: it has no words. Give a text that has some.")

    def __len__(self) -> int:
        """The number of sentences."""
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> list[str]:
        """The tokens of one sentence."""
        index = range(len(self))[index]
        return self.vocabulary.spell(
            self.ids[self.offsets[index] : self.offsets[index + 1]].tolist()
        )

    def __iter__(self) -> Iterator[list[str]]:
        words = self.vocabulary.words
        for start, stop in pairwise(self.offsets.tolist()):
            yield [words[i] for i in self.ids[start:stop].tolist()]

    def __repr__(self) -> str:
        sizes = len(self.document_offsets) - 1, len(self), len(self.ids)
        return "<Corpus: documents {:,}, sentences {:,}, tokens {:,}>".format(*sizes)


def as_corpus(text: Text, threads: int | None = None, **options: Unpack[TextOptions]) -> Corpus:
    """A corpus from a path, paths, an open file, strings, lists of tokens, or a corpus."""
    if isinstance(text, Corpus):
        if options and Tokenizer.from_options(options) != text.tokenizer:
            raise InputError(
                f"This Corpus is split already ({text.tokenizer}). Give "
                f"{', '.join(options)} to Corpus.read or Corpus.from_texts instead."
            )
        return text
    if isinstance(text, str | os.PathLike):
        return Corpus.read(text, threads=threads, **options)
    if hasattr(text, "read"):
        return _from_open_file(text, Tokenizer.from_options(options), threads)
    if not isinstance(text, Iterable):
        raise InputError(f"Expected a path, strings or a Corpus, and got {type(text).__name__}.")
    rest: Iterator[Any] = iter(text)
    head = list(islice(rest, 1000))
    items = chain(head, rest)
    if head and isinstance(head[0], os.PathLike):
        return Corpus.read(items, threads=threads, **options)
    if head and not isinstance(head[0], str | bytes) and isinstance(head[0], Iterable):
        return Corpus.from_sentences(items)
    if head and all(isinstance(item, str) and os.path.isfile(item) for item in head):
        raise InputError(
            f"These strings all name files (such as {head[0]!r}), so they could be paths or "
            "text. Use Corpus.read(paths) to read the files, or Corpus.from_texts(strings)."
        )
    return Corpus.from_texts(items, threads=threads, **options)


def split_as(tokenizer: Tokenizer, text: Text, threads: int | None) -> Corpus:
    """A text split as a model with this tokenizer splits it."""
    if not isinstance(text, Corpus):
        return as_corpus(text, threads, tokenizer=tokenizer)
    if text.given_as_tokens or text.tokenizer.settings() == tokenizer.settings():
        return text
    if text.read_again:
        return text.read_again(tokenizer=tokenizer)
    raise InputError(
        f"The Corpus is split as {text.tokenizer}, and the model as {tokenizer}. "
        "Give the model the text itself, or make the Corpus with tokenizer=model.tokenizer."
    )


def _from_open_file(file: Any, tokenizer: Tokenizer, threads: int | None) -> Corpus:
    empty, name = file.read(0), str(getattr(file, "name", "The file"))
    chunks = iter(lambda: file.read(PIECE), empty)
    if isinstance(empty, str):
        pieces = text_pieces(chunks, name, tokenizer, wrapper=False)
    else:
        pieces = file_pieces(chunks, name, tokenizer, encoding=None, wrapper=False)
    return _without_markers(replace(_joined(Unread([pieces], tokenizer, threads)), names=[name]))


def from_unread(text: Unread, taken: Iterable[Batch] = ()) -> Corpus:
    """The corpus of `Files` that are being read. `taken` are the batches that have come so far."""
    files = text.documents
    assert isinstance(files, Files)
    return _without_markers(replace(_joined(text, taken, files.weights), **files.finish()))


def _joined(
    text: Unread, taken: Iterable[Batch] = (), weights: list[Offsets] | None = None
) -> Corpus:
    """`weights` has, once the documents are read, a weight for each of their pieces."""
    whole = joined(chain(taken, text.batches), text.builder)
    if text.tokenizer.is_prose:
        whole = merge_forms(whole, text.tokenizer)
    each = np.repeat(np.concatenate(weights), whole.sentences) if weights else None
    documents = offsets_of(whole.sentences)[text.firsts]
    return Corpus(text.tokenizer, *whole[:3], documents, whole.casing, each, written=text.written)


def _without_markers(corpus: Corpus) -> Corpus:
    def place_of(sentence: int) -> str:
        document = int(np.searchsorted(corpus.document_offsets, sentence, "right")) - 1
        name = corpus.names[document] if corpus.names else f"Text {document + 1}"
        return f"{name}, line {sentence - corpus.document_offsets[document] + 1:,}"

    ids, offsets = without_markers(corpus.ids, corpus.offsets, place_of)
    return replace(corpus, ids=ids, offsets=offsets)


def checked_weights(weights: ArrayLike, count: int) -> Offsets:
    """`count` whole numbers."""
    values = np.asarray(list(weights) if isinstance(weights, Iterator) else weights)
    if values.shape != (count,):
        raise InputError(f"There are {count:,} texts and {values.size:,} weights. Give one each.")
    usable = values.dtype.kind in "iufb" and ((values >= 0) & (values < 2**48)).all()
    if not usable or (values != values // 1).any():
        raise InputError(
            "A weight says how often a sentence occurs, so it is a whole number from 0 to 2**48. "
            "Scale and round the weights."
        )
    return values.astype(np.int64)
