import bz2
import gzip
import itertools
import random

import numpy as np
import pytest
from conftest import DATA
from hypothesis import given
from hypothesis import strategies as st
from twins import backed_off, random_sentences, read_arpa

import firth
from firth import Corpus, FirthError, FirthWarning, LanguageModel

ARPA = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-2\t<unk>\t0
-99\t<s>\t-0.5
-0.7\t</s>\t0
-0.4\ta\t-0.25
-0.6\t3.5\t0.125

\\2-grams:
-0.2\t<s> a\t-0.1
-0.3\ta 3.5\t-0.15
-0.35\t3.5 </s>\t0

\\3-grams:
-0.05\t<s> a 3.5

\\end\\
"""
# a 3.5: -0.2 - 0.05 + (-0.15 - 0.35).  A a: (-0.5 - 2) - 0.4 + (-0.25 - 0.7).
SCORES = {"a 3.5": -0.75, "A a": -3.85}


@pytest.fixture
def load(tmp_path):
    def from_text(text):
        (path := tmp_path / "model").write_bytes(text.encode() if isinstance(text, str) else text)
        return firth.load(path)

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        ARPA,
        ARPA.replace("\n", "\r\n"),
        ARPA.replace("\n", "\r"),
        ARPA.replace("\t", "  "),
        ARPA.replace(" ", "\t"),
        ARPA.replace("\n\n", "\n").rstrip(),
        ARPA.replace("\t0\n", "\n"),
        ARPA.replace("<unk>", "<UNK>"),
        ARPA.replace("ngram 1=5", "ngram  1 =   5"),
        ARPA.replace("-0.4", "-4.0E-01").replace("0.125", "+.125").replace("-99", "-inf"),
        "\ufeffA banner that quotes \\data\\ and\n\\1-grams:\nngram 1=nr\n" + ARPA,
        ARPA.encode("utf-16"),
        gzip.compress(ARPA.encode()),
        bz2.compress(ARPA.encode()),
    ],
    ids=range(14),
)
def test_ways_of_writing_one_model(load, text):
    assert load(text).score_many(SCORES) == pytest.approx(list(SCORES.values()), abs=1e-6)


def test_a_missing_unk_scores_minus_100(load):
    lm = load(ARPA.replace("-2\t<unk>\t0\n", "").replace("1=5", "1=4"))
    assert lm.score("A a") == pytest.approx(SCORES["A a"] - 98, abs=1e-5)


def test_irstlms_intermediate_form_is_completed(load):
    lm = load("iARPA\n\n" + ARPA.replace("-0.05", "-1").replace("-0.35", "-1"))
    assert lm.prob("3.5", "a") == pytest.approx(10**-0.3 + 10**-0.25 * 10**-0.6, rel=1e-6)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"-0.7\t</s>\t0\n": "-0.7\t</s>\t0\n0\t</s>\t-1\n", "1=5": "1=6"}, "a word twice"),
        ({"-0.35\t": "-9\ta 3.5\n-0.35\t", "2=3": "2=4"}, "2-grams twice"),
        ({"<s> a 3.5": "<s> a 3.5\t-1"}, "highest order"),
        ({"-99": "0.5"}, "above 0"),
    ],
)
def test_harmless_faults_are_named(load, changes, message):
    text = ARPA
    for old, new in changes.items():
        text = text.replace(old, new)
    with pytest.warns(FirthWarning, match=message):
        assert load(text).score_many(SCORES) == pytest.approx(list(SCORES.values()), abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_missing_prefixes_and_suffixes_follow_the_back_off_rule(load, seed):
    rng, words = random.Random(seed), ["<s>", "</s>", "<unk>", "a", "b"]
    orders = [list(itertools.product(words, repeat=n)) for n in (1, 2, 3, 4)]
    orders[1:] = [rng.sample(grams, len(grams) // 4) for grams in orders[1:]]
    text = "\\data\\\n" + "".join(f"ngram {n}={len(g)}\n" for n, g in enumerate(orders, 1))
    for n, grams in enumerate(orders, 1):
        text += f"\n\\{n}-grams:\n"
        text += "".join(
            f"{-rng.random()}\t{' '.join(g)}\t{-rng.random() * (n < 4)}\n" for g in grams
        )
    lm, arpa = load(text + "\n\\end\\\n"), read_arpa(text)
    for gram in itertools.product(words, words, words, words[1:]):
        assert np.log10(lm.prob(gram[-1], gram[:-1])) == pytest.approx(
            backed_off(arpa, gram), abs=1e-5
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARPA[:-20], "cut off"),
        (ARPA.replace("\\end\\\n", ""), "cut off"),
        (ARPA.replace("2=3", "2=99999999999"), "line 18.* 3 of them, but the header says 99,999"),
        (ARPA.replace("a 3.5\t", "a b\t"), "line 15: 'b' is not a 1-gram"),
        (ARPA.replace("-0.3\t", "nan\t"), "line 15: .* not a log probability"),
        (ARPA.replace("-0.3\t", "-0,3\t"), "line 15: .* not a log probability"),
        (ARPA.replace("</s>", "end"), "no 1-gram </s>"),
        (ARPA.replace("\\2-grams", "\\3-grams"), "line 13: expected"),
        ("qARPA\n" + ARPA, "quantised"),
        ("mmap lm http://kheafield.com/code format version 5\n", "KenLM binary"),
        (gzip.compress(ARPA.encode())[:-30], "cut-off compressed"),
        ("Just a text.", "neither a firth model nor ARPA"),
        ("", "empty"),
    ],
    ids=range(13),
)
def test_faults_name_the_line_and_the_cause(load, text, message):
    with pytest.raises(FirthError, match=message):
        load(text)


def test_lmplzs_file_scores_by_the_back_off_rule():
    arpa = read_arpa(gzip.decompress((DATA / "lmplz-3.arpa.gz").read_bytes()).decode())
    lm = firth.load(DATA / "lmplz-3.arpa.gz")
    for line in (DATA / "small.txt").read_text("utf-8").splitlines():
        words = ("<s>", *line.split()[::-1], "</s>")
        expected = sum(backed_off(arpa, words[max(i - 2, 0) : i + 1]) for i in range(1, len(words)))
        assert lm.score(words[1:-1]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"unit": "char"},
        {"keep_case": True},
        {"pretokenized": True},
        {"markers": False},
        {"nltk": True},
    ],
)
@pytest.mark.parametrize("name", ["m.arpa", "m.arpa.gz"])
def test_an_export_scores_the_same_when_loaded(tmp_path, options, name):
    texts = ["We can’t <UNK> wait, Mr. Speaker. Can we?", "we can", "x" * 300]
    lm = LanguageModel.train(texts, 3, **options)
    lm.save(tmp_path / name)
    again = firth.load(tmp_path / name)
    assert again.tokenizer == lm.tokenizer
    assert (again.score_many([*texts, "We shall"]) == lm.score_many([*texts, "We shall"])).all()


def test_a_large_export_comes_back_bit_for_bit(tmp_path):
    lm = LanguageModel.train(Corpus.from_sentences(random_sentences(0, 9000, 5000, 30)), 4)
    lm.save(tmp_path / "m.arpa")
    assert (tmp_path / "m.arpa").read_text().startswith("\\data\\\n")
    for ours, again in zip(
        lm.table.trie.levels, firth.load(tmp_path / "m.arpa").table.trie.levels, strict=True
    ):
        np.testing.assert_array_equal(ours.records, again.records)


@given(st.lists(st.floats(-1e6, -(2.0**-29), width=32), min_size=3, max_size=3))
def test_any_float_is_written_so_that_python_reads_it_back(tmp_path_factory, values):
    lm, path = LanguageModel.train([["a"]], 1), tmp_path_factory.getbasetemp() / "floats.arpa"
    lm.table.trie[1].log_probabilities[:3] = values
    lm.save(path)
    written = [np.float32(p) for p, _ in read_arpa(path.read_text()).values()]
    assert written[:3] == values


def test_kenlm_gives_the_same_scores(tmp_path, sample, model):
    kenlm = pytest.importorskip("kenlm")
    model.save(tmp_path / "m.arpa")
    theirs, tests = kenlm.Model(str(tmp_path / "m.arpa")), [words[::-1] for words in sample][:200]
    np.testing.assert_allclose(
        model.score_many(tests), [theirs.score(" ".join(t)) for t in tests], atol=1e-3
    )
