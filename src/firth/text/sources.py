"""Finding the files that paths, folders and patterns name, and cutting their text into pieces."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from firth._core.arrays import Offsets
from firth._core.errors import FirthError, InputError, MissingFileError, NotTextError
from firth._core.files import (
    LONGEST_LINE,
    STANDARD_STREAM,
    PathLike,
    file_error,
    file_system,
    is_remote,
    label,
    plain_suffix,
    read_blocks,
    whole_lines,
)
from firth._core.modelfile import looks_like_model
from firth.text.counted import counted_lines
from firth.text.decoding import check_encoding, decoded, undecoded
from firth.text.gutenberg import unwrap, unwrapped
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import decode, encode

PIECE = 1 << 20  # about this much text is one task for a thread

_VECTORS = re.compile(
    rb"\d+ \d+\n\S+ (?:(?:-?\d+(?:\.\d+)?[ \n]){8}|[^\0]{0,4000}\0)"
)  # word2vec's
_ARPA = re.compile(rb"(?:#[^\n]*\n|\s)*\\data\\\s+ngram\s")
# Places to cut prose, best first: a blank line, a line that ends a sentence, the end of a
# sentence inside a line (after a word too long to be an abbreviation), any line end, any space.
_CUTS = [
    re.compile(rf"(?s:.*)(?:{pattern})")
    for pattern in (
        r"\n[ \t]*\n",
        r"(?:\w{7}\.| \.|[!?。！？।])\n(?=\w)",
        r"\w{7}\. (?=[A-ZА-Я])|[。！？।](?=\s?\w)",
        r"\n",
        r"\w{7}\. (?=\w)| \. (?=\w)",
    )
]


class Source(NamedTuple):
    """A file to read; its name in the corpus; and whether a folder or a pattern led to it."""

    path: str
    name: str
    found: bool


class ModelAsTextError(NotTextError):
    """A model where text was expected."""


def find_files(paths: PathLike | Iterable[PathLike | Source]) -> list[Source]:
    """Every file that the paths, folders and patterns name, in a fixed order."""
    sources: list[Source] = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if isinstance(given, Source):
            sources.append(given)
            continue
        if not isinstance(given, str | os.PathLike):
            raise InputError(
                f"Expected a path, and got {type(given).__name__}. Give texts to "
                "Corpus.from_texts and lists of tokens to Corpus.from_sentences."
            )
        path = os.fspath(given)
        if is_remote(path):
            sources += _remote_files(path)
            continue
        if not os.path.exists(path):
            path = os.path.expanduser(path)
        if os.path.isdir(path):
            found = list(_walk(path))
            if not found:
                raise InputError(f"The folder {path} has no files. Name one that holds text.")
            sources += found
        elif path == STANDARD_STREAM or os.path.exists(path):
            sources.append(Source(path, os.path.basename(label(path)), False))
        elif matches := sorted(glob.glob(path, recursive=True)) if "\0" not in path else []:
            files = (_walk(m) if os.path.isdir(m) else [Source(m, m, True)] for m in matches)
            sources += {file.path: file for file in chain.from_iterable(files)}.values()
        else:
            shown = path if len(path) < 200 else path[:60] + "..."
            cure = " If that is the text itself, put it in a list." if " " in path else ""
            raise MissingFileError(f"There is no file or folder {shown!r}. Check the path.{cure}")
    return sources


def _remote_files(address: str) -> list[Source]:
    system, path = file_system(address)
    try:
        if system.isfile(path):
            return [Source(address, path.rpartition("/")[2], False)]
        found = [file for match in sorted(system.glob(path)) for file in sorted(system.find(match))]
    except OSError as error:
        raise file_error("read", address, error) from None
    if not (found := [file for file in found if not is_hidden(file.rpartition("/")[2])]):
        raise MissingFileError(f"There is no file at {address}. Check the address.")
    return [Source(system.unstrip_protocol(file), file, True) for file in found]


def is_hidden(name: str) -> bool:
    """Whether a file or folder is one that a system or a program keeps for itself."""
    own = name.startswith((".", "~$", "__MACOSX", "__pycache__"))
    return own or name.lower() in ("thumbs.db", "desktop.ini")


def _walk(folder: str) -> Iterator[Source]:
    def fail(error: OSError) -> None:
        raise file_error("read", error.filename, error) from None

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in sorted(folders)
            if not is_hidden(name) and os.path.realpath(os.path.join(parent, name)) not in seen
        ]
        for name in sorted(files):
            path = os.path.join(parent, name)
            if not is_hidden(name) and os.path.isfile(path):
                yield Source(path, os.path.relpath(path, folder).replace(os.sep, "/"), True)


def text_blocks(path: PathLike) -> Iterator[bytes]:
    """The bytes of a file that should hold text, not a model."""
    blocks = read_blocks(path, PIECE)
    first = next(blocks, b"")
    exported = _ARPA.match(first, 0, 4096) or _VECTORS.match(first, 0, 8192)
    if looks_like_model(first) or exported or plain_suffix(path) in (".arpa", ".vec"):
        raise ModelAsTextError(
            f"{label(path)} is a model, not text. Check the order of the arguments."
        )
    return chain([first] if first else [], blocks)


def is_model(path: PathLike) -> bool:
    try:
        text_blocks(path)
    except FirthError as error:
        return isinstance(error, ModelAsTextError)
    return False


def read_lines(
    path: PathLike, encoding: str | None = None, *, raw: bool = False
) -> Iterator[bytes]:
    """Runs of whole lines, in UTF-8 with LF line ends, or if `raw` with the bytes as they are."""
    return _lines(text_blocks(path), label(path), encoding and check_encoding(encoding), raw)


def text_lines(path: PathLike, encoding: str | None = None, *, raw: bool = False) -> Iterator[str]:
    """Each line of a file, without its line end."""
    for part in read_lines(path, encoding, raw=raw):
        yield from decode(part).replace("\r\n", "\n").split("\n")[:-1]


def read_words(path: PathLike, encoding: str | None = None, *, raw: bool = False) -> list[str]:
    """The words of a list, parted by white space."""
    return [decode(word) for part in read_lines(path, encoding, raw=raw) for word in part.split()]


def _lines(blocks: Iterable[bytes], name: str, encoding: str | None, raw: bool) -> Iterator[bytes]:
    if raw and not encoding:
        return whole_lines(undecoded(blocks, name), name)
    return whole_lines(map(encode, decoded(blocks, name, encoding)), name)


def file_pieces(
    blocks: Iterable[bytes], name: str, tokenizer: Tokenizer, encoding: str | None, wrapper: bool
) -> Iterator[bytes]:
    """A file in pieces that can be tokenized apart."""
    if tokenizer.pretokenized:
        return _lines(blocks, name, encoding, raw=True)
    return text_pieces(decoded(blocks, name, encoding), name, tokenizer, wrapper)


def string_pieces(text: str, name: str, tokenizer: Tokenizer, wrapper: bool) -> Iterable[bytes]:
    """`text_pieces` for a text that is at hand."""
    if len(text) <= PIECE:
        return [encode(text if wrapper or tokenizer.pretokenized else unwrap(text))]
    chunks = (text[start : start + PIECE] for start in range(0, len(text), PIECE))
    return text_pieces(chunks, name, tokenizer, wrapper)


def weighted_pieces(
    blocks: Iterable[bytes],
    name: str,
    tokenizer: Tokenizer,
    encoding: str | None,
    weights: list[Offsets],
) -> Iterator[bytes]:
    """The text of each line of a file. The counts that go with them are added to `weights`."""
    for text, counts in counted_lines(_lines(blocks, name, encoding, tokenizer.pretokenized), name):
        weights.append(counts)
        yield from text.split(b"\n")[:-1]


def text_pieces(
    chunks: Iterable[str], name: str, tokenizer: Tokenizer, wrapper: bool
) -> Iterator[bytes]:
    """A text in pieces that can be tokenized apart. Where they end depends on the text alone."""
    if not (wrapper or tokenizer.pretokenized):
        chunks = unwrapped(chunks)
    if tokenizer.lines:
        yield from whole_lines(map(encode, chunks), name)
        return
    held, window = "", PIECE
    for chunk in chunks:
        held, start = held + chunk, 0
        while len(held) - start > window:
            cuts = (
                pattern.match(held, start + window - PIECE // 8, start + window)
                for pattern in _CUTS
            )
            if cut := next(filter(None, cuts), None):
                yield encode(held[start : cut.end()])
                start, window = cut.end(), PIECE
            elif (window := window + PIECE // 8) > LONGEST_LINE // 16:
                raise InputError(
                    f"{name} has 64 MB of text with no sentence end and no line end. "
                    "Break it into lines, or use --pretokenized."
                )
        held = held[start:]
    yield encode(held)
