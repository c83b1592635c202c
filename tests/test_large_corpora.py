"""Training through the disk or a cluster gives the file that training in memory gives."""

import errno
import json
import os
import signal
import subprocess
import sys

import fsspec
import pytest
from conftest import DATA
from distributed import Client, LocalCluster, WorkerPlugin
from twins import random_sentences

import firth
from firth._core import cluster, memory
from firth.lm.spilling import driver
from firth.lm.spilling.store import Store

SAMPLE = DATA.parent.parent / "src" / "firth" / "text" / "data" / "sample"
TIGHT = driver.PROCESS + (3 << 20)


def trained(path, text=SAMPLE, order=4, **options):
    firth.LanguageModel.train(text, order, output=path, **options)
    return path.read_bytes()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"order": 2, "keep_case": True, "unit": "char"},
        {"order": 7, "pretokenized": True},
        {"prune": [1, 1, 2]},
        {"prune": [0, 1], "smoothing": "katz"},
        {"max_vocabulary": 500, "markers": False},
        {"order": 3, "nltk": True, "smoothing": "kneser-ney"},
        *({"smoothing": name} for name in ("witten-bell", "absolute", "katz", "add-k", "mle")),
        {"smoothing": "stupid-backoff"},
    ],
    ids=str,
)
def test_spilling_changes_no_byte(tmp_path, caplog, options):
    assert trained(tmp_path / "a", memory=TIGHT, **options) == trained(tmp_path / "b", **options)
    assert caplog.text.count(f"Spilling to {tmp_path}") == 1
    assert sorted(os.listdir(tmp_path)) == ["a", "b"]


def test_a_corpus_in_hand_spills_too(tmp_path, caplog):
    sentences = random_sentences(1, 9000, 300)
    spilled = firth.LanguageModel.train(sentences, memory=TIGHT, spill=tmp_path)
    assert "Spilling" in caplog.text
    assert not os.listdir(tmp_path)
    spilled.save(tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == trained(tmp_path / "b", sentences, 5)


def test_a_small_container_spills_with_no_flag(cli, tmp_path, monkeypatch):
    whole = cli("lm", "train", SAMPLE, "-o", "-")
    (tmp_path / "limit").write_text(str(TIGHT * 5 // 4))
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", [str(tmp_path / "limit")])
    spilled = cli("lm", "train", SAMPLE, "-o", "-")
    assert ("Spilling" in whole.err, "Spilling" in spilled.err) == (False, True)
    assert spilled.out == whole.out


def test_remote_text_spill_and_output(tmp_path):
    store = fsspec.filesystem("memory")
    store.put(str(SAMPLE), "/job/texts", recursive=True)
    how = {"memory": TIGHT, "spill": "memory://job/spill", "output": "memory://job/a.lm"}
    firth.LanguageModel.train("memory://job/texts", 4, **how)
    assert store.cat("/job/a.lm") == trained(tmp_path / "b")
    assert not store.find("/job/spill")


@pytest.mark.parametrize(
    ("budget", "message"),
    [("100M", "firth itself takes"), ("191M", "needs --memory 19"), ("x", "4G")],
)
def test_a_budget_that_cannot_work_is_named(cli, tmp_path, budget, message):
    assert message in cli("lm", "train", SAMPLE, "-o", "a", "--memory", budget).err
    assert not os.listdir(tmp_path)


def test_a_full_disk_is_named(cli, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    error = cli("lm", "train", SAMPLE, "-o", "a", "--memory", TIGHT).err.splitlines()[-1]
    assert all(part in error for part in ("spill folder", "full", "--spill"))
    assert not os.listdir(tmp_path)


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_nothing(tmp_path, stop):
    command = [sys.executable, "-m", "firth", "lm", "train", "-", "--pretokenized", "-o", "a"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "--memory", str(TIGHT)], cwd=tmp_path, **pipes) as process:
        process.stdin.write(b"a b c d\n" * 3_000_000)
        assert b"Spilling" in process.stderr.readline()
        assert os.listdir(tmp_path)
        process.send_signal(stop)
        process.stdin.close()
        assert process.wait(60) == 128 + stop
        assert b"Traceback" not in process.stderr.read()
    assert not os.listdir(tmp_path)


def test_positions_past_four_billion(tmp_path):
    with open(tmp_path / "big", "wb") as file:  # sparse
        file.seek(2**32 + 5)
        file.write(b"\x07")
    assert Store(str(tmp_path)).get("big", "u1", 2**32 + 4).tolist() == [0, 7]


@pytest.fixture(scope="module")
def scheduler():
    how = {"n_workers": 3, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", silence_logs=50, memory_limit="2GB", **how) as local:
        yield local.scheduler_address


def test_a_cluster_changes_no_byte(tmp_path, scheduler):
    assert trained(tmp_path / "a", scheduler=scheduler) == trained(tmp_path / "b")
    assert sorted(os.listdir(tmp_path)) == ["a", "b"]


def test_filter_on_a_cluster(cli, tmp_path, model, scheduler):
    model.save("m.lm")
    texts = [" ".join(words) for words in firth.Corpus.sample()] * 20
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
    command = "lm", "filter", "m.lm", "in.jsonl", "--max", 12
    here, there = cli(*command), cli(*command, "--scheduler", scheduler)
    assert 0 < here.out.count("\n") < len(texts)
    assert there.out == here.out


def test_a_killed_worker_changes_no_byte(tmp_path, scheduler):
    mark = str(tmp_path / "killed")

    class Fatal(WorkerPlugin):
        """Ends the first worker that starts its sixth task."""

        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing"
            if self.started == 6 and not os.path.exists(mark):
                open(mark, "x").close()
                os._exit(1)

    with Client(scheduler, set_as_default=False) as client:
        client.register_plugin(Fatal())
        assert trained(tmp_path / "a", scheduler=scheduler) == trained(tmp_path / "b")
    assert sorted(os.listdir(tmp_path)) == ["a", "b", "killed"]


def test_an_unreachable_scheduler_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 0.3)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as local:
        command = "lm", "train", SAMPLE, "-o", "a", "--scheduler", local.scheduler_address
        assert "has no workers" in cli(*command).err
    assert "No Dask scheduler answers" in cli(*command).err
    assert not os.listdir(tmp_path)
