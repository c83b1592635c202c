"""The views that are scatter plots."""

from typing import Annotated, Any, Literal

from firth._core.errors import InputError
from firth._core.results import Table
from firth.web.asking import Asker, Named, Shown
from firth.web.registry import view


@view
def scatter(
    ask: Asker,
    method: Literal["ca", "pca", "similarity", "tsne"] = "ca",
    of: Literal["terms", "documents", "sentences", "vectors", "contextual"] = "terms",
    frequency: Literal["relative", "raw", "tfidf"] = "relative",
    distance: Literal["cosine-delta", "delta", "cosine", "chi-squared"] = "cosine-delta",
    terms: Annotated[int, 0, 1000] = 0,
    dimensions: Literal["2", "3"] = "2",
    clusters: Annotated[int, 1, 7] = 3,
    segments: Annotated[int, 0, 500] = 0,
    perplexity: Annotated[float, 1, 100] = 15,
    iterations: Annotated[int, 250, 5000] = 1000,
    term_labels: bool = True,
    document_labels: bool = True,
    q: str = "",
    by: str = "",
    add: str = "",
    remove: str = "",
    turn: Annotated[float, -180, 180] = 25,
    tilt: Annotated[float, -90, 90] = 15,
    point: str = "",
) -> Shown:
    drawing: dict[str, Any] = {"dimensions": int(dimensions), "clusters": clusters}
    drawing |= {"perplexity": perplexity, "iterations": iterations} if method == "tsne" else {}
    of = "terms" if method == "ca" else "documents" if method == "similarity" else of
    if of == "vectors":
        source = ask.named("vectors")
        ask.command(
            "plot vectors",
            ask.path("vectors"),
            method=method,
            top=terms or 100,
            **drawing,
            o="figure.png",
        )
        result = ask.library("project", source, method, top=terms or 100, **drawing, slow=True)
    elif of == "contextual":
        result = ask.library("project", _occurrences(ask, ask.term(q), clusters), method, **drawing)
    else:
        options: dict[str, Any] = {
            "of": of,
            "top": terms or None,
            "frequency": frequency,
            "add": add,
            **drawing,
        }
        options |= {"distance": distance} if method == "similarity" else {}
        options |= (
            {"query": q.strip()}
            if of == "sentences"
            else {"segments": max(segments, 2)}
            if segments
            else {}
        )
        if by and (of == "sentences" or not segments):
            options["by" if of == "terms" else "colour"] = by
        ask.on_corpus(f"plot {method}", **options, remove=remove, o="figure.png")
        result = ask.text(
            "project", method, **options, remove=remove.split(",") if remove else None, slow=True
        )
    named = [
        k for k in result.distances if (term_labels if k in ("term", "word") else document_labels)
    ]
    view_: dict[str, Any] = {"labels": named} if len(named) < len(result.distances) else {}
    view_ |= {"turn": turn, "tilt": tilt} if result.dimensions == 3 else {}
    chosen = any(p.label == point for p in result.points)
    data = {
        "title": result.title,
        "reading": result.reading,
        "neighbours": result.neighbours(point).to_dicts() if chosen else None,
    }
    on_screen = {"reading": False, "bold": [point, *add.split(",")]}
    return Shown(result.points, ask.figure(result, on_screen, **view_), data)


def _occurrences(ask: Asker, word: str, senses: int) -> Named:
    if (model := ask.workspace.contextual) is None:
        raise InputError(
            "Contextual vectors need a neural model, which is downloaded once. Install firth's "
            "contextual extra, "
            "and start again with --contextual sentence-transformers/all-MiniLM-L6-v2."
        )
    corpus = ask.named("corpus")
    ask.command(
        "vectors senses",
        word,
        *ask.workspace.paths,
        model=model,
        senses=senses,
        figure="figure.png",
    )
    return Named(
        "result", ask.library("contextual", word, corpus, model=model, senses=senses, slow=True)
    )


@view
def nearby(
    ask: Asker,
    point: str = "",
    method: str = "ca",
    frequency: str = "relative",
    by: str = "",
    segments: Annotated[int, 0, 500] = 0,
) -> Shown:
    parts: dict[str, Any] = {"segments": max(segments, 2)} if segments else {"by": by}
    return Shown(
        Table(zip(ask.text("nearby", point, method, frequency=frequency, **parts)), ["term"])
    )


@view
def measures(
    ask: Asker, points: Literal["terms", "documents"] = "terms", x: str = "", y: str = ""
) -> Shown:
    usual = {"terms": ("count", "dispersion"), "documents": ("sentence_length", "word_length")}[
        points
    ]
    x, y = x or usual[0], y or usual[1]
    ask.on_corpus("plot scatter", x=x, y=y, of=points, o="figure.png")
    result = ask.text("scatter", x, y, of=points)
    return Shown(result.points, ask.figure(result, {"reading": False}), {"reading": result.reading})
