"""A damaged file gives a result or a clear error: no crash, hang or huge allocation."""

import subprocess
import sys

import pytest
from conftest import DATA

import firth

pytest.importorskip("resource")


def test_mutated_files(tmp_path):
    vectors = firth.load(DATA / "format-1.vectors")
    for name in "v.txt", "v.bin":
        vectors.save(tmp_path / name)
    files = [
        *(DATA / "kenlm").glob("*.bin"),
        DATA / "kenlm" / "model.arpa.gz",
        *(DATA / f"format-1.{kind}" for kind in ("lm", "compact", "vectors")),
        *tmp_path.iterdir(),
    ]
    command = [sys.executable, DATA.parent / "fuzzing.py", "100", tmp_path, *files]
    result = subprocess.run(command, capture_output=True, text=True)
    assert not result.returncode, result.stderr[-3000:]
    assert all(map(int, result.stdout.split()))
