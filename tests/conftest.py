import io
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

import firth
from firth.cli import run

settings.register_profile("quick", max_examples=80, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

DATA = Path(__file__).parent / "data"


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def sample():
    return firth.Corpus.sample()


@pytest.fixture(scope="session")
def model(sample):
    return firth.LanguageModel.train(sample, order=4)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run the command in an empty folder, in this process."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, stdin=""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
        status = run([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return call
