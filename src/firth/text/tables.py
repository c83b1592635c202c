"""Tables as people save them: CSV with any separator, Excel, JSON and JSON Lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import orjson

from firth._core.errors import InputError
from firth._core.files import LONGEST_LINE, PathLike, label, plain_suffix, read_blocks
from firth.text.decoding import decoded

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".jsonl", ".ndjson", ".json")
_TEXT_NAMES = ("text", "content", "body", "transcript", "speech", "message", "comment", "review")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")  # Thai, Lao, kana and Han
_FENCE = re.compile(r"```\w*")
_SAMPLE = 200  # rows from which a layout is judged
_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?|[-+]?\.\d+")


class Sheet(NamedTuple):
    """`rows` has each row's number in the file, and its cells by column."""

    title: str
    columns: list[str]
    rows: Iterator[tuple[int, dict[str, Any]]]


def sheets(
    blocks: Iterable[bytes], name: str, suffix: str, encoding: str | None
) -> Iterator[Sheet]:
    """The tables in a file. Empty rows, and titles above the header, are passed over."""
    if suffix in (".xlsx", ".xlsm"):
        yield from _from_excel(b"".join(blocks), name)
        return
    lines = _lines(decoded(blocks, name, encoding))
    if suffix not in (".jsonl", ".ndjson", ".json"):
        yield _with_header("", _csv_rows(lines, name), name)
        return
    records = _json_rows(lines, name)
    head = list(islice(records, _SAMPLE))
    yield Sheet(
        "", list(dict.fromkeys(key for _, row in head for key in row)), chain(head, records)
    )


def read_table(path: PathLike, encoding: str | None = None) -> list[dict[str, Any]]:
    """The rows of a file's first table."""
    return first_table(read_blocks(path), label(path), encoding)


def first_table(blocks: Iterable[bytes], name: str, encoding: str | None) -> list[dict[str, Any]]:
    for sheet in sheets(blocks, name, plain_suffix(name), encoding):
        return [row for _, row in sheet.rows]
    return []


def column_named(wanted: str, columns: Iterable[str], where: str) -> str:
    """The column with this name, in any letter case."""
    columns = list(columns)
    for column in sorted(columns, key=lambda column: column != wanted):
        if column.casefold() == wanted.strip().casefold():
            return column
    listed = f"Use one of: {', '.join(columns[:30])}." if columns else "It has none."
    raise InputError(f"{where} has no {wanted!r}. {listed}")


def text_column(columns: Sequence[str], rows: Sequence[dict[str, Any]], name: str) -> str:
    """The column that is named as text or, failing that, has much the most words."""
    words = {c: sum(_words_in(row.get(c)) for row in rows) for c in columns}
    if not rows:
        raise InputError(f"{name} has no rows. Give a table with a header and some text.")
    named = [c for c in columns if c.casefold() in _TEXT_NAMES]
    if exact := [c for c in named if c.casefold() == "text"]:
        return exact[0]
    named = [c for c in named if 4 * words[c] >= max(words.values())]
    ranked = sorted(named or columns, key=words.__getitem__, reverse=True)
    wordy = ranked and (named or len(columns) == 1 or words[ranked[0]] > 1.2 * len(rows))
    if wordy and words[ranked[0]] > 2 * max(map(words.__getitem__, ranked[1:]), default=0):
        return ranked[0]
    raise InputError(
        f"{name} is a table with no clear column of text ({', '.join(columns[:12])}). Name one "
        "with --column (column= in Python), or read the file as it stands with --plain."
    )


def _words_in(cell: Any) -> int:
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return 0
    return max(len(cell.split()), len(_UNSPACED.findall(cell)) // 3)


def as_number(value: Any) -> Any:
    """A string that spells a number as that number; anything else as it is."""
    if isinstance(value, str) and (match := _NUMBER.fullmatch(value)):
        return float(value) if match[1] or match[2] or "." in value else int(value)
    return value


def _lines(chunks: Iterable[str]) -> Iterator[str]:
    held: list[str] = []
    for chunk in chunks:
        whole, mark, rest = chunk.rpartition("\n")
        if mark:
            yield from io.StringIO("".join([*held, whole, mark]), newline="\n")
            held = []
        held.append(rest)
    yield "".join(held)


def _csv_rows(lines: Iterator[str], name: str) -> Iterator[Sequence[Any]]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))  # a cell may hold a novel
    head = list(islice(lines, 10 * _SAMPLE))

    def fit(separator: str) -> tuple[float, int]:
        rows = [row for row in csv.reader(head, delimiter=separator) if any(row)]
        widths = Counter(map(len, rows))
        width, count = widths.most_common(1)[0] if rows else (1, 0)
        return (count / len(rows) if width > 1 else 0), width * (separator != ",")

    if head and (hint := re.fullmatch(r'"?sep=(.)"?\s*', head[0])):
        separator, head[0] = hint[1], ""
    else:
        separator = max(",;\t|", key=fit)
    first = next((line for line in head if line.strip()), "").strip('"\n ').casefold()
    if first == "text" or (first in _TEXT_NAMES and fit(separator)[0] < 0.6):
        separator = "\0"  # one column, whose commas are text
    lines, line, quoting = chain(head, lines), 0, True
    # Tabs part cells with no quoting, unless a spreadsheet wrote them, which quotes whole cells.
    if separator in "\t\0":
        for text in lines:
            if text.startswith('"') or separator + '"' in text:
                head = [text, *islice(lines, 10 * _SAMPLE - 1)]
                lines, quoting = chain(head, lines), _is_quoted(head, separator)
                break
            yield text.split(separator)
            line += 1
    before = line
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        strict=True,
        skipinitialspace=True,
    )
    try:
        for row in reader:
            yield row
            line = before + reader.line_num
    except csv.Error:
        raise InputError(
            f"{name}, line {line + 1:,}: a quoted cell does not end at its closing quote. Double "
            "the quotes inside it."
        ) from None


def _is_quoted(lines: list[str], separator: str) -> bool:
    try:
        list(csv.reader(lines, delimiter=separator, strict=True))
    except csv.Error as error:
        return "end of data" in str(error) and len(lines) == 10 * _SAMPLE
    return True


def _from_excel(data: bytes, name: str) -> Iterator[Sheet]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    from firth.text.containers import LARGEST_DOCUMENT, open_zip

    open_zip(io.BytesIO(data), name, 4 * LARGEST_DOCUMENT).close()
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for page in book.worksheets:
        page.reset_dimensions()  # other programs write wrong ones
        cells = (
            [unescape(cell) if isinstance(cell, str) else cell for cell in row]
            for row in page.iter_rows(values_only=True)
        )
        sheet = _with_header(page.title * (len(book.worksheets) > 1), cells, name, ragged=True)
        if sheet.columns and page.sheet_state == "visible":
            yield sheet


def _with_header(
    title: str, cells: Iterable[Sequence[Any]], name: str, ragged: bool = False
) -> Sheet:
    """ragged: cells beyond the header are notes, and no sign of a stray separator."""
    rows = ((number, list(map(_cell, row))) for number, row in enumerate(cells, 1))
    rows = ((number, row) for number, row in rows if _has_data(row))
    head = list(islice(rows, _SAMPLE))
    at = _header_row(sample := [row for _, row in head])
    header = sample[at] if head else []
    if _is_data(header, sample[at + 1 :]):
        header, at = [""] * max(map(len, sample)), at - 1
    columns: list[str] = []
    for i, cell in enumerate(header, 1):
        columns.append(
            str(i) if cell == "" else f"{cell} {i}" if str(cell) in columns else str(cell)
        )

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, row in chain(head[at + 1 :], rows):
            if not ragged and any(cell != "" for cell in row[len(columns) :]):
                raise InputError(
                    f"{name}, row {number:,} has {len(row)} cells, and the header {len(columns)}. "
                    "Put quotes around text that has the separator in it."
                )
            yield number, {key: cell for key, cell in zip(columns, row, strict=False) if cell != ""}

    return Sheet(title, columns, records())


def _has_data(row: list[Any]) -> bool:
    """Whether a row is neither empty nor the fence around a pasted table."""
    return any(cell != "" for cell in row) and not (len(row) == 1 and _FENCE.fullmatch(str(row[0])))


def _header_row(rows: list[list[Any]]) -> int:
    """The first row that is not a title."""
    filled = [sum(cell != "" for cell in row) for row in rows]
    if len(rows) > 1 and rows[0][0] == "" and rows[1][0] in (0, "0", 1, "1"):  # a nameless index
        return 0
    usual = sorted(filled)[len(filled) // 2] if rows else 0
    at = next((i for i, count in enumerate(filled) if count > usual / 2), 0)
    for i in range(at + 1, min(at + 5, len(rows))):
        if filled[i] > max(filled[:i]) and "text" in (str(cell).casefold() for cell in rows[i]):
            return i
    return at


def _is_data(first: list[Any], rest: list[list[Any]]) -> bool:
    """Whether a first row is like the others: prose but no question, or a label that recurs."""
    lengths = [len(str(cell).split()) * (not str(cell).endswith(("?", ":"))) for cell in first]
    if first and max(lengths) > 5 and sum(lengths) > 3 * len(first):
        return True
    named = any(str(cell).casefold() in _TEXT_NAMES for cell in first)
    recurs = (
        a == b != "" for row in rest if row != first for a, b in zip(first, row, strict=False)
    )
    return not named and any(recurs)


def _cell(value: Any) -> Any:
    if isinstance(value, int | float):
        return value
    return "" if value is None else str(value).strip().removesuffix(" 00:00:00")


def _json_rows(lines: Iterator[str], name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for number, line in numbered:
        whole = line.lstrip()[0] == "[" or (line.lstrip()[0] == "{" and line.rstrip()[-1] in "{[,")
        if whole:  # one value for the rest of the file
            line += "".join(rest for _, rest in numbered)
        try:
            value = orjson.loads(line)
        except orjson.JSONDecodeError as error:
            at = number + line[: error.pos].rstrip().count("\n")
            raise InputError(f"{name}, line {at:,} is not JSON ({error.msg}). Mend it.") from None
        for i, item in enumerate(_records(value)):
            row = item if isinstance(item, dict) else {"text": item}
            cells = ((key, _joined(cell)) for key, cell in row.items())
            yield number + i, {k: v for k, v in cells if isinstance(v, str | int | float)}


def _records(value: Any) -> list[Any]:
    """A list, also out of a wrapper such as {"data": [...]}."""
    if isinstance(value, dict) and not any(
        isinstance(v, str) and (k.casefold() in _TEXT_NAMES or _words_in(v) > 20)
        for k, v in value.items()
    ):
        lists = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        value = lists[0] if len(lists) == 1 else value
    return value if isinstance(value, list) else [value]


def _joined(cell: Any) -> Any:
    """A list of paragraphs or of tokens as one text."""
    if isinstance(cell, list) and cell and all(isinstance(item, str) for item in cell):
        return ("\n\n" if any(" " in item for item in cell) else " ").join(cell)
    return cell
