"""The way back from each token to the text that it came from."""

from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Ids, Offsets, cut, index_type, offsets_of
from firth._core.intrinsics import pointer
from firth._core.jit import kernel
from firth._core.threads import run
from firth.text import prose
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import Vocabulary, encode
from firth.text.words import split

_BLOCK = 512  # bytes between counts of characters and lines
_LATER_BYTES = bytes(range(0x80, 0xC0))


class Written(NamedTuple):
    """A corpus's text in the pieces that were tokenized, and each document's first piece."""

    pieces: list[bytes]
    firsts: Offsets


class Place(NamedTuple):
    """`start` and `end` count the characters of the document's text, and lines count from 1."""

    document: int
    line: int
    start: int
    end: int


class Places:
    """All the text as UTF-8, where each document starts in it, and the bytes of each token."""

    def __init__(self, text: bytes, documents: Offsets, spans: Array) -> None:
        self.text, self.documents, self.spans = text, documents, spans
        self._before = np.zeros((len(text) // _BLOCK + 1, 2), np.int64)
        _count_blocks(text, self._before)

    @classmethod
    def of_text(cls, written: Written, tokenizer: Tokenizer, tokens: int) -> "Places | None":
        """Find the tokens again; None if that cannot be done with this tokenizer."""
        if not tokenizer.is_prose and (tokenizer.custom or tokenizer.unit == "char"):
            return None
        ends = offsets_of(np.fromiter(map(len, written.pieces), np.int64, len(written.pieces)))
        kind = index_type(int(ends[-1]))

        def find(batch: tuple[int, int]) -> Array:
            pieces, bounds = written.pieces[slice(*batch)], ends[batch[0] : batch[1] + 1]
            if tokenizer.is_prose:
                letters = tokenizer.unit == "char"
                found = prose.scan(
                    b"".join(pieces),
                    bounds[1:] - bounds[0],
                    letters=letters,
                    lines=tokenizer.lines,
                    spans=True,
                ).spans
            else:
                found = np.column_stack(split(b"".join([*pieces, b"\n"]))[1:3]).astype(np.int64)
            found += bounds[0]
            return found.astype(kind)

        parts = run("Finding places", find, cut(ends, 1 << 19), None)
        spans = np.concatenate([np.zeros((0, 2), kind), *parts])
        return (
            cls(b"".join(written.pieces), ends[written.firsts], spans)
            if len(spans) == tokens
            else None
        )

    @classmethod
    def of_tokens(
        cls, vocabulary: Vocabulary, ids: Ids, offsets: Offsets, documents: Offsets
    ) -> "Places":
        """For a corpus with no text: its tokens, a sentence a line."""
        spelt = np.array([encode(word) + b" " for word in vocabulary], object)
        starts = offsets_of(np.diff(vocabulary.offsets)[ids] + 1)
        text = np.frombuffer(bytearray(b"".join(spelt[ids].tolist())), np.uint8)
        text[starts[offsets[offsets > 0]] - 1] = 10
        return cls(
            text.tobytes(),
            starts[offsets[documents]],
            np.column_stack([starts[:-1], starts[1:] - 1]),
        )

    def between(self, start: int, end: int) -> str:
        """The text of a range of bytes."""
        return self.text[start:end].decode("utf-8", "replace")

    def place(self, start: int, end: int) -> Place:
        """Where a range of bytes is in its document."""
        document = int(self.documents.searchsorted(start, "right")) - 1
        (base, first_line), (characters, line) = map(
            self._counts, (int(self.documents[document]), start)
        )
        length = len(self.text[start:end].translate(None, _LATER_BYTES))
        return Place(document, line - first_line + 1, characters - base, characters - base + length)

    def _counts(self, at: int) -> tuple[int, int]:
        characters, lines = self._before[at // _BLOCK].tolist()
        rest = self.text[at - at % _BLOCK : at]
        return characters + len(rest.translate(None, _LATER_BYTES)), lines + rest.count(10)


@kernel
def _count_blocks(text: bytes, before: Offsets) -> None:
    byte = pointer(text, np.uint8)
    for block in range(1, len(before)):
        characters = lines = 0
        for i in range((block - 1) * _BLOCK, block * _BLOCK):
            characters += byte[i] & 0xC0 != 0x80
            lines += byte[i] == 10
        before[block, 0], before[block, 1] = (
            before[block - 1, 0] + characters,
            before[block - 1, 1] + lines,
        )
