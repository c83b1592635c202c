"""`firth chain` and `firth game`."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import typer
from typer import Argument, Option

from firth._core.errors import InputError
from firth.cli.common import (
    Column,
    Encoding,
    Json,
    KeepGutenberg,
    Picture,
    Plain,
    Seed,
    Texts,
    Unit,
    show,
)


def chain(
    corpus: Texts,
    states: Annotated[
        str | None,
        Option(
            metavar="STATE...",
            help="The rows and columns; _ is the space. [default: the commonest]",
        ),
    ] = None,
    top: Annotated[
        int, Option("--top", "-k", metavar="N", help="How many of the commonest states.")
    ] = 10,
    unit: Unit = "char",
    limit: Annotated[
        int | None, Option(metavar="N", help="Count only the first N letters or words.")
    ] = None,
    stationary: Annotated[
        bool, Option("--stationary", help="Print each state's long-run share and the entropy rate.")
    ] = False,
    walk: Annotated[
        int | None, Option(metavar="N", help="Print a random walk of N states.")
    ] = None,
    figure: Picture = None,
    graph: Annotated[
        str | None, Option(metavar="FILE", help="Save a drawing of the graph.")
    ] = None,
    keep_gutenberg: KeepGutenberg = False,
    column: Column = None,
    plain: Plain = False,
    encoding: Encoding = None,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Print the probability that each letter or word (row) is followed by each other (column)."""
    from firth._core.results import Table
    from firth.hmm.chain import MarkovChain
    from firth.hmm.labels import shown
    from firth.plots import plot
    from firth.plots.figure import check_figure_output
    from firth.text.corpus import Corpus

    for picture in filter(None, [figure, graph]):
        check_figure_output(picture, corpus)
    text = Corpus.read(
        corpus,
        column=column,
        plain=plain,
        keep_gutenberg=keep_gutenberg,
        encoding=encoding,
        keep_text=True,
    )
    model = MarkovChain.from_text(text, unit, limit=limit)
    chosen = None
    if states is not None:
        listed = states.lower().split()
        chosen = [s for item in listed for s in (item.split(",") if item != "," else [item]) if s]
        if unit == "char":
            chosen = list("".join(chosen).replace("_", " ").replace("▁", " "))
    table = model.table(chosen, top=top)
    if walk is not None:
        steps = model.walk(walk, seed=seed)
        show(steps if json else ("" if unit == "char" else " ").join(steps), json)
    elif stationary:
        shares = Table(share for share in model.stationary() if share.state in table.rows.ids)
        rate = model.entropy_rate
        named = Table(share._replace(state=shown(share.state)) for share in shares)
        lines = f"{named}\n\nentropy rate  {rate:.4f} bits"
        show({"stationary": shares, "entropy_rate": rate} if json else lines, json)
    else:
        show(table, json)
    if figure:
        plot(table).save(figure)
    if graph:
        plot(model.graph(chosen, top=top)).save(graph)


def game(
    corpus: Annotated[
        list[str] | None,
        Argument(metavar="CORPUS", help="The text to play with. [default: six speeches]"),
    ] = None,
    alone: Annotated[bool, Option("--alone", help="Let the model play by itself.")] = False,
    sentence: Annotated[str | None, Option(metavar="TEXT", help="Hide this sentence.")] = None,
    round: Annotated[int, Option(metavar="N", help="Play another sentence of the same seed.")] = 1,
    order: Annotated[int, Option(metavar="N", help="The model's order, in letters.")] = 6,
    column: Column = None,
    plain: Plain = False,
    encoding: Encoding = None,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Shannon's game: guess a hidden sentence letter by letter, against a model."""
    from firth.hmm.game import GuessingGame
    from firth.text.corpus import Corpus

    text = Corpus.read(corpus, column=column, plain=plain, encoding=encoding) if corpus else None
    play = GuessingGame(text, sentence=sentence, order=order, seed=seed).round(round)
    if not alone:
        typer.echo(
            f"Guess {len(play.sentence)} letters and spaces, a key at a time. Esc gives up.",
            err=True,
        )
        keys = _keys()
        while not play.finished:
            if sys.stderr.isatty():
                missed = "".join(play.wrong).replace(" ", "▁")
                typer.echo(
                    f"\r\x1b[K{play.revealed[-45:]}?   {'not ' * bool(missed)}{missed}",
                    nl=False,
                    err=True,
                )
            if (key := next(keys, "\x1b")) == "\x1b":
                break
            with suppress(InputError):  # a key that is not in play costs nothing
                play.guess(key)
        typer.echo("\r\x1b[K" if sys.stderr.isatty() else "", err=True)
    show(play.outcome(), json)


def _keys() -> Iterator[str]:
    if not sys.stdin.isatty():
        yield from iter(lambda: sys.stdin.read(1), "")
        return
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            yield from typer.getchar()
