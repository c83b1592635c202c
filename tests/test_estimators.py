import itertools
import math

import nltk.lm
import numpy as np
import pytest
from nltk.lm.preprocessing import pad_both_ends, padded_everygram_pipeline
from nltk.util import ngrams
from twins import Twin, ngram_counts, random_sentences

import firth
from firth import Corpus, Discount, Estimator, FirthError, FirthWarning, LanguageModel
from firth.lm.estimators import ESTIMATORS

each_estimator = pytest.mark.parametrize("smoothing", ESTIMATORS)
CONTEXTS = [c for n in range(4) for c in itertools.product(["w0", "w1", "w9", "new"], repeat=n)]
CONTEXTS += [("<s>",), ("<s>", "w0"), ("<s>", "w0", "w1"), ("w0", "</s>")]


def test_the_textbook_sentence():
    lm = LanguageModel.train(["I am happy because I am learning"], 2, smoothing="mle")
    assert (lm.prob("am", "I"), lm.prob("happy", "I"), lm.prob("learning", "am")) == (1, 0, 0.5)
    result = lm.evaluate(["I am learning", "I happy"])
    assert result.perplexity == math.inf
    assert result.first_impossible == "'happy' after 'i' in sentence 2"


@each_estimator
@pytest.mark.parametrize(
    ("order", "count", "markers"), [(1, 60, True), (3, 8, True), (4, 300, True), (3, 60, False)]
)
def test_each_estimator_is_its_twin_in_every_context(tmp_path, smoothing, order, count, markers):
    sentences = random_sentences(order, count, words=40)
    LanguageModel.train(sentences, order, smoothing=smoothing, markers=markers).save(tmp_path / "m")
    lm, twin = firth.load(tmp_path / "m"), Twin(sentences, order, smoothing, markers=markers)
    for context in CONTEXTS if markers else CONTEXTS[:-4]:
        expected, whole = (
            [twin.prob(word, context) for word in twin.words],
            lm.distribution(context),
        )
        np.testing.assert_allclose([whole[word] for word in twin.words], expected, rtol=2e-5)
        np.testing.assert_allclose(
            [lm.prob(w, context) for w in twin.words[:9]], expected[:9], rtol=2e-5
        )
        best = sorted(
            (p for w, p in zip(twin.words, expected, strict=True) if w != "<unk>" and p),
            reverse=True,
        )
        np.testing.assert_allclose(
            [row.probability for row in lm.predict(context, 6)], best[:6], rtol=2e-5
        )
        if smoothing != "stupid-backoff" and any(expected):
            assert whole.total == pytest.approx(1, abs=1e-5)
    if markers:
        tests = sentences[:8] + random_sentences(7, 8, words=44)
        np.testing.assert_allclose(lm.score_many(tests), list(map(twin.score, tests)), atol=1e-4)


@pytest.mark.parametrize(
    ("smoothing", "options", "theirs"),
    [
        ("mle", {}, nltk.lm.MLE),
        ("add-k", {}, nltk.lm.Laplace),
        ("add-k", {"k": 0.2}, lambda **given: nltk.lm.Lidstone(0.2, **given)),
        ("witten-bell", {}, nltk.lm.WittenBellInterpolated),
        ("absolute", {}, nltk.lm.AbsoluteDiscountingInterpolated),
        ("kneser-ney", {}, nltk.lm.KneserNeyInterpolated),
        ("stupid-backoff", {}, nltk.lm.StupidBackoff),
    ],
)
@pytest.mark.parametrize(("order", "cutoff"), [(2, 1), (3, 1), (3, 3), (4, 1)])
def test_the_nltk_option_gives_nltks_answers(smoothing, options, theirs, order, cutoff):
    sentences = random_sentences(1, 25, words=20)
    peer = theirs(order=order, vocabulary=nltk.lm.Vocabulary(unk_cutoff=cutoff))
    peer.fit(*padded_everygram_pipeline(order, sentences))
    lm = LanguageModel.train(
        sentences, order, smoothing=smoothing, nltk=True, min_count=cutoff, **options
    )
    assert lm.counts.vocabulary_size == len(peer.vocab)
    for context in [c for c in [*CONTEXTS, ("<s>", "<s>")] if len(c) < order]:
        for word in "w0", "w3", "<s>", "</s>", "new":
            assert lm.prob(word, context) == pytest.approx(
                peer.score(word, context), rel=1e-5, abs=1e-12
            )
    grams = list(ngrams(pad_both_ends(sentences[1], order), order))
    assert lm.score(sentences[1]) == pytest.approx(
        sum(peer.logscore(g[-1], g[:-1]) for g in grams), abs=1e-4
    )
    assert lm.perplexity(sentences[1:2]) == pytest.approx(peer.perplexity(grams), rel=1e-5)


@each_estimator
def test_arpa_holds_an_estimator_exactly_or_says_that_it_cannot(tmp_path, smoothing):
    lm = LanguageModel.train(random_sentences(2), 3, smoothing=smoothing)
    if smoothing in ("mle", "add-k", "stupid-backoff"):
        with pytest.raises(FirthError, match="ARPA cannot hold this model exactly"):
            lm.save(tmp_path / "m.arpa")
    else:
        lm.save(tmp_path / "m.arpa")
        tests = random_sentences(3, words=14)
        assert (firth.load(tmp_path / "m.arpa").score_many(tests) == lm.score_many(tests)).all()


@each_estimator
@pytest.mark.parametrize(
    "options", [{}, {"prune": [0, 1]}, {"prune": 2}, {"nltk": True}, {"markers": False}]
)
def test_the_numbers_that_explain_shows_give_the_score(smoothing, options):
    sentences = random_sentences(4, 90, words=50)
    lm, counts = (
        LanguageModel.train(sentences, 3, smoothing=smoothing, **options),
        ngram_counts(sentences, 3),
    )
    for sentence in *sentences[:6], *random_sentences(5, 6, words=54):
        why = lm.explain(sentence)
        product = math.prod(word.probability for word in why.words)
        assert product == pytest.approx(
            (2 if "nltk" in options else 10) ** lm.score(sentence), rel=1e-9
        )
        assert why.bits == pytest.approx(sum(word.bits for word in why.words))
        for position, word in enumerate(why.words, 1):
            steps = [step for step in why.steps if step.position == position]
            assert steps[0].probability == pytest.approx(word.probability, rel=1e-9)
            assert [s.lower for s in steps[:-1]] == [s.probability for s in steps[1:]]
            for step in steps:
                assert step.own * step.total == pytest.approx(step.used - step.discount)
                assert step.own + (step.weight or 0) * (step.lower or 0) == pytest.approx(
                    step.probability, rel=1e-5
                )
                assert options or step.count == counts[tuple(step.ngram.split())]


def test_explain_works_without_counts(tmp_path, model):
    model.save(tmp_path / "m.arpa")
    for lm in firth.load(tmp_path / "m.arpa"), model.prune(size=9000):
        steps = lm.explain("We must frolic now.").steps
        assert [s.own + (s.weight or 0) * (s.lower or 0) for s in steps] == pytest.approx(
            [s.probability for s in steps]
        )
    with pytest.raises(FirthError, match="has no counts"):
        firth.load(tmp_path / "m.arpa").counts["we"]


def test_counts_and_the_bigram_table():
    lm = LanguageModel.train(["I want to eat. I want tea. I eat."], 2, smoothing="mle")
    counts = lm.counts
    assert (counts["I want"], counts["i", "eat"], counts["<s>"], counts["eat I"], counts["zz"]) == (
        2,
        1,
        3,
        0,
        0,
    )
    assert (counts.total("I"), counts.total(), counts.successors("I")) == (
        3,
        15,
        {"want": 2, "eat": 1},
    )
    assert lm.bigrams("I want eat") == [("i", 0, 2, 1), ("want", 0, 0, 0), ("eat", 0, 0, 0)]
    assert lm.bigrams(["I", "want"], probabilities=True)[0] == ("i", 0, 2 / 3)
    with pytest.raises(FirthError, match="up to 2 tokens"):
        counts["I want to"]


def test_estimators_of_ones_own():
    def laplace(word, context, counts):
        return (counts[*context, word] + 1) / (counts.total(context) + counts.vocabulary_size)

    sentences = random_sentences(6)
    built_in = LanguageModel.train(sentences, 3, smoothing="add-k")
    plain = LanguageModel.train(sentences, 3).with_estimator(laplace)
    assert plain.perplexity(sentences[:9]) == pytest.approx(
        built_in.perplexity(sentences[:9]), rel=1e-6
    )
    assert plain.predict("w1", 1)[0][1] == pytest.approx(built_in.predict("w1", 1)[0][1], rel=1e-6)
    assert plain.generate("w1", top_k=1, max_tokens=1) == built_in.generate(
        "w1", top_k=1, max_tokens=1
    )
    with pytest.raises(FirthError, match="Return from 0 to 1"):
        built_in.with_estimator(lambda *_: 2).score("w1")

    quick = LanguageModel.train(
        sentences, 3, smoothing=Estimator("mine", lambda _: Discount([0.75]))
    )
    assert quick.perplexity(sentences) == LanguageModel.train(
        sentences, 3, smoothing="absolute"
    ).perplexity(sentences)
    with pytest.raises(FirthError, match="negative probabilities"):
        Discount([1.5])


@pytest.mark.parametrize("smoothing", ["modified-kneser-ney", "katz"])
def test_counts_give_the_model_of_their_text(tmp_path, smoothing):
    sentences, tests = random_sentences(8, 200), random_sentences(9)
    counts = ngram_counts(sentences, 3)
    (path := tmp_path / "counts").write_text(
        "".join(f"{' '.join(g)}\t{c}\n" for g, c in counts.items())
    )
    for given, order in (counts, None), (path, 3), (path, 2):
        expected = LanguageModel.train(sentences, order or 3, smoothing=smoothing).score_many(tests)
        assert (
            LanguageModel.from_counts(given, order, smoothing=smoothing).score_many(tests)
            == expected
        ).all()
    with pytest.warns(FirthWarning, match="loses sentences shorter than 3"):
        top = LanguageModel.from_counts(
            {g: c for g, c in counts.items() if len(g) == 3}, smoothing=smoothing
        )
    expected = LanguageModel.train(
        list(filter(None, sentences)), 3, smoothing=smoothing
    ).score_many(tests)
    assert (top.score_many(tests) == expected).all()


@pytest.mark.parametrize(
    "text",
    [
        "cheap flights\t1200\niphone 12\t3\n",
        "1200\tcheap flights\r\n\r\n3\tiphone 12",
        "cheap flights, 1200,\niphone 12, 3,\n",
        "cheap flights 1,200\niphone 12 3\n",
        "id,query,count,year\n1,cheap flights,1200,2020\n2,iphone 12,3,2021\n",
        "word1\tword2\tfreq\ncheap\tflights\t1200\niphone\t12\t3\n",
        "   1200 cheap flights\n      3 iphone 12\n",
        'Query log\n\nQuery,Count\ncheap flights,"1,200"\n,\n"iphone 12",3\n',
        "\ufeffn;query\n1200.0;Cheap flights\n3;iPhone 12\n",
    ],
)
def test_ways_of_saving_a_query_log(tmp_path, text):
    (path := tmp_path / "log").write_bytes(text.encode())
    corpus = Corpus.read(path, weighted=True)
    assert list(corpus) == [["cheap", "flights"], ["iphone", "12"]]
    assert corpus.weights.tolist() == [1200, 3]


@pytest.mark.parametrize(
    "bad", ["c d\tmany", "c 4", "c\t-1", "c\t1.5", "c\t1,5", "c\t" + "9" * 30, "7"]
)
@pytest.mark.parametrize("flag", ["--weighted", "--counts"])
def test_a_malformed_count_names_file_and_line(cli, tmp_path, bad, flag):
    (tmp_path / "log").write_text(f"a\t1\n\nb\t2\n{bad}\n")
    result = cli("lm", "train", "log", "-o", "m.lm", flag)
    assert result.status == 1
    assert "log, line 4: " in result.err


@pytest.mark.parametrize(
    "text", ["the cat\t1990\t3\t2\n", "the,cat,3\nthe,dog,1\n", "a,b,count\nx,y,1\n"]
)
def test_a_table_whose_columns_are_unclear_is_refused(tmp_path, text):
    (tmp_path / "table").write_text(text)
    with pytest.raises(FirthError, match="columns"):
        LanguageModel.from_counts(tmp_path / "table")


def test_totals_include_successors_that_are_not_listed():
    counts = {"i": 2533, "want": 927, "to": 2417, "i want": 827, "i i": 5, "want to": 608}
    lm = LanguageModel.from_counts(counts, smoothing="mle")
    assert (lm.prob("want", "i"), lm.prob("to", "i")) == (827 / 2533, 0)
    assert lm.score("i want", bos=False) == pytest.approx(math.log10(2533 / 5877 * 827 / 2533))
    smoothed = LanguageModel.from_counts(counts, smoothing="absolute")
    assert smoothed.distribution("i").total == pytest.approx(1, abs=1e-6)
    assert smoothed.explain("i want").steps[1].total == 2533
    full = LanguageModel.train(sentences := random_sentences(1), 3)
    for pruned in full.prune(size=20), LanguageModel.train(sentences, 3, prune=[0, 5]):
        assert pruned.counts.total("w0") == full.counts.total("w0")
