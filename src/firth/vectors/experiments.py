"""Experiments that train many times: stability, and the study of similarity distributions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple, Unpack

import numpy as np

from firth._core.arrays import Offsets, cut
from firth._core.errors import InputError, whole_number
from firth._core.progress import quiet
from firth._core.results import Record, Table
from firth._core.threads import run
from firth.text.corpus import Corpus, Text, as_corpus
from firth.text.tokenizer import TextOptions
from firth.vectors.model import TrainingOptions, Vectors, read_corpus
from firth.vectors.nearest import dense
from firth.vectors.settings import PREDICTIVE, Options, checked
from firth.vectors.windows import Material

STUDIED = ("sgns", "fasttext", "glove", "ppmi", "random")

_ENOUGH_DOCUMENTS = 5  # with fewer, too many samples would be alike
_PASSAGE = 500  # tokens


class StableNeighbour(NamedTuple):
    """The mean cosine, its 95% interval, and the share of runs with it in the top k."""

    word: str
    neighbour: str
    similarity: float
    low: float
    high: float
    in_top_k: float


@dataclass(frozen=True, repr=False)
class Stability(Record):
    neighbours: Table[StableNeighbour]
    runs: int
    resampled: str


class Cell(NamedTuple):
    corpus: str
    settings: str
    method: str
    min_count: int
    mean: float
    variance: float
    skewness: float
    modes: tuple[float, ...]
    verdict: str


@dataclass(frozen=True, repr=False)
class Study(Record):
    """`histograms` has one entry for each cell."""

    cells: Table[Cell]
    histograms: list[list[float]] = field(repr=False)


def stability(
    text: Text,
    words: str | Sequence[str],
    method: str = "sgns",
    *,
    runs: int = 20,
    topn: int = 10,
    threads: int | None = None,
    **options: Unpack[TrainingOptions],
) -> Stability:
    """Retrain on bootstrap samples, and see which neighbours stay (Antoniak and Mimno, 2018)."""
    runs, topn = whole_number("runs", runs, 2, 1000), whole_number("topn", topn, 1)
    corpus, settings = read_corpus(text, method, options, threads)
    whole = Material.of(corpus, settings.min_count)
    lookup = Vectors(whole.words, np.ones((len(whole.words), 1)), tokenizer=corpus.tokenizer)
    asked = [lookup.get_index(word) for word in ([words] if isinstance(words, str) else words)]
    bounds, what = _units(corpus)

    def retrain(number: int) -> np.ndarray:
        chosen = np.random.default_rng([settings.seed, number]).integers(
            len(bounds) - 1, size=len(bounds) - 1
        )
        sample = corpus.repeated(
            np.concatenate([np.arange(bounds[i], bounds[i + 1]) for i in chosen])
        )
        material = Material.of(sample, len(sample.ids) + 1, whole.words)
        with quiet():
            units = Vectors.of(
                material, replace(settings, seed=settings.seed + number), None, None, 1
            ).get_normed_vectors()
        cosines = dense(units[asked] @ units.T)
        cosines[:, material.counts == 0] = cosines[material.counts[asked] == 0] = np.nan
        cosines[np.arange(len(asked)), asked] = np.nan
        return cosines

    found: Table[StableNeighbour] = Table()
    for row, cosines in zip(
        asked, np.stack(run("Retraining", retrain, range(runs), threads), axis=1), strict=True
    ):
        cosines = cosines[~np.isnan(cosines).all(axis=1)]  # the runs that had the word
        tops = np.argsort(-cosines, axis=1)[:, :topn]
        times = np.bincount(
            tops[~np.isnan(np.take_along_axis(cosines, tops, 1))], minlength=len(whole.words)
        )
        seen = np.flatnonzero(times)
        for other in seen[np.lexsort((-np.nanmean(cosines[:, seen], axis=0), -times[seen]))[:topn]]:
            figures = (
                np.nanmean(cosines[:, other]),
                *np.nanpercentile(cosines[:, other], [2.5, 97.5]),
                times[other] / runs,
            )
            found.append(
                StableNeighbour(whole.words[row], whole.words[other], *map(float, figures))
            )
    return Stability(found, runs, f"{len(bounds) - 1:,} {what}")


def _units(corpus: Corpus) -> tuple[Offsets, str]:
    """The first sentence of each part that is drawn whole, and what the parts are."""
    documents = np.unique(corpus.document_offsets)
    if len(documents) > _ENOUGH_DOCUMENTS:
        return documents, "documents"
    passages = cut(corpus.offsets, min(_PASSAGE, len(corpus.ids) // 20 + 1))
    if len(passages) < _ENOUGH_DOCUMENTS:
        raise InputError("The text has too few sentences to draw samples from. Give more.")
    return np.array([*(first for first, _ in passages), len(corpus)]), "passages"


def study(
    corpora: Mapping[str, Text],
    *,
    methods: Sequence[str] = STUDIED,
    min_counts: Sequence[int] = (1, 5, 10),
    dim: int = 100,
    window: int = 5,
    seed: int = 0,
    threads: int | None = None,
    **options: Unpack[TextOptions],
) -> Study:
    """The distribution of cosines for each corpus, method and minimum count (after Culy, 2018).

    Each is trained with the classic settings of word2vec and GloVe, and with firth's.
    """
    common = Options(dim=dim, window=window, seed=seed)
    for method, least in product(methods, min_counts):
        checked(method, {**common, "min_count": least})
    texts = {name: as_corpus(text, threads, **options) for name, text in corpora.items()}

    def measure(job: tuple[str, str, str, int]) -> tuple[Cell, list[float]]:
        name, settings, method, least = job
        classic = (
            Options(epochs=5, sample=1e-3, learning_rate=0.025)
            if method in PREDICTIVE
            else Options(epochs=15)
        )
        given: Options = {
            **common,
            **(classic if settings == "classic" else {}),
            "min_count": least,
        }
        with quiet():
            found = Vectors.train(texts[name], method, threads=1, **given).diagnose()
        return Cell(*job, *found.cosines[0][1:], found.verdict), found.histograms["all words"]

    results = run(
        "Training",
        measure,
        list(product(texts, ("classic", "firth"), methods, min_counts)),
        threads,
    )
    return Study(Table(cell for cell, _ in results), [histogram for _, histogram in results])
