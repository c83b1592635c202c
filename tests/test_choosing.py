import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare, entropy
from twins import random_sentences

import firth
from firth import FirthError, LanguageModel
from firth.lm.estimators import ESTIMATORS

SENTENCES = random_sentences(0, 500, words=70)


def assert_fits(drawn, chances):
    """Pearson's test, with the rare outcomes pooled."""
    seen, total = Counter(drawn), sum(chances.values())
    assert set(seen) <= {word for word, chance in chances.items() if chance}
    expected = {word: chance / total * len(drawn) for word, chance in chances.items() if chance}
    groups = [[w] for w in expected if expected[w] >= 8] + [
        [w for w in expected if expected[w] < 8]
    ]
    cells = np.array(
        [[sum(map(side.get, g, [0] * len(g))) for side in (seen, expected)] for g in groups if g]
    )
    assert len(cells) > 1
    assert chisquare(*cells.T).pvalue > 1e-4


@pytest.mark.parametrize("smoothing", ESTIMATORS)
@pytest.mark.parametrize(
    "how",
    [{}, {"temperature": 0.5}, {"temperature": 3}, {"top_k": 7}, {"top_p": 0.85, "temperature": 2}],
)
def test_sampled_words_follow_the_model(smoothing, how):
    lm = LanguageModel.train(SENTENCES, 3, smoothing=smoothing)
    whole = lm.distribution("w0", start=True)
    chances = dict(zip(whole.words[2:], whole.probabilities[2:], strict=True))
    ranked = sorted(chances.values(), reverse=True)
    count = how.get("top_k") or (np.cumsum(ranked) < how.get("top_p", np.inf)).sum() + 1
    drawn = [
        text[3:] or "</s>" for text in lm.generate_many(6000, "w0", seed=1, max_tokens=1, **how)
    ]
    if count < len(ranked):  # among equals at the edge, any may be kept
        assert len(set(drawn)) == count
        assert sorted(map(chances.get, set(drawn)), reverse=True) == pytest.approx(ranked[:count])
        chances = {word: chances[word] for word in drawn}
    assert_fits(drawn, {word: p ** (1 / how.get("temperature", 1)) for word, p in chances.items()})


def test_whole_sentences_follow_the_model():
    lm = LanguageModel.train(random_sentences(1, 200, words=3, longest=3), 3, smoothing="mle")
    every = [" ".join(s) for n in range(9) for s in itertools.product(["w0", "w1", "w2"], repeat=n)]
    drawn = [text for text in lm.generate_many(20_000, seed=2) if text.count(" ") < 8]
    assert_fits(drawn, dict(zip(every, 10 ** lm.score_many(every), strict=True)))


@pytest.mark.parametrize(
    "how", [{"temperature": 0}, {"top_k": 1}, {"temperature": 1e-9}, {"top_p": 1e-9}]
)
def test_greedy_generation_ends_even_in_a_loop(how):
    lm = LanguageModel.train([["a", "b"] * 9], 2)
    assert lm.generate(max_tokens=5001, **how) == "a b " * 2500 + "a"


def test_generation_ends_where_nothing_can_follow():
    assert LanguageModel.train([["a"]], 2, smoothing="mle", markers=False).generate() == "a"


def test_distribution_entropy_and_draws(model):
    whole = model.distribution("of the")
    assert whole.entropy == pytest.approx(entropy(whole.probabilities, base=2))
    assert whole.top(3) == [pytest.approx(row) for row in model.predict("of the", 3)]
    assert whole.sample(5, seed=1) == whole.sample(5, seed=1)
    assert_fits(
        whole.sample(20_000, seed=1), dict(zip(whole.words, whole.probabilities, strict=True))
    )
    one, p = whole.bernoulli("World"), model.prob("world", "of the")
    assert (one.probability, one.entropy) == pytest.approx(
        (p, entropy([p, 1 - p], base=2)), rel=1e-5
    )
    assert_fits(one.sample(5000, seed=1).tolist(), {True: p, False: 1 - p})
    with pytest.raises(FirthError, match="No word ever followed"):
        LanguageModel.train([["a"]], 2, smoothing="mle").distribution("b").sample()


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("", "We"),
        ("the United St", "the United States"),
        ("The UNITED ", "The UNITED States"),
        ("It is late. W", "It is late. We"),
        ("It is late. ", "It is late. We"),
        ('Mr. Speaker, "the congr', 'Mr. Speaker, "the Congress'),
        ("this nation’", "this Nation's"),
    ],
)
def test_completions(model, typed, text):
    assert model.complete(typed)[0].text.replace("nation'", "Nation'") == text


def test_a_wide_beam_finds_the_likeliest_phrases():
    lm = LanguageModel.train(random_sentences(2, 80, words=4), 3)
    words = ["w0", "w1", "w2", "w3"]
    phrases = [[a, "</s>"] for a in words] + [
        [a, b, c] for a in words for b in words for c in [*words, "</s>"]
    ]
    chances = [
        math.prod(lm.prob(w, ["<s>", "w1", *p[:i]]) for i, w in enumerate(p)) for p in phrases
    ]
    found = lm.complete("w1 ", 6, length=3, beam=200)
    assert [row.probability for row in found] == pytest.approx(sorted(chances, reverse=True)[:6])


def test_keystrokes_by_hand():
    lm = LanguageModel.train(["apple pie."] * 3 + ["apricot jam."], 2)
    # One suggestion: apricot after "apr" (4 keys), jam at once (1), unknown kiwi in full (5).
    result = lm.keystrokes(["apricot jam kiwi."], 1)
    assert (result.with_suggestions, result.without, result.saved) == (
        10,
        17,
        pytest.approx(7 / 17),
    )


def test_the_ladder_climbs(sample):
    rungs = firth.ladder(sample, seed=1)
    assert rungs == firth.ladder(sample, seed=1)
    assert [(r.unit, r.order) for r in rungs] == [("letters", n) for n in range(5)] + [
        ("words", n) for n in (1, 2, 3)
    ]
    bits = [rung.bits for rung in rungs]
    assert bits[:5] == sorted(bits[:5], reverse=True)
    tokens = Counter(word for sentence in sample for word in [*sentence, "</s>"])
    assert bits[5] == pytest.approx(entropy(list(tokens.values()), base=2), rel=1e-6)
    assert all(30 < len(rung.sample) <= 72 for rung in rungs)


def test_the_prompt_answers_each_line(cli, model):
    model.save("m.lm")
    assert (
        cli("lm", "complete", "m.lm", "-k", 1, stdin="the United St\nthe United \n").out
        == "States\nStates\n"
    )


def test_a_model_of_letters_finishes_the_word():
    lm = LanguageModel.train(firth.Corpus.sample(unit="char"), 6)
    assert lm.complete("We ask the Congr")[0].text == "We ask the Congress "
