"""Both taggers beside NLTK's TnT and CRFsuite. Needs `pip install nltk python-crfsuite`.

Usage: python benchmarks/tagging.py FOLDER, where FOLDER has *-train.conllu and *-test.conllu.
"""

import sys
import tempfile
import time
from pathlib import Path

import pycrfsuite
from harness import heading, race, row, seconds
from nltk.tag import tnt

import firth


def crf_features(words: list[str]) -> list[list[str]]:
    """The usual set: the word, its affixes and case, and its neighbours."""
    lower = ["<s>", "<s>", *map(str.lower, words), "</s>", "</s>"]
    rows = []
    for i, word in enumerate(words):
        w = lower[i + 2]
        case = f"{word.istitle()}{word.isupper()}{word.isdigit()}{'-' in word}"
        rows.append(
            [
                *("b", "f" + word, "w" + w, "c" + case, "p1" + w[:1], "p2" + w[:2], "p3" + w[:3]),
                *("s1" + w[-1:], "s2" + w[-2:], "s3" + w[-3:], "s4" + w[-4:]),
                *("-2" + lower[i], "-1" + lower[i + 1], "+1" + lower[i + 3], "+2" + lower[i + 4]),
                *("-s" + lower[i + 1][-3:], "+s" + lower[i + 3][-3:]),
            ]
        )
    return rows


def train_crf(bank: firth.Treebank, algorithm: str, path: str) -> pycrfsuite.Tagger:
    settings = {"c1": 0.1, "c2": 0.1, "max_iterations": 100}
    trainer = pycrfsuite.Trainer(
        algorithm, settings if algorithm == "lbfgs" else {"max_iterations": 30}, verbose=False
    )
    for words, tags in zip(bank.words, bank.tags, strict=True):
        trainer.append(crf_features(words), tags)
    trainer.train(path)
    tagger = pycrfsuite.Tagger()
    tagger.open(path)
    return tagger


def train_tnt(bank: firth.Treebank) -> tnt.TnT:
    tagger = tnt.TnT(C=True)
    tagger.train(list(bank))
    return tagger


def compare(train: firth.Treebank, test: firth.Treebank, method: str, peer: str) -> None:
    def accuracy(tags: list[list[str]]) -> str:
        pairs = [
            a == b for x, y in zip(tags, test.tags, strict=True) for a, b in zip(x, y, strict=True)
        ]
        return f"{sum(pairs) / len(pairs):.2%}"

    def their_tags() -> list[list[str]]:
        if peer == "TnT":
            return [[tag for _, tag in theirs.tag(words)] for words in test.words]
        return [theirs.tag(crf_features(words)) for words in test.words]

    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        theirs = (
            train_tnt(train) if peer == "TnT" else train_crf(train, peer.split()[1], f"{folder}/m")
        )
        their_training = time.perf_counter() - start
        ours, job = firth.Tagger.train(train, method), f"`{method}` beside {peer}"
        row(f"{job}: accuracy", accuracy(ours.tag_many(test.words)), accuracy(their_tags()))
        race(
            f"{job}: training",
            seconds(lambda: firth.Tagger.train(train, method), 3),
            their_training,
        )
        fast, slow = (
            seconds(lambda: ours.tag_many(test.words, threads=1), 9),
            seconds(their_tags, 3),
        )
        words = sum(map(len, test.words))
        row(
            f"{job}: words a second",
            f"{words / fast:,.0f}",
            f"{words / slow:,.0f}",
            f"{slow / fast:.1f}x",
        )


if __name__ == "__main__":
    for path in sorted(Path(sys.argv[1]).glob("*-train.conllu")):
        heading(f"The peer, on {path.name.split('-')[0]}")
        banks = [
            firth.Treebank.read(str(path).replace("-train.", f"-{s}.")) for s in ("train", "test")
        ]
        compare(*banks, "hmm", "TnT")
        compare(*banks, "perceptron", "CRFsuite lbfgs")
        compare(*banks, "perceptron", "CRFsuite ap")
