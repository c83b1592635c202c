"""How results show themselves: as aligned text, as HTML in a notebook, and as plain data."""

import csv
import dataclasses
import html
import io
import json
import math
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from firth._core.files import STANDARD_STREAM, PathLike, writing

Row = TypeVar("Row", bound=tuple[Any, ...])

_MOST_ROWS_SHOWN = 60


class Table(list[Row]):
    """A list of named tuples that prints as a table."""

    def __init__(self, rows: Iterable[Row] = (), columns: Sequence[str] | None = None) -> None:
        super().__init__(rows)
        self._columns = columns

    @property
    def columns(self) -> Sequence[str]:
        return self._columns or (getattr(self[0], "_fields", ()) if self else ())

    def shown(self) -> "Table[Any]":
        """The table that is displayed, which a subclass may give more columns."""
        return Table(self, self.columns)

    def to_dicts(self) -> list[dict[str, Any]]:
        """One dictionary for each row, ready for JSON or a data frame."""
        shown = self.shown()
        return [dict(zip(shown.columns, map(plain, row), strict=True)) for row in shown]

    def to_csv(self) -> str:
        """All rows as CSV. Text that a spreadsheet would run as a formula gets a ' in front."""
        shown, out = self.shown(), io.StringIO()
        csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(
            map(_csv_cell, row) for row in [shown.columns, *shown]
        )
        return out.getvalue()

    def save(self, path: PathLike) -> None:
        """Write all rows as CSV, marked as UTF-8 so that Excel reads any script."""
        with writing(path) as file:
            file.write(
                self.to_csv().encode("utf-8" if path == STANDARD_STREAM else "utf-8-sig", "replace")
            )

    def __str__(self) -> str:
        shown = self.shown()
        return _as_text(shown.columns, shown)

    def __repr__(self) -> str:
        shown = self.shown()
        return _as_text(shown.columns, shown[:_MOST_ROWS_SHOWN]) + self._rest("\n")

    def _repr_html_(self) -> str:
        shown = self.shown()
        return _as_html(shown.columns, shown[:_MOST_ROWS_SHOWN]) + self._rest("")

    def _rest(self, before: str) -> str:
        more = len(self) - _MOST_ROWS_SHOWN
        return f"{before}... and {more:,} more rows" if more > 0 else ""


class Paragraphs(tuple[str, ...]):
    """Sentences that a Record shows one below another."""


@dataclasses.dataclass(frozen=True, repr=False)
class Record:
    """Base of results with named fields. Subclasses are dataclasses with `repr=False`."""

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain data, ready for JSON."""
        return {name: plain(value) for name, value in self._fields()}

    def __repr__(self) -> str:
        tables, pairs = self._parts()
        width = max((len(name) for name, _ in pairs), default=0)
        wrapper = textwrap.TextWrapper(100, subsequent_indent=" " * (width + 2))
        wrapper.break_on_hyphens = False
        lines = "\n".join(wrapper.fill(f"{name:{width}}  {cell(value)}") for name, value in pairs)
        return "\n\n".join(filter(None, [*map(str, tables), lines]))

    def _repr_html_(self) -> str:
        tables, pairs = self._parts()
        return "".join([*(table._repr_html_() for table in tables), _as_html((), pairs)])

    def _fields(self) -> list[tuple[str, Any]]:
        names = [field.name for field in dataclasses.fields(self) if field.repr]
        return [(name, getattr(self, name)) for name in names]

    def _parts(self) -> tuple[list[Table[Any]], list[tuple[str, Any]]]:
        tables, pairs = [], list[tuple[str, Any]]()
        for name, value in self._fields():
            if isinstance(value, Table):
                tables += [value] if value else []
            elif isinstance(value, Paragraphs):
                pairs += zip([name, *[""] * len(value)], value, strict=False)
            elif value is not None and value != ():
                pairs.append((name.replace("_", " "), value))
        return tables, pairs


def plain(value: Any) -> Any:
    """A result as lists, dictionaries, strings and numbers."""
    if isinstance(value, Table):
        return value.to_dicts()
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return value


def to_json(result: Any, indent: int | None = None) -> str:
    """Strict JSON, in which an infinite or undefined number is null."""
    return json.dumps(_finite(plain(result)), indent=indent)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def cell(value: Any) -> str:
    """A value as people read it. Control characters are spelt out, so text stays text."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        large = math.isfinite(value) and abs(value) >= 10
        return f"{value:,.3f}".rstrip("0").rstrip(".") if large else f"{value:.4g}"
    if isinstance(value, list | tuple):
        return ("; " if value and isinstance(value[0], str) else " / ").join(map(cell, value))
    if isinstance(value, dict) and value:
        return ", ".join(f"{cell(key)}={cell(item)}" for key, item in value.items())
    text = "" if value == {} else str(value)
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, int | float):
        return value
    text = value if isinstance(value, str) else cell(value)
    return (
        "'" + text
        if text.lstrip().startswith(tuple("=+-@＝＋－＠")) or text[:1] in ("\t", "\r")
        else text
    )


def width(text: str) -> int:
    """The columns that a text takes on a terminal."""
    if text.isascii():
        return len(text)
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)


def _as_text(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    if not rows:
        return "(no rows)"
    padded = []
    for name, values in zip(columns, zip(*rows, strict=True), strict=True):
        cells = [cell(name), *map(cell, values)]
        widest = max(map(width, cells))
        right = any(isinstance(value, int | float) for value in values)
        pads = [" " * (widest - width(text)) for text in cells]
        padded.append([p + c if right else c + p for c, p in zip(cells, pads, strict=True)])
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))


def _as_html(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def line(tag: str, values: Iterable[Any]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell(v))}</{tag}>" for v in values) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f'<table class="tex2jax_ignore mathjax_ignore">{line("th", columns)}{body}</table>'
