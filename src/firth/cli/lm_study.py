"""The `firth lm` commands for understanding a model."""

from typing import Annotated

from typer import Argument, Option

from firth.cli.common import (
    Column,
    Encoding,
    Json,
    KeepCase,
    Lines,
    Model,
    Picture,
    Plain,
    Pretokenized,
    Seed,
    Texts,
    Threads,
    Unit,
    command,
    numbers,
    open_model,
    show,
    showing,
)
from firth.cli.lm import app
from firth.lm.estimators import ESTIMATORS


@command(app, "firth lm explain novels.lm 'I saw a van.'")
def explain(
    model: Model,
    sentence: Annotated[list[str], Argument(metavar="SENTENCE")],
    json: Json = False,
) -> None:
    """Show how a sentence gets its probability, word by word."""
    show(open_model(model).explain(" ".join(sentence)), json)


@command(app, "firth lm count novels.lm 'of the' 'I saw a'")
def count(
    model: Model,
    ngrams: Annotated[list[str], Argument(metavar="NGRAM", help="Quote each one.")],
    json: Json = False,
) -> None:
    """Show how often n-grams occurred in training."""
    from firth._core.results import Table

    counts = open_model(model).counts
    show(Table([(ngram, counts[ngram]) for ngram in ngrams], ("ngram", "count")), json)


@command(app, "firth lm bigrams novels.lm i want to eat --probabilities")
def bigrams(
    model: Model,
    words: Annotated[list[str], Argument(metavar="WORD")],
    probabilities: Annotated[
        bool, Option("--probabilities", help="Show P(column | row), not counts.")
    ] = False,
    json: Json = False,
) -> None:
    """Tabulate how often each of these words (column) follows each (row)."""
    show(open_model(model).bigrams(words, probabilities=probabilities), json)


@command(app, "firth lm distribution novels.lm 'the people of' --draws 10 --seed 1")
def distribution(
    model: Model,
    context: Annotated[list[str] | None, Argument(metavar="CONTEXT")] = None,
    top: Annotated[int, Option("--top", "-k", metavar="N", help="How many words to list.")] = 10,
    draws: Annotated[int, Option(metavar="N", help="Also draw this many at random.")] = 0,
    word: Annotated[
        str | None, Option("--word", metavar="WORD", help="Ask only whether this word comes next.")
    ] = None,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Show the next word's distribution and its entropy, and draw from it."""
    whole = open_model(model).distribution(" ".join(context or ()))
    if word is None:
        table, entropy, drawn = whole.top(top), whole.entropy, whole.sample(draws, seed=seed)
        text, data = f"{table}\n\nentropy  {entropy:.3f} bits", {"top": table, "entropy": entropy}
    else:
        one = whole.bernoulli(word)
        text, data = repr(one), one.to_dict()
        drawn = ["yes" if came else "no" for came in one.sample(draws, seed=seed)]
    show(
        data | {"draws": drawn} if json else text + f"\ndraws    {' '.join(drawn)}" * bool(draws),
        json,
    )


@command(app, "firth lm ladder novels/ --seed 1")
def ladder(
    corpus: Texts,
    letters: Annotated[int, Option(metavar="N", help="The highest order for letters.")] = 4,
    words: Annotated[int, Option(metavar="N", help="The highest order for words.")] = 3,
    width: Annotated[int, Option(metavar="N", help="Characters in each sample.")] = 72,
    pretokenized: Pretokenized = False,
    column: Column = None,
    plain: Plain = False,
    encoding: Encoding = None,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Print Shannon's approximations, from uniform letters to word n-grams."""
    from firth.lm.ladder import ladder
    from firth.text.corpus import Corpus

    text = Corpus.read(
        corpus, column=column, plain=plain, pretokenized=pretokenized, encoding=encoding
    )
    show(ladder(text, letters=letters, words=words, width=width, seed=seed), json)


@command(app, "firth lm compare novels/ --orders 1 2 3 --figure smoothing.png")
def compare(
    corpus: Texts,
    orders: Annotated[str, Option(metavar="N...", help="The orders to train.")] = "1,2,3,4",
    smoothing: Annotated[
        list[str] | None, Option(metavar="NAME", help="Repeat it, or use commas. [default: all]")
    ] = None,
    held_out: Annotated[
        str, Option(metavar="SHARE|TEXT", help="The share of the corpus to test on, or a text.")
    ] = "0.1",
    min_count: Annotated[int, Option(metavar="N", help="Rarer words count as <unk>.")] = 1,
    figure: Picture = None,
    unit: Unit = "word",
    pretokenized: Pretokenized = False,
    keep_case: KeepCase = False,
    lines: Lines = False,
    column: Column = None,
    plain: Plain = False,
    encoding: Encoding = None,
    seed: Annotated[int, Option(metavar="N", help="Decides the split.")] = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Compare orders and estimators by held-out perplexity."""
    from functools import partial

    from firth.lm.comparison import compare
    from firth.text.corpus import Corpus
    from firth.text.tokenizer import Tokenizer

    report = showing(figure, corpus, json)
    tokenizer = Tokenizer(unit=unit, pretokenized=pretokenized, keep_case=keep_case, lines=lines)
    read = partial(
        Corpus.read,
        tokenizer=tokenizer,
        column=column,
        plain=plain,
        encoding=encoding,
        threads=threads,
    )
    result = compare(
        read(corpus),
        orders=numbers("--orders", orders, int),
        smoothings=",".join(smoothing or ESTIMATORS).split(","),
        held_out=float(held_out) if held_out.replace(".", "", 1).isdecimal() else read(held_out),
        min_count=min_count,
        seed=seed,
        threads=threads,
    )
    report(result)
