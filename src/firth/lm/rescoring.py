"""Reranking n-best lists with a language model, and measuring the gain."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Floats, offsets_of
from firth._core.errors import InputError, one_of
from firth._core.files import PathLike
from firth._core.results import Record, Table
from firth.lm.evaluation import score_ids, unknown_in
from firth.lm.model import LanguageModel
from firth.lm.nbest import NBest
from firth.text.vocabulary import UNKNOWN

FEATURES = ("lm", "words", "unknown", "old_lm")

_FLOOR = -99.0  # stands in for log 0, which no weight could scale


class Outcome(NamedTuple):
    """The metric in percent: for the first choices, the new ones, and the best on the lists."""

    set: str
    lists: int
    before: float
    after: float
    oracle: float


@dataclass(frozen=True, repr=False)
class Rescoring(Record):
    """`best` maps each id to its chosen text."""

    results: Table[Outcome]
    metric: str
    weights: dict[str, float]
    case: str | None
    changed: int
    best: dict[str, str] = field(repr=False)


class _Grid:
    """An n-best set as arrays with a row for each list; short lists are filled with -inf."""

    def __init__(self, model: LanguageModel, nbest: NBest, case: Callable[[str], str]) -> None:
        one_of("metric", nbest.metric, ("wer", "bleu"))
        if not (nbest.lists and all(nbest.lists.values())):
            raise InputError("An n-best list is empty. Give each at least one hypothesis.")
        self.nbest, sizes = nbest, np.array(list(map(len, nbest.lists.values())))
        texts, scores, old_lm = zip(*itertools.chain(*nbest.lists.values()), strict=True)
        text = model.lexicon.encode(list(map(case, texts)))
        unknown_in(text).report(model.lexicon)
        scored = score_ids(model.scorer, text.ids, text.offsets, model.lexicon.markers)
        starts = scored.stream.offsets[offsets_of(text.sentences)[:-1]]
        unknown = scored.stream.ids == UNKNOWN
        # Whatever a model gives <unk> is arbitrary, so the price of an unknown word is tuned.
        known = np.add.reduceat(np.where(unknown, 0, np.maximum(scored.scores, _FLOOR)), starts)
        columns = (
            known,
            [len(t.split()) for t in texts],
            np.add.reduceat(unknown, starts, dtype=int),
            old_lm,
        )
        self._filled = np.arange(sizes.max()) < sizes[:, None]
        self.scores = self._spread(np.array(scores, float), -np.inf)
        self.features = self._spread(np.array(columns, float).T, 0)
        self.statistics = self._spread(_statistics(nbest), 0) if nbest.references else None

    def _spread(self, values: Array, blank: float) -> Floats:
        grid = np.full((*self._filled.shape, *values.shape[1:]), blank, float)
        grid[self._filled] = values
        return grid

    def choose(self, weights: Floats) -> Array:
        return np.asarray((self.scores + self.features @ weights).argmax(axis=1))

    def loss(self, choices: Array) -> float:
        """Word error rate, or minus BLEU."""
        assert self.statistics is not None
        return _loss(self.statistics[np.arange(len(choices)), choices].sum(axis=0))

    def oracle(self) -> Array:
        """The best choices. For BLEU, which is not a sum over sentences, a local optimum."""
        assert self.statistics is not None
        if self.nbest.metric == "wer":
            return np.asarray(
                np.where(self._filled, self.statistics[..., 0], np.inf).argmin(axis=1)
            )
        choices = np.zeros(len(self.scores), np.int64)
        totals = self.statistics[:, 0].sum(axis=0)
        for _, row in itertools.product(range(2), range(len(choices))):
            options = (
                totals
                - self.statistics[row, choices[row]]
                + self.statistics[row, self._filled[row]]
            )
            choices[row] = np.argmin(list(map(_loss, options)))
            totals = options[choices[row]]
        return choices

    def outcome(self, name: str, weights: Floats) -> Outcome:
        choices = np.zeros(len(self.scores), np.int64), self.choose(weights), self.oracle()
        return Outcome(name, len(self.scores), *(abs(self.loss(chosen)) for chosen in choices))


def rescore(
    model: LanguageModel,
    nbest: NBest | PathLike,
    *,
    dev: NBest | PathLike | None = None,
    weights: Mapping[str, float] | None = None,
) -> Rescoring:
    """Choose from each list by the system's score plus weighted features, tuned on `dev` or given.

    The features are "lm", the log10 probability of the known words; "words" and "unknown", their
    numbers; and "old_lm", minus Kaldi's graph cost.
    """
    if (dev is None) == (weights is None):
        raise InputError(
            "Give either a development set with references to tune the weights on (--dev), "
            "or the weights (--weight lm=0.5)."
        )
    test = nbest if isinstance(nbest, NBest) else NBest.read(nbest)
    case_name, case = _matching_case(model, test)
    grids = {"test": _Grid(model, test, case)}
    if dev is None:
        given = {
            "old_lm": 1.0,
            **{one_of("A weight", k, FEATURES): v for k, v in (weights or {}).items()},
        }
        given.setdefault(
            "unknown", given.get("lm", 0) * np.log10(model.prob("<unk>") or 10**_FLOOR)
        )
        vector = np.array([given.get(name, 0) for name in FEATURES], float)
        if not np.isfinite(vector).all():
            raise InputError(f"The weights are {weights}. Use finite numbers.")
    else:
        tuning = dev if isinstance(dev, NBest) else NBest.read(dev)
        if not tuning.references:
            raise InputError("The development set has no references. Name them (--dev-reference).")
        grids = {"dev": _Grid(model, tuning, case), **grids}
        vector = _tune(grids["dev"])
    choices = grids["test"].choose(vector)
    used = zip(
        FEATURES,
        vector.tolist(),
        np.count_nonzero(grids["test"].features, axis=(0, 1)).tolist(),
        strict=True,
    )
    return Rescoring(
        Table(grid.outcome(name, vector) for name, grid in grids.items() if grid.nbest.references),
        "word error rate, %" if test.metric == "wer" else "BLEU",
        {name: weight for name, weight, present in used if present or name != "old_lm"},
        case_name,
        int(np.count_nonzero(choices)),
        {key: found[at][0] for (key, found), at in zip(test.lists.items(), choices, strict=True)},
    )


def _matching_case(model: LanguageModel, nbest: NBest) -> tuple[str | None, Callable[[str], str]]:
    """Recognisers write in one case, which need not be the model's."""
    sample = [found[0][0] for found in itertools.islice(nbest.lists.values(), 500) if found]
    cases: dict[str | None, Callable[[str], str]] = {None: str}
    cases |= {"scored in lower case": str.lower, "scored in capitals": str.upper}
    known = {
        name: (model.lexicon.encode([*map(case, sample), ""]).ids >= 0).sum()
        for name, case in cases.items()
    }
    name = max(known, key=lambda name: known[name] * (1.05 if name is None else 1))
    return name, cases[name]


def _tune(grid: _Grid) -> Floats:
    """Search one direction at a time, in ever finer steps, from the best of a coarse grid."""
    spread = [
        _spread_in_lists(grid, values)
        for values in (grid.scores, *grid.features.transpose(2, 0, 1))
    ]
    units = np.array([(spread[0] or 1) / size if size else 0 for size in spread[1:]])
    directions = np.diag(units)
    # A larger weight on the model favours short texts, unless each word is paid for too.
    per_word = grid.features[..., 0].sum() / max(grid.features[..., 1].sum(), 1)
    directions[0, 1:3] = -per_word * units[0], per_word * units[0]

    def loss(weights: Floats) -> float:
        return grid.loss(grid.choose(weights)) if weights[0] >= 0 else np.inf

    sizes = [0, *2.0 ** np.arange(-4, 5)]
    coarse = itertools.product(sizes, sizes if units[3] else [0])
    weights: Floats = min((a * directions[0] + b * directions[3] for a, b in coarse), key=loss)
    reach = max(weights[0] / (units[0] or 1), 0.25)
    for scale, direction in itertools.product((2, 1, 1, 0.5, 0.25), directions[units > 0]):
        steps = np.linspace(-1, 1, 21) * scale * reach
        losses = np.array([loss(weights + step * direction) for step in steps])
        smoothed = np.convolve(
            np.pad(losses, 1, "edge"), [1, 2, 1], "valid"
        )  # prefer a wide valley
        best = np.lexsort((np.abs(steps), smoothed))[0]
        if losses[best] <= losses[10]:
            weights = weights + steps[best] * direction
    return weights


def _spread_in_lists(grid: _Grid, values: Floats) -> float:
    """The typical difference between a hypothesis and the first of its list."""
    gaps = (values - values[:, :1])[np.isfinite(grid.scores)]
    return float(np.sqrt((gaps**2).mean()))


def _statistics(nbest: NBest) -> Array:
    """For each hypothesis, ignoring case: its errors and reference length, or BLEU's counts."""
    references = nbest.references or {}
    if lacking := next((key for key in nbest.lists if key not in references), None):
        raise InputError(f"{lacking} has no reference. Give one for every list.")
    pairs = [
        (h[0].lower(), references[k].lower()) for k, found in nbest.lists.items() for h in found
    ]
    if nbest.metric == "wer":
        from rapidfuzz.distance.Levenshtein import distance

        words = ((text.split(), truth.split()) for text, truth in pairs)
        return np.array([(distance(text, truth), len(truth)) for text, truth in words])
    from sacrebleu.metrics.bleu import BLEU

    bleu = BLEU(effective_order=True, smooth_method="none")
    scores = {pair: bleu.sentence_score(pair[0], [pair[1]]) for pair in set(pairs)}
    return np.array(
        [[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in map(scores.__getitem__, pairs)]
    )


def _loss(totals: Array) -> float:
    if len(totals) == 2:
        return float(100 * totals[0] / max(totals[1], 1))
    from sacrebleu.metrics.bleu import BLEU

    values = totals.astype(int).tolist()
    return -BLEU.compute_bleu(values[2:6], values[6:], values[0], values[1], "exp").score
