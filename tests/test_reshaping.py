"""Mixing, pruning and comparing."""

import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
from twins import backed_off, random_sentences, read_arpa

import firth
from firth import FirthError, LanguageModel


def exported(lm, tmp_path):
    lm.save(tmp_path / "export.arpa")
    return read_arpa((tmp_path / "export.arpa").read_text())


def assert_normalised(lm):
    for n in range(lm.order):
        for context in itertools.product(["<s>", "w0", "w1", "w5", "new"], repeat=n):
            assert lm.distribution(context).total == pytest.approx(1, abs=1e-5)


def test_a_mixture_is_the_weighted_mean_on_every_listed_ngram(tmp_path):
    renamed = [[w.replace("w2", "x2") for w in s] for s in random_sentences(2, 50, words=8)]
    parts = [
        LanguageModel.train(random_sentences(1), 4).prune(size=150),
        LanguageModel.train(renamed, 2, smoothing="witten-bell"),
        LanguageModel.train(random_sentences(3), 3, min_count=9),
    ]
    mixture = firth.mix(parts, weights=[5, 3, 2])
    listed = exported(mixture, tmp_path)
    assert set(listed) == {gram for part in parts for gram in exported(part, tmp_path)}
    for gram in set(listed) - {("<s>",)}:
        chances = [part.prob(gram[-1], gram[:-1]) * (gram[-1] in part.vocabulary) for part in parts]
        assert 10 ** listed[gram][0] == pytest.approx(np.dot([0.5, 0.3, 0.2], chances), rel=1e-5)
    assert_normalised(mixture)


def test_fitted_weights_find_the_true_share():
    a, b = (
        LanguageModel.train([["a"] * 50] * 9, 1, markers=False),
        LanguageModel.train([["b"] * 50] * 9, 1, markers=False),
    )
    assert firth.mix([a, b], [["a", "a", "new", "a", "b"]]).info().weights == pytest.approx(
        (0.75, 0.25), abs=1e-4
    )


def test_the_mix_command_beats_each_part(cli, sample):
    bounds = sample.document_offsets
    LanguageModel.train(sample.select(range(bounds[3])), 3).save("kennedy.lm")
    LanguageModel.train(sample.select(range(bounds[3], bounds[5])), 3).save("johnson.arpa")
    rows = json.loads(
        cli(
            "lm",
            "mix",
            "kennedy.lm",
            "johnson.arpa",
            "--held-out",
            sample.paths[5],
            "-o",
            "m.lm",
            "--json",
        ).out
    )
    assert rows[2]["perplexity"] < min(rows[0]["perplexity"], rows[1]["perplexity"])
    LanguageModel.train([["a"]], 2).save("other.lm")
    result = cli("lm", "mix", "kennedy.lm", "other.lm", "--weights", 1, 1, "-o", "m.lm")
    assert "kennedy.lm and other.lm have different tokenizers" in result.err


def test_pruning_drops_what_a_brute_force_divergence_says(tmp_path):
    full = exported(
        LanguageModel.train(random_sentences(4, 80, words=6), 3, smoothing="witten-bell"), tmp_path
    )
    lm, words = (
        firth.load(tmp_path / "export.arpa"),
        [g[0] for g in full if len(g) == 1 and g != ("<s>",)],
    )

    def growth(gram):
        context = gram[:-1]
        p = {w: 10 ** backed_off(full, (*context, w)) for w in words}
        lower = {w: 10 ** backed_off(full, (*context[1:], w)) for w in words}
        rest = [w for w in words if w == gram[-1] or (*context, w) not in full]
        weight = sum(map(p.get, rest)) / sum(map(lower.get, rest))
        prefixes = [
            ("</s>",) if context[:n] == ("<s>",) else context[:n] for n in range(1, len(gram))
        ]
        chance = 10 ** sum(backed_off(full, prefix) for prefix in prefixes)
        return math.expm1(chance * sum(p[w] * math.log(p[w] / (weight * lower[w])) for w in rest))

    kept = {gram for gram in full if len(gram) == 1 or growth(gram) >= 5e-4}
    kept |= {gram[:-1] for gram in kept if len(gram) > 1}
    pruned = lm.prune(threshold=5e-4)
    assert set(exported(pruned, tmp_path)) == kept
    assert len(words) + 10 < len(kept) < len(full) - 10
    assert_normalised(pruned)


@pytest.mark.parametrize("size", [15, 16, 100, 333, 10**6])
def test_pruning_to_a_size_is_exact_and_normalised(size):
    lm = LanguageModel.train(random_sentences(5, 100), 4)
    pruned = lm.prune(size=size)
    assert sum(pruned.table.trie.sizes) == min(size, sum(lm.table.trie.sizes))
    assert pruned.counts["w0"] == lm.counts["w0"]
    assert_normalised(pruned)


@pytest.mark.parametrize(
    ("smoothing", "options", "message"),
    [
        ("katz", {}, "either a threshold"),
        ("katz", {"size": 3}, "at least 15"),
        ("mle", {"size": 99}, "Cannot prune"),
    ],
)
def test_bad_pruning(smoothing, options, message):
    with pytest.raises(FirthError, match=message):
        LanguageModel.train(random_sentences(5, 100), 2, smoothing=smoothing).prune(**options)


def test_compare_gives_each_models_own_perplexity():
    training, held_out = random_sentences(6, 200), random_sentences(7, 30)
    result = firth.compare(training, orders=[1, 3], held_out=iter(held_out))
    assert len(result.trials) == 16
    for trial in result.trials:
        lm = LanguageModel.train(training, trial.order, smoothing=trial.smoothing)
        assert trial.perplexity == lm.perplexity(held_out)
        assert (trial.zero is not None) == (trial.perplexity == math.inf)
    assert result.trials[1].zero


def test_compare_splits_and_draws(cli, sample):
    result = json.loads(
        cli("lm", "compare", *sample.paths, "--orders", 1, 2, "--figure", "c.svg", "--json").out
    )
    assert 0.08 < 1 - result["training_tokens"] / len(sample.ids) < 0.12
    assert result["best"].endswith("kneser-ney, order 2")
    assert "witten-bell" in Path("c.svg").read_text("utf-8")
    marked = firth.Estimator("<script>", lambda _: firth.Discount([0.5]))
    firth.plot(firth.compare(sample, orders=[1], smoothings=[marked])).save("c.html")
    assert "&lt;script&gt;" in Path("c.html").read_text("utf-8")
