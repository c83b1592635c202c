import gzip
import logging
import random

import numpy as np
import pytest
from conftest import DATA
from hypothesis import given
from hypothesis import strategies as st
from twins import Twin, ngram_counts, random_sentences, read_arpa

from firth import Corpus, FirthError, LanguageModel
from firth.lm import counting, trie
from firth.lm.counts import Counts

TINY = ["a b", "a b c", "b a", "c a b"]


def stored_counts(lm):
    table, words = lm.table, lm.vocabulary.words
    return {
        tuple(words[i] for i in row): count
        for n in range(1, lm.order + 1)
        for row, count in zip(
            table.trie.all_ngrams(n).tolist(),
            table.evidence[n - 1].raw.between(slice(None)),
            strict=True,
        )
        if count
    }


def test_scores_are_kenlms_on_four_lines(caplog):
    with caplog.at_level(logging.WARNING):
        lm = LanguageModel.train(TINY, order=3, pretokenized=True)
    assert "order 1, 2, 3" in caplog.text
    assert [row.ngrams for row in lm.info().orders] == [6, 10, 8]
    assert lm.score_many(["a b", "a z", ""]) == pytest.approx(
        [-0.8901649, -2.6300888, -0.90309], abs=1e-6
    )
    result = lm.evaluate(["a z", ""])
    assert (result.tokens, result.unknown) == (4, 1)
    assert result.perplexity == pytest.approx(7.6435428, rel=1e-6)
    assert result.perplexity_without_unknown == pytest.approx(4.4025697, rel=1e-6)


@pytest.mark.parametrize(("name", "prune"), [("lmplz-3", None), ("lmplz-3-pruned", [0, 1])])
def test_every_value_is_lmplzs(tmp_path, name, prune):
    LanguageModel.train(DATA / "small.txt", 3, pretokenized=True, prune=prune).save(
        tmp_path / "m.arpa"
    )
    ours = read_arpa((tmp_path / "m.arpa").read_text("utf-8"))
    theirs = read_arpa(gzip.decompress((DATA / f"{name}.arpa.gz").read_bytes()).decode())
    assert ours.keys() == theirs.keys()
    np.testing.assert_allclose([ours[gram] for gram in theirs], list(theirs.values()), atol=2e-6)


def test_line_order_does_not_matter_as_it_does_to_lmplz():
    lm = LanguageModel.train(["c b a", "a b", "c a", "b a", "c b"], order=2, pretokenized=True)
    assert np.log10(lm.prob("a")) == pytest.approx(-0.8515802, abs=1e-6)


@given(
    st.lists(st.lists(st.sampled_from("abc"), max_size=25), min_size=1, max_size=8).filter(any),
    st.integers(1, 20),
    st.booleans(),
)
def test_counts_are_those_of_a_dictionary(sentences, order, markers):
    lm = LanguageModel.train(sentences, order, markers=markers)
    assert stored_counts(lm) == ngram_counts(sentences, order, markers)


@pytest.mark.parametrize("order", [1, 2, 3, 5, 8])
@pytest.mark.parametrize("prune", [(), (0, 1), (3,), (0, 0, 2)])
def test_probabilities_are_the_twins_and_sum_to_one(order, prune):
    sentences, prune = random_sentences(order, 80, words=30), prune[:order]
    lm, twin = (
        LanguageModel.train(sentences, order, prune=prune),
        Twin(sentences, order, prune=prune),
    )
    assert sorted(set(lm.vocabulary) - {"<s>"}) == twin.words
    tests = sentences[:15] + random_sentences(99, 15, words=34)
    np.testing.assert_allclose(lm.score_many(tests), list(map(twin.score, tests)), atol=1e-5)
    for context in ([], ["<s>"], ["new"], ["</s>"], *tests[10:20]):
        assert sum(lm.prob(word, context) for word in lm.vocabulary) == pytest.approx(1, abs=1e-6)


def test_shards_and_threads_do_not_change_the_model(tmp_path, monkeypatch):
    sentences = random_sentences(3, 4000, words=300, longest=14)
    LanguageModel.train(sentences, 5, threads=1).save(tmp_path / "whole.lm")
    monkeypatch.setattr(counting, "_SHARD", 64)
    lm = LanguageModel.train(random.Random(0).sample(sentences, 4000), 5, threads=3)
    assert stored_counts(lm) == ngram_counts(sentences, 5)
    monkeypatch.setattr(trie, "SHARD", 500)
    finer = LanguageModel.train(sentences, 5, threads=3)
    assert len(finer.table.trie.shards(5)) > 2
    assert (finer.score_many(sentences) == lm.score_many(sentences)).all()
    monkeypatch.undo()
    LanguageModel.train(sentences, 5, threads=4).save(tmp_path / "threads.lm")
    assert (tmp_path / "threads.lm").read_bytes() == (tmp_path / "whole.lm").read_bytes()


def test_weights_are_repetitions():
    sentences, weights = random_sentences(5, 30), [i % 4 * 150 for i in range(30)]
    weighted = LanguageModel.train(Corpus.from_sentences(sentences, weights=weights), 3)
    repeated = [s for s, weight in zip(sentences, weights, strict=True) for _ in range(weight)]
    assert stored_counts(weighted) == ngram_counts(repeated, 3)
    assert weighted.perplexity(Corpus.from_sentences(sentences, weights=weights)) == pytest.approx(
        LanguageModel.train(repeated, 3).perplexity(repeated), rel=1e-9
    )


def test_counts_and_offsets_hold_64_bits():
    corpus = Corpus.from_sentences([["a", "b"], ["a", "c"]], weights=[3 * 2**40, 2**40])
    lm = LanguageModel.train(corpus, 3)
    assert stored_counts(lm)["<s>", "a", "b"] == 3 * 2**40
    assert lm.prob("b", "<s> a") == pytest.approx(0.75, rel=1e-6)
    values = np.array([0, 254, 255, 2**50, 1])
    assert Counts.of(values).at(np.array([3, 2, -1, 1])).tolist() == [2**50, 255, 0, 254]

    parent = trie.Level.empty(3, top=False)
    parent.bases[0], parent.records[:, 3] = 2**32 - 5, [2**32 - 5, 2**32 - 1, 2, 7]
    huge = trie.Level(np.broadcast_to(np.zeros(2, np.uint32), (2**33, 2)), *parent[1:])
    starts = trie.Trie([parent, huge]).shard(2, (0, 3)).starts
    assert starts.tolist() == [2**32 - 5, 2**32 - 1, 2**32 + 2, 2**32 + 7]


@pytest.mark.parametrize(
    ("limit", "known"),
    [
        ({"max_vocabulary": 2}, "a b"),
        ({"max_vocabulary": 3}, "a b c"),  # c and d tie, and the alphabet decides
        ({"min_count": 2}, "a b"),
        ({"vocabulary": ["a", "d", "unseen"]}, "a d unseen"),
    ],
)
def test_words_outside_the_vocabulary_count_as_unknown(limit, known):
    sentences = [["a", "b", "d"], ["a", "c", "b", "a"]]
    lm = LanguageModel.train(sentences, 2, **limit)
    assert sorted(lm.vocabulary.words[3:]) == known.split()
    mapped = [[w if w in known.split() else "<unk>" for w in words] for words in sentences]
    assert stored_counts(lm) == ngram_counts(mapped, 2)
    assert all(lm.prob(word, "a") > 0 for word in known.split())
    assert sum(lm.prob(word, "a") for word in lm.vocabulary) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("pretokenized", [True, False])
def test_a_literal_unk_is_the_unknown_word(pretokenized):
    lm = LanguageModel.train(["the <unk> sat", "the <unk> ran"], 2, pretokenized=pretokenized)
    assert lm.prob("zebra", "the") == lm.prob("<unk>", "the") > 0.5
    assert lm.evaluate(["the <unk> sat"]).unknown == 1


def test_letters_train_to_order_20():
    lm = LanguageModel.train(Corpus.sample(unit="char"), 20)
    assert lm.predict("the united state", 1)[0].word == "s"
    assert lm.predict("the people of the united ", 1)[0].word == "s"
    assert lm.prob(" ", "<s> Members of the") > 0.8
    assert sum(lm.prob(w, "members of the congres") for w in lm.vocabulary) == pytest.approx(
        1, abs=1e-5
    )


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TINY, {"order": 0}, "from 1 to 20"),
        (TINY, {"order": 21}, "from 1 to 20"),
        (TINY, {"order": 2.5}, "whole number"),
        (TINY, {"smoothing": "good"}, "one of: mle"),
        (TINY, {"prune": [1, 0]}, "none below"),
        (TINY, {"k": 2}, "smooth with add-k"),
        (TINY, {"threads": 0}, "threads is 0"),
        (TINY, {"ordr": 2}, "'ordr'"),
        (TINY, {"vocabulary": ["q"]}, "No word of the vocabulary"),
        ([], {}, "no words"),
        (["", " \n"], {}, "no words"),
        ([__file__], {}, r"Corpus\.read"),
        ("The cat sat.", {}, "put it in a list"),
        (["a", None], {}, "NoneType"),
        ([["a"], "b c"], {}, "mixed"),
        ([[1, 2]], {}, "not a string"),
        (["a <s> b"], {"pretokenized": True}, "line 1: <s> stands inside"),
    ],
)
def test_bad_input_names_cause_and_cure(text, options, message):
    with pytest.raises(FirthError, match=message):
        LanguageModel.train(text, **options)
