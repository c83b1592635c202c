"""The tree of commands."""

from typing import Annotated

import typer

from firth import __version__
from firth.cli import chain, lm, lm_apply, lm_complete, lm_study, spell, tag, vectors, vectors_study  # noqa: F401 (they add their commands)
from firth.cli.common import command, group

app = group(
    "Fast probabilistic models of language.",
    "firth lm train novels/ -o novels.lm",
    add_completion=True,
)
app.add_typer(lm.app, name="lm")
app.add_typer(spell.app, name="spell")
command(app, "firth distance intention execution --table")(spell.distance)
command(app, "firth chain novels/ --states e t o a i")(chain.chain)
command(app, "firth game novels/ --alone")(chain.game)
app.add_typer(tag.app, name="tag")
app.add_typer(vectors.app, name="vectors")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"firth {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass
