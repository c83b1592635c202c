"""KenLM's programs under their own names and flags, which argparse reads as KenLM does."""

import argparse
import os
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, NoReturn

import typer

from firth._core.errors import FirthError, InputError, one_of, whole_number
from firth._core.files import STANDARD_STREAM, check_output, label, writing

_SYMBOLS = re.compile(rb"(?<![^ \t\r\0\n])(?:</?s>|<unk>)(?![^ \t\r\0\n])")


class _Parser(argparse.ArgumentParser):
    def __init__(self, program: Callable[..., None], example: str) -> None:
        name = "firth " + program.__name__.rstrip("_")
        layout = partial(argparse.HelpFormatter, width=98)
        super().__init__(
            name,
            description=program.__doc__,
            epilog=f"Example: {name} {example}",
            formatter_class=layout,
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _stream(path: str) -> str:
    return STANDARD_STREAM if path in ("/dev/stdin", "/dev/stdout") else path


def lmplz(arguments: list[str]) -> None:
    """Train a modified Kneser-Ney model from standard input to ARPA, with lmplz's flags."""
    add = (parser := _Parser(lmplz, "-o 5 --prune 0 0 1 < text > model.arpa")).add_argument
    add("-o", "--order", type=int, required=True, metavar="N")
    add("--text", default=STANDARD_STREAM, metavar="FILE")
    add("--arpa", default=STANDARD_STREAM, metavar="FILE")
    add("-S", "--memory", default="80%", metavar="SIZE", help="a bare number is in K")
    add("-T", "--temp_prefix", metavar="FOLDER")
    add("--prune", nargs="+", type=int, metavar="N")
    add(
        "--discount_fallback",
        nargs="*",
        type=float,
        metavar="D",
        help="always on; default 0.5 1 1.5",
    )
    add("--limit_vocab_file", metavar="FILE")
    add("--skip_symbols", action="store_true")
    add("--vocab_pad", type=int, default=0, metavar="N")
    add("--interpolate_unigrams", nargs="?", default="1", const="1", metavar="0|1")
    add("--verbose_header", action="store_true")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    for flag in "--vocab_estimate", "--minimum_block", "--sort_block", "--block_count":
        add(flag, metavar="N", help="ignored")
    add("stray", nargs="*", help=argparse.SUPPRESS)
    for flag in {"--intermediate", "--renumber", "--collapse_values"}.intersection(arguments):
        raise InputError(
            f"{flag} serves KenLM's own tools, and firth lacks it. To interpolate, use `firth lm "
            "mix`."
        )
    given = parser.parse_intermixed_args(list(filter(None, arguments)))

    from firth._core.memory import bytes_in
    from firth.lm.estimators import DEFAULT, ESTIMATORS, FALLBACK, Discount, modified_kneser_ney
    from firth.lm.model import LanguageModel
    from firth.lm.spilling.choice import LEAST_MEMORY, Resources
    from firth.lm.training import Recipe
    from firth.text.reading import Files
    from firth.text.sources import read_words
    from firth.text.tokenizer import Tokenizer

    amounts = given.discount_fallback or FALLBACK
    if len(amounts) > 3:
        raise InputError(
            "--discount_fallback takes up to three discounts, for the counts 1, 2 and 3 or more."
        )
    fallback = Discount([*amounts, *amounts[-1:] * 2][:3]).subtract
    estimator = replace(
        ESTIMATORS[DEFAULT], discount=partial(modified_kneser_ney, fallback=fallback)
    )
    interpolate = one_of(
        "--interpolate_unigrams", given.interpolate_unigrams.lower(), ("0", "1", "false", "true")
    ) in ("1", "true")
    if given.vocab_pad and not interpolate:
        raise InputError(
            "--vocab_pad needs the unigrams to be interpolated. Drop one of the two flags."
        )
    allowed = read_words(given.limit_vocab_file, raw=True) if given.limit_vocab_file else None
    recipe = Recipe.of(given.order, smoothing=estimator, prune=given.prune)
    recipe = replace(
        recipe,
        allowed=allowed,
        pad=whole_number("--vocab_pad", given.vocab_pad, 0),
        interpolate_unigrams=interpolate,
    )
    spill = given.temp_prefix and (
        given.temp_prefix
        if os.path.isdir(given.temp_prefix) or "://" in given.temp_prefix
        else os.path.dirname(given.temp_prefix) or "."
    )
    memory = None if given.memory == "80%" else max(bytes_in(given.memory, "k"), LEAST_MEMORY)
    text = Files(
        _stream(given.text),
        Tokenizer(pretokenized=True),
        edit=_without_symbols if given.skip_symbols else None,
    )
    check_output(output := _stream(given.arpa), filter(None, [given.limit_vocab_file]))
    head = ""
    if given.verbose_header:
        head = (
            f"# Input file: {label(text.paths[0])}\n"
            "# Token count: {tokens}\n# Smoothing: Modified Kneser-Ney\n"
        )
    model = LanguageModel.by_recipe(
        text, recipe, Resources(memory, spill, given.scheduler), output, head
    )
    print("Statistics:", file=sys.stderr)
    for n, size, discounts, _ in model.info().orders:
        named = zip(("D1", "D2", "D3+"), discounts or (0, 0, 0), strict=True)
        print(n, size, *(f"{name}={amount:g}" for name, amount in named), file=sys.stderr)


def _without_symbols(piece: bytes) -> bytes:
    return _SYMBOLS.sub(b"", piece) if b"s>" in piece or b"<unk>" in piece else piece


def build_binary(arguments: list[str]) -> None:
    """Write a binary that KenLM loads, from ARPA or any other model, with build_binary's flags."""
    add = (
        parser := _Parser(build_binary, "-q 8 -b 8 -a 22 trie model.arpa model.binary")
    ).add_argument
    add("files", nargs="+", metavar="[probing|trie] IN [OUT]", help="with no OUT, print the sizes")
    add("-q", type=int, metavar="BITS", help="quantise a trie's probabilities")
    add("-b", type=int, metavar="BITS", help="and its back-offs; default as -q")
    add("-a", type=int, metavar="BITS", help="move up to so many pointer bits to a table")
    add("-p", type=float, default=1.5, metavar="X", help="buckets for each entry, in probing")
    add("-v", action="store_true", help="leave the words out")
    add("-u", type=float, default=-100.0, metavar="LOG10", help="the score of a missing <unk>")
    add("-s", action="store_true", help="allow <s> and </s> to be missing")
    add("-i", action="store_true", help="always on: a positive log probability becomes 0")
    for flag in "-T", "-S", "-w", "-t", "-m":
        add(flag, metavar="X", help="ignored")
    if "-r" in arguments:
        raise InputError("-r adds rest costs, which firth reads and does not write. Drop it.")
    try:
        _build(parser.parse_intermixed_args(arguments))
    except FirthError as error:
        print(f"firth: error: {error}\nERROR", file=sys.stderr)
        raise SystemExit(1) from None


def _build(given: argparse.Namespace) -> None:
    from firth.kenlm.opening import as_binary, open_listed
    from firth.lm.arpa_reader import Leniency
    from firth.lm.packed.layout import PROBING, TRIE, Shape

    files = list(map(_stream, given.files))
    named = len(files) > 2 or files[0] in ("probing", "trie")
    trie = named and one_of("The type", files.pop(0), ("probing", "trie")) == "trie"
    if not 1 <= len(files) <= 2:
        raise InputError("Give a type, an input and an output.")
    if given.b is not None and given.q is None:
        raise InputError("-b needs -q too. Add it.")
    if given.q is not None and not trie and len(files) == 2:
        raise InputError("Only a trie can be quantised. Write trie before the input.")
    if not 1 < given.p < 1000:
        raise InputError(f"-p is {given.p}. Use a number above 1, such as 1.5.")
    plain = Shape(
        PROBING,
        (),
        given.p,
        pointer_bits=min(whole_number("-a", 22 if given.a is None else given.a, 0), 255),
        strings=not given.v,
    )
    first = 8 if given.q is None else given.q
    bits = (
        whole_number("-q", first, 1, 25),
        whole_number("-b", first if given.b is None else given.b, 2, 25),
    )
    shapes = {
        "probing": plain,
        "trie": replace(plain, kind=TRIE),
        "trie -q": replace(plain, kind=TRIE + 1, bits=bits),
    }
    shapes |= {
        "trie -a": replace(plain, kind=TRIE + 2),
        "trie -q -a": replace(plain, kind=TRIE + 3, bits=bits),
    }
    check_output(files[-1] if files[1:] else STANDARD_STREAM, files[:1])
    model, listed = open_listed(files[0], Leniency(given.u, given.s))
    if not files[1:]:
        for name, shape in shapes.items():
            print(
                f"{name:11}{replace(shape, counts=tuple(model.table.sizes)).sections()[1]:>15,} "
                "bytes"
            )
        return
    name = (
        "trie" + " -q" * (given.q is not None) + " -a" * (given.a is not None)
        if trie
        else "probing"
    )
    data = as_binary(model, shapes[name], listed).data
    with writing(files[1], compress=False) as file:
        file.write(data.data)
    print("SUCCESS", file=sys.stderr)


def query(arguments: list[str]) -> None:
    """Score standard input, with the flags and the output of KenLM's query."""
    add = (parser := _Parser(query, "-v summary model.binary < text")).add_argument
    add("model")
    add("-n", action="store_true", help="no <s> or </s>")
    add("-b", action="store_true", help="answer each line at once")
    add("-v", action="append", choices=["word", "sentence", "summary", "0", "1", "2"])
    add("-l", choices=["lazy", "populate", "read", "parallel"], help="ignored")
    given = parser.parse_intermixed_args(arguments)

    from firth._core.files import read_blocks, whole_lines
    from firth.kenlm.opening import open_binary
    from firth.kenlm.query import report

    names = ["summary", "sentence", "word"]
    levels = {
        name for v in given.v or "2" for name in (names[: int(v) + 1] if v.isdigit() else [v])
    }
    binary, at_once = open_binary(given.model)[0], given.b or sys.stdin.isatty()
    parts = whole_lines(
        sys.stdin.buffer if at_once else read_blocks(STANDARD_STREAM, 1 << 18), "standard input"
    )
    for text in report(binary, parts, not given.n, levels, 1 if at_once else None):
        sys.stdout.buffer.write(text)
        if at_once:
            sys.stdout.buffer.flush()


def filter_(arguments: list[str]) -> None:
    """Keep the n-grams whose words are all in a vocabulary, as KenLM's `filter single` does."""
    parser = _Parser(filter_, "single model:model.arpa small.arpa < words.txt")
    parser.add_argument(
        "words",
        nargs="+",
        metavar="single model:IN|vocab:WORDS OUT",
        help="the other input is standard input",
    )
    words: list[str] = parser.parse_args(arguments).words
    *modes, source, output = ["", *words]
    if {mode for mode in modes if not mode.startswith(("threads:", "batch_size:"))} - {
        "",
        "arpa",
    } != {"single"}:
        raise InputError(
            "Only the mode single is supported: firth filter single model:IN OUT < WORDS"
        )

    from firth.cli.common import open_model
    from firth.lm.arpa_writer import write_arpa
    from firth.text.sources import read_words

    kind, _, path = (
        source.partition(":") if source.startswith(("model:", "vocab:")) else ("model", "", source)
    )
    files = (path, STANDARD_STREAM) if kind == "model" else (STANDARD_STREAM, path)
    check_output(output := _stream(output), files)
    model = open_model(files[0])
    tags = [word for word in model.vocabulary if word.startswith("<") and word.endswith(">")]
    model = model.restricted([*read_words(files[1], raw=True), *tags])
    write_arpa(output, model.lexicon, model.table, None)


def kenlm_shim(remove: Annotated[bool, typer.Option("--remove", help="Undo it.")] = False) -> None:
    """Make `import kenlm` give firth.kenlm, in this Python environment."""
    from firth.kenlm import shim

    print(f"Removed {shim.remove()}." if remove else f"Wrote {shim.add()}.", file=sys.stderr)


PROGRAMS = {
    program.__name__.rstrip("_"): program for program in (lmplz, build_binary, query, filter_)
}
