"""Print docs/commands.md from the commands' own help."""

from collections.abc import Iterator

import typer

from firth.cli.app import app


def sections(command, parent=None, name="firth") -> Iterator[str]:
    context = typer.Context(command, parent, name, terminal_width=96)
    children = getattr(command, "commands", {})
    if not children:
        yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in children.items():
        yield from sections(child, context, child_name)


if __name__ == "__main__":
    head = "# Commands\n\n`make docs` writes this page from `--help`.\n"
    print("\n".join([head, *sections(typer.main.get_command(app))]), end="")
