"""How well a tagger's tags match a treebank's."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from firth._core.arrays import Array
from firth._core.results import Record, Table
from firth.hmm.entities import PROPER, is_bio, spans


class SpanScore(NamedTuple):
    """An entity is right if its label and both its ends are."""

    entity: str
    expected: int
    found: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True, repr=False)
class Evaluation(Record):
    """Accuracies are fractions. In `confusion`, rows are the right tags and columns the guesses."""

    accuracy: float
    unknown_accuracy: float | None
    words: int
    unknown_words: int
    span_f1: float | None
    spans: Table[SpanScore]
    confusion: Table[tuple[Any, ...]] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        tags = self.confusion.columns[1:]
        rows = {tag: dict(zip(tags, counts, strict=True)) for tag, *counts in self.confusion}
        return super().to_dict() | {"confusion": rows}


def evaluate(right: list[list[str]], guessed: list[list[str]], known: Array) -> Evaluation:
    """`known` says of each word whether the tagger was trained on it."""
    pairs = list(zip(chain.from_iterable(right), chain.from_iterable(guessed), strict=True))
    counts, correct = Counter(pairs), np.array([a == b for a, b in pairs])
    tags = sorted(set(chain.from_iterable(counts)))
    scores = _span_scores(right, guessed, is_bio(tags)) if is_bio(tags) or PROPER & {*tags} else []
    return Evaluation(
        float(correct.mean()),
        None if known.all() else float(correct[~known].mean()),
        len(pairs),
        int((~known).sum()),
        scores[-1].f1 if scores else None,
        Table(scores if is_bio(tags) else []),
        Table(((a, *(counts[a, b] for b in tags)) for a in tags), ["", *tags]),
    )


def _span_scores(right: list[list[str]], guessed: list[list[str]], bio: bool) -> list[SpanScore]:
    expected, found = (
        {(i, span) for i, tags in enumerate(sentences) for span in spans(tags, bio)}
        for sentences in (right, guessed)
    )
    counts = [Counter(span.label for _, span in s) for s in (expected, found, expected & found)]

    def score(label: str, a: int, b: int, both: int) -> SpanScore:
        return SpanScore(label, a, b, both / max(b, 1), both / max(a, 1), 2 * both / max(a + b, 1))

    rows = [score(label, *(c[label] for c in counts)) for label in sorted(counts[0] | counts[1])]
    return [*rows, score("all", *map(Counter.total, counts))]
