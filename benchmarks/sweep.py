"""Every kind of command, whole, on inputs of several sizes and shapes. It finds slow corners.

Usage: python benchmarks/sweep.py NOVEL OTHER_LANGUAGE CORPUS
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import FIRTH, command

import firth

JOBS = [
    "lm train TEXT -o a.lm",
    "lm train TEXT -o c.lm --unit char --order 7",
    "lm perplexity a.lm TEXT",
    "lm generate a.lm --count 100 --top-p 0.9",
    "lm convert a.lm b.lm --compact",
    "spell fix TEXT --diff",
    "spell train TEXT -o a.speller",
    "tag text TEXT",
    "chain TEXT",
    "vectors train TEXT -o a.vectors",
    "vectors diagnose a.vectors",
    "stats TEXT",
    "kwic a* TEXT",
    "collocates a* TEXT",
    "phrases TEXT",
    "topics TEXT --count 3",
    "plot cloud TEXT -o a.png",
    "plot ca TEXT -o a.png",
    "plot tsne TEXT -o a.png",
    "report TEXT -o a.html",
]


def inputs(novel, other, corpus):
    words = firth.Corpus.read(novel).text(0).split()
    Path("tiny.txt").write_text(" ".join(words[5000:7000]), "utf-8")
    Path("line.txt").write_text(" ".join(words), "utf-8")
    os.mkdir("many")
    for i in range(0, len(words), 60):
        Path(f"many/{i:07}.txt").write_text(" ".join(words[i : i + 60]), "utf-8")
    return {
        "2,000 words": "tiny.txt",
        "The novel": novel,
        "On one line": "line.txt",
        f"In {len(os.listdir('many')):,} files": "many",
        "French": other,
        "The corpus": corpus,
    }


def cell(job, text, **variables):
    arguments = [text if word == "TEXT" else word for word in shlex.split(job)]
    if job.startswith("spell fix") and os.path.isdir(text):  # it takes one file
        return ""
    try:
        return f"{command(*FIRTH, *arguments, **variables)[0]:.1f}"
    except subprocess.CalledProcessError:
        return "refused"


if __name__ == "__main__":
    paths = list(map(os.path.abspath, sys.argv[1:]))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        texts = inputs(*paths)
        cold = [cell(job, "tiny.txt", NUMBA_CACHE_DIR=f"{folder}/cache") for job in JOBS]
        warm = [
            [cell(job, text, NUMBA_CACHE_DIR=f"{folder}/cache") for job in JOBS]
            for text in texts.values()
        ]
        print("\n| Seconds | First use |", " | ".join(texts), "|\n" + "|---" * 8 + "|")
        for job, *cells in zip(JOBS, cold, *warm, strict=True):
            print(f"| `{job}` |", " | ".join(cells), "|")
