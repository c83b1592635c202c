import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

TINY = "a b\na b c\nb a\nc a b\n"
FIRTH = [sys.executable, "-m", "firth"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and pipes")


@pytest.fixture
def trained(cli):
    Path("tiny.txt").write_text(TINY)
    assert cli("lm", "train", "tiny.txt", "-o", "m.lm", "--order", 3, "--pretokenized").status == 0
    return cli


def test_the_main_job(trained):
    result = json.loads(trained("lm", "perplexity", "m.lm", "-", "--json", stdin="a z\n\n").out)
    assert result["perplexity"] == pytest.approx(7.6435428, rel=1e-6)
    assert result["perplexity_without_unknown"] == pytest.approx(4.4025697, rel=1e-6)
    assert (result["tokens"], result["unknown"]) == (4, 1)
    assert trained("lm", "score", "m.lm", "-", stdin="a b\r\n\na z").out == (
        "-0.890165\ta b\n-0.903090\t\n-2.630089\ta z\n"
    )
    scored = json.loads(trained("lm", "score", "m.lm", "--json", "--words", stdin="a b").out)
    assert [word["word"] for word in scored[0]["words"]] == ["a", "b", "</s>"]
    best = json.loads(trained("lm", "predict", "m.lm", "<s> a", "--json").out)[0]
    assert best == {"word": "b", "probability": pytest.approx(10**-0.14468278, rel=1e-6)}
    assert trained("lm", "generate", "m.lm", "-n", 2, "--temperature", 0).out == "a b\na b\n"
    assert [
        o["ngrams"] for o in json.loads(trained("lm", "info", "m.lm", "--json").out)["orders"]
    ] == [6, 10, 8]


def test_convert_both_ways(trained):
    assert trained("lm", "convert", "m.lm", "m.arpa.gz").status == 0
    assert trained("lm", "convert", "m.arpa.gz", "back.lm").status == 0
    assert trained("lm", "score", "back.lm", "tiny.txt") == trained(
        "lm", "score", "m.lm", "tiny.txt"
    )


@pytest.mark.parametrize("prune", [["0", "1"], ["0,1"], ["0 1"]])
def test_prune_takes_several_numbers(cli, prune):
    result = cli(
        "lm", "train", "--prune", *prune, "-", "-o", "m.lm", "--order", 2, "--json", stdin=TINY
    )
    # Twice or more: <s> a, a b, b </s>.
    assert [order["ngrams"] for order in json.loads(result.out)["orders"]] == [6, 3]


def test_training_twice_into_the_folder_gives_the_same_model(trained):
    models = []
    for _ in range(2):
        assert trained("lm", "train", ".", "-o", "here.lm").status == 0
        models.append(Path("here.lm").read_bytes())
    assert models[0] == models[1]


def test_wrapped_prose_is_scored_by_sentence_on_request(cli):
    Path("t.txt").write_text("The cat sat on the\nmat. It slept.\n")
    cli("lm", "train", "t.txt", "-o", "m.lm")
    lines = cli("lm", "score", "m.lm", "t.txt", "--sentences").out.splitlines()
    assert [line.split("\t")[1] for line in lines] == ["the cat sat on the mat .", "it slept ."]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train empty -o x.lm", "empty is empty"),
        ("train binary -o x.lm", "binary file"),
        ("train missing -o x.lm", "no file or folder 'missing'"),
        ("train tiny.txt -o x.lm --order 0", "from 1 to 20"),
        ("train tiny.txt -o tiny.txt", "both an input and the output"),
        ("train . -o empty", "both an input and the output"),
        ("train empty -o tiny.txt", "the model would replace it"),
        ("train tiny.txt -o no/x.lm", "folder does not exist"),
        ("train tiny.txt -o .", "it is a folder"),
        ("train tiny.txt -o x.lm.gz", "not compressed"),
        ("train tiny.txt -o x.lm --encoding klingon", "not an encoding"),
        ("train tiny.txt -o x.lm --prune some", "Give numbers"),
        ("train tiny.txt -o x.arpa --smoothing mle", "ARPA cannot hold"),
        ("perplexity cut.lm tiny.txt", "cut-off model"),
        ("perplexity m.lm empty", "no words"),
        ("perplexity tiny.txt m.lm", "neither a firth model nor ARPA"),
        ("score m.lm missing", "no such file"),
        ("info missing", "no such file"),
        ("info .", "it is a folder"),
        ("convert m.lm m.lm", "both an input and the output"),
        ("generate m.lm --top-p 2", "at most 1"),
    ],
)
def test_a_mistake_gets_one_message_and_loses_nothing(trained, arguments, message):
    Path("empty").touch()
    Path("binary").write_bytes(bytes(range(256)) * 4)
    Path("cut.lm").write_bytes(Path("m.lm").read_bytes()[:-9])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = trained("lm", *arguments.split())
    assert (result.status, result.out) == (1, "")
    assert result.err.splitlines()[-1].startswith("firth: error: ")
    assert message in result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_help_and_import_load_no_heavy_library():
    code = "import sys, firth.cli; firth.cli.run(['--help'])\n"
    code += "print({'numba', 'numpy', 'rich'} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("set()\n")


@posix
def test_ctrl_c_stops_with_no_traceback_and_no_file(tmp_path):
    command = [*FIRTH, "lm", "train", "-", "-o", "m.lm"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as job:
        job.stdin.write(b"Some words. " * 300_000)  # returns only once the command is reading
        job.send_signal(signal.SIGINT)
        assert (job.communicate()[1], job.wait()) == (b"firth: stopped\n", 130)
    assert not os.listdir(tmp_path)


@posix
def test_a_closed_pipe_is_no_error(trained):
    Path("many.txt").write_text(TINY * 50_000)
    command = [*FIRTH, "lm", "score", "m.lm", "many.txt"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdout.readline()
        job.stdout.close()
        assert (job.stderr.read(), job.wait()) == (b"", 0)
