"""The tagger as users meet it."""

import functools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from firth._core import modelfile
from firth._core.arrays import Array, Floats, Ids, Offsets, cut, offsets_of
from firth._core.errors import InputError, one_of, whole_number
from firth._core.files import PathLike
from firth._core.modelfile import Contents
from firth._core.randomness import seeded
from firth._core.threads import run
from firth.hmm import generative, lattice, perceptron
from firth.hmm.entities import is_bio
from firth.hmm.evaluation import Evaluation, evaluate
from firth.hmm.features import BEST_TAG_MASK, Sentences
from firth.hmm.parameters import Parameters
from firth.hmm.splitting import Splitter, Words
from firth.hmm.tagged import Tagged
from firth.hmm.treebank import Labelled, Treebank
from firth.hmm.trellis import Trellis
from firth.text.tokenizer import pack_sentences
from firth.text.vocabulary import Vocabulary

KIND = "tagger"
METHODS = {"perceptron": perceptron, "hmm": generative}
UNIVERSAL = {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON"}
UNIVERSAL |= {"PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"}

_BATCH = 1 << 15  # words in one task


class Tagger:
    """Gives each word a tag. Make one with `Tagger.english`, `Tagger.train` or `firth.load`.

    It never changes, so threads can share it.
    """

    def __init__(
        self,
        method: str,
        tags: Sequence[str],
        words: Vocabulary,
        parameters: Parameters,
        splitter: Splitter,
        column: str | None,
    ) -> None:
        self.method, self.tags, self.vocabulary = (
            one_of("method", method, METHODS),
            tuple(tags),
            words,
        )
        self._parameters, self._splitter, self._column = parameters, splitter, column
        self._names = np.array(self.tags, object)[parameters.state_tags]
        self._sources: Sequence[str] = ()

    @staticmethod
    @functools.cache
    def english() -> "Tagger":
        """The model in the package, with universal tags. NOTICE credits its treebank."""
        return Tagger.from_contents(
            modelfile.read(Path(__file__).parent / "data" / "english.tagger")
        )

    @classmethod
    def train(
        cls,
        treebank: Labelled,
        method: str = "perceptron",
        *,
        tags: str | int | None = None,
        epochs: int = perceptron.EPOCHS,
        seed: int | None = 0,
    ) -> "Tagger":
        """Train on a Treebank, a path, or sentences of (word, tag) pairs.

        method: "perceptron", or "hmm", which is quicker and less accurate.
        tags: which column of a file to learn, as for `Treebank.read`.
        """
        one_of("method", method, METHODS)
        epochs, random = whole_number("epochs", epochs, 1), seeded(seed)
        bank = Treebank.of(treebank, tags)
        ids = {tag: i for i, tag in enumerate(sorted(set(chain.from_iterable(bank.tags))))}
        if len(ids) > BEST_TAG_MASK:
            raise InputError(
                f"There are {len(ids):,} different tags, and the limit is {BEST_TAG_MASK:,}. "
                "Check which column holds the tags (--tags)."
            )
        right = np.fromiter(map(ids.__getitem__, chain.from_iterable(bank.tags)), np.int32)
        forms = Counter(chain.from_iterable(bank.words))
        tagger = cls(
            method,
            list(ids),
            Vocabulary.numbering(pack_sentences([list(forms)]))[0],
            METHODS[method].train(bank.words, right, len(ids), epochs, random),
            Splitter.learn(bank, forms),
            bank.column,
        )
        tagger._sources = list(map(os.path.abspath, bank.paths))
        return tagger

    def tag(self, text: str | Sequence[str], *, threads: int | None = None) -> Tagged:
        """Tag raw text, or one sentence that is a list of words, with offsets and confidences."""
        split = self._splitter(text) if isinstance(text, str) else _as_split(_checked([text])[0])
        sentences = [split.words[a:b] for a, b in pairwise(split.offsets.tolist())]
        states, _, confidences = self._decode(sentences, threads, weigh=True)
        column = "misc" if is_bio(self.tags) else "upos" if {*self.tags} <= UNIVERSAL else "xpos"
        written = text if isinstance(text, str) else " ".join(split.words)
        return Tagged(written, split, self._names[states].tolist(), confidences, column)

    def tag_many(
        self, sentences: Iterable[Sequence[str]], *, threads: int | None = None
    ) -> list[list[str]]:
        """The tags of sentences that are lists of words."""
        states, offsets, _ = self._decode(_checked(sentences), threads, weigh=False)
        tags = self._names[states].tolist()
        return [tags[a:b] for a, b in pairwise(offsets.tolist())]

    def trellis(self, sentence: str | Sequence[str]) -> Trellis:
        """The tags weighed for each word, with the best score to each and its back-pointer."""
        words = (
            self._splitter(sentence).words if isinstance(sentence, str) else _checked([sentence])[0]
        )
        model, records = self._parameters, self._scorer([words])
        table = lattice.table(records, model.transitions, model.state_tags, len(self.tags))
        return Trellis(words, self.tags, *table, "score")

    def evaluate(
        self, treebank: Labelled, *, tags: str | int | None = None, threads: int | None = None
    ) -> Evaluation:
        """Accuracy on a treebank's own words, by default on the column that was learnt."""
        bank = Treebank.of(treebank, tags or self._column)
        if not set(chain.from_iterable(bank.tags)) & set(self.tags):
            raise InputError(
                f"The treebank's tags (such as {bank.tags[0][0]}) are not this tagger's (such as "
                f"{self.tags[0]}). Choose another column with --tags (tags= in Python)."
            )
        known = self.vocabulary.find(pack_sentences(bank.words)) >= 0
        return evaluate(bank.tags, self.tag_many(bank.words, threads=threads), known)

    @property
    def column(self) -> str | None:
        """The CoNLL-U column that was learnt, if it was learnt from CoNLL-U."""
        return self._column

    @functools.cached_property
    def _scorer(self) -> Callable[[Sentences], Array]:
        scorer: Callable[[Sentences], Array] = METHODS[self.method].Scorer(
            self._parameters, self.vocabulary
        )
        return scorer

    def _decode(
        self, sentences: Sentences, threads: int | None, *, weigh: bool
    ) -> tuple[Ids, Offsets, Floats]:
        offsets = offsets_of(np.fromiter(map(len, sentences), np.int64, len(sentences)))
        states, shares = np.empty(offsets[-1], np.int32), np.empty(offsets[-1] * weigh)
        scorer, transitions = self._scorer, self._parameters.transitions

        def task(batch: tuple[int, int]) -> None:
            first, last = batch
            try:
                records = scorer(sentences[first:last])
            except TypeError:
                raise InputError("A word is not a string. Convert each one with str().") from None
            bounds, words = (
                offsets[first : last + 1] - offsets[first],
                slice(offsets[first], offsets[last]),
            )
            scores, back = lattice.scratch(bounds)
            lattice.decode_all(records, bounds, *transitions, scores, back, states[words])
            if weigh:
                lattice.weigh_all(
                    records, bounds, *transitions, scores, states[words], shares[words]
                )

        run("Tagging", task, cut(offsets, _BATCH), threads)
        return states, offsets, shares

    def save(self, path: PathLike) -> None:
        """Write one file, which `firth.load` opens."""
        modelfile.check_only_replaces_model(path, self._sources)
        modelfile.write(path, self.contents())

    def contents(self) -> Contents:
        """The tagger taken apart, as its file holds it."""
        settings = {
            "method": self.method,
            "tags": self.tags,
            "column": self._column,
            "splitter": self._splitter.settings(),
        }
        return Contents(KIND, settings, self._parameters.arrays() | self.vocabulary.arrays())

    @classmethod
    def from_contents(cls, contents: Contents, _: object = None) -> "Tagger":
        """The tagger that a file holds. See `firth.load`."""
        about = contents.settings
        parameters = Parameters.from_contents(contents, len(about["tags"]))
        words, splitter = Vocabulary.from_contents(contents), Splitter(**about["splitter"])
        return cls(about["method"], about["tags"], words, parameters, splitter, about["column"])

    def __reduce__(self) -> Any:
        return Tagger.from_contents, (self.contents(),)

    def __repr__(self) -> str:
        return f"<Tagger: {self.method}, {len(self.tags):,} tags>"


def _checked(sentences: Iterable[Sequence[str]]) -> list[Any]:
    listed = list(sentences)
    kinds = set(map(type, listed))
    if any(issubclass(kind, str | bytes) or not issubclass(kind, Iterable) for kind in kinds):
        raise InputError("Expected lists of words. Give raw text to tag(), as one string.")
    return listed if kinds <= {list, tuple} else list(map(list, listed))


def _as_split(words: Sequence[str]) -> Words:
    lengths = np.array([len(str(word)) for word in words], np.int64)
    starts = offsets_of(lengths + 1)[:-1]
    return Words(
        list(words), np.column_stack([starts, starts + lengths]), np.unique([0, len(words)])
    )
