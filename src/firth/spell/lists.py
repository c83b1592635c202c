"""Lists of misspellings and of words, in the forms that people keep them."""

import re
from typing import NamedTuple

from firth._core.errors import InputError
from firth._core.files import PathLike, label
from firth.text.sources import text_lines

_TITLE_LINES = 5
_WRONG = re.compile(r"wrong|typo|typed|error|mistake|mis-?spel\w*|incorrect|noisy", re.IGNORECASE)
_RIGHT = re.compile(r"right|correct\w*|meant|intended|target|word|clean", re.IGNORECASE)


class Pair(NamedTuple):
    """A misspelling, and the words that it may stand for."""

    typed: str
    meant: tuple[str, ...]


def read_pairs(path: PathLike, encoding: str | None = None) -> list[Pair]:
    """Read `wrong->right`, `right: wrong wrong`, `$right` above its misspellings, or two columns.

    In columns the misspelling comes first, unless a row of names says otherwise.
    """
    lines = [(n, line.strip().rstrip(",;")) for n, line in enumerate(text_lines(path, encoding), 1)]
    lines = [(n, line) for n, line in lines if line and not line.startswith("#")]
    if sum(line.startswith("$") for _, line in lines) > len(lines) / 200:
        return _blocks([line.replace("_", " ") for _, line in lines])
    separators = ("->", "\t", ":", ";", ",", " ")
    separator = next(
        (s for s in separators if 2 * sum(s in line for _, line in lines) > len(lines)), "\t"
    )
    rows = [
        (n, [cell.strip().strip('"') for cell in line.split(separator) if cell])
        for n, line in lines
    ]
    swapped, start = (
        separator == ":",
        next((i for i, (_, cells) in enumerate(rows[:_TITLE_LINES]) if len(cells) > 1), 0),
    )
    for at, (_, cells) in enumerate(rows[:_TITLE_LINES]):
        if len(cells) > 1 and any(
            _WRONG.fullmatch(a) and _RIGHT.fullmatch(b) for a, b in (cells[:2], cells[1::-1])
        ):
            swapped, start = bool(_WRONG.fullmatch(cells[1])), at + 1
    pairs = []
    for number, cells in rows[start:]:
        if len(cells) < 2:
            raise InputError(
                f"{label(path)}, line {number:,}: {cells[0][:40]!r} is not a pair of words. "
                "Mend the line, or start it with #."
            )
        several = [
            item.strip()
            for item in cells[1].split("," if "," in cells[1] or separator != ":" else None)
            if item.strip()
        ]
        if swapped:
            pairs += [
                Pair(re.sub(r"\*\d+$", "", typed).replace("_", " "), (cells[0].replace("_", " "),))
                for typed in several
            ]
        else:
            pairs.append(Pair(cells[0], tuple(several)))
    if not pairs:
        raise InputError(
            f"{label(path)} has no pairs. Put a misspelling, a tab and its word on each line."
        )
    return pairs


def _blocks(lines: list[str]) -> list[Pair]:
    pairs, meant = [], None
    for line in lines:
        if line.startswith("$"):
            meant = line[1:]
        elif meant:
            pairs.append(Pair(re.sub(r" \d+$", "", line), (meant,)))
    return pairs


def read_word_list(path: PathLike, encoding: str | None = None) -> list[str]:
    """Words parted by line ends, spaces, commas or semicolons. Hunspell's /FLAGS are dropped."""
    lines = (line for line in text_lines(path, encoding) if not line.startswith("#"))
    return [word.partition("/")[0] for line in lines for word in re.findall(r'[^\s,;"]+', line)]
