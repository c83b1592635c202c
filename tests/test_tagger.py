import itertools
import json
import pickle
import re
from pathlib import Path

import conllu
import numpy as np
import pytest
from conftest import DATA

import firth
from firth import FirthError, Tagger, Treebank
from firth.hmm import lattice
from firth.hmm.evaluation import evaluate

ENGLISH = Tagger.english()
METHODS = pytest.mark.parametrize("method", ["perceptron", "hmm"])


def row(*fields):
    return "\t".join([*map(str, fields), *"_" * (10 - len(fields))]) + "\n"


FRENCH = (
    "# text = Il vient du pays\n"
    + row(1, "Il", "_", "PRON", "cl")
    + row(2, "vient", "_", "VERB", "v")
    + row(2.1, "vide", "_", "VERB", "v")
    + row("3-4", "du")
    + row(3, "de", "_", "ADP", "p")
    + row(4, "le", "_", "DET", "d")
    + row(5, "10 000", "_", "NUM", "n")
    + "\n"
    + row(1, "#", "_", "SYM", "s")
)


@pytest.fixture(scope="module")
def speeches(sample):
    """The sample, tagged by the English model, for other taggers to imitate."""
    texts = (ENGLISH.tag(Path(path).read_text("utf-8")) for path in sample.paths)
    groups = (itertools.groupby(words, lambda word: word.sentence) for words in texts)
    return [[[word[:2] for word in words] for _, words in sentences] for sentences in groups]


def test_the_decoder_equals_a_search_of_all_paths():
    random = np.random.default_rng(0)
    for length in 1, 2, 3, 5:
        counts = random.integers(1, 9, length)
        records = random.normal(size=(length, lattice.RECORD)).astype(np.float32)
        records[:, 0], records[:, 1:9] = counts, [random.permutation(9)[:8] for _ in counts]
        contexts = random.integers(30, size=(10, 10), dtype=np.int32)
        moves = random.normal(size=(30, 10)).astype(np.float32)
        scores = {}
        for picks in itertools.product(*map(range, counts)):
            path = [9, 9, *records[range(length), np.add(picks, 1)].astype(int), 9]
            steps = (
                moves[contexts[a, b], c] for a, b, c in zip(path, path[1:], path[2:], strict=False)
            )
            scores[tuple(path[2:-1])] = sum(steps) + records[range(length), np.add(picks, 9)].sum()
        given, states, shares = (
            (records, np.array([0, length]), contexts, moves),
            np.empty(length, np.int32),
            np.empty(length),
        )
        deltas, back = lattice.scratch(given[1])
        lattice.decode_all(*given, deltas, back, states)
        lattice.weigh_all(*given, deltas, states, shares)
        assert tuple(states) == max(scores, key=scores.get)
        weights = np.exp(np.array(list(scores.values()), float))
        np.testing.assert_allclose(
            shares, weights @ (np.array(list(scores)) == states) / weights.sum(), rtol=1e-4
        )


@METHODS
def test_a_tagger_learns_and_survives_saving(speeches, method, tmp_path):
    tagger = Tagger.train(itertools.chain(*speeches[:-1]), method)
    result = tagger.evaluate(speeches[-1])
    assert result.accuracy > 0.93
    assert result.unknown_accuracy > 0.75
    known = {word for speech in speeches[:-1] for sentence in speech for word, _ in sentence}
    assert result.unknown_words == sum(w not in known for s in speeches[-1] for w, _ in s)
    tagger.save(tmp_path / "t")
    words = [[word for word, _ in sentence] for speech in speeches for sentence in speech] * 2
    for copy in firth.load(tmp_path / "t"), pickle.loads(pickle.dumps(tagger)):
        assert copy.tag_many(words, threads=1) == tagger.tag_many(words, threads=2)


@METHODS
def test_context_decides_and_odd_words_do_no_harm(method):
    data = [[("the", "D"), ("can", "N")], [("we", "P"), ("can", "V")]] * 20
    tagger = Tagger.train(data, method)
    assert tagger.tag_many([["the", "can"], [], ["we", "can"]]) == [["D", "N"], [], ["P", "V"]]
    assert len(tagger.tag(["", "a\0b", "İ", "\ud800", "<s>", "x" * 5000])) == 6
    assert tagger.tag_many([]) == tagger.tag(" ").tags == []
    assert [c.state for c in tagger.trellis("we can") if c.on_best_path] == ["P", "V"]


def test_raw_text_is_split_as_the_treebank_splits_it():
    text = "Café owners don’t e-mail Mr. J. Smith's well-known shop!!! "
    text += "See https://a.org/b?c=1, I cannot."
    tagged = ENGLISH.tag(text)
    assert " ".join(tagged.words) == (
        "Café owners do n’t e-mail Mr. J. Smith 's well - known shop !!! See https://a.org/b?c=1 , "
        "I can not ."
    )
    assert [text[word.start : word.end] for word in tagged] == tagged.words
    assert tagged.tags[1:5] == ["NOUN", "AUX", "PART", "VERB"]
    assert [s.metadata["text"] for s in conllu.parse(tagged.conllu())] == [text[:58], text[59:]]


def test_conllu_is_read_and_written(cli):
    Path("fr.conllu").write_text(FRENCH, "utf-8")
    theirs = [
        [(w["form"], w["xpos"]) for w in s if isinstance(w["id"], int)]
        for s in conllu.parse(FRENCH)
    ]
    assert list(Treebank.read("fr.conllu", tags="xpos")) == theirs
    assert cli("tag", "train", "fr.conllu", "-o", "fr", "--tags", "xpos").status == 0
    assert json.loads(cli("tag", "evaluate", "fr", "fr.conllu", "--json").out)["accuracy"] == 1
    written = cli("tag", "text", "--model", "fr", "--format", "conllu", stdin="Il vient du").out
    words = [(w["id"], w["form"], w["xpos"]) for w in conllu.parse(written)[0]]
    assert words[2:] == [((3, "-", 4), "du", None), (3, "de", "p"), (4, "le", "d")]


@pytest.mark.parametrize(
    "content",
    [
        "a/X ,/P\n\n#/X\n",
        "a_X ,_P\r\n#_X",
        "-DOCSTART- -X- O\n\na n X\n, n P\n\n\n# n X\n",
        "Word\tTag\na\tX\n,\tP\n\t\n#\tX\n",
        'a,X\n",",P\n,\n#,X\n',
        "# id = 1\n1\ta\tX\n2\t,\tP\n\n1\t#\tX\n",
        (row(1, "a", "_", "X") + row(2, ",", "_", "P") + row(1, "#", "_", "X")).replace("\t", "  "),
    ],
)
def test_other_formats(content, tmp_path):
    (tmp_path / "t").write_text(content, "utf-16", newline="")
    assert list(Treebank.read(tmp_path / "t")) == [[("a", "X"), (",", "P")], [("#", "X")]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FRENCH.replace("\tv\t", "\t", 1), "line 3: it has 9 columns"),
        (FRENCH.replace("5\t", "6\t"), "line 8: its ID is '6', and 5 comes next"),
        (row(1, "a"), "only _ in its upos column"),
        ("a/X b/Y c/Z d/W\ne/X f\n", "line 2: 'f' is not word/TAG"),
        ("a X\nb Y\nc\n", "line 3: it has 1 column"),
        ("\n", "no tagged words"),
    ],
)
def test_malformed_lines_are_named(content, message, cli):
    Path("t").write_text(content, "utf-8")
    result = cli("tag", "train", "t", "-o", "m")
    assert result.status == 1
    assert message in result.err


def test_mistakes():
    with pytest.raises(FirthError, match="raw text to tag"):
        ENGLISH.tag_many(["a sentence"])
    with pytest.raises(FirthError, match="not a string"):
        ENGLISH.tag_many([[1]])
    with pytest.raises(FirthError, match="not this tagger's"):
        ENGLISH.evaluate([[("a", "DT")]])


def test_span_f1_by_hand():
    right = [["B-PER", "I-PER", "O", "B-LOC"], ["B-LOC", "B-LOC"]]
    guess = [["B-PER", "O", "O", "I-LOC"], ["B-LOC", "I-LOC"]]
    result = evaluate(right, guess, np.ones(6, bool))
    assert result.spans[0] == ("LOC", 3, 2, 1 / 2, 1 / 3, 2 / 5)
    assert (result.span_f1, result.accuracy) == (2 / 7, 3 / 6)
    assert result.to_dict()["confusion"]["B-LOC"]["I-LOC"] == 2


def test_entities_from_bio_tags():
    data = [[("Ada", "B-PER"), ("King", "I-PER"), ("saw", "O"), ("Rome", "B-LOC"), (".", "O")]] * 9
    tagged = Tagger.train(data).tag("Ada\u00a0King saw Rome.")
    assert tagged.entities == [("Ada King", "PER", 0, 8), ("Rome", "LOC", 13, 17)]
    assert "NER=B-LOC" in tagged.conllu()


def test_the_pronoun_rule_is_as_accurate_as_the_manual_says():
    lines = [x for x in (DATA / "pronouns.txt").read_text().splitlines() if x[0] != "#"]
    right = 0
    for text, name in (line.split(" | ") for line in lines):
        links = {
            link.start: link.entity_by_rule for link in ENGLISH.tag(re.sub(r"[][]", "", text)).links
        }
        right += links.get(text.index("["), "-") == name
    assert f"{right} of {len(lines)}" in (DATA.parent.parent / "docs" / "tagging.md").read_text(
        "utf-8"
    )


def test_a_name_keeps_its_adjective():
    tagged = firth.Tagger.english().tag("Yesterday the tired Ada took the flight to New York.")
    assert [entity.text for entity in tagged.entities] == ["Ada", "New York"]
