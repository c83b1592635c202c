"""Writing vectors for other tools."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from firth._core.arrays import Array, Offsets, spans
from firth._core.errors import InputError, one_of
from firth._core.files import (
    COMPRESSED,
    STANDARD_STREAM,
    PathLike,
    check_output,
    plain_suffix,
    read_blocks,
    writing,
)
from firth._core.intrinsics import pointer
from firth._core.jit import kernel
from firth._core.modelfile import holds_something_else
from firth._core.progress import stage
from firth._core.threads import in_order
from firth.text.decimals import LONGEST_NUMBER, write_number
from firth.text.vocabulary import encode
from firth.vectors.nearest import dense
from firth.vectors.reading import looks_like_vectors

FORMATS = ("firth", "word2vec", "word2vec-binary", "glove", "projector")

_BY_ENDING = {
    ".txt": "word2vec",
    ".vec": "word2vec",
    ".bin": "word2vec-binary",
    ".tsv": "projector",
}
_MOST_NUMBERS = 1 << 32


def check_vectors_output(
    path: PathLike, format: str | None, inputs: Iterable[PathLike] = ()
) -> str:
    """The format to write. Refuses, before any slow work, a name that should not be written."""
    inputs = list(inputs)
    check_output(path, inputs)
    implied = "word2vec" if path == STANDARD_STREAM else _BY_ENDING.get(plain_suffix(path), "firth")
    format = one_of("format", format or implied, FORMATS)
    if format == "firth" and os.fspath(path).lower().endswith(COMPRESSED):
        raise InputError(
            f"{path}: firth's own format is not compressed. Drop the ending, or use .vec.gz."
        )
    if format == "projector":
        if path == STANDARD_STREAM:
            raise InputError("The Projector takes two files. Name the first.")
        check_output(_labels_path(path), inputs)
    elif plain_suffix(path) in (".txt", ".md") and holds_something_else(path):
        with closing(read_blocks(path)) as blocks:
            if not looks_like_vectors(next(blocks, b"")):
                raise InputError(
                    f"{path} is a text, and the vectors would replace it. Choose another name."
                )
    return format


def write(
    path: PathLike, format: str, words: Sequence[str], matrix: Any, counts: Offsets | None
) -> None:
    count, dim = matrix.shape
    if count * dim > _MOST_NUMBERS:
        raise InputError(
            f"That would be {count * dim:,} numbers. Use firth's own format, or fewer words."
        )
    unfit = re.compile("[\t\r\n\0]" if format == "projector" else "[ \t\r\n\0]|^$")
    if (odd := next(filter(unfit.search, words), None)) is not None:
        raise InputError(f"{format} cannot hold the word {odd!r}. Use firth's own format.")

    def lines(some: tuple[int, int]) -> bytes:
        rows = np.array(dense(matrix[slice(*some)]), "<f4", order="C")
        keys = map(encode, words[slice(*some)])
        if format == "word2vec-binary":
            return b"".join(
                b"%b %b\n" % (key, row.tobytes()) for key, row in zip(keys, rows, strict=True)
            )
        out = np.empty(rows.size * LONGEST_NUMBER, np.uint8)
        text = out[: _write(rows, ord("\t" if format == "projector" else " "), out)].tobytes()
        if format == "projector":
            return text
        return b"".join(
            b"%b %b" % pair for pair in zip(keys, text.splitlines(keepends=True), strict=True)
        )

    pieces = spans(count, (1 << 16) // dim + 1)
    with writing(path) as file, stage("Writing", len(pieces)) as advance:
        if format.startswith("word2vec"):
            file.write(b"%d %d\n" % (count, dim))
        for data in in_order(lines, pieces, None):
            file.write(data)
            advance(1)
        if format == "projector":
            _write_labels(_labels_path(path), words, counts)


def _labels_path(path: PathLike) -> Path:
    return Path(path).with_name(f"{Path(path).name.partition('.tsv')[0]}.metadata.tsv")


def _write_labels(path: Path, words: Sequence[str], counts: Offsets | None) -> None:
    # A spreadsheet that opens this file would run a cell that starts like a formula.
    labels = ["'" + word if len(word) > 1 and word[0] in "=+-@" else word for word in words]
    if counts is not None:
        labels = [
            "word\tcount",
            *(f"{label}\t{count}" for label, count in zip(labels, counts, strict=True)),
        ]
    with writing(path) as file:
        file.write(encode("\n".join([*labels, ""])))


@kernel
def _write(rows: Array, separator: int, out: Array) -> int:
    text, at = pointer(out, np.uint8), 0
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            at = write_number(text, at, np.float64(rows[i, j])) + 1
            text[at - 1] = separator
        text[at - 1] = 10
    return at
