import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from test_vector_training import TOPICS, topical

import firth
from firth import FirthError, Vectors

WORDS = [f"w{i}" for i in range(2500)] + ["W1", "River"]
MATRIX = np.random.default_rng(0).normal(0.2, 1, (len(WORDS), 12)).astype(np.float32)


@pytest.fixture(scope="module")
def ours():
    return Vectors(WORDS, MATRIX)


@pytest.fixture(scope="module")
def peer():
    keyed = pytest.importorskip("gensim.models").KeyedVectors(12)
    keyed.add_vectors(WORDS, MATRIX)
    return keyed


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("most_similar", ["w1"]),
        ("most_similar", [["w1", ("w2", 0.5)], ["w3"], 40]),
        ("most_similar_cosmul", [["w1", "w2"], ["w3"]]),
        ("similar_by_word", ["w7", 3]),
        ("similar_by_vector", [MATRIX[4] + 1]),
    ],
)
def test_neighbours_are_gensims(ours, peer, name, arguments):
    found, expected = (dict(getattr(side, name)(*arguments)) for side in (ours, peer))
    assert list(found) == list(expected)
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("similarity", ["w1", "w2"]),
        ("distance", ["w1", "w2"]),
        ("distances", ["w1", ["w2", "w9"]]),
        ("n_similarity", [["w1", "w2"], ["w3"]]),
        ("doesnt_match", [[*WORDS[:6], "unknown"]]),
        ("get_vector", [4]),
        ("get_mean_vector", [["w1", "unknown", "w2"]]),
        ("most_similar_to_given", ["w9", WORDS[:6]]),
        ("closer_than", ["w1", "w5"]),
        ("rank", ["w1", "w5"]),
        ("get_vector", ["w3", True]),
        ("get_mean_vector", [["w1", "w2"], [1, -3]]),
        ("get_index", ["River"]),
    ],
)
def test_other_queries_are_gensims(ours, peer, name, arguments):
    assert getattr(ours, name)(*arguments) == pytest.approx(
        getattr(peer, name)(*arguments), abs=1e-5
    )


@pytest.mark.parametrize("csls", [False, True])
def test_batches_are_a_full_sort(ours, csls):
    units = MATRIX / np.linalg.norm(MATRIX, axis=1, keepdims=True)
    scores = units @ units.T - 9 * np.eye(len(WORDS))
    crowding = np.sort(scores)[:, -10:].mean(axis=1)
    scores = 2 * scores - crowding - crowding[:, None] if csls else scores
    found = [[n.similarity for n in row] for row in ours.most_similar_many(WORDS, 7, csls=csls)]
    np.testing.assert_allclose(found, -np.sort(-scores)[:, :7], atol=1e-5)


def test_a_similarity_has_its_percentile(ours):
    units, value = ours.get_normed_vectors(), ours.similarity("w1", "w2")
    every = (units @ units.T)[np.triu_indices(len(WORDS), 1)]
    assert value.percentile == pytest.approx(100 * (every < value).mean(), abs=0.5)
    assert "percentile" in repr(ours.most_similar("w1"))
    assert len(pickle.dumps(ours.most_similar("w1"))) < 2000
    spread = ours.diagnose().cosines[0]
    assert spread[1:4] == pytest.approx(
        (every.mean(), every.var(), scipy.stats.skew(every)), abs=0.02
    )


def test_an_unknown_word_gets_near_spellings(ours):
    with pytest.raises(KeyError, match="Did you mean 'River'"):
        ours.most_similar("rivre")


def test_a_scale_runs_from_pole_to_pole():
    flat = Vectors(["bad", "good", "so-so", "fine"], [[2, 0], [0, 1], [1, 1], [0.6, 0.8]])
    assert dict(flat.scale("bad", "good")) == pytest.approx(
        {"bad": -1, "so-so": 0, "fine": 0.2, "good": 1}, abs=1e-6
    )


def test_alignment_undoes_a_rotation_and_finds_the_changed_word(ours):
    turned = MATRIX @ scipy.stats.ortho_group.rvs(12, random_state=0)
    np.testing.assert_allclose(
        Vectors(WORDS[::-1], turned[::-1]).aligned_to(ours).vectors[::-1], MATRIX, atol=1e-4
    )
    turned[5] = turned[900]
    assert ours.most_changed(Vectors(WORDS, turned))[0].word == "w5"


def test_remedies_do_what_they_say():
    vectors = Vectors(WORDS, MATRIX * np.arange(1, 13) + 9, counts=np.arange(len(WORDS), 0, -1))
    assert np.abs(vectors.centred().vectors.mean(axis=0)).max() < 1e-3
    before, after = (
        np.linalg.svd(v.vectors, compute_uv=False)
        for v in (vectors.centred(), vectors.all_but_the_top(2))
    )
    np.testing.assert_allclose(after[:10], before[2:], rtol=1e-4)
    np.testing.assert_allclose(
        np.cov(vectors.whitened().vectors.T, aweights=vectors.counts, bias=True),
        np.eye(12),
        atol=1e-3,
    )


def test_verdicts(sample):
    noise = np.random.default_rng(1).normal(size=(len(WORDS), 100))
    assert Vectors(WORDS, noise).diagnose().verdict == "healthy"
    assert Vectors(WORDS, noise + 0.8).diagnose().verdict == "shifted"
    assert Vectors(WORDS, noise + np.sign(noise[:, :1])).diagnose().cosines[
        0
    ].modes == pytest.approx((-0.5, 0.5), abs=0.05)
    classic = Vectors.train(sample, epochs=5, learning_rate=0.025, sample=1e-3)
    assert classic.diagnose().verdict == classic.centred().diagnose().verdict == "collapsed"
    assert Vectors.train(sample, "one-hot").diagnose().cosines[0].variance == 0


def test_evaluation_is_gensims(tmp_path, ours, peer):
    rng, names = random.Random(0), [*WORDS[:60], "river", "unknown"]
    pairs = "".join(
        f"{a}\t{b}\t{rng.randint(0, 9)}\n" for a, b in (rng.sample(names, 2) for _ in range(200))
    )
    questions = [rng.sample(names[:-2], 3) for _ in range(60)]
    lines = [
        " ".join([*q, rng.choice([*names[-2:], *[ours.analogy(*q, 1)[0].word] * 3])])
        for q in questions
    ]
    (tmp_path / "pairs").write_text("# a comment\n" + pairs)
    (tmp_path / "analogies").write_text("\n".join([": one", *lines[:20], ": two", *lines[20:]]))
    for limit in 300_000, 1200:
        rated, asked = ours.evaluate(
            tmp_path / "pairs", tmp_path / "analogies", restrict_vocab=limit
        ).sets
        pearson, spearman, skipped = peer.evaluate_word_pairs(
            str(tmp_path / "pairs"), restrict_vocab=limit
        )
        assert (rated.pearson, rated.score, rated.coverage) == pytest.approx(
            (pearson[0], spearman[0], 1 - skipped / 100), abs=1e-4
        )
        assert asked.score == pytest.approx(
            peer.evaluate_word_analogies(str(tmp_path / "analogies"), limit)[0]
        )
    assert asked.score > 0.5


@pytest.mark.parametrize(
    "text",
    [
        "w1 w2 1\nw3 w4 2.5\nw5 w6 0",
        'Ratings\r\n\r\nWord 1,Word 2,Mean\r\nw1,w2,1\r\n,,\r\n"w3","w4","2,5"\r\nw5,w6,0\r\n',
        "\ufeffw1;w2;1\nW3;W4;2,5\nw5;w6;0\n",
        "word1\tword2\tPOS\tSimLex\tSD\nw1\tw2\tA\t1\t9\nw3\tw4\tN\t2.5\t8\nw5\tw6\tV\t0\t7\n",
    ],
)
def test_ways_of_saving_rated_pairs(tmp_path, ours, text):
    (tmp_path / "set").write_bytes(text.encode())
    cosines = [ours.similarity(f"w{i}", f"w{i + 1}") for i in (1, 3, 5)]
    score = ours.evaluate(tmp_path / "set").sets[0]
    assert (score.items, score.pearson) == (
        3,
        pytest.approx(np.corrcoef(cosines, [1, 2.5, 0])[0, 1], abs=1e-5),
    )
    (tmp_path / "set").write_bytes((text + "\nw7 w8").encode())
    with pytest.raises(FirthError, match=r"line \d: expected two words and a rating"):
        ours.evaluate(tmp_path / "set")


def test_stability_tells_real_neighbours_from_chance():
    real, chance = (
        firth.stability(topical(), "cata", m, runs=6, topn=7, dim=16) for m in ("ppmi", "random")
    )
    assert {row.neighbour for row in real.neighbours if row.in_top_k == 1} == set(TOPICS[0][1:])
    assert all(row.low <= row.similarity <= row.high for row in chance.neighbours)
    assert np.mean([row.in_top_k for row in chance.neighbours]) < 0.7
    assert real.resampled.endswith("passages")


def test_commands(cli, sample):
    trained = cli("vectors", "train", *sample.paths, "-o", "v", "--epochs", 2)
    assert "Epoch 2 of 2: loss " in trained.err
    assert cli("vectors", "train", sample.paths[0], "--from", "v", "-o", "w.vec").status == 0
    best = json.loads(cli("vectors", "similar", "v", "Congress", "--json").out)[0]
    assert best["word"] == firth.load("v").most_similar("congress")[0].word
    assert best["percentile"] == round(firth.load("v").percentile(best["similarity"]), 2)
    assert "Vectors, not a language model" in cli("lm", "info", "v").err
    assert "Did you mean 'congress'" in cli("vectors", "analogy", "v", "congres", "we", "i").err
    study = json.loads(
        cli(
            "vectors", "study", sample.paths[0], "--min-counts", 5, "--figure", "s.svg", "--json"
        ).out
    )
    verdicts = {(cell["settings"], cell["method"]): cell["verdict"] for cell in study["cells"]}
    assert (verdicts["classic", "sgns"], verdicts["firth", "random"]) == ("collapsed", "healthy")
    assert "fasttext" in Path("s.svg").read_text("utf-8")


def test_contextual_vectors_part_the_senses_of_bank():
    pytest.importorskip("transformers")
    money = [
        "The bank approved my loan.",
        "She keeps her savings in a Bank account.",
        "The bank raised interest rates.",
    ]
    river = [
        "We fished from the muddy bank of the river.",
        "Reeds grew along the bank of the stream.",
    ]
    found = firth.contextual(
        "bank", [" ".join(money), *river], model="sentence-transformers/all-MiniLM-L6-v2"
    )
    assert [row.sense for row in found.occurrences] == [1, 1, 1, 2, 2]
    assert found.vectors.shape == (5, 384)
