"""`firth vectors`: training, converting and querying word vectors."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from firth._core.errors import InputError, one_of
from firth._core.files import STANDARD_STREAM, check_output
from firth._core.results import Table
from firth.cli.common import (
    Column,
    Encoding,
    Json,
    KeepCase,
    KeepGutenberg,
    Lines,
    Plain,
    Pretokenized,
    Seed,
    Texts,
    Threads,
    command,
    group,
    show,
)
from firth.vectors.settings import METHODS, Options, checked

if TYPE_CHECKING:
    from firth.vectors.model import Vectors

app = group("Word vectors.", "firth vectors train novels/ -o novels.vectors")

_REMEDIES = {"centre": "centred", "all-but-the-top": "all_but_the_top", "whiten": "whitened"}
_ENDINGS = "Ending in .txt or .vec: word2vec text; .bin: binary; .tsv: Projector; else firth's own."

File = Annotated[
    str, Argument(metavar="VECTORS", help="firth's, word2vec's, GloVe's or fastText's.")
]
Top = Annotated[int, Option("--top", "-k", metavar="N", help="How many words to list.")]
Method = Annotated[str, Option(metavar="NAME", help=", ".join(METHODS) + ".")]
Dim = Annotated[int | None, Option(metavar="N", help="Dimensions. [default: 100]")]
Window = Annotated[
    int | None, Option(metavar="N", help="Words on each side. [default: 5; glove 10]")
]
MinCount = Annotated[
    int | None, Option(metavar="N", help="Leave out rarer words. [default: 5, less on a tiny text]")
]
Epochs = Annotated[int | None, Option(metavar="N", help="Passes. [default: more on less text]")]
Remedy = Annotated[str | None, Option(metavar="NAME", help=f"First apply: {', '.join(_REMEDIES)}.")]
Format = Annotated[
    str | None, Option(metavar="NAME", help="firth, word2vec, word2vec-binary, glove or projector.")
]


def open_vectors(path: str, remedy: str | None = None, **options: Any) -> "Vectors":
    from firth.vectors.model import Vectors

    method = remedy and _REMEDIES[one_of("--remedy", remedy, _REMEDIES)]
    vectors = Vectors.load(path, **options)
    return getattr(vectors, method)() if method else vectors


def _save(vectors: "Vectors", output: str, format: str, json: bool) -> None:
    vectors.save(output, format)
    if json and output != STANDARD_STREAM:
        show(vectors.info(), json)
    else:
        print(
            f"Wrote {output}: {len(vectors):,} words by {vectors.vector_size:,}, {format} format.",
            file=sys.stderr,
        )


@command(app, "firth vectors train novels/ -o novels.vectors --method sgns")
def train(
    corpus: Texts,
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help=_ENDINGS)],
    method: Method = "sgns",
    dim: Dim = None,
    window: Window = None,
    min_count: MinCount = None,
    epochs: Epochs = None,
    learning_rate: Annotated[
        float | None, Option(help="The first step size. [default: 0.05]")
    ] = None,
    negative: Annotated[
        int | None, Option(metavar="N", help="Negative samples. [default: 5]")
    ] = None,
    sample: Annotated[
        float | None, Option(help="Thin out words above this share; 0 keeps all.")
    ] = None,
    min_n: Annotated[
        int | None, Option(metavar="N", help="fasttext's shortest n-grams. [default: 3]")
    ] = None,
    max_n: Annotated[
        int | None, Option(metavar="N", help="fasttext's longest n-grams. [default: 6]")
    ] = None,
    buckets: Annotated[int | None, Option(metavar="N", help="fasttext's hash buckets.")] = None,
    x_max: Annotated[
        float | None, Option(help="glove's count for full weight. [default: 10]")
    ] = None,
    start: Annotated[
        str | None,
        Option(
            "--from", metavar="VECTORS", help="Go on from these, with their method and settings."
        ),
    ] = None,
    format: Format = None,
    pretokenized: Pretokenized = False,
    keep_case: KeepCase = False,
    lines: Lines = False,
    keep_gutenberg: KeepGutenberg = False,
    column: Column = None,
    plain: Plain = False,
    encoding: Encoding = None,
    seed: Seed = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Train word vectors on text."""
    from firth.text.corpus import Corpus
    from firth.text.tokenizer import Tokenizer
    from firth.vectors.model import Vectors
    from firth.vectors.writing import check_vectors_output

    options = Options(
        dim=dim,
        window=window,
        min_count=min_count,
        epochs=epochs,
        learning_rate=learning_rate,
        negative=negative,
        sample=sample,
        min_n=min_n,
        max_n=max_n,
        buckets=buckets,
        x_max=x_max,
        seed=seed,
    )
    checked(method, options)
    format = check_vectors_output(output, format, [*corpus, *filter(None, [start])])
    earlier = open_vectors(start) if start else None
    tokenizer = Tokenizer(pretokenized=pretokenized, keep_case=keep_case, lines=lines)
    if earlier and earlier.tokenizer:
        tokenizer = earlier.tokenizer
        if earlier.settings and method not in ("sgns", earlier.settings["method"]):
            raise InputError(f"{start} was trained by {earlier.settings['method']}. Drop --method.")
    text = Corpus.read(
        corpus,
        tokenizer=tokenizer,
        encoding=encoding,
        keep_gutenberg=keep_gutenberg,
        column=column,
        plain=plain,
        threads=threads,
    )
    check_output(output, text.paths)

    def report(epoch: int, of: int, loss: float) -> None:
        print(f"Epoch {epoch} of {of}: loss {loss:.4f}", file=sys.stderr)

    if earlier:
        vectors = earlier.train_more(text, on_epoch=report, threads=threads, **options)
    else:
        vectors = Vectors.train(text, method, on_epoch=report, threads=threads, **options)
    _save(vectors, output, format, json)


@command(app, "firth vectors convert cc.en.300.bin small.vec --limit 50000")
def convert(
    source: File,
    target: Annotated[str, Argument(metavar="OUT", help=_ENDINGS)],
    format: Format = None,
    limit: Annotated[int | None, Option(metavar="N", help="Keep only the first words.")] = None,
    remedy: Remedy = None,
    align_to: Annotated[
        str | None, Option(metavar="VECTORS", help="Turn them to match these.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The words' encoding. [default: utf-8]")
    ] = None,
    json: Json = False,
) -> None:
    """Write vectors in another format."""
    from firth.vectors.writing import check_vectors_output

    format = check_vectors_output(target, format, [source, *filter(None, [align_to])])
    vectors = open_vectors(source, remedy, limit=limit, encoding=encoding)
    _save(vectors.aligned_to(open_vectors(align_to)) if align_to else vectors, target, format, json)


@command(app, "firth vectors info novels.vectors")
def info(vectors: File, json: Json = False) -> None:
    """Show what a file of vectors holds and how it was made."""
    show(open_vectors(vectors).info(), json)


@command(app, "firth vectors similar novels.vectors river")
def similar(
    vectors: File,
    words: Annotated[
        list[str], Argument(metavar="WORD", help="Or - for one a line from standard input.")
    ],
    top: Top = 10,
    to: Annotated[
        str | None, Option(metavar="WORD", help="Give only the similarity to this word.")
    ] = None,
    csls: Annotated[
        bool, Option("--csls", help="Mark down hubs, which are near everything.")
    ] = False,
    remedy: Remedy = None,
    json: Json = False,
) -> None:
    """List each word's nearest neighbours, with their percentile among random pairs."""
    from firth.text.sources import read_words

    found = open_vectors(vectors, remedy)
    words = read_words(STANDARD_STREAM) if words == [STANDARD_STREAM] else words
    if to is not None:
        values = [found.similarity(word, to) for word in words]
        rows = [
            (word, float(value), value.percentile)
            for word, value in zip(words, values, strict=True)
        ]
        return show(Table(rows, ("word", "similarity", "percentile")), json)
    tables = [neighbours.shown() for neighbours in found.most_similar_many(words, top, csls=csls)]
    if len(tables) == 1:
        return show(tables[0], json)
    joined = [(word, *row) for word, table in zip(words, tables, strict=True) for row in table]
    show(Table(joined, ("query", "word", "similarity", *["percentile"] * (not csls))), json)


@command(app, "firth vectors analogy novels.vectors man woman he")
def analogy(
    vectors: File,
    a: Annotated[str, Argument(metavar="A")],
    b: Annotated[str, Argument(metavar="B")],
    c: Annotated[str, Argument(metavar="C")],
    top: Top = 10,
    remedy: Remedy = None,
    json: Json = False,
) -> None:
    """A is to B as C is to what?"""
    show(open_vectors(vectors, remedy).analogy(a, b, c, top).shown(), json)


@command(app, "firth vectors scale novels.vectors bad good war peace money")
def scale(
    vectors: File,
    low: Annotated[str, Argument(metavar="LOW", help="One pole: a word, or several with commas.")],
    high: Annotated[str, Argument(metavar="HIGH", help="The other.")],
    words: Annotated[
        list[str] | None, Argument(metavar="WORD", help="[default: the extremes]")
    ] = None,
    top: Top = 10,
    remedy: Remedy = None,
    json: Json = False,
) -> None:
    """Place words on a scale from -1 at one pole to 1 at the other."""
    show(
        open_vectors(vectors, remedy).scale(low.split(","), high.split(","), words or (), ends=top),
        json,
    )


@command(app, "firth vectors changed dickens.vectors twain.vectors")
def changed(
    vectors: File,
    other: Annotated[str, Argument(metavar="OTHER", help="Vectors of another text.")],
    top: Top = 10,
    among: Annotated[
        int | None, Option(metavar="N", help="Consider the N commonest shared words.")
    ] = None,
    json: Json = False,
) -> None:
    """Align two sets of vectors, and list the words whose use differs most."""
    show(open_vectors(vectors).most_changed(open_vectors(other), top, among=among), json)
