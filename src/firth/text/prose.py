"""The prose rules, version 1: from UTF-8 to a sentence a line, with spaces between tokens.

Saved models depend on these rules. A change in what they do is a new version, beside this one.
docs/text.md states them in words.
"""

from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Offsets
from firth._core.intrinsics import Pointer, address, integer, load8, pointer
from firth._core.jit import inline, kernel
from firth.text.abbreviations import KEYS, NUMBERING, OPENER, RANK, ROLES, SHORTENED, TITLE
from firth.text.characters import (
    APOSTROPHE,
    CLOSE,
    COMMA,
    DIGIT,
    ELLIPSIS,
    HIDDEN,
    LOWER,
    MARK,
    NEWLINE,
    OTHER,
    PERIOD,
    SOLO,
    SPACE,
    STOP,
    UNDERSCORE,
    UPPER,
    WIDE_STOP,
    classes,
)
from firth.text.words import PADDING

# A token is a row: its bytes, the class of its first character, what precedes it, the width of
# its line up to its end, and its role as an abbreviation. A blank row follows the last.
_START, _END, _KIND, _GAP, _WIDTH, _ROLE, _ROW = range(7)
_TOUCHING, _SPACED, _NEW_LINE, _NEW_SENTENCE = range(4)
_UNK, _OPENING, _CLOSING = (int.from_bytes(tag, "little") for tag in (b"<unk>", b"<s>", b"</s>"))
_LINES_JUDGED_TOGETHER = 200
_WIDEST_WRAPPING = 160


class Scan(NamedTuple):
    """Tokens as written, a sentence a line; sentences per piece; each token's bytes, if asked."""

    text: bytes
    sentences: Offsets
    spans: Offsets


def scan(text: bytes, ends: Offsets, *, letters: bool, lines: bool, spans: bool = False) -> Scan:
    """Split the pieces of `text` that end at `ends`. No sentence crosses from one to the next."""
    size = len(text) + 4
    out = np.empty(4 * size, np.uint8)
    sentences = np.empty(len(ends), np.int64)
    places = np.empty((size if spans else 0, 2), np.int64)
    kinds, tokens = np.empty(size, np.uint8), np.empty(size * _ROW, np.int32)
    written, count = _scan(
        text + PADDING, ends, classes(), letters, lines, kinds, tokens, out, sentences, places
    )
    return Scan(out[:written].tobytes(), sentences, places[:count])


@kernel
def _scan(
    source: bytes,
    ends: Offsets,
    table: Array,
    letters: bool,
    lines: bool,
    kinds: Array,
    rows: Array,
    out: Array,
    sentences: Offsets,
    spans: Offsets,
) -> tuple[int, int]:
    kind, token = pointer(kinds, np.uint8), pointer(rows, np.int32)
    start = written = count = 0
    for piece in range(len(ends)):
        text, size = pointer(address(source) + start, np.uint8), ends[piece] - start
        _classify(text, size, pointer(table, np.uint8), kind)
        last = _find_tokens(text, kind, size, token)
        if not lines:
            _join_wrapped_lines(text, token, last)
            _find_sentences(text, kind, token, last)
        sentences[piece] = 0
        for t in range(0, last, _ROW):
            if letters and t and token[t + _GAP] == _SPACED:
                out[written], out[written + 1], out[written + 2] = 0xE2, 0x96, 0x81  # ▁
                out[written + 3] = 32
                written += 4
                if len(spans):
                    spans[count, 0] = start + token[t - _ROW + _END]
                    spans[count, 1] = start + token[t + _START]
                count += 1
            begin, end = token[t + _START], token[t + _END]
            spelt = letters and text[begin] != 60  # <unk> stays whole
            for i in range(token[t + _START], end):
                if kind[i] == HIDDEN:
                    continue
                out[written] = text[i]
                written += 1
                if i + 1 == end or (spelt and kind[i + 1] != MARK):
                    out[written] = 32
                    written += 1
                    if len(spans):
                        spans[count, 0], spans[count, 1] = start + begin, start + i + 1
                    begin, count = i + 1, count + 1
            if token[t + _ROW + _GAP] >= _NEW_LINE:
                out[written - 1] = 10
                sentences[piece] += 1
        start = ends[piece]
    return written, count


@inline
def _classify(text: Pointer, size: int, table: Pointer, kind: Pointer) -> None:
    """The class of each byte. The later bytes of a character count as marks on its first."""
    code = 0
    for i in range(size):
        byte = integer(text[i])
        if byte < 0x80:
            code = byte
            kind[i] = SPACE if byte == 13 and text[i + 1] == 10 else table[byte]
        elif byte < 0xC0:
            before = kind[i - 1] if i else OTHER
            kind[i] = SPACE if before <= NEWLINE else HIDDEN if before == HIDDEN else MARK
        else:
            joined = code == 0x200D  # emoji that a joiner ties into one picture
            extra = 1 if byte < 0xE0 else 2 if byte < 0xF0 else 3
            code = byte & (0x3F >> extra)
            for j in range(extra):
                code = code << 6 | text[i + 1 + j] & 0x3F
            found = table[min(code, 0x10FFFF)]
            kind[i] = MARK if joined and found == OTHER else found
    kind[size] = kind[size + 1] = kind[size + 2] = NEWLINE


@inline
def _find_tokens(text: Pointer, kind: Pointer, size: int, token: Pointer) -> int:
    """Fill the table of tokens, and return where its blank last row is."""
    i = t = width = 0
    gap = _NEW_SENTENCE
    while i < size:
        first = kind[i]
        if first <= UNDERSCORE:
            if first == NEWLINE:
                gap, width = min(max(gap + 1, _NEW_LINE), _NEW_SENTENCE), 0
            elif first == SPACE:
                gap, width = max(gap, _SPACED), width + (text[i] < 0x80 or text[i] >= 0xC0)
            i += 1
            continue
        ahead = load8(address(text) + i)
        marker = 3 if ahead & 0xFFFFFF == _OPENING else 4 if ahead & 0xFFFFFFFF == _CLOSING else 0
        if marker and i + marker <= size:
            i, gap, width = i + marker, _NEW_SENTENCE, 0
            continue
        end, role = i + 1, 0
        if first <= DIGIT:
            end = _word_end(text, kind, i)
            if kind[end] == PERIOD and kind[end + 1] != PERIOD:
                role = _role(text, i, end)
                if role & TITLE == 0 and first != DIGIT and end - i > 2 and text[end - 2] == 46:
                    role = SHORTENED  # U.S., p.m.
                if role & (TITLE | SHORTENED) and not LOWER <= kind[end + 1] <= DIGIT:
                    end += 1
        elif ahead & 0xFFFFFFFFFF == _UNK and i + 5 <= size:
            end = i + 5
        elif first == PERIOD or text[i] == 45:  # "..." and "--" are one token each
            while end < size and text[end] == text[i]:
                end += 1
            if first == PERIOD and end > i + 1:
                first = ELLIPSIS
        while kind[end] == MARK:
            end += 1
        for j in range(i, end):
            width += kind[j] != MARK
        width += first == SOLO
        token[t + _START], token[t + _END], token[t + _KIND] = i, end, first
        token[t + _GAP], token[t + _WIDTH], token[t + _ROLE] = gap, width, role
        i, t, gap = end, t + _ROW, _TOUCHING
    token[t + _START], token[t + _END], token[t + _KIND] = size, size, SPACE
    token[t + _GAP], token[t + _WIDTH], token[t + _ROLE] = _NEW_SENTENCE, 0, 0
    return t


@inline
def _word_end(text: Pointer, kind: Pointer, start: int) -> int:
    """Where the word at `start` ends: don't, 3.14, 10:30, snake_case and U.S are one word each."""
    i, dot = start + 1, start - 1
    while True:
        while LOWER <= kind[i] <= DIGIT or kind[i] == MARK:
            i += 1
        here, after = kind[i], i + 1
        if here <= NEWLINE:
            return i
        while kind[after] == MARK or kind[after] == HIDDEN:
            after += 1
        if not LOWER <= kind[after] <= DIGIT:
            return i
        if here in (PERIOD, COMMA):
            number = kind[i - 1] == DIGIT and kind[after] == DIGIT and text[i] != 59
            initial = here == PERIOD and i - dot <= 3 and kind[i - 1] <= UPPER
            if not (number or (initial and kind[after] <= UPPER and kind[after + 1] == PERIOD)):
                return i
            dot = i
        elif here != APOSTROPHE and here > UNDERSCORE:
            return i
        i = after


@inline
def _role(text: Pointer, start: int, end: int) -> int:
    """The word's roles in the table of abbreviations, or 0."""
    if end - start > 8:
        return 0
    key = np.uint64(0)
    for i in range(end - 1, start - 1, -1):
        key = key << np.uint64(8) | np.uint64(text[i] + 32 * (65 <= text[i] <= 90))
    low, high = 0, len(KEYS) - 1
    while low < high:
        middle = (low + high) >> 1
        if KEYS[middle] < key:
            low = middle + 1
        else:
            high = middle
    return ROLES[low] if KEYS[low] == key else 0


@inline
def _next_word(token: Pointer, t: int) -> int:
    """The first token from `t` on that is not a quote, a bracket or a dash, within three."""
    for _ in range(3):
        if token[t + _KIND] <= SOLO or token[t + _KIND] == COMMA:
            break
        t += _ROW
    return t


@inline
def _join_wrapped_lines(text: Pointer, token: Pointer, last: int) -> None:
    """Decide, a paragraph at a time, which line breaks are only spaces.

    A paragraph is hard-wrapped if it is punctuated and most of its lines that stop in the
    middle of a sentence are full, so that the next word would not have fitted. Bare lines
    that all start with a capital are a list.
    """
    first = 0
    while first < last:
        end, lines, width, stops, inner = first, 0, 0, 0, False
        while lines < _LINES_JUDGED_TOGETHER:
            stops += PERIOD <= token[end + _KIND] <= ELLIPSIS
            inner |= PERIOD <= token[end + _KIND] <= COMMA and token[end + _ROW + _GAP] < _NEW_LINE
            end += _ROW
            if token[end + _GAP] >= _NEW_LINE:
                lines += 1
                if token[end - _ROW + _GAP] < _NEW_LINE:  # one long word says nothing of the width
                    width = max(width, token[end - _ROW + _WIDTH])
                if token[end + _GAP] == _NEW_SENTENCE:
                    break
        closed = token[end + _GAP] == _NEW_SENTENCE and token[end - _ROW + _KIND] >= PERIOD
        punctuated = closed or stops * 12 >= lines
        capitals = (
            token[_next_word(token, first) + _KIND] == UPPER or token[first + _GAP] < _NEW_LINE
        )
        votes, flows, wrapped, narrow = 0, inner or lines < 3, False, width <= _WIDEST_WRAPPING
        for deciding in range(2 if punctuated else 0):
            for t in range(first + _ROW, end + _ROW, _ROW):
                if token[t + _GAP] != _NEW_LINE:
                    continue
                before, reach = t - _ROW, t
                while token[reach + _ROW + _GAP] == _TOUCHING:
                    reach += _ROW
                filled = token[before + _WIDTH] + 1 + token[reach + _WIDTH]
                final, mark = token[before + _KIND], before
                while mark > first and APOSTROPHE <= token[mark + _KIND] <= CLOSE:
                    mark -= _ROW
                runs_on = capitals and token[_next_word(token, t) + _KIND] == LOWER
                unfinished = not PERIOD <= token[mark + _KIND] <= ELLIPSIS
                unfinished &= not token[mark + _ROLE] & SHORTENED
                unfinished |= runs_on and final != PERIOD
                if not deciding:
                    start, stop = token[t + _START], token[t + _END]
                    opens = final <= DIGIT and token[t + _KIND] == UPPER and stop > start + 1
                    opens = opens and _role(text, start, stop) & OPENER > 0
                    votes += (1 if 4 * filled > 3 * width and not opens else -2) * unfinished
                    flows |= token[t + _KIND] != UPPER
                    continue
                runs_on |= token[before + _ROLE] == TITLE
                runs_on |= capitals and narrow and text[token[before + _START]] == 44  # a comma
                if (wrapped and 2 * filled > width) or (unfinished and runs_on):
                    unspaced = token[t + _KIND] == SOLO and final > DIGIT
                    token[t + _GAP] = _TOUCHING if unspaced else _SPACED
            wrapped = votes > 0 and flows and narrow and width >= (16 if lines > 3 else 30)
        first = end


@inline
def _find_sentences(text: Pointer, kind: Pointer, token: Pointer, last: int) -> None:
    """Mark the first token of each sentence that starts inside a line."""
    opening = 0  # the first token of this sentence
    ending = 0  # the class of the mark that may have ended it
    quoted = doubtful = False
    for t in range(0, last, _ROW):
        here, touching = token[t + _KIND], token[t + _GAP] == _TOUCHING
        if ending and token[t + _GAP] < _NEW_LINE and not PERIOD <= here <= ELLIPSIS:
            if APOSTROPHE <= here <= CLOSE:
                opens = LOWER <= kind[token[t + _END]] <= SOLO
                if (touching or not opens) if here == CLOSE else (touching and not opens):
                    quoted = True
                    continue
            word = _next_word(token, t)
            follows = token[word + _KIND]
            if here == COMMA:
                ends = False
            elif ending == WIDE_STOP:
                ends = True
            elif touching:
                ends = ending == STOP and here == SOLO
            elif follows == LOWER:  # only where the writer uses no capitals
                ends = token[_next_word(token, opening) + _KIND] == LOWER
                ends &= not (quoted or doubtful or ending == ELLIPSIS)
            elif doubtful and not quoted:
                role = _role(text, token[word + _START], token[word + _END])
                ends = (
                    follows == UPPER and role & OPENER > 0 and token[word + _ROW + _KIND] != PERIOD
                )
            else:
                ends = True
            if ends:
                token[t + _GAP] = _NEW_SENTENCE
            ending = 0
        if token[t + _GAP] >= _NEW_LINE:
            opening, ending = t, 0
        elif PERIOD <= here <= ELLIPSIS:
            doubtful = here == PERIOD and touching and _abbreviates(text, kind, token, t, opening)
            ending, quoted = here, False
        if token[t + _ROLE] & SHORTENED:
            ending, quoted, doubtful = PERIOD, False, True


@inline
def _abbreviates(text: Pointer, kind: Pointer, token: Pointer, t: int, opening: int) -> bool:
    """Whether the period `t` follows an initial, a rank, "No" before a number or a list number."""
    word = t - _ROW
    start, end, role = token[word + _START], token[word + _END], token[word + _ROLE]
    if token[word + _KIND] == DIGIT:
        return word == opening and end - start <= 2
    if token[t + _ROW + _KIND] == DIGIT and (
        role & NUMBERING or (text[start] == 112 and end == start + 1)
    ):
        return True
    alone = True
    for i in range(start + 1, end):
        alone &= kind[i] == MARK
    if token[word + _KIND] != UPPER:  # a rank needs no capital where the writer uses none
        return bool(role & RANK and token[_next_word(token, opening) + _KIND] == LOWER)
    return bool(role & RANK or (alone and text[start] != 73))
