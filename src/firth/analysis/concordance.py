"""Hits in their context, and the text around a position."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from firth._core.arrays import Array
from firth._core.errors import InputError
from firth._core.results import Record, Table, width
from firth.analysis.index import Index
from firth.analysis.noted import Noted
from firth.analysis.query import Hits

_ORDERS = {"left": "1L 2L 3L", "right": "1R 2R 3R", "position": ""}


class Line(NamedTuple):
    """`line` and `start` (a character) are in the document's text; `position` counts
    the corpus's words.
    """

    document: str
    line: int
    left: str
    match: str
    right: str
    start: int
    position: int


class Concordance(Noted[Line]):
    """Keywords in context. Printed, the matches line up."""

    def __str__(self) -> str:
        widest = max((width(line.left) for line in self), default=0)
        rows = (
            (x.document, x.line, " " * (widest - width(x.left)) + x.left, x.match, x.right)
            for x in self
        )
        return str(Table(rows, Line._fields[:5])) + self._under()

    __repr__ = __str__


def concordance(
    index: Index, hits: Hits, span: int, sort: str | None, chosen: slice
) -> Concordance:
    order = _sorted(index, hits, sort or "", chosen.stop)[chosen]
    starts, ends = hits.starts[order].astype(np.int64), hits.ends[order].astype(np.int64)
    owners, places = index.document_of(starts), index.places
    first, last = (
        np.maximum(starts - span, index.documents[owners]),
        np.minimum(ends + span, index.documents[owners + 1]),
    )
    edges = [
        places.spans[index.tokens[at], side].tolist()
        for at, side in ((first, 0), (starts, 0), (ends - 1, 1), (last - 1, 1))
    ]

    def line(position: int, a: int, b: int, c: int, d: int) -> Line:
        place = places.place(b, c)
        left, match, right = (
            " ".join(places.between(*pair).split()) for pair in ((a, b), (b, c), (c, d))
        )
        return Line(
            index.names[place.document], place.line, left, match, right, place.start, position
        )

    total = len(hits.starts)
    note = f"{total:,} hit{'s' * (total != 1)}" + f", of which {len(order):,} are shown" * (
        len(order) < total
    )
    return Concordance(map(line, starts.tolist(), *edges), Line._fields, note + ".", total)


def _sorted(index: Index, hits: Hits, sort: str, needed: int | None) -> Array:
    """The numbers of the first `needed` hits, in the alphabetical order of the words
    beside them.
    """
    steps = _ORDERS.get(sort.lower(), sort).upper().replace(",", " ").split()
    rows = np.arange(len(hits.starts))
    keys: list[Array] = []
    for step in steps:
        if not (found := re.fullmatch(r"(\d\d?)([LR])|([LR])(\d\d?)|0", step)):
            raise InputError(
                f"The order {sort!r} cannot be read. Write left, right, or places such as '1R 2R "
                "1L'; 0 is the match."
            )
        distance, starts = int(found[1] or found[4] or 0), hits.starts[rows]
        at = hits.ends[rows] - 1 + distance if "R" in step else starts - distance
        key = index.alphabetical[index.ids.take(at, mode="clip")] + 1
        key *= index.document_of(at) == index.document_of(starts)
        if not keys and needed is not None and 0 < needed < len(rows):  # the rest cannot come first
            near = key <= np.partition(key, needed - 1)[needed - 1]
            rows, key = rows[near], key[near]
        keys.append(key)
    return rows[np.lexsort(keys[::-1])] if keys else rows


@dataclass(frozen=True, repr=False)
class Passage(Record):
    """The words from `first` up to `last`.

    Each piece is (text, its term or None, whether it is a hit).
    """

    document: str
    line: int
    first: int
    last: int
    pieces: list[tuple[str, str | None, bool]]

    @property
    def text(self) -> str:
        return "".join(piece[0] for piece in self.pieces)

    def _parts(self) -> tuple[list[Table[Any]], list[tuple[str, Any]]]:
        return [], [
            ("document", self.document),
            ("line", self.line),
            ("text", " ".join(self.text.split())),
        ]


def passage(index: Index, position: int, words: int, hits: Hits | None) -> Passage:
    owner, places = int(index.document_of(position)), index.places
    last = min(position + words, int(index.documents[owner + 1]))
    spans = places.spans[index.tokens[max(position - 1, 0) : last + 1]].tolist()
    inner = spans[position > 0 :][: last - position]
    marked = np.zeros(last - position, bool)
    if hits is not None:
        near = slice(*hits.starts.searchsorted(np.array([position - 100, last], hits.starts.dtype)))
        for start, end in zip(hits.starts[near].tolist(), hits.ends[near].tolist(), strict=True):
            marked[max(start - position, 0) : max(end - position, 0)] = True
    opening = places.between(
        spans[0][1] if position > index.documents[owner] else places.documents[owner], inner[0][0]
    )
    closing = places.between(
        inner[-1][1],
        spans[-1][0] if last < index.documents[owner + 1] else places.documents[owner + 1],
    )
    pieces: list[tuple[str, str | None, bool]] = [
        (_split_gap(opening, position == index.documents[owner])[1].lstrip(), None, False)
    ]
    for i, (start, end) in enumerate(inner):
        pieces.append(
            (places.between(start, end), index.terms[index.ids[position + i]], bool(marked[i]))
        )
        if i + 1 < len(inner):
            pieces.append((places.between(end, inner[i + 1][0]), None, False))
    pieces.append(
        (
            closing.rstrip()
            if last == index.documents[owner + 1]
            else _split_gap(closing, False)[0],
            None,
            False,
        )
    )
    return Passage(index.names[owner], places.place(*inner[0]).line, position, last, pieces)


def _split_gap(gap: str, opens: bool) -> tuple[str, str]:
    """What is between two words, cut after its last space, so that an opening quote goes on."""
    at = 0 if opens else len(re.sub(r"(?<=\s)\S*\Z", "", gap[-50:])) + max(len(gap) - 50, 0)
    return gap[:at], gap[at:]
