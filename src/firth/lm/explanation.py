"""Why a sentence has its probability: the chain rule, and each order's arithmetic."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Ids
from firth._core.results import Record, Table
from firth.lm.building import score_ngrams
from firth.lm.evaluation import perplexity, score_ids, spelt
from firth.lm.lexicon import Lexicon, Sentence
from firth.lm.stream import STOP
from firth.lm.table import NgramTable


class Factor(NamedTuple):
    """One term of the chain rule, and its surprise."""

    word: str
    context: str
    probability: float
    bits: float
    unknown: bool


class Step(NamedTuple):
    """One order's part in a factor: probability = own + weight * lower.

    count: how often the n-gram occurred. used: the count that the estimator takes, which
    Kneser-Ney replaces by the number of distinct words before it. own = (used - discount) / total.
    lower: the next step's probability, or after the 1-gram the even share of every word.
    """

    position: int
    ngram: str
    count: int | None  # type: ignore[assignment]
    used: int | None
    discount: float | None
    total: float | None
    own: float
    weight: float | None
    lower: float | None
    probability: float


@dataclass(frozen=True, repr=False)
class Explanation(Record):
    """`words` multiply to `probability`. `steps` derive each, from its longest n-gram down."""

    words: Table[Factor]
    steps: Table[Step]
    each_step: str
    probability: float
    log10_probability: float
    bits: float
    perplexity: float


def explain(lexicon: Lexicon, table: NgramTable, sentence: Sentence) -> Explanation:
    """Take a sentence's score apart."""
    text = lexicon.encode([sentence])
    scored = score_ids(table, text.ids, text.offsets, lexicon.markers)
    words: Table[Factor] = Table()
    steps: Table[Step] = Table()
    for at, word in zip(np.flatnonzero(scored.predicted), spelt(text, scored), strict=True):
        ngram = scored.stream.ids[max(at + 1 - table.order, 0) : at + 1]
        ngram = ngram[np.flatnonzero(ngram == STOP).max(initial=-1) + 1 :]
        score, context = (
            float(scored.scores[at]),
            " ".join(lexicon.vocabulary.spell(ngram[:-1].tolist())),
        )
        words.append(Factor(word, context, 10**score, 0 - score * math.log2(10), not ngram[-1]))
        steps += _steps(lexicon, table, ngram, len(words))
    total = float(scored.scores.sum())
    formula = "probability = own + weight × lower"
    if any(step.total is not None for step in steps):
        formula += ", and own = (used − discount) / total"
    bits = 0 - total * math.log2(10)
    return Explanation(words, steps, formula, 10**total, total, bits, perplexity(total, len(words)))


def _steps(lexicon: Lexicon, table: NgramTable, ngram: Ids, position: int) -> Iterator[Step]:
    even = 1 / int(table.possible.sum())
    for start in range(len(ngram)):
        ids = ngram[start:]
        n, chance = len(ids), _probability(table, ids)
        index = int(table.trie.locate(ids[None])[0])
        count, used, discount, total, own = _own_share(table, ids, index, chance)
        last = n == 1 or table.rule == "uniform"
        lower = even if last else _probability(table, ids[1:])
        if n == 1:
            weight = max(chance - own, 0) / lower if chance > own * (1 + 2e-6) else 0.0
        elif (context := table.trie.locate(ids[None, :-1])[0]) >= 0:
            weight = 10 ** float(table.trie[n - 1].backoffs[context])
        else:
            weight = 10**table.penalty / (even if last else 1)
        ends = not weight or (
            own > 0 and chance <= own * (1 + 2e-6) and table.rule != "interpolate"
        )
        ends |= index >= 0 and total is None
        name = " ".join(lexicon.vocabulary.spell(ids.tolist()))
        rest: tuple[float | None, float | None] = (None, None) if ends else (weight, lower)
        yield Step(position, name, count, used, discount, total, own, *rest, chance)
        if ends or last:
            return


def _probability(table: NgramTable, ids: Ids) -> float:
    return float(10 ** score_ngrams(table, ids[None])[0])


def _own_share(
    table: NgramTable, ids: Ids, index: int, chance: float
) -> tuple[int | None, int | None, float | None, float | None, float]:
    """The count, used count, discount, total and own share, as far as the model has them."""
    n, at = len(ids), np.array([index])
    evidence = table.evidence[n - 1] if table.evidence else None
    count = int(evidence.raw.at(at)[0]) if evidence else None
    if not evidence or not (discount := evidence.discount):
        return count, None, None, None, chance if index >= 0 else 0.0
    counts = evidence.adjusted or evidence.raw
    around = counts.between(table.trie.successors(ids[:-1]))
    around = around[table.possible] if n == 1 else around
    context = table.trie.locate(ids[None, :-1]) if n > 1 else np.zeros(1, np.int64)
    pruned = int(evidence.pruned.at(context)[0]) if evidence.pruned else 0
    total = float(around.sum() + discount.reserve_per_word * np.count_nonzero(around) + pruned)
    if table.rule == "back-off" and total == around.sum() > 0 and not discount.reserve:
        undiscounted = not any(map(discount.taken_from, np.unique(around).tolist()))
        leaves_some = (
            table.trie[n - 1].backoffs[context[0]] > -np.inf if n > 1 else not around.all()
        )
        total += bool(undiscounted and leaves_some)
    total += discount.reserve
    used = int(counts.at(at)[0])
    taken = discount.taken_from(used)
    return count, used, taken, total, (used - taken) / total if total else 0.0
