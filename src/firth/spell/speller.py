"""The corrector as users meet it."""

import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from firth._core import modelfile
from firth._core.arrays import Array, offsets_of
from firth._core.errors import InputError, whole_number
from firth._core.files import PathLike
from firth._core.modelfile import Contents
from firth._core.results import Table
from firth.lm.model import LanguageModel
from firth.spell.candidates import Found, Search
from firth.spell.decoding import JOIN, KEEP, Decoder, Verdicts
from firth.spell.dictionary import CAPITAL, Dictionary, checksums, in_case_of
from firth.spell.lists import read_pairs
from firth.spell.passage import Passage
from firth.spell.textbook import Textbook
from firth.spell.weights import Weights
from firth.text.corpus import Text, as_corpus
from firth.text.tokenizer import Splitter, Tokenizer
from firth.text.vocabulary import UNKNOWN

KIND = "speller"

_TOKENIZER = Tokenizer()
# A model of one corpus lacks many long words, and is less sure of context than the English one.
_OWN_WEIGHTS = Weights(real_word=2.0, split=3.5, unknown_letter=0.25)
_CONSIDERED = 10  # candidates among which a suggestion's probability is shared
_SHOWN = 5  # suggestions in a finding


class Suggestion(NamedTuple):
    """`probability` is `error` times `language`, as a share of that product over the candidates.

    error: how likely this word is to be typed so. language: how likely it is to be meant, by its
    frequency or, in a text, as a multiple of the typed word's probability there.
    """

    word: str
    probability: float
    error: float
    language: float


class Finding(NamedTuple):
    """`text[start:end] == typed`. `correction` is None for an unknown word with no sure one."""

    line: int
    column: int
    typed: str
    correction: str | None
    start: int
    end: int
    suggestions: Table[Suggestion]


class Speller:
    """A noisy-channel corrector: an error model times a language model."""

    def __init__(
        self, lm: LanguageModel, dictionary: Dictionary, weights: Weights | None = None
    ) -> None:
        self.lm, self.dictionary, self.weights = lm, dictionary, weights or Weights()
        self._own_words: frozenset[str] = frozenset()
        self._sources: Iterable[str] = ()

    @staticmethod
    @functools.cache
    def english() -> "Speller":
        """The model in the package. NOTICE credits its sources."""
        return Speller.from_contents(
            modelfile.read(Path(__file__).parent / "data" / "english.speller")
        )

    @classmethod
    def train(
        cls,
        text: Text,
        *,
        pairs: PathLike | Iterable[tuple[str, str]] = (),
        words: Iterable[str] = (),
        order: int = 3,
        min_count: int | None = None,
        keyboard: str | None = None,
        threads: int | None = None,
    ) -> "Speller":
        """Learn a language's words and contexts from well-spelt text.

        pairs: (misspelling, word) pairs, or a file of them, to learn the errors from. Without
            them, slips on the `keyboard` and letters that sound alike are assumed.
        words: further words that are right. min_count: by default 1, or 2 above 2 million tokens.
        """
        corpus = as_corpus(text, threads)
        if corpus.tokenizer.unit != "word" or not (
            corpus.tokenizer.is_prose or corpus.given_as_tokens or corpus.read_again
        ):
            raise InputError(
                "A speller learns from prose. Read the text with no tokenizer options."
            )
        if corpus.tokenizer != _TOKENIZER and corpus.tokenizer != Tokenizer(lines=True):
            corpus = as_corpus(map(" ".join, corpus), threads, lines=True)
        given = (
            [(p.typed, p.meant[0]) for p in read_pairs(pairs)]
            if isinstance(pairs, str | os.PathLike)
            else pairs
        )
        least = 1 + (len(corpus.ids) > 2_000_000) if min_count is None else min_count
        lm, counts = (
            LanguageModel.train(corpus, order, min_count=least, threads=threads),
            corpus.frequencies(),
        )
        spellings, total = (
            corpus.vocabulary.words,
            counts[[w[:1].isalpha() for w in corpus.vocabulary]].sum(),
        )
        shares = {spellings[i]: counts[i] / total for i in np.flatnonzero(counts >= least).tolist()}
        flags = {
            w: CAPITAL
            for w, form in zip(spellings, corpus.casing or (), strict=False)
            if form.istitle() and shares.get(w, 0) * total > 1
        }
        dictionary = Dictionary.build(
            lm.vocabulary,
            shares,
            flags=flags,
            pairs=((_TOKENIZER.normalise(a), _TOKENIZER.normalise(b)) for a, b in given),
            accepted=map(_TOKENIZER.normalise, words),
            keyboard=keyboard,
        )
        speller = cls(lm, dictionary, _OWN_WEIGHTS._replace(unknown=_cost_of_unknown(lm, counts)))
        speller._sources = list(map(os.path.abspath, corpus.paths))
        return speller

    def with_words(self, words: Iterable[str]) -> "Speller":
        """A speller that also takes these words as right, and never changes them."""
        own = set(map(_TOKENIZER.normalise, [words] if isinstance(words, str) else words))
        own |= {token for phrase in own for token in _TOKENIZER(phrase)}
        dictionary = replace(
            self.dictionary, accepted=np.union1d(self.dictionary.accepted, checksums(own))
        )
        vars(dictionary)["index"] = self.dictionary.index
        other = Speller(self.lm, dictionary, self.weights)
        other._own_words = self._own_words | own
        return other

    def with_language_model(self, lm: LanguageModel) -> "Speller":
        """A speller that takes its context from another model of lower-case words."""
        if not isinstance(lm, LanguageModel) or lm.tokenizer.unit != "word":
            raise InputError("A speller needs a language model of words. Train one without --unit.")
        shift = np.log10(max(lm.prob("<unk>"), 1e-12) / self.lm.prob("<unk>"))
        weights = self.weights._replace(
            unknown=self.weights.unknown + self.weights.context * float(shift)
        )
        other = Speller(lm, self.dictionary, weights)
        other._own_words = self._own_words
        return other

    @cached_property
    def textbook(self) -> Textbook:
        """The simple corrector on the same words, step by step."""
        words = self.dictionary.vocabulary.spell(self.dictionary.ids.tolist())
        shares = (10 ** self.dictionary.frequencies.astype(float)).tolist()
        return Textbook(
            dict(zip(words, shares, strict=True)), "".join(sorted(self.dictionary.letters))
        )

    def __contains__(self, word: str) -> bool:
        return bool(self.dictionary.knows([_TOKENIZER.normalise(word)])[0])

    def suggest(self, word: str, k: int = 5, *, max_edits: int | None = None) -> Table[Suggestion]:
        """The likeliest words for one string, with no context. A right word is its own first."""
        k = whole_number("k", k, 1, 1000)
        (names,), (costs,), (priors,) = self._ranked([word], max(k, _CONSIDERED), max_edits, 1)
        chances = 10 ** (priors - costs)[: len(names)]
        columns = chances / chances.sum(), 10**-costs, 10**priors
        return Table(map(Suggestion, names[:k], *(column.tolist() for column in columns)))

    def suggest_many(
        self,
        words: Iterable[str],
        k: int = 5,
        *,
        max_edits: int | None = None,
        threads: int | None = None,
    ) -> list[list[str]]:
        """The words of `suggest` for each string, much faster."""
        strings = [words] if isinstance(words, str) else list(words)
        return self._ranked(strings, whole_number("k", k, 1, 1000), max_edits, threads)[0]

    def _ranked(
        self, strings: list[str], k: int, max_edits: int | None, threads: int | None
    ) -> tuple[list[list[str]], Array, Array]:
        dictionary, weights = self.dictionary, self.weights
        joined = "\n".join(strings)
        normal = _TOKENIZER.normalise(joined).split("\n")
        normal = normal if len(normal) == len(strings) else list(map(_TOKENIZER.normalise, strings))
        most = 9 if max_edits is None else whole_number("max_edits", max_edits, 1)
        found = dictionary.index.search(
            normal,
            k,
            Search(weights.frequency, weights.sound, weights.split, weights.homophone, 12, most),
            threads,
        )
        names, bounds = self._names(found), offsets_of((found.words >= 0).sum(axis=1)).tolist()
        rows = [names[start:stop] for start, stop in pairwise(bounds)]
        frequencies = np.append(dictionary.frequencies, 0)
        costs, priors = (
            found.costs,
            weights.frequency * (frequencies[found.words] + frequencies[found.seconds]),
        )
        right = np.flatnonzero(dictionary.knows(normal)).tolist()
        owns = dictionary.frequencies[dictionary.find([normal[at] for at in right])].tolist()
        # A right word goes first, with at least the chance of its best rival.
        for at, own in zip(right, owns, strict=True):
            rows[at] = [strings[at], *rows[at]][:k]
            costs[at] += max(
                weights.real_word, priors[at, 0] - costs[at, 0] - weights.frequency * own
            )
            costs[at], priors[at] = (
                [0, *costs[at, :-1]],
                [weights.frequency * own, *priors[at, :-1]],
            )
        if not joined.islower():
            rows = [
                [name if name == typed else in_case_of(typed, name) for name in row]
                for typed, row in zip(strings, rows, strict=True)
            ]
        return rows, costs, priors

    def _names(self, found: Found) -> list[str]:
        listed = found.words >= 0
        names, seconds = self.dictionary.written(found.words[listed]), found.seconds[listed]
        for at, second in zip(
            np.flatnonzero(seconds >= 0).tolist(),
            self.dictionary.written(seconds[seconds >= 0]),
            strict=True,
        ):
            names[at] += " " + second
        return names

    def check(self, text: str, *, threads: int | None = None) -> Table[Finding]:
        """Every unknown word, and every word that the context says is wrong, in order."""
        return self._check(text, _SHOWN, threads)

    def correct(self, text: str, *, threads: int | None = None) -> str:
        """The text with its sure corrections made, and every other character as it was."""
        return apply(text, self._check(text, 1, threads))

    def _check(self, text: str, shown: int, threads: int | None) -> Table[Finding]:
        if not isinstance(text, str):
            raise InputError(f"Expected a text, and got {type(text).__name__}. Give a string.")
        passage = Passage.of(text, self.dictionary, self._own_words)
        if not passage.free.any():
            return Table((), Finding._fields)
        verdicts = Decoder(passage, self.dictionary, self.lm, self.weights, threads).verdicts()
        return Table(self._findings(text, passage, verdicts, shown), Finding._fields)

    def _findings(
        self, text: str, passage: Passage, verdicts: Verdicts, shown: int
    ) -> Iterator[Finding]:
        apostrophe = "’" if text.count("’") > text.count("'") else "'"
        line_end = "\n" if "\n" in text else "\r"
        tokens, choices, options, chances, gains = verdicts
        # The choice first, then the likeliest others; a join only if it was chosen.
        chosen, joins = np.arange(JOIN + 1) == choices[:, None], choices == JOIN
        listed = (options.words >= 0) & np.isfinite(options.costs)
        listed[:, JOIN] = joins
        order = np.argsort(-(chances + chosen + 3 * listed), axis=1)[:, :shown]
        columns: list[Array] = [listed, *options, chances, gains]
        listed, words, seconds, costs, chances, gains = (
            np.take_along_axis(a, order, 1) for a in columns
        )
        names = self._names(Found(np.where(listed, words, -1), seconds, costs))
        rows = zip(
            names, *(a[listed].tolist() for a in (chances, 10**-costs, 10**gains)), strict=True
        )
        spans = passage.starts[tokens].tolist(), passage.ends[tokens + joins].tolist()
        byte, start, line, line_start = 0, 0, 1, int(text.startswith("\ufeff"))
        for first, last, choice, count in zip(
            *spans, choices.tolist(), listed.sum(axis=1).tolist(), strict=True
        ):
            skipped, typed = (
                passage.data[a:b].decode("utf-8", "surrogatepass")
                for a, b in ((byte, first), (first, last))
            )
            if line_end in skipped:
                line, line_start = (
                    line + skipped.count(line_end),
                    start + skipped.rfind(line_end) + 1,
                )
            byte, start = first, start + len(skipped)
            suggestions = Table(
                Suggestion(in_case_of(typed, name).replace("'", apostrophe), *figures)
                for name, *figures in islice(rows, count)
            )
            correction = None if choice == KEEP else suggestions[0].word
            yield Finding(
                line,
                start - line_start + 1,
                typed,
                correction,
                start,
                start + len(typed),
                suggestions,
            )

    def save(self, path: PathLike) -> None:
        """Write one file, which `firth.load` opens."""
        modelfile.check_only_replaces_model(path, self._sources)
        modelfile.write(path, self.contents())

    def contents(self) -> Contents:
        if self.lm.vocabulary is not self.dictionary.vocabulary:
            raise InputError(
                "A speller with another's language model cannot be saved. Save the two apart."
            )
        lm = self.lm.contents()
        settings = {
            "lm": lm.settings,
            "letters": self.dictionary.letters,
            "weights": self.weights._asdict(),
            "own_words": sorted(self._own_words),
        }
        return Contents(
            KIND,
            settings,
            {f"lm.{name}": array for name, array in lm.arrays.items()} | self.dictionary.arrays(),
        )

    @classmethod
    def from_contents(cls, contents: Contents, tokenizer: Splitter | None = None) -> "Speller":
        """The speller that a file holds. See `firth.load`."""
        arrays: Mapping[str, Array] = {
            n.removeprefix("lm."): a for n, a in contents.arrays.items() if n.startswith("lm.")
        }
        lm = LanguageModel.from_contents(Contents("", contents.settings["lm"], arrays), tokenizer)
        speller = cls(
            lm,
            Dictionary.from_contents(contents, lm.vocabulary),
            Weights(**contents.settings["weights"]),
        )
        speller._own_words = frozenset(contents.settings["own_words"])
        return speller

    def __reduce__(self) -> Any:
        return Speller.from_contents, (self.contents(),)

    def __repr__(self) -> str:
        return f"<Speller: {len(self.dictionary.ids):,} words, context of order {self.lm.order}>"


def _cost_of_unknown(lm: LanguageModel, counts: Array) -> float:
    """The less of a language that a text covers, the likelier an unknown word is to be right."""
    if counts.sum() < 1000:  # a toy, whose words are meant to be all that there are
        return 5.0
    new = max(np.count_nonzero(counts == 1), 1) / counts.sum()  # Good and Turing's estimate
    return float(min(3.2 + lm.table.trie[1].log_probabilities[UNKNOWN] - 2 * np.log10(new), 4))


def apply(text: str, findings: Iterable[Finding]) -> str:
    """A text with the corrections of its findings made."""
    pieces, at = [], 0
    for finding in findings:
        if finding.correction is not None and finding.start >= at:
            pieces += [text[at : finding.start], finding.correction]
            at = finding.end
    return "".join([*pieces, text[at:]])
