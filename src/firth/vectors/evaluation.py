"""Word-pair and analogy sets, scored as gensim scores them."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firth._core.errors import InputError
from firth._core.files import PathLike, label
from firth._core.results import Record, Table
from firth.text.sources import find_files, text_lines
from firth.vectors.nearest import dots, nearest
from firth.vectors.queries import Queries

_TITLE_LINES = 5  # lines that may stand above the first item
_RATING = re.compile(r"[-+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?")


class Score(NamedTuple):
    """`score` is Spearman's correlation, or the share of right answers, over the `known` items."""

    set: str
    measure: str
    score: float
    pearson: float | None
    known: int
    items: int
    coverage: float


@dataclass(frozen=True, repr=False)
class Scores(Record):
    """An item with an unknown word is skipped, so compare scores only at like coverage."""

    sets: Table[Score]
    sections: Table[Score]


class _Line(NamedTuple):
    place: str
    fields: list[str]


def evaluate(
    vectors: Queries, paths: Sequence[PathLike], limit: int, encoding: str | None
) -> Scores:
    """Case is ignored, and of several casings the earliest counts."""
    words = vectors.index_to_key[:limit]
    rows = {word.upper(): row for row, word in reversed(list(enumerate(words)))}
    scores = Scores(Table(), Table())
    if not paths:
        raise InputError("No set was named. Give files of rated word pairs or of analogies.")
    for source in find_files(paths):
        lines, name = list(_lines(source.path, encoding)), os.path.basename(label(source.path))
        rated = sum(_rating(line.fields) is not None for line in lines)
        if rated > sum(len(line.fields) == 4 and _rating(line.fields) is None for line in lines):
            scores.sets.append(_pairs(name, lines, vectors, rows))
        else:
            *sections, whole = _analogies(name, lines, vectors, rows, len(words))
            scores.sets.append(whole)
            scores.sections.extend(sections if len(sections) > 1 else ())
    return scores


def _lines(path: str, encoding: str | None) -> Iterator[_Line]:
    for number, line in enumerate(text_lines(path, encoding), 1):
        line = line.strip().strip(",;")
        separator = next((s for s in "\t;," if line.count(s) >= 2), None)
        if separator == "," and '"' in line:  # "7,5" is one cell
            line = re.sub(r'"(\d+),(\d+)"', r"\1.\2", line)
        fields = [field.strip().strip('"') for field in line.split(separator)]
        if any(fields) and not fields[0].startswith("#"):
            yield _Line(f"{label(path)}, line {number:,}", fields)


def _rating(fields: list[str]) -> float | None:
    """The first number after two words. SimLex's own file has a part of speech before it."""
    found = next(filter(_RATING.fullmatch, fields[2:4]), None)
    return None if found is None else float(found.replace(",", "."))


def _pairs(name: str, lines: list[_Line], vectors: Queries, rows: dict[str, int]) -> Score:
    from scipy.stats import pearsonr, spearmanr

    widths = [len(line.fields) for line in lines[-1:]]
    start = next(i for i, line in enumerate(lines) if _rating(line.fields) is not None)
    start += len(lines) > start + 1 and len(lines[start].fields) != widths[0] == len(
        lines[start + 1].fields
    )
    alike = [i for i in range(start) if len(lines[i].fields) == widths[0]]
    start = alike[1] if len(alike) > 1 else start  # only one such line can be the column names
    known = []
    for place, fields in lines[start if start <= _TITLE_LINES else 0 :]:
        if (rating := _rating(fields)) is None:
            raise InputError(
                f"{place}: expected two words and a rating. Mend the line, or start it with #."
            )
        if fields[0].upper() in rows and fields[1].upper() in rows:
            known.append((rows[fields[0].upper()], rows[fields[1].upper()], rating))
    spearman = pearson = math.nan
    if len(known) > 1:
        a, b, ratings = map(list, zip(*known, strict=True))
        cosines = dots(vectors.get_normed_vectors()[a], vectors.get_normed_vectors()[b]).astype(
            float
        )
        if np.ptp(cosines) and np.ptp(ratings):
            spearman, pearson = (
                float(spearmanr(ratings, cosines)[0]),
                float(pearsonr(ratings, cosines)[0]),
            )
    items = len(lines) - start
    return Score(name, "Spearman", spearman, pearson, len(known), items, len(known) / items)


def _analogies(
    name: str, lines: list[_Line], vectors: Queries, rows: dict[str, int], limit: int
) -> list[Score]:
    """A score for each section, then one pooled over them all."""
    section, sections, questions = "", [], []
    for index, (place, fields) in enumerate(lines):
        if fields[0].startswith(":"):
            section = " ".join(fields).lstrip(": ")
        elif len(fields) == 4:
            sections.append(section)
            questions.append([rows.get(word.upper(), -1) for word in fields])
        elif questions or index >= _TITLE_LINES:
            raise InputError(f"{place}: expected four words, or two and a rating. Mend the line.")
    if not questions:
        raise InputError(
            f"{name} has neither rated word pairs nor analogies. Name an evaluation set."
        )
    asked, units = np.array(questions), vectors.get_normed_vectors()
    known, right = asked.min(axis=1) >= 0, np.zeros(len(asked), bool)
    a, b, c, d = asked[known].T
    folded = np.array([rows[word.upper()] for word in vectors.index_to_key[:limit]])
    answers = folded[nearest(units[b] + units[c] - units[a], units[:limit], 8)[0]]
    fresh = (answers[:, :, None] != asked[known][:, None, :3]).all(axis=2)
    right[known] = answers[np.arange(len(d)), fresh.argmax(axis=1)] == d
    masks = [(title, np.array(sections) == title) for title in dict.fromkeys(sections)]
    return [
        Score(
            title,
            "accuracy",
            right[mask].sum().item() / n if n else math.nan,
            None,
            n,
            size,
            n / size,
        )
        for title, mask in [*masks, (name, np.ones(len(asked), bool))]
        for n, size in [(int(known[mask].sum()), int(mask.sum()))]
    ]
