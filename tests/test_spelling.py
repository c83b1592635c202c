import difflib
import functools
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

import firth
from firth import FirthError, LanguageModel, Speller
from firth.spell.candidates import Search
from firth.spell.channel import UNIT
from firth.spell.evaluation import Marked, score_text
from firth.spell.lists import read_pairs

english = Speller.english


@pytest.fixture(scope="module")
def trained(sample):
    return Speller.train(sample)


def test_the_textbook_steps():
    steps = Speller.train(["I am happy because I am learning. Dear deer, dear."]).textbook
    assert (steps.is_word("Happy"), steps.is_word("deah")) == (True, False)
    assert steps.probability("am") == pytest.approx(2 / 10)
    strings = steps.edits1("am")
    assert {"a", "ma", "ham", "im"} <= strings
    assert all(OSA.distance("am", string) == 1 for string in strings)
    assert steps.known(steps.edits2("deah")) == {"dear", "deer"}
    assert [steps.correct(word) for word in ("deah", "dexr", "hpay", "zzzzzz")] == [
        "dear",
        "dear",
        "happy",
        "zzzzzz",
    ]


def misspellings(words, count):
    rng = random.Random(0)
    for word in rng.sample(words, count):
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(word) + 1)
            word = word[:at] + rng.choice(["", *"aeist"]) + word[at + rng.randint(0, 1) :]
        yield word or "x"


def test_the_index_finds_every_word_within_two_edits_at_the_twins_cost(trained):
    dictionary = trained.dictionary
    words = [word.lower() for word in dictionary.written(np.arange(len(dictionary.ids)))]
    typed = list(misspellings(words, 150))
    found = dictionary.index.search(typed, 900, Search(1, 0, np.inf, 0, 99, 2))

    def plain_cost(meant, string):
        a, b = ([1, *dictionary.alphabet.numbers(text).tolist(), 1] for text in (meant, string))

        @functools.cache
        def best(i, j):
            options = [best(i - 1, j - 1)] if i and j and a[i - 1] == b[j - 1] else []
            for m, n in np.ndindex(min(i, 2) + 1, min(j, 2) + 1):
                rule = (*[0, 0, *a[i - m : i]][-2:], *[0, 0, *b[j - n : j]][-2:])
                options += [best(i - m, j - n) + int(dictionary.table[rule])] if m + n else []
            return min(options, default=0)

        return UNIT * best(len(a), len(b))

    gaps = []
    for string, row, costs in zip(typed, found.words, found.costs, strict=True):
        assert {words[i] for i in row if i >= 0} == {
            w for w in words if 0 < OSA.distance(w, string) <= 2
        }
        gaps += [
            cost - plain_cost(words[i], string)
            for i, cost in zip(row[:2], costs, strict=False)
            if i >= 0
        ]
    assert min(gaps) > -1e-4  # cutting off the shared ends can only miss a cheaper way
    assert np.mean(np.abs(gaps) < 1e-4) > 0.95


def test_errors_are_learned_over_substrings():
    text = ["phone box. graph grape. "]
    pairs = [(word.replace("ph", "x"), word) for word in ["phone", "phase", "photo", "sphere"] * 30]
    before, after = (
        {row.word: row.error for row in Speller.train(text, pairs=given).suggest("grax")}
        for given in ((), pairs)
    )
    assert before["graph"] < 1e-4 < 0.1 < after["graph"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("I saw a deah friend", "I saw a dear friend"),
        ("It was a peace of cake.", "It was a piece of cake."),
        ("I think their is a problem.", "I think there is a problem."),
        ("Teh  fotograph,\r\n\tI recieve.", "The  photograph,\r\n\tI receive."),
        ("We went tothe mar ket.", "We went to the market."),
        ("It’s late and I dont know.", "It’s late and I don’t know."),
        ("Thiss is a smple sentnce with erors", "This is a simple sentence with errors"),
        ("I am suppose to go.", "I am supposed to go."),
        ("I WILL RECIEVE IT", "I WILL RECEIVE IT"),
    ],
)
def test_corrections(typed, meant):
    assert english().correct(typed) == meant


@pytest.mark.parametrize(
    "text",
    [
        "The colour of the neighbourhood, and the color of the neighborhood.",
        "We met Zorblatt and Mrs. Tehh at NASAA on the 3rd, for 10kmm.",
        "Write to teh@exmaple.com, see http://exmaple.org/recieve or run `pritn foo`.",
        "Call recieve_data() or getFoo, then\n\n```\nimprot os\n```\n",
        "The glorp is here. A glorp can fly. I like my glorp.",
        "Привет, как дела? 你好 😀 café naïve",
        "Nous avons toujours voulu habiter quelque part loin des grandes villes.",
        "See Smith et al. for the de facto standard of Leonardo da Vinci, lol.",
        "Maren agreed to come. Thanks,\nMarek\n",
        "Use the -recurse flag:\n\n    npm install lodash\n",
        "It was na•ve, and diffi\u200bcult at the confe=\nrence.",
        "a" * 10_000,
        "",
    ],
    ids=range(13),
)
def test_it_does_no_harm(text):
    assert english().correct(text) == text


@given(st.text() | st.text("teh a\n’'.T\udc80é", max_size=30))
def test_only_the_findings_change(text):
    findings = english().check(text)
    assert all(text[found.start : found.end] == found.typed for found in findings)
    assert any(found.correction for found in findings) == (english().correct(text) != text)


def test_a_suggestion_is_error_times_language():
    for table in (
        english().suggest("acress", 10),
        english().check("a stellar acress")[0].suggestions,
    ):
        ratios = [row.error * row.language / row.probability for row in table]
        assert ratios == pytest.approx(ratios[:1] * len(table), rel=1e-4)
    assert sum(row.probability for row in english().suggest("acress", 10)) == pytest.approx(1)
    assert english().suggest_many(["Nessasery", "their", "britian", "你"], 1) == [
        ["Necessary"],
        ["their"],
        ["Britain"],
        [],
    ]


def test_own_words_saving_and_other_languages(tmp_path):
    assert english().with_words(["Recieve"]).correct("I recieve teh post.") == "I recieve the post."
    russian = Speller.train(["Береги честь смолоду. Береги платье снову."] * 9)
    russian.save(tmp_path / "ru")
    for speller in russian, firth.load(tmp_path / "ru"), pickle.loads(pickle.dumps(russian)):
        assert speller.correct("Береги чесьт смалоду, friend.") == "Береги честь смолоду, friend."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_fixing_in_place_keeps_every_other_byte(cli, encoding):
    text = "Our café is très small.\r\nWe did not {} the  post.\rEnd"
    Path("letter").write_bytes(text.format("recieve").encode(encoding))
    assert "+We did not receive" in cli("spell", "fix", "letter", "--diff").out
    assert cli("spell", "check", "letter")[:2] == (1, "letter:2:12: recieve -> receive\n")
    assert cli("spell", "fix", "letter", "--in-place").status == 0
    assert Path("letter").read_bytes() == text.format("receive").encode(encoding)
    assert cli("spell", "check", "letter")[:2] == (0, "")


def test_commands(cli, sample):
    assert cli("spell", "fix", stdin="teh end\r\n").out == "the end\r\n"
    assert (
        cli("spell", "suggest", "-k", 1, stdin="teh\r\n\nrecieve").out
        == "teh\tthe\nrecieve\treceive\n"
    )
    assert cli("spell", "train", *sample.paths[:5], "-o", "own").status == 0
    assert cli("spell", "suggest", "congres", "--model", "own").out.startswith("congres\tCongress")
    for order in 1, 3:
        LanguageModel.train(sample, order).save(f"{order}.lm")
    arguments = (
        sample.paths[0],
        "--inject",
        0.1,
        "--model",
        "own",
        "--lm",
        "1.lm",
        "--lm",
        "3.lm",
        "--json",
    )
    blind, seeing = json.loads(cli("spell", "evaluate", *arguments).out)
    assert seeing["fixed"] > blind["fixed"] > 0.5
    assert seeing["kind"] == "synthetic"


def test_text_scores_by_hand():
    marked = Marked.from_tags("I <ERR targ=receive> recieve </ERR> teh <ERR targ=dog> cat </ERR> .")
    assert marked == Marked.from_versions("I recieve teh cat .", "I receive teh dog .")
    assert score_text(english(), marked).to_dict() == {
        "fixed": 0.5,
        "broken": 0.5,
        "errors": 2,
        "right_words": 2,
    }


@pytest.mark.parametrize(
    "text",
    [
        "teh->the\nhte->the\nadn->and\n",
        "# mine\r\nteh\tthe\r\n\r\nhte\tthe\r\nadn\tand",
        "the: teh hte\nand: adn\n",
        "the: teh, hte*5\nand: adn\n",
        "$the\nteh\nhte\n$and\nadn\n",
        '\ufeffMy list\nCorrect;Typo\nthe;teh\n;\n"the";"hte"\nand;adn\n',
        "wrong,right\nteh,the\nhte,the\nadn,and\n",
    ],
)
def test_ways_of_saving_pairs(tmp_path, text):
    (path := tmp_path / "pairs").write_bytes(text.encode())
    assert read_pairs(path) == [("teh", ("the",)), ("hte", ("the",)), ("adn", ("and",))]
    path.write_text("a->b\nc->d\noops\n")
    with pytest.raises(FirthError, match="line 3: 'oops'"):
        read_pairs(path)


def test_the_diff_is_difflibs(cli):
    text = "Fine.\nWe recieve it.\nWe beleive it.\nGood.\nA freind came.\n"
    versions = text.splitlines(), cli("spell", "fix", stdin=text).out.splitlines()
    expected = list(difflib.unified_diff(*versions, n=0, lineterm=""))[2:]
    assert len(expected) == 8
    assert cli("spell", "fix", "--diff", stdin=text).out.splitlines()[2:] == expected
