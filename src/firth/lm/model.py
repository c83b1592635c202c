"""The language model as users meet it."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack, cast

import numpy as np

from firth._core import modelfile
from firth._core.arrays import Floats
from firth._core.errors import FirthError, InputError, one_of, whole_number
from firth._core.files import (
    STANDARD_STREAM,
    PathLike,
    is_remote,
)
from firth._core.modelfile import Contents, Origin
from firth._core.progress import stage
from firth._core.randomness import seeded
from firth._core.results import Record, Table
from firth._core.threads import in_order, thread_count
from firth.lm import evaluation, training
from firth.lm.arpa_writer import check_rule, write_arpa
from firth.lm.completion import Completer, Completion, Keystrokes
from firth.lm.distribution import Distribution, Prediction
from firth.lm.evaluation import Evaluation, Unknown
from firth.lm.explanation import Explanation, explain
from firth.lm.from_counts import GivenCounts, train_on_counts
from firth.lm.inspection import NgramCounts, PlainEstimator, PlainScorer
from firth.lm.lexicon import Lexicon, Sentence
from firth.lm.outputs import check_model_output, writes_arpa
from firth.lm.packed.binary import Binary
from firth.lm.packed.table import PackedTable
from firth.lm.pruning import prune
from firth.lm.scorer import Sampling, Scorer
from firth.lm.scoring import DECLINE_UNKNOWN, ONE_SENTENCE
from firth.lm.stream import Markers
from firth.lm.table import KIND, NgramTable
from firth.lm.training import Options, Recipe, TrainingOptions
from firth.text.corpus import Corpus, Text, as_corpus, split_as
from firth.text.reading import Files
from firth.text.tokenizer import Splitter, TextOptions, Tokenizer
from firth.text.vocabulary import END, SPECIALS, START, UNKNOWN, Vocabulary, encode
from firth.text.words import PADDING

if TYPE_CHECKING:  # imported where it is used, so that opening a model does not wait for it
    from firth.lm.spilling.choice import Resources

_BATCH = 2048  # sentences in one task


class WordScore(NamedTuple):
    """A token's log probability, the length of the n-gram that gave it, and if it is unknown."""

    word: str
    score: float
    ngram_length: int
    unknown: bool


class OrderInfo(NamedTuple):
    order: int
    ngrams: int
    discounts: tuple[float, ...] | None
    note: str | None


@dataclass(frozen=True, repr=False)
class Info(Record):
    """What a model holds and how it was made."""

    orders: Table[OrderInfo]
    order: int
    smoothing: str
    tokenizer: str
    vocabulary: int
    sentences: int | None
    tokens: int | None
    prune: tuple[int, ...]
    weights: tuple[float, ...]
    markers: str
    has_counts: bool
    bytes: int


class LanguageModel:
    """An n-gram language model. Make one with `LanguageModel.train` or `firth.load`.

    It never changes, so threads can share it. Scores are log10 probabilities (log2 under
    `nltk=True`).
    """

    def __init__(self, lexicon: Lexicon, scorer: Scorer, about: dict[str, Any]) -> None:
        self.lexicon, self.scorer, self.about = lexicon, scorer, about
        self._origin: Origin | None = None
        self._sources: tuple[str, ...] = ()
        self._scale = math.log2(10) if lexicon.nltk else 1.0
        self._as_given = lexicon.tokenizer == Tokenizer(pretokenized=True)
        self._flags = DECLINE_UNKNOWN | (ONE_SENTENCE if lexicon.tokenizer.pretokenized else 0)

    @classmethod
    def train(
        cls,
        text: "Text | Files",
        order: int = 5,
        *,
        memory: int | str | None = None,
        spill: PathLike | None = None,
        scheduler: str | None = None,
        output: PathLike | None = None,
        threads: int | None = None,
        **options: Unpack[TrainingOptions],
    ) -> "LanguageModel":
        """Train on a Corpus, a path, strings or lists of tokens.

        smoothing: "modified-kneser-ney" (the default), "kneser-ney", "katz", "witten-bell",
            "absolute", "add-k", "mle", "stupid-backoff", or an Estimator of your own.
        k, discount, alpha: the parameter of add-k; absolute or kneser-ney; stupid-backoff.
        prune: for each order, drop the n-grams seen this often or less. The last value repeats.
        vocabulary, max_vocabulary, min_count: words that these leave out count as <unk>.
        markers: put <s> and </s> around each sentence.
        nltk: follow nltk.lm's padding, vocabulary and base-2 logarithms.
        unit, pretokenized, keep_case, lines, tokenizer: how to split text, as for a Tokenizer.
        memory: a budget such as "4G"; by default 80% of the machine's. What does not fit in it
            goes through the folder or address `spill`. scheduler: the address of a Dask cluster.
        output: save the model there too, which for a spilled one spares a copy.
        """
        from firth.lm.spilling.choice import Resources

        recipe, splitting = split_options(order, options)
        if isinstance(text, str | os.PathLike):
            text = Files(text, Tokenizer.from_options(splitting)).without_model(output)
        elif not isinstance(text, Files):
            text = as_corpus(text, thread_count(threads), **splitting)
        return cls.by_recipe(text, recipe, Resources(memory, spill, scheduler, threads), output)

    @classmethod
    def by_recipe(
        cls,
        text: Corpus | Files,
        recipe: Recipe,
        resources: "Resources",
        output: PathLike | None,
        head: str | None = None,
    ) -> "LanguageModel":
        """`train`, with its settings checked. With `head`, the output is ARPA that starts so."""
        from firth.lm.spilling.choice import held_or_streamed, spilled

        sources, threads = (
            [path if is_remote(path) else os.path.abspath(path) for path in text.paths],
            resources.threads,
        )
        as_arpa = output is not None and (head is not None or writes_arpa(output))
        if output is not None:
            check_model_output(output, sources, recipe.estimator.rule, recipe.order, arpa=as_arpa)
        held = held_or_streamed(text, recipe, resources)
        direct = None
        if isinstance(held, Corpus):
            model = cls(*training.train(held, recipe, threads))
        else:
            direct = None if output is None or as_arpa or is_remote(output) else output
            near = None if output == STANDARD_STREAM else output
            with spilled(held, recipe, resources, direct, near) as path:
                model = cls.from_contents(modelfile.read(path), held.tokenizer.given_function)
            model._origin = model._origin if direct else None
        model._sources = tuple(sources)
        if output is not None and as_arpa:
            head = head and head.replace("{tokens}", str(model.about["tokens"]))
            write_arpa(output, model.lexicon, model.table, threads, head)
        elif output is not None and not direct:
            model.save(output)
        return model

    @classmethod
    def from_counts(
        cls,
        counts: GivenCounts,
        order: int | None = None,
        *,
        encoding: str | None = None,
        threads: int | None = None,
        **options: Unpack[Options],
    ) -> "LanguageModel":
        """Train on a mapping from n-grams to counts, or on files with one of each on a line."""
        parts, paths = train_on_counts(counts, order, options, encoding, threads)
        model = cls(*parts)
        model._sources = tuple(map(os.path.abspath, paths))
        return model

    @property
    def path(self) -> str | None:
        """The file in firth's own format that holds this model, if there is one."""
        return self._origin.path if self._origin else None

    @property
    def order(self) -> int:
        return self.scorer.order

    @property
    def vocabulary(self) -> Vocabulary:
        """The words that the model knows, with <unk>, <s> and </s>."""
        return self.lexicon.vocabulary

    @property
    def tokenizer(self) -> Tokenizer:
        return self.lexicon.tokenizer

    @property
    def table(self) -> NgramTable:
        """The stored n-grams."""
        if isinstance(self.scorer, PackedTable):
            return self.scorer.unpacked
        if not isinstance(self.scorer, NgramTable):
            raise InputError(
                "This model computes its scores and stores no n-grams. Use its source."
            )
        return self.scorer

    def score(self, sentence: Sentence, *, bos: bool = True, eos: bool = True) -> float:
        """The log probability of a sentence, or the sum for a string of several.

        bos, eos: whether each sentence starts from <s>, and whether its </s> is scored.
        """
        lexicon = self.lexicon
        if isinstance(sentence, str) and not lexicon.tokenizer.custom:
            text = encode(sentence)
            if not self._as_given:
                one = text.replace(b"\n", b" ") if lexicon.tokenizer.pretokenized else text
                text = lexicon.tokenizer.lines_of([one])[0]
            markers = lexicon.markers if bos and eos else self._markers(bos, eos)
            words = lexicon.vocabulary.table
            total = self.scorer.score_text(words, text + PADDING, markers, self._flags)
            self._flags &= ~DECLINE_UNKNOWN  # a mismatch shows at once; later it is one odd line
            if total == total:  # not NaN
                return total * self._scale
        return float(self.score_many([sentence], bos=bos, eos=eos, threads=1)[0])

    def score_many(
        self,
        sentences: Iterable[Sentence],
        *,
        bos: bool = True,
        eos: bool = True,
        threads: int | None = None,
    ) -> Floats:
        """`score` for each item, on all cores."""
        batches = self.score_batches(sentences, bos=bos, eos=eos, threads=threads)
        return np.concatenate([np.zeros(0), *batches])

    def score_batches(
        self,
        sentences: Iterable[Sentence],
        *,
        bos: bool = True,
        eos: bool = True,
        threads: int | None = None,
    ) -> Iterator[Floats]:
        """`score_many` a few thousand at a time, for a stream of any length."""
        markers = self._markers(bos, eos)
        if isinstance(sentences, str | bytes | os.PathLike):
            raise InputError("Expected many sentences, and got one. Use score(), or give a list.")
        if isinstance(sentences, Corpus):
            sentences = split_as(self.tokenizer, sentences, threads)
        items, unknown = iter(sentences), Unknown()
        with stage("Scoring", len(sentences) if isinstance(sentences, list) else None) as advance:
            for part in in_order(
                lambda batch: evaluation.total(self.scorer, self.lexicon.encode(batch), markers),
                iter(lambda: list(islice(items, _BATCH)), []),
                1 if self.tokenizer.custom else threads,
            ):
                unknown = unknown.plus(part.unknown)
                advance(len(part.scores))
                yield part.scores * self._scale
        unknown.report(self.lexicon)

    def word_scores(
        self, sentence: Sentence, *, bos: bool = True, eos: bool = True
    ) -> Table[WordScore]:
        """The score of each token and of </s>. They add up to `score`."""
        text = self.lexicon.encode([sentence])
        scored = evaluation.score_ids(self.scorer, text.ids, text.offsets, self._markers(bos, eos))
        scores, lengths, ids = (
            a[scored.predicted] for a in (scored.scores, scored.lengths, scored.stream.ids)
        )
        columns = (scores * self._scale).tolist(), lengths.tolist(), (ids == UNKNOWN).tolist()
        return Table(map(WordScore, evaluation.spelt(text, scored), *columns))

    def explain(self, sentence: Sentence) -> Explanation:
        """The chain rule word by word, with the counts, discounts and back-off steps."""
        return explain(self.lexicon, self.table, sentence)

    @cached_property
    def counts(self) -> NgramCounts:
        """The raw counts: `counts["of the"]`, `counts.total("of")`, `counts.successors("of")`."""
        return NgramCounts(self.lexicon, self.table)

    def bigrams(self, words: Sentence, *, probabilities: bool = False) -> Table[tuple[Any, ...]]:
        """How often each word (column) follows each (row), or its probability."""
        given = self.lexicon.tokens(words, last_sentence=False) if isinstance(words, str) else words
        tokens = list(dict.fromkeys(map(self.lexicon.one_token, given)))
        rows = (
            (
                first,
                *(
                    self.prob(w, [first]) if probabilities else self.counts[first, w]
                    for w in tokens
                ),
            )
            for first in tokens
        )
        return Table(rows, ["", *tokens])

    def with_estimator(self, estimator: PlainEstimator) -> "LanguageModel":
        """A model that calls `estimator(word, context, counts)` for each probability."""
        scorer = PlainScorer(self.lexicon, self.counts, estimator)
        return LanguageModel(self.lexicon, scorer, {"smoothing": "your own"})

    def prob(self, word: str, context: Sentence = "") -> float:
        """P(word | context). The context may be anywhere in a sentence, unless it has <s>."""
        token = self.lexicon.one_token(word)
        ids = np.append(self.lexicon.context(context, self.order), self.lexicon.ids([token]))
        if ids[-1] in (START, END) and not self.lexicon.possible()[ids[-1]]:
            return 0.0
        if self.about["smoothing"] in ("mle", "add-k") and not self.about["prune"]:
            k = self.about["parameters"].get("k", 0)  # from the counts, so that 1/2 is exactly 0.5
            total = self.counts.total_after(ids[:-1]) + k * self.counts.vocabulary_size
            return float((self.counts.of_rows(ids[None])[0] + k) / total) if total else 0.0
        return float(10.0 ** self.scorer.score(ids)[0][-1])

    def evaluate(self, text: Text, *, threads: int | None = None) -> Evaluation:
        """Perplexity with and without unknown words, on a Corpus, a path, strings or tokens."""
        return evaluation.evaluate(self.lexicon, self.scorer, text, threads)

    def perplexity(self, text: Text, *, unknown: bool = True, threads: int | None = None) -> float:
        """The perplexity of a text, with the unknown words' own scores unless `unknown=False`."""
        result = self.evaluate(text, threads=threads)
        return result.perplexity if unknown else result.perplexity_without_unknown

    def predict(
        self, context: Sentence = "", k: int = 10, *, prefix: str = "", start: bool = False
    ) -> Table[Prediction]:
        """The k likeliest next tokens, with their `prob`.

        prefix: only words that start with these letters.
        start: the context is the start of a sentence.
        """
        ids = self.lexicon.context(context, self.order, start=start)
        among = self.lexicon.starting_with(prefix) if prefix else None
        words, scores = self.scorer.best(ids, whole_number("k", k, 1), among)
        chances = [10 ** min(score, 0) for score in scores.tolist()]
        return Table(map(Prediction, self.vocabulary.spell(words.tolist()), chances))

    def distribution(self, context: Sentence = "", *, start: bool = False) -> Distribution:
        """The probability of every word after a context, with its entropy and draws from it."""
        ids = self.lexicon.context(context, self.order, start=start)
        return Distribution(self.lexicon, self.scorer.distribution(ids))

    def complete(
        self, typed: str, k: int = 5, *, length: int = 1, beam: int = 20
    ) -> Table[Completion]:
        """Finish the word being typed or, after a space, suggest the next.

        length: suggest phrases of this many tokens, by a search that keeps `beam` at each step.
        """
        limits = whole_number("length", length, 1, 1000), whole_number("beam", beam, 1, 10_000)
        return Completer(self.lexicon, self.scorer).suggest(typed, whole_number("k", k, 1), *limits)

    def keystrokes(self, text: Text, k: int = 3) -> Keystrokes:
        """The typing that `complete` saves on a text, with k suggestions on show."""
        corpus = split_as(self.tokenizer, text, None)
        return Completer(self.lexicon, self.scorer).keystrokes(corpus, whole_number("k", k, 1))

    def generate(
        self,
        prompt: str = "",
        *,
        seed: int | None = None,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float = 1.0,
        max_tokens: int = 200,
    ) -> str:
        """Write a sentence, or finish the one that `prompt` starts.

        top_k, top_p: choose among the k likeliest words, or the fewest that make up p.
        temperature: below 1 favours likely words, above 1 rare ones; 0 always takes the best.
        """
        how = Sampling(temperature, top_k, top_p, max_tokens)
        return next(self._sentences(1, prompt, how, seed))

    def generate_many(
        self, count: int, prompt: str = "", *, seed: int | None = None, **sampling: Any
    ) -> list[str]:
        """`count` sentences, with the keywords of `generate`."""
        how = Sampling(**sampling)
        return list(self._sentences(whole_number("count", count, 0), prompt, how, seed))

    def _sentences(self, count: int, prompt: str, how: Sampling, seed: int | None) -> Iterator[str]:
        lexicon, random = self.lexicon, seeded(seed)
        context = lexicon.context(prompt, self.order, start=True)
        with stage("Generating", count) as advance:
            for ids in self.scorer.sample(context, count, how, random):
                advance(1)
                yield lexicon.text(ids, prompt, starts=not prompt.strip())

    def prune(
        self, *, threshold: float | None = None, size: int | None = None, threads: int | None = None
    ) -> "LanguageModel":
        """A smaller model, without the n-grams that change the probabilities least.

        threshold: drop those that alone change perplexity by less than this share, such as 1e-8.
        size: or keep this many n-grams, the 1-grams included.
        """
        about = self.about | {"smoothing": self.about["smoothing"] + ", pruned by entropy"}
        return LanguageModel(self.lexicon, prune(self.table, threshold, size, threads), about)

    def restricted(self, words: Iterable[str], *, threads: int | None = None) -> "LanguageModel":
        """Only the n-grams of these words, with their scores unchanged, as KenLM's filter gives."""
        table, kept = self.table, np.zeros(len(self.vocabulary), bool)
        kept[self.lexicon.ids([*SPECIALS, *map(self.lexicon.normalise, words)])] = True
        lexicon, trie = self.lexicon.keep(kept), table.trie.keep(table.trie.within(kept), threads)
        about = self.about | {"smoothing": self.about["smoothing"] + ", cut down to a vocabulary"}
        return LanguageModel(
            lexicon, NgramTable(trie, lexicon.possible(), None, table.rule, table.penalty), about
        )

    def compact(self, *, threads: int | None = None) -> "LanguageModel":
        """A quantised, bit-packed copy with no counts, which is queried in place once saved."""
        check_rule(self.table.rule, self.order)
        packed = PackedTable.of(self.lexicon, self.table, threads)
        return LanguageModel(packed.lexicon, packed, self.about | {"compact": True})

    def unpacked(self) -> "LanguageModel":
        """A compact model in firth's usual form, which is larger and quicker."""
        return LanguageModel(
            self.lexicon, self.table, {k: v for k, v in self.about.items() if k != "compact"}
        )

    def info(self) -> Info:
        """The n-grams and discounts of each order, the tokenizer, and how it was trained."""
        packed = self.scorer if isinstance(self.scorer, PackedTable) else None
        evidence, about = None if packed else self.table.evidence, self.about
        orders: Table[OrderInfo] = Table()
        for n, size in enumerate((packed or self.table).sizes, 1):
            discount = evidence[n - 1].discount if evidence else None
            amounts = tuple(discount.subtract) if discount and any(discount.subtract) else None
            note = "defaults: too few rare n-grams" if discount and not discount.estimated else None
            orders.append(OrderInfo(n, size, amounts, note))
        parameters = "".join(f", {k} = {v:g}" for k, v in about.get("parameters", {}).items())
        return Info(
            orders,
            self.order,
            about["smoothing"] + parameters + ", compact" * ("compact" in about),
            str(self.tokenizer),
            len(self.vocabulary),
            about.get("sentences"),
            about.get("tokens"),
            tuple(about.get("prune", ())),
            tuple(about.get("weights", ())),
            "as in nltk.lm" if self.lexicon.nltk else "on" if any(self.lexicon.markers) else "off",
            evidence is not None,
            len(packed.binary.data)
            if packed
            else sum(a.nbytes for a in self.contents().arrays.values()),
        )

    def save(self, path: PathLike, *, threads: int | None = None) -> None:
        """Write one file: ARPA if the name ends in .arpa or .arpa.gz, else firth's own format."""
        rule = "back-off" if isinstance(self.scorer, PackedTable) else self.table.rule
        check_model_output(path, self._sources, rule, self.order)
        if writes_arpa(path):
            write_arpa(path, self.lexicon, self.table, threads)
        else:
            self._origin = modelfile.write(path, self.contents())

    @classmethod
    def from_contents(
        cls, contents: Contents, tokenizer: Splitter | None = None
    ) -> "LanguageModel":
        """The model that a file holds. See `firth.load`."""
        about = dict(contents.settings["about"])
        if "trie" in contents.arrays:
            packed = PackedTable.from_contents(contents, tokenizer)
            model = cls(packed.lexicon, packed, about)
        else:
            lexicon = Lexicon.from_contents(contents, tokenizer)
            model = cls(lexicon, NgramTable.from_contents(contents, lexicon.possible()), about)
        model._origin = contents.origin
        return model

    @classmethod
    def from_binary(cls, binary: Binary, tokenizer: Splitter | None = None) -> "LanguageModel":
        """The model of a KenLM binary, which is queried in place. See `firth.load`."""
        packed = PackedTable(binary)
        if tokenizer:
            packed.lexicon = replace(packed.lexicon, tokenizer=Tokenizer(custom=tokenizer))
        return cls(packed.lexicon, packed, {"smoothing": "read from a KenLM binary"})

    def contents(self) -> Contents:
        """The model taken apart, as its file holds it."""
        if isinstance(self.scorer, PackedTable) and "compact" in self.about:
            return self.scorer.contents(self.about)
        settings = {
            "text": self.lexicon.settings(),
            "ngrams": self.table.settings(),
            "about": self.about,
        }
        return Contents(KIND, settings, self.lexicon.arrays() | self.table.arrays())

    def _markers(self, bos: bool, eos: bool) -> Markers:
        before, after = self.lexicon.markers
        return Markers(before if bos else 0, after if eos else 0)

    def __contains__(self, word: str) -> bool:
        token = self.lexicon.normalise(word)
        return token != SPECIALS[UNKNOWN] and token in self.vocabulary

    def __reduce__(self) -> Any:
        """A model travels as its path while its file is unchanged, and otherwise whole."""
        if self._origin and self._origin.unchanged():
            return _reopen, (self._origin, self.tokenizer.given_function)
        if isinstance(self.scorer, NgramTable):
            return LanguageModel.from_contents, (self.contents(), self.tokenizer.given_function)
        return LanguageModel, (self.lexicon, self.scorer, self.about)

    def __repr__(self) -> str:
        return (
            f"<LanguageModel: order {self.order}, {self.about['smoothing']}, "
            f"vocabulary {len(self.vocabulary):,}>"
        )


def split_options(order: int, options: TrainingOptions) -> tuple[Recipe, TextOptions]:
    """Check the keywords of training, and set apart those that say how to split text."""
    for name in options:
        one_of("A keyword", name, TrainingOptions.__annotations__)
    own = {name: value for name, value in options.items() if name in Options.__annotations__}
    rest = {name: value for name, value in options.items() if name not in own}
    return Recipe.of(order, **cast(Options, own)), cast(TextOptions, rest)


def _reopen(origin: Origin, tokenizer: Splitter | None) -> Any:
    try:
        contents = modelfile.read(origin.path)
        if contents.origin != origin:
            raise InputError(
                f"{origin.path} has been replaced by another model since this one was sent. "
                "Load it again, or save each model under a name of its own."
            )
    except FirthError as error:
        from multiprocessing import parent_process

        if parent_process() is None:
            raise
        return _Unavailable(error)
    return LanguageModel.from_contents(contents, tokenizer)


@dataclass(frozen=True)
class _Unavailable:
    """Fails on first use. A Pool waits for ever for a worker that fails while unpickling."""

    error: FirthError

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("__") else self.error
