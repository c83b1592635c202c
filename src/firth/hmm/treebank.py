"""Tagged sentences, and the files that hold them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeAlias

from firth._core.errors import InputError, NotTextError
from firth._core.files import PathLike, label, plain_suffix
from firth.text.sources import find_files, text_lines

Labelled: TypeAlias = "Treebank | PathLike | Iterable[Iterable[tuple[str, str]]]"
"""A Treebank, a path, or sentences of (word, tag) pairs."""

_COLUMNS = {"upos": 4, "xpos": 5}
_OTHER_ID = re.compile(r"(\d+)([-.])(\d+)")
_FIRST_ID = re.compile(r"(?:1|1-\d+|0\.1)\s")
_HEADINGS = {"word", "words", "token", "tokens", "form", "text", "id"}
_TAG_HEADINGS = {"tag", "tags", "label", "labels", "pos", "upos", "xpos", "ner", "misc"}


@dataclass(repr=False)
class Treebank:
    """`tags[i][j]` is the tag of `words[i][j]`. Iterating gives lists of (word, tag) pairs."""

    words: list[list[str]] = field(default_factory=list)
    tags: list[list[str]] = field(default_factory=list)
    column: str | None = None  # upos or xpos, if read from CoNLL-U
    multiwords: Counter[tuple[str, ...]] = field(default_factory=Counter)  # (token, *its words)
    paths: list[str] = field(default_factory=list)

    @classmethod
    def read(
        cls,
        paths: PathLike | Iterable[PathLike],
        *,
        tags: str | int | None = None,
        encoding: str | None = None,
    ) -> "Treebank":
        """Read CoNLL-U, CoNLL columns or word/TAG text, from files, folders or patterns.

        tags: "upos" (the default) or "xpos" in CoNLL-U; or a column's number (default: the last).
        """
        bank, choice = cls(), None if tags is None else str(tags).lower()
        if (
            choice is not None
            and choice not in _COLUMNS
            and not re.fullmatch("[1-9][0-9]*", choice)
        ):
            raise InputError(f"tags is {tags!r}. Use upos, xpos or a column's number, from 1.")
        sources = find_files(paths)
        conllu = [source for source in sources if plain_suffix(source.path) == ".conllu"]
        for source in sources:
            if source.found and conllu and source not in conllu:  # a treebank's README and licence
                continue
            try:
                lines = list(text_lines(source.path, encoding))
            except NotTextError:
                if source.found:
                    continue
                raise
            bank.paths.append(source.path)
            bank._add_file(lines, label(source.path), choice, source in conllu)
        if not bank.words:
            raise InputError(
                f"{label(sources[0].path) if sources else 'The list'} has no tagged words. Give a "
                "treebank."
            )
        return bank

    @classmethod
    def of(cls, data: Labelled, tags: str | int | None = None) -> "Treebank":
        """A treebank from a path, paths, or sentences of (word, tag) pairs."""
        if isinstance(data, Treebank):
            return data
        if isinstance(data, str) or not isinstance(data, Iterable):
            return cls.read(data, tags=tags)
        bank, items = cls(), list(data)
        if items and all(hasattr(item, "__fspath__") or isinstance(item, str) for item in items):
            return cls.read(items, tags=tags)  # type: ignore[arg-type]
        for number, sentence in enumerate(items, 1):
            pairs = list(sentence)
            for pair in pairs:
                if (
                    isinstance(pair, str)
                    or len(pair) != 2
                    or not (isinstance(pair[0], str) and isinstance(pair[1], str))
                ):
                    raise InputError(
                        f"Sentence {number:,} has {pair!r}. Give lists of (word, tag) strings."
                    )
            bank._add([word for word, _ in pairs], [tag for _, tag in pairs])
        if not bank.words:
            raise InputError("There are no tagged words. Give lists of (word, tag) pairs.")
        return bank

    def _add(self, words: list[str], tags: list[str]) -> None:
        if words:
            self.words.append(words)
            self.tags.append(tags)

    def _add_file(self, lines: list[str], name: str, choice: str | None, conllu: bool) -> None:
        head = list(islice((line for line in lines if line.strip() and line[0] != "#"), 200))
        if conllu or any(
            _FIRST_ID.match(h) and len(h.split()) >= 10 > h.count("/") + 5 for h in head[:3]
        ):
            return self._add_conllu(lines, name, choice or "upos")
        tokens = " ".join(head).split()
        for mark in "/_":
            if 4 * sum(mark in token[1:-1] for token in tokens) > 3 * len(tokens):
                return self._add_pairs(lines, name, mark)
        return self._add_columns(
            lines, head, name, int(choice) if choice and choice.isdigit() else 0
        )

    def _add_conllu(self, lines: list[str], name: str, choice: str) -> None:
        column = (_COLUMNS.get(choice) or int(choice)) - 1
        if column >= 10:
            raise InputError(f"{name} is CoNLL-U, which has 10 columns. Use upos or xpos.")
        self.column = {3: "upos", 4: "xpos"}.get(column)
        words: list[str] = []
        tags: list[str] = []
        joined, joined_start, joined_end, tagged = "", 0, 0, False
        for number, line in enumerate(lines, 1):
            fields = line.split("\t")
            if len(fields) != 10 or not fields[0].isdecimal():
                if not line.strip() or line[0] == "#":
                    continue
                fields = line.strip().split("\t") if "\t" in line else line.split()
                other = _OTHER_ID.fullmatch(fields[0])
                if len(fields) != 10:
                    raise _malformed(
                        name,
                        number,
                        f"it has {len(fields)} columns, and CoNLL-U has 10, parted by tabs",
                    )
                if other:
                    if other[2] == "-":
                        joined, joined_start, joined_end = fields[1], int(other[1]), int(other[3])
                    continue
            if fields[0] == "1":
                self._add(words, tags)
                words, tags = [], []
            elif fields[0] != str(len(words) + 1):
                raise _malformed(
                    name, number, f"its ID is {fields[0]!r}, and {len(words) + 1} comes next"
                )
            if not fields[1] or not fields[column]:
                raise _malformed(name, number, "its word or its tag is empty")
            words.append(fields[1])
            tags.append(fields[column])
            tagged = tagged or fields[column] != "_"
            if len(words) == joined_end:
                self.multiwords[joined, *words[joined_start - 1 :]] += 1
                joined_end = 0
        if words and not tagged:
            raise InputError(
                f"{name} has only _ in its {choice} column. Choose another with --tags (tags= in "
                "Python)."
            )
        self._add(words, tags)

    def _add_pairs(self, lines: list[str], name: str, mark: str) -> None:
        for number, line in enumerate(lines, 1):
            if line.startswith("# "):
                continue
            parts = [token.rpartition(mark) for token in line.split()]
            for part in parts:
                if not all(part):
                    raise _malformed(name, number, f"{''.join(part)!r} is not word{mark}TAG")
            self._add([part[0].replace("\\/", "/") for part in parts], [part[2] for part in parts])

    def _add_columns(self, lines: list[str], head: list[str], name: str, column: int) -> None:
        mark = next((m for m in "\t,;" if 2 * sum(m in line for line in head) > len(head)), None)

        def cells(line: str) -> list[str]:
            if mark is None:
                return line.split()
            quoted = mark != "\t" or re.match(r'".+"\t', line)
            row = next(csv.reader([line], delimiter=mark)) if quoted and line else line.split(mark)
            while row and not row[-1].strip():
                row.pop()
            return [cell.strip() for cell in row]

        rows = list(map(cells, head))
        width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 2
        first = int(width > 2 and 10 * sum(row[0].isdecimal() for row in rows) > 9 * len(rows) - 10)
        if width < 2 or column > width:
            raise InputError(
                f"{name} has {width} column{'s' * (width > 1)}, so no tags in column "
                f"{column or 2}. "
                "Give CoNLL-U, a word and its tag on each line, or word/TAG text."
            )
        words: list[str] = []
        tags: list[str] = []
        started = False
        for number, row in enumerate(map(cells, lines), 1):
            if not any(row) or row[0] == "-DOCSTART-":
                self._add(words, tags)
                words, tags = [], []
            elif (row[0].startswith("#") and (len(row) != width or "=" in row)) or (
                not started and len(row) == 1 and " " in row[0]
            ):
                continue
            elif len(row) != width or not row[first] or not row[column - 1]:
                raise _malformed(
                    name,
                    number,
                    f"it has {sum(map(bool, row))} columns, and the others have {width}",
                )
            elif started or row[0].lower() not in _HEADINGS or row[-1].lower() not in _TAG_HEADINGS:
                words.append(row[first])
                tags.append(row[column - 1])
                started = True
        self._add(words, tags)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, index: int) -> list[tuple[str, str]]:
        return list(zip(self.words[index], self.tags[index], strict=True))

    def __iter__(self) -> Iterator[list[tuple[str, str]]]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<Treebank: sentences {len(self):,}, words {sum(map(len, self.words)):,}>"


def _malformed(name: str, number: int, cause: str) -> InputError:
    return InputError(f"{name}, line {number:,}: {cause}. Mend that line, or start it with #.")
