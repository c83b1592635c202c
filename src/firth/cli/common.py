"""The options that commands share, and how they print."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from typer import Argument, Option

from firth._core.errors import InputError
from firth._core.results import to_json

if TYPE_CHECKING:
    from firth.lm.model import LanguageModel
    from firth.text.corpus import Corpus

F = TypeVar("F", bound=Callable[..., None])
T = TypeVar("T")

_TEXTS = "Files, folders or glob patterns, compressed or not; - for standard input."
_VERIFIED_UP_TO = 2 << 30  # bytes; checking takes about 0.05 s a gigabyte

Texts = Annotated[list[str], Argument(metavar="CORPUS", help=_TEXTS)]
Model = Annotated[str, Argument(metavar="MODEL", help="A firth model, ARPA or a KenLM binary.")]
Output = Annotated[
    str, Option("--output", "-o", metavar="MODEL", help="A name ending in .arpa[.gz] writes ARPA.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Threads = Annotated[int | None, Option(metavar="N", help="How many cores to use. [default: all]")]
Seed = Annotated[int | None, Option(metavar="N", help="The same seed gives the same result.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The text's encoding. [default: detected]")
]
Picture = Annotated[
    str | None, Option("--figure", metavar="FILE", help="Save a figure: .png, .svg, .html or .csv.")
]
Unit = Annotated[str, Option(metavar="word|char", help="Model words or letters.")]
Pretokenized = Annotated[
    bool, Option("--pretokenized", help="A sentence a line, split at white space, bytes unchanged.")
]
KeepCase = Annotated[bool, Option("--keep-case", help="Do not put prose in lower case.")]
Lines = Annotated[bool, Option("--lines", help="Take each line of prose as one sentence.")]
Column = Annotated[
    str | None, Option(metavar="NAME", help="A table's column of text. [default: detected]")
]
Plain = Annotated[bool, Option("--plain", help="Read markup and tables as the text that they are.")]
Compact = Annotated[
    bool, Option("--compact", help="Quantise and bit-pack it, to under a third of the size.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
KeepGutenberg = Annotated[
    bool, Option("--keep-gutenberg", help="Keep Project Gutenberg's header and licence.")
]


def group(summary: str, example: str, *, add_completion: bool = False) -> typer.Typer:
    """A group of commands, with plain help: drawing boxes would double the time it takes."""
    return typer.Typer(
        help=summary,
        epilog=f"Example: {example}",
        no_args_is_help=True,
        add_completion=add_completion,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def command(app: typer.Typer, example: str) -> Callable[[F], F]:
    """Add a function to a group as a command."""

    def add(function: F) -> F:
        app.command(function.__name__.rstrip("_").replace("_", "-"), epilog=f"Example: {example}")(
            function
        )
        return function

    return add


def show(result: Any, as_json: bool) -> None:
    """Print a result for people, or as JSON."""
    print(to_json(result, indent=2) if as_json else result)


def showing(figure: str | None, inputs: list[str], as_json: bool) -> Callable[[Any], None]:
    """Check a figure's name now. The function returned prints a result and saves its figure."""
    from firth.plots import plot
    from firth.plots.figure import check_figure_output

    if figure:
        check_figure_output(figure, inputs)

    def report(result: Any) -> None:
        show(result, as_json)
        if figure:
            plot(result).save(figure)

    return report


def show_each(results: Iterable[Any]) -> None:
    """Print a JSON list as its items arrive."""
    opening = "["
    for result in results:
        print(opening, to_json(result), sep="\n  ", end="")
        opening = ","
    print("[]" if opening == "[" else "\n]")


def numbers(option: str, text: str, kind: Callable[[str], T]) -> list[T]:
    """The numbers of an option such as `--prune 0,0,1`."""
    try:
        return [kind(item) for item in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"{option} is {text!r}. Give numbers, such as {option} 1 2.") from None


def open_model(path: str, threads: int | None = None) -> "LanguageModel":
    """Load a language model, checking all of it unless it is huge."""
    from firth.lm.model import LanguageModel
    from firth.loading import load

    small = os.path.isfile(path) and os.path.getsize(path) <= _VERIFIED_UP_TO
    if not isinstance(model := load(path, verify=small, threads=threads), LanguageModel):
        raise InputError(f"{path} holds {type(model).__name__}, not a language model. Name one.")
    return model


def read_for(
    model: "LanguageModel",
    paths: list[str],
    encoding: str | None,
    threads: int | None,
    column: str | None = None,
    plain: bool = False,
) -> "Corpus":
    """Read text as a model splits it."""
    from firth.text.corpus import Corpus

    return Corpus.read(
        paths,
        tokenizer=model.tokenizer,
        column=column,
        plain=plain,
        encoding=encoding,
        threads=threads,
    )
