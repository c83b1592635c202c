"""From files of any format to documents: names, text and metadata."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

from firth._core import modelfile
from firth._core.errors import FirthError, InputError, NotTextError
from firth._core.files import label, plain_suffix
from firth.text import tables
from firth.text.decoding import decoded
from firth.text.metadata import Rows, side_tables
from firth.text.sources import PIECE, Source, is_hidden, text_blocks
from firth.text.stored import KIND, stored_documents

_MARKUP = (".html", ".htm", ".xhtml", ".md", ".markdown", ".xml", ".tei")
_ZIPPED = (".docx", ".odt", ".epub")
_OLD = {".doc": ".docx", ".rtf": ".docx", ".xls": ".xlsx", ".ods": ".xlsx", ".pages": ".docx"}


class Found(NamedTuple):
    """A document. Its content is text, or the bytes of a plain file still to be read."""

    name: str
    content: str | Iterable[bytes]
    metadata: dict[str, Any]


@dataclass
class Extractor:
    """column: a table's column of text. plain: take markup and tables as the text that they are."""

    encoding: str | None
    column: str | None
    plain: bool
    left_out: dict[str, str] = field(default_factory=dict)
    beside: dict[str, Rows] = field(default_factory=dict)  # tables of metadata, by path

    def __call__(self, source: Source) -> Iterator[Found]:
        """The documents of one file."""
        name = label(source.path)
        if source.path.lower().endswith(".zip") and os.path.isfile(source.path):
            return self._from_archive(source.path, name, source.name + "/" if source.found else "")
        saved = not source.found and modelfile.is_model_file(source.path)
        if saved and (contents := modelfile.read(source.path)).kind == KIND:
            with modelfile.damage_reported(source.path):
                return iter([Found(*document) for document in stored_documents(contents)])
        return self._from_bytes(text_blocks(source.path), name, source.name)

    def _from_archive(self, path: str, shown: str, prefix: str) -> Iterator[Found]:
        from firth.text.containers import open_zip

        with _damage_reported(shown), open_zip(path, shown) as archive:
            members = {m.filename: m for m in archive.infolist() if not m.is_dir()}
            visible = sorted(m for m in members if not any(map(is_hidden, m.split("/"))))
            beside = side_tables(
                [Source(member, member, not self.plain) for member in visible],
                lambda member: members[member].file_size,
                lambda member: tables.first_table([archive.read(member)], member, self.encoding),
            )
            self.beside |= {f"{shown}/{member}": rows for member, rows in beside.items()}
            for member in (member for member in visible if member not in beside):
                try:
                    with _damage_reported(f"{shown}/{member}"), archive.open(member) as file:
                        blocks = iter(lambda: file.read(PIECE), b"")
                        for found in self._from_bytes(blocks, f"{shown}/{member}", prefix + member):
                            content = found.content
                            if not isinstance(content, str):  # so that a fault is this member's
                                content = "".join(
                                    decoded(content, f"{shown}/{member}", self.encoding)
                                )
                            yield found._replace(content=content)
                except FirthError as error:
                    self.left_out[prefix + member] = str(error)

    def _from_bytes(self, blocks: Iterable[bytes], shown: str, name: str) -> Iterator[Found]:
        suffix = plain_suffix(name)
        if suffix in _OLD or suffix == ".zip":
            cure = f"Save it as {_OLD[suffix]}" if suffix in _OLD else "Unpack it"
            raise NotTextError(f"{shown} is in a format that firth cannot read here. {cure}.")
        if suffix in tables.SUFFIXES and (not self.plain or suffix.startswith(".xl")):
            with _damage_reported(shown):
                yield from self._from_table(blocks, shown, name, suffix)
        elif suffix in (".pdf", *_ZIPPED) or (suffix in _MARKUP and not self.plain):
            with _damage_reported(shown):
                text, metadata = self._extract(blocks, shown, suffix)
            if suffix in _ZIPPED and not text.strip():
                raise InputError(f"{shown} has no text. If it has images of text, run OCR on them.")
            yield Found(name, text, metadata)
        else:
            yield Found(name, blocks, {})

    def _extract(
        self, blocks: Iterable[bytes], shown: str, suffix: str
    ) -> tuple[str, dict[str, Any]]:
        from firth.text import containers, markup

        most = containers.LARGEST_DOCUMENT * (4 if suffix == ".pdf" else 1)
        data = b"".join(islice(blocks, most // PIECE + 1))
        if len(data) > most:
            raise InputError(
                f"{shown} is over the limit of {most >> 20:,} MiB. Split it, or save it as plain "
                "text."
            )
        if suffix == ".pdf":
            return containers.from_pdf(data, shown)
        if suffix in _ZIPPED:
            readers = containers.from_word, containers.from_open_document, containers.from_epub
            with containers.open_zip(io.BytesIO(data), shown, most) as archive:
                return readers[_ZIPPED.index(suffix)](archive, shown)
        text = "".join(decoded([data], shown, self.encoding))
        if suffix in (".xml", ".tei"):  # the declared encoding is often not the one saved in
            return markup.from_xml(re.sub(r"^\s*<\?xml[^>]*>", "", text).encode(), shown)
        return markup.from_html(text) if "htm" in suffix else markup.from_markdown(text)

    def _from_table(
        self, blocks: Iterable[bytes], shown: str, name: str, suffix: str
    ) -> Iterator[Found]:
        for title, columns, rows in tables.sheets(blocks, shown, suffix, self.encoding):
            head, where = list(islice(rows, 200)), f"{shown}, sheet {title}," if title else shown
            try:
                if self.column is None:
                    column = tables.text_column(columns, [row for _, row in head], where)
                else:
                    column = tables.column_named(self.column, columns, where)
            except InputError as error:
                if not title:
                    raise
                self.left_out[f"{name}:{title}"] = str(error)
                continue
            for number, row in chain(head, rows):
                text = str(row.pop(column, "")).replace("\r\n", "\n")
                about = {key: tables.as_number(value) for key, value in row.items()}
                if title:
                    about["sheet"] = title
                yield Found(":".join(filter(None, [name, title, str(number)])), text, about)


@contextmanager
def _damage_reported(name: str) -> Iterator[None]:
    try:
        yield
    except (FirthError, MemoryError):
        raise
    except Exception as error:  # each parser and decompressor has exception types of its own
        locked = "encrypted" in str(error)
        cause = (
            "needs a password. Save a copy without one"
            if locked
            else f"is damaged, or not what its name says ({error}). Copy or save it again"
        )
        raise InputError(f"{name} {cause}.") from None
