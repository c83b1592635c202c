"""The views of models, and their training."""

from contextlib import suppress
from typing import Annotated, Any, Literal

import firth
from firth._core.errors import InputError
from firth._core.progress import stage
from firth._core.results import Table
from firth.web.asking import Asker, Named, Shown
from firth.web.registry import view
from firth.web.workspace import Workspace

_LETTERS = 2_000_000  # that the chain counts
_EXAMPLE = "The Eiffel Tower is in Paris. It isn't very old."


def train(
    workspace: Workspace,
    role: Literal["lm", "vectors", "speller"] = "lm",
    highest: Annotated[int, 1, 8] = 5,
    smoothing: Literal[
        "modified-kneser-ney",
        "kneser-ney",
        "katz",
        "witten-bell",
        "absolute",
        "add-k",
        "mle",
        "stupid-backoff",
    ] = "modified-kneser-ney",
    algorithm: Literal["sgns", "cbow", "fasttext", "glove", "ppmi"] = "sgns",
) -> tuple[Any, str, dict[str, Any]]:
    """A model of the corpus, a name for its file, and how it was trained."""
    kinds: dict[str, tuple[str, dict[str, Any]]] = {
        "lm": ("LanguageModel", {"order": highest, "smoothing": smoothing}),
        "vectors": ("Vectors", {"method": algorithm}),
        "speller": ("Speller", {}),
    }
    kind, options = kinds[role]
    model = getattr(firth, kind).train(workspace.analysis.corpus, **options)
    with stage("Finishing", None):  # the last chance to cancel
        return model, f"corpus.{role}", options


@view
def complete(ask: Asker, typed: str = "It was ") -> Shown:
    result = ask.model("lm", "complete", typed, 8)
    ask.command("lm complete", ask.path("lm"), typed, top=8)
    return Shown(result)


@view
def surprise(ask: Asker, sentence: str = "It was a dark and stormy night.") -> Shown:
    result = ask.model("lm", "explain", sentence)
    ask.command("lm explain", ask.path("lm"), sentence)
    return Shown(result.steps, data=result.to_dict())


@view
def generate(
    ask: Asker,
    prompt: str = "",
    order: Annotated[int, 1, 20] = 3,
    temperature: Annotated[float, 0, 3] = 1,
    seed: Annotated[int, 0, 10**9] = 1,
) -> Shown:
    lm, path = ask.named("lm").value, ask.path("lm")
    if order >= lm.order or ask.workspace.text is None:
        sentences = ask.model("lm", "generate_many", 4, prompt, temperature=temperature, seed=seed)
    else:  # a model of its own: a higher one's lower orders are meant only for backing off
        lm = ask.library("LanguageModel.train", ask.named("corpus"), order, slow=True)
        ask.command("lm train", *ask.workspace.paths, order=order, o=(path := "lower.lm"))
        sentences = ask.on(
            Named("result", lm), "generate_many", 4, prompt, temperature=temperature, seed=seed
        )
    ask.command(
        "lm generate", path, *filter(None, [prompt]), count=4, temperature=temperature, seed=seed
    )
    return Shown(Table(zip(sentences), ["sentence"]), data={"order": lm.order})


@view
def compare(ask: Asker) -> Shown:
    result = ask.library("compare", ask.named("corpus"), slow=True)
    ask.command("lm compare", *ask.workspace.paths, figure="figure.png")
    return Shown(result.trials, ask.figure(result))


@view
def autocorrect(
    ask: Asker, letter: str = "I saw a deah friend, and it was a peace of cake."
) -> Shown:
    findings = ask.model("speller", "check", letter)
    ask.command("spell fix", piped=letter, model=ask.path("speller"))
    rows = ((f.typed, *suggestion) for f in findings for suggestion in f.suggestions)
    data = {"findings": findings.to_dicts(), "text": letter}
    return Shown(Table(rows, ["typed", "candidate", "probability", "error", "language"]), data=data)


@view
def edits(ask: Asker, source: str = "deah", into: str = "dear") -> Shown:
    if max(len(source), len(into)) > 60:
        raise InputError("The table is for words. Give 60 letters at most.")
    result = ask.library("align", source, into)
    ask.command("distance", source, into, table=True)
    return Shown(result.table(), data=result.to_dict())


@view
def tags(ask: Asker, paragraph: str = _EXAMPLE) -> Shown:
    result = ask.model("tagger", "tag", paragraph)
    ask.command("tag text", piped=paragraph, format="table", model=ask.path("tagger"))
    return Shown(
        result.table,
        data={"entities": result.entities.to_dicts(), "links": result.links.to_dicts()},
    )


@view
def trellis(ask: Asker, paragraph: str = _EXAMPLE, number: Annotated[int, 1, 10_000] = 1) -> Shown:
    words = [w for w in ask.named("tagger").value.tag(paragraph) if w.sentence == number][:30]
    sentence = paragraph[words[0].start : words[-1].end] if words else ""
    result = ask.model("tagger", "trellis", sentence)
    ask.command("tag trellis", sentence, model=ask.path("tagger"), figure="figure.png")
    return Shown(result, ask.figure(result))


def _chain(ask: Asker, **flags: Any) -> Named:
    chain = ask.library("MarkovChain.from_text", ask.named("corpus"), limit=_LETTERS, slow=True)
    ask.command("chain", *ask.workspace.paths, **flags, limit=_LETTERS)
    return Named("result", chain)


@view
def chain(ask: Asker, seed: Annotated[int, 0, 10**9] = 1) -> Shown:
    letters = _chain(ask, top=30, figure="figure.png")
    result = ask.on(letters, "table")
    data = {
        "walk": "".join(letters.value.walk(240, seed=seed)),
        "entropy_rate": letters.value.entropy_rate,
    }
    return Shown(result.table(), ask.figure(result), data)


@view
def graph(ask: Asker, letters: str = "") -> Shown:
    states = "".join(dict.fromkeys(letters.lower().replace(" ", "_")))
    result = ask.on(
        _chain(ask, states=states, top=5, graph="figure.png"),
        "graph",
        states.replace("_", " ") or None,
        top=5,
    )
    return Shown(result.table(), ask.figure(result))


@view
def game(
    ask: Asker, round: Annotated[int, 1, 10**9] = 1, keys: str = "", given_up: bool = False
) -> Shown:
    first = ask.library("GuessingGame", ask.named("corpus"), seed=1, slow=True)
    play = ask.on(Named("result", first), "round", round)
    ask.command("game", *ask.workspace.paths, seed=1, round=round)
    for key in keys:
        with suppress(InputError):  # a key that is not in play costs nothing
            play.guess(key)
    over, outcome = play.finished or given_up, play.outcome()
    data = {
        "letters": play.sentence if over else play.revealed,
        "length": len(play.sentence),
        "alphabet": play.alphabet[:60],
        "wrong": play.wrong,
        "yours": play.guesses,
        "model": outcome.model_guesses if over or play.guesses else (),
        "over": over,
    }
    return Shown(outcome.scores if over or play.guesses else Table(), data=data)


def _word(ask: Asker, word: str, skip: int = 0) -> str:
    """A word or, if it is empty, a common one that the vectors have."""
    vectors, text = ask.named("vectors").value, ask.workspace.text
    stop = text.stop_words if text else frozenset()
    usable = [
        w for w in vectors.index_to_key[:500] if w.isalpha() and w not in stop
    ] or vectors.index_to_key
    return word.strip() or str(usable[skip % len(usable)])


@view
def neighbours(ask: Asker, q: str = "", top: Annotated[int, 1, 500] = 10) -> Shown:
    result = ask.model("vectors", "most_similar", q := _word(ask, q), topn=top)
    ask.command("vectors similar", ask.path("vectors"), q, top=top)
    return Shown(result, data={"query": q})


@view
def stability(ask: Asker, q: str = "", runs: Annotated[int, 2, 50] = 5) -> Shown:
    held = ask.workspace.models.get("vectors")
    method = (held.training or {}).get("method", "sgns") if held else "sgns"
    result = ask.library(
        "stability", ask.named("corpus"), q := _word(ask, q), method, runs=runs, slow=True
    )
    ask.command(
        "vectors stability",
        *ask.workspace.paths,
        word=q,
        method=method,
        runs=runs,
        figure="figure.png",
    )
    return Shown(result.neighbours, ask.figure(result))


@view
def analogy(ask: Asker, a: str = "", b: str = "", c: str = "") -> Shown:
    usual = ("he", "his", "she") if "she" in ask.named("vectors").value else ("", "", "")
    a, b, c = (_word(ask, word or usual[i], i) for i, word in enumerate((a, b, c)))
    result = ask.model("vectors", "analogy", a, b, c, 5)
    ask.command("vectors analogy", ask.path("vectors"), a, b, c, top=5)
    return Shown(result, data={"query": f"{a} is to {b} as {c} is to"})


@view
def scale(ask: Asker, low: str = "", high: str = "", placed: str = "") -> Shown:
    poles, words = (_word(ask, low, 1), _word(ask, high, 2)), placed.replace(",", " ").split()
    result = ask.model("vectors", "scale", *poles, words, ends=6)
    ask.command("vectors scale", ask.path("vectors"), *poles, *words, top=6)
    return Shown(result, data={"query": " to ".join(poles)})


@view
def cosines(ask: Asker) -> Shown:
    result = ask.on(ask.named("vectors"), "diagnose", slow=True)
    ask.command("vectors diagnose", ask.path("vectors"), figure="figure.png")
    return Shown(result.cosines, ask.figure(result), {"reading": [result.advice]})
