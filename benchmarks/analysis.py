"""Reading a corpus beside NLTK, and each query on a large corpus.

Usage: python benchmarks/analysis.py NOVELS LARGE_TEXT. NLTK's sentence splitter is left out.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import nltk
from harness import FIRTH, command, duration, heading, race, row, seconds

import firth

QUERIES = """
summary() documents() zipf() growth() terms() terms("^*ness") terms("/.*(ee|oo).*/") terms("*")
trends("the,of,sea*") dispersion("the") kwic("the") kwic("the",sort="right")
kwic("*ing",sort="left") kwic("of-the") kwic('"the,of"~5') passage(7000000,500,"the")
collocates("the") collocates("sea") network() keywords(frequencies={"the":9,"sea":1})
correlations("sea") scatter("count","dispersion") project() project("similarity")
terms("stem:running") terms("lemma:go") phrases() phrases("sea")
"""


def collocations(words: list[str]) -> object:
    finder = nltk.BigramCollocationFinder.from_words(words, window_size=6)
    finder.apply_ngram_filter(lambda *pair: "sea" not in pair)
    return finder.nbest(nltk.BigramAssocMeasures.likelihood_ratio, 25)


JOBS = {
    "Frequencies": (lambda text: text.terms(), lambda w: nltk.FreqDist(w).most_common(25)),
    "Concordance": (lambda text: text.kwic("sea"), lambda w: nltk.Text(w).concordance_list("sea")),
    "Collocations": (lambda text: text.collocates("sea"), collocations),
}
SPLITTERS = {
    "word_tokenize": nltk.NLTKWordTokenizer().tokenize,
    "wordpunct_tokenize": nltk.wordpunct_tokenize,
}


def beside_nltk(folder: Path, job: str, splitter: str) -> None:
    (ours, theirs), split = JOBS[job], SPLITTERS[splitter]

    def peer() -> object:
        return theirs(
            [w for path in folder.iterdir() for w in split(path.read_text("utf-8").lower())]
        )

    race(
        f"{job}, beside `{splitter}`",
        seconds(lambda: ours(firth.Analysis(folder))),
        seconds(peer, 1),
    )


def queries(path: str) -> None:
    start = time.perf_counter()
    text = firth.Analysis(path)
    row(f"Reading {text.summary().words:,} words", duration(time.perf_counter() - start))
    small = firth.Analysis(firth.Corpus.sample())
    for query in QUERIES.split():
        eval("text." + query.replace("7000000", "7"), {"text": small})  # loads the kernels
        times = []
        for _ in range(4):
            start = time.perf_counter()
            eval("text." + query, {"text": text})
            times.append(time.perf_counter() - start)
        row(
            f"`{query}`: first, later",
            f"{duration(times[0])}, {duration(statistics.median(times[1:]))}",
        )


if __name__ == "__main__":
    heading("NLTK")
    for job in JOBS:
        for splitter in SPLITTERS:
            beside_nltk(Path(sys.argv[1]), job, splitter)
    with tempfile.TemporaryDirectory() as folder:
        for kind, ending in ("similarity", "png"), ("ca", "html"):
            spent = command(
                *FIRTH, "plot", kind, sys.argv[1], "-o", f"{folder}/a.{ending}", runs=3
            )[0]
            row(f"`firth plot {kind}` to {ending}", duration(spent))
    queries(sys.argv[2])
