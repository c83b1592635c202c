"""The Markov chain as users meet it."""

import math
import os
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from firth._core import modelfile
from firth._core.arrays import Array, Floats, Offsets, offsets_of, tally
from firth._core.errors import InputError, one_of, whole_number
from firth._core.files import PathLike
from firth._core.memory import require_memory
from firth._core.modelfile import Contents
from firth._core.randomness import seeded
from firth._core.results import Table
from firth.hmm.labels import Items, Labels, Matrix, as_matrix, as_sequences, check_rows, check_shape
from firth.hmm.letters import letter_codes, numbered_corpus
from firth.hmm.long_run import long_run
from firth.hmm.walking import Rows
from firth.lm.counting import count
from firth.lm.stream import Markers
from firth.text.corpus import Corpus
from firth.text.vocabulary import SPECIALS

KIND = "markov-chain"


class Share(NamedTuple):
    state: Any
    probability: float


class MarkovChain:
    """States, each of which depends on the one before alone. It never changes.

    transitions[state, next state] and start[state] are probabilities; by default every start is
    as likely. States are 0, 1, 2, ... unless named. `matrix` is a SciPy sparse array.
    """

    def __init__(
        self, transitions: ArrayLike, *, states: Items | None = None, start: ArrayLike | None = None
    ) -> None:
        dense = as_matrix("transitions", transitions, 2)
        labels = Labels(range(len(dense)) if states is None else states, "state")
        n = len(labels)
        first = np.full(n, 1 / max(n, 1)) if start is None else as_matrix("start", start, 1)
        check_shape("transitions", dense.shape, (n, n), f"there are {n} states")
        check_shape("start", first.shape, (n,), f"there are {n} states")
        self.states, self.start = labels, check_rows("start", first, None)
        self.matrix = sparse.csr_array(check_rows("transitions", dense, labels))
        self.counts: Offsets | None = None  # of each state, if the chain was counted

    @classmethod
    def from_sequences(cls, sequences: Iterable[Items]) -> "MarkovChain":
        """Count sequences of any states. One that nothing followed leads to a new start."""
        parts = as_sequences(sequences)
        states = Labels.seen_in(parts, "state")
        return cls._counted(states, *states.number(parts))

    @classmethod
    def from_text(
        cls,
        text: Corpus | PathLike | Iterable[str] | Iterable[PathLike],
        unit: str = "char",
        *,
        limit: int | None = None,
        keep_gutenberg: bool = False,
        encoding: str | None = None,
    ) -> "MarkovChain":
        """Count the letters or words of a path, paths, strings or a Corpus, a document at a time.

        unit: "char" is lower-case letters, with one space for each run of anything else.
        limit: count only this many letters or words from the start.
        """
        limit = None if limit is None else whole_number("limit", limit, 1)
        corpus = _as_corpus(text, encoding, keep_gutenberg)
        ids, offsets = corpus.ids, corpus.offsets[corpus.document_offsets]
        names: Callable[[int], str] = corpus.vocabulary.__getitem__
        if one_of("unit", unit, ("char", "word")) == "char":
            parts, room = [], math.inf if limit is None else limit
            for d in range(len(offsets) - 1):
                if room > 0:
                    whole = corpus.text(d).lstrip()
                    codes = letter_codes(whole[: int(min(2 * room + 9, len(whole)))])
                    parts.append(
                        codes if len(codes) > room or 2 * room > len(whole) else letter_codes(whole)
                    )
                    room -= len(parts[-1])
            ids, names = np.concatenate([np.zeros(0, np.uint32), *parts]), chr
            offsets = offsets_of(np.array(list(map(len, parts))))
        if limit is not None:
            ids, offsets = ids[:limit], offsets.clip(0, limit)
        seen = tally(ids.view(np.int32), int(ids.max(initial=0)) + 1) > 0
        return cls._counted(
            Labels(map(names, np.flatnonzero(seen).tolist()), "state"),
            (np.cumsum(seen) - 1)[ids],
            offsets,
        )

    @classmethod
    def _counted(cls, states: Labels, ids: Array, offsets: Offsets) -> "MarkovChain":
        if not len(ids):
            raise InputError(
                "There is nothing to count. Give a text or sequences that are not empty."
            )
        n, offsets = len(states), np.unique(offsets)
        new_ids = np.arange(-len(SPECIALS), n, dtype=np.int32)
        trie, (singles, pairs) = count(
            numbered_corpus(ids, offsets, ()), new_ids, n, 2, Markers(0, 0), None
        )
        rows, seen = trie.shard(2, (0, n)).starts, pairs.between(slice(None))
        totals = np.diff(offsets_of(seen)[rows])
        matrix = sparse.csr_array(
            (seen / np.repeat(totals, np.diff(rows)), trie[2].words.copy(), rows), (n, n)
        )
        start = np.bincount(ids[offsets[:-1]], minlength=n) / (len(offsets) - 1)
        if (totals == 0).any():
            matrix += sparse.csr_array((totals == 0)[:, None]) @ sparse.csr_array(start[None])
        return cls._of(states, matrix, start, singles.between(slice(None)))

    @classmethod
    def _of(
        cls, states: Labels, matrix: Any, start: Floats, counts: Offsets | None
    ) -> "MarkovChain":
        chain = cls.__new__(cls)
        chain.states, chain.matrix, chain.start, chain.counts = states, matrix, start, counts
        return chain

    def table(self, states: Items | None = None, *, top: int = 30) -> Matrix:
        """P(column | row) among these states; by default all, or the `top` commonest."""
        if states is not None:
            ids: Array = self.states.number([states])[0]
        else:
            ids = np.arange(len(self.states))
            if len(ids) > whole_number("top", top, 1):
                weights = self._long_run if self.counts is None else self.counts
                ids = np.argsort(-weights, kind="stable")[:top]
        require_memory(64 * len(ids) ** 2, "This table", "Choose fewer states.")
        labels = Labels(self.states.spell(ids), "state")
        return Matrix("Transitions", labels, labels, self.matrix[ids][:, ids].toarray())

    def log_probability(self, sequence: Items, *, given_first: bool = False) -> float:
        """ln P(sequence), or ln P(the rest | its first state); -inf if impossible."""
        ids = self.states.number([sequence])[0]
        steps = self.matrix[ids[:-1], ids[1:]] if len(ids) > 1 else []
        with np.errstate(divide="ignore"):
            return float(np.log(steps).sum() + np.log(self.start[ids[: not given_first]]).sum())

    def probability(self, sequence: Items, *, given_first: bool = False) -> float:
        """`log_probability` as a probability, which is 0 for a long sequence."""
        return math.exp(self.log_probability(sequence, given_first=given_first))

    def after(self, steps: int, start: Any = None) -> Table[Share]:
        """The distribution this many steps after a state, or after the start; likeliest first."""
        shares, n = self.start, len(self.states)
        if start is not None:
            shares = np.bincount(self.states.number([[start]])[0], minlength=n).astype(float)
        if whole_number("steps", steps, 0, 10**18 if n <= 2000 else 100_000) > n and n <= 2000:
            power = self.matrix.toarray()
            for bit in bin(steps)[:1:-1]:  # squaring, with rows kept from drifting away from 1
                shares, power = shares @ power if bit == "1" else shares, power @ power
                power /= power.sum(axis=1, keepdims=True)
        else:
            for _ in range(steps):
                shares = shares @ self.matrix
        return self._ranked(shares)

    def stationary(self) -> Table[Share]:
        """The share of time in each state in the long run, likeliest first.

        Where the chain has parts that it cannot leave, each is weighted by its chance from `start`.
        """
        return self._ranked(self._long_run)

    @property
    def entropy_rate(self) -> float:
        """The expected surprise of a step in the long run, in bits."""
        surprise = self.matrix.copy()
        surprise.data *= -np.log2(surprise.data)
        return abs(float(self._long_run @ surprise.sum(axis=1)))

    def walk(self, length: int, start: Any = None, *, seed: int | None = None) -> list[Any]:
        """`length` random states, from a given first one or from the start."""
        length, first = (
            whole_number("length", length, 0, 10**9),
            self.states.number([[] if start is None else [start]])[0],
        )
        steps = self._rows.walk(int([*first, len(self.states)][0]), length, seeded(seed))
        return self.states.spell(np.append(first, steps)[:length])

    def graph(self, states: Items | None = None, *, top: int = 6) -> "Graph":
        """The states and the arrows between them, for `firth.plot`."""
        return Graph(*vars(self.table(states, top=top)).values())

    def save(self, path: PathLike) -> None:
        """Write one file, which `firth.load` opens."""
        modelfile.check_only_replaces_model(path)
        arrays = {name: getattr(self.matrix, name) for name in ("data", "indices", "indptr")}
        arrays |= {"start": self.start} | ({} if self.counts is None else {"counts": self.counts})
        modelfile.write(path, Contents(KIND, {"states": self.states.to_json()}, arrays))

    @classmethod
    def from_contents(cls, contents: Contents, _: object = None) -> "MarkovChain":
        """The chain that a file holds. See `firth.load`."""
        states = Labels.from_json(contents.settings["states"], "state")
        parts, n = (contents.arrays[name] for name in ("data", "indices", "indptr")), len(states)
        matrix = sparse.csr_array(tuple(parts), (n, n), copy=True)
        matrix.check_format()
        if not np.allclose(matrix.sum(axis=1), 1):
            raise ValueError("its rows do not sum to 1")
        counts = contents.array("counts", "i8", (n,)) if "counts" in contents.arrays else None
        return cls._of(
            states, matrix, check_rows("start", contents.array("start", "f8", (n,)), None), counts
        )

    @cached_property
    def _long_run(self) -> Floats:
        return long_run(self.matrix, self.start)

    @cached_property
    def _rows(self) -> Rows:
        return Rows(sparse.vstack([self.matrix, sparse.csr_array(self.start[None])], "csr"))

    def _ranked(self, shares: Floats) -> Table[Share]:
        order = np.argsort(-shares, kind="stable")
        return Table(map(Share, self.states.spell(order), shares[order].tolist()))

    def __repr__(self) -> str:
        return f"<MarkovChain: {len(self.states):,} states, {self.matrix.nnz:,} transitions>"


class Graph(Matrix):
    """Transitions that `firth.plot` draws as a directed graph."""


def _as_corpus(text: Any, encoding: str | None, keep_gutenberg: bool) -> Corpus:
    if isinstance(text, Corpus):
        return text
    items: list[Any] = [Path(text)] if isinstance(text, str | os.PathLike) else list(text)
    if items and isinstance(items[0], os.PathLike):
        return Corpus.read(items, encoding=encoding, keep_gutenberg=keep_gutenberg, keep_text=True)
    return Corpus.from_texts(items, keep_gutenberg=keep_gutenberg, keep_text=True)
