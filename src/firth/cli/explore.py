"""`firth explore` and `firth report`."""

import sys
from dataclasses import replace
from inspect import signature
from typing import Annotated, Any

from typer import Argument, Option

from firth._core.errors import InputError, one_of, whole_number
from firth._core.files import check_output, plain_suffix, writing
from firth.cli.common import Texts
from firth.cli.corpus import By, Opener, Query


def explore(
    read: Any,
    corpus: Annotated[
        list[str] | None,
        Argument(metavar="CORPUS", help="Texts, or a saved project. [default: choose in the page]"),
    ] = None,
    model: Annotated[
        list[str] | None,
        Option("--model", metavar="FILE", help="A model to open; repeat it for more."),
    ] = None,
    contextual: Annotated[
        str | None,
        Option(metavar="NAME", help="A Hugging Face model or folder, for contextual vectors."),
    ] = None,
    port: Annotated[
        int | None, Option(metavar="N", help="0 is any free one. [default: 8642, if free]")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Open a corpus and its models in the browser. Nothing leaves this machine."""
    from firth.web import server

    listener = server.listen(None if port is None else whole_number("--port", port, 0, 65535))
    server.prepare_pages()
    from firth._core import modelfile
    from firth.loading import load
    from firth.text.sources import find_files
    from firth.text.stored import KIND
    from firth.web.session import Session
    from firth.web.workspace import Workspace

    saved = {path: modelfile.read(path) for path in corpus or () if modelfile.is_model_file(path)}
    projects, texts = (
        [path for path in saved if saved[path].kind == KIND],
        [path for path in corpus or () if path not in saved],
    )
    if len(projects) + bool(texts) > 1:
        raise InputError("A project opens by itself. Add further texts in the page.")
    find_files([*texts, *(model or ())])
    defaults = {name: p.default for name, p in signature(read.func).parameters.items()}
    how = {
        key: value
        for key, value in read.keywords.items()
        if value and value != defaults[key] and key != "threads"
    }

    def opening(workspace: Workspace) -> Workspace:
        if projects:
            workspace = workspace.opening(saved[projects[0]], projects[0])
        elif texts:
            workspace = replace(workspace, text=read(texts), paths=texts)
        for path in [*(path for path in saved if path not in projects), *(model or ())]:
            workspace = workspace.with_model(load(path), path)
        return workspace

    session = Session(Workspace(reading=how, contextual=contextual))
    session.start(opening, lambda fault: print(f"firth: error: {fault}", file=sys.stderr))
    server.serve(listener, server.announce(listener, browser=not no_browser), session)


def report(
    read: Opener,
    corpus: Texts,
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="The .html page to write.")
    ],
    title: Annotated[str, Option(metavar="TEXT")] = "Corpus report",
    query: Query = None,
    by: By = None,
    quotes: Annotated[
        int, Option(metavar="N", help="Concordance lines and phrases to quote; may be 0.")
    ] = 12,
) -> None:
    """Write the main views as one self-contained page."""
    from firth.web.report import report

    if output != "-":
        one_of("The report's file ending", plain_suffix(output), (".html", ".htm"))
    check_output(output, corpus)
    text = read(corpus)
    check_output(output, text.corpus.paths)
    page = report(text, title, query, by, whole_number("--quotes", quotes, 0, 1000))
    with writing(output) as file:
        file.write(page.encode("utf-8", "replace"))
