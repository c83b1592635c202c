import json
import math
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import firth
from firth import FirthError, GuessingGame, MarkovChain
from firth.hmm.game import bounds

WEATHER = MarkovChain([[0.9, 0.1], [0.5, 0.5]], states=["sun", "rain"])


def test_letters_are_counted_as_a_plain_loop_counts_them(sample):
    text = Path(sample.paths[0]).read_text("utf-8")
    letters = re.sub("[^a-z]+", " ", text.lower())[:9000]
    pairs, firsts = Counter(pairwise(letters)), Counter(letters[:-1])
    table = MarkovChain.from_text(sample.paths[0], limit=9000).table()
    assert set(table.rows) == set(letters)
    for a in firsts:
        assert [table[a, b] for b in firsts] == pytest.approx(
            [pairs[a, b] / firsts[a] for b in firsts]
        )


def test_sequences_do_not_run_together_and_a_dead_end_starts_again():
    chain = MarkovChain.from_sequences([[1, 2, 3], [], [2, 2]])
    np.testing.assert_allclose(chain.table().values, [[0, 1, 0], [0, 0.5, 0.5], [0.5, 0.5, 0]])
    assert MarkovChain.from_text(["A cat. A dog."], "word").table()["a", "dog"] == 0.5


def test_arithmetic_of_two_states():
    assert dict(WEATHER.stationary()) == pytest.approx({"sun": 5 / 6, "rain": 1 / 6})
    assert dict(WEATHER.after(2, "sun"))["sun"] == pytest.approx(0.81 + 0.05)
    assert dict(WEATHER.after(5, "sun"))["sun"] == pytest.approx(5 / 6 + 0.4**5 / 6)
    assert dict(WEATHER.after(10**17))["sun"] == pytest.approx(5 / 6)
    assert WEATHER.probability("sun sun rain") == pytest.approx(0.5 * 0.9 * 0.1)
    assert WEATHER.probability(["rain", "sun"], given_first=True) == pytest.approx(0.5)
    surprise = -(0.9 * math.log2(0.9) + 0.1 * math.log2(0.1))
    assert WEATHER.entropy_rate == pytest.approx(5 / 6 * surprise + 1 / 6)


def test_periodic_and_reducible_chains():
    moves = [[0, 1, 0, 0], [1, 0, 0, 0], [0.1, 0, 0.6, 0.3], [0, 0, 0, 1]]
    chain = MarkovChain(moves, start=[0, 0, 1, 0])
    assert dict(chain.stationary()) == pytest.approx({0: 0.125, 1: 0.125, 2: 0, 3: 0.75})
    assert chain.log_probability([2, 3, 0]) == -math.inf


@pytest.mark.parametrize("ring", [False, True])
def test_large_chains(sample, ring):
    chain = (
        MarkovChain.from_sequences([range(3000)]) if ring else MarkovChain.from_text(sample, "word")
    )
    shares = np.array(list(map(dict(chain.stationary()).get, chain.states)))
    assert len(shares) > 2000
    assert shares.sum() == pytest.approx(1)
    np.testing.assert_allclose(shares @ chain.matrix, shares, atol=1e-11)


def test_walks_and_saving(tmp_path):
    WEATHER.save(tmp_path / "w")
    walk = firth.load(tmp_path / "w").walk(30_000, "rain", seed=3)
    assert walk == WEATHER.walk(30_000, "rain", seed=3)
    assert (walk[0], len(walk)) == ("rain", 30_000)
    assert walk.count("sun") / len(walk) == pytest.approx(5 / 6, abs=0.015)


def test_mistakes():
    with pytest.raises(FirthError, match="Item 2: 'snow' is not a state"):
        WEATHER.probability("sun snow")
    with pytest.raises(FirthError, match=r"shape \(1, 2\)"):
        MarkovChain([[0.5, 0.5]])
    with pytest.raises(FirthError, match="nothing to count"):
        MarkovChain.from_text([""])


def test_the_chain_command(cli):
    Path("t.txt").write_text("Abba, a cab")
    result = cli(
        "chain",
        "t.txt",
        "--states",
        "a",
        "b",
        "_",
        "--json",
        "--graph",
        "g.svg",
        "--figure",
        "h.svg",
    )
    assert json.loads(result.out)["values"] == [[0, 0.5, 0.5], [0.5, 0.5, 0], [0.5, 0, 0]]
    assert all("▁" in Path(name).read_text("utf-8") for name in ("g.svg", "h.svg"))


def test_shannons_bounds():
    assert bounds([1, 1, 2, 3]) == pytest.approx((3 * 0.25 * math.log2(3), 1.5))
    assert bounds([5, 5]) == (0, 0)


def test_the_game():
    game = GuessingGame(["Abab abab.", "Abab ab.", "Ba."], sentence="Ba", order=2)
    assert [game.guess(letter) for letter in "aaBa"] == [False, False, True, True]
    assert game.finished
    outcome = game.outcome()
    assert outcome.your_guesses == (2, 1)
    assert outcome.model_guesses[0] > 1  # the hidden sentence alone starts with b


def test_the_game_command(cli):
    result = cli("game", "--sentence", "We will", "--json", stdin="aw?e will")
    you, model = json.loads(result.out)["scores"]
    assert (you["guesses"], you["letters"], model["letters"]) == (8, 7, 7)
    assert [s["player"] for s in json.loads(cli("game", "--alone", "--json").out)["scores"]] == [
        "model"
    ]
