import gzip
import json
from pathlib import Path

import pytest
import sentencepiece

import firth
from firth import LanguageModel

TEXTS = ["a b", "a b\nb a c\n", "", "c c c c é"]


def cc_net(lm, lines):
    return 10 ** (-sum(map(lm.score, lines)) / sum(len(line.split()) + 1 for line in lines))


@pytest.fixture
def lm(cli):
    LanguageModel.train(["a b", "a b c", "b a", "c a b"], 3, pretokenized=True).save("m.lm")
    return firth.load("m.lm")


def test_json_lines_gain_a_field_and_keep_their_bytes(cli, lm):
    lines = [f'{{"id":1.10, "text": {json.dumps(text)}}}' for text in TEXTS]
    out = cli("lm", "filter", "m.lm", stdin="\ufeff" + "\r\n\n".join(lines)).out
    assert all(new.startswith(old[:-1]) for new, old in zip(out.splitlines(), lines, strict=True))
    values = [json.loads(line)["perplexity"] for line in out.splitlines()]
    assert values == pytest.approx([cc_net(lm, text.split("\n")) for text in TEXTS], abs=1e-3)
    again = cli("lm", "filter", "m.lm", "--max", values[0] + 0.1, stdin=out).out
    assert again.count("perplexity") == 1


def test_a_long_stream_keeps_its_order(lm):
    lines = [json.dumps({"id": i, "raw_content": TEXTS[i % 4]}) for i in range(90_000)]
    Path("in.jsonl.gz").write_bytes(gzip.compress("\n".join(lines).encode(), 1))
    result = firth.filter_documents(lm, "in.jsonl.gz", "out.jsonl", most=2, threads=3)
    assert (result.documents, result.kept) == (90_000, 22_500)
    assert [json.loads(line)["id"] for line in Path("out.jsonl").read_text().splitlines()] == list(
        range(0, 90_000, 4)
    )


def test_plain_text(cli, lm):
    assert (
        cli("lm", "filter", "m.lm", stdin="a b\n\nc c").out
        == f"{cc_net(lm, ['a b']):.6g}\ta b\n{cc_net(lm, ['c c']):.6g}\tc c\n"
    )
    assert cli("lm", "filter", "m.lm", "--min", 3, stdin="a b\nc c").out == "c c\n"


def test_a_prose_model_splits_documents_itself(cli, model):
    model.save("prose.lm")
    text = "We must act.\nThe people of the\nworld know it."
    out = cli("lm", "filter", "prose.lm", stdin=json.dumps({"text": text})).out
    assert json.loads(out)["perplexity"] == pytest.approx(model.perplexity([text]), abs=1e-3)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "a', "not JSON"),
        (b"[1]", "not a JSON object"),
        (b'{"text": null}', "no string under 'text'"),
        (b'{"text": "\xe9"}', "not UTF-8"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_written(cli, lm, line, cause):
    Path("in.jsonl").write_bytes(b'{"text": "a \\ud83d"}\n\n' + line)
    result = cli("lm", "filter", "m.lm", "in.jsonl", "-o", "out")
    assert "in.jsonl, line 3: " in result.err
    assert cause in result.err
    assert not Path("out").exists()


def test_sentencepiece(cli, sample):
    lines = [" ".join(sentence) for sentence in sample]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_prefix="sp",
        vocab_size=300,
        model_type="bpe",
        minloglevel=2,
    )
    pieces = sentencepiece.SentencePieceProcessor(model_file="sp.model")
    lm = LanguageModel.train(pieces.encode(lines, out_type=str), 3)
    lm.save("m.lm")
    out = cli(
        "lm", "filter", "m.lm", "--sentencepiece", "sp.model", stdin='{"text": "we act\\nnow"}'
    ).out
    expected = cc_net(
        lm, [" ".join(pieces.encode(line, out_type=str)) for line in ("we act", "now")]
    )
    assert json.loads(out)["perplexity"] == pytest.approx(expected, abs=1e-3)
