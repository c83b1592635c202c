"""Reading other tools' vector files. The format is told by the content."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Ids, Offsets
from firth._core.errors import InputError, warn
from firth._core.files import PathLike, label, read_blocks, whole_lines
from firth._core.intrinsics import integer, pointer
from firth._core.jit import kernel
from firth._core.memory import require_memory
from firth._core.threads import in_order
from firth.text.decimals import read_number
from firth.text.decoding import check_encoding, decoded
from firth.text.vocabulary import decode, encode
from firth.text.words import split
from firth.vectors import fasttext_file
from firth.vectors.subwords import Subwords

_HEADER = re.compile(rb"\s*(\d{1,12})[ \t]+(\d{1,9})[ \t\r]*\n")
_NUMBER = re.compile(rb"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?|[-+]?(?i:nan|inf)")
_LONGEST_WORD = 1 << 16  # bytes


class Found(NamedTuple):
    words: list[str]
    matrix: Array
    counts: Offsets | None = None
    subwords: Subwords | None = None


def looks_like_vectors(head: bytes) -> bool:
    """Whether a file that starts so is meant to hold vectors."""
    head = head.removeprefix(codecs.BOM_UTF8)
    return bool(
        _is_pickle(head)
        or fasttext_file.is_fasttext(head)
        or _HEADER.match(head)
        or _numbers(head) > 1
    )


def read_vectors(path: PathLike, limit: int | None, encoding: str | None) -> Found:
    name = label(path)
    blocks: Iterator[bytes] = read_blocks(path)
    encoding, first = check_encoding(encoding or "utf-8"), next(blocks, b"")
    if _is_pickle(first):
        raise InputError(
            f"{name} is a pickle, as gensim saves, and opening one can run any code. In gensim, "
            "export it with model.wv.save_word2vec_format('vectors.txt')."
        )
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        blocks, encoding = map(encode, decoded(chain([first], blocks), name, "utf-16")), "utf-8"
        first = next(blocks)
    first, counts, subwords = first.removeprefix(codecs.BOM_UTF8), None, None
    if fasttext_file.is_fasttext(first):
        words, matrix, counts, subwords = fasttext_file.read(name, chain([first], blocks), limit)
    else:
        words, matrix = _word2vec(name, first, blocks, limit)
    if not words:
        raise InputError(f"{name} has no vectors. Name a file that has some.")
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        raise InputError(
            f"{name}, row {finite.argmin() + 1:,}: NaN or infinity. Remove it, or train again."
        )
    spelt = [word.decode(encoding, "backslashreplace") for word in words]
    if broken := [
        s for s, word in zip(spelt, words, strict=True) if "\\x" in s and b"\\x" not in word
    ]:
        warn(
            f"{name}: {len(broken):,} words are not {encoding}, and keep their odd bytes as in "
            f"{broken[0]}. If the file has another encoding, name it."
        )
    if len(set(spelt)) < len(spelt):
        rows = sorted(dict(zip(spelt[::-1], range(len(spelt))[::-1], strict=True)).values())
        warn(f"{name} repeats {len(spelt) - len(rows):,} words. The first vector of each counts.")
        spelt, matrix, counts = (
            [spelt[i] for i in rows],
            matrix[rows],
            None if counts is None else counts[rows],
        )
    return Found(spelt, matrix, counts, subwords)


def _is_pickle(head: bytes) -> bool:
    return (
        head[:1] == b"\x80"
        and head[1:2] in (b"\2", b"\3", b"\4", b"\5")
        and not fasttext_file.is_fasttext(head)
    )


def _numbers(text: bytes) -> int:
    """How many numbers end the first line, leaving one field for the word."""
    fields = text.lstrip().partition(b"\n")[0].split()[:0:-1]
    return next((i for i, field in enumerate(fields) if not _NUMBER.fullmatch(field)), len(fields))


def _word2vec(
    name: str, first: bytes, blocks: Iterator[bytes], limit: int | None
) -> tuple[list[bytes], Array]:
    if b"\n" not in first and re.match(rb"[^\r]*\d *\r", first):
        first, blocks = (
            first.replace(b"\r", b"\n"),
            (block.replace(b"\r", b"\n") for block in blocks),
        )
    header, promised, line = _HEADER.match(first), None, 1
    dim, binary = _numbers(first), False
    if header:
        body = first[header.end() :]
        promised, dim = int(header[1]), int(header[2])
        vector = body.lstrip().partition(b" ")[2][: 4 * dim]
        binary = _numbers(body) < dim and bool(
            re.search(rb"[^\s -~]", vector) or not _numbers(body)
        )
        first, line = body, 1 + first.count(b"\n", 0, header.end())
        if 4 * dim * promised < 1 << 44:
            require_memory(
                8 * dim * min(promised, limit or promised),
                f"Reading {name}",
                "Set a limit.",
            )
    if not 0 < dim < 1 << 24:
        raise InputError(
            f"{name} is not word2vec, GloVe or fastText vectors: it starts with neither two sizes "
            "nor a word and numbers. Name a file of vectors."
        )
    words: list[bytes] = []
    parts = [np.zeros((0, dim), np.float32)]
    everything = chain([first], blocks)
    for more, rows in (
        _binary(name, everything, dim) if binary else _text(name, everything, dim, line)
    ):
        words += more
        parts.append(rows)
        if limit is not None and len(words) >= limit:
            return words[:limit], np.concatenate(parts)[:limit]
    if promised is not None and len(words) != promised:
        raise InputError(
            f"{name} ends after row {len(words):,}, but its first line promises {promised:,}. "
            "Copy it again if it is cut off, or correct that line."
        )
    return words, np.concatenate(parts)


def _binary(name: str, blocks: Iterator[bytes], dim: int) -> Iterator[tuple[list[bytes], Array]]:
    held, rows = b"", 0
    for block in blocks:
        held, at, words, vectors = held + block, 0, [], []
        while 0 <= (gap := held.find(b" ", at)) < len(held) - 4 * dim:
            words.append(held[at:gap].lstrip(b"\n"))
            vectors.append(held[gap + 1 : (at := gap + 1 + 4 * dim)])
        held, rows = held[at:], rows + len(words)
        yield words, np.frombuffer(b"".join(vectors), "<f4").reshape(-1, dim)
        if len(held) > _LONGEST_WORD + 4 * dim:
            break
    if held.strip():
        raise InputError(f"{name}, row {rows + 1:,}: it is cut off or damaged here. Copy it again.")


def _text(
    name: str, blocks: Iterator[bytes], dim: int, line: int
) -> Iterator[tuple[list[bytes], Array]]:
    def parse(part: bytes) -> tuple[list[bytes], Array, int, bytes | None]:
        words = split(part)
        rows = np.empty((len(words.starts) // (dim + 1), dim), np.float32)
        count, passed = _parse(*words, rows)
        spans = zip(words.starts[:count].tolist(), words.ends[:count].tolist(), strict=True)
        bad = part.split(b"\n")[passed] if passed < len(words.line_ends) else None
        return [part[start:end] for start, end in spans], rows[:count], passed, bad

    for words, rows, passed, bad in in_order(parse, whole_lines(blocks, name), None):
        yield words, rows
        line += passed
        if bad is not None:
            cause = (
                f"{_numbers(bad)} numbers, not {dim}"
                if _numbers(bad) != dim
                else "NaN, infinity or a comma"
            )
            raise InputError(
                f"{name}, line {line:,}: the row of {decode(bad.split()[0][:40])!r} "
                f"has {cause}. Mend it, or copy the file again if it is cut off."
            )


@kernel
def _parse(data: bytes, starts: Ids, ends: Ids, line_ends: Ids, rows: Array) -> tuple[int, int]:
    """Read rows, and move their words' spans to the front. Returns the rows and the lines passed.

    The last fields are the vector, so a word may have spaces, but not end in a number after one.
    """
    text, dim, first, count = pointer(data, np.uint8), rows.shape[1], 0, 0
    for line in range(len(line_ends)):
        last = line_ends[line] - dim - 1  # the word's last field
        if line_ends[line] == first:
            continue
        if last < first:
            return count, line
        for at in range(last + (last == first), line_ends[line]):
            value = read_number(text, integer(starts[at]), integer(ends[at]))
            if (abs(value) < 3.4e38) == (at == last):
                return count, line
            if at > last:
                rows[count, at - last - 1] = value
        starts[count], ends[count] = starts[first], ends[last]
        first, count = line_ends[line], count + 1
    return count, len(line_ends)
