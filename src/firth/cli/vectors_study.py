"""The `firth vectors` commands that say how far to trust vectors."""

import os
from typing import Annotated

from typer import Argument, Option

from firth.cli.common import (
    Column,
    Encoding,
    Json,
    Picture,
    Plain,
    Pretokenized,
    Seed,
    Texts,
    Threads,
    command,
    numbers,
    show,
    showing,
)
from firth.cli.vectors import (
    Dim,
    Epochs,
    File,
    Method,
    MinCount,
    Remedy,
    Top,
    Window,
    app,
    open_vectors,
)


@command(app, "firth vectors evaluate wiki.vec wordsim353.tsv questions-words.txt")
def evaluate(
    vectors: File,
    sets: Annotated[list[str], Argument(metavar="SET", help="Rated word pairs, or analogies.")],
    restrict_vocab: Annotated[
        int, Option(metavar="N", help="Use only the first N words.")
    ] = 300_000,
    remedy: Remedy = None,
    encoding: Encoding = None,
    json: Json = False,
) -> None:
    """Score vectors on word-pair and analogy sets, with their coverage."""
    show(
        open_vectors(vectors, remedy).evaluate(
            *sets, restrict_vocab=restrict_vocab, encoding=encoding
        ),
        json,
    )


@command(app, "firth vectors diagnose novels.vectors --figure cosines.png")
def diagnose(
    vectors: File, remedy: Remedy = None, figure: Picture = None, json: Json = False
) -> None:
    """Say whether vectors are healthy, shifted or collapsed, and what to do."""
    showing(figure, [vectors], json)(open_vectors(vectors, remedy).diagnose())


@command(app, "firth vectors stability novel.txt --word river --word ivory")
def stability(
    corpus: Texts,
    word: Annotated[list[str], Option("--word", "-w", metavar="WORD", help="Repeat it for more.")],
    runs: Annotated[int, Option(metavar="N", help="Bootstrap samples to train on.")] = 20,
    top: Top = 10,
    method: Method = "sgns",
    dim: Dim = None,
    window: Window = None,
    min_count: MinCount = None,
    epochs: Epochs = None,
    figure: Picture = None,
    pretokenized: Pretokenized = False,
    column: Column = None,
    plain: Plain = False,
    encoding: Encoding = None,
    seed: Seed = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Retrain on samples of a corpus, and show which neighbours stay."""
    from firth.text.corpus import Corpus
    from firth.vectors.experiments import stability
    from firth.vectors.settings import Options

    report = showing(figure, corpus, json)
    text = Corpus.read(
        corpus,
        column=column,
        plain=plain,
        pretokenized=pretokenized,
        encoding=encoding,
        threads=threads,
    )
    options = Options(dim=dim, window=window, min_count=min_count, epochs=epochs, seed=seed)
    report(stability(text, word, method, runs=runs, topn=top, threads=threads, **options))


@command(app, "firth vectors study long-novel.txt short-novel.txt --figure study.png")
def study(
    corpora: Annotated[
        list[str], Argument(metavar="CORPUS", help="Each file or folder is one corpus.")
    ],
    methods: Annotated[str, Option(metavar="NAME,...")] = "sgns,fasttext,glove,ppmi,random",
    min_counts: Annotated[str, Option(metavar="N...")] = "1,5,10",
    dim: Annotated[int, Option(metavar="N")] = 100,
    window: Annotated[int, Option(metavar="N")] = 5,
    figure: Picture = None,
    pretokenized: Pretokenized = False,
    column: Column = None,
    plain: Plain = False,
    encoding: Encoding = None,
    seed: Annotated[int, Option(metavar="N")] = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Compare the methods' similarity distributions, with classic settings and with firth's."""
    from firth.text.corpus import Corpus
    from firth.vectors.experiments import study

    report, names = (
        showing(figure, corpora, json),
        [os.path.basename(os.path.abspath(path)) for path in corpora],
    )
    texts = {
        name: Corpus.read(
            path, column=column, plain=plain, pretokenized=pretokenized, encoding=encoding
        )
        for name, path in zip(
            names if len(set(names)) == len(names) else corpora, corpora, strict=True
        )
    }
    least = numbers("--min-counts", min_counts, int)
    report(
        study(
            texts,
            methods=methods.split(","),
            min_counts=least,
            dim=dim,
            window=window,
            seed=seed,
            threads=threads,
        )
    )


@command(app, "firth vectors senses bank novels/ --senses 2")
def senses(
    word: Annotated[str, Argument(metavar="WORD")],
    corpus: Texts,
    senses: Annotated[int, Option(metavar="N", help="How many groups to make.")] = 2,
    model: Annotated[
        str, Option(metavar="NAME", help="A Hugging Face model, downloaded once, or a folder.")
    ] = "distilbert/distilbert-base-uncased",
    layer: Annotated[int, Option(metavar="N", help="The hidden layer; -1 is the last.")] = -1,
    limit: Annotated[int, Option(metavar="N", help="Use the first N occurrences.")] = 1000,
    figure: Picture = None,
    encoding: Encoding = None,
    json: Json = False,
) -> None:
    """Group a word's occurrences by their contextual vectors. Needs torch and transformers."""
    from pathlib import Path

    from firth.analysis.projection import project
    from firth.plots import plot
    from firth.plots.figure import check_figure_output
    from firth.vectors.contextual import contextual

    if figure:
        check_figure_output(figure, corpus)
    found = contextual(
        word,
        list(map(Path, corpus)),
        model=model,
        senses=senses,
        layer=layer,
        limit=limit,
        encoding=encoding,
    )
    if figure:
        plot(project(found)).save(figure)
    found.occurrences.sort(key=lambda occurrence: occurrence.sense)
    show(found, json)
