"""The shipped speller's accuracy on public test sets, and its speed beside symspellpy."""

import argparse
import re
import tempfile
from importlib.resources import files
from pathlib import Path

from harness import FIRTH, command, duration, heading, race, row, seconds
from symspellpy import SymSpell, Verbosity

import firth
from firth.spell.evaluation import Marked, score_list, score_text
from firth.spell.lists import read_pairs

LISTS = {
    "Norvig's test set 2": "spell-testset2.txt",
    "Wikipedia's list": "wikipedia.dat",
    "Aspell's list": "aspell-02-orig.tab",
}


def shares(score):
    return (
        f"{score.fixed:.1%} fixed, {score.broken:.2%} broken"
        if score.errors
        else f"{score.broken:.3%} changed"
    )


def accuracy(options, ours, peer):
    for name, file in LISTS.items():
        pairs = read_pairs(options.sets / file)
        firsts = (
            peer.lookup(pair.typed.lower(), Verbosity.TOP, include_unknown=True)[0].term
            for pair in pairs
        )
        theirs = sum(
            first in map(str.lower, pair.meant) for first, pair in zip(firsts, pairs, strict=True)
        )
        row(
            f"{name}, first suggestion",
            f"{score_list(ours, pairs).first:.1%}",
            f"{theirs / len(pairs):.1%}",
        )
    noisy, clean, tagged = (
        (options.sets / name).read_text()
        for name in ("test.jfleg.noise", "test.jfleg", "holbrook-tagged.dat")
    )
    row("JFLEG", shares(score_text(ours, Marked.from_versions(noisy, clean))))
    row("Holbrook", shares(score_text(ours, Marked.from_tags(tagged))))
    row(
        "Edited prose",
        shares(score_text(ours, Marked("\n\n".join(p.read_text() for p in options.prose)))),
    )
    for book in options.books:
        corpus = firth.Corpus.read(book, keep_case=True)
        sentences = [" ".join(sentence) for sentence in corpus]
        split = len(sentences) * 9 // 10
        marked = Marked.injected("\n\n".join(sentences[split:]), 0.05)
        row(
            f"Trained on 90% of {book.name}, synthetic errors",
            shares(score_text(firth.Speller.train(sentences[:split]), marked)),
        )


def speed(options, ours, peer):
    words = [pair.typed.lower() for pair in read_pairs(options.sets / "missp.dat")]
    theirs = seconds(lambda: [peer.lookup(word, Verbosity.TOP) for word in words], 1)
    race(
        f"Best of two edits for {len(words):,} misspellings",
        seconds(lambda: ours.suggest_many(words, 1, max_edits=2)),
        theirs,
    )
    race("The same with no limit on edits", seconds(lambda: ours.suggest_many(words, 1)), theirs)
    text = Marked.injected("\n\n".join(p.read_text() for p in options.prose), 0.02).text
    theirs = seconds(
        lambda: [peer.lookup(w, Verbosity.TOP) for w in re.findall("[a-z]+", text.lower())], 3
    )
    race(
        f"Running text, {len(text.split()):,} words, 2% misspelt",
        seconds(lambda: ours.correct(text)),
        theirs,
    )
    with tempfile.TemporaryDirectory() as folder:
        (letter := Path(folder, "letter.txt")).write_text("I saw a deah friend.\n")
        row(
            "`firth spell fix` on one sentence",
            duration(command(*FIRTH, "spell", "fix", letter, runs=7)[0]),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, help="the folder of the test sets")
    parser.add_argument("--prose", type=Path, nargs="+", required=True, help="edited English")
    parser.add_argument("--books", type=Path, nargs="*", default=[], help="in other languages")
    given, symspell = parser.parse_args(), SymSpell()
    symspell.load_dictionary(files("symspellpy") / "frequency_dictionary_en_82_765.txt", 0, 1)
    heading("symspellpy")
    for part in accuracy, speed:
        part(given, firth.Speller.english(), symspell)
