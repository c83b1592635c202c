"""`firth tag`."""

import os
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from firth._core.errors import one_of
from firth._core.files import STANDARD_STREAM
from firth._core.results import Table
from firth.cli.common import (
    Column,
    Encoding,
    Json,
    KeepGutenberg,
    Picture,
    Plain,
    Threads,
    command,
    group,
    show,
    showing,
)

if TYPE_CHECKING:
    from firth.hmm.tagger import Tagger

app = group("Parts of speech and named entities.", "firth tag text letter.txt")

Banks = Annotated[
    list[str], Argument(metavar="FILE", help="CoNLL-U, CoNLL columns or word/TAG text.")
]
Tags = Annotated[
    str | None,
    Option(metavar="upos|xpos|N", help="The column of tags. [default: upos, or the last]"),
]
Model = Annotated[
    str | None, Option("--model", metavar="FILE", help="From `firth tag train`. [default: English]")
]


def _tagger(model: str | None) -> "Tagger":
    from firth.hmm.tagger import Tagger
    from firth.loading import load_as

    if model is None or (model == "english" and not os.path.exists(model)):
        return Tagger.english()
    return load_as(Tagger, model, "a tagger", "firth tag train")


@command(app, "firth tag text letter.txt --format conllu")
def text(
    files: Annotated[
        list[str] | None, Argument(metavar="FILE", help="[default: standard input]")
    ] = None,
    format: Annotated[
        str, Option(metavar="NAME", help="pairs (word/TAG), conllu, table, entities or links.")
    ] = "pairs",
    model: Model = None,
    column: Column = None,
    plain: Plain = False,
    keep_gutenberg: KeepGutenberg = False,
    encoding: Encoding = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Tag raw text. Offsets count its characters; links come from a rule, not a model."""
    from firth.text.corpus import Corpus

    one_of("--format", format, ("pairs", "conllu", "table", "entities", "links"))
    corpus = Corpus.read(
        files or STANDARD_STREAM,
        column=column,
        plain=plain,
        keep_gutenberg=keep_gutenberg,
        encoding=encoding,
        keep_text=True,
        threads=threads,
    )
    tagger, rows, columns, sentences = _tagger(model), list[Any](), list[str](), 0
    for number, document in enumerate(corpus.documents):
        tagged = tagger.tag(corpus.text(number), threads=threads)
        if format == "conllu" and not json:
            print(tagged.conllu(sentences + 1), end="")
            sentences += len(tagged.split.offsets) - 1
        elif format == "pairs" and not json:
            print(*tagged.lines(), sep="\n")
        else:
            table = getattr(tagged, format if format in ("entities", "links") else "table")
            name = [document.name] * (len(corpus.documents) > 1)
            rows += ((*name, *row) for row in table)
            columns = ["file"] * len(name) + [*table.columns]
    if json or format not in ("pairs", "conllu"):
        show(Table(rows, columns), json)


@command(app, "firth tag train en_ewt-ud-train.conllu -o english.tagger")
def train(
    files: Banks,
    output: Annotated[str, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    method: Annotated[
        str, Option(metavar="perceptron|hmm", help="hmm is quicker and less accurate.")
    ] = "perceptron",
    tags: Tags = None,
    epochs: Annotated[int, Option(metavar="N", help="The perceptron's passes.")] = 10,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same result.")] = 0,
    encoding: Encoding = None,
) -> None:
    """Train a tagger of parts of speech, or of entities from BIO tags."""
    from firth._core.modelfile import check_only_replaces_model
    from firth.hmm.tagger import METHODS, Tagger
    from firth.hmm.treebank import Treebank

    one_of("--method", method, METHODS)
    check_only_replaces_model(output, files)
    bank = Treebank.read(files, tags=tags, encoding=encoding)
    Tagger.train(bank, method, epochs=epochs, seed=seed).save(output)


@command(app, "firth tag evaluate english en_ewt-ud-test.conllu --confusion")
def evaluate(
    model: Annotated[
        str, Argument(metavar="MODEL", help="From `firth tag train`, or the word english.")
    ],
    files: Banks,
    tags: Tags = None,
    confusion: Annotated[
        bool, Option("--confusion", help="Print the confusion matrix too.")
    ] = False,
    figure: Picture = None,
    encoding: Encoding = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Accuracy on all words and on unknown ones, and span F1 for entities."""
    from firth.hmm.treebank import Treebank

    report, tagger = showing(figure, files, json), _tagger(model)
    bank = Treebank.read(files, tags=tags or tagger.column, encoding=encoding)
    report(result := tagger.evaluate(bank, threads=threads))
    if confusion and not json:
        print(f"\n{result.confusion}")


@command(app, 'firth tag trellis "Time flies like an arrow." --figure trellis.png')
def trellis(
    sentence: Annotated[str, Argument(metavar="SENTENCE")],
    model: Model = None,
    figure: Picture = None,
    json: Json = False,
) -> None:
    """The tags weighed for each word, with their scores and back-pointers."""
    showing(figure, [], json)(_tagger(model).trellis(sentence))
