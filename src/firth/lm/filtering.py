"""Scoring or selecting a stream of documents by perplexity."""

import json
import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any

import numpy as np
import orjson

from firth._core.arrays import Floats
from firth._core.cluster import Workers
from firth._core.errors import InputError, one_of
from firth._core.files import STANDARD_STREAM, PathLike, check_output, label, plain_suffix, writing
from firth._core.results import Record
from firth.lm.evaluation import Unknown, total
from firth.lm.model import LanguageModel
from firth.text.sources import find_files, read_lines
from firth.text.vocabulary import decode

FIELD = "perplexity"

Pieces = Callable[[list[str]], list[str]]


@dataclass(frozen=True, repr=False)
class Filtered(Record):
    """How many documents were read and how many written."""

    documents: int
    kept: int


class _LineError(Exception):
    """Raised with a line's number within a part, and what is wrong with it."""


def filter_documents(
    model: LanguageModel,
    paths: PathLike | Iterable[PathLike],
    output: PathLike = STANDARD_STREAM,
    *,
    most: float | None = None,
    least: float | None = None,
    field: str | None = None,
    format: str | None = None,
    sentencepiece: PathLike | None = None,
    scheduler: str | None = None,
    encoding: str | None = None,
    threads: int | None = None,
) -> Filtered:
    """Copy documents, a line each, with their perplexity; or only those from `least` to `most`.

    format: "jsonl" or "text"; by default told from each file's name and first line.
    field: where a JSON object has its text; by default "text", else "raw_content".
    sentencepiece: a model that cuts the text into the pieces that `model` was trained on.
    scheduler: the address of a Dask cluster, whose workers can reach the model's file.
    """
    files = [source.path for source in find_files(paths)]
    check_output(output, [*files, *filter(None, [model.path, sentencepiece])])
    if format is not None:
        one_of("format", format, ("jsonl", "text"))
    limits = -math.inf if least is None else least, math.inf if most is None else most
    if not limits[0] <= limits[1]:
        raise InputError(f"No perplexity is from {least} to {most}. Swap the limits.")
    pieces = _sentencepiece(sentencepiece, model) if sentencepiece else None
    job = _Job(model, pieces, field, None if least is None and most is None else limits)
    documents, kept, unknown = 0, 0, Unknown()
    threads = 1 if model.tokenizer.custom else threads
    with Workers.at(scheduler, threads) as workers, writing(output) as out:
        for path in files:
            is_json, parts = _open(path, format, encoding, model)
            line, task = 1, job.json_lines if is_json else job.text
            try:
                for data, lines, read, written, more in workers.map("Filtering", task, parts):
                    out.write(data)
                    line, documents, kept = line + lines, documents + read, kept + written
                    unknown = unknown.plus(more)
            except _LineError as error:
                raise InputError(
                    f"{label(path)}, line {line + error.args[0]:,}: {error.args[1]}"
                ) from None
    unknown.report(model.lexicon)
    return Filtered(documents, kept)


def _open(
    path: str, format: str | None, encoding: str | None, model: LanguageModel
) -> tuple[bool, Iterator[bytes]]:
    named = format == "jsonl" or (
        not format and plain_suffix(path) in (".jsonl", ".ndjson", ".json")
    )
    parts = read_lines(path, encoding, raw=named or model.tokenizer.pretokenized)
    first = next(parts, b"")
    sniffed = not format and first.lstrip()[:80].replace(b" ", b"").startswith(b'{"')
    return named or sniffed, chain([first], parts)


@dataclass(frozen=True)
class _Job:
    """Each method takes whole lines, and returns the output, three counts and the unknown words."""

    model: LanguageModel
    pieces: Pieces | None
    field: str | None
    limits: tuple[float, float] | None

    def text(self, part: bytes) -> tuple[bytes, int, int, int, Unknown]:
        every = part.split(b"\n")[:-1]
        lines = list(filter(bytes.strip, every))
        values, unknown = self._perplexities(list(map(decode, lines)))
        if self.limits:
            lines = list(compress(lines, self._passing(values)))
        else:
            lines = [b"%.6g\t%b" % pair for pair in zip(values.tolist(), lines, strict=True)]
        return b"\n".join([*lines, b""]), len(every), len(values), len(lines), unknown

    def json_lines(self, part: bytes) -> tuple[bytes, int, int, int, Unknown]:
        every = part.split(b"\n")[:-1]
        lines = list(filter(None, map(bytes.strip, every)))
        try:
            name = self.field or (
                "text" if not lines or "text" in orjson.loads(lines[0]) else "raw_content"
            )
            texts = [document[name] for document in map(orjson.loads, lines)]
            if set(map(type, texts)) - {str}:
                raise TypeError
        except (ValueError, KeyError, TypeError):  # look again, slowly, to say what and where
            texts = [self._text_of(line, at) for at, line in enumerate(every) if line.strip()]
        values, unknown = self._perplexities(texts)
        numbers = orjson.dumps(values.round(3), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")
        pairs: Iterable[tuple[bytes, bytes]] = zip(lines, numbers, strict=False)
        if self.limits:
            pairs = compress(pairs, self._passing(values))
        if b'"perplexity"' in part:
            lines = [_with_field(line, number) for line, number in pairs]
        else:  # the rest of the line stays as it is, byte for byte
            lines = [b'%b, "perplexity": %b}' % (line[:-1], number) for line, number in pairs]
        return b"\n".join([*lines, b""]), len(every), len(values), len(lines), unknown

    def _text_of(self, line: bytes, at: int) -> str:
        try:
            document = json.loads(line.decode())
        except UnicodeError:
            raise _LineError(at, "this is not UTF-8. Name the encoding with --encoding.") from None
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply")
            raise _LineError(
                at, f"this is not JSON ({cause}). Put one object on each line."
            ) from None
        if not isinstance(document, dict):
            raise _LineError(at, "this is not a JSON object. Put one object on each line.")
        name = self.field or (
            "raw_content" if "raw_content" in document and "text" not in document else "text"
        )
        if not isinstance(text := document.get(name), str):
            fields = ", ".join(map(repr, list(document)[:8]))
            raise _LineError(
                at,
                f"no string under {name!r} (its fields: {fields}). Mend it, or use --field.",
            )
        return text

    def _perplexities(self, texts: list[str]) -> tuple[Floats, Unknown]:
        if not texts:
            return np.zeros(0), Unknown()
        lexicon = self.model.lexicon
        text = lexicon.encode(self.pieces(texts) if self.pieces else texts, documents=True)
        totals = total(self.model.scorer, text, lexicon.markers)
        with np.errstate(over="ignore", invalid="ignore"):
            return 10 ** (-totals.scores / totals.tokens), totals.unknown

    def _passing(self, values: Floats) -> Any:
        assert self.limits
        return ((self.limits[0] <= values) & (values <= self.limits[1])).tolist()


def _with_field(line: bytes, number: bytes) -> bytes:
    document = json.loads(line) | {FIELD: json.loads(number)}
    return json.dumps(document, ensure_ascii=False).encode("utf-8", "backslashreplace")


def _sentencepiece(path: PathLike, model: LanguageModel) -> Pieces:
    try:
        from sentencepiece import SentencePieceProcessor
    except ImportError:
        raise InputError("SentencePiece is not installed. Run: pip install sentencepiece") from None
    if not model.tokenizer.pretokenized:
        raise InputError("This model splits text itself. Train on the pieces with --pretokenized.")
    try:
        processor = SentencePieceProcessor(model_file=os.fspath(path))
    except (OSError, RuntimeError):
        raise InputError(
            f"{path} is missing or is not a SentencePiece model. Check the path."
        ) from None

    def pieces(texts: list[str]) -> list[str]:
        documents = [text.encode("utf-8", "replace").decode().split("\n") for text in texts]
        lines = map(
            " ".join, processor.encode(list(chain(*documents)), out_type=str, num_threads=1)
        )
        return ["\n".join([next(lines) for _ in document]) for document in documents]

    return pieces
