"""Word vectors as users meet them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Unpack, cast

import numpy as np

from firth._core import modelfile
from firth._core.arrays import Array, Offsets
from firth._core.errors import InputError, one_of, whole_number
from firth._core.files import PathLike
from firth._core.modelfile import Contents
from firth._core.results import Record, Table
from firth.text.corpus import Corpus, Text, as_corpus, split_as
from firth.text.tokenizer import Splitter, TextOptions, Tokenizer
from firth.text.vocabulary import Spellings
from firth.vectors import remedies, training, writing
from firth.vectors.diagnosis import Diagnosis, diagnose
from firth.vectors.evaluation import Scores, evaluate
from firth.vectors.nearest import dots, is_sparse, unit
from firth.vectors.queries import Queries
from firth.vectors.reading import read_vectors
from firth.vectors.settings import Options, Settings, checked
from firth.vectors.subwords import Subwords
from firth.vectors.trained import OnEpoch, Trained
from firth.vectors.windows import Material

KIND = "vectors"


class TrainingOptions(Options, TextOptions, total=False):
    """The keywords of training on text."""


class Change(NamedTuple):
    """A word's cosine with itself across two aligned models, and its neighbours in each."""

    word: str
    similarity: float
    here: str
    there: str


@dataclass(frozen=True, repr=False)
class Info(Record):
    """What a set of vectors holds and how it was made."""

    words: int
    dim: int
    settings: dict[str, Any] | None
    tokenizer: str | None
    subword_rows: int | None
    losses: tuple[float, ...]


class Vectors(Queries):
    """Word vectors, from `Vectors.train`, `Vectors.load`, or words and a matrix."""

    def __init__(
        self,
        words: Sequence[str],
        vectors: Any,
        *,
        counts: Offsets | None = None,
        tokenizer: Tokenizer | None = None,
        subwords: Subwords | None = None,
    ) -> None:
        if not hasattr(vectors, "toarray"):
            vectors = np.asarray(vectors, np.float32).view()
            vectors.flags.writeable = False  # lengths and percentiles are worked out once
        if vectors.ndim != 2 or vectors.shape[0] != len(words) or 0 in vectors.shape:
            raise InputError(
                f"{len(words):,} words have a matrix of {vectors.shape}. Give a row for each."
            )
        super().__init__(words, vectors, tokenizer, subwords)
        if len(self.key_to_index) < len(self):
            twice = next(w for i, w in enumerate(self.index_to_key) if self.key_to_index[w] != i)
            raise InputError(f"{twice!r} is listed twice. Give each word once.")
        self.counts = counts
        self.settings: dict[str, Any] | None = None
        self.losses: tuple[float, ...] = ()
        self._state: dict[str, Array] = {}
        self._sources: Sequence[str] = ()

    @classmethod
    def train(
        cls,
        text: Text,
        method: str = "sgns",
        *,
        on_epoch: OnEpoch | None = None,
        threads: int | None = None,
        **options: Unpack[TrainingOptions],
    ) -> "Vectors":
        """Train on a Corpus, a path, strings or lists of tokens.

        method: "sgns", "cbow", "fasttext", "glove", "ppmi", "ppmi-sparse", "one-hot" or "random".
        on_epoch: called with each epoch's number, the number of epochs and its loss.
        Settings that are not given follow the size of the corpus; docs/vectors.md lists them.
        """
        corpus, settings = read_corpus(text, method, options, threads)
        return cls.of(Material.of(corpus, settings.min_count), settings, None, on_epoch, threads)

    def train_more(
        self,
        text: Text,
        *,
        on_epoch: OnEpoch | None = None,
        threads: int | None = None,
        **options: Unpack[Options],
    ) -> "Vectors":
        """New vectors that start from these and learn from more text. New words are added."""
        if not (self._state and self.settings and self.tokenizer and self.counts is not None):
            raise InputError(
                "Only sgns, cbow, fasttext and glove vectors, as trained or saved in firth's own "
                "format, can train on. Train anew on all the text."
            )
        old = Settings(**self.settings)
        given = checked(old.method, options)
        for name in "dim", "min_n", "max_n", "buckets":
            if given.get(name, getattr(old, name)) != getattr(old, name):
                raise InputError(
                    f"These vectors have {name} {getattr(old, name)}, which cannot change. Drop it."
                )
        corpus = training.unweighted(split_as(self.tokenizer, text, threads))
        settings = replace(old, **given)
        material = Material.of(corpus, settings.min_count, self.index_to_key)
        more = self.of(
            material, settings, Trained(self.vectors, self._state, self.subwords), on_epoch, threads
        )
        more.counts = material.counts + np.pad(self.counts, (0, len(more) - len(self)))
        more.tokenizer, more.losses = self.tokenizer, self.losses + more.losses
        return more

    @classmethod
    def of(
        cls,
        material: Material,
        settings: Settings,
        earlier: Trained | None,
        on_epoch: OnEpoch | None,
        threads: int | None,
    ) -> "Vectors":
        """Train with the words and settings decided."""
        made, corpus = (
            training.train(material, settings, earlier, on_epoch, threads),
            material.corpus,
        )
        self = cls(
            material.words,
            made.matrix,
            counts=material.counts,
            tokenizer=corpus.tokenizer,
            subwords=made.subwords,
        )
        self.settings, self.losses, self._state = settings.used(), made.losses, made.state
        self._sources = list(map(os.path.abspath, corpus.paths))
        return self

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        limit: int | None = None,
        encoding: str | None = None,
        tokenizer: Splitter | None = None,
    ) -> "Vectors":
        """Open firth's own file, word2vec text or binary, GloVe, or fastText's .vec or .bin.

        limit: read only this many of the first words. encoding: that of the words, if not UTF-8.
        """
        if limit is not None:
            whole_number("limit", limit, 1)
        if not modelfile.is_model_file(path):
            found = read_vectors(path, limit, encoding)
            return cls(found.words, found.matrix, counts=found.counts, subwords=found.subwords)
        contents = modelfile.read(path, verify=True)
        if contents.kind != KIND:
            raise InputError(
                f"{path} holds a {contents.kind}, not vectors. Name a file of vectors."
            )
        with modelfile.damage_reported(path):
            whole = cls.from_contents(contents, tokenizer)
        return whole if limit is None else whole._with(whole.vectors[:limit], whole.subwords)

    def save(self, path: PathLike, format: str | None = None) -> None:
        """Write firth's own format, or what the name's ending or `format` says.

        format: "firth", "word2vec" (.txt, .vec), "word2vec-binary" (.bin), "glove", or
            "projector" (.tsv).
        """
        format = writing.check_vectors_output(path, format, self._sources)
        if not np.isfinite(self.vectors.data if is_sparse(self.vectors) else self.vectors).all():
            raise InputError(
                "The vectors hold NaN or infinity, so they were not saved. Remove those rows."
            )
        if format == "firth":
            modelfile.write(path, self.contents())
        else:
            writing.write(path, format, self.index_to_key, self.vectors, self.counts)

    def info(self) -> Info:
        rows = len(self.subwords.table) if self.subwords else None
        tokenizer = str(self.tokenizer) if self.tokenizer else None
        return Info(len(self), self.vector_size, self.settings, tokenizer, rows, self.losses)

    def get_vecattr(self, word: str, name: str) -> int:
        """A word's "count" in the training text."""
        one_of("The attribute", name, ("count",))
        if self.counts is None:
            raise InputError(
                "These vectors came from a file without counts. Use firth's own format."
            )
        return int(self.counts[self.get_index(word)])

    def evaluate(
        self, *paths: PathLike, restrict_vocab: int = 300_000, encoding: str | None = None
    ) -> Scores:
        """Score on files of rated word pairs or of analogies, as gensim scores them."""
        return evaluate(self, paths, whole_number("restrict_vocab", restrict_vocab, 1), encoding)

    def diagnose(self) -> Diagnosis:
        """How the cosines are distributed, and whether they can be trusted."""
        return diagnose(self)

    def centred(self) -> "Vectors":
        """These vectors less their mean."""
        return self._with(remedies.all_but_the_top(self.vectors, 0))

    def all_but_the_top(self, directions: int | None = None) -> "Vectors":
        """Centred, and without the strongest directions: by default one for each 100 dimensions."""
        count = max(self.vector_size // 100, 1) if directions is None else directions
        return self._with(
            remedies.all_but_the_top(
                self.vectors, whole_number("directions", count, 0, self.vector_size - 1)
            )
        )

    def whitened(self) -> "Vectors":
        """Zipfian whitening. Without counts, a word's frequency is taken to be 1 / its rank."""
        counts = 1 / np.arange(1, len(self) + 1) if self.counts is None else self.counts
        return self._with(remedies.whiten(self.vectors, counts))

    def aligned_to(self, other: "Vectors") -> "Vectors":
        """These vectors, turned so that shared words lie as near to `other`'s as they can."""
        here, there = self._shared(other)
        turn = remedies.rotation(self.vectors[here], other.vectors[there])
        subwords = self.subwords and replace(self.subwords, table=self.subwords.table @ turn)
        return self._with(self.vectors @ turn, subwords)

    def most_changed(
        self, other: "Vectors", topn: int = 10, *, among: int | None = None
    ) -> Table[Change]:
        """The words whose use differs most from that in `other`.

        among: consider only this many of the commonest shared words, since a rare word's vector
            differs by chance. By default the commonest fifth, and at least 200.
        """
        here, there = self._shared(other)
        turned = unit(self.vectors[here]) @ remedies.rotation(
            self.vectors[here], other.vectors[there]
        )
        cosines = dots(turned, unit(other.vectors[there]))
        among = max(len(here) // 5, 200) if among is None else whole_number("among", among, 1)
        common = np.argsort(np.maximum(here / len(self), there / len(other)), kind="stable")[:among]
        chosen = common[np.argsort(cosines[common])[: whole_number("topn", topn, 1)]]
        words = [self.index_to_key[i] for i in here[chosen]]
        near = (
            [" ".join(n.word for n in found) for found in side.most_similar_many(words, 4)]
            for side in (self, other)
        )
        return Table(map(Change, words, cosines[chosen].tolist(), *near))

    def _shared(self, other: "Vectors") -> tuple[Offsets, Offsets]:
        there = np.array([other.key_to_index.get(word, -1) for word in self.index_to_key])
        if self.vector_size != other.vector_size or (there >= 0).sum() < 2:
            raise InputError(
                f"The two have {self.vector_size} and {other.vector_size} dimensions and share "
                f"{(there >= 0).sum():,} words. Train them with one dim, on texts in one language."
            )
        return np.flatnonzero(there >= 0), there[there >= 0]

    def _with(self, matrix: Any, subwords: Subwords | None = None) -> "Vectors":
        """The first words, or all, with other vectors."""
        size = matrix.shape[0]
        counts = None if self.counts is None else self.counts[:size]
        changed = Vectors(
            self.index_to_key[:size],
            matrix,
            counts=counts,
            tokenizer=self.tokenizer,
            subwords=subwords,
        )
        changed.settings, changed._sources = self.settings, self._sources
        return changed

    def contents(self) -> Contents:
        """The vectors taken apart, as their file holds them."""
        matrix, subwords = self.vectors, self.subwords
        arrays = Spellings.of(self.index_to_key).arrays("words")
        if is_sparse(matrix):
            arrays |= {
                "sparse.values": matrix.data,
                "sparse.columns": matrix.indices,
                "sparse.starts": matrix.indptr,
            }
        optional = {
            "vectors": None if is_sparse(matrix) else matrix,
            "counts": self.counts,
            "subwords": subwords.table if subwords else None,
            "subwords.used": subwords.used if subwords else None,
        }
        arrays |= {name: array for name, array in optional.items() if array is not None}
        arrays |= {f"state.{name}": array for name, array in self._state.items()}
        settings = {
            "dim": self.vector_size,
            "training": self.settings,
            "losses": self.losses,
            "tokenizer": self.tokenizer and self.tokenizer.settings(),
            "subwords": subwords and [subwords.min_n, subwords.max_n, subwords.buckets],
        }
        return Contents(KIND, settings, arrays)

    @classmethod
    def from_contents(cls, contents: Contents, tokenizer: Splitter | None = None) -> "Vectors":
        """The vectors that a file holds. See `firth.load`."""
        settings, arrays = contents.settings, contents.arrays
        words = Spellings.from_contents(contents, "words").words
        shape = len(words), settings["dim"]
        if "vectors" in arrays:
            matrix = contents.array("vectors", "f4", shape)
        else:
            from scipy.sparse import csr_array

            matrix = csr_array(
                tuple(arrays[f"sparse.{n}"].copy() for n in ("values", "columns", "starts")), shape
            )
            cast(Any, matrix).check_format()
        subwords = None
        if settings["subwords"]:
            min_n, max_n, buckets = settings["subwords"]
            subwords = Subwords(
                min_n, max_n, buckets, arrays["subwords"], arrays.get("subwords.used")
            )
        splitter = settings["tokenizer"] and Tokenizer.from_settings(
            settings["tokenizer"], tokenizer
        )
        self = cls(
            words, matrix, counts=arrays.get("counts"), tokenizer=splitter, subwords=subwords
        )
        self.settings, self.losses = settings["training"], tuple(settings["losses"])
        self._state = {
            n.removeprefix("state."): a for n, a in arrays.items() if n.startswith("state.")
        }
        return self

    def __repr__(self) -> str:
        method = f"{self.settings['method']}, " if self.settings else ""
        return f"<Vectors: {method}{len(self):,} words, {self.vector_size:,} dimensions>"


def read_corpus(
    text: Text, method: str, options: TrainingOptions, threads: int | None
) -> tuple[Corpus, Settings]:
    """Check the keywords, then read the text and choose the settings for it."""
    splitting = {
        name: value for name, value in options.items() if name in TextOptions.__annotations__
    }
    own = cast(Options, {name: value for name, value in options.items() if name not in splitting})
    checked(method, own)
    corpus = training.unweighted(as_corpus(text, threads, **cast(TextOptions, splitting)))
    return corpus, Settings.for_corpus(method, len(corpus.ids), own)
