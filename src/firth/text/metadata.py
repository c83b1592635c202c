"""What folders, file names and a table beside the texts say of each document."""

import math
import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from firth._core.errors import FirthError, InputError, warn
from firth._core.files import label, plain_suffix
from firth.text import tables
from firth.text.sources import Source

Rows = list[dict[str, Any]]

_LARGEST_SIDE_TABLE = 32 << 20


def name_pattern(pattern: str) -> re.Pattern[str]:
    """A pattern such as {author}-{title} as a regular expression. A * stands for anything."""
    parts = re.split(r"\{([^\W\d]\w*)\}", pattern)
    fields = parts[1::2]
    if not fields or len(set(fields)) < len(fields):
        raise InputError(
            f"The pattern {pattern!r} needs distinct names in braces, as in {{author}}-{{title}}."
        )
    fixed = [re.escape(part).replace(r"\*", "[^/]*?") for part in parts[::2]]
    return re.compile(
        "".join(f"{a}(?P<{b}>[^/]+?)" for a, b in zip(fixed, fields, strict=False)) + fixed[-1],
        re.I,
    )


def side_tables(
    sources: Sequence[Source], size: Callable[[str], int], read: Callable[[str], Rows]
) -> dict[str, Rows]:
    """The tables, among the files of a folder, that have a column naming the other files."""
    candidates = [s for s in sources if s.found and plain_suffix(s.path) in tables.SUFFIXES]
    if len(candidates) == len(sources):
        return {}
    names, found = [source.name for source in sources], {}
    for source in candidates[:10]:
        with suppress(FirthError):  # reading it as a text will report that
            if size(source.path) <= _LARGEST_SIDE_TABLE and _tells_of(
                rows := read(source.path), names
            ):
                found[source.path] = rows
    return found


def _tells_of(rows: Rows, names: Sequence[str]) -> bool:
    named = [name for name, row in zip(names, _matched(rows, names), strict=True) if row]
    if all(_stem(posixpath.basename(name)).isdigit() for name in named):  # any ids would match
        return 2 * len(named) >= max(len(rows), 1) and "text" not in map(str.casefold, rows[0])
    return 2 * len(named) >= min(len(rows), len(names) - 1)


def describe(
    names: Sequence[str],
    metadata: Rows,
    pattern: re.Pattern[str] | None,
    beside: Mapping[Any, Rows],
) -> None:
    """Add to each document's metadata its folder, the pattern's fields and its tables' rows."""
    folders = [posixpath.dirname(name) for name in names]
    folders = [posixpath.normpath(folder).lstrip("./") for folder in folders]
    if len(set(folders)) > 1:
        shared = len(posixpath.commonpath(["/" + folder for folder in folders])) - 1
        for about, folder in zip(metadata, folders, strict=True):
            if folder[shared:]:
                about.setdefault("folder", folder[shared:].lstrip("/"))
    if pattern:
        depth = pattern.pattern.replace("[^/]", "").count("/")
        tails = ("/".join(name.split("/")[-1 - depth :]) for name in names)
        matches = [pattern.fullmatch(_stem(tail)) or pattern.fullmatch(tail) for tail in tails]
        rows = [match.groupdict() if match else {} for match in matches]
        _add(rows, names, metadata, "The pattern")
    for path, table in beside.items():
        _add(_matched(table, names), names, metadata, label(path))


def _add(rows: Rows, names: Sequence[str], metadata: Rows, source: str) -> None:
    missed = [name for name, row in zip(names, rows, strict=True) if not row]
    if len(missed) == len(names) > 0:
        raise InputError(
            f"{source} fits no document's name, such as {missed[0]!r}. Change it so that it does."
        )
    if missed:
        warn(f"{source} says nothing of {len(missed):,} of the documents, such as {missed[0]!r}.")
    for about, row in zip(metadata, rows, strict=True):
        about.update({key: tables.as_number(value) for key, value in row.items()})


def _matched(rows: Rows, names: Sequence[str]) -> Rows:
    """Each document's row, by whichever column names the most of them, and most fully."""
    best: Rows = [{} for _ in names]
    most, keys = (0, 0), list(map(_keys, names))
    for column in dict.fromkeys(key for row in rows[:200] for key in row):
        by_name = {_plain(str(row[column])): row for row in rows if column in row}
        hits = [next((key for key in own if key in by_name), "") for own in keys]
        if (score := (sum(map(bool, hits)), sum(map(len, hits)))) > most:
            found, most = [by_name[key] if key else {} for key in hits], score
            best = [{k: v for k, v in row.items() if k != column or len(row) == 1} for row in found]
    return best


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").removeprefix("./")


def _keys(name: str) -> Iterable[str]:
    name = _plain(name)
    return name, _stem(name), posixpath.basename(name), _stem(posixpath.basename(name))


def _stem(name: str) -> str:
    return re.sub(r"(\.[A-Za-z]\w{0,7})?(\.(gz|bz2|xz|zst))?$", "", name, count=1)


def fields_of(metadata: Iterable[Mapping[str, Any]]) -> list[str]:
    """Every key, in order of appearance."""
    return list(dict.fromkeys(key for about in metadata for key in about))


def sort_key(value: Any) -> tuple[int, Any]:
    """Numbers first, then text in any letter case, then what is missing."""
    return (
        (0, value)
        if isinstance(value, int | float)
        else (2, 0)
        if value is None
        else (1, str(value).casefold())
    )


def fits(value: Any, wanted: Any) -> bool:
    """Whether a value is the one wanted, one of several, in a range, or passes a test."""
    if callable(wanted):
        return value is not None and bool(wanted(value))
    if isinstance(wanted, Iterable) and not isinstance(wanted, str):
        return any(fits(value, one) for one in wanted)
    if isinstance(wanted, str) and ".." in wanted and value not in (None, wanted):
        low, high = (end.strip() for end in wanted.split("..", 1))
        return (not low or _compare(value, low) >= 0) and (not high or _compare(value, high) <= 0)
    return sort_key(tables.as_number(value)) == sort_key(tables.as_number(wanted))


def _compare(value: Any, bound: str) -> float:
    """Below 0, 0 or above; NaN for a word against a number. 2015-03-01 is level with 2015."""
    if isinstance(value, int | float) and (number := tables.as_number(bound)) != bound:
        return float(value - number)
    text, bound = str(value).casefold()[: len(bound)], bound.casefold()
    return (text > bound) - (text < bound) if text[:1].isdigit() == bound[0].isdigit() else math.nan
