"""The tree of commands."""

from importlib import import_module
from typing import Annotated

import typer

from firth import __version__
from firth.cli import analysis, chain, explore, kenlm, lm, plot, spell, tag, vectors
from firth.cli.common import command, group
from firth.cli.corpus import reading

for module in "lm_apply", "lm_complete", "lm_study", "vectors_study":
    import_module(f"firth.cli.{module}")  # each adds its commands to a group

app = group(
    "Fast probabilistic models of language.",
    "firth lm train novels/ -o novels.lm",
    add_completion=True,
)
command(app, "firth explore novels/")(reading(explore.explore))
command(app, "firth report novels/ -o report.html")(reading(explore.report))
analysis.add_commands(app)
app.add_typer(plot.app, name="plot")
app.add_typer(lm.app, name="lm")
app.add_typer(spell.app, name="spell")
command(app, "firth distance intention execution --table")(spell.distance)
command(app, "firth chain novels/ --states e t o a i")(chain.chain)
command(app, "firth game novels/ --alone")(chain.game)
app.add_typer(tag.app, name="tag")
app.add_typer(vectors.app, name="vectors")
for name, program in kenlm.PROGRAMS.items():  # only listed here: they read their own flags
    app.command(name, help=program.__doc__)(lambda: None)
command(app, "firth kenlm-shim")(kenlm.kenlm_shim)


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
