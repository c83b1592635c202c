"""The commands that read a corpus and print a table."""

import os
from typing import Annotated

import typer
from typer import Argument, Option

from firth.cli.common import Json, Texts, command, show
from firth.cli.corpus import (
    By,
    Csv,
    Opener,
    Query,
    Segments,
    Span,
    Top,
    conditions,
    reading,
    rows_to,
)

Sought = Annotated[
    str, Argument(metavar="QUERY", help='Such as sea, sea*, sea|ship, "old man"~5 or /s[ae]+/.')
]


def _query_first(query: str, corpus: list[str]) -> tuple[str, list[str]]:
    """The query may also be given last."""
    if os.path.exists(query) and not (os.path.exists(corpus[-1]) or corpus[-1] == "-"):
        return corpus[-1], [query, *corpus[:-1]]
    return query, corpus


def stats(
    read: Opener,
    corpus: Texts,
    documents: Annotated[bool, Option("--documents", help="A row for each document.")] = False,
    csv: Csv = None,
    json: Json = False,
) -> None:
    """Sizes, variety, lengths and readability."""
    if documents or csv:
        rows_to(csv, corpus, json)(read(corpus).documents())
    else:
        show(read(corpus).summary(), json)


def terms(
    read: Opener,
    corpus: Texts,
    query: Query = None,
    top: Top = 25,
    csv: Csv = None,
    json: Json = False,
) -> None:
    """The commonest terms, with their frequency and dispersion."""
    rows_to(csv, corpus, json)(read(corpus).terms(query, top or None))


def kwic(
    read: Opener,
    query: Sought,
    corpus: Texts,
    span: Span = 5,
    sort: Annotated[
        str | None, Option(metavar="ORDER", help="left, right, or such as 1R,2R,1L.")
    ] = None,
    top: Top = 0,
    csv: Csv = None,
    json: Json = False,
) -> None:
    """A concordance: each hit in its context."""
    query, corpus = _query_first(query, corpus)
    rows_to(csv, corpus, json)(read(corpus).kwic(query, span=span, sort=sort, limit=top or None))


def read(
    open_: Opener,
    corpus: Texts,
    position: Annotated[
        int, Option(metavar="N", help="The first word, as a concordance numbers it.")
    ] = 0,
    words: Annotated[int, Option(metavar="N", help="How many words.")] = 300,
    json: Json = False,
) -> None:
    """Print a passage, as firth extracted it."""
    passage = open_(corpus).passage(position, words)
    show(passage if json else passage.text, json)


def collocates(
    read: Opener,
    query: Sought,
    corpus: Texts,
    span: Span = 5,
    measure: Annotated[
        str, Option(metavar="NAME", help="Sort by log_likelihood, log_dice, mi, t_score or count.")
    ] = "log_likelihood",
    min_count: Annotated[int, Option(metavar="N", help="Times seen near the query, at least.")] = 3,
    top: Top = 25,
    csv: Csv = None,
    json: Json = False,
) -> None:
    """Words that are commoner near a query than elsewhere."""
    query, corpus = _query_first(query, corpus)
    report, text = rows_to(csv, corpus, json), read(corpus)
    report(
        text.collocates(
            query,
            span=span,
            measure=measure.replace("-", "_"),
            min_count=min_count,
            top=top or None,
        )
    )


def keywords(
    read: Opener,
    corpus: Texts,
    target: Annotated[
        list[str] | None,
        Option(metavar="NAME|KEY=VALUE", help="The documents to compare with the rest."),
    ] = None,
    reference: Annotated[
        list[str] | None, Option(metavar="CORPUS", help="Compare with this corpus instead.")
    ] = None,
    frequencies: Annotated[
        str | None, Option(metavar="FILE", help="Or with this list of words and counts.")
    ] = None,
    rarer: Annotated[
        bool, Option("--rarer", help="List the words that are rarer in the target.")
    ] = False,
    top: Top = 25,
    csv: Csv = None,
    json: Json = False,
) -> None:
    """Words that are commoner in some documents than in others."""
    from firth.text.corpus import Corpus

    report, text = (
        rows_to(csv, [*corpus, *(reference or ()), frequencies or ""], json),
        read(corpus),
    )
    wanted = conditions(
        "--target", [t if "=" in t else f"name={text.index.named(t)}" for t in target or ()]
    )
    other = Corpus.read(reference, tokenizer=text.corpus.tokenizer) if reference else None
    report(
        text.keywords(
            wanted or None, reference=other, frequencies=frequencies, rarer=rarer, top=top or None
        )
    )


def phrases(
    read: Opener,
    corpus: Texts,
    query: Query = None,
    sort: Annotated[str, Option(metavar="count|length")] = "count",
    min_count: Annotated[int, Option(metavar="N", help="Times seen, at least.")] = 2,
    min_length: Annotated[int, Option(metavar="N", help="Words, at least.")] = 2,
    top: Top = 25,
    csv: Csv = None,
    json: Json = False,
) -> None:
    """Runs of words that are repeated."""
    report, text = rows_to(csv, corpus, json), read(corpus)
    report(
        text.phrases(query, sort=sort, min_count=min_count, min_length=min_length, top=top or None)
    )


def trends(
    read: Opener,
    corpus: Texts,
    query: Query = None,
    by: By = None,
    segments: Segments = None,
    csv: Csv = None,
    json: Json = False,
) -> None:
    """Frequencies over documents, groups or segments."""
    rows_to(csv, corpus, json)(read(corpus).trends(query, by=by, segments=segments))


def correlations(
    read: Opener,
    query: Sought,
    corpus: Texts,
    by: By = None,
    segments: Segments = None,
    top: Top = 25,
    csv: Csv = None,
    json: Json = False,
) -> None:
    """Terms whose frequency rises and falls with a query's."""
    query, corpus = _query_first(query, corpus)
    rows_to(csv, corpus, json)(
        read(corpus).correlations(query, by=by, segments=segments, top=top or None)
    )


def topics(
    read: Opener,
    corpus: Texts,
    count: Annotated[int, Option(metavar="N", help="How many topics.")] = 10,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same result.")] = 0,
    csv: Csv = None,
    json: Json = False,
) -> None:
    """Sets of words that occur in the same passages."""
    rows_to(csv, corpus, json)(read(corpus).topics(count, seed=seed))


def stopwords(
    language: Annotated[str, Argument(metavar="CODE")] = "en", json: Json = False
) -> None:
    """Print a language's stop list, to edit and give to --stop-words."""
    from firth.analysis.language import stop_list

    words = sorted(stop_list(language.lower()))
    show(words if json else "\n".join(words), json)


def add_commands(app: typer.Typer) -> None:
    for function, example in (
        (stats, "novels/ --documents"),
        (terms, "novels/ --top 50 --csv terms.csv"),
        (kwic, "'\"old man\"~2' novels/ --sort right"),
        (read, "novel.epub --position 5000"),
        (collocates, "'sea*' novels/ --span 3"),
        (keywords, "novels/ --pattern {author}-{title} --target author=wells"),
        (phrases, "novels/ --sort length"),
        (trends, "novel.txt --query sea,ship --segments 20"),
        (correlations, "sea novels/"),
        (topics, "novels/ --count 8"),
    ):
        command(app, f"firth {function.__name__} {example}")(reading(function))
    command(app, "firth stopwords fr > stop.txt")(stopwords)
