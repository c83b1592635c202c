"""The options by which every command that analyses a corpus reads it."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from firth._core.errors import InputError
from firth._core.files import check_output
from firth._core.results import Table
from firth.cli.common import (
    Column,
    Encoding,
    KeepCase,
    KeepGutenberg,
    Lines,
    Plain,
    Pretokenized,
    Threads,
    show,
)

if TYPE_CHECKING:
    from firth.analysis.analysis import Analysis

Opener = Callable[[list[str]], "Analysis"]
Top = Annotated[int, Option("--top", "-k", metavar="N", help="How many; 0 for all.")]
Csv = Annotated[
    str | None, Option("--csv", metavar="FILE", help="Save the rows as CSV; - prints them.")
]
Query = Annotated[
    str | None,
    Option(
        "--query", "-q", metavar="QUERY", help='Such as sea*,"old man"~5. See docs/analysis.md.'
    ),
]
By = Annotated[str | None, Option(metavar="KEY", help="Group the documents by this metadata.")]
Segments = Annotated[int | None, Option(metavar="N", help="Cut the whole into equal parts.")]
Span = Annotated[int, Option(metavar="N", help="Words on each side.")]


def open_analysis(
    paths: list[str],
    *,
    column: Column = None,
    pattern: Annotated[
        str | None, Option(metavar="TEXT", help="Metadata in file names, such as {author}-{title}.")
    ] = None,
    metadata: Annotated[
        str | None, Option(metavar="FILE", help="A table with a row for each file.")
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="Keep only these documents; a|b and 1900..1950 work."),
    ] = None,
    order_by: Annotated[
        str | None, Option(metavar="KEY", help="Order the documents by this metadata.")
    ] = None,
    language: Annotated[
        str | None, Option(metavar="CODE", help="Such as en or fr. [default: detected]")
    ] = None,
    stop_words: Annotated[
        str | None, Option(metavar="FILE|CODE|none", help="[default: the language's]")
    ] = None,
    forms: Annotated[
        str, Option(metavar="word|stem|lemma", help="What counts as one term.")
    ] = "word",
    lists: Annotated[
        list[str] | None,
        Option("--list", metavar="NAME=FILE", help="A word list for the query @NAME."),
    ] = None,
    keep_case: KeepCase = False,
    lines: Lines = False,
    pretokenized: Pretokenized = False,
    plain: Plain = False,
    keep_gutenberg: KeepGutenberg = False,
    encoding: Encoding = None,
    threads: Threads = None,
) -> "Analysis":
    from firth.analysis.analysis import Analysis
    from firth.text.corpus import Corpus

    wanted, named = conditions("--where", where), pairs("--list", lists)
    corpus = Corpus.read(
        paths,
        encoding=encoding,
        keep_gutenberg=keep_gutenberg,
        column=column,
        pattern=pattern,
        metadata=metadata,
        plain=plain,
        keep_text=True,
        threads=threads,
        keep_case=keep_case,
        lines=lines,
        pretokenized=pretokenized,
    )
    corpus = corpus.where(**wanted) if wanted else corpus
    corpus = corpus.ordered_by(order_by) if order_by else corpus
    return Analysis(corpus, language=language, stop_words=stop_words, forms=forms, lists=named)


def reading(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `open_analysis`.

    Its first parameter gets a function that opens paths.
    """
    shared = list(inspect.signature(open_analysis).parameters.values())[1:]
    own = list(inspect.signature(function).parameters.values())[1:]

    @functools.wraps(function)
    def run(**options: Any) -> None:
        how = {parameter.name: options.pop(parameter.name) for parameter in shared}
        function(functools.partial(open_analysis, **how), **options)

    run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
    return run


def pairs(option: str, given: list[str] | None) -> dict[str, str]:
    for item in given or ():
        if "=" not in item[1:]:
            raise InputError(f"{option} is {item!r}. Write a name, = and a value.")
    return dict(item.split("=", 1) for item in given or ())


def conditions(option: str, given: list[str] | None) -> dict[str, list[str]]:
    """KEY=a|b as the keywords of `where`. A key that is given twice has both values."""
    wanted: dict[str, list[str]] = {}
    for item in given or ():
        for key, value in pairs(option, [item]).items():
            wanted.setdefault(key, []).extend(value.split("|"))
    return wanted


def rows_to(csv: str | None, inputs: list[str], as_json: bool) -> Callable[[Table[Any]], None]:
    """Check a CSV's name now. The function returned prints rows or saves them."""
    if csv:
        check_output(csv, inputs)
    return (lambda rows: rows.save(csv)) if csv else lambda rows: show(rows, as_json)
