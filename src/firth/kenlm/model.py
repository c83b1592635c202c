"""The classes of the `kenlm` module, with its names and its arithmetic."""

import os
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import total_ordering
from typing import Any

from firth._core.errors import FirthError
from firth._core.jit import entry
from firth._core.progress import show_progress
from firth.kenlm.opening import open_binary
from firth.lm.packed import lookup
from firth.lm.packed.binary import hashes
from firth.text.words import pack

_REMEMBERED = 1 << 18  # words; a decoder asks about endless misspellings
_UNKNOWN = bytes(4)


class LoadMethod:
    """Accepted and not needed: a binary is always mapped."""

    LAZY, POPULATE_OR_LAZY, POPULATE_OR_READ, READ, PARALLEL_READ = range(5)


class ARPALoadComplain:
    ALL, EXPENSIVE, NONE = range(3)


@dataclass
class Config:
    load_method: int = LoadMethod.POPULATE_OR_READ
    show_progress: bool = True
    arpa_complain: int = ARPALoadComplain.ALL


@dataclass(frozen=True, repr=False, slots=True)
class FullScoreReturn:
    log_prob: float
    ngram_length: int
    oov: bool

    def __repr__(self) -> str:
        return f"FullScoreReturn({self.log_prob!r}, {self.ngram_length!r}, {self.oov!r})"


@total_ordering
class State:
    """The last words that can still matter. Equal states give equal scores from there on."""

    _ids = b""  # as int32, oldest first

    def __eq__(self, other: object) -> bool:
        return self._ids == other._ids if isinstance(other, State) else NotImplemented

    def __lt__(self, other: "State") -> bool:
        if not isinstance(other, State):
            return NotImplemented
        return (len(self._ids), self._ids) < (len(other._ids), other._ids)

    def __hash__(self) -> int:
        return hash(self._ids)


class Model:
    """An ARPA file, a KenLM binary or a firth model. Text is split at ASCII white space."""

    def __init__(self, path: str | bytes | os.PathLike[str], config: Config | None = None) -> None:
        self.path = os.path.abspath(os.fsencode(path))
        try:
            with show_progress() if config is None or config.show_progress else nullcontext():
                self._binary, self.order = open_binary(os.fsdecode(path))
        except FirthError as error:
            raise OSError(f"Cannot read model '{os.fsdecode(path)}' ({error})") from error
        self._table, self._ids = self._binary.address, dict[str | bytes, bytes]()
        # These skip Numba's search for a signature, which costs more than the work itself.
        self._step = entry(lookup.step, self._table, _UNKNOWN)
        self._score = entry(lookup.score_sentence, self._table, b"", True, True)
        self._find = entry(lookup.find_word, self._table, b"")

    def score(self, sentence: str | bytes, bos: bool = True, eos: bool = True) -> float:
        """log10 P(sentence), from <s> if `bos` and with </s> if `eos`."""
        text = sentence.encode() if type(sentence) is str else _as_bytes(sentence)
        return self._score(self._table, text, bos, eos)  # type: ignore[no-any-return]

    def full_scores(
        self, sentence: str | bytes, bos: bool = True, eos: bool = True
    ) -> Iterator[tuple[float, int, bool]]:
        """Each word's log10 probability, the length of the n-gram matched, and if it is unknown."""
        words = [b"<s>"] * bool(bos) + _as_bytes(sentence).split() + [b"</s>"] * bool(eos)
        ids = self._binary.find(hashes(pack(words)))
        unknown = ids == 0
        unknown[len(ids) - bool(eos) :] = False
        yield from zip(
            *(column[bool(bos) :].tolist() for column in (*self._binary.score(ids), unknown)),
            strict=True,
        )

    def perplexity(self, sentence: str | bytes) -> float:
        return float(10 ** (-self.score(sentence) / (len(_as_bytes(sentence).split()) + 1)))

    def BeginSentenceWrite(self, state: State) -> None:
        state._ids = self._id("<s>")

    def NullContextWrite(self, state: State) -> None:
        state._ids = b""

    def BaseScore(self, in_state: State, word: str, out_state: State) -> float:
        """log10 P(word | in_state). The state after the word is written to `out_state`."""
        ids = in_state._ids + (self._ids.get(word) or self._id(word))
        score, length, dropped = self._step(self._table, ids)
        if not length:
            raise ValueError("This State comes from another model. Start one with this model.")
        out_state._ids = ids[dropped:]
        return score  # type: ignore[no-any-return]

    def BaseFullScore(self, in_state: State, word: str, out_state: State) -> FullScoreReturn:
        length = self._step(self._table, in_state._ids + self._id(word))[1]
        return FullScoreReturn(self.BaseScore(in_state, word, out_state), length, word not in self)

    def __contains__(self, word: str | bytes) -> bool:
        return (self._ids.get(word) or self._id(word)) != _UNKNOWN

    def _id(self, word: str | bytes) -> bytes:
        if len(self._ids) > _REMEMBERED:
            self._ids.clear()
        text = word.encode() if type(word) is str else _as_bytes(word)
        found: bytes = self._find(self._table, text).to_bytes(4, "little")
        self._ids[word] = found
        return found

    def __repr__(self) -> str:
        return f"<Model from {os.path.basename(self.path)!r}>"

    def __reduce__(self) -> Any:
        return type(self), (self.path,)


class LanguageModel(Model):
    """KenLM's older name for Model."""


def _as_bytes(text: str | bytes) -> bytes:
    if not isinstance(text, str | bytes):
        raise TypeError(f"Cannot convert {type(text)} to string")
    return text.encode() if isinstance(text, str) else bytes(text)
