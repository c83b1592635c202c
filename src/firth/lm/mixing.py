"""Linear mixing of models into one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from firth._core.arrays import Array, Floats, Ids
from firth._core.errors import InputError
from firth._core.threads import in_order, run
from firth.lm.building import TrieBuilder, blank_records, score_ngrams
from firth.lm.evaluation import ids_for, score_ids
from firth.lm.lexicon import Lexicon
from firth.lm.model import LanguageModel
from firth.lm.renormalising import renormalise, require_back_off, without_first_word
from firth.lm.smoothing import suffix_links
from firth.lm.table import NgramTable
from firth.lm.trie import Trie
from firth.text.corpus import Corpus, Text, split_as
from firth.text.vocabulary import START, UNKNOWN, Spellings, VocabularyBuilder


def mix(
    models: Sequence[LanguageModel],
    held_out: "Text | None" = None,
    *,
    weights: Sequence[float] | None = None,
    threads: int | None = None,
) -> LanguageModel:
    """One model that lists every n-gram of the given ones, with their weighted mean probability.

    The weights are those that best predict `held_out`, or are given. They end in `info()`.
    """
    check_alike(models)
    if (held_out is None) == (weights is None):
        raise InputError("Give either held-out text to fit the weights on, or the weights.")
    lexicon = _joint_lexicon([model.lexicon for model in models])
    everything = lexicon.vocabulary.packed(np.arange(len(lexicon.vocabulary)))
    own_ids = [model.vocabulary.find(everything) for model in models]
    if held_out is not None:
        shares = _fit(lexicon, models, own_ids, split_as(lexicon.tokenizer, held_out, threads))
    else:
        shares = np.array(weights, np.float64)
        if shares.shape != (len(models),) or not (shares.min() > 0 and shares.sum() < np.inf):
            raise InputError(f"The weights are {weights}. Give {len(models)} numbers above 0.")
        shares /= shares.sum()
    trie = _union(lexicon, models, threads)
    links = suffix_links(trie, threads)
    for model, ids, share in zip(models, own_ids, shares, strict=True):
        _add_part(trie, links, model.table, ids, share, threads)
    with np.errstate(divide="ignore"):
        for level in trie.levels:
            level.log_probabilities[:] = np.log10(np.minimum(level.log_probabilities, 1))
    table = NgramTable(trie, lexicon.possible())
    if not table.possible[START]:
        trie[1].log_probabilities[START] = 0
    renormalise(table, threads, links)
    return LanguageModel(lexicon, table, {"smoothing": "mixture", "weights": shares.tolist()})


def check_alike(models: Sequence[LanguageModel], names: Sequence[str] = ()) -> None:
    """Refuse models that do not give probabilities to the same things."""
    if len(models) < 2 or not all(isinstance(model, LanguageModel) for model in models):
        raise InputError("Mixing needs two or more models. Open each with firth.load.")
    names = names or [f"model {number}" for number in range(1, len(models) + 1)]
    first = models[0].lexicon
    for name, model in zip(names, models, strict=True):
        require_back_off(model.table, f"mix {name},")
        other = model.lexicon
        if replace(other.tokenizer, lines=True) != replace(first.tokenizer, lines=True):
            raise InputError(
                f"{names[0]} and {name} have different tokenizers ({first.tokenizer}; "
                f"{other.tokenizer}). Train them with the same options for text."
            )
        if (other.markers, other.nltk) != (first.markers, first.nltk):
            raise InputError(f"{names[0]} and {name} mark sentences differently. Train them alike.")


def _joint_lexicon(parts: Sequence[Lexicon]) -> Lexicon:
    builder, forms = VocabularyBuilder(), dict[str, str]()
    for part in reversed(parts):
        size = len(part.vocabulary)
        builder.add_missing(part.vocabulary.packed(np.arange(size)), np.full(size, -1, np.int32))
        if part.casing:
            forms.update(zip(part.vocabulary, part.casing, strict=True))
    vocabulary = builder.snapshot().shuffled(np.ones(len(builder), bool))
    casing = Spellings.of(forms.get(word, word) for word in vocabulary) if forms else None
    return replace(parts[0], vocabulary=vocabulary, casing=casing)


def _fit(
    lexicon: Lexicon, models: Sequence[LanguageModel], own_ids: list[Ids], corpus: Corpus
) -> Floats:
    """Expectation-maximisation. A word that only other models know has no probability in one."""
    corpus.require_words()
    joint = np.maximum(ids_for(lexicon, corpus), UNKNOWN)[corpus.ids]
    stream = score_ids(models[0].scorer, np.zeros_like(joint), corpus.offsets, lexicon.markers)
    rows = []
    for model, ids in zip(models, own_ids, strict=True):
        scores = score_ids(model.scorer, ids[joint], corpus.offsets, lexicon.markers).scores
        scores[np.flatnonzero(stream.stream.ids == UNKNOWN)[ids[joint] < 0]] = -np.inf
        rows.append(10 ** scores[stream.predicted])
    times: Array = np.ones(len(corpus)) if corpus.weights is None else corpus.weights
    times = np.repeat(times, np.diff(stream.stream.offsets))[stream.predicted]
    chances = np.array(rows)
    # Words that no model knows say nothing of which is better, only of whose vocabulary is small.
    strangers = np.flatnonzero(stream.stream.ids[stream.predicted] == UNKNOWN)[joint == UNKNOWN]
    times[strangers] = 0
    useful = chances.any(axis=0) & (times > 0)
    chances, times = chances[:, useful], times[useful] / times[useful].sum()
    shares = np.full(len(models), 1 / len(models))
    for _ in range(500 if useful.any() else 0):
        shares, before = shares * (chances @ (times / (shares @ chances))), shares
        if np.abs(shares - before).max() < 1e-6:
            break
    shares = np.maximum(shares, 1e-6)  # at 0, a part's own words would be impossible
    return np.asarray(shares / shares.sum())


def _union(lexicon: Lexicon, models: Sequence[LanguageModel], threads: int | None) -> Trie:
    order = max(model.order for model in models)
    builder = TrieBuilder(order, len(lexicon.vocabulary), threads)
    tries = [model.table.trie for model in models]
    words = [
        lexicon.vocabulary.find(m.vocabulary.packed(np.arange(len(m.vocabulary)))) for m in models
    ]
    places: list[Array] = list(words)  # where each part's n-grams of the last order are

    def successors(part: int, n: int, contexts: tuple[int, int]) -> tuple[Array, Array]:
        shard = tries[part].shard(n, contexts)
        return places[part][shard.owners()], words[part][tries[part][n].words[shard.ngrams]]

    def listed(part: int, n: int) -> tuple[Array, Array]:
        pieces = in_order(partial(successors, part, n), tries[part].shards(n), threads)
        contexts, last = zip((words[part][:0], words[part][:0]), *pieces, strict=True)
        return np.concatenate(contexts), np.concatenate(last)

    for n in range(2, order + 1):
        parts = {part: listed(part, n) for part, trie in enumerate(tries) if n <= trie.order}
        contexts, last = map(np.concatenate, zip(*parts.values(), strict=True))
        builder.add(contexts, blank_records(last))
        for part in parts if n < order else ():
            places[part] = builder.trie.find(n, *parts[part])
    return builder.trie


def _add_part(
    trie: Trie, links: list[Array], part: NgramTable, ids: Ids, share: float, threads: int | None
) -> None:
    """Add a part's weighted probability of every n-gram, by its own back-off rule, to the trie's.

    Each order's scores follow from those of the order below, with one search for each n-gram.
    """
    known, ids = ids >= 0, np.maximum(ids, UNKNOWN)
    places: Array = ids
    scores = part.trie[1].log_probabilities[ids]
    trie[1].log_probabilities[:] += share * known * 10.0 ** scores.astype(np.float64)

    def task(n: int, contexts: tuple[int, int]) -> None:
        shard = trie.shard(n, contexts)
        words = trie[n].words[shard.ngrams]
        values = without_first_word(
            trie, n, contexts, links[n - 1], scores, lambda rows: score_ngrams(part, ids[rows])
        )
        if n <= part.order:
            parents = places[shard.owners()]
            found = next_places[shard.ngrams] = part.trie.find(n, parents, ids[words])
            values[parents >= 0] += part.trie[n - 1].backoffs[parents[parents >= 0]]
            values[found >= 0] = part.trie[n].log_probabilities[found[found >= 0]]
        next_scores[shard.ngrams] = values
        trie[n].log_probabilities[shard.ngrams] += (
            share * known[words] * np.exp(values * np.log(10))
        )

    for n in range(2, trie.order + 1):
        next_places, next_scores = (
            np.empty(trie[n].size, np.int64),
            np.empty(trie[n].size, np.float32),
        )
        run(f"Mixing {n}-grams", partial(task, n), trie.shards(n), threads)
        places, scores = next_places, next_scores
