"""Choosing the trainer for a method."""

import numpy as np

from firth._core.memory import require_memory
from firth.text.corpus import Corpus
from firth.vectors import glove, predictive
from firth.vectors.settings import PREDICTIVE, Settings
from firth.vectors.trained import OnEpoch, Trained
from firth.vectors.windows import Material

_WORTH_THREADS = 100_000  # tokens; on less, threads mostly wait for each other's rows


def unweighted(corpus: Corpus) -> Corpus:
    """The corpus with each sentence as often as its weight says."""
    corpus.require_words()
    if corpus.weights is None:
        return corpus
    tokens = float(corpus.weights.astype(float) @ np.diff(corpus.offsets))
    require_memory(
        int(24 * tokens), "Repeating the sentences by their weights", "Scale the weights down."
    )
    return corpus.repeated(
        np.random.default_rng(0).permutation(np.repeat(np.arange(len(corpus)), corpus.weights))
    )


def train(
    material: Material,
    settings: Settings,
    earlier: Trained | None,
    on_epoch: OnEpoch | None,
    threads: int | None,
) -> Trained:
    if threads is None and len(material.corpus.ids) < _WORTH_THREADS:
        threads = 1
    if settings.method in (*PREDICTIVE, "glove"):
        trainer = glove if settings.method == "glove" else predictive
        made: Trained = trainer.train(
            material, settings, earlier, on_epoch or (lambda *_: None), threads
        )
        return made
    from firth.vectors import counting  # which imports SciPy

    return counting.train(material, settings, threads)
