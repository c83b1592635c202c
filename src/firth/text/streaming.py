"""Documents on their way to becoming ids, a batch at a time."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from firth._core.progress import stage
from firth.text.numbering import batched, numbered
from firth.text.places import Written
from firth.text.sources import PIECE
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import VocabularyBuilder

_TEXT_KEPT = 32 << 20  # bytes; more is read again if it is ever needed


class Unread:
    """Taking `batches` reads the documents, and fills `builder` with their words as written.

    `firsts` has each document's first piece, for as long as `recording` is left on.
    """

    def __init__(
        self,
        documents: Iterable[Iterable[bytes]],
        tokenizer: Tokenizer,
        threads: int | None,
        size: int | None = None,
        keep_text: bool = False,
    ) -> None:
        self.documents, self.tokenizer, self.builder = documents, tokenizer, VocabularyBuilder()
        self.firsts, self.recording, self._kept = [0], True, list[bytes]()
        threads = 1 if tokenizer.custom else threads  # the caller's code may not be thread-safe
        split = partial(tokenizer.words_of, as_written=True)
        self.batches = numbered(self.builder, self._batched(size, keep_text), split, threads)

    @property
    def written(self) -> Written | None:
        """The text that was read, unless there was too much to keep."""
        return (
            Written(self._kept, np.array(self.firsts))
            if len(self._kept) == self.firsts[-1]
            else None
        )

    def _batched(self, size: int | None, keep_text: bool) -> Iterator[list[bytes]]:
        with stage("Reading", size) as advance:
            for batch in batched(self._pieces(keep_text), len, PIECE // 2):
                yield batch
                advance(sum(map(len, batch)))

    def _pieces(self, keep_text: bool) -> Iterator[bytes]:
        count = total = 0
        for document in self.documents:
            for piece in document:
                count, total = count + 1, total + len(piece)
                self._kept.append(piece)
                if not self.recording or (total > _TEXT_KEPT and not keep_text):
                    self._kept.clear()
                yield piece
            self.firsts += [count] * self.recording
