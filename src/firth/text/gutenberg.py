"""Leaving out the header and the licence that Project Gutenberg wraps a book in."""

import re
from collections.abc import Iterable, Iterator

_REACH = 40_000  # characters; longer than any header or licence
_FLAGS = re.IGNORECASE | re.MULTILINE
_START = re.compile(
    r"\*\*\* ?start of th(?:e|is)\s+project\s+gutenberg[^*]{0,300}\*\*\*"
    r"|\*end\*? ?the small print![^\n]*",
    _FLAGS,
)
_CREDIT = re.compile(
    r"\s*(?:produced by|this e-?(?:text|book) was (?:produced|prepared)|e-?text prepared by)"
    r"(?:[^\n]{1,200}\n){1,5}\n",
    _FLAGS,
)
_END = re.compile(r"(?:^|\*\*\* ?)end of (?:th(?:e|is)\s+)?project\s+gutenberg[^\n]*", _FLAGS)
_LAST_WORDS = re.compile(r"hear\s+about\s+new\s+ebooks\.", _FLAGS)
_MENTION = re.compile(r"^.{0,80}project\s+gutenberg", _FLAGS)


def unwrapped(chunks: Iterable[str]) -> Iterator[str]:
    """The text of one book, or of several joined end to end, without their wrappers."""
    held = ""
    for chunk in chunks:
        if len(held) > 4 * _REACH and chunk:
            held = unwrap(held, more_follows=True)
            yield held[: -2 * _REACH]
            held = held[-2 * _REACH :]
        held += chunk
    yield unwrap(held)


def unwrap(text: str, *, more_follows: bool = False) -> str:
    """Text with its wrappers blanked, so that all else keeps its line and its place.

    If more follows, a wrapper near the end is left for the next call.
    """
    if "utenberg" not in text and "UTENBERG" not in text:
        return text
    limit = len(text) - _REACH * more_follows
    kept, at = list[str](), 0
    for marker in _markers(text, limit):
        if marker.start() < at:
            continue
        if marker.re is _START:
            header = _MENTION.search(text, max(at, marker.start() - _REACH // 2), marker.start())
            start, end = (
                (header or marker).start(),
                (_CREDIT.match(text, marker.end()) or marker).end(),
            )
        else:
            start, end = marker.start(), _licence_end(text, marker.end())
        blank = "\n".join(" " * len(line) for line in text[start:end].split("\n"))
        kept += text[at:start], blank if blank.count("\n") > 1 else "\n\n" + blank[2:]
        at = end
    return "".join([*kept, text[at:]])


def _markers(text: str, limit: int) -> list[re.Match[str]]:
    """Start and end lines in order. Patterns are tried only near a mention, which is quick."""
    found = {}
    for clue in "utenberg", "UTENBERG", "SMALL PRINT":
        at = -1
        while (at := text.find(clue, at + 1)) >= 0:
            for pattern in _START, _END:
                match = pattern.search(text, max(at - 40, 0), at + len(clue) + 400)
                if match and match.start() < limit:
                    found[match.start()] = match
    return [found[start] for start in sorted(found)]


def _licence_end(text: str, start: int) -> int:
    """The end of a footer: its closing words, else the next book, else the end of the file."""
    next_book = _START.search(text, start, start + _REACH)
    stop = next_book.start() if next_book else start + _REACH
    if closing := _LAST_WORDS.search(text, start, stop):
        return closing.end()
    return min(stop, len(text)) if next_book or stop >= len(text) else start
