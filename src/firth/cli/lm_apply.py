"""The `firth lm` commands that put models to work: rescore, mix, prune and filter."""

import re
import sys
from typing import Annotated

from typer import Argument, Option

from firth._core.errors import InputError
from firth._core.files import STANDARD_STREAM, check_output, writing
from firth.cli.common import (
    Column,
    Encoding,
    Json,
    Model,
    Output,
    Plain,
    Scheduler,
    Threads,
    command,
    numbers,
    open_model,
    read_for,
    show,
)
from firth.cli.lm import app, save


@command(app, "firth lm rescore speech.lm test/ --dev dev/ -o best.txt")
def rescore(
    model: Model,
    nbest: Annotated[
        str, Argument(metavar="NBEST", help="An ESPnet or Kaldi folder, or a Kaldi or Moses file.")
    ],
    reference: Annotated[
        str | None, Option(metavar="FILE", help="The right texts. [default: NBEST/reference.text]")
    ] = None,
    dev: Annotated[
        str | None, Option(metavar="NBEST", help="Lists to tune the weights on.")
    ] = None,
    dev_reference: Annotated[str | None, Option(metavar="FILE", help="Their right texts.")] = None,
    weight: Annotated[
        list[str] | None,
        Option(metavar="NAME=X", help="In place of --dev: lm, words, unknown or old_lm."),
    ] = None,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Write the chosen texts.")
    ] = None,
    encoding: Encoding = None,
    json: Json = False,
) -> None:
    """Rerank n-best lists, and report word error rate or BLEU."""
    from firth.lm.nbest import NBest
    from firth.lm.rescoring import rescore

    try:
        weights = {k: float(v) for k, v in (w.split("=") for w in weight)} if weight else None
    except ValueError:
        raise InputError(f"--weight is {' '.join(weight or ())}. Write it as lm=0.5.") from None
    test = NBest.read(nbest, reference, encoding=encoding)
    tuning = NBest.read(dev, dev_reference, encoding=encoding) if dev else None
    output = output or (None if test.references else STANDARD_STREAM)
    if output:
        check_output(output, [model, *test.paths, *(tuning.paths if tuning else ())])
    result = rescore(open_model(model), test, dev=tuning, weights=weights)
    if json and output == STANDARD_STREAM:
        return show(result.to_dict() | {"best": result.best}, json)
    if output:
        with writing(output) as file:
            for key, text in result.best.items():
                file.write((f"{text}\n" if test.metric == "bleu" else f"{key} {text}\n").encode())
    if output == STANDARD_STREAM:
        return print(result, file=sys.stderr)
    show(result, json)


@command(app, "firth lm mix news.lm medical.arpa --held-out notes.txt -o both.lm")
def mix(
    models: Annotated[list[str], Argument(metavar="MODEL", help="firth models or ARPA files.")],
    output: Output,
    held_out: Annotated[
        str | None, Option(metavar="TEXT", help="Fit the weights to predict this text.")
    ] = None,
    weights: Annotated[str, Option(metavar="X...", help="Or give one weight for each.")] = "",
    column: Column = None,
    plain: Plain = False,
    encoding: Encoding = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Mix models linearly into one."""
    from firth._core.results import Table
    from firth.lm.mixing import check_alike, mix
    from firth.lm.outputs import check_model_output

    check_model_output(output, [*models, *filter(None, [held_out])])
    parts = [open_model(model, threads) for model in models]
    check_alike(parts, models)
    text = read_for(parts[0], [held_out], encoding, threads, column, plain) if held_out else None
    mixture = mix(
        parts, text, weights=numbers("--weights", weights, float) or None, threads=threads
    )
    save(mixture, output, threads, json=False)
    rows = []
    shares = [*mixture.info().weights, 1.0]
    for name, model, share in zip([*models, output], [*parts, mixture], shares, strict=True):
        result = None if text is None else model.evaluate(text, threads=threads)
        rows.append((name, share, result and result.perplexity, result and result.unknown))
    if output != STANDARD_STREAM:
        show(Table(rows, ("model", "weight", "perplexity", "unknown")), json)


@command(app, "firth lm prune big.lm -o small.lm --size 2M")
def prune(
    model: Model,
    output: Output,
    threshold: Annotated[
        float | None, Option(help="Drop n-grams that change perplexity by less, such as 1e-8.")
    ] = None,
    size: Annotated[
        str | None, Option(metavar="N", help="Or keep this many n-grams, such as 500k or 2M.")
    ] = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Make a model smaller by dropping the n-grams that matter least."""
    from firth.lm.outputs import check_model_output

    ngrams = None
    if size is not None:
        if not (match := re.fullmatch(r"(\d+\.?\d*)([kmg]?)", re.sub("[,_]", "", size.lower()))):
            raise InputError(f"--size is {size!r}. Give a number of n-grams, such as 500k or 2M.")
        ngrams = round(float(match[1]) * 1000 ** " kmg".index(match[2] or " "))
    check_model_output(output, [model])
    pruned = open_model(model, threads).prune(threshold=threshold, size=ngrams, threads=threads)
    save(pruned, output, threads, json)


@command(app, "firth lm filter wiki.lm crawl.jsonl.gz --max 500 -o clean.jsonl.gz")
def filter_(
    model: Model,
    files: Annotated[
        list[str] | None, Argument(metavar="FILE", help="Text or JSON Lines, a document a line.")
    ] = None,
    output: Annotated[str, Option("--output", "-o", metavar="FILE")] = STANDARD_STREAM,
    most: Annotated[float | None, Option("--max", help="Keep perplexities up to this.")] = None,
    least: Annotated[float | None, Option("--min", help="Keep perplexities from this up.")] = None,
    field: Annotated[
        str | None,
        Option(
            "--column",
            "--field",
            metavar="NAME",
            help="The JSON field. [default: text or raw_content]",
        ),
    ] = None,
    format: Annotated[str | None, Option(metavar="jsonl|text", help="[default: detected]")] = None,
    sentencepiece: Annotated[
        str | None, Option(metavar="FILE", help="First cut the text with this SentencePiece model.")
    ] = None,
    scheduler: Scheduler = None,
    encoding: Encoding = None,
    threads: Threads = None,
) -> None:
    """Give each document its perplexity, or keep those within limits."""
    from firth.lm.filtering import filter_documents

    check_output(output, [model])
    result = filter_documents(
        open_model(model, threads),
        files or STANDARD_STREAM,
        output,
        most=most,
        least=least,
        field=field,
        format=format,
        sentencepiece=sentencepiece,
        scheduler=scheduler,
        encoding=encoding,
        threads=threads,
    )
    print(f"Kept {result.kept:,} of {result.documents:,} documents.", file=sys.stderr)
