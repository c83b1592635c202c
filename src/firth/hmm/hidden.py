"""The hidden Markov model as users meet it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from firth._core import modelfile
from firth._core.arrays import Array, Floats, Ids, Offsets, cut
from firth._core.errors import InputError, whole_number
from firth._core.files import PathLike
from firth._core.memory import require_memory
from firth._core.modelfile import Contents
from firth._core.progress import stage
from firth._core.randomness import seeded
from firth._core.results import Record, Table
from firth._core.threads import in_order, run
from firth.hmm.labels import (
    Items,
    Labels,
    Matrix,
    as_matrix,
    as_sequences,
    check_rows,
    check_shape,
)
from firth.hmm.paths import Paths
from firth.hmm.sums import Sums
from firth.hmm.trellis import Trellis
from firth.hmm.walking import Rows

KIND = "hidden-markov-model"
MOST_STATES = 32_767  # back-pointers are 16 bits


class ImpossibleError(InputError):
    """A sequence that no path can give."""


@dataclass(frozen=True, repr=False, eq=False)
class Path(Record):
    """States, and the natural logarithm of P(states, symbols)."""

    ids: Ids = field(repr=False)
    labels: Labels = field(repr=False)
    log_probability: float

    @cached_property
    def states(self) -> list[Any]:
        return self.labels.spell(self.ids)

    @property
    def probability(self) -> float:
        return math.exp(self.log_probability)

    def _fields(self) -> list[tuple[str, Any]]:
        return [("states", self.states), *super()._fields(), ("probability", self.probability)]


class PathList(Sequence[Path]):
    """Several paths. `ids` has their states end to end, and path i starts at `offsets[i]`."""

    def __init__(self, labels: Labels, ids: Ids, offsets: Offsets, scores: Floats) -> None:
        self._labels, self.ids, self.offsets, self.log_probabilities = labels, ids, offsets, scores

    def __len__(self) -> int:
        return len(self.log_probabilities)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(i := range(len(self))[index], range):
            return list(map(self.__getitem__, i))
        ids = self.ids[self.offsets[i] : self.offsets[i + 1]]
        return Path(ids, self._labels, float(self.log_probabilities[i]))

    def table(self) -> Table[tuple[Any, ...]]:
        """A row for each path."""
        rows = ((" ".join(map(str, p.states)), p.log_probability, p.probability) for p in self)
        return Table(rows, ["states", "log_probability", "probability"])

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


class HiddenMarkovModel:
    """A Markov chain of hidden states, each of which emits a symbol. It never changes.

    start[state], transitions[state, next state] and emissions[state, symbol] are probabilities.
    States and symbols are 0, 1, 2, ... unless named. Logarithms are natural ones.
    """

    def __init__(
        self,
        start: ArrayLike,
        transitions: ArrayLike,
        emissions: ArrayLike,
        *,
        states: Items | None = None,
        symbols: Items | None = None,
    ) -> None:
        first, moves = as_matrix("start", start, 1), as_matrix("transitions", transitions, 2)
        emitted = as_matrix("emissions", emissions, 2)
        self.states = Labels(range(len(first)) if states is None else states, "state")
        self.symbols = Labels(range(emitted.shape[1]) if symbols is None else symbols, "symbol")
        n, m = (
            whole_number("The number of states", len(self.states), 1, MOST_STATES),
            len(self.symbols),
        )
        check_shape("start", first.shape, (n,), f"there are {n} states")
        check_shape("transitions", moves.shape, (n, n), f"there are {n} states")
        check_shape("emissions", emitted.shape, (n, m), f"there are {n} states and {m} symbols")
        self.start = check_rows("start", first, None)
        check_rows("transitions", moves, self.states)
        check_rows("emissions", emitted, self.states)
        self.transitions = Matrix("Transitions", self.states, self.states, moves)
        self.emissions = Matrix("Emissions", self.states, self.symbols, emitted)
        self.history: tuple[float, ...] = ()  # the log likelihood before each round of Baum-Welch

    @classmethod
    def from_labelled(
        cls, sequences: Iterable[Iterable[tuple[Any, Any]]], *, smoothing: float = 0.1
    ) -> "HiddenMarkovModel":
        """Count sequences of (symbol, state) pairs, adding `smoothing` to every count."""
        if not 0 <= smoothing < math.inf:
            raise InputError(f"smoothing is {smoothing}. Use 0 or a positive number.")
        try:
            columns = [tuple(zip(*pairs, strict=True)) or ((), ()) for pairs in sequences]
            seen, hidden = zip(*((symbols, states) for symbols, states in columns), strict=True)
        except (TypeError, ValueError):
            raise InputError(
                "Expected sequences of (symbol, state) pairs. Give a list of such lists."
            ) from None
        states, symbols = Labels.seen_in(hidden, "state"), Labels.seen_in(seen, "symbol")
        (path, offsets), n = states.number(hidden), len(states)
        _check_size(n, len(symbols))
        firsts = offsets[:-1][np.diff(offsets) > 0]
        before = np.roll(path, 1).astype(np.int64)
        before[firsts] = n  # a further row, which counts the starts
        moves = np.bincount(before * n + path, minlength=(n + 1) * n).reshape(-1, n)
        cells = path.astype(np.int64) * len(symbols) + symbols.number(seen)[0]
        emitted = np.bincount(cells, minlength=n * len(symbols)).reshape(n, -1)
        chain, emissions = (_shares(c + smoothing, 1 / c.shape[1]) for c in (moves, emitted))
        return cls(chain[n], chain[:n], emissions, states=states, symbols=symbols)

    @classmethod
    def from_unlabelled(
        cls,
        sequences: Iterable[Items],
        states: int,
        *,
        iterations: int = 100,
        tolerance: float = 1e-4,
        seed: int | None = 0,
        threads: int | None = None,
    ) -> "HiddenMarkovModel":
        """Learn this many states by `baum_welch`, from a random start that `seed` decides."""
        parts, n = as_sequences(sequences), whole_number("states", states, 1, MOST_STATES)
        symbols, random = Labels.seen_in(parts, "symbol"), seeded(seed)
        _check_size(n, len(symbols))
        moves, emitted = (random.dirichlet(np.ones(size), n) for size in (n, len(symbols)))
        guess = cls(np.full(n, 1 / n), moves, emitted, symbols=symbols)
        return guess.baum_welch(parts, iterations=iterations, tolerance=tolerance, threads=threads)

    def baum_welch(
        self,
        sequences: Iterable[Items],
        *,
        iterations: int = 100,
        tolerance: float = 1e-4,
        threads: int | None = None,
    ) -> "HiddenMarkovModel":
        """A model that gives the sequences a higher likelihood, by expectation-maximisation.

        It stops after `iterations` rounds, or when one gains less than `tolerance` in all.
        """
        symbols, offsets = self.symbols.number(sequences)
        _check_size(len(self.states), len(self.symbols) if len(symbols) else 0)
        batches = [offsets[a : b + 1] for a, b in self._batches(offsets, len(symbols) // 16)]
        matrices, history = self._matrices, list[float]()
        with stage("Baum-Welch", whole_number("iterations", iterations, 1)) as advance:
            while len(history) < iterations and not (
                len(history) > 1 and history[-1] - history[-2] < tolerance
            ):
                sums, scores = Sums(*matrices), []
                counts = [np.zeros(matrix.T.shape) for matrix in matrices]
                for part in in_order(lambda batch: sums.expected(symbols, batch), batches, threads):  # noqa: B023
                    scores.append(part.log_likelihoods)
                    for count, more in zip(counts, part[1:4], strict=True):
                        count += more
                found = np.concatenate(scores)
                self._require_possible(found, symbols, offsets)
                history.append(float(found.sum()))
                counts[2] = counts[2].T
                matrices = tuple(map(_shares, counts, matrices))
                advance(1)
        model = HiddenMarkovModel(*matrices, states=self.states, symbols=self.symbols)
        model.history = tuple(history)
        return model

    def log_likelihood(self, sequence: Items) -> float:
        """ln P(symbols), summed over all paths; -inf if none is possible."""
        return float(self._sums.log_likelihoods(*self.symbols.number([sequence]))[0])

    def log_likelihood_many(
        self, sequences: Iterable[Items], *, threads: int | None = None
    ) -> Floats:
        """`log_likelihood` for each sequence."""
        (symbols, offsets), sums = self.symbols.number(sequences), self._sums
        batches = [offsets[a : b + 1] for a, b in self._batches(offsets)]
        parts = run("Scoring", lambda batch: sums.log_likelihoods(symbols, batch), batches, threads)
        return np.concatenate([np.zeros(0), *parts])

    def viterbi(self, sequence: Items) -> Path:
        """The likeliest states."""
        path: Path = self.viterbi_many([sequence])[0]
        return path

    def viterbi_many(self, sequences: Iterable[Items], *, threads: int | None = None) -> PathList:
        """`viterbi` for each sequence."""
        (symbols, offsets), paths = self.symbols.number(sequences), self._paths
        states, scores = np.empty_like(symbols), np.empty(len(offsets) - 1)

        def decode(batch: tuple[int, int]) -> None:
            paths.best(symbols, offsets[batch[0] : batch[1] + 1], states, scores[slice(*batch)])

        run("Decoding", decode, self._batches(offsets), threads)
        self._require_possible(scores, symbols, offsets)
        return PathList(self.states, states, offsets, scores)

    def best_paths(self, sequence: Items, k: int = 5) -> PathList:
        """The k likeliest paths, or as many as are possible."""
        symbols, offsets = self.symbols.number([sequence])
        if not len(symbols):
            return self.viterbi_many([()])
        paths, scores = self._paths.ranked(symbols, whole_number("k", k, 1, 65_536))
        self._require_possible(np.append(scores, -np.inf)[:1], symbols, offsets)
        return PathList(
            self.states, paths.ravel(), np.arange(len(paths) + 1) * len(symbols), scores
        )

    def posteriors(self, sequence: Items) -> Matrix:
        """P(state | all the symbols), with a row for each position from 1."""
        symbols, offsets = self.symbols.number([sequence])
        expected = self._sums.expected(symbols, offsets)
        self._require_possible(expected.log_likelihoods, symbols, offsets)
        positions = Labels(range(1, len(symbols) + 1), "position")
        return Matrix("Posterior probabilities", positions, self.states, expected.posteriors)

    def trellis(self, sequence: Items) -> Trellis:
        """Viterbi's table with its back-pointers. It stops where a sequence becomes impossible."""
        symbols = self.symbols.number([sequence])[0]
        table = self._paths.trellis(symbols)
        return Trellis(self.symbols.spell(symbols), self.states, *table, "ln probability")

    def sample(self, length: int, *, seed: int | None = None) -> list[tuple[Any, Any]]:
        """A random sequence of (symbol, state) pairs."""
        (moves, emissions), random = self._rows, seeded(seed)
        states = moves.walk(len(self.states), whole_number("length", length, 0, 10**9), random)
        symbols = emissions.draw(states, random)
        return list(zip(self.symbols.spell(symbols), self.states.spell(states), strict=True))

    def save(self, path: PathLike) -> None:
        """Write one file, which `firth.load` opens."""
        modelfile.check_only_replaces_model(path)
        settings = {"states": self.states.to_json(), "symbols": self.symbols.to_json()}
        arrays = dict(zip(("start", "transitions", "emissions"), self._matrices, strict=True))
        modelfile.write(path, Contents(KIND, settings | {"history": self.history}, arrays))

    @classmethod
    def from_contents(cls, contents: Contents, _: object = None) -> "HiddenMarkovModel":
        """The model that a file holds. See `firth.load`."""
        states = Labels.from_json(contents.settings["states"], "state")
        symbols = Labels.from_json(contents.settings["symbols"], "symbol")
        model = cls(**contents.arrays, states=states, symbols=symbols)
        model.history = tuple(contents.settings["history"])
        return model

    @property
    def _matrices(self) -> tuple[Floats, ...]:
        return self.start, self.transitions.values, self.emissions.values

    @cached_property
    def _sums(self) -> Sums:
        return Sums(*self._matrices)

    @cached_property
    def _paths(self) -> Paths:
        return Paths(*self._matrices)

    @cached_property
    def _rows(self) -> tuple[Rows, Rows]:
        from scipy.sparse import csr_array

        moves = np.vstack([self.transitions.values, self.start])
        return Rows(csr_array(moves)), Rows(csr_array(self.emissions.values))

    def _batches(self, offsets: Offsets, least: int = 0) -> list[tuple[int, int]]:
        return cut(offsets, max(least, 1, (1 << 23) // (len(self.states) + 8) ** 2))

    def _require_possible(self, scores: Floats, symbols: Ids, offsets: Offsets) -> None:
        for i in np.flatnonzero(scores == -np.inf)[:1]:
            part = symbols[offsets[i] : offsets[i + 1]]
            at = int(np.isfinite(self._paths.trellis(part)[0]).any(axis=1).argmin())
            raise ImpossibleError(
                f"{f'Sequence {i + 1:,}' if len(scores) > 1 else 'The sequence'} is impossible: no "
                f"path reaches item {at + 1:,} ({self.symbols[part[at]]!r}). Smooth the model's "
                "zeros."
            )

    def __repr__(self) -> str:
        return f"<HiddenMarkovModel: {len(self.states):,} states, {len(self.symbols):,} symbols>"


def _check_size(states: int, symbols: int) -> None:
    if not symbols:
        raise InputError("The sequences are empty. Give some that have symbols.")
    size = 64 * states * (states + symbols)
    require_memory(size, f"A model of {states:,} states", "Use fewer states or symbols.")


def _shares(counts: Array, otherwise: Floats | float) -> Floats:
    """Rows divided by their sums. A row with no counts is taken from `otherwise`."""
    totals = counts.sum(axis=-1, keepdims=True)
    return np.where(totals > 0, counts / np.where(totals > 0, totals, 1), otherwise)
