import json
import math
import re
import statistics
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from firth import Analysis, Corpus, FirthError
from firth.analysis import association
from firth.text.tables import read_table


@pytest.fixture(scope="module")
def speeches(sample):
    return Analysis(sample)


@pytest.fixture(scope="module")
def twin(sample):
    """Each document as sentences of words."""
    sentences = [[token for token in tokens if token[0].isalnum()] for tokens in sample]
    return [
        sentences[a:b]
        for a, b in zip(sample.document_offsets, sample.document_offsets[1:], strict=False)
    ]


def flat(sentences):
    return [word for sentence in sentences for word in sentence]


def test_the_summary(speeches, twin):
    documents, summary = list(map(flat, twin)), speeches.summary()
    words, lengths = flat(documents), [len(s) for s in flat(twin) if s]
    counts = Counter(words)
    assert (summary.words, summary.distinct_words, summary.sentences) == (
        len(words),
        len(counts),
        len(lengths),
    )
    assert summary.words_seen_once == list(counts.values()).count(1)
    windows = [len(set(d[i : i + 100])) / 100 for d in documents for i in range(len(d) - 99)]
    assert summary.moving_ttr == pytest.approx(statistics.fmean(windows))
    expected = (
        statistics.fmean(lengths),
        statistics.median(lengths),
        min(statistics.multimode(lengths)),
        statistics.stdev(lengths),
    )
    assert summary.lengths[1][1:5] == pytest.approx(expected)
    letters = sum(map(str.isalnum, "".join(words)))
    assert summary.readability == pytest.approx(
        0.0588 * 100 * letters / len(words) - 0.296 * 100 * len(lengths) / len(words) - 15.8
    )
    assert [(d.words, d.distinct_words) for d in speeches.documents()] == [
        (len(d), len(set(d))) for d in documents
    ]
    assert all(row[1] == len(set(words[: row[0]])) for row in speeches.growth())
    assert "vietnam" in speeches.documents()[-1].distinctive


def test_the_published_values():
    assert association.log_likelihood(30, 10, 10_000, 20_000) == pytest.approx(29.0810, abs=1e-4)
    assert association.log_ratio(30, 10, 10_000, 20_000) == pytest.approx(2.5850, abs=1e-4)
    measures = list(association.collocation(20, 1000, 100, 500, 100_000).values())
    assert measures[2:] == pytest.approx([26.1405, 2, 3.3541, 10.0931], abs=1e-4)
    text = Analysis(["x " + "a " * 49, "x " + "a " * 29, "x " * 8 + "a " * 12], stop_words="none")
    assert text.terms()[1].dispersion == text.terms("x")[0].dispersion == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SEA", {"SEA": 3}),
        ("sea*, *ness", {"sea*": 4, "*ness": 1}),
        ("^sea*", {"sea": 3, "seas": 1}),
        ("sea|ship|sea", {"sea|ship|sea": 4}),
        ('"old man",old man', {'"old man"': 1, "old man": 1}),
        ('"man old"~0', {'"man old"~0': 2}),
        ("“old ship”~1", {'"old ship"~1': 2}),
        ('"sea sea"~0', {'"sea sea"~0': 0}),
        ("/s(ea|hip)/", {"/s(ea|hip)/": 4}),
        ("@wet,^@wet", {"@wet": 4, "sea": 3, "seas": 1}),
        ("lemma:go,stem:sea", {"lemma:go": 2, "stem:sea": 4}),
        ("we’ll,well-known,1,000", {"we’ll": 1, "well-known": 1, "1,000": 1}),
    ],
)
def test_queries(query, expected):
    texts = [
        "The old man went to sea in an old grey ship. Old. Man of 1,000 seas, the sea.",
        "Sea darkness: we'll go, well known.",
    ]
    text = Analysis(texts, language="en", lists={"wet": ["Sea", "seas"]})
    assert {row.term: row.count for row in text.terms(query)} == expected


@pytest.mark.parametrize(
    "query", ["", '"old man', "a||b", "/(/", '"a b"~', "sea~3", "!", "@none", '""', "a|", "^"]
)
def test_malformed_queries(speeches, query):
    with pytest.raises(FirthError, match=r"cannot be read|no word list"):
        speeches.kwic(query)


def test_the_concordance(speeches, sample, twin):
    words = flat(map(flat, twin))
    lines = speeches.kwic("peace", limit=None)
    assert [line.position for line in lines] == [i for i, w in enumerate(words) if w == "peace"]
    for line in lines:
        text = Path(sample.paths[sample.names.index(line.document)]).read_text("utf-8")
        assert text[line.start :].startswith(line.match)
        assert line.match in text.split("\n")[line.line - 1]
    order = sorted((line.position for line in lines), key=lambda i: (words[i + 1], words[i - 2]))
    assert [x.position for x in speeches.kwic("peace", sort="1R,2L", limit=7, offset=5)] == order[
        5:12
    ]
    assert [line[2:5] for line in Analysis(["a b.", "“C,” d e"]).kwic("c", span=1)] == [
        ("", "C", ",” d")
    ]


def test_passages_join_up_to_the_text():
    text = "“One,” she said.\n\n(Two) three… “four”!"
    analysis = Analysis([text, "Other."])
    assert "".join(analysis.passage(at, 2).text for at in (0, 2, 4)) == text
    assert [piece[0] for piece in analysis.passage(1, 9, '"she said"').pieces if piece[2]] == [
        "she",
        "said",
    ]


def test_collocates(speeches, twin):
    near, everywhere = Counter(), Counter(flat(map(flat, twin)))
    for words in map(flat, twin):
        hits = {i for i, word in enumerate(words) if word in ("we", "our")}
        window = {j for i in hits for j in range(max(i - 2, 0), min(i + 5, len(words)))}
        near.update(words[j] for j in window - hits)
    rows = speeches.collocates("we|our", span=(2, 4))
    assert len(rows) == 25
    for row in rows:
        o, w, f, n = near[row.term], near.total(), everywhere[row.term], everywhere.total()
        g2 = stats.chi2_contingency([[o, w - o], [f - o, n - w - f + o]], False, "log-likelihood")[
            0
        ]
        assert row[1:4] == pytest.approx((o, w * f / n, g2))


def test_keywords_against_each_kind_of_reference(speeches, sample, twin, tmp_path):
    johnson, kennedy = speeches.where(speaker="Johnson"), Counter(flat(map(flat, twin[:3])))
    (tmp_path / "f.csv").write_text(
        "word;count\n" + "".join(f"{w.upper()};{n}\n" for w, n in kennedy.items()), "utf-8"
    )
    rows = speeches.keywords({"speaker": "johnson"})
    assert rows[0].reference_count == kennedy[rows[0].term]
    assert rows[0].count == flat(map(flat, twin[3:])).count(rows[0].term)
    for other in (
        johnson.keywords(reference=sample.where(year="..1963")),
        johnson.keywords(frequencies=tmp_path / "f.csv"),
    ):
        assert [row.log_likelihood for row in other] == pytest.approx(
            [row.log_likelihood for row in rows]
        )
    with pytest.raises(FirthError, match="both sides"):
        speeches.keywords()


@pytest.mark.parametrize("seed", range(4))
def test_phrases_equal_a_count_of_all_ngrams(seed):
    random = np.random.default_rng(seed)
    sentences = [list(random.choice([*"abc"], random.integers(12))) for _ in range(30)]
    places, at = defaultdict(list), 0
    for number, s in enumerate(sentences):
        for i in range(len(s)):
            for j in range(i + 2, len(s) + 1):
                places[" ".join(s[i:j])].append((at + i, [number, *s][i], [*s, number][j]))
        at += len(s)
    expected = {
        (p, len(v), v[0][0])
        for p, v in places.items()
        if all(len({x[k] for x in v}) > 1 for k in (1, 2))
    }
    text = Analysis(Corpus.from_sentences(sentences), stop_words="none")
    assert {(row.phrase, row.count, row.position) for row in text.phrases(top=None)} == expected
    assert {row.phrase for row in text.phrases("a b", top=None)} == {
        e[0] for e in expected if "a b" in e[0]
    }


def test_trends_and_correlations(speeches, twin):
    words = flat(map(flat, twin))
    parts = [words[i * len(words) // 7 : (i + 1) * len(words) // 7] for i in range(7)]

    def curve(term):
        return [1e6 * part.count(term) / len(part) for part in parts]

    assert [row.per_million for row in speeches.trends("peace", segments=7)] == pytest.approx(
        curve("peace")
    )
    best = speeches.correlations("peace", segments=7)[0]
    assert best[1:] == pytest.approx(tuple(stats.pearsonr(curve("peace"), curve(best.term))))
    assert [row.count for row in speeches.trends("peace", by="speaker")] == [
        flat(map(flat, half)).count("peace") for half in (twin[3:], twin[:3])
    ]
    assert sum(row.hits for row in speeches.dispersion("peace")) == words.count("peace")


def test_topics_find_planted_ones():
    random, sets = (
        np.random.default_rng(0),
        [[f"{kind}{c}" for c in "abcdefghij"] for kind in "xyz"],
    )
    topics = Analysis(
        [" ".join(random.choice(sets[i % 3], 80)) for i in range(30)], stop_words="none"
    ).topics(3)
    assert sorted(sorted(topic.words.split(", ")) for topic in topics) == sets


def test_languages_forms_and_stop_words(speeches):
    french = Analysis(["L’histoire de la France est une histoire, et aujourd'hui qu'il le dit."])
    assert (french.language, french.terms()[0][:2]) == ("fr", ("histoire", 2))
    assert french.terms("aujourd'hui")[0].count == 1
    assert Analysis(["The mice and the mouse ran."], forms="lemma").terms()[0][:2] == ("mouse", 2)
    assert Analysis(["He runs, and running runs."], forms="stem").terms()[0][:2] == ("runs", 3)
    first = speeches.terms()[0].term
    assert (
        speeches.with_stop_words(speeches.stop_words | {first.upper()}).terms()[0]
        == speeches.terms()[1]
    )
    assert speeches.with_stop_words("none").terms()[0].term == "the"


def test_commands(cli, sample, speeches):
    folder = Path(sample.paths[0]).parent
    assert json.loads(cli("stats", folder, "--json").out)["words"] == speeches.summary().words
    hits = json.loads(
        cli("kwic", folder, "peace", "--pattern", "{y}-*", "--where", "y=1961", "--json").out
    )
    assert len(hits) == len(re.findall(r"(?i)\bpeace\b", sample.text(0)))
    assert cli("terms", "-", "--csv", "t.csv", stdin="").status == 1
    assert (
        cli("terms", "-", "--csv", "t.csv", "--stop-words", "none", stdin="Été, été.").status == 0
    )
    assert read_table("t.csv")[0]["term"] == "été"
    assert math.isclose(float(read_table("t.csv")[0]["per_million"]), 1e6)
