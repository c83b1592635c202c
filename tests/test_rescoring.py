import json
from pathlib import Path

import pytest
import sacrebleu

import firth
from firth import LanguageModel, NBest

LISTS = {
    "u-a": [("EYES AWE A VAN", -1.0), ("I SAW A VAN", -1.5), ("I SAW A FAN", -4.0)],
    "u-b": [("I SAW A CAT", -1.0), ("I SAW A VAN", -9.0)],
    "u-c": [("A CAT SAW EYE", -2.0), ("A CAT SAW", -2.1), ("", -9.0)],
}
TRUTH = {"u-a": "I SAW A VAN", "u-b": "I SAW A CAT", "u-c": "A CAT SAW IT"}
ROWS = [(key, rank, *pair) for key, found in LISTS.items() for rank, pair in enumerate(found, 1)]


@pytest.fixture
def files(cli):
    LanguageModel.train(["i saw a van", "i saw a cat", "a cat saw"], 3, pretokenized=True).save(
        "m.lm"
    )

    def add(path, line):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with open(path, "a") as file:
            print(line, file=file)

    for key, rank, text, score in ROWS:
        add(f"espnet/output.{key}/{rank}best_recog/text", f"{key} {text}")
        add(
            f"espnet/output.{key}/{rank}best_recog/score", f"{key} tensor({score}, device='cuda:0')"
        )
        add("kaldi/text", f"{key}-{rank} {text}")
        add("kaldi/ac_cost", f"{key}-{rank} {-score}")
        add("moses", f"{list(LISTS).index(key)}||| {text} ||| d: 0 ||| {score}")
    for key, text in TRUTH.items():
        add("truth", f"{key} {text}")
        add("plain", text.title())
    return cli


@pytest.mark.parametrize("name", ["espnet", "kaldi", "kaldi/text"])
def test_word_error_rate_by_hand(files, name):
    arguments = name, "--reference", "truth", "--dev", name, "--dev-reference", "truth"
    result = json.loads(files("lm", "rescore", "m.lm", *arguments, "-o", "best", "--json").out)
    # Of 12 words, the first choices have 2 + 0 + 1 wrong, and the best 0 + 0 + 1.
    expected = {"set": "test", "lists": 3, "before": 25, "after": 100 / 12, "oracle": 100 / 12}
    assert result["results"][1] == pytest.approx(expected)
    assert Path("best").read_text().startswith("u-a I SAW A VAN\nu-b I SAW A CAT\n")


def test_bleu_is_sacrebleus(files):
    result = firth.rescore(firth.load("m.lm"), NBest.read("moses", "plain"), weights={"lm": 1})
    firsts = [found[0][0] for found in LISTS.values()]
    before, after = (
        sacrebleu.corpus_bleu(texts, [list(TRUTH.values())]).score
        for texts in (firsts, list(result.best.values()))
    )
    assert result.results[0][2:4] == pytest.approx((before, after))
    assert before < after <= result.results[0].oracle


def test_without_references_the_choices_are_printed(files):
    assert files("lm", "rescore", "m.lm", "moses", "--weight", "lm=0").out.startswith(
        "EYES AWE A VAN\n"
    )
    assert "--dev" in files("lm", "rescore", "m.lm", "moses").err


@pytest.mark.parametrize(
    ("name", "file", "old", "new", "message"),
    [
        ("kaldi", "kaldi/ac_cost", "u-b-2 9.0\n", "", "text, line 5: u-b-2 has no score in"),
        ("kaldi", "kaldi/ac_cost", "1.5", "x", "ac_cost, line 2: 'x' is not a score"),
        ("kaldi", "kaldi/text", "u-a-2", "u-a-1", "text, line 2: u-a-1 is listed a second time"),
        ("kaldi", "truth", "u-c", "u-d", "truth has no reference for u-c"),
        ("kaldi", "truth", "u-c", "u-d x\nu-c", "truth, line 3: u-d has no hypotheses"),
        (
            "espnet",
            "espnet/output.u-b/2best_recog/text",
            "u-b",
            "u-x",
            "text, line 1: u-x has no score",
        ),
        ("moses", "moses", "||| -1.5", "", "moses, line 2: expected"),
    ],
)
def test_files_that_do_not_line_up(files, name, file, old, new, message):
    Path(file).write_text(Path(file).read_text().replace(old, new))
    result = files("lm", "rescore", "m.lm", name, "--reference", "truth", "--weight", "lm=1")
    assert result.status == 1
    assert message in result.err


@pytest.mark.parametrize("text", ["spk-0000 a\nspk-0001 b\n", "spk-17 a\nspk-18 b\n"])
def test_plain_transcripts_are_not_taken_for_ranks(tmp_path, text):
    (tmp_path / "text").write_text(text)
    with pytest.raises(firth.FirthError, match=r"line 1: .*UTTERANCE"):
        NBest.read(tmp_path / "text")
