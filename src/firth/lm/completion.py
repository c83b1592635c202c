"""Autocomplete: the word being typed, whole phrases, and the typing that it saves."""

import functools
import heapq
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Ids
from firth._core.errors import InputError
from firth._core.progress import stage
from firth._core.results import Record, Table
from firth.lm.evaluation import ids_for
from firth.lm.lexicon import Lexicon
from firth.lm.scorer import Scorer
from firth.text.corpus import Corpus
from firth.text.vocabulary import END, START

_LONGEST_WORD = 30  # letters
_RECENT = 2000  # characters of a long text that are looked at


class Completion(NamedTuple):
    """What to put in place of the half-typed word, its probability, and the text that results."""

    completion: str
    probability: float
    text: str


@dataclass(frozen=True, repr=False)
class Keystrokes(Record):
    """Keys pressed to type a text's words and the space after each, with and without help."""

    saved: float
    with_suggestions: int
    without: int
    words: int
    suggestions: int


class Completer:
    """Suggestions from one model."""

    def __init__(self, lexicon: Lexicon, scorer: Scorer) -> None:
        self._lexicon, self._scorer = lexicon, scorer

    def suggest(self, typed: str, k: int, length: int, beam: int) -> Table[Completion]:
        """The k likeliest continuations of `length` tokens, or fewer if they end the sentence.

        A model of letters goes on to the end of `length` words.
        """
        before, prefix, context = self._read(typed)
        letters = self._lexicon.tokenizer.unit == "char"
        beam = max(beam, k) if length > 1 or letters else k

        def finished(ids: list[int]) -> bool:
            tokens = self._lexicon.vocabulary.spell(ids) if letters else ()
            breaks = sum(not _is_word(token) for token in tokens)
            return ids[-1] == END or (breaks if letters else len(ids)) >= length

        paths = [(score, [word]) for word, score in self._best_words(context, prefix, beam)]
        for _ in range(length * _LONGEST_WORD if letters else length - 1):
            longer = [path for path in paths if finished(path[1])]
            for score, ids in (path for path in paths if not finished(path[1])):
                words, scores = self._scorer.best(self._last(np.append(context, ids)), beam)
                longer += [
                    (score + s, [*ids, w])
                    for w, s in zip(words.tolist(), scores.tolist(), strict=True)
                ]
            paths = heapq.nlargest(beam, longer, key=lambda path: path[0])
        return Table(self._completion(before, context, ids, score) for score, ids in paths[:k])

    def keystrokes(self, corpus: Corpus, k: int) -> Keystrokes:
        """A typist takes a suggestion, which also types the space, with one key once it shows."""
        corpus.require_words()
        if self._lexicon.tokenizer.unit == "char":
            raise InputError("Keystrokes are saved by whole words. Use a model of words.")
        new_ids, spellings = ids_for(self._lexicon, corpus), corpus.vocabulary.words
        start = np.full(self._lexicon.markers.before, START, np.int32)

        @functools.lru_cache(1 << 16)
        def offered(context: bytes, prefix: str) -> list[int]:
            return [
                word
                for word, _ in self._best_words(np.frombuffer(context, np.int32).copy(), prefix, k)
            ]

        pressed = plain = words = 0
        with stage("Typing", len(corpus)) as advance:
            for index in range(len(corpus)):
                own = corpus.ids[corpus.offsets[index] : corpus.offsets[index + 1]]
                ids = np.concatenate([start, np.maximum(new_ids[own], 0)])
                times = 1 if corpus.weights is None else int(corpus.weights[index])
                for at, word in enumerate(map(spellings.__getitem__, own.tolist()), len(start)):
                    if _is_word(word) and word != "<unk>":
                        context = self._last(ids[:at]).tobytes()
                        lengths = range(len(word) if ids[at] else 0)
                        shown = (n for n in lengths if ids[at] in offered(context, word[:n]))
                        pressed += times * (next(shown, len(word)) + 1)
                        plain, words = plain + times * (len(word) + 1), words + times
                advance(1)
        return Keystrokes(1 - pressed / plain if plain else 0.0, pressed, plain, words, k)

    def _read(self, typed: str) -> tuple[str, str, Ids]:
        """The text before the half-typed word, that word, and the context."""
        tokenizer, cut = self._lexicon.tokenizer, len(typed)
        if tokenizer.unit == "word" and typed[-1:].strip():
            cut -= len(last := typed[-_RECENT:].split()[-1])
            if tokenizer.is_prose:
                cut += self._word_start(last)
        before, prefix = typed[:cut], typed[cut:]
        recent = before[-_RECENT:]
        if tokenizer.is_prose and tokenizer.unit == "word" and before[-1:].isspace():
            # Would the next word start a sentence? The tokenizer knows, once there is one.
            ahead = tokenizer.sentences(
                recent + ("The" if re.search("[A-ZА-Я]", recent) else "the")
            )
            recent = "" if len(ahead[-1]) == 1 else recent
        return before, prefix, self._lexicon.context(recent, self._scorer.order, start=True)

    def _word_start(self, text: str) -> int:
        """Where the word starts that is still open at the end of a text with no spaces."""
        return min(self._lexicon.tokenizer.spans(text + "a")[-1][-1].start, len(text))

    def _best_words(self, context: Ids, prefix: str, k: int) -> list[tuple[int, float]]:
        among = self._lexicon.starting_with(prefix) if prefix else None
        letters, asked = self._lexicon.tokenizer.unit == "char", k + 4 * (not prefix)
        while True:  # punctuation is not worth suggesting, and may crowd the top
            ids, scores = (array.tolist() for array in self._scorer.best(context, asked, among))
            rows = zip(ids, scores, self._lexicon.vocabulary.spell(ids), strict=True)
            found = [
                (i, s) for i, s, word in rows if i != END and (letters or prefix or _is_word(word))
            ]
            if len(found) >= k or len(ids) < asked:
                return found[:k]
            asked *= 4

    def _last(self, ids: Ids) -> Ids:
        return ids[max(len(ids) + 1 - self._scorer.order, 0) :].astype(np.int32)

    def _completion(self, before: str, context: Ids, ids: list[int], score: float) -> Completion:
        starts = not before.strip() or (len(context) > 0 and context[-1] == START)
        text = self._lexicon.text([i for i in ids if i != END], before, starts=bool(starts))
        return Completion(text[len(before) :].strip() or " ", 10 ** min(score, 0), text)


def _is_word(token: str) -> bool:
    return token[:1].isalnum() or any(map(str.isalnum, token))
