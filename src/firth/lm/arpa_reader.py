"""Reading ARPA files, as the various toolkits write them."""

import codecs
import json
import logging
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from firth._core.arrays import Array, Ids
from firth._core.errors import InputError, warn
from firth._core.files import PathLike, label, read_blocks, whole_lines
from firth._core.modelfile import damage_reported, looks_like_model
from firth._core.progress import stage
from firth._core.threads import in_order
from firth.lm import arpa_lines
from firth.lm.arpa_writer import COMMENT
from firth.lm.building import TrieBuilder, score_ngrams
from firth.lm.lexicon import Lexicon
from firth.lm.packed.layout import MAGIC
from firth.lm.search import BACKOFF, LOG_PROBABILITY, WORD
from firth.lm.table import NgramTable
from firth.lm.training import Parts
from firth.lm.trie import HIGHEST_ORDER, Trie
from firth.text.decoding import decoded
from firth.text.tokenizer import Splitter, Tokenizer
from firth.text.vocabulary import (
    END,
    SPECIALS,
    START,
    UNKNOWN,
    Vocabulary,
    VocabularyBuilder,
    decode,
    encode,
)
from firth.text.words import Words, split

UNLISTED_UNKNOWN = -100.0  # the score of <unk> in a file without it, as in KenLM

_DATA = re.compile(rb"^[ \t]*\\data\\[ \t\r]*\n", re.MULTILINE | re.IGNORECASE)
_COUNT = re.compile(rb"ngram\s+(\d{1,3})\s*=\s*(\d{1,15})", re.IGNORECASE)
_OTHER_FORMATS = {
    b"qARPA": "IRSTLM's quantised ARPA",
    b"blmt": "an IRSTLM binary",
    b"Qblmt": "an IRSTLM binary",
    b"Trie Language Model": "a Sphinx binary",
    b"\x11\0\0\0Darpa": "a Sphinx DMP file",
    b"\xd6\xfd\xb2\x7e": "an OpenFst graph, such as Kaldi's G.fst",
    b"\0B<ConstArpaLm>": "Kaldi's G.carpa",
    b"SRILM_BINARY": "an SRILM binary",
}


class _Entries(NamedTuple):
    """Part of a section: its words, n to an n-gram; its records; the line of each in the part."""

    words: Words
    records: Array
    lines: Ids


class _LineError(Exception):
    """Raised with a line's number within a part, and what is wrong with it."""


class _Lines:
    """An ARPA file, read section by section."""

    def __init__(self, path: PathLike) -> None:
        self.name = label(path)
        blocks: Iterator[bytes] = read_blocks(path)
        first = next(blocks, b"")
        blocks = chain([first.removeprefix(codecs.BOM_UTF8)], blocks)
        if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            blocks = map(encode, decoded(blocks, self.name, "utf-16"))
        elif b"\n" not in first and b"\\data\\\r" in first:
            blocks = (block.replace(b"\r", b"\n") for block in blocks)
        first = next(blocks)
        if first.startswith(b"qARPA") or not (data := _DATA.search(first)):
            raise _not_arpa(self.name, first)
        self.banner, self.line = first[: data.start()], first.count(b"\n", 0, data.end()) + 1
        self._parts = whole_lines(chain([first[data.end() :]], blocks), self.name)

    def error(self, cause: str, offset: int = 0) -> InputError:
        return InputError(f"{self.name}, line {self.line + offset:,}: {cause}")

    def section(self) -> Iterator[bytes]:
        """The lines up to the next heading. The caller adds their number to `line`."""
        for part in self._parts:
            end = arpa_lines.find_heading(part)
            yield part if end < 0 else part[:end]
            if end >= 0:
                self._rest = part[end:]
                return
        raise InputError(f"{self.name} ends before \\end\\, so it is cut off. Copy it again.")

    def expect(self, heading: str) -> None:
        found, _, rest = self._rest.partition(b"\n")
        if decode(found).strip().rstrip("\x1a").lower() != heading:
            raise self.error(
                f"expected {heading}, and found {decode(found.strip())[:40]}. Make the sections "
                "agree with the counts at the top."
            )
        self._parts, self.line = chain([rest], self._parts), self.line + 1

    def sizes(self) -> list[int]:
        """The number of n-grams of each order that the header promises."""
        sizes: list[int] = []
        for line in (line for part in self.section() for line in part.split(b"\n")[:-1]):
            if line.strip():
                match = _COUNT.fullmatch(line.strip())
                if not match or int(match[1]) != len(sizes) + 1:
                    raise self.error(f"expected 'ngram {len(sizes) + 1}=COUNT'. Mend the header.")
                sizes.append(int(match[2]))
            self.line += 1
        if not 1 <= len(sizes) <= HIGHEST_ORDER:
            raise self.error(f"the header must count from 1 to {HIGHEST_ORDER} orders. Mend it.")
        return sizes

    def read(
        self, n: int, size: int, task: Callable[[_Entries], Any], threads: int | None
    ) -> list[Any]:
        """Parse the section of order n, and give each part of it to `task` on some thread."""

        def parse(part: bytes) -> tuple[int, int, Any]:
            entries = _parse(part, n)
            return len(entries.words.line_ends), len(entries.records), task(entries)

        self.expect(f"\\{n}-grams:")
        results, found = [], 0
        with stage(f"Reading {n}-grams", size) as advance:
            try:
                for lines, count, result in in_order(parse, self.section(), threads):
                    results.append(result)
                    self.line, found = self.line + lines, found + count
                    advance(count)
            except _LineError as error:
                raise self.error(error.args[1], error.args[0]) from None
        if found != size:
            raise self.error(
                f"the section of {n}-grams ends here with {found:,} of them, but the header says "
                f"{size:,}. If lines were added or removed on purpose, correct the header."
            )
        return results


def _parse(part: bytes, n: int) -> _Entries:
    words = split(part)
    records = np.zeros((len(words.starts) // (n + 1), 4), np.uint32)
    lines = np.empty(len(records), np.int32)
    count, bad = arpa_lines.parse(*words, n, records.view(np.float32), lines)
    if bad >= 0:
        text = decode(part.split(b"\n")[bad].strip())[:80]
        raise _LineError(
            bad,
            f"{text!r} is not a log probability, {n} word{'s' * (n > 1)} and perhaps a back-off "
            "weight. Mend the line, or copy the file again if it is cut off.",
        )
    spans = words._replace(starts=words.starts[: n * count], ends=words.ends[: n * count])
    return _Entries(spans, records[:count], lines[:count])


def _not_arpa(name: str, head: bytes) -> InputError:
    if looks_like_model(head) or head.startswith(MAGIC):
        return InputError(
            f"{name} is a model that must be a plain file to open. Decompress it first."
        )
    for magic, kind in _OTHER_FORMATS.items():
        if head.startswith(magic):
            return InputError(
                f"{name} is {kind}, which firth cannot read. Use the ARPA file behind it."
            )
    what = "neither a firth model nor ARPA, or its start is damaged" if head else "empty"
    return InputError(f"{name} is {what}. Name a model, or make one with `firth lm train`.")


class Leniency(NamedTuple):
    """The score of <unk> in a file without it; and whether <s> and </s> may be missing."""

    unknown: float = UNLISTED_UNKNOWN
    missing_markers: bool = False


def read_arpa_in_order(
    path: PathLike, custom: Splitter | None, threads: int | None, leniency: Leniency
) -> tuple[Parts, Ids]:
    """Read a model, and the id of each 1-gram in the order of the file.

    Unless the file says otherwise, the model splits at white space and keeps case.
    """
    file = _Lines(path)
    own = re.search(rf"^{COMMENT}(.*)", decode(file.banner), re.MULTILINE)
    sizes = file.sizes()
    listed, unigrams = _read_unigrams(file, sizes[0])
    vocabulary, new_ids = _number_words(listed, alias=not own)
    if own:
        with damage_reported(path):
            lexicon = Lexicon.from_settings(json.loads(own[1]), vocabulary, None, custom)
    else:
        lexicon = Lexicon(Tokenizer(pretokenized=not custom, custom=custom), vocabulary)
    builder = TrieBuilder(len(sizes), len(vocabulary), threads)
    _place_unigrams(file.name, builder.trie, unigrams, new_ids, leniency)
    for n, size in enumerate(sizes[1:], 2):
        _read_order(file, builder, n, size, listed, new_ids, threads)
    file.expect("\\end\\")
    for level in builder.trie.levels:
        if level.log_probabilities.max(initial=0) > 0:
            warn(
                f"{file.name} has log probabilities above 0, which are impossible. They count as 0."
            )
            np.minimum(level.log_probabilities, 0, out=level.log_probabilities)
        if own:
            level.log_probabilities[level.log_probabilities == arpa_lines.LOG_ZERO] = -np.inf
    table = NgramTable(builder.trie, lexicon.possible())
    return (lexicon, table, {"smoothing": "read from ARPA"}), unigrams[:, WORD]


def _read_unigrams(file: _Lines, size: int) -> tuple[Vocabulary, Array]:
    """The words in the file's order, and their records."""
    builder = VocabularyBuilder()

    def number(entries: _Entries) -> Array:
        ids = np.full(len(entries.records), -1, np.int32)
        builder.add_missing(entries.words, ids)
        entries.records[:, WORD] = ids
        return entries.records

    records = np.concatenate(file.read(1, size, number, threads=1))
    return builder.snapshot(), records


def _number_words(listed: Vocabulary, alias: bool) -> tuple[Vocabulary, Ids]:
    """The model's vocabulary and each listed word's id in it, with <UNK> as <unk> if `alias`."""
    kept = np.ones(len(listed), bool)
    if alias:
        kept[max(listed.ids(["<UNK>"])[0], UNKNOWN)] = False
    vocabulary = listed.shuffled(kept)
    return vocabulary, np.maximum(vocabulary.find(listed.packed(np.arange(len(listed)))), UNKNOWN)


def _place_unigrams(
    name: str, trie: Trie, records: Array, new_ids: Ids, leniency: Leniency
) -> None:
    records[:, WORD] = ids = new_ids[records[:, WORD]]
    words, chosen = np.unique(ids, return_index=True)
    missing = [marker for marker in (START, END) if marker not in words[: len(SPECIALS)]]
    if missing and not leniency.missing_markers:
        raise InputError(
            f"{name} has no 1-gram {SPECIALS[missing[0]]}, so it cannot score sentences. Add it, "
            "train again on a text whose "
            "last line ends in a line feed, or let <unk> stand for it with `firth build_binary -s` "
            "(missing_markers=True in Python)."
        )
    if UNKNOWN not in words[:1]:
        logging.getLogger("firth").warning(
            "%s has no <unk>, so an unknown word scores %g.", name, leniency.unknown
        )
    if len(words) < len(ids):
        warn(f"{name} lists a word twice. Its first line counts, but the last one for <unk>.")
        if words[0] == UNKNOWN:
            chosen[0] = np.flatnonzero(ids == UNKNOWN)[-1]
    trie[1].log_probabilities[UNKNOWN] = leniency.unknown
    trie[1].records[words] = records[chosen, : trie[1].records.shape[1]]
    trie[1].records[missing, LOG_PROBABILITY:] = trie[1].records[UNKNOWN, LOG_PROBABILITY:]


def _read_order(
    file: _Lines,
    builder: TrieBuilder,
    n: int,
    size: int,
    listed: Vocabulary,
    new_ids: Ids,
    threads: int | None,
) -> None:
    trie = builder.trie
    lower = (
        NgramTable(trie, np.ones(trie[1].size, bool)) if file.banner.startswith(b"iARPA") else None
    )

    def locate(entries: _Entries) -> tuple[Array, Array, Ids]:
        ids, words = listed.find(entries.words), entries.words
        if ids.min(initial=0) < 0:
            at = int(ids.argmin())
            word = decode(words.text[words.starts[at] : words.ends[at]])[:80]
            raise _LineError(
                int(entries.lines[at // n]), f"{word!r} is not a 1-gram. Add it to those."
            )
        ngrams = new_ids.take(ids).reshape(-1, n)
        entries.records[:, WORD] = ngrams[:, -1]
        contexts = trie.locate(ngrams[:, :-1])
        if lower:  # IRSTLM's iARPA lists only the discounted part
            values = entries.records.view(np.float32)[:, LOG_PROBABILITY]
            backed_off = score_ngrams(lower, ngrams[:, 1:])
            backed_off += np.where(contexts >= 0, trie[n - 1].backoffs[contexts], 0)
            values[:] = np.log10(10.0 ** values.astype(float) + 10**backed_off)
        return contexts, entries.records, ngrams[contexts < 0]

    parts = file.read(n, size, locate, threads)
    contexts, records, orphans = (np.concatenate(column) for column in zip(*parts, strict=True))
    del parts
    if len(orphans):  # putting in their contexts moves the others' too
        ngrams = np.empty((size, n - 1), np.int32)
        ngrams[contexts >= 0] = trie.all_ngrams(n - 1)[contexts[contexts >= 0]]
        ngrams[contexts < 0] = orphans[:, :-1]
        contexts = builder.ensure(ngrams)
    if builder.add(contexts, records):
        warn(f"{file.name} lists some {n}-grams twice. The first line of each counts.")
    if builder.trie[n].records.shape[1] <= BACKOFF and records.view(np.float32)[:, BACKOFF].any():
        warn(f"{file.name} has back-off weights on its highest order. They are ignored.")
