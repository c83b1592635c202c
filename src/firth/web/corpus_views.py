"""The views of a corpus."""

from typing import Annotated, Any, Literal

from firth._core.errors import InputError
from firth._core.results import Table
from firth.web.asking import Asker, Shown
from firth.web.registry import view

Rows = Annotated[int, 1, 20_000]
Segments = Annotated[int, 0, 2000]
Span = Annotated[int, 1, 50]


def _parts(by: str, segments: int) -> dict[str, Any]:
    return {"segments": max(segments, 2)} if segments else {"by": by or None}


def _crowded(ask: Asker, by: str, segments: int) -> int:
    """Segments, in place of more documents than a chart can show."""
    return segments or 50 * (not by and len(ask.analysis.index.names) > 300)


@view
def summary(ask: Asker) -> Shown:
    result = ask.text("summary")
    ask.on_corpus("stats")
    data = result.to_dict()
    return Shown(
        Table(
            [(k, v) for k, v in data.items() if k not in ("lengths", "left_out")],
            ["measure", "value"],
        ),
        data=data,
    )


@view
def lengths(ask: Asker) -> Shown:
    result = ask.text("summary")
    ask.on_corpus("plot lengths", o="figure.png")
    return Shown(result.histograms if ask.whole else result.lengths, ask.figure(result))


@view
def zipf(ask: Asker) -> Shown:
    ask.on_corpus("plot zipf", o="figure.png")
    return Shown(result := ask.text("zipf"), ask.figure(result))


@view
def growth(ask: Asker) -> Shown:
    ask.on_corpus("plot growth", o="figure.png")
    return Shown(result := ask.text("growth"), ask.figure(result))


@view
def cloud(ask: Asker, words: Annotated[int, 5, 300] = 70) -> Shown:
    ask.on_corpus("plot cloud", top=words, o="figure.png")
    return Shown(result := ask.text("terms", top=words), ask.figure(result, cloud=True))


@view
def terms(ask: Asker, matching: str = "", top: Rows = 25) -> Shown:
    query = f"^{matching.lstrip('^')}" if matching.strip() else ""
    ask.on_corpus("terms", query=query, top=ask.rows(top) or 0)
    return Shown(ask.text("terms", query=query, top=ask.rows(top)))


@view
def suggestions(ask: Asker, prefix: str = "") -> Shown:
    return Shown(ask.text("terms", query=f"^{prefix}*", top=6))


@view
def reader(
    ask: Asker,
    q: str = "",
    at: Annotated[int, -1, 2**62] = -1,
    length: Annotated[int, 20, 2000] = 350,
) -> Shown:
    index = ask.analysis.index
    if at < 0:  # the first hit
        at = next((line.position for line in ask.analysis.kwic(q, limit=1)), 0) if q.strip() else 0
        at = max(at - 25, int(index.documents[index.document_of(at)]))
    result = ask.text("passage", at := min(at, len(index.ids) - 1), length, query=q.strip())
    ask.on_corpus("read", position=at, words=length)
    owner = int(index.document_of(max(at - 1, 0)))
    data = result.to_dict() | {
        "documents": list(zip(index.names[:2000], index.documents[:2000].tolist(), strict=False)),
        "total": len(index.ids),
        "back": max(at - length, int(index.documents[owner])),
    }
    return Shown(
        Table([(result.document, result.line, result.text)], ["document", "line", "text"]),
        data=data,
    )


@view
def trends(ask: Asker, q: str = "", by: str = "", segments: Segments = 0) -> Shown:
    options = {"query": q.strip(), **_parts(by, _crowded(ask, by, segments))}
    ask.on_corpus("plot trends", **options, o="figure.png")
    return Shown(result := ask.text("trends", **options), ask.figure(result))


@view
def dispersion(ask: Asker, q: str = "") -> Shown:
    ask.on_corpus("plot dispersion", query=(q := ask.term(q)), o="figure.png")
    result = ask.text("dispersion", q)
    return Shown(
        result, ask.figure(result) if len({row.document for row in result}) <= 200 else None
    )


@view
def correlations(ask: Asker, q: str = "", segments: Segments = 0, top: Rows = 10) -> Shown:
    ask.on_corpus("correlations", q := ask.term(q), **_parts("", segments), top=ask.rows(top) or 0)
    return Shown(
        ask.text("correlations", q, **_parts("", segments), top=ask.rows(top)), data={"query": q}
    )


@view
def contexts(
    ask: Asker,
    q: str = "",
    span: Span = 7,
    sort: Literal["position", "left", "right"] = "position",
    top: Rows = 25,
) -> Shown:
    ask.on_corpus("kwic", q := ask.term(q), span=span, sort=sort, top=ask.rows(top) or 0)
    return Shown(ask.text("kwic", q, span=span, sort=sort, limit=ask.rows(top)), data={"query": q})


@view
def collocates(
    ask: Asker,
    q: str = "",
    span: Span = 5,
    measure: Literal["log_likelihood", "log_dice", "mi", "t_score", "count"] = "log_likelihood",
    min_count: Annotated[int, 1, 10_000] = 3,
    top: Rows = 15,
) -> Shown:
    options: dict[str, Any] = {"span": span, "measure": measure, "min_count": min_count}
    ask.on_corpus("collocates", q := ask.term(q), **options, top=ask.rows(top) or 0)
    return Shown(ask.text("collocates", q, **options, top=ask.rows(top)), data={"query": q})


@view
def network(ask: Asker, q: str = "", span: Span = 5) -> Shown:
    if q.strip() and "," not in q and not q.startswith("^"):  # one term, and then its collocates
        near = ask.analysis.collocates(q, span=span, min_count=2, top=4)
        q = ",".join([q, *(row.term for row in near if row.term.isalnum())])
    ask.on_corpus("plot network", query=q.strip(), span=span, o="figure.png")
    return Shown(result := ask.text("network", query=q.strip(), span=span), ask.figure(result))


@view
def documents(ask: Asker, top: Rows = 50) -> Shown:
    ask.on_corpus("stats", documents=True)
    index, result = ask.analysis.index, ask.text("documents", limit=ask.rows(top))
    metadata = [document.metadata for document in index.corpus.documents[: len(result)]]
    return Shown(
        result, data={"starts": index.documents[: len(result)].tolist(), "metadata": metadata}
    )


@view
def phrases(
    ask: Asker,
    q: str = "",
    order: Literal["count", "length"] = "count",
    min_length: Annotated[int, 2, 50] = 2,
    top: Rows = 25,
) -> Shown:
    options: dict[str, Any] = {"query": q.strip(), "sort": order, "min_length": min_length}
    ask.on_corpus("phrases", **options, top=ask.rows(top) or 0)
    return Shown(ask.text("phrases", **options, top=ask.rows(top)))


@view
def keywords(ask: Asker, target: str = "", rarer: bool = False, top: Rows = 25) -> Shown:
    if len(names := ask.analysis.index.names) < 2:
        raise InputError("Keywords compare some documents with the others. Add a second document.")
    key, _, value = (target or f"name={names[0]}").partition("=")
    ask.on_corpus("keywords", target=f"{key}={value}", rarer=rarer, top=ask.rows(top) or 0)
    return Shown(ask.text("keywords", {key: value}, rarer=rarer, top=ask.rows(top)))


@view
def topics(ask: Asker, count: Annotated[int, 2, 50] = 10) -> Shown:
    ask.on_corpus("topics", count=count)
    return Shown(result := ask.text("topics", count, slow=True), ask.figure(result))
