"""The search syntax, which is Voyant's with regular expressions, stems and lemmas added."""

import difflib
import fnmatch
import re
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import compress, count
from typing import NamedTuple, NoReturn

import numpy as np

from firth._core.arrays import Array, Offsets, ranges
from firth._core.errors import InputError
from firth.analysis.index import Index
from firth.analysis.language import roots

_ATOM = re.compile(
    r"""\s*(?:"(?P<phrase>[^"]*)"(?:\s*~(?P<within>\d*))?|/(?P<regex>(?:\\.|[^/\\])+)/"""
    r"""|(?P<word>(?:[^",|/]|(?<=\d),(?=\d{3}\b))+))\s*(?P<joint>[,|]|$)"""
)
_SYNTAX = 'Write sea, sea*, sea|ship, "old man", "old man"~5, /s[ae]+/, lemma:go or @list.'
_PATIENCE = 3.0  # seconds for a regular expression
_MOST_WORDS = 50


class Hits(NamedTuple):
    """The matches of one series, in order. Each is the words from a start up to its end."""

    label: str
    starts: Array
    ends: Array

    @classmethod
    def joined(cls, label: str, several: list["Hits"]) -> "Hits":
        """All the matches. Of those that start together, the longest is kept."""
        if len(several) == 1:
            return several[0]._replace(label=label)
        starts, ends = (
            np.concatenate([np.zeros(0, np.int32), *(hits[i] for hits in several)]) for i in (1, 2)
        )
        order = starts.argsort(kind="stable")
        firsts = np.flatnonzero(np.diff(starts[order], prepend=-1))
        return cls(label, starts[order[firsts]], np.maximum.reduceat(ends[order], firsts))


class Searcher:
    """Turns queries into hits. `lists` are the named lists of words."""

    def __init__(self, index: Index, lists: Mapping[str, Iterable[str]]) -> None:
        self._index, self._lists = (
            index,
            {name.lower(): list(words) for name, words in lists.items()},
        )
        self._roots: dict[str, Array] = {}

    def series(self, query: str, most: int | None = None) -> list[Hits]:
        """A series for each query between commas; after ^, one for each of its `most`
        commonest terms.
        """
        found: list[Hits] = []
        for label, atoms in self._parse(query):
            if label.startswith("^") and not any(atom["phrase"] for atom in atoms):
                terms = np.unique(np.concatenate([self._terms_of(atom) for atom in atoms]))[:most]
                found += (
                    self._of_terms(self._index.terms[t], np.array([t])) for t in terms.tolist()
                )
            else:
                found.append(Hits.joined(label, [self._hits(label, atom) for atom in atoms]))
        return found

    def hits(self, query: str) -> Hits:
        """All that a query matches, as one series."""
        return Hits.joined(
            query.strip(),
            [self._hits(label, atom) for label, atoms in self._parse(query) for atom in atoms],
        )

    def advice(self, query: str) -> str:
        """What to say when nothing is found."""
        near = difflib.get_close_matches(
            query.strip().lower()[:40], self._index.terms[:3000], 3, 0.75
        )
        return f"Nothing matches {query.strip()!r}." + f" Similar words: {', '.join(near)}." * bool(
            near
        )

    def _parse(self, query: str) -> list[tuple[str, list[re.Match[str]]]]:
        query = re.sub("[“”„«»]", '"', query).strip().strip(",")
        parsed: list[tuple[str, list[re.Match[str]]]] = []
        atoms, start, at = list[re.Match[str]](), 0, 0
        while not parsed or at < len(query) or atoms:
            if not atoms:
                at += len(re.match(r"\s*\^?", query[at:])[0])  # type: ignore[index]
            if not (atom := _ATOM.match(query, at)) or not atom[0].strip(' ,|"'):
                rest = query[at:].strip()
                opened = (
                    "a quote or a slash is not closed or is out of place"
                    if rest[:1] not in ",|" and rest.strip('" ')
                    else "a word is missing"
                )
                _malformed(query, f"{opened} at character {at + 1}")
            atoms.append(atom)
            at = atom.end()
            if atom["joint"] != "|":
                parsed.append((query[start : atom.start("joint")].strip(), atoms))
                atoms, start = [], at
        return parsed

    def _hits(self, label: str, atom: re.Match[str]) -> Hits:
        if atom["regex"] or len(words := self._words(atom["phrase"] or atom["word"])) == 1:
            return self._of_terms(label, self._terms_of(atom))
        if len(words) > _MOST_WORDS:
            _malformed(label[:60], f"a phrase has more than {_MOST_WORDS} words")
        slots = [self._terms(word) for word in words]
        if atom["within"] is None:
            return self._phrase(label, slots)
        if not atom["within"]:
            _malformed(label, "~ needs the number of words that may come between")
        return self._near(label, slots, min(int(atom["within"][:9]), len(self._index.ids)))

    def _words(self, text: str) -> list[str]:
        """A typed phrase in the corpus's words, so that well-known finds well and known."""
        words: list[str] = []
        for typed in text.split():
            if "~" in typed or "^" in typed:
                _malformed(text.strip(), "~ goes after a quoted phrase, and ^ at the start")
            special = "*" in typed or typed.startswith(("@", "stem:", "lemma:"))
            if (
                special
                or self._index.keys([typed])[0] in self._index.by_key
                or self._index.corpus.tokenizer.custom
            ):
                words.append(typed)
            else:
                words += (
                    t for t in self._index.corpus.tokenizer(typed) if any(map(str.isalnum, t))
                )
        if not words:
            _malformed(text.strip(), "it has no letters or digits, and only words are indexed")
        return words

    def _terms_of(self, atom: re.Match[str]) -> Offsets:
        if atom["regex"]:
            return self._matching(atom["regex"])
        words = self._words(atom["phrase"] or atom["word"])
        return np.concatenate(list(map(self._terms, words)))

    def _terms(self, word: str) -> Offsets:
        index, (kind, _, rest) = self._index, word.partition(":")
        if kind in ("stem", "lemma") and rest:
            if kind not in self._roots:
                self._roots[kind] = np.array(
                    list(map(hash, roots(index.terms, kind, index.language)))
                )
            root = roots(index.keys([rest]), kind, index.language)[0]
            return np.flatnonzero(self._roots[kind] == hash(root))
        if "*" in word:
            return self._wildcard(index.corpus.tokenizer.normalise(word))
        if word.startswith("@") and word[1:].lower() not in self._lists:
            named = (
                f"The lists are: {', '.join(self._lists)}"
                if self._lists
                else "Give one with --list NAME=FILE (lists= in Python)"
            )
            raise InputError(f"There is no word list {word}. {named}.")
        keys = index.keys(self._lists[word[1:].lower()] if word.startswith("@") else [word])
        return np.unique(
            np.array([index.by_key[key] for key in keys if key in index.by_key], np.int64)
        )

    def _wildcard(self, word: str) -> Offsets:
        if word == "*":
            return np.arange(len(self._index.terms))
        pattern = re.compile(fnmatch.translate(re.sub(r"[?[]", r"[\g<0>]", word)))
        clue = max(word.split("*"), key=len)
        return np.array(
            [i for i, term in enumerate(self._index.terms) if clue in term and pattern.match(term)],
            np.int64,
        )

    def _matching(self, source: str) -> Offsets:
        import regex

        try:
            if (
                max(map(int, re.findall(r"\{(\d{1,9})", source)), default=0) > 100
                or source.count("{") > 3
            ):
                _malformed(source, "it repeats too much for a single word")
            pattern = regex.compile(
                source, regex.IGNORECASE * (not self._index.corpus.tokenizer.keep_case)
            )
            found, deadline = list[int](), time.monotonic() + _PATIENCE
            risky = (
                re.search(r"\)[*+{]|\(\?[R\d&]", source) or len(re.findall("[*+{?]", source)) > 3
            )
            if not (risky or re.search(r"\\[^dwsDWSb\W]|\[.*\[|[({][?*]|\{\D", source)):
                pattern = re.compile(source, re.IGNORECASE & pattern.flags)  # three times as quick
            for first in range(0, len(terms := self._index.terms), 4096):
                if (left := deadline - time.monotonic()) < 0:
                    raise TimeoutError
                match = partial(pattern.fullmatch, timeout=left) if risky else pattern.fullmatch
                found += compress(count(first), map(match, terms[first : first + 4096]))
        except (regex.error, re.error) as error:
            _malformed(source, f"the regular expression has a fault ({error})")
        except TimeoutError:
            _malformed(source, "the regular expression takes too long")
        return np.array(found, np.int64)

    def _of_terms(self, label: str, terms: Offsets) -> Hits:
        index = self._index
        if len(terms) == 1:
            starts = index.where(terms[0])
        elif len(terms) == len(index.terms):
            starts = np.arange(len(index.ids), dtype=index.positions.dtype)
        elif index.counts[terms].sum() > len(index.ids) // 5:
            starts = np.flatnonzero(self._marks(terms).take(index.ids)).astype(
                index.positions.dtype
            )
        else:
            starts = np.sort(index.positions[ranges(index.starts, terms)[0]])
        return Hits(label, starts, starts + 1)

    def _marks(self, terms: Offsets) -> Array:
        marks = np.zeros(len(self._index.terms), bool)
        marks[terms] = True
        return marks

    def _phrase(self, label: str, slots: list[Offsets]) -> Hits:
        """Words side by side in one sentence, found from the rarest of them."""
        index = self._index
        rarest = int(np.argmin([index.counts[terms].sum() for terms in slots]))
        starts = self._of_terms(label, slots[rarest]).starts - rarest
        starts = starts[(starts >= 0) & (starts + len(slots) <= len(index.ids))]
        for offset, terms in enumerate(slots):
            starts = starts[self._marks(terms)[index.ids[starts + offset]]]
            starts = starts[~index.opens[starts + offset]] if offset else starts
        return Hits(label, starts, starts + len(slots))

    def _near(self, label: str, slots: list[Offsets], within: int) -> Hits:
        """The shortest stretches of one document that have all the words, in any order."""
        places = {terms.tobytes(): self._of_terms(label, terms) for terms in slots}
        needed = Counter(terms.tobytes() for terms in slots)
        starts = Hits.joined(label, list(places.values())).starts
        ends = starts.astype(np.int64) + len(slots)
        for key, hits in places.items():
            at = hits.starts.searchsorted(starts) + needed[key] - 1
            ends = np.maximum(ends, np.append(hits.ends, np.int64(2**62)).take(at, mode="clip"))
        good = (ends - starts - len(slots) <= within) & (ends != np.append(ends[1:], 0))
        starts, ends = starts[good], ends[good]
        good = self._index.document_of(starts) == self._index.document_of(ends - 1)
        return Hits(label, starts[good], ends[good].astype(starts.dtype))


def _malformed(query: str, cause: str) -> NoReturn:
    raise InputError(f"The query {query!r} cannot be read: {cause}. {_SYNTAX}") from None
