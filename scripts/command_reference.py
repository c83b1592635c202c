"""Print docs/commands.md from the commands' own help."""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout

import typer

from firth.cli import run
from firth.cli.app import app
from firth.cli.kenlm import PROGRAMS


def sections(command, parent=None, name="firth") -> Iterator[str]:
    context = typer.Context(command, parent, name, terminal_width=96)
    children = getattr(command, "commands", {})
    if name in PROGRAMS and parent.parent is None:  # these read their own flags
        with redirect_stdout(io.StringIO()) as printed:
            run([name, "--help"])
        yield f"## firth {name}\n\n```text\n{printed.getvalue()}```\n"
    elif not children:
        yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in children.items():
        yield from sections(child, context, child_name)


if __name__ == "__main__":
    head = "# Commands\n\n`make docs` writes this page from `--help`.\n"
    print("\n".join([head, *sections(typer.main.get_command(app))]), end="")
