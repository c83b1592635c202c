"""Training, querying and loading word vectors, beside gensim and the fasttext program."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from harness import FIRTH, command, duration, heading, race, row, seconds

import firth

GENSIM = """
import sys, gensim.models as models
method, text, out, seed = sys.argv[1:]
kind = models.FastText if method == "fasttext" else models.Word2Vec
model = kind(corpus_file=text, sg=int(method != "cbow"), workers=2, seed=int(seed))
model.wv.save(out)
"""


def quality(options, many):
    """The mean scores of some sets of vectors on the three tests."""
    pairs = [options.sets / name for name in ("wordsim353.tsv", "simlex999.txt")]
    analogies = options.sets / "questions-words.txt"
    tables = [
        [*v.evaluate(*pairs).sets, *v.evaluate(analogies, restrict_vocab=15_000).sets] for v in many
    ]
    return " / ".join(
        f"{x:.3f}" for x in np.mean([[s.score for s in table] for table in tables], axis=0)
    )


def ours(options, work, method, *more, seeds=3):
    """The median time, the peak memory, and the vectors of each seed."""
    train = [
        *FIRTH,
        "vectors",
        "train",
        "--pretokenized",
        "--method",
        method,
        "--min-count",
        5,
        *more,
    ]
    command(*train, options.novel, "-o", work / method)  # compiles
    runs = [
        command(*train, options.train, "--seed", seed, "-o", work / f"{method}{seed}")
        for seed in range(seeds)
    ]
    made = [firth.load(work / f"{method}{seed}") for seed in range(seeds)]
    return np.median([time for time, _ in runs]), max(peak for _, peak in runs), made


def training(options, work):
    times, same_work = {}, ["--epochs", 5, "--sample", 1e-3]
    for method in "sgns", "cbow", "fasttext":
        time, peak, made = ours(options, work, method, *same_work, "--threads", 2)
        runs, theirs = [], []
        for seed in range(options.peer_seeds):
            runs.append(
                command(sys.executable, "-c", GENSIM, method, options.train, work / "gensim", seed)
            )
            keyed = KeyedVectors.load(str(work / "gensim"))
            theirs.append(firth.Vectors(keyed.index_to_key, keyed.vectors))
        times[method] = time, np.median([time for time, _ in runs])
        race(f"`{method}`", *times[method])
        row("Its scores", quality(options, made), quality(options, theirs))
        row("Its peak memory", f"{peak:,.0f} MB", f"{runs[0][1]:,.0f} MB")
    sizes = (sum(f.stat().st_size for f in work.glob(name)) for name in ("fasttext0", "gensim*"))
    row("Its file", *(f"{size / 1e6:,.0f} MB" for size in sizes))
    for method, more in ("glove", ["--window", 10, "--epochs", 15, "--x-max", 10]), ("ppmi", []):
        time, _, made = ours(options, work, method, *more, "--threads", 2, seeds=1)
        race(f"`{method}`, beside gensim's skip-gram", time, times["sgns"][1])
        row("Its scores", quality(options, made))
    alone = ours(options, work, "sgns", *same_work, "--threads", 1, seeds=1)[0]
    row("`sgns` on one thread", duration(alone), "", f"two are {alone / times['sgns'][0]:.2f}x one")
    return times["fasttext"][0]


def using(options, work):
    firth.load(work / "sgns0").save(path := work / "vectors.txt")
    race(
        "Loading word2vec text",
        seconds(lambda: firth.load(path)),
        seconds(lambda: KeyedVectors.load_word2vec_format(path), 1),
    )
    mine, theirs = firth.load(path), KeyedVectors.load_word2vec_format(path)
    words = mine.index_to_key[:20_000:10]
    loop = seconds(lambda: [theirs.most_similar(word) for word in words], 1)
    race("Neighbours of 2,000 words", seconds(lambda: mine.most_similar_many(words)), loop)
    for method in "sgns", "cbow", "fasttext", "glove", "ppmi":
        time, _ = command(
            *FIRTH, "vectors", "train", options.novel, "--method", method, "-o", work / "n"
        )
        row(
            f"The novel, `{method}`, no options",
            f"{duration(time)}; mean cosine {firth.load(work / 'n').random_cosines.mean():.2f}",
        )


def fasttext_program(options, work, time):
    """With gensim's subsampling, so that the work is the same."""
    arguments = ["-input", options.train, "-output", work / "program", "-thread", 2, "-t", 1e-3]
    race(
        "`fasttext`, beside the fasttext program",
        time,
        command("fasttext", "skipgram", *arguments)[0],
    )
    row("The program's scores", "", quality(options, [firth.load(work / "program.vec")]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument(
        "--sets", type=Path, required=True, help="the folder of the three test sets"
    )
    parser.add_argument("--novel", type=Path, required=True)
    parser.add_argument("--peer-seeds", type=int, default=3)
    given = parser.parse_args()
    heading("gensim")
    with tempfile.TemporaryDirectory() as folder:
        fasttext_time = training(given, Path(folder))
        using(given, Path(folder))
        if shutil.which("fasttext"):
            fasttext_program(given, Path(folder), fasttext_time)
