"""Files in which each line is a text and a count: query logs and n-gram counts."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Offsets
from firth._core.errors import InputError
from firth._core.intrinsics import pointer
from firth._core.jit import kernel
from firth.text.vocabulary import decode, encode

LARGEST = 2**48

_SAMPLE = 500  # lines from which the layout is judged
_HEADING = re.compile(
    r'(?:^|[\t,;])[" ]*(?:counts?|freq\w*|weights?|n|occurrences|hits|total)[" ]*(?:$|[\t,;])',
    re.IGNORECASE,
)
_TEXT_HEADING = re.compile(
    r"(?:query|text|sentence|n-?gram|phrase|term|word|token|w)s?[ _]?\d*", re.IGNORECASE
)
_NUMBER = r'"?\d+(?:,\d{3})*(?:\.\d*)?"?'


class _Layout(NamedTuple):
    separator: str
    first: bool  # the count comes before the text
    columns: tuple[int, ...] = ()  # in a wider table, those of the text and then of the count

    def fits(self, line: str) -> bool:
        gap = rf" *{self.separator} *"
        ends = rf"^ *{_NUMBER}{gap}\S" if self.first else rf"[^\s,;]{gap}{_NUMBER}[\s,;]*$"
        return bool(re.search(ends, line))


def counted_lines(parts: Iterable[bytes], name: str) -> Iterator[tuple[bytes, Offsets]]:
    """From runs of whole lines, the texts, a line each, and their counts.

    The count may come first or last, parted by a tab, a comma, a semicolon or spaces. Blank
    lines, a row of column names and a title above that are passed over.
    """
    parts = iter(parts)
    head = next(parts, b"").split(b"\n")
    lines = [decode(line).rstrip("\r") for line in head[:_SAMPLE]]
    named = [i for i, line in enumerate(lines[:10]) if _HEADING.search(line)]
    skipped = named[0] + 1 if named and not re.search(r"\d\W*$|^\W*\d", lines[named[0]]) else 0
    layout = _named_layout(lines[skipped - 1], name) if skipped else None
    layout = layout or _layout([line for line in lines[skipped:] if line.strip(' \t,;"')], name)
    line = skipped + 1
    for part in chain([b"\n".join(head[skipped:])], parts):
        data = _with_tabs(part, layout) if layout.separator in ",;" or layout.columns else part
        out, counts = np.empty(len(data), np.uint8), np.empty(len(data) // 2 + 1, np.int64)
        tabs = layout.separator != " "
        size, found, passed, whole = _take_counts(data, layout.first, tabs, out, counts)
        if not whole:
            shown = decode(part.split(b"\n")[passed].strip())[:80]
            raise InputError(
                f"{name}, line {line + passed:,}: {shown!r} is not a text with a count "
                f"{'before' if layout.first else 'after'} it. A count is a whole number from 0 to "
                "2**48. Mend the line or remove it."
            )
        line += passed
        yield out[:size].tobytes(), counts[:found].copy()


def _named_layout(heading: str, name: str) -> _Layout | None:
    """The layout that a row of more than two column names gives."""
    separator = max("\t;,", key=heading.count)
    cells = [cell.strip(' "') for cell in heading.rstrip(separator).split(separator)]
    if len(cells) <= 2:
        return None
    texts = [i for i, cell in enumerate(cells) if _TEXT_HEADING.fullmatch(cell)]
    counts = [i for i, cell in enumerate(cells) if _HEADING.search(cell)]
    if not texts or len(counts) != 1:
        raise InputError(
            f"{name} has the columns {', '.join(cells)}. Name one 'text' and one 'count'."
        )
    return _Layout(separator, False, (*texts, *counts))


def _layout(lines: list[str], name: str) -> _Layout:
    layouts = [_Layout(separator, first) for separator in "\t; ," for first in (False, True)]
    fitting = {layout: sum(map(layout.fits, lines)) for layout in layouts}
    best = max(layouts, key=lambda layout: fitting[layout] * (1 + (layout.separator == "\t")))
    if fitting[best] and fitting[best] == fitting[best._replace(first=not best.first)]:
        raise InputError(
            f"{name} has a number at both ends of its lines, so either could be the count. Put a "
            "tab between the text and the count, and a line with an ordinary word first."
        )
    rows = (
        next(csv.reader([line[:9999].rstrip(",;")], delimiter=best.separator)) for line in lines
    )
    wide = (
        len(cells) > 2 and (best.separator != "\t" or cells[1 if best.first else -2].isdigit())
        for cells in rows
    )
    if lines and best.separator != " " and all(wide):
        raise InputError(
            f"{name} has more columns than a text and a count. Remove the others, or put a row of "
            "names on top with 'text' and 'count' among them."
        )
    return best


def _with_tabs(part: bytes, layout: _Layout) -> bytes:
    rows = []
    for line in decode(part).split("\n")[:-1]:
        line = line.rstrip("\r" + layout.separator).replace("\r", " ")
        if '"' in line and len(line) < csv.field_size_limit():
            cells = next(csv.reader([line], delimiter=layout.separator, skipinitialspace=True))
        else:
            cells = line.split(layout.separator)
        cells = [cell.replace("\t", " ") for cell in cells]
        if layout.columns and line:
            *text, count = (cells[i] if i < len(cells) else "" for i in layout.columns)
            cells = [" ".join(text), count or "?"]
        at = 1 if layout.first else len(cells) - 1
        rows.append(f"{layout.separator.join(cells[:at])}\t{layout.separator.join(cells[at:])}\n")
    return encode("".join(rows))


@kernel
def _take_counts(
    data: bytes, first: bool, tabs: bool, out: Array, counts: Offsets
) -> tuple[int, int, int, bool]:
    """Return the bytes and counts written, the lines passed, and whether that was all of them."""
    text = pointer(data, np.uint8)
    at = size = found = lines = 0
    while at < len(data):
        start = at
        while text[at] != 10:
            at += 1
        end, at = at, at + 1
        while start < end and (text[start] == 32 or text[start] == 9):
            start += 1
        while start < end and (text[end - 1] == 32 or text[end - 1] == 9 or text[end - 1] == 13):
            end -= 1
        if start < end:
            gap, step = (start, 1) if first else (end - 1, -1)
            while start <= gap < end and text[gap] != 9 and (tabs or text[gap] != 32):
                gap += step
            low, high = (start, gap) if first else (gap + 1, end)
            count, digits, fraction, good = 0, 0, False, start <= gap < end
            for i in range(low, high):
                if 48 <= text[i] <= 57 and not fraction:
                    count, digits = min(10 * count + text[i] - 48, LARGEST + 1), digits + 1
                elif text[i] == 46:  # 12.0 is 12, but 12.000 might be 12,000
                    good &= not fraction and high - i != 4
                    fraction = True
                elif text[i] == 44:
                    good &= digits > 0 and (high - i) % 4 == 0
                else:
                    good &= (text[i] == 48) or (text[i] == 32 and (not digits or i == high - 1))
            if not (good and digits and count <= LARGEST):
                return size, found, lines, False
            low, high = (gap + 1, end) if first else (start, gap)
            for i in range(low, high):
                out[size + i - low] = text[i]
            size += high - low + 1
            out[size - 1], counts[found] = 10, count
            found += 1
        lines += 1
    return size, found, lines, True
