"""The estimators beside nltk.lm; prediction and generation; filter beside a loop over KenLM."""

import argparse
import json
import logging
import random
import sys
import tempfile
import time
from pathlib import Path

import nltk.lm
import numpy as np
from harness import FIRTH, command, duration, heading, race, row, seconds
from nltk.lm.preprocessing import pad_both_ends, padded_everygram_pipeline
from nltk.util import ngrams

import firth
from firth.lm.estimators import DEFAULT, ESTIMATORS

NLTK = {
    "mle": nltk.lm.MLE,
    "add-k": nltk.lm.Laplace,
    "stupid-backoff": nltk.lm.StupidBackoff,
    "witten-bell": nltk.lm.WittenBellInterpolated,
    "absolute": nltk.lm.AbsoluteDiscountingInterpolated,
    "kneser-ney": nltk.lm.KneserNeyInterpolated,
}
KENLM_LOOP = """
import json, sys, kenlm
model = kenlm.Model(sys.argv[1])
for line in open(sys.argv[2]):
    document = json.loads(line)
    lines = document["text"].split("\\n")
    tokens = sum(len(line.split()) + 1 for line in lines)
    document["perplexity"] = round(10 ** (-sum(map(model.score, lines)) / tokens), 1)
    print(json.dumps(document))
"""


def estimators(options, _):
    """Both start from the same token lists. nltk's Kneser-Ney is too slow for the whole test."""
    sentences = list(firth.Corpus.read(options.novel))
    training, held_out = (
        sentences[: len(sentences) * 9 // 10],
        sentences[len(sentences) * 9 // 10 :],
    )
    for name, kind in NLTK.items():
        test = held_out[: 3 if name == "kneser-ney" else None]
        start = time.perf_counter()
        peer = kind(order=3, vocabulary=nltk.lm.Vocabulary(unk_cutoff=2))
        peer.fit(*padded_everygram_pipeline(3, training))
        expected = peer.perplexity([g for s in test for g in ngrams(pad_both_ends(s, 3), 3)])
        theirs = time.perf_counter() - start

        def ours(name=name, test=test):
            lm = firth.LanguageModel.train(training, 3, smoothing=name, nltk=True, min_count=2)
            return lm.perplexity(test)

        np.testing.assert_allclose(ours(), expected, rtol=1e-5)
        race(f"Train and perplexity on a novel, {name}", seconds(ours, 15), theirs)


def on_the_corpus(options, work):
    train = [*FIRTH, "lm", "train", options.train, "--pretokenized", "-o", work / "m.lm"]
    times = {
        name: command(*train, "--smoothing", name, runs=3)[0] for name in [*ESTIMATORS, DEFAULT]
    }
    slowest = max((name for name in times if name != DEFAULT), key=times.get)
    row(
        f"The slowest other estimator ({slowest})",
        f"{times[slowest] / times[DEFAULT]:.2f} times the default's time",
    )


def choosing(options, work):
    lm, rng = firth.load(work / "m.lm", verify=True), random.Random(0)
    lines = [line.split() for line in options.test.read_text("utf-8").splitlines()]
    places = [(words, rng.randrange(len(words))) for words in rng.choices(lines, k=5000)]
    queries = [(" ".join(words[:at][-6:]), words[at][: rng.randint(1, 3)]) for words, at in places]
    queries += [(context, prefix) for context in ("", "the") for prefix in "stcpa"] * 20
    for job, ask in {
        "Top 10 next words": lambda context, _: lm.predict(context),
        "Top 10 completions": lambda context, prefix: lm.predict(context, prefix=prefix),
        "`complete`, 10 suggestions": lambda context, prefix: lm.complete(
            f"{context} {prefix}", 10
        ),
    }.items():
        ask("", "a")
        times = []
        for query in queries:
            start = time.perf_counter()
            ask(*query)
            times.append(time.perf_counter() - start)
        row(
            f"{job}: median, 99th percentile",
            ", ".join(map(duration, np.percentile(times, [50, 99]))),
        )
    for how, count in (
        ({}, 20_000),
        ({"temperature": 0.8}, 20_000),
        ({"top_k": 40}, 5000),
        ({"top_p": 0.9}, 2000),
    ):
        lm.generate(**how)
        start = time.perf_counter()
        texts = lm.generate_many(count, seed=1, **how)
        rate = sum(len(text.split()) for text in texts) / (time.perf_counter() - start)
        row("Generation" + "".join(f", `{k}={v}`" for k, v in how.items()), f"{rate:,.0f} words/s")
    row(
        "Keystrokes saved, 3 suggestions, 2,000 test sentences",
        f"{lm.keystrokes(lines[::19][:2000]).saved:.1%}",
    )


def filtering(options, work):
    command(*FIRTH, "lm", "convert", work / "m.lm", work / "m.arpa")
    command(options.kenlm / "build_binary", work / "m.arpa", work / "m.bin")
    lines = options.test.read_text("utf-8").splitlines()
    for size in 20, 1:
        texts = ("\n".join(lines[at : at + size]) for at in range(0, len(lines), size))
        documents = "".join(
            json.dumps({"id": i, "text": text}) + "\n" for i, text in enumerate(texts)
        )
        peaks = []
        for copies in 10, 40:
            with open(work / "in.jsonl", "w") as file:
                file.writelines([documents] * copies)
            ours, peak = command(*FIRTH, "lm", "filter", work / "m.lm", work / "in.jsonl", runs=3)
            peaks.append(f"{peak:.0f} MB")
        theirs, _ = command(
            sys.executable, "-c", KENLM_LOOP, work / "m.bin", work / "in.jsonl", PYTHONUNBUFFERED=""
        )
        race(
            f"`filter`, {len(documents) * 40 / 1e6:.0f} MB of {size}-sentence documents",
            ours,
            theirs,
        )
        row("Its peak memory, model included, on a quarter and on all", ", ".join(peaks))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--kenlm", type=Path, required=True, help="the folder of build_binary")
    parser.add_argument("--novel", type=Path, required=True)
    given = parser.parse_args()
    logging.getLogger("firth").disabled = True
    heading("Peer")
    with tempfile.TemporaryDirectory() as folder:
        for part in estimators, on_the_corpus, choosing, filtering:
            part(given, Path(folder))
