"""KenLM's programs, binaries and module, and training within a budget, beside KenLM.

Needs KenLM's programs, its Python package and pyctcdecode. Texts are tokenized, a sentence a line.
"""

import argparse
import filecmp
import random
import tempfile
from pathlib import Path

import kenlm
import numpy as np
from harness import FIRTH, command, duration, heading, race, row, seconds

import firth
import firth.kenlm


def megabytes(path):
    return f"{path.stat().st_size / 1e6:,.0f} MB"


def train(text, output, *flags, runs=1):
    return command(*FIRTH, "lm", "train", text, "--pretokenized", "-o", output, *flags, runs=runs)


def budget(options, work):
    train(options.test, work / "small.arpa", "--memory", "230M")  # compiles the kernels
    lmplz = options.kenlm / "lmplz", "-o", 5, "-S", "1G", "-T", work
    counting, memory = command(*lmplz, "--text", options.train, "--arpa", work / "k.arpa")
    building, most = command(options.kenlm / "build_binary", work / "k.arpa", work / "k.bin")
    ours, peak = train(options.train, work / "spilled.lm", "--memory", "1G", runs=3)
    train(options.train, work / "f.lm")
    race("`--memory 1G`, beside `lmplz -S 1G` and `build_binary`", ours, counting + building)
    same = filecmp.cmp(work / "f.lm", work / "spilled.lm", False)
    row("Its peak memory", f"{peak:,.0f} MB", f"{max(memory, most):,.0f} MB", "same file" * same)


def binaries(options, work):
    lines = options.test.read_text("utf-8").splitlines()
    for flags in "probing", "trie", "-q 8 -b 8 -a 22 trie":
        arguments = *flags.split(), work / "k.arpa"
        command(*FIRTH, "build_binary", *flags.split(), work / "small.arpa", work / "f.bin")
        theirs, _ = command(options.kenlm / "build_binary", *arguments, work / "k.trie")
        ours, _ = command(*FIRTH, "build_binary", *arguments, work / "f.bin", runs=3)
        race(f"`build_binary {flags}`", ours, theirs)
        models = [kenlm.Model(str(work / name)) for name in ("k.trie", "f.bin")]
        gap = max(abs(models[0].score(line) - models[1].score(line)) for line in lines)
        row("KenLM's largest gap between the two files", f"{gap:.1g}")
    command(*FIRTH, "lm", "convert", work / "f.lm", work / "c.lm", "--compact")
    compact, whole = firth.load(work / "c.lm"), firth.load(work / "f.lm")
    row("`--compact`, beside that last trie", *(megabytes(work / f) for f in ("c.lm", "k.trie")))
    loop = seconds(lambda: [models[0].score(line) for line in lines])
    race("Its `score_many`", seconds(lambda: compact.score_many(lines)), loop)
    tokens = sum(len(line.split()) + 1 for line in lines)
    quantised = 10 ** (-sum(map(models[0].score, lines)) / tokens)
    perplexities = compact.perplexity(options.test), quantised
    exact = whole.perplexity(options.test)
    row("Its perplexity, over the whole model's", *(f"{p / exact - 1:+.2%}" for p in perplexities))


def module(options, work):
    from pyctcdecode import Alphabet, BeamSearchDecoderCTC, LanguageModel, language_model

    lines = options.test.read_text("utf-8").splitlines()
    models = [maker.Model(str(work / "k.bin")) for maker in (firth.kenlm, kenlm)]
    race("`kenlm.Model.score`", *(seconds(lambda m=m: list(map(m.score, lines))) for m in models))
    labels, rng = ["", " ", *"abcdefghijklmnopqrstuvwxyz"], np.random.default_rng(0)
    spoken = [" ".join(w for w in line.split() if w.isascii() and w.isalpha()) for line in lines]
    sounds = []
    for text in [text.lower() for text in spoken if 40 < len(text) < 120][:20]:
        frames = [index for letter in text for index in (labels.index(letter), 0)]
        sounds.append(7 * np.eye(len(labels))[frames] + rng.normal(0, 1.5, (len(frames), 28)))
    words = [word for word in firth.load(work / "f.lm").vocabulary if word.isalpha()]
    times, transcripts = [], []
    for maker, model in zip((firth.kenlm, kenlm), models, strict=True):
        language_model.kenlm = maker
        alphabet = Alphabet.build_alphabet(labels)
        decoder = BeamSearchDecoderCTC(alphabet, LanguageModel(model, words))
        times.append(seconds(lambda d=decoder: transcripts.append(list(map(d.decode, sounds))), 3))
    race("pyctcdecode, 20 noisy sentences", *times)
    row("Their transcripts", "equal" if transcripts[0] == transcripts[-1] else "different")


def growth(options, work):
    """Each further copy swaps a word in three for another of the text, so its n-grams are new."""
    lines = [line.split() for line in options.train.read_bytes().splitlines()]
    words, rng = [word for line in lines for word in line], random.Random(0)
    with open(work / "ten.txt", "wb") as file:
        for copy in range(10):
            for line in lines:
                varied = (rng.choice(words) if copy and rng.random() < 1 / 3 else w for w in line)
                file.write(b" ".join(varied) + b"\n")
    once, _ = train(options.train, work / "one.lm", "--memory", "4G", runs=3)
    spilled, _ = train(options.train, work / "one.lm", "--memory", "1G", runs=3)
    ten, peak = train(work / "ten.txt", work / "ten.lm", "--memory", "4G")
    ngrams = sum(firth.load(work / "ten.lm").table.sizes)
    row("Ten times the text, varied, `--memory 4G`", f"{duration(ten)}, peak {peak:,.0f} MB")
    row("Its model", f"{ngrams:,} n-grams, {megabytes(work / 'ten.lm')}")
    row("Its time a word, over the corpus's in memory", f"{ten / once / 10:.2f} times")
    row("The same, over the corpus's when spilled", f"{ten / spilled / 10:.2f} times")


def cluster(options, work):
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0") as local:
        flags = "--scheduler", local.scheduler_address
        time, _ = train(options.train, work / "dask.lm", *flags, runs=3)
    same = filecmp.cmp(work / "f.lm", work / "dask.lm", False)
    row("The corpus on two local Dask workers", duration(time), "", "same file" * same)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (budget, binaries, module, growth, cluster)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--kenlm", type=Path, required=True, help="the folder of lmplz")
    parser.add_argument("--work", type=Path, help="keep the files here; the parts use budget's")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    given = parser.parse_args()
    heading("KenLM")
    with tempfile.TemporaryDirectory() as folder:
        for name in given.parts:
            parts[name](given, given.work or Path(folder))
