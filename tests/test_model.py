import math
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from twins import Twin, random_sentences

import firth
from firth import Corpus, FirthError, FirthWarning, LanguageModel

TEXTS = ["We must act now.", "", "The Congress—and I—can’t wait. Is it so?", "zzz", "the " * 900]


def test_every_way_of_scoring_agrees(model):
    many = model.score_many(TEXTS)
    assert many.tolist() == pytest.approx([model.score(text) for text in TEXTS], rel=1e-12)
    assert many.tolist() == pytest.approx(
        [sum(w.score for w in model.word_scores(t)) for t in TEXTS]
    )
    assert model.score(["We", "must", "act", "now", "."]) == many[0]
    assert model.score("We act. It is so.") == pytest.approx(
        model.score("we act.") + model.score("it is so.")
    )
    chain = (
        model.prob("we", "<s>") * model.prob("must", "<s> We") * model.prob("</s>", "<s> we must")
    )
    assert model.score("We must") == pytest.approx(math.log10(chain), rel=1e-9)
    assert model.score("must", bos=False, eos=False) == pytest.approx(
        math.log10(model.prob("must"))
    )
    assert model.score_many([]).shape == (0,)


def test_long_sentences_and_big_batches_are_the_twins():
    sentences = random_sentences(1, 3000, words=400, longest=20)
    lm, twin = LanguageModel.train(sentences, 4), Twin(sentences, 4)
    long = [word for sentence in sentences[:80] for word in sentence]
    assert lm.score(" ".join(long)) == pytest.approx(twin.score(long), rel=1e-6)
    texts = [" ".join(words) for words in sentences]
    scores = lm.score_many(iter(texts), threads=3)
    np.testing.assert_allclose(scores[::60], list(map(twin.score, sentences[::60])), atol=2e-5)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lm.score, texts)) == pytest.approx(scores.tolist(), rel=1e-12)


def test_a_pretokenized_string_is_one_sentence():
    lm = LanguageModel.train(["a b", "b c"], 2, pretokenized=True)
    same = ["a b\n", "a\nb", " a\tb\r\n", "<s> a b </s>"]
    assert (
        lm.score_many(same).tolist() == [lm.score(text) for text in same] == [lm.score("a b")] * 4
    )
    assert lm.score(b"a b") == lm.score("a b") != lm.score("A b")


def test_word_scores_name_unknown_words_and_matched_lengths():
    lm = LanguageModel.train(["a b", "a b c", "b a", "c a b"], 3, pretokenized=True)
    rows = [(w.word, w.ngram_length, w.unknown) for w in lm.word_scores("a b z")]
    assert rows == [("a", 2, False), ("b", 3, False), ("z", 1, True), ("</s>", 1, False)]


@pytest.mark.parametrize("context", ["", "the", "of the", "<s>", "xyzzy", "We must not"])
@pytest.mark.parametrize("prefix", ["", "Con", "zzzz"])
def test_predict_is_the_top_of_the_whole_distribution(model, context, prefix):
    words = [w for w in model.vocabulary.words[2:] if w.startswith(prefix.lower())]
    expected = sorted((model.prob(word, context) for word in words), reverse=True)[:15]
    found = model.predict(context, 15, prefix=prefix)
    assert [row.probability for row in found] == pytest.approx(expected, rel=1e-9)
    assert [model.prob(row.word, context) for row in found] == pytest.approx(expected, rel=1e-9)


def test_a_finished_sentence_in_a_context_gives_way_to_a_new_one(model):
    assert (
        model.predict("It is late. We")
        == model.predict("we", start=True)
        == model.predict("<s> we")
    )


def test_generation_is_seeded_and_reads_as_text():
    text = 'Yesterday Mr. Smith said, "I like well-made (French) cars."'
    lm = LanguageModel.train([text], 4, smoothing="mle")
    assert lm.generate(seed=1) == text
    assert lm.generate("Yesterday MR. Smith") == text.replace("Mr.", "MR.")
    assert LanguageModel.train(["我是学生。"], 2, smoothing="mle").generate() == "我是学生。"


def test_a_seed_repeats(model):
    assert model.generate(seed=3) == model.generate_many(2, seed=3)[0] != model.generate(seed=4)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("THE CAT SAT ON THE MAT", "in lower case"),
        ("the, cat, sat, on, the, mat.", "punctuation"),
        ("le chat est assis sur le tapis", "another language"),
    ],
)
@pytest.mark.parametrize("method", ["perplexity", "score_many", "score"])
def test_mostly_unknown_text_is_reported_with_the_reason(text, reason, method):
    lm = LanguageModel.train(["the cat sat on the mat"], 2, pretokenized=True)
    with pytest.warns(FirthWarning, match=f"Most words are unknown.*{reason}"):
        getattr(lm, method)(text if method == "score" else [text])


def test_a_corpus_split_another_way_is_split_again_or_refused(tmp_path):
    (path := tmp_path / "text.txt").write_text("A cab. A bad cab.")
    lm = LanguageModel.train(path, 3, unit="char")
    assert lm.perplexity(Corpus.read(path)) == lm.perplexity(path)
    with pytest.raises(FirthError, match=r"tokenizer=model\.tokenizer"):
        lm.perplexity(Corpus.from_texts(["A cab."]))


def test_a_tokenizer_of_ones_own_must_be_given_again(tmp_path):
    def split(text):
        return text.split("|")

    lm = LanguageModel.train(["New York|is|big", "it|is|New York"], 2, tokenizer=split)
    assert "New York" in lm
    lm.save(path := tmp_path / "own.lm")
    with pytest.raises(FirthError, match="tokenizer=your_function"):
        firth.load(path).score("it|is")
    assert firth.load(path).score(["it", "is"]) == lm.score("it|is")
    assert firth.load(path, tokenizer=split).score("it|is") == lm.score("it|is")
    with pytest.raises(FirthError, match="'New York'"):
        lm.save(tmp_path / "own.arpa")


def test_a_saved_model_pickles_as_its_path_and_checks_it(tmp_path, sample):
    lm = LanguageModel.train(sample, 2)
    assert pickle.loads(pickle.dumps(lm)).score("We must.") == lm.score("We must.")
    lm.save(path := tmp_path / "m.lm")
    sent = pickle.dumps(lm)
    assert len(sent) < 500
    assert pickle.loads(sent).score("We must.") == lm.score("We must.")
    LanguageModel.train(sample, 1).save(path)
    with pytest.raises(FirthError, match="replaced by another model"):
        pickle.loads(sent)
    assert pickle.loads(pickle.dumps(lm)).score("We must.") == lm.score("We must.")


def score_with(sent):
    return pickle.loads(sent).score("We must.")


def test_workers_reopen_the_model_or_report_back(tmp_path, model, sample):
    model.save(path := tmp_path / "m.lm")
    sent = pickle.dumps(firth.load(path))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(score_with, [sent]) == model.score("We must.")
        LanguageModel.train(sample, 1).save(path)
        with pytest.raises(FirthError, match="replaced by another model"):
            pool.apply(score_with, [sent])


def test_results_show_text_as_text():
    lm = LanguageModel.train([["<b>", "\x1b[2J"]], 2)
    assert "&lt;b&gt;" in lm.predict()._repr_html_()
    assert "\x1b" not in repr(lm.predict())
    assert "modified-kneser-ney" in lm.info()._repr_html_()
