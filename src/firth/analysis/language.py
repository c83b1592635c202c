"""What depends on the language: stop words, elision, stems and lemmas."""

import functools
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import stopwordsiso

from firth._core.errors import InputError, one_of
from firth._core.files import PathLike
from firth.text.sources import text_lines
from firth.text.tokenizer import Tokenizer

FORMS = ("word", "stem", "lemma")

_PROSE = Tokenizer()
_ELIDED = {
    "fr": re.compile(r"(?:[cdjlmnst]|qu|jusqu|lorsqu|puisqu|quoiqu)'(?=\w)"),
    "it": re.compile(r"(?:[cdlmstv]|un|(?:a|da|de|ne|su|que|co)ll|quest|senz)'(?=\w)"),
    "ca": re.compile(r"[dlmnst]'(?=\w)"),
}


def languages() -> list[str]:
    """The ISO 639-1 codes of the languages that have a stop list."""
    return sorted(stopwordsiso.langs())


def stop_list(language: str) -> frozenset[str]:
    """A language's stop words. The English ones are function words only."""
    if one_of("language", language, languages()) == "en":
        return frozenset(
            (Path(__file__).parent / "data" / "english-stop-words.txt").read_text("utf-8").split()
        )
    return folded(stopwordsiso.stopwords(language))


def folded(words: Iterable[str]) -> frozenset[str]:
    """Words in the form that a corpus gives them: lower case, with straight apostrophes."""
    return frozenset(_PROSE.normalise(word.strip()) for word in words) - {""}


def read_word_list(given: PathLike | Iterable[str]) -> frozenset[str]:
    """Words, or a file of them parted by spaces, commas or lines. A line may be a # comment."""
    if not isinstance(given, str | os.PathLike):
        return folded(given)
    lines = (line for line in text_lines(given) if not line.lstrip().startswith("#"))
    return folded(word.strip('"') for line in lines for word in re.split(r"[\s,;]+", line))


def detect(words: Sequence[str], counts: Sequence[int], total: int) -> str | None:
    """The language whose stop list covers the most of a text, given its commonest words."""
    lower = list(map(str.lower, words))

    def cover(language: str) -> float:
        listed = stop_list("en") if language == "en" else stopwordsiso.stopwords(language)
        return sum(count for word, count in zip(lower, counts, strict=True) if word in listed)

    best = max(["en", *languages()], key=cover)
    return best if cover(best) > total / 12 else None


def without_elision(words: list[str], language: str | None) -> list[str]:
    """l'histoire as histoire. Words such as aujourd'hui stay whole."""
    if (prefix := _ELIDED.get(language or "")) is None:
        return words
    return [
        word[found.end() :] if "'" in word and (found := prefix.match(word)) else word
        for word in words
    ]


def roots(words: list[str], forms: str, language: str | None) -> list[str]:
    """The stem or the lemma of each word, which is judged without its context."""
    if forms == "word":
        return words
    try:
        if forms == "stem":
            import Stemmer

            stems: list[str] = Stemmer.Stemmer(language or "", 0).stemWords(words)
            return stems
        import simplemma

        lemma = functools.partial(
            simplemma.Lemmatizer(cache_max_size=0).lemmatize, lang=language or ""
        )
        return [lemma(word).lower() if word.islower() else lemma(word) for word in words]
    except (KeyError, ValueError):
        raise InputError(
            f"There are no {forms}s for "
            f"{'the language ' + language if language else 'an unknown language'}. "
            "Name another with --language (language= in Python), or search with * instead."
        ) from None
