"""The main views of a corpus as one page, with no script and nothing to load."""

import html
import json
import posixpath
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from firth._core.errors import FirthError
from firth._core.results import Table, cell
from firth.analysis.analysis import Analysis
from firth.plots import plot

_STATIC = Path(__file__).parent / "static"
_MOST_DOCUMENTS = 200
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title><style>{style}</style>
<main class="report"><h1>{title}</h1><p class="lead">{about}</p>
{body}</main></html>
"""


def report(
    text: Analysis, title: str, query: str | None = None, by: str | None = None, lines: int = 12
) -> str:
    """`lines` is how many concordance lines and phrases to quote."""
    text = _without_paths(text)
    summary, count = text.summary(), len(text.index.names)
    term = query or (text.terms(top=1) or text.with_stop_words(()).terms(top=1))[0].term
    parts: dict[str, Any] = {"segments": 50} if count > _MOST_DOCUMENTS and not by else {"by": by}
    contexts = text.kwic(term, limit=lines) if lines else Table[Any]()
    phrases = text.phrases(top=lines) if lines else Table[Any]()
    quoted = sum(len(f"{x.left} {x.match} {x.right}".split()) for x in contexts) + sum(
        p.length for p in phrases
    )
    sections: dict[str, Callable[[], list[str]]] = {
        "Summary": lambda: [
            _table(
                Table(
                    [
                        (k.replace("_", " "), v)
                        for k, v in summary.to_dict().items()
                        if k not in ("lengths", "left_out")
                    ],
                    ["measure", "value"],
                )
            ),
            _figure(summary),
        ],
        "Terms": lambda: [
            _figure(text.terms(top=80), cloud=True),
            _table(text.terms(top=20)),
            _figure(text.zipf()),
        ],
        "Trends": lambda: [_figure(text.trends(query, **parts))],
        f"Where “{term}” occurs": lambda: [
            _table(contexts, 5),
            _table(text.collocates(term, top=12)),
            _figure(text.dispersion(term)),
        ],
        "Collocate network": lambda: [_figure(text.network(query))],
        "Phrases": lambda: [_table(phrases, 3)],
        "Documents": lambda: [_table(text.documents(_MOST_DOCUMENTS))],
        "How alike the parts are": lambda: [
            _figure(text.project("similarity", colour=by, segments=10 if count < 3 else None))
        ],
        "Terms and parts together": lambda: [_figure(text.project("ca", by=by))],
    }
    body = []
    for heading, content in sections.items():
        try:
            blocks = content()
        except FirthError as error:
            blocks = [f'<p class="note">{html.escape(str(error))}</p>']
        body.append(
            f'<section class="panel"><h2>{html.escape(heading)}</h2>{"".join(blocks)}</section>'
        )
    about = (
        f"{count:,} document{'s' * (count != 1)}, {summary.words:,} words. This page quotes "
        f"{quoted:,} words of the text "
        f"({quoted / summary.words:.2%}), in {len(contexts)} concordance lines and {len(phrases)} "
        "phrases. It also has the documents' names and single words with their counts."
    )
    omitted = "".join(
        f"<p>Left out: {html.escape(cell(reason))}</p>" for reason in text.corpus.left_out.values()
    )
    style = (_STATIC / "style.css").read_text("utf-8")
    return _PAGE.format(
        title=html.escape(title), style=style, about=about, body=omitted + "".join(body)
    )


def _without_paths(text: Analysis) -> Analysis:
    """Patterns name documents by their whole paths, and so do the reasons for leaving files out."""
    names = [name.replace("\\", "/") for name in text.index.names]
    folders = {posixpath.dirname(name) for name in names}
    left_out = {
        name: reason[max(reason.find(posixpath.basename(name)), 0) :]
        if posixpath.basename(name) in reason
        else posixpath.basename(name)
        for name, reason in text.corpus.left_out.items()
    }
    if not left_out and not any(folders):
        return text
    depth = (
        len(posixpath.commonpath(["/" + folder for folder in folders]).rstrip("/").split("/")) - 1
    )
    short = [
        "/".join(list(filter(None, name.split("/")))[depth:]) or posixpath.basename(name)
        for name in names
    ]
    corpus = replace(text.corpus, names=short, left_out=left_out)
    return Analysis(
        corpus,
        language=text.language,
        stop_words=text.stop_words,
        forms=text.index.forms,
        lists=text.lists,
    )


def _figure(result: Any, **options: Any) -> str:
    try:
        return f'<div class="figure">{plot(result, **options).render(".svg").decode()}</div>'
    except FirthError as error:
        return f'<p class="note">{html.escape(str(error))}</p>'


def _table(rows: Table[Any], width: int | None = None) -> str:
    if not rows:
        return ""
    glossary, columns = (
        json.loads((_STATIC / "glossary.json").read_text("utf-8")),
        rows.columns[:width],
    )

    right = [
        isinstance(v, int | float) or c == "left" for c, v in zip(columns, rows[0], strict=False)
    ]
    aligned = [' class="number"' * flag for flag in right]
    head = "".join(
        f'<th{a} title="{html.escape(glossary.get(c, ""))}">{html.escape(c.replace("_", " "))}</th>'
        for c, a in zip(columns, aligned, strict=True)
    )
    lines = (
        "".join(f"<td{a}>{html.escape(cell(v))}</td>" for a, v in zip(aligned, row, strict=False))
        for row in rows
    )
    table = f"<table><thead><tr>{head}</tr></thead><tr>{'</tr><tr>'.join(lines)}</tr></table>"
    note = f'<p class="note">{html.escape(getattr(rows, "note", ""))}</p>'
    return f'<div class="scroll" tabindex="0">{table}</div>{note}'
