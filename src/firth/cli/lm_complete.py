"""The `firth lm` commands for autocomplete."""

import sys
from collections.abc import Callable, Iterator
from typing import Annotated, Any

from typer import Argument, Option

from firth._core.results import cell, to_json
from firth.cli.common import (
    Column,
    Encoding,
    Json,
    Model,
    Plain,
    Texts,
    command,
    open_model,
    read_for,
    show,
)
from firth.cli.lm import app


@command(app, "firth lm complete novels.lm 'It was a gr'")
def complete(
    model: Model,
    text: Annotated[
        str | None,
        Argument(
            metavar="TEXT", help="What is typed so far. End it with a space for the next word."
        ),
    ] = None,
    top: Annotated[int, Option("--top", "-k", metavar="N", help="How many suggestions.")] = 5,
    length: Annotated[int, Option(metavar="N", help="Suggest phrases of this many tokens.")] = 1,
    beam: Annotated[int, Option(metavar="N", help="Phrases kept at each step.")] = 20,
    json: Json = False,
) -> None:
    """Finish a word or a phrase. With no text, suggest as you type, or for each line of input."""
    lm = open_model(model)

    def suggest(typed: str) -> Any:
        return lm.complete(typed, top, length=length, beam=beam)

    if text is not None:
        show(suggest(text), json)
    elif sys.stdin.isatty() and sys.stdout.isatty():
        suggest("a")  # compile before the first key is pressed
        _prompt(suggest)
    else:
        for line in sys.stdin:
            found = suggest(line.rstrip("\r\n"))
            print(
                to_json(found) if json else "\t".join(row.completion for row in found), flush=True
            )


def _prompt(suggest: Callable[[str], Any]) -> None:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.completion import Completer, Completion

    class Suggestions(Completer):
        def get_completions(self, document: Any, _: Any) -> Iterator[Completion]:
            typed = document.text_before_cursor
            for row in suggest(typed):
                yield Completion(
                    row.text, -len(typed), cell(row.completion), f"{row.probability:.1%}"
                )

    print("Type, and take a suggestion with Tab. Ctrl-D leaves.")
    session: PromptSession[str] = PromptSession("> ", completer=Suggestions())
    try:
        while True:
            session.prompt(complete_while_typing=True)
    except (EOFError, KeyboardInterrupt):
        pass


@command(app, "firth lm keystrokes novels.lm held-out.txt")
def keystrokes(
    model: Model,
    text: Texts,
    top: Annotated[int, Option("--top", "-k", metavar="N", help="Suggestions on show.")] = 3,
    column: Column = None,
    plain: Plain = False,
    encoding: Encoding = None,
    json: Json = False,
) -> None:
    """Measure the share of keystrokes that autocomplete saves on a text."""
    lm = open_model(model)
    show(lm.keystrokes(read_for(lm, text, encoding, None, column, plain), top), json)
