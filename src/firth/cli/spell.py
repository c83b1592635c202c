"""`firth spell` and `firth distance`."""

import sys
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from firth._core.errors import InputError
from firth._core.files import STANDARD_STREAM, check_output, label, writing
from firth._core.results import Table, cell
from firth.cli.common import (
    Column,
    Encoding,
    Json,
    Plain,
    Texts,
    Threads,
    command,
    group,
    open_model,
    show,
)

if TYPE_CHECKING:
    from firth.spell.speller import Speller

app = group("Autocorrect that reads the context.", "firth spell fix letter.txt")

Model = Annotated[
    str | None,
    Option("--model", metavar="FILE", help="From `firth spell train`. [default: English]"),
]
Words = Annotated[
    str | None, Option("--words", metavar="FILE", help="Your own words, which are right.")
]
Files = Annotated[list[str] | None, Argument(metavar="FILE", help="[default: standard input]")]


def _speller(model: str | None, words: str | None = None) -> "Speller":
    from firth.loading import load_as
    from firth.spell.lists import read_word_list
    from firth.spell.speller import Speller

    speller = (
        load_as(Speller, model, "a speller", "firth spell train") if model else Speller.english()
    )
    return speller.with_words(read_word_list(words)) if words else speller


@command(app, "firth spell fix letter.txt --diff")
def fix(
    files: Files = None,
    in_place: Annotated[
        bool, Option("--in-place", "-i", help="Change the files themselves.")
    ] = False,
    diff: Annotated[bool, Option("--diff", help="Print the changes, not the text.")] = False,
    model: Model = None,
    words: Words = None,
    encoding: Encoding = None,
    threads: Threads = None,
) -> None:
    """Print a text with its sure corrections made, and every other byte as it was."""
    from firth.text.decoding import read_exactly

    if in_place and STANDARD_STREAM in (files or [STANDARD_STREAM]):
        raise InputError("--in-place needs files. Name them, or drop it.")
    speller = _speller(model, words)
    for path in files or [STANDARD_STREAM]:
        text, codec = read_exactly(path, encoding)
        corrected = speller.correct(text, threads=threads)
        try:
            data = corrected.encode(codec)
        except UnicodeError:
            raise InputError(
                f"{label(path)} is in {codec}, which lacks a needed letter. Save it as UTF-8."
            ) from None
        if diff:
            for line in _diff(text, corrected, label(path)):
                print(line)
        if (in_place and corrected != text) or not (in_place or diff):
            with writing(path if in_place else STANDARD_STREAM) as file:
                file.write(data)


def _diff(before: str, after: str, name: str) -> Iterator[str]:
    """A unified diff. Corrections keep the lines, so no search for a match is needed."""
    old, new = before.splitlines(), after.splitlines()
    yield from [f"--- {name}", f"+++ {name}"] * (old != new)
    for changed, numbers in groupby(range(len(old)), lambda i: old[i] != new[i]):
        if changed:
            run = list(numbers)
            place = f"{run[0] + 1}" + f",{len(run)}" * (len(run) > 1)
            yield f"@@ -{place} +{place} @@"
            yield from ("-" + old[i] for i in run)
            yield from ("+" + new[i] for i in run)


@command(app, "firth spell check letter.txt notes.md")
def check(
    files: Files = None,
    model: Model = None,
    words: Words = None,
    encoding: Encoding = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """List errors as file:line:column. The exit status is 1 if there are any."""
    from firth.text.decoding import read_exactly

    speller, rows = _speller(model, words), list[dict[str, Any]]()
    for path in files or [STANDARD_STREAM]:
        findings = speller.check(read_exactly(path, encoding)[0], threads=threads)
        rows += [{"file": label(path), **row} for row in findings.to_dicts()]
        for found in () if json else findings:
            guesses = ", ".join(suggestion.word for suggestion in found.suggestions[:3])
            advice = (
                f"-> {found.correction}"
                if found.correction
                else "is unknown" + f" ({guesses}?)" * bool(guesses)
            )
            print(f"{cell(label(path))}:{found.line}:{found.column}: {found.typed} {advice}")
    if json:
        show(rows, json)
    raise typer.Exit(int(bool(rows)))


@command(app, "firth spell suggest recieve fotograph")
def suggest(
    strings: Annotated[
        list[str] | None, Argument(metavar="WORD", help="[default: one a line from standard input]")
    ] = None,
    top: Annotated[int, Option("--top", "-k", metavar="N", help="Suggestions for each.")] = 5,
    max_edits: Annotated[
        int | None, Option(metavar="N", help="Look no further; 2 is quickest.")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Show the error and language factors.")
    ] = False,
    model: Model = None,
    words: Words = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """For each word, a line: the word, then its suggestions, best first, parted by tabs."""
    from firth.text.sources import text_lines

    speller = _speller(model, words)
    if not strings or strings == [STANDARD_STREAM]:
        strings = list(filter(None, map(str.strip, text_lines(STANDARD_STREAM))))
    if json:
        show(
            [
                {"word": s, "suggestions": speller.suggest(s, top, max_edits=max_edits)}
                for s in strings
            ],
            json,
        )
    elif explain:
        rows = [(s, *row) for s in strings for row in speller.suggest(s, top, max_edits=max_edits)]
        print(Table(rows, ("typed", "word", "probability", "error", "language")))
    else:
        found = speller.suggest_many(strings, top, max_edits=max_edits, threads=threads)
        sys.stdout.write(
            "".join("\t".join([s, *row]) + "\n" for s, row in zip(strings, found, strict=True))
        )


@command(app, "firth spell train romans/ -o french.speller --keyboard azerty")
def train(
    corpus: Texts,
    output: Annotated[str, Option("--output", "-o", metavar="FILE")],
    pairs: Annotated[
        str | None, Option(metavar="FILE", help="Misspellings to learn the errors from.")
    ] = None,
    words: Words = None,
    order: Annotated[int, Option(metavar="N", help="The language model's order.")] = 3,
    min_count: Annotated[
        int | None, Option(metavar="N", help="Take rarer words to be errors.")
    ] = None,
    keyboard: Annotated[
        str | None, Option(metavar="NAME", help="qwerty, azerty, qwertz or jcuken.")
    ] = None,
    column: Column = None,
    plain: Plain = False,
    encoding: Encoding = None,
    threads: Threads = None,
) -> None:
    """Train a corrector for a language or a trade on well-spelt text."""
    from firth._core.modelfile import check_only_replaces_model
    from firth.spell.lists import read_word_list
    from firth.spell.speller import Speller
    from firth.text.corpus import Corpus

    check_only_replaces_model(output, [*corpus, *filter(None, [pairs, words])])
    text, own = (
        Corpus.read(corpus, column=column, plain=plain, encoding=encoding, threads=threads),
        read_word_list(words) if words else (),
    )
    check_output(output, text.paths)
    speller = Speller.train(
        text,
        pairs=pairs or (),
        words=own,
        order=order,
        min_count=min_count,
        keyboard=keyboard,
        threads=threads,
    )
    speller.save(output)
    print(f"Wrote {output}: {len(speller.dictionary.ids):,} words.", file=sys.stderr)


@command(app, "firth spell evaluate essays.txt --clean corrected.txt --lm news.lm --lm web.lm")
def evaluate(
    file: Annotated[
        str,
        Argument(
            metavar="FILE", help="A list of pairs, or a text with <ERR targ=right> wrong </ERR>."
        ),
    ],
    clean: Annotated[
        str | None, Option(metavar="FILE", help="FILE is a text, and this its correction.")
    ] = None,
    inject: Annotated[
        float | None,
        Option(metavar="SHARE", help="FILE is well spelt: add synthetic errors, or with 0 none."),
    ] = None,
    lm: Annotated[
        list[str] | None,
        Option("--lm", metavar="MODEL", help="Take the context from this. Repeat to compare."),
    ] = None,
    model: Model = None,
    encoding: Encoding = None,
    seed: Annotated[int, Option(metavar="N")] = 0,
    json: Json = False,
) -> None:
    """Measure a corrector, or compare language models by how well they correct."""
    from firth.spell.evaluation import Marked, score_list, score_text
    from firth.spell.lists import read_pairs
    from firth.text.gutenberg import unwrap
    from firth.text.sources import text_lines

    speller, text = _speller(model), "\n".join(text_lines(file, encoding))
    if clean:
        marked = Marked.from_versions(text, "\n".join(text_lines(clean, encoding)))
    elif inject is not None:
        marked = Marked.injected(unwrap(text), inject, seed) if inject else Marked(unwrap(text))
    elif "<ERR" in text:
        marked = Marked.from_tags(text)
    elif lm:
        raise InputError(
            "A list of pairs has no context for --lm. Give a text, with --clean or --inject."
        )
    else:
        return show(score_list(speller, read_pairs(file, encoding)), json)
    spellers = {name: speller.with_language_model(open_model(name)) for name in lm or ()} or {
        "its own": speller
    }
    kind = "synthetic" if inject else "real"
    rows = [
        (name, kind, *score_text(one, marked).to_dict().values()) for name, one in spellers.items()
    ]
    show(Table(rows, ("language_model", "kind", "fixed", "broken", "errors", "right_words")), json)


def distance(
    source: Annotated[str, Argument(metavar="SOURCE")],
    target: Annotated[str, Argument(metavar="TARGET")],
    words: Annotated[bool, Option("--words", help="Edit words, not letters.")] = False,
    table: Annotated[
        bool, Option("--table", help="Show the table, with the path in brackets.")
    ] = False,
    insert: Annotated[float, Option(metavar="COST")] = 1,
    delete: Annotated[float, Option(metavar="COST")] = 1,
    replace: Annotated[float, Option(metavar="COST")] = 1,
    switch: Annotated[float, Option(metavar="COST", help="Of swapping two neighbours.")] = 1,
    no_switch: Annotated[bool, Option("--no-switch", help="Levenshtein's distance.")] = False,
    json: Json = False,
) -> None:
    """Print the edit distance from one string to another, and the edits."""
    import unicodedata

    from firth.spell.distance import align

    a, b = (unicodedata.normalize("NFC", text) for text in (source, target))
    found = align(
        a.split() if words else a,
        b.split() if words else b,
        insert=insert,
        delete=delete,
        replace=replace,
        switch=None if no_switch else switch,
    )
    if json:
        return show(
            found.to_dict()
            | ({"table": found.cells.tolist(), "path": found.path} if table else {}),
            json,
        )
    print(f"distance {found.distance}", found.edits, *[found.table()] * table, sep="\n\n")
