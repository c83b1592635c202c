"""Training, converting and scoring, beside KenLM.

Needs KenLM's programs and its Python package. Texts are tokenized, a sentence a line.
"""

import argparse
import tempfile
from pathlib import Path

import kenlm
import numpy as np
from harness import FIRTH, command, duration, heading, race, row, seconds

import firth


def training(options, work):
    train = [*FIRTH, "lm", "train", options.train, "--pretokenized", "--order", options.order, "-o"]
    lmplz = [options.kenlm / "lmplz", "-o", options.order, "-S", "4G", "-T", work]
    for warm_up in work / "small.arpa", work / "small.lm":  # so that the kernels are compiled
        command(*FIRTH, "lm", "train", options.test, "--pretokenized", "-o", warm_up)
    command(*FIRTH, "lm", "convert", work / "small.arpa", work / "small.lm")

    runs = options.runs
    counting, memory = command(
        *lmplz, "--text", options.train, "--arpa", work / "k.arpa", runs=runs
    )
    building, _ = command(
        options.kenlm / "build_binary", work / "k.arpa", work / "k.bin", runs=runs
    )
    ours, peak = command(*train, work / "f.lm", runs=runs)
    race("Text to a model ready to query", ours, counting + building)
    row("Peak memory of that", f"{peak:,.0f} MB", f"{memory:,.0f} MB")
    race("Text to ARPA", command(*train, work / "f.arpa", runs=runs)[0], counting)
    converting, _ = command(*FIRTH, "lm", "convert", work / "k.arpa", work / "k.lm", runs=runs)
    race("ARPA to model", converting, building)
    row("Model file", *(f"{(work / f).stat().st_size / 1e6:,.0f} MB" for f in ("f.lm", "k.bin")))


def scoring(options, work):
    ours, theirs = firth.load(work / "f.lm"), kenlm.Model(str(work / "k.bin"))
    lines = options.test.read_text("utf-8").splitlines()
    row("Opening the model", duration(seconds(lambda: firth.load(work / "f.lm"))))
    loop = seconds(lambda: [theirs.score(line) for line in lines])
    race("`score_many`, one thread", seconds(lambda: ours.score_many(lines, threads=1)), loop)
    race("`score_many`, two threads", seconds(lambda: ours.score_many(lines, threads=2)), loop)
    race("`score`, a sentence a call", seconds(lambda: [ours.score(line) for line in lines]), loop)

    sizes = [model.table.trie.sizes for model in (ours, firth.load(work / "k.lm"))]
    row("N-grams", *(f"{sum(s):,}" for s in sizes), "equal by order" * (sizes[0] == sizes[1]))
    scores, _, unknown = np.array([word for line in lines for word in theirs.full_scores(line)]).T
    result = ours.evaluate(options.test)
    row("Perplexity", f"{result.perplexity:.3f}", f"{10 ** -scores.mean():.3f}")
    known = 10 ** -scores[unknown == 0].mean()
    row("Without unknown words", f"{result.perplexity_without_unknown:.3f}", f"{known:.3f}")
    command(options.kenlm / "build_binary", work / "f.arpa", work / "f.bin")
    exported = kenlm.Model(str(work / "f.bin"))
    gap = np.abs(ours.score_many(lines) - [exported.score(line) for line in lines]).max()
    row("Largest gap to KenLM's sentence score on firth's ARPA", f"{gap:.1g}")


def growth(options, work):
    lines = options.train.read_bytes().splitlines(keepends=True)
    (work / "tenth.txt").write_bytes(b"".join(lines[: len(lines) // 10]))
    tenth, whole = (
        seconds(lambda p=path: firth.LanguageModel.train(p, options.order, pretokenized=True), 3)
        for path in (work / "tenth.txt", options.train)
    )
    row("Ten times the text, in one process", f"{whole / tenth:.1f} times the time")


def small_jobs(options, work):
    size = sum(Path(path).stat().st_size for path in firth.Corpus.read(options.prose).paths)
    row(
        "Reading raw prose",
        f"{size / 1e6 / seconds(lambda: firth.Corpus.read(options.prose)):.0f} MB/s",
    )
    row("`firth --help`", duration(command(*FIRTH, "--help", runs=9)[0]))
    novel = [*FIRTH, "lm", "train", options.novel, "-o", work / "novel.lm"]
    row("Training on one novel", duration(command(*novel, runs=5)[0]))
    row(
        "The same, compiling first", duration(command(*novel, NUMBA_CACHE_DIR=str(work / "new"))[0])
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--kenlm", type=Path, required=True, help="the folder of lmplz")
    parser.add_argument("--prose", type=Path, help="a folder of books, for the small jobs")
    parser.add_argument("--novel", type=Path, help="one book, for the small jobs")
    parser.add_argument("--order", type=int, default=5)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    heading("KenLM")
    with tempfile.TemporaryDirectory() as folder:
        for part in training, scoring, growth, *[small_jobs] * bool(given.prose and given.novel):
            part(given, Path(folder))
