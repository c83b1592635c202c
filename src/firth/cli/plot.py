"""`firth plot`."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

from firth.cli.common import Encoding, Json, Texts, command, group, show
from firth.cli.corpus import By, Opener, Query, Segments, Span, reading

app = group(
    "Save a figure of a corpus, a table or word vectors.",
    "firth plot similarity novels/ -o novels.png",
)

Out = Annotated[
    str,
    Option("--output", "-o", metavar="FILE", help="A name ending in .png, .svg, .html or .csv."),
]
Count = Annotated[int, Option("--top", "-k", metavar="N", help="How many terms.")]
X = Annotated[str, Option("-x", "--x", metavar="NAME", help="The measure across.")]
Y = Annotated[str, Option("-y", "--y", metavar="NAME", help="The measure upwards.")]
Log = Annotated[
    bool | None, Option("--log/--no-log", help="Logarithmic axes. [default: if skewed]")
]
Dimensions = Annotated[int, Option(metavar="2|3")]
Clusters = Annotated[int, Option(metavar="N", help="How many k-means clusters to colour.")]
Perplexity = Annotated[
    float, Option(metavar="N", help="For t-SNE: about how many neighbours count.")
]
Iterations = Annotated[int, Option(metavar="N", help="For t-SNE.")]
FixedSeed = Annotated[int, Option(metavar="N", help="The same seed gives the same result.")]


def _saving(
    output: str, inputs: list[str], as_json: bool | None = None, **options: Any
) -> Callable[[Any], None]:
    """Check the name now. The function returned saves a figure, and prints its reading
    if it has one.
    """
    from firth.plots import plot
    from firth.plots.figure import check_figure_output

    check_figure_output(output, inputs)

    def save(result: Any) -> None:
        plot(result, **options).save(output)
        if as_json is not None:
            show(result, as_json)

    return save


def _of_corpus(example: str) -> Callable[[Callable[..., None]], Any]:
    return lambda function: command(app, f"firth plot {function.__name__} {example}")(
        reading(function)
    )


@_of_corpus("novels/ -o cloud.png")
def cloud(read: Opener, corpus: Texts, output: Out, query: Query = None, top: Count = 100) -> None:
    """A word cloud."""
    _saving(output, corpus, cloud=True)(read(corpus).terms(query, top))


@_of_corpus("novels/ -o bars.png")
def bars(read: Opener, corpus: Texts, output: Out, query: Query = None, top: Count = 25) -> None:
    """The commonest terms as bars."""
    _saving(output, corpus)(read(corpus).terms(query, top))


@_of_corpus("novels/ -o zipf.png")
def zipf(read: Opener, corpus: Texts, output: Out) -> None:
    """Counts against ranks."""
    _saving(output, corpus)(read(corpus).zipf())


@_of_corpus("novels/ -o growth.png")
def growth(read: Opener, corpus: Texts, output: Out) -> None:
    """The vocabulary as the text goes on."""
    _saving(output, corpus)(read(corpus).growth())


@_of_corpus("novels/ -o lengths.png")
def lengths(read: Opener, corpus: Texts, output: Out) -> None:
    """Histograms of the lengths of words and sentences."""
    _saving(output, corpus)(read(corpus).summary())


@_of_corpus("novels/ --query sea,ship -o trends.png")
def trends(
    read: Opener,
    corpus: Texts,
    output: Out,
    query: Query = None,
    by: By = None,
    segments: Segments = None,
) -> None:
    """Frequencies over documents, groups or segments."""
    _saving(output, corpus)(read(corpus).trends(query, by=by, segments=segments))


@_of_corpus("novels/ --query sea -o dispersion.png")
def dispersion(read: Opener, corpus: Texts, output: Out, query: Query = None) -> None:
    """Where the hits fall in each document."""
    _saving(output, corpus)(read(corpus).dispersion(query))


@_of_corpus("novels/ --query sea,ship -o network.png")
def network(
    read: Opener, corpus: Texts, output: Out, query: Query = None, span: Span = 5, top: Count = 5
) -> None:
    """Terms joined to their collocates."""
    _saving(output, corpus)(read(corpus).network(query, span=span, top=top))


@_of_corpus("novels/ --of documents -x sentence_length -y word_length -o scatter.png")
def scatter(
    read: Opener,
    corpus: Texts,
    output: Out,
    x: X = "count",
    y: Y = "dispersion",
    of: Annotated[str, Option(metavar="terms|documents")] = "terms",
    top: Count = 200,
    log: Log = None,
    json: Json = False,
) -> None:
    """Two measures of terms or documents, with the trend and the outliers."""
    _saving(output, corpus, json)(read(corpus).scatter(x, y, of=of, top=top, log=log))


@command(app, "firth plot table results.csv -x year -y length -o scatter.png")
def table(
    file: Annotated[str, Argument(metavar="TABLE", help="CSV, Excel or JSON Lines.")],
    output: Out,
    x: X,
    y: Y,
    labels: Annotated[
        str | None, Option(metavar="NAME", help="The column that names the points.")
    ] = None,
    log: Log = None,
    encoding: Encoding = None,
    json: Json = False,
) -> None:
    """Two columns of a table, with the trend and the outliers."""
    from firth.analysis.scatter import scatter

    _saving(output, [file], json)(scatter(file, x, y, labels=labels, log=log, encoding=encoding))


def _add_projection(method: str, summary: str) -> None:
    def project(
        read: Opener,
        corpus: Texts,
        output: Out,
        of: Annotated[
            str | None, Option(metavar="terms|documents|sentences", help="What the points are.")
        ] = None,
        top: Annotated[
            int | None,
            Option(
                "--top", "-k", metavar="N", help="How many terms. [default: 50 to draw, else 300]"
            ),
        ] = None,
        frequency: Annotated[str, Option(metavar="raw|relative|tfidf")] = "relative",
        distance: Annotated[
            str,
            Option(
                metavar="NAME", help="For similarity: cosine-delta, delta, cosine or chi-squared."
            ),
        ] = "cosine-delta",
        by: By = None,
        segments: Segments = None,
        colour: Annotated[
            str | None, Option(metavar="KEY", help="Colour documents by this metadata.")
        ] = None,
        add: Annotated[str | None, Option(metavar="QUERY", help="Further terms.")] = None,
        remove: Annotated[
            str,
            Option(
                metavar="WORDS", help="Terms to leave out, parted by commas.", show_default=False
            ),
        ] = "",
        query: Query = None,
        dimensions: Dimensions = 2,
        clusters: Clusters = 3,
        perplexity: Perplexity = 15,
        iterations: Iterations = 1000,
        seed: FixedSeed = 0,
        json: Json = False,
    ) -> None:
        _saving(output, corpus, json)(
            read(corpus).project(
                method,
                of=of,
                top=top,
                frequency=frequency,
                by=by,
                segments=segments,
                colour=colour,
                add=add,
                remove=remove.replace(",", " ").split(),
                query=query,
                distance=distance,
                dimensions=dimensions,
                clusters=clusters,
                perplexity=perplexity,
                iterations=iterations,
                seed=seed,
            )
        )

    project.__name__, project.__doc__ = method, summary
    _of_corpus(f"novels/ -o {method}.html")(project)


_add_projection("similarity", "A map of documents by how alike they are.")
_add_projection("ca", "Correspondence analysis: terms and documents together.")
_add_projection("pca", "Principal components of terms, documents or sentences.")
_add_projection("tsne", "t-SNE of terms, documents or sentences.")


@command(app, "firth plot vectors novels.vectors --method tsne -o words.png")
def vectors(
    model: Annotated[str, Argument(metavar="VECTORS")],
    output: Out,
    words: Annotated[
        list[str] | None, Argument(metavar="WORD", help="[default: the commonest]")
    ] = None,
    method: Annotated[str, Option(metavar="pca|tsne")] = "pca",
    top: Count = 100,
    dimensions: Dimensions = 2,
    clusters: Clusters = 3,
    perplexity: Perplexity = 15,
    iterations: Iterations = 1000,
    seed: FixedSeed = 0,
    json: Json = False,
) -> None:
    """A map of word vectors."""
    from firth.analysis.projection import project
    from firth.vectors.model import Vectors

    _saving(output, [model], json)(
        project(
            Vectors.load(model),
            method,
            labels=words or None,
            top=top,
            dimensions=dimensions,
            clusters=clusters,
            perplexity=perplexity,
            iterations=iterations,
            seed=seed,
        )
    )
