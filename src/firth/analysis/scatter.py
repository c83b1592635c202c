"""A scatter plot of two measures, with its correlation, its trend and its outliers."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from firth._core.arrays import Floats
from firth._core.errors import InputError
from firth._core.files import PathLike, label
from firth._core.results import Paragraphs, Record, Table
from firth.text.metadata import fields_of
from firth.text.tables import column_named, read_table

_MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "?", "#n/a", "#div/0!"}
_TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum|mean|average")
_COMMA_DECIMAL = re.compile(r"[-+]?(?:\d+|\d{1,3}(?:\.\d{3})+),\d+")
_COMMA_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")


class Point(NamedTuple):
    """`residual` is the distance from the trend, in standard deviations of the other points'."""

    label: str
    x: float
    y: float
    trend: float
    residual: float
    outlier: bool


@dataclass(frozen=True, repr=False)
class Scatter(Record):
    """The trend is y = intercept + slope * x, in log10 for an axis that is `logarithmic`."""

    x: str
    y: str
    pearson: float
    spearman: float
    p: float
    slope: float
    intercept: float
    outliers: tuple[str, ...]
    reading: Paragraphs
    logarithmic: tuple[bool, bool] = field(repr=False)
    points: Table[Point] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "logarithmic": self.logarithmic,
            "points": self.points.to_dicts(),
        }


def scatter(
    table: PathLike | Table[Any] | Iterable[Mapping[str, Any]],
    x: str,
    y: str,
    *,
    labels: str | None = None,
    log: bool | None = None,
    encoding: str | None = None,
) -> Scatter:
    """Two columns of a table: a file, a result, a data frame or dictionaries.

    labels: the column that names the points; by default the first that has text.
    log: use logarithmic axes; by default each that is positive and strongly skewed.
    """
    where = "The table"
    if isinstance(table, str | os.PathLike):
        rows, where = read_table(table, encoding), label(table)
    elif isinstance(table, Table):
        rows = table.to_dicts()
    else:
        rows = table.to_dict("records") if hasattr(table, "to_dict") else list(map(dict, table))
    if where != "The table" and rows and _TOTAL.fullmatch(str(next(iter(rows[-1].values()), ""))):
        rows.pop()  # a spreadsheet's last row, which is not a point
    columns = fields_of(rows[:1000])
    x, y = (column_named(name, columns, where) for name in (x, y))
    texts = (
        c for c in columns if c not in (x, y) and re.search(r"[^\W\d]", str(rows[0].get(c, "")))
    )
    naming = column_named(labels, columns, where) if labels else next(texts, "")
    names = [str(row.get(naming, f"row {i}")) for i, row in enumerate(rows, 1)]
    return of_measures(names, {x: _numbers(rows, x, where), y: _numbers(rows, y, where)}, log)


def _numbers(rows: Sequence[Mapping[str, Any]], column: str, where: str) -> Floats:
    cells = [
        re.sub(r"[\s%$€£]", "", normalize("NFKC", str(row.get(column)))).replace("−", "-")
        for row in rows
    ]
    commas = [cell for cell in cells if "," in cell]
    decimal, thousands = (all(map(p.fullmatch, commas)) for p in (_COMMA_DECIMAL, _COMMA_THOUSANDS))
    if commas and decimal and thousands and not any("." in cell for cell in cells):
        raise InputError(
            f"{where}, column {column}: the comma of {commas[0]} could mark thousands or decimals. "
            "Save the numbers without it."
        )
    values = np.full(len(cells), np.nan)
    for i, cell in enumerate(cells):
        plain = (
            cell.replace(",", "")
            if thousands
            else cell.replace(".", "").replace(",", ".")
            if decimal
            else cell
        )
        try:
            values[i] = np.nan if cell.lower() in _MISSING else float(plain)
        except ValueError:
            raise InputError(
                f"{where}, data row {i + 1:,}: {column} is {rows[i][column]!r}, not a number. Mend "
                "it or empty it."
            ) from None
    return values


def of_measures(labels: Sequence[str], measures: Mapping[str, Floats], log: bool | None) -> Scatter:
    """The plot of two named arrays. A point with a missing value is left out."""
    from scipy.special import betainc, stdtrit

    if len(measures) != 2:
        raise InputError("Both axes have the same measure. Choose two.")
    names, given = list(measures), np.array(list(measures.values()), float)
    kept = np.flatnonzero(
        np.isfinite(given).all(axis=0) & ((given > 0).all(axis=0) | (not log))
    ).tolist()
    values, n = given[:, kept], len(kept)
    if n < 3:
        raise InputError(
            f"A scatter plot needs three points with both values, and there are {n}. Give more."
        )
    logs = [
        bool(v.min() > 0 and v.max() > 10 * np.median(v)) if log is None else log for v in values
    ]
    x, y = (np.log10(v) if logged else v for v, logged in zip(values, logs, strict=True))
    for name, v in zip(names, (x, y), strict=True):
        if v.min() == v.max():
            raise InputError(f"{name} is the same for every point. Choose a measure that varies.")
    dx, dy = x - x.mean(), y - y.mean()
    slope, r, rho = (
        float(dx @ dy / (dx @ dx)),
        _correlation(x, y),
        _correlation(_ranks(x), _ranks(y)),
    )
    errors, room = dy - slope * dx, (1 - 1 / n - dx**2 / (dx @ dx)).clip(1e-12)
    others = ((errors @ errors - errors**2 / room) / max(n - 3, 1)).clip(1e-18 * (dy @ dy))
    residuals = errors / np.sqrt(others * room) * (n > 3)  # externally studentised
    far = abs(residuals) > -stdtrit(max(n - 3, 1), min(0.01, 0.5 / n))
    outliers = [i for i in np.argsort(-abs(residuals), kind="stable")[:10] if far[i]]
    p, trend = float(betainc(n / 2 - 1, 0.5, 1 - r * r)), y - errors
    strength = ("hardly any", "a weak", "a moderate", "a strong")[
        int(np.searchsorted([0.1, 0.4, 0.7], abs(r)))
    ]
    reading = [
        f"Among {n:,} points there is {strength} tendency for {names[1]} to "
        f"{'rise' if r > 0 else 'fall'} as {names[0]} rises "
        f"(Pearson's r = {r:.2f}, by ranks {rho:.2f}). The line accounts for {r * r:.0%} of the "
        f"spread of {names[1]}."
    ]
    if p > 0.05:
        reading.append(
            f"A tendency this strong often arises by chance among so few points (p = {p:.2f})."
        )
    if abs(r - rho) > 0.2:
        reading.append(
            "The two correlations differ, so a curve or a few far points shape the line. Trust the "
            "ranks more."
        )
    if outliers:
        sides = (f"{labels[kept[i]]} ({'above' if errors[i] > 0 else 'below'})" for i in outliers)
        reading.append(f"Far from the line: {', '.join(sides)}.")
    else:
        reading.append("No point is unusually far from the line.")
    if logged := [name for name, logged in zip(names, logs, strict=True) if logged]:
        reading.append(
            f"The scale of {' and '.join(logged)} is logarithmic, also for the line and r: equal "
            "steps are equal ratios."
        )
    if n < given.shape[1]:
        reading.append(
            f"Left out for want of a {'positive ' * bool(log)}value: {given.shape[1] - n:,} of "
            f"{given.shape[1]:,}."
        )
    reading.append("That two measures go together does not show that one causes the other.")
    columns = *values, 10**trend if logs[1] else trend, residuals, far
    return Scatter(
        names[0],
        names[1],
        r,
        rho,
        p,
        slope,
        float(y.mean() - slope * x.mean()),
        tuple(labels[kept[i]] for i in outliers),
        Paragraphs(reading),
        (logs[0], logs[1]),
        Table(map(Point, [labels[i] for i in kept], *(c.tolist() for c in columns))),
    )


def _correlation(x: Floats, y: Floats) -> float:
    return float(np.corrcoef(x, y)[0, 1])


def _ranks(values: Floats) -> Floats:
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / 2
