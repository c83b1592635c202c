import itertools
import math
import pickle
from collections import Counter

import numpy as np
import pytest

import firth
from firth import FirthError, HiddenMarkovModel, ImpossibleError


def random_model(seed, n, m=4, zeros=False):
    random = np.random.default_rng(seed)

    def rows(count, size):
        values = random.random((count, size)) * (random.random((count, size)) > 0.4 * zeros)
        values[np.arange(count), random.integers(size, size=count)] += 0.1
        return values / values.sum(axis=1, keepdims=True)

    return HiddenMarkovModel(rows(1, n)[0], rows(n, n), rows(n, m)), random


def all_paths(model, symbols):
    a, b = model.transitions.values, model.emissions.values
    return {
        path: model.start[path[0]]
        * math.prod(a[i, j] for i, j in itertools.pairwise(path))
        * math.prod(b[i, symbol] for i, symbol in zip(path, symbols, strict=True))
        for path in itertools.product(range(len(a)), repeat=len(symbols))
    }


@pytest.mark.parametrize("zeros", [False, True])
@pytest.mark.parametrize(("n", "length"), [(1, 3), (2, 1), (2, 7), (3, 5), (4, 4), (9, 3), (17, 2)])
def test_small_models_equal_a_sum_over_all_paths(n, length, zeros):
    for seed in range(5):
        model, random = random_model(seed, n, zeros=zeros)
        symbols = random.integers(4, size=length).tolist()
        paths = all_paths(model, symbols)
        if not (total := sum(paths.values())):
            assert model.log_likelihood(symbols) == -math.inf
            continue
        assert model.log_likelihood(symbols) == pytest.approx(math.log(total), rel=1e-11)
        assert paths[tuple(model.viterbi(symbols).states)] == pytest.approx(max(paths.values()))
        best = model.best_paths(symbols, 6)
        expected = sorted(filter(None, paths.values()), reverse=True)[:6]
        assert [path.probability for path in best] == pytest.approx(expected, rel=1e-9)
        assert [paths[tuple(path.states)] for path in best] == pytest.approx(expected, rel=1e-9)
        assert len({tuple(path.states) for path in best}) == len(best)
        shares = np.zeros((length, n))
        for path, chance in paths.items():
            shares[range(length), path] += chance / total
        np.testing.assert_allclose(model.posteriors(symbols).values, shares, atol=1e-12)


@pytest.mark.parametrize("zeros", [False, True])
@pytest.mark.parametrize("n", [2, 8, 17])
def test_same_numbers_as_hmmlearn(n, zeros):
    hmm = pytest.importorskip("hmmlearn.hmm")
    model, _ = random_model(n, n, zeros=zeros)
    parts = [[symbol for symbol, _ in model.sample(size, seed=size)] for size in (1, 7, 3000, 40)]
    peer = hmm.CategoricalHMM(n, n_features=4, init_params="", n_iter=3, tol=-np.inf)
    peer.startprob_, peer.transmat_ = model.start, model.transitions.values
    peer.emissionprob_ = model.emissions.values
    given = np.concatenate(parts)[:, None], list(map(len, parts))
    assert model.log_likelihood_many(parts).sum() == pytest.approx(peer.score(*given), rel=1e-11)
    assert model.viterbi_many(parts).log_probabilities.sum() == pytest.approx(
        peer.decode(*given)[0]
    )
    learnt, peer = model.baum_welch(parts, iterations=3, tolerance=-math.inf), peer.fit(*given)
    assert learnt.history == pytest.approx(list(peer.monitor_.history), rel=1e-10)
    used = peer.transmat_.sum(axis=1) > 0
    np.testing.assert_allclose(learnt.start, peer.startprob_, atol=1e-9)
    np.testing.assert_allclose(learnt.transitions.values[used], peer.transmat_[used], atol=1e-9)
    np.testing.assert_allclose(learnt.emissions.values[used], peer.emissionprob_[used], atol=1e-9)


@pytest.mark.parametrize("ending", [[2], [1] * 4000])
def test_a_state_whose_share_underflows_is_not_lost(ending):
    model = HiddenMarkovModel([0.5, 0.5], np.eye(2), [[0.9, 0.1, 0], [0.1, 0.8, 0.1]])
    symbols = [0] * 2000 + ending
    second = math.log(0.5) + sum(math.log([0.1, 0.8, 0.1][symbol]) for symbol in symbols)
    assert model.log_likelihood(symbols) == pytest.approx(second, rel=1e-10)
    np.testing.assert_allclose(model.posteriors(symbols).values[:, 1], 1, rtol=1e-6)
    learnt = model.baum_welch([symbols, [0]], iterations=1)
    assert learnt.start == pytest.approx([0.45, 0.55])
    assert learnt.emissions[1, 0] == pytest.approx(2000.1 / (len(symbols) + 0.1))


@pytest.fixture
def clinic():
    return HiddenMarkovModel(
        [0.6, 0.4],
        [[0.7, 0.3], [0.4, 0.6]],
        [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]],
        states=["healthy", "fever"],
        symbols=["normal", "cold", "dizzy"],
    )


def test_a_trellis_worked_by_hand(clinic):
    cells = clinic.trellis("normal cold dizzy")
    expected = [0.6 * 0.5, 0.4 * 0.1, 0.3 * 0.7 * 0.4, 0.3 * 0.3 * 0.3, 0.084 * 0.07, 0.084 * 0.18]
    assert [math.exp(cell.score) for cell in cells] == pytest.approx(expected)
    assert [cell.comes_from for cell in cells] == [None, None, *["healthy"] * 4]
    assert [cell.state for cell in cells if cell.on_best_path] == ["healthy", "healthy", "fever"]
    assert "-4.19" in firth.plot(cells)._repr_svg_().replace("−", "-")


def test_counts_are_smoothed():
    model = HiddenMarkovModel.from_labelled(
        [[("a", "X"), ("b", "Y"), ("a", "Y")], [], [("a", "X")]], smoothing=1
    )
    assert model.start == pytest.approx([3 / 4, 1 / 4])
    assert model.transitions["X", "Y"] == pytest.approx(2 / 3)
    assert model.emissions["X", "a"] == pytest.approx(3 / 4)


def test_samples_follow_the_model(clinic):
    pairs = clinic.sample(40_000, seed=1)
    assert pairs == clinic.sample(40_000, seed=1)
    again = HiddenMarkovModel.from_labelled([pairs])
    assert again.transitions["fever", "healthy"] == pytest.approx(0.4, abs=0.015)
    assert again.emissions["healthy", "cold"] == pytest.approx(0.4, abs=0.015)


def test_baum_welch_finds_what_alternates():
    model = HiddenMarkovModel.from_unlabelled(["tatokitakoti" * 30], 2, seed=1)
    assert all(b >= a - 1e-9 for a, b in itertools.pairwise(model.history))
    assert sorted(Counter(model.viterbi("takotita").states[::2]).values()) == [4]


def test_impossible_sequences_are_named():
    model = HiddenMarkovModel([1, 0], [[0, 1], [0, 1]], np.eye(2), symbols="ab")
    assert model.log_likelihood_many(["ab", "aba", ""]).tolist() == [0, -math.inf, 0]
    for call in model.viterbi, model.posteriors, model.best_paths, lambda s: model.baum_welch([s]):
        with pytest.raises(ImpossibleError, match=r"item 3 \('a'\)"):
            call("abab")
    assert [cell.position for cell in model.trellis("abab")] == [1, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transitions": [[0.5, 0.5], [0.5, 0.4]]}, r"Row 2 of transitions \('b'\) sums to 0.9"),
        ({"emissions": [[1.5, -0.5], [1, 0]]}, "Row 1 of emissions .* negative"),
        ({"start": [math.nan, 1]}, "start has a negative or missing"),
        ({"emissions": [[1.0]] * 3}, r"emissions has the shape \(3, 1\)"),
        ({"transitions": [[1], [0.5, 0.5]]}, "unequal length"),
        ({"states": "aa"}, "listed twice"),
    ],
)
def test_bad_matrices(change, message):
    given = {"start": [1, 0], "transitions": np.eye(2), "emissions": np.eye(2), "states": "ab"}
    with pytest.raises(FirthError, match=message):
        HiddenMarkovModel(**given | change)


@pytest.mark.parametrize("bad", [np.array([0, -1]), np.array([0, 2**32]), [0, "x"], [0, [1]]])
def test_unknown_symbols_are_placed(bad):
    with pytest.raises(FirthError, match=r"Sequence 2, item 2: .* is not a symbol"):
        random_model(0, 2)[0].log_likelihood_many([np.array([1]), bad])


def test_saving(tmp_path):
    model = HiddenMarkovModel([1, 0], np.eye(2)[::-1], np.eye(2), states=[("a", 1), None])
    model.save(tmp_path / "m")
    for copy in firth.load(tmp_path / "m"), pickle.loads(pickle.dumps(model)):
        assert copy.viterbi([0, 1]).states == [("a", 1), None]
