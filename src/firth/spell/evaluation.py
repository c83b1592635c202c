"""How often a speller is right: on lists of misspellings, and on running text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from firth._core.errors import InputError
from firth._core.randomness import seeded
from firth._core.results import Record
from firth.spell.lists import Pair
from firth.spell.speller import Finding, Speller, apply

_MARKED = re.compile(r"<ERR targ=([^>]*)> ?(.*?) ?</ERR>", re.DOTALL)
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")


@dataclass(frozen=True, repr=False)
class ListScore(Record):
    """Shares of the misspellings, ignoring case. `unknown`: the word meant is not known."""

    first: float
    in_top_five: float
    unknown: float
    pairs: int


@dataclass(frozen=True, repr=False)
class TextScore(Record):
    """`fixed` is a share of the errors, and `broken` of the words that were right."""

    fixed: float | None
    broken: float | None
    errors: int
    right_words: int


class Error(NamedTuple):
    """`text[start:end]` should be `meant`."""

    start: int
    end: int
    meant: str


class Marked(NamedTuple):
    """A text and its errors, in order."""

    text: str
    errors: Sequence[Error] = ()

    @classmethod
    def from_tags(cls, tagged: str) -> "Marked":
        """From errors written as <ERR targ=right> wrong </ERR>."""
        parts, errors, size = _MARKED.split(tagged), [], 0
        for before, meant, typed in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
            size += len(before) + len(typed)
            errors.append(Error(size - len(typed), size, meant))
        return cls("".join(part for at, part in enumerate(parts) if at % 3 != 1), errors)

    @classmethod
    def from_versions(cls, noisy: str, clean: str) -> "Marked":
        """From a text and its corrected version, line for line."""
        lines, right = noisy.rstrip().split("\n"), clean.rstrip().split("\n")
        if len(lines) != len(right):
            raise InputError(
                f"The text has {len(lines):,} lines, its correction {len(right):,}. Align them."
            )
        errors, start = [], 0
        for line, corrected in zip(lines, right, strict=True):
            tokens, meant = list(re.finditer(r"\S+", line)), corrected.split()
            for kind, a, b, c, d in Levenshtein.opcodes(
                [token[0] for token in tokens], meant
            ).as_list():
                if kind == "replace":
                    errors += [
                        Error(start + t.start(), start + t.end(), m)
                        for t, m in zip(tokens[a:b], meant[c:d], strict=True)
                    ]
            start += len(line) + 1
        return cls(noisy, errors)

    @classmethod
    def injected(cls, clean: str, rate: float, seed: int = 0) -> "Marked":
        """Synthetic errors: one random edit in this share of the words of three letters or more."""
        if not 0 < rate <= 1:
            raise InputError(f"The share of words to misspell is {rate}. Use one above 0, up to 1.")
        random, letters = seeded(seed), re.findall(r"[^\W\d_]", clean[:100_000].lower())

        def misspell(match: re.Match[str]) -> str:
            word = match[0]
            if len(word) < 3 or random.random() >= rate:
                return word
            at, letter = int(random.integers(1, len(word))), letters[random.integers(len(letters))]
            head, tail = word[:at], word[at:]
            typed = (
                head
                + [tail[1:], letter + tail, letter + tail[1:], tail[1::-1] + tail[2:]][
                    random.integers(4)
                ]
            )
            return word if typed == word else f"<ERR targ={word}> {typed} </ERR>"

        return cls.from_tags(_WORD.sub(misspell, clean))


def score_list(speller: Speller, pairs: Iterable[Pair]) -> ListScore:
    """A misspelling that is itself a right word counts as missed, since it is its own first."""
    listed = list(pairs)
    found = speller.suggest_many([pair.typed for pair in listed])
    hits = [
        [word.lower() in {m.lower() for m in pair.meant} for word in words]
        for pair, words in zip(listed, found, strict=True)
    ]
    unknown = sum(
        not any(all(part in speller for part in word.split()) for word in pair.meant)
        for pair in listed
    )
    return ListScore(
        sum(any(h[:1]) for h in hits) / len(hits),
        sum(map(any, hits)) / len(hits),
        unknown / len(hits),
        len(hits),
    )


def score_text(speller: Speller, marked: Marked) -> TextScore:
    """An error is fixed if it becomes exactly what was meant, ignoring case."""
    text, changes = marked.text, [f for f in speller.check(marked.text) if f.correction is not None]
    owner = {
        at: number
        for number, error in enumerate(marked.errors)
        for at in range(error.start, error.end)
    }
    inside: dict[int, list[Finding]] = {}
    broken = 0
    for change in changes:
        if (number := owner.get(change.start)) is not None and number == owner.get(change.end - 1):
            start = marked.errors[number].start
            inside.setdefault(number, []).append(
                change._replace(start=change.start - start, end=change.end - start)
            )
        else:
            broken += sum(
                change.start + word.start() not in owner for word in _WORD.finditer(change.typed)
            )
    errors = [
        (n, e)
        for n, e in enumerate(marked.errors)
        if e.meant.lower() not in ("?", text[e.start : e.end].lower())
    ]
    fixed = sum(
        apply(text[e.start : e.end], inside.get(n, ())).lower() == e.meant.lower()
        for n, e in errors
    )
    right = sum(word.start() not in owner for word in _WORD.finditer(text))
    return TextScore(
        fixed / len(errors) if errors else None,
        broken / right if right else None,
        len(errors),
        right,
    )
