import math
import random
from collections import Counter

import numpy as np
import pytest
from conftest import DATA
from twins import random_sentences

import firth
from firth import Corpus, FirthError, Vectors
from firth._core import memory
from firth._core.simd import padded_rows
from firth.vectors import counting, glove, steps
from firth.vectors.settings import METHODS, Settings
from firth.vectors.subwords import ngram_buckets
from firth.vectors.windows import Cooccurrence, Material, walk

TOPICS = [[f"{stem}{end}" for end in "abcdefgh"] for stem in ("cat", "ship", "tree", "rock")]


def topical(count=1500, topics=TOPICS):
    rng = random.Random(0)
    stray = [word for topic in topics for word in topic]  # GloVe learns nothing from zeros
    return [[*rng.choices(rng.choice(topics), k=7), rng.choice(stray)] for _ in range(count)]


def material(seed=0, count=80, words=20, min_count=3):
    sentences = random_sentences(seed, count, words, longest=14)
    return sentences, Material.of(Corpus.from_sentences(sentences), min_count)


def pairs_by_hand(sentences, words, weights):
    rows, counts = {word: row for row, word in enumerate(words)}, Counter()
    for sentence in sentences:
        kept = [rows[word] for word in sentence if word in rows]
        for i, a in enumerate(kept):
            for weight, b in zip(weights, kept[i + 1 :], strict=False):
                counts[a, b] += weight
                counts[b, a] += weight
    matrix = np.zeros((len(words), len(words)))
    matrix[tuple(zip(*counts, strict=True))] = list(counts.values())
    return matrix


@pytest.mark.parametrize("window", [1, 3, 20])
def test_cooccurrences_are_those_of_two_loops(window):
    (sentences, stuff), weights = material(min_count=12), 1 / np.arange(1, window + 1)
    size = len(stuff.words)
    found, matrix = Cooccurrence(stuff, weights).rows(np.arange(size)), np.zeros((size, size))
    matrix[np.repeat(np.arange(size), np.diff(found.starts)), found.columns] = found.values
    np.testing.assert_allclose(matrix, pairs_by_hand(sentences, stuff.words, weights), rtol=1e-6)


def test_subsampling_and_window_radius_have_their_distributions():
    stuff = Material.of(Corpus.from_sentences([["a", "a", "b"] * 20_000]), 1)
    found = walk(stuff, stuff.corpus.offsets, 4, np.array([0.25, 1]), seed=1)
    assert np.bincount(found.words).tolist() == pytest.approx([10_000, 20_000], rel=0.03)
    assert (np.bincount(found.before[9:]) / len(found.before)).tolist() == pytest.approx(
        [0, *[0.25] * 4], abs=0.01
    )


@pytest.mark.parametrize("method", [steps.SKIP_GRAM, steps.CBOW, steps.FASTTEXT])
@pytest.mark.parametrize(("dim", "negative"), [(16, 5), (37, 2), (100, 13)])
def test_the_gradient_steps_are_their_twins(method, dim, negative):
    stuff, rng, window, rate = material(count=12, min_count=1)[1], np.random.default_rng(1), 3, 0.2
    size, found = len(stuff.words), walk(stuff, stuff.corpus.offsets, window, np.ones(99))
    inputs, outputs = padded_rows(2 * size, dim), padded_rows(size + 9, dim)
    for matrix in inputs, outputs:
        matrix[:, :dim] = rng.normal(0, 0.2, (len(matrix), dim))
    noise = rng.integers(size, size + 9, (len(found.words) + 4) * negative, np.int32)
    parts = [
        [w, size + w // 2, size + w // 3] if method == steps.FASTTEXT else [w] for w in range(size)
    ]

    w_in, w_out, means, loss, predictions = inputs.astype(float), outputs.astype(float), {}, 0, 0
    for i in range(-window, len(found.words) + window):
        if method == steps.FASTTEXT and i + window < len(found.words):
            means[i + window] = np.tile(w_in[parts[found.words[i + window]]].mean(axis=0), (2, 1))
        if 0 <= i < len(found.words) and found.before[i] + found.after[i]:
            near = [
                j for j in range(i - int(found.before[i]), i + int(found.after[i]) + 1) if j != i
            ]
            rows = [means[j][0] if means else w_in[found.words[j]] for j in near]
            moving = [np.mean(rows, axis=0)] if method == steps.CBOW else rows
            first, targets = (
                moving[0].copy(),
                [found.words[i], *noise[i * negative : (i + 1) * negative]],
            )
            for at in range(0, negative + 1, 6):
                u = w_out[targets[at : at + 6]]
                errors = (np.arange(at, at + len(u)) == 0) - 1 / (
                    1 + np.exp(-np.array(moving) @ u.T)
                )
                loss -= np.log(1 - abs(errors)).sum()
                for x, error in zip(moving, errors, strict=True):
                    np.add.at(w_out, targets[at : at + 6], rate * np.outer(error, x))
                    x += rate * error @ u
            for row in rows if method == steps.CBOW else ():
                row += moving[0] - first
            predictions += len(moving)
        if means and i >= window:
            np.add.at(
                w_in, parts[found.words[i - window]], means[i - window][0] - means[i - window][1]
            )

    stride, ours = inputs.strides[0], np.zeros(2)
    places = (
        inputs.ctypes.data + stride * np.ravel(parts),
        outputs.ctypes.data + stride * np.arange(size + 9),
    )
    scratch = padded_rows(20, dim), np.empty(20, np.int64), padded_rows(20, 16)
    starts = np.arange(size + 1) * len(parts[0])
    steps.train(
        method, *found, *places, stride, starts, window, noise, negative, rate, *scratch, 1, ours
    )
    np.testing.assert_allclose(inputs, w_in, rtol=2e-3, atol=2e-3)
    np.testing.assert_allclose(outputs, w_out, atol=2e-3)
    assert ours.tolist() == pytest.approx([loss, predictions], rel=1e-3)


def test_gloves_loss_is_its_twins(monkeypatch):
    monkeypatch.setattr(glove, "_BLOCK_CELLS", 7)
    (sentences, stuff), settings = (
        material(),
        Settings("glove", dim=20, window=4, learning_rate=0.05, min_count=3),
    )
    counts, stripes = (
        pairs_by_hand(sentences, stuff.words, [1, 1 / 2, 1 / 3, 1 / 4]),
        glove.count(stuff, settings, 1),
    )
    assert len(stripes) > 2
    assert sorted(cell for s in stripes for cell in zip(s.rows, s.columns, strict=True)) == list(
        map(tuple, np.argwhere(counts))
    )

    rng = np.random.default_rng(0)
    sides = [glove.start(len(stuff.words), 20, rng) for _ in "wc"]
    (w, c), (b, d) = (
        (side[0][:, :20].astype(float) for side in sides),
        (side[1][:, 0] for side in sides),
    )
    sums, losses = [np.ones_like(array) for array in (w, c, b, d)], []
    for _ in range(5):
        losses.append(0)
        for shift in rng.permutation(len(stripes)):
            for index, stripe in enumerate(stripes):
                block = slice(*stripe.starts[(index + shift) % len(stripes) :][:2])
                for i, j in zip(stripe.rows[block], stripe.columns[block], strict=True):
                    error = w[i] @ c[j] + b[i] + d[j] - math.log(counts[i, j])
                    pull = min(1, (counts[i, j] / 10) ** 0.75) * error
                    losses[-1] += pull * error / 2 / np.count_nonzero(counts)
                    moves = 0.05 * pull * c[j], 0.05 * pull * w[i], pull, pull
                    for array, squares, at, move in zip(
                        (w, c, b, d), sums, (i, j, i, j), moves, strict=True
                    ):
                        array[at] -= move / np.sqrt(squares[at])
                        squares[at] += move**2
    for threads in 1, 3:
        trained = Vectors.train(
            sentences, "glove", dim=20, window=4, min_count=3, epochs=5, threads=threads
        )
        assert trained.losses == pytest.approx(losses, rel=1e-4)
        np.testing.assert_allclose(trained.vectors, w + c, atol=1e-5)


def test_ppmi_and_its_svd_are_the_textbooks(monkeypatch):
    sentences, stuff = material(count=600, words=120)
    counts = pairs_by_hand(sentences, stuff.words, [1, 1])
    contexts = counts.sum(axis=0) ** 0.75
    ppmi = np.log((counts / counts.sum(axis=1)[:, None] / (contexts / contexts.sum())).clip(1))
    sparse = Vectors.train(sentences, "ppmi-sparse", window=2, min_count=3)
    np.testing.assert_allclose(sparse.vectors.toarray(), ppmi, atol=1e-5)
    left, values, _ = np.linalg.svd(ppmi)
    expected = Vectors(stuff.words, left[:, :10] * values[:10] ** 0.5).get_normed_vectors()
    for exact_up_to, error in (600, 1e-4), (0, 0.02):
        monkeypatch.setattr(counting, "_EXACT_UP_TO", exact_up_to)
        found = Vectors.train(sentences, "ppmi", dim=10, window=2, min_count=3).vectors
        assert np.abs(found @ found.T - expected @ expected.T).mean() < error


def test_subword_hashes_are_fasttexts():
    modulus = 2**31 - 1
    assert 1619151151 in ngram_buckets([b"the"], 3, 3, modulus)[1]
    assert 617465516 in ngram_buckets(["für".encode()], 3, 6, modulus)[1]
    assert ngram_buckets(["é".encode()], 1, 1, modulus)[1].tolist() == [1023043777]


@pytest.mark.parametrize("method", METHODS)
def test_each_method_finds_the_topics_repeats_and_saves(tmp_path, method):
    options = {"dim": 24, "seed": 3, "threads": 1}
    vectors = Vectors.train(topical(), method, **options)
    own = [
        {n.word for n in vectors.most_similar(topic[0], topn=7)} == set(topic[1:])
        for topic in TOPICS
    ]
    assert all(own) == (method not in ("one-hot", "random"))
    assert not vectors.losses or vectors.losses[-1] < vectors.losses[0]
    vectors.save(tmp_path / "a")
    Vectors.train(iter(topical()), method, **options).save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert firth.load(tmp_path / "a").most_similar("cata") == vectors.most_similar("cata")
    assert firth.load(tmp_path / "a").info() == vectors.info()


def test_fasttext_gives_an_unseen_word_a_vector():
    vectors = Vectors.train(topical(), "fasttext", dim=24)
    assert "ships" not in vectors
    assert vectors.most_similar("ships")[0].word in TOPICS[1]
    with pytest.raises(KeyError, match="no vector"):
        vectors["zzz"]


@pytest.mark.parametrize("method", ["sgns", "cbow", "fasttext", "glove"])
def test_training_goes_on_from_a_saved_model(tmp_path, method):
    Vectors.train(topical(topics=TOPICS[:3]), method, dim=24).save(tmp_path / "v")
    first = firth.load(tmp_path / "v")
    barely = first.train_more(topical(20), epochs=1, learning_rate=1e-9)
    np.testing.assert_allclose(barely.vectors[: len(first)], first.vectors, atol=1e-4)
    more = first.train_more(topical())
    for topic in TOPICS[0], TOPICS[3]:
        assert {n.word for n in more.most_similar(topic[0], topn=7)} == set(topic[1:])
    assert more.counts.sum() == 2 * 1500 * 8


def test_defaults_follow_the_corpus_and_given_settings_do_not():
    novel, web = (Settings.for_corpus("sgns", size, {}) for size in (40_000, 10**9))
    assert novel.epochs > 3 * web.epochs == 15
    seen = []
    vectors = Vectors.train(
        topical(), epochs=2, min_count=380, dim=7, on_epoch=lambda *e: seen.append(e)
    )
    assert seen == [(1, 2, vectors.losses[0]), (2, 2, vectors.losses[1])]
    assert vectors.vector_size == 7
    assert vectors.counts.min() >= 380


@pytest.mark.parametrize("method", ["sgns", "cbow", "fasttext", "glove", "ppmi"])
def test_a_short_text_does_not_collapse(sample, method):
    vectors = Vectors.train(sample, method)
    assert vectors.random_cosines.mean() < 0.4
    assert vectors.diagnose().verdict != "collapsed"
    assert "," not in vectors
    assert "Congress" in vectors


def test_the_end_of_a_very_long_line_is_trained_on():
    line = [word for topic in TOPICS for sentence in topical(800, [topic]) for word in sentence]
    assert Vectors.train([line], dim=24, threads=2).most_similar("rocka")[0].word in TOPICS[3]


def test_weights_are_repetitions():
    corpus = Corpus.from_sentences([["a", "b"], ["b", "c"], ["d", "e"]], weights=[3, 2, 0])
    vectors = Vectors.train(corpus, "random")
    assert dict(zip(vectors, vectors.counts, strict=True)) == {"b": 5, "a": 3, "c": 2}


def test_format_1_still_opens():
    vectors = firth.load(DATA / "format-1.vectors")
    assert {n.word for n in vectors.most_similar("CATA", topn=7)} == set(TOPICS[0][1:])
    assert vectors.most_similar("ships")[0].word in TOPICS[1]
    assert len(vectors.train_more([["cata", "new"]] * 9, epochs=1)) == 33


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "bert"}, "one of: sgns"),
        ({"dim": 0}, "from 1 to"),
        ({"sample": -1}, "above 0"),
        ({"min_count": 10**6}, "Lower min_count"),
        ({"size": 10}, "'size'"),
        ({"learning_rate": 1e9}, "blew up"),
        ({"dim": 10_000}, "needs about .* GB"),
    ],
)
def test_bad_training(monkeypatch, options, message):
    monkeypatch.setattr(memory, "memory_limit", lambda: 10**6)
    with pytest.raises(FirthError, match=message):
        Vectors.train(topical(), **options)
