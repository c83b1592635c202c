"""The files of a corpus as documents in pieces, with a record of what was read and left out."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

from firth._core.arrays import Offsets
from firth._core.errors import FirthError, InputError, warn
from firth._core.files import COMPRESSED, PathLike, is_remote, label
from firth.text.decoding import check_encoding
from firth.text.documents import Extractor, Found
from firth.text.metadata import describe, name_pattern, side_tables
from firth.text.sources import (
    ModelAsTextError,
    Source,
    file_pieces,
    find_files,
    is_model,
    string_pieces,
    weighted_pieces,
)
from firth.text.tables import read_table
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import encode


class Files:
    """Iterate once for each document's pieces, then call `finish`. See `Corpus.read`."""

    def __init__(
        self,
        paths: PathLike | Iterable[PathLike | Source],
        tokenizer: Tokenizer,
        *,
        encoding: str | None = None,
        keep_gutenberg: bool = False,
        weighted: bool = False,
        column: str | None = None,
        pattern: str | None = None,
        metadata: PathLike | None = None,
        plain: bool = False,
        edit: Callable[[bytes], bytes] | None = None,
    ) -> None:
        self.tokenizer, self._wrapper, self._edit = tokenizer, keep_gutenberg, edit
        self.recording = True  # whether each document's name and metadata are kept
        self._encoding = encoding and check_encoding(encoding)
        self._pattern = name_pattern(pattern) if pattern else None
        plain = plain or weighted or (tokenizer.pretokenized and column is None)
        self._extract = Extractor(self._encoding, column, plain)
        sources = find_files(paths)
        beside = self._extract.beside
        if not plain:
            read = partial(read_table, encoding=self._encoding)
            beside |= side_tables(
                [s for s in sources if not is_remote(s.path)], os.path.getsize, read
            )
        if metadata is not None:
            beside[os.fspath(metadata)] = read_table(metadata)
        apart = set(map(os.path.abspath, beside))
        self._sources = [s for s in sources if not apart or os.path.abspath(s.path) not in apart]
        self.weights: list[Offsets] | None = [] if weighted else None
        self._names: list[str] = []
        self._metadata: list[dict[str, Any]] = []
        self._paths: list[str] = []

    @property
    def paths(self) -> list[str]:
        """The files that are to be read."""
        return [source.path for source in self._sources]

    def without_model(self, path: PathLike | None) -> "Files":
        """Forget a model found in a folder, so that a new one may take its place."""
        if path is not None and os.path.isfile(path) and is_model(path):
            target = os.path.realpath(path)
            self._sources = [
                s for s in self._sources if not (s.found and os.path.realpath(s.path) == target)
            ]
        return self

    @property
    def size(self) -> int | None:
        """The bytes of text, where the files' sizes tell."""
        paths = self.paths
        if any(p.endswith((".zip", *COMPRESSED)) or not os.path.isfile(p) for p in paths):
            return None
        return sum(map(os.path.getsize, paths))

    def __iter__(self) -> Iterator[Iterable[bytes]]:
        for source in self._sources:
            try:
                documents = (self._started(found, source) for found in self._extract(source))
                first = list(islice(documents, 1))
            except FirthError as error:
                if not source.found:
                    raise
                if not isinstance(error, ModelAsTextError):
                    self._extract.left_out[source.name] = str(error)
                continue
            self._paths.append(source.path)
            yield from chain(first, documents)

    def _started(self, found: Found, source: Source) -> Iterable[bytes]:
        """A document's pieces, of which the first has been read without fault."""
        content, name, how = found.content, label(source.path), (self.tokenizer, self._encoding)
        if self.weights is not None:
            if isinstance(content, str):
                content, how = [encode(content)], (self.tokenizer, "utf-8")
            pieces: Iterable[bytes] = weighted_pieces(content, name, *how, self.weights)
        elif isinstance(content, str):
            pieces = string_pieces(content, name, self.tokenizer, self._wrapper)
        else:
            pieces = file_pieces(content, name, *how, self._wrapper)
        rest = iter(pieces) if self._edit is None else map(self._edit, pieces)
        first = list(islice(rest, 1))
        if self.recording:
            self._names.append(found.name)
            self._metadata.append(found.metadata)
        return chain(first, rest)

    def finish(self) -> dict[str, Any]:
        """The fields of the corpus that describe its documents. Warns of any that were left out."""
        left_out = self._extract.left_out
        reasons = " ".join(islice(left_out.values(), 5)) + " ..." * (len(left_out) > 5)
        if left_out and not self._names:
            raise InputError(f"Nothing could be read. {reasons}")
        if left_out:
            warn(f"Left out {len(left_out):,} file{'s' * (len(left_out) > 1)}. {reasons}")
        describe(self._names, self._metadata, self._pattern, self._extract.beside)
        return {
            "names": self._names,
            "metadata": self._metadata,
            "paths": self._paths,
            "left_out": left_out,
        }
