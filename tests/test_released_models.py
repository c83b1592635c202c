"""A file of each kind, as released, still opens and gives the same answers."""

import math

import pytest
from conftest import DATA
from twins import Twin

import firth
from firth._core import modelfile
from firth.web.workspace import Workspace


@pytest.mark.parametrize("name", ["lm", "compact"])
def test_language_model(name):
    lm = firth.load(DATA / f"format-1.{name}")
    lines = "i am sam .", "sam i am .", "i do not like green eggs and ham ."
    twin = Twin([line.split() for line in lines], 3)
    for text in "i am sam .", "sam likes ham", "i do not like green eggs and ham .":
        assert lm.score(text.upper()) == pytest.approx(twin.score(text.split()), abs=1e-5)
    assert lm.generate("I am", top_k=1) == "I am Sam."
    assert lm.info().tokens == 17


def test_speller():
    speller = firth.load(DATA / "format-1.speller")
    assert speller.correct("I do not lkie gren eggs.") == "I do not like green eggs."


@pytest.mark.parametrize("name", ["tagger", "hmm-tagger"])
def test_tagger(name):
    tagger = firth.load(DATA / f"format-1.{name}")
    sentences = [["the", "can", "rusts"], ["we", "can", "stalked"], ["Ada"], ["we"]]
    assert tagger.tag_many(sentences) == [["D", "N", "V"], ["P", "V", "V"], ["M"], ["P"]]


def test_markov_models():
    assert firth.load(DATA / "format-1.chain").probability("abb") == 0.5
    assert firth.load(DATA / "format-1.hmm").log_likelihood("ab") == pytest.approx(math.log(0.375))


def test_project():
    path = DATA / "format-1.project"
    opened = Workspace().opening(modelfile.read(path), str(path))
    assert opened.analysis.corpus.values("year") == [1960, 1961]
    assert [(row.term, row.count) for row in opened.analysis.terms(top=1)] == [("am", 2)]
    assert opened.models["lm"].model.prob("am", "I") == 1
