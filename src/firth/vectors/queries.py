"""Asking a set of vectors about words, by the names that gensim's users know."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from firth._core.arrays import Array, spans
from firth._core.errors import InputError, UnknownWordError, whole_number
from firth._core.results import Table
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import encode
from firth.vectors.nearest import dense, dots, is_sparse, nearest, unit
from firth.vectors.subwords import Subwords

Key: TypeAlias = str | Array
"""A word, or a vector."""
Keys: TypeAlias = Key | Sequence[Key | tuple[Key, float]]

_RANDOM_PAIRS = 100_000
_CSLS_NEIGHBOURS = 10


class Similarity(float):
    """A cosine. `percentile` is the share of random pairs of words that are less alike, in %."""

    percentile: float

    def __repr__(self) -> str:
        return f"{self:.4f} (above {self.percentile:.1f}% of random pairs)"

    __str__ = float.__repr__


class Neighbour(NamedTuple):
    word: str
    similarity: float


class Neighbours(Table[Neighbour]):
    """(word, similarity) pairs, best first. They show with their percentiles."""

    source: "Queries | None" = None

    def shown(self) -> Table[Any]:
        if self.source is None:
            return super().shown()
        rows = ((*row, round(self.source.percentile(row.similarity), 2)) for row in self)
        return Table(rows, (*Neighbour._fields, "percentile"))

    def __reduce__(self) -> Any:  # without the vectors
        return Neighbours, (list(self),)


class Placement(NamedTuple):
    word: str
    position: float


class Queries:
    """Words and their vectors. `vectors[i]` is that of `index_to_key[i]`."""

    def __init__(
        self,
        words: Sequence[str],
        vectors: Any,
        tokenizer: Tokenizer | None,
        subwords: Subwords | None,
    ) -> None:
        self.index_to_key, self.vectors = list(words), vectors
        self.tokenizer, self.subwords = tokenizer, subwords

    @cached_property
    def key_to_index(self) -> dict[str, int]:
        return dict(zip(self.index_to_key, range(len(self)), strict=True))

    @property
    def vector_size(self) -> int:
        return int(self.vectors.shape[1])

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.index_to_key)

    def __contains__(self, word: object) -> bool:
        """Whether the word was seen. fastText's vectors can also make up one that was not."""
        return isinstance(word, str) and self._find(word) >= 0

    def __getitem__(self, words: str | Iterable[str]) -> Array:
        if isinstance(words, str | int | np.integer):
            return self.get_vector(words)
        return np.array([self.get_vector(word) for word in words]).reshape(-1, self.vector_size)

    def get_index(self, word: str, default: int | None = None) -> int:
        """A word's row. Vectors of prose take a word in any case, as their tokenizer does."""
        if (index := self._find(word)) >= 0:
            return index
        if default is None:
            raise self._unknown(word)
        return default

    def get_vector(self, word: str, norm: bool = False) -> Array:
        """A word's vector; at length 1 if `norm`."""
        if (index := self._find(word)) >= 0:
            row = dense(self.vectors[index : index + 1])
        else:
            if not self.subwords:
                raise self._unknown(word)
            sums, counts = self.subwords.sums([encode(self._normal(word))])
            if not sums.any():
                raise self._unknown(word)
            row = sums / np.float32(counts[0])
        return np.array((unit(row) if norm else row)[0])

    def get_normed_vectors(self) -> Any:
        return self._unit

    def get_mean_vector(
        self,
        keys: Sequence[Key],
        weights: Sequence[float] | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Array:
        """The weighted mean of words' vectors, each at length 1 if `pre_normalize`."""
        if not len(keys):
            raise InputError("No words were given. Give at least one.")
        if ignore_missing and (has := list(map(self._has_vector, keys))) and any(has):
            keys, weights = (
                list(compress(keys, has)),
                None if weights is None else list(compress(weights, has)),
            )
        shares = (
            np.ones(len(keys), np.float32) if weights is None else np.array(weights, np.float32)
        )
        mean = (
            shares
            @ np.array([self._vector(key, pre_normalize) for key in keys])
            / np.abs(shares).sum()
        )
        return np.asarray(unit(mean[None])[0] if post_normalize else mean)

    def similarity(self, a: Key, b: Key) -> Similarity:
        """The cosine of two words, with its percentile."""
        value = Similarity(self._direction(a) @ self._direction(b))
        value.percentile = self.percentile(value)
        return value

    def percentile(self, cosine: float) -> float:
        """The share of random pairs of words whose cosine is lower, in percent."""
        if not -1.001 <= cosine <= 1.001:
            raise InputError(f"{cosine} is not a cosine. Give a number from -1 to 1.")
        return (
            100
            * float(self.random_cosines.searchsorted(np.float32(cosine)))
            / max(len(self.random_cosines), 1)
        )

    @cached_property
    def random_cosines(self) -> Array:
        """The sorted cosines of 100,000 random pairs of different words."""
        return self.sample_cosines(0, len(self), _RANDOM_PAIRS)

    def sample_cosines(self, first: int, last: int, count: int) -> Array:
        """The sorted cosines of random pairs from a range of rows."""
        size, random = last - first, np.random.default_rng(0)
        if size < 2:
            return np.zeros(0, np.float32)
        a = random.integers(size, size=count // (10 if is_sparse(self.vectors) else 1))
        a, b = first + a, first + (a + random.integers(1, size, len(a))) % size
        parts = [dots(self._unit[a[i:j]], self._unit[b[i:j]]) for i, j in spans(len(a), 4096)]
        return np.sort(np.concatenate(parts))

    def distance(self, a: Key, b: Key) -> float:
        return 1 - float(self._direction(a) @ self._direction(b))

    def distances(self, word: Key, others: Sequence[str] = ()) -> Array:
        """1 - cosine from a word to some others, or to all."""
        rows = unit(self[others]) if len(others) else self._unit
        return np.asarray(1 - rows @ self._direction(word))

    def n_similarity(self, a: Sequence[str], b: Sequence[str]) -> Similarity:
        """The cosine of the means of two lists of words."""
        return self.similarity(
            *(self.get_mean_vector(words, pre_normalize=False) for words in (a, b))
        )

    def most_similar(
        self,
        positive: Keys = (),
        negative: Keys = (),
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
        csls: bool = False,
    ) -> Neighbours:
        """The words nearest to the sum of `positive` less `negative`, other than those themselves.

        restrict_vocab: search only this many of the first, commonest words.
        csls: rank by CSLS, which marks down the hubs that are near everything.
        """
        pairs = [*_weighted(positive, 1), *_weighted(negative, -1)]
        keys = [key for key, _ in pairs]
        query = self.get_mean_vector(
            keys, [weight for _, weight in pairs], True, True, ignore_missing=False
        )
        if not query.any():
            raise InputError(
                "The query adds up to nothing, so it has no neighbours. Change a word."
            )
        return self._neighbours(query[None], [keys], topn, restrict_vocab, csls)[0]

    def most_similar_many(
        self,
        words: Iterable[str],
        topn: int = 10,
        restrict_vocab: int | None = None,
        *,
        csls: bool = False,
    ) -> list[Neighbours]:
        """`most_similar` for each word, in one pass over the vectors."""
        keys = [words] if isinstance(words, str) else list(words)
        rows = [self._find(word) for word in keys]
        queries = self._unit[rows] if min(rows, default=0) >= 0 else unit(self[keys])
        return self._neighbours(queries, [[key] for key in keys], topn, restrict_vocab, csls)

    def similar_by_word(
        self, word: str, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours:
        return self.most_similar(word, topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_vector(
        self, vector: Array, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours:
        return self.most_similar(np.asarray(vector), topn=topn, restrict_vocab=restrict_vocab)

    def analogy(self, a: str, b: str, c: str, topn: int = 10) -> Neighbours:
        """`a` is to `b` as `c` is to what?"""
        return self.most_similar([b, c], [a], topn)

    def most_similar_cosmul(
        self, positive: Keys = (), negative: Keys = (), topn: int = 10
    ) -> Neighbours:
        """Levy and Goldberg's 3CosMul, which multiplies similarities and does not add them."""
        near, far = ([key for key, _ in _weighted(keys, 1)] for keys in (positive, negative))
        if not near:
            raise InputError("No positive words were given. Give at least one.")
        above, below = (
            np.prod([1 - self.distances(key) / 2 for key in keys], axis=0) for keys in (near, far)
        )
        scores, own = above / (below + 1e-6), self._rows_of([*near, *far])
        order = np.argsort(-scores, kind="stable")[
            : whole_number("topn", topn, 1) + len(own)
        ].tolist()
        return Neighbours(
            [Neighbour(self.index_to_key[i], float(scores[i])) for i in order if i not in own][
                :topn
            ]
        )

    def most_similar_to_given(self, word: str, others: Sequence[str]) -> str:
        return others[int(self.distances(word, others).argmin())]

    def closer_than(self, word: str, other: str) -> list[str]:
        """The words that are nearer to `word` than `other` is."""
        distances, own = self.distances(word), self._find(word)
        nearer = np.flatnonzero(distances < distances[self.get_index(other)])
        return [self.index_to_key[i] for i in nearer.tolist() if i != own]

    def rank(self, word: str, other: str) -> int:
        """The place of `other` among the neighbours of `word`, from 1."""
        return len(self.closer_than(word, other)) + 1

    def doesnt_match(self, words: Sequence[str]) -> str:
        """The word furthest from the mean of them all."""
        words = list(filter(self._has_vector, words)) or words
        return words[int(self.distances(self.get_mean_vector(words), words).argmax())]

    def scale(
        self,
        low: str | Sequence[str],
        high: str | Sequence[str],
        words: Sequence[str] = (),
        *,
        ends: int = 10,
    ) -> Table[Placement]:
        """Place words on the line from one pole, at -1, to the other, at 1.

        A pole may be several words. With no `words`, gives the `ends` words at each end, of the
        5,000 commonest.
        """
        bottom, top = (
            self.get_mean_vector([pole] if isinstance(pole, str) else pole, ignore_missing=False)
            for pole in (low, high)
        )
        if (length := float((top - bottom) @ (top - bottom))) < 1e-10:
            raise InputError("The two poles have the same vector. Choose words that differ.")
        words = [words] if isinstance(words, str) else words
        names = list(words) or self.index_to_key[:5000]
        rows = unit(self[names]) if len(words) else self._unit[:5000]
        positions = (2 * (rows @ (top - bottom)) - (top + bottom) @ (top - bottom)) / length
        placed = sorted(map(Placement, names, positions.tolist()), key=lambda place: place.position)
        return Table(
            placed if len(words) or len(placed) <= 2 * ends else placed[:ends] + placed[-ends:]
        )

    @cached_property
    def _unit(self) -> Any:
        return unit(self.vectors)

    @cached_property
    def _crowding(self) -> Array:
        """Each word's mean cosine to its nearest neighbours."""
        return np.asarray(
            nearest(self._unit, self._unit, _CSLS_NEIGHBOURS + 1)[1][:, 1:].mean(axis=1)
        )

    def _neighbours(
        self, queries: Any, keys: Sequence[Sequence[Key]], topn: int, limit: int | None, csls: bool
    ) -> list[Neighbours]:
        topn, limit = (
            whole_number("topn", topn, 1),
            None if limit is None else whole_number("restrict_vocab", limit, 1),
        )
        own, rows = (
            list(map(self._rows_of, keys)),
            self._unit if limit is None else self._unit[:limit],
        )
        k = topn + max(map(len, own), default=0)
        ids, scores = nearest(queries, rows, k, self._crowding[:limit] / 2 if csls else None)
        if csls:  # 2 cos(x, y) - r(x) - r(y)
            around = zip(
                *nearest(queries, self._unit, _CSLS_NEIGHBOURS + k - topn), own, strict=True
            )
            crowding = [
                near[~np.isin(at, list(skip))][:_CSLS_NEIGHBOURS].mean()
                for at, near, skip in around
            ]
            scores = 2 * scores - np.array(crowding)[:, None]
        names, found = self.index_to_key, []
        for near, values, skip in zip(ids.tolist(), scores.tolist(), own, strict=True):
            pairs = zip(near, values, strict=True)
            found.append(
                Neighbours(
                    [Neighbour(names[i], value) for i, value in pairs if i not in skip][:topn]
                )
            )
            found[-1].source = None if csls else self
        return found

    def _has_vector(self, key: Key) -> bool:
        return not isinstance(key, str) or key in self or self.subwords is not None

    def _rows_of(self, keys: Sequence[Key]) -> set[int]:
        return {self._find(key) for key in keys if isinstance(key, str)}

    def _vector(self, key: Key, norm: bool) -> Array:
        if isinstance(key, str):
            return self.get_vector(key, norm)
        vector = np.asarray(key, np.float32)
        if vector.shape != (self.vector_size,) or not np.isfinite(vector).all():
            raise InputError(f"Expected a word, or a vector of {self.vector_size} finite numbers.")
        return vector

    def _direction(self, key: Key) -> Array:
        return np.asarray(unit(self._vector(key, norm=False)[None])[0])

    def _normal(self, word: str) -> str:
        return self.tokenizer.normalise(word) if self.tokenizer else word

    def _find(self, word: str) -> int:
        if not isinstance(word, str) and word in range(len(self)):  # a row, as gensim allows
            return int(word)
        index = self.key_to_index.get(word, -1)
        return index if index >= 0 else self.key_to_index.get(self._normal(str(word)), -1)

    def _unknown(self, word: str) -> UnknownWordError:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        near = process.extract(
            str(word)[:100],
            self.index_to_key,
            scorer=OSA.distance,
            processor=str.lower,
            score_cutoff=2,
            limit=4,
        )
        cure = "Train with a lower min_count, or with fasttext."
        if near:
            cure = f"Did you mean {', '.join(repr(match[0]) for match in near)}?"
        return UnknownWordError(f"{str(word)[:100]!r} has no vector. {cure}")


def _weighted(keys: Keys, weight: float) -> list[tuple[Key, float]]:
    if isinstance(keys, str) or (isinstance(keys, np.ndarray) and keys.ndim == 1):
        return [(keys, weight)]
    return [
        key if isinstance(key, tuple) else (key, weight) for key in (() if keys is None else keys)
    ]
