"""The names of states and symbols, and the matrices of probabilities that they index."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from firth._core.arrays import Array, Floats, Ids, Offsets, offsets_of
from firth._core.errors import InputError
from firth._core.results import Table
from firth.text.tokenizer import SPACE_TOKEN

Items: TypeAlias = Iterable[Hashable]
"""A sequence. A string stands for its characters if every label is one, and else for its words."""

_TOLERANCE = 1e-6


class Labels(tuple[Any, ...]):
    """Distinct values in a fixed order. `kind` is what messages call one of them."""

    kind: str
    ids: dict[Any, int]
    counting: bool  # whether they are 0, 1, 2, ...
    letters: bool

    def __new__(cls, values: Items, kind: str) -> "Labels":
        self = super().__new__(cls, values.tolist() if isinstance(values, np.ndarray) else values)
        self.kind, self.ids = kind, {value: i for i, value in enumerate(self)}
        if len(self.ids) < len(self):
            twice = next(value for i, value in enumerate(self) if self.ids[value] != i)
            raise InputError(f"The {kind} {twice!r} is listed twice. Give each its own name.")
        self.counting = all(type(value) is int and value == i for i, value in enumerate(self))
        self.letters = all(isinstance(value, str) and len(value) == 1 for value in self)
        return self

    def __reduce__(self) -> Any:
        return Labels, (tuple(self), self.kind)

    @classmethod
    def seen_in(cls, sequences: Sequence[Any], kind: str) -> "Labels":
        """The values of some sequences: sorted if they can be, else in order of appearance."""
        if sequences and all(isinstance(s, np.ndarray) for s in sequences):
            return cls(np.unique(np.concatenate(sequences)), kind)
        try:
            seen = dict.fromkeys(chain.from_iterable(sequences))
        except TypeError as error:
            raise InputError(
                f"Expected sequences of {kind}s ({error}). Give a list of lists."
            ) from None
        try:
            return cls(sorted(seen), kind)
        except TypeError:
            return cls(seen, kind)

    @classmethod
    def from_json(cls, values: list[Any], kind: str) -> "Labels":
        def frozen(value: Any) -> Any:
            return tuple(map(frozen, value)) if isinstance(value, list) else value

        return cls(map(frozen, values), kind)

    def to_json(self) -> list[Any]:
        def checked(value: Any) -> Any:
            if type(value) is tuple:
                return list(map(checked, value))
            value = value.item() if isinstance(value, np.generic) else value
            if not isinstance(value, str | int | float | None):
                raise InputError(
                    f"A file cannot hold the {self.kind} {value!r}. Use strings, numbers or tuples."
                )
            return value

        return list(map(checked, self))

    def items(self, sequence: Items) -> Any:
        """A sequence as something with a length."""
        if isinstance(sequence, str):
            return sequence if self.letters else sequence.split()
        if not isinstance(sequence, Iterable):
            raise InputError(
                f"Expected a sequence of {self.kind}s, and got {sequence!r}. Give a list."
            )
        return sequence if isinstance(sequence, list | tuple | np.ndarray) else list(sequence)

    def number(self, sequences: Iterable[Items]) -> tuple[Ids, Offsets]:
        """The ids of the sequences, end to end, and where each starts."""
        parts = as_sequences(sequences)
        if set(map(type, parts)) != {np.ndarray}:
            parts = list(map(self.items, parts))
        offsets = offsets_of(np.fromiter(map(len, parts), np.int64, len(parts)))
        flat: Any = chain.from_iterable(parts)
        if set(map(type, parts)) == {np.ndarray}:
            flat = (parts[0] if len(parts) == 1 else np.concatenate(parts)).ravel()
            if len(flat) != offsets[-1]:
                raise InputError(f"A sequence has several columns. Give one {self.kind} a step.")
            if self.counting and flat.dtype.kind in "iu" and len(flat):
                unsigned = flat.view(flat.dtype.str.replace("i", "u"))
                if unsigned.max() < min(len(self), np.iinfo(flat.dtype).max):
                    return np.require(flat, np.int32, ["C", "W"]), offsets
            flat = flat.tolist()
            parts = [flat]
        try:
            return np.fromiter(map(self.ids.__getitem__, flat), np.int32, offsets[-1]), offsets
        except (KeyError, TypeError):
            raise self._unknown(chain.from_iterable(parts), offsets) from None

    def spell(self, ids: Array) -> list[Any]:
        """The values that have these ids."""
        numbers: list[int] = ids.tolist()
        return numbers if self.counting else list(map(self.__getitem__, numbers))

    def _unknown(self, flat: Iterable[Any], offsets: Offsets) -> InputError:
        at, value = next(
            (i, v) for i, v in enumerate(flat) if not isinstance(v, Hashable) or v not in self.ids
        )
        sequence = int(np.searchsorted(offsets, at, "right")) - 1
        place = f"Sequence {sequence + 1:,}, item" if len(offsets) > 2 else "Item"
        known = ", ".join(map(repr, islice(self, 12))) + ", ..." * (len(self) > 12)
        return InputError(
            f"{place} {at - offsets[sequence] + 1:,}: {value!r} is not a {self.kind} of this "
            f"model. Use one of: {known}."
        )


def as_sequences(sequences: Iterable[Items]) -> list[Any]:
    """Several sequences, as a list."""
    if isinstance(sequences, str) or not isinstance(sequences, Iterable):
        raise InputError("Expected several sequences, and got one. Put it in a list.")
    return [list(s) if hasattr(s, "__next__") else s for s in sequences]


def shown(label: Any) -> str:
    """A label as a heading."""
    return SPACE_TOKEN if label == " " else str(label)


def as_matrix(name: str, given: ArrayLike, dimensions: int) -> Floats:
    """A private copy, as floats."""
    try:
        values = np.array(given, np.float64, order="C")
    except (ValueError, TypeError):
        raise InputError(
            f"{name} has rows of unequal length, or is not numbers. Mend it."
        ) from None
    if values.ndim != dimensions or not values.size:
        wanted = "a list of numbers" if dimensions == 1 else "a list of rows"
        raise InputError(f"{name} has the shape {values.shape}. Give {wanted}.")
    return values


def check_rows(name: str, values: Floats, rows: Labels | None) -> Floats:
    """Return `values`, read-only, if each row is a probability distribution."""
    table = np.atleast_2d(values)
    sums, negative = table.sum(axis=1), np.count_nonzero(~(table >= 0), axis=1) > 0
    for i in np.flatnonzero(negative | ~(abs(sums - 1) <= _TOLERANCE))[:1]:
        place = name if rows is None else f"Row {i + 1} of {name} ({rows[i]!r})"
        if negative[i]:
            raise InputError(f"{place} has a negative or missing value. Give probabilities.")
        raise InputError(f"{place} sums to {sums[i]:.7g}, not 1. Divide it by its sum.")
    values.flags.writeable = False
    return values


def check_shape(name: str, shape: tuple[int, ...], wanted: tuple[int, ...], why: str) -> None:
    if shape != wanted:
        raise InputError(f"{name} has the shape {shape}, and {why}. Give the shape {wanted}.")


@dataclass(frozen=True, repr=False, eq=False)
class Matrix:
    """Probabilities with named rows and columns: `matrix[row, column]`, or `matrix.values`."""

    title: str
    rows: Labels
    columns: Labels
    values: Floats

    def __getitem__(self, cell: tuple[Any, Any]) -> float:
        row, column = self.rows.number([cell[:1]])[0], self.columns.number([cell[1:]])[0]
        return float(self.values[row[0], column[0]])

    def table(self) -> Table[tuple[Any, ...]]:
        """The same, as rows."""
        rows = zip(map(shown, self.rows), *self.values.round(4).T.tolist(), strict=True)
        return Table(rows, ["", *map(shown, self.columns)])

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for JSON."""
        return {"rows": [*self.rows], "columns": [*self.columns], "values": self.values.tolist()}

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()
