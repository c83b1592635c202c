"""Training skip-gram with negative sampling, CBOW and fastText."""

import numpy as np

from firth._core.arrays import Array, Floats, Ids, Offsets, cut, offsets_of
from firth._core.memory import require_memory
from firth._core.simd import LANES, padded_rows
from firth._core.threads import run
from firth.text.vocabulary import encode
from firth.vectors import steps
from firth.vectors.settings import PREDICTIVE, Settings
from firth.vectors.subwords import Subwords, ngram_buckets
from firth.vectors.trained import OnEpoch, Trained, random_rows, require_finite
from firth.vectors.windows import Material, walk

_TASK = 10_000  # tokens; a longer sentence is trained on in pieces of this size
_LOSS_SAMPLE = 50_000  # positions in an epoch at which the loss is measured
_FINAL_RATE = 0.004  # as a share of the first


def train(
    material: Material,
    settings: Settings,
    earlier: Trained | None,
    on_epoch: OnEpoch,
    threads: int | None,
) -> Trained:
    """Threads share the matrices without locks, so only one thread repeats exactly."""
    random, words, dim = np.random.default_rng(settings.seed), len(material.words), settings.dim
    parts, rows, used = _parts(material.words, settings, earlier)
    require_memory(
        8 * (dim + LANES) * (2 * words + len(used)),
        "Training",
        "Lower dim or buckets, or raise min_count.",
    )
    inputs, outputs = random_rows(words + len(used), dim, 1 / dim, random), padded_rows(words, dim)
    if earlier:
        _resume(material.words, earlier, inputs[:, :dim], outputs[:, :dim], used)
    size = inputs.strides[0]
    places = inputs.ctypes.data + size * rows, outputs.ctypes.data + size * np.arange(words)
    offsets = _bounded(material.corpus.offsets)
    tasks = cut(offsets, min(_TASK, int(offsets[-1]) // 16 + 1))
    keep, longest = _keep_chances(material.counts, settings.sample), 2 * _TASK + 4
    noise = _noise(material.counts, longest * settings.negative, random)
    every = 1 + int(material.counts @ keep) // _LOSS_SAMPLE

    def task(job: tuple[tuple[int, int], float, int]) -> Floats:
        (first, last), done, seed = job
        windows = walk(material, offsets[first : last + 1], settings.window, keep, seed)
        start = seed % (len(noise) - longest * settings.negative)
        drawn = noise[start : start + (len(windows.words) + 4) * settings.negative]
        rate = settings.learning_rate * (1 - done * (1 - _FINAL_RATE))
        reach, loss = 2 * settings.window + 2, np.zeros(2)
        scratch = (
            padded_rows(2 * reach, dim),
            np.empty(reach + steps.GROUP, np.int64),
            padded_rows(reach + 4, LANES),
        )
        steps.train(
            *(PREDICTIVE.index(settings.method), *windows, *places, size, parts, settings.window),
            *(drawn, settings.negative, rate, *scratch, every, loss),
        )
        return loss

    losses = []
    for epoch in range(settings.epochs):
        order = [tasks[i] for i in random.permutation(len(tasks))]
        done = (epoch + np.arange(len(tasks)) / len(tasks)) / settings.epochs
        jobs = list(
            zip(order, done.tolist(), random.integers(2**62, size=len(tasks)).tolist(), strict=True)
        )
        loss, predictions = np.sum(
            run(f"Epoch {epoch + 1} of {settings.epochs}", task, jobs, threads), axis=0
        )
        losses.append(float(loss / max(predictions, 1)))
        require_finite(losses[-1], outputs, epoch + 1)
        on_epoch(epoch + 1, settings.epochs, losses[-1])
    matrix, subwords = inputs[:words, :dim].copy(), None
    if settings.method == "fasttext":
        sums, counts = Subwords(
            settings.min_n, settings.max_n, settings.buckets, inputs[words:, :dim], used
        ).sums(list(map(encode, material.words)))
        matrix = (matrix + sums) / (counts[:, None] + 1).astype(np.float32)
        table = inputs[words:, :dim].clip(-6e4, 6e4).astype(np.float16)  # serves only unseen words
        subwords = Subwords(settings.min_n, settings.max_n, settings.buckets, table, used)
    return Trained(matrix, {"outputs": outputs[:, :dim].copy()}, subwords, tuple(losses))


def _parts(
    words: list[str], settings: Settings, earlier: Trained | None
) -> tuple[Offsets, Offsets, Ids]:
    """Where each word's input rows are listed; that list; and the buckets that have a row."""
    own = np.arange(len(words))
    if settings.method != "fasttext":
        return np.arange(len(words) + 1), own, np.zeros(0, np.int32)
    starts, buckets = ngram_buckets(
        list(map(encode, words)), settings.min_n, settings.max_n, settings.buckets
    )
    used, rows = np.unique(buckets, return_inverse=True)
    return offsets_of(np.diff(starts) + 1), np.insert(len(words) + rows, starts[:-1], own), used


def _resume(words: list[str], earlier: Trained, inputs: Array, outputs: Array, used: Ids) -> None:
    old = len(earlier.matrix)
    inputs[:old], outputs[:old] = earlier.matrix, earlier.state["outputs"]
    if earlier.subwords and earlier.subwords.used is not None:
        inputs[len(words) + np.searchsorted(used, earlier.subwords.used)] = earlier.subwords.table
        sums, counts = earlier.subwords.sums(list(map(encode, words[:old])))
        inputs[:old] = earlier.matrix * (counts[:, None] + 1) - sums


def _bounded(offsets: Offsets) -> Offsets:
    """The same sentences, with the very long ones cut."""
    long = np.flatnonzero(np.diff(offsets) > _TASK)
    cuts = [np.arange(offsets[i], offsets[i + 1], _TASK) for i in long]
    return np.sort(np.concatenate([offsets, *cuts])) if cuts else offsets


def _keep_chances(counts: Offsets, sample: float) -> Floats:
    """word2vec's subsampling: a word with the share f is kept with probability √(t/f) + t/f."""
    ratio = (sample or 1) * counts.sum() / np.maximum(counts, 1)
    return np.asarray(np.minimum(np.sqrt(ratio) + ratio, 1))


def _noise(counts: Offsets, least: int, random: np.random.Generator) -> Ids:
    """Words in random order, each in proportion to its count to the power 0.75."""
    size = max(4 * least, min(64 * len(counts), 1 << 26))
    shares = np.cumsum(counts**0.75)
    times = np.diff(np.ceil(shares / shares[-1] * size).astype(np.int64), prepend=0)
    words = np.repeat(np.arange(len(counts), dtype=np.int32), times)
    random.shuffle(words)
    return words
