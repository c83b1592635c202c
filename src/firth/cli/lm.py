"""`firth lm`: training, scoring and inspecting language models."""

import sys
from collections import deque
from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Option

from firth._core.errors import InputError, warn
from firth._core.files import STANDARD_STREAM, check_output
from firth.cli.common import (
    Column,
    Compact,
    Encoding,
    Json,
    KeepCase,
    KeepGutenberg,
    Lines,
    Model,
    Output,
    Plain,
    Pretokenized,
    Scheduler,
    Seed,
    Texts,
    Threads,
    Unit,
    command,
    group,
    numbers,
    open_model,
    read_for,
    show,
    show_each,
)
from firth.lm.estimators import DEFAULT, ESTIMATORS

app = group("N-gram language models.", "firth lm train novels/ -o novels.lm")


@command(app, "firth lm train novels/ -o novels.lm --order 5")
def train(
    corpus: Texts,
    output: Output,
    order: Annotated[
        int | None, Option(metavar="N", help="The longest n-grams, from 1 to 20. [default: 5]")
    ] = None,
    smoothing: Annotated[str, Option(metavar="NAME", help=", ".join(ESTIMATORS) + ".")] = DEFAULT,
    k: Annotated[float | None, Option("--k", help="What add-k adds. [default: 1]")] = None,
    discount: Annotated[
        float | None,
        Option(help="What absolute (0.75) or kneser-ney (estimated) takes from each count."),
    ] = None,
    alpha: Annotated[float | None, Option(help="Stupid back-off's weight. [default: 0.4]")] = None,
    prune: Annotated[
        str, Option(metavar="N...", help="For each order, drop n-grams seen this often or less.")
    ] = "",
    vocabulary: Annotated[
        str | None, Option(metavar="FILE", help="Know just these words; others count as <unk>.")
    ] = None,
    max_vocabulary: Annotated[
        int | None, Option(metavar="N", help="Know only the N commonest words.")
    ] = None,
    min_count: Annotated[int, Option(metavar="N", help="Rarer words count as <unk>.")] = 1,
    markers: Annotated[bool, Option(help="Put <s> and </s> around each sentence.")] = True,
    nltk: Annotated[
        bool, Option("--nltk", help="Follow nltk.lm's padding, vocabulary and base-2 logs.")
    ] = False,
    weighted: Annotated[
        bool, Option("--weighted", help="Each line is a text and how often it occurs.")
    ] = False,
    counts: Annotated[
        bool, Option("--counts", help="Each line is an n-gram and its count.")
    ] = False,
    unit: Unit = "word",
    pretokenized: Pretokenized = False,
    keep_case: KeepCase = False,
    lines: Lines = False,
    keep_gutenberg: KeepGutenberg = False,
    column: Column = None,
    plain: Plain = False,
    compact: Compact = False,
    memory: Annotated[
        str | None,
        Option(metavar="SIZE", help="A budget, such as 4G. [default: 80% of the machine's]"),
    ] = None,
    spill: Annotated[
        str | None,
        Option(metavar="FOLDER", help="For what memory cannot hold. [default: the output's]"),
    ] = None,
    scheduler: Scheduler = None,
    encoding: Encoding = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Train a model on text."""
    from firth.lm.arpa_writer import check_rule
    from firth.lm.model import LanguageModel
    from firth.lm.outputs import check_model_output
    from firth.lm.spilling.choice import Resources
    from firth.lm.training import Options, Recipe
    from firth.text.reading import Files
    from firth.text.sources import read_words
    from firth.text.tokenizer import Tokenizer

    options = Options(
        smoothing=smoothing,
        k=k,
        discount=discount,
        alpha=alpha,
        prune=numbers("--prune", prune, int),
        vocabulary=read_words(vocabulary, encoding, raw=pretokenized) if vocabulary else None,
        max_vocabulary=max_vocabulary,
        min_count=min_count,
        markers=markers,
        nltk=nltk,
    )
    tokenizer = Tokenizer(unit=unit, pretokenized=pretokenized, keep_case=keep_case, lines=lines)
    if order is None and output.isdigit():
        warn(
            f"-o names the output here, so the file is called {output}. For the order, use --order."
        )
    given_order, order = order, 5 if order is None else order
    recipe = Recipe.of(order, **options)
    rule = recipe.estimator.rule
    check_model_output(output, [*corpus, *filter(None, [vocabulary])], rule, order)
    if counts:
        if weighted or unit != "word":
            raise InputError("--counts takes its n-grams as they are. Drop --weighted and --unit.")
        lm = LanguageModel.from_counts(
            corpus, given_order, encoding=encoding, threads=threads, **options
        )
        return save(lm.compact(threads=threads) if compact else lm, output, threads, json)
    text = Files(
        corpus,
        tokenizer,
        encoding=encoding,
        keep_gutenberg=keep_gutenberg,
        weighted=weighted,
        column=column,
        plain=plain,
    ).without_model(output)
    resources = Resources(memory, spill, scheduler, threads)
    if not compact:
        return announce(LanguageModel.by_recipe(text, recipe, resources, output), output, json)
    check_output(output, text.paths)
    check_rule(rule, order)
    lm = LanguageModel.by_recipe(text, recipe, resources, None)
    save(lm.compact(threads=threads), output, threads, json)


def save(model: Any, output: str, threads: int | None, json: bool) -> None:
    """Write a model and say what it holds."""
    model.save(output, threads=threads)
    announce(model, output, json)


def announce(model: Any, output: str, json: bool) -> None:
    if output == STANDARD_STREAM:
        return
    if json:
        show(model.info(), json)
    else:
        sizes = " / ".join(f"{size:,}" for size in model.scorer.sizes)
        print(f"Wrote {output}: order {model.order}, with {sizes} n-grams.", file=sys.stderr)


@command(app, "firth lm perplexity novels.lm held-out.txt")
def perplexity(
    model: Model,
    text: Annotated[list[str], Argument(metavar="TEXT", help="Files, folders, or -.")],
    column: Column = None,
    plain: Plain = False,
    encoding: Encoding = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Measure how well a model predicts a text. Lower is better."""
    lm = open_model(model, threads)
    show(lm.evaluate(read_for(lm, text, encoding, threads, column, plain), threads=threads), json)


@command(app, "echo 'I saw a van.' | firth lm score novels.lm -")
def score(
    model: Model,
    text: Annotated[str, Argument(metavar="TEXT", help="A file, or -.")] = STANDARD_STREAM,
    sentences: Annotated[
        bool, Option("--sentences", help="Score each sentence of wrapped prose, not each line.")
    ] = False,
    words: Annotated[bool, Option("--words", help="Give each token's score too.")] = False,
    bos: Annotated[bool, Option(help="Start from <s>.")] = True,
    eos: Annotated[bool, Option(help="Score </s>.")] = True,
    encoding: Encoding = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Print each line's log10 probability (log2 for an --nltk model), a tab, and the line."""
    from firth.text.sources import text_lines

    lm = open_model(model, threads)
    waiting: deque[Any] = deque()

    def items() -> Iterator[Any]:
        raw = lm.tokenizer.pretokenized
        for item in (
            read_for(lm, [text], encoding, threads)
            if sentences
            else text_lines(text, encoding, raw=raw)
        ):
            waiting.append(item)
            yield item

    def rows() -> Iterator[dict[str, Any]]:
        for scores in lm.score_batches(items(), bos=bos, eos=eos, threads=threads):
            for value in scores.tolist():
                item = waiting.popleft()
                row = {"score": value, "text": " ".join(item) if sentences else item}
                yield row | {"words": lm.word_scores(item, bos=bos, eos=eos)} if words else row

    if json:
        show_each(rows())
    elif words:
        for row in rows():
            print(
                f"{row['score']:.6f}", *(f"{w.word} {w.score:.6f}" for w in row["words"]), sep="\t"
            )
    else:
        sys.stdout.writelines(f"{row['score']:.6f}\t{row['text']}\n" for row in rows())


@command(app, "firth lm predict novels.lm 'the teacher drinks'")
def predict(
    model: Model,
    context: Annotated[
        list[str] | None, Argument(metavar="CONTEXT", help="The words so far.")
    ] = None,
    top: Annotated[int, Option("--top", "-k", metavar="N", help="How many to list.")] = 10,
    prefix: Annotated[str, Option(metavar="LETTERS", help="Only words that start so.")] = "",
    start: Annotated[bool, Option("--start", help="The context starts a sentence.")] = False,
    json: Json = False,
) -> None:
    """List the likeliest next words."""
    show(open_model(model).predict(" ".join(context or ()), top, prefix=prefix, start=start), json)


@command(app, "firth lm generate novels.lm 'It was' -n 3 --seed 1")
def generate(
    model: Model,
    prompt: Annotated[
        list[str] | None, Argument(metavar="PROMPT", help="How each sentence starts.")
    ] = None,
    count: Annotated[int, Option("--count", "-n", metavar="N", help="How many sentences.")] = 1,
    temperature: Annotated[float, Option(help="Below 1 is safer, above wilder; 0 is greedy.")] = 1,
    top_k: Annotated[int | None, Option(metavar="N", help="Choose among the N best words.")] = None,
    top_p: Annotated[
        float, Option(help="Choose among the best words that make up this share.")
    ] = 1,
    max_tokens: Annotated[int, Option(metavar="N", help="End a sentence after so many.")] = 200,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Write new sentences."""
    how = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "max_tokens": max_tokens}
    written = open_model(model).generate_many(count, " ".join(prompt or ()), seed=seed, **how)
    show(written if json else "\n".join(written), json)


@command(app, "firth lm info novels.lm")
def info(model: Model, json: Json = False) -> None:
    """Show what a model holds and how it was made."""
    show(open_model(model).info(), json)


@command(app, "firth lm convert model.arpa.gz model.lm")
def convert(
    source: Annotated[str, Argument(metavar="IN", help="A firth model, ARPA or a KenLM binary.")],
    target: Annotated[
        str, Argument(metavar="OUT", help="A name ending in .arpa[.gz] writes ARPA.")
    ],
    compact: Compact = False,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Convert ARPA, a KenLM binary or a firth model to ARPA or to firth's format."""
    from firth.lm.outputs import check_model_output

    check_model_output(target, [source])
    model = open_model(source, threads)
    save(model.compact(threads=threads) if compact else model.unpacked(), target, threads, json)
