"""The parts that frequencies are compared over: documents, groups of them, or equal segments."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Floats, Offsets
from firth._core.errors import InputError, whole_number
from firth.analysis.index import SEGMENTS, Index
from firth.text.metadata import sort_key


class Parts(NamedTuple):
    """The slice from `cuts[i]` to `cuts[i + 1]` belongs to part `owners[i]`."""

    kind: str
    labels: list[str]
    cuts: Offsets
    owners: Offsets

    @classmethod
    def of(cls, index: Index, by: str | None = None, segments: int | None = None) -> "Parts":
        """By default the documents or, if there is only one, its segments."""
        if by and segments:
            raise InputError("Both a key to group by and segments are given. Choose one.")
        if by:
            values = index.corpus.values(by)
            first = {sort_key(value): value for value in values[::-1]}
            numbers = {key: i for i, key in enumerate(sorted(first))}
            labels = ["(none)" if first[key] is None else str(first[key]) for key in numbers]
            return cls(
                "group", labels, index.documents, np.array([numbers[sort_key(v)] for v in values])
            )
        if segments is None and len(index.documents) > 2:
            return cls("document", index.labels, index.documents, np.arange(len(index.labels)))
        cuts = index.segments(
            SEGMENTS if segments is None else whole_number("segments", segments, 2, 10_000)
        )
        return cls(
            "segment", [f"segment {i}" for i in range(1, len(cuts))], cuts, np.arange(len(cuts) - 1)
        )

    @property
    def sizes(self) -> Array:
        """The words in each part."""
        return np.bincount(self.owners, np.diff(self.cuts), len(self.labels))

    def counts(self, series: Iterable[Array], columns: Array | slice = slice(None)) -> Floats:
        """For each array of positions, in order, a row of how many fall in each part."""
        rows = []
        for positions in series:
            cuts = self.cuts.astype(positions.dtype)
            if len(positions) < len(cuts):
                row = np.bincount(
                    self.owners[cuts.searchsorted(positions, "right") - 1],
                    minlength=len(self.labels),
                )
            else:
                row = np.bincount(
                    self.owners, np.diff(positions.searchsorted(cuts)), len(self.labels)
                )
            rows.append(row[columns])
        return np.array(rows, float).reshape(len(rows), len(self.sizes[columns]))

    def per_million(self, counts: Floats) -> Floats:
        return counts * 1e6 / np.maximum(self.sizes, 1)
