"""Splitting raw text into words as a treebank does.

The prose rules find the sentences and tokens. Tokens are then joined or cut by habits learnt
from the treebank: its words with punctuation inside, its clitics, and its multiword tokens.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from firth._core.arrays import Array, Offsets, offsets_of
from firth.hmm.treebank import Treebank
from firth.text.tokenizer import Tokenizer

_PROSE = Tokenizer()
_COMPOUND = re.compile(
    r"(?P<address>\b(?:https?://|www\.)[^\s<>\"]*[\w/]|(?<![\w.+-])[\w.+-]+@\w[\w.-]*\w)"
    r"|(?<!\w)\w++(?:[-/.&]\w++)++|(?P<marks>[!?]{2,}|(?P<mark>[*=#<>+~$])(?P=mark)+|(?<!\S)[:;]-?[()DP](?!\w))"
    r"|(?<!\w)[^\W\d_]{1,3}['’](?=\W)"
)
_CODE = re.compile(
    r"\d+(?:[-/]\d+){2,}|\d{3}-\d{4}|\d+/\d+|[\w.-]+\.(?:com|org|net|gov|edu|doc|pdf|xls|html?)"
)
_HYPHENATED = re.compile(r"\w+(?:-\w+)+")
_ENDING = re.compile(r"(?:['-][^\W\d]+)+|n't")
_BEGINNING = re.compile(r"[^\W\d]+'")


def _fold(word: str) -> str:
    """Lower case with one kind of apostrophe, and of the same length."""
    return word.replace("İ", "i").lower().replace("’", "'").replace("ʼ", "'")


class Words(NamedTuple):
    """Words, the characters of the text that each stands for, and each sentence's first word."""

    words: list[str]
    spans: Offsets
    offsets: Offsets


@dataclass(frozen=True)
class Splitter:
    """Compounds stay whole, beginnings and endings are cut off, and multiwords are replaced."""

    compounds: list[str]
    keeps_hyphens: bool
    beginnings: list[str]
    endings: list[str]
    multiwords: Mapping[str, list[str]]
    _whole: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._whole.update(self.compounds)

    @classmethod
    def learn(cls, bank: Treebank, forms: Counter[str]) -> "Splitter":
        """`forms` counts the treebank's words."""
        words, joined = Counter[str](), Counter[tuple[str, ...]]()
        for form, count in forms.items():
            words[_fold(form)] += count
        for parts, count in bank.multiwords.items():
            joined[tuple(map(_fold, parts))] += count
        hyphenated = sum(count for word, count in words.items() if _HYPHENATED.fullmatch(word))
        common = sorted(
            (word for word, count in words.items() if count > 2), key=lambda w: (-len(w), w)
        )
        return cls(
            sorted(
                w
                for w, count in words.items()
                if (count > 2 if "'" in w else _COMPOUND.fullmatch(w)) and len(w) < 30
            ),
            2 * hyphenated > words["-"],
            list(filter(_BEGINNING.fullmatch, common)),
            list(filter(_ENDING.fullmatch, common)),
            {t[0]: list(t[1:]) for t, count in joined.most_common()[::-1] if count > words[t[0]]},
        )

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_whole"}

    def __call__(self, text: str) -> Words:
        lines, spans = _PROSE.prose_offsets(text, letters=False)
        gaps = np.frombuffer(lines, np.uint8)
        closes = gaps[(gaps == 32) | (gaps == 10)] == 10  # whether each token ends its sentence
        codes = np.frombuffer((text + " ").encode("utf-32-le", "replace"), np.uint32)
        inner_stop = (codes[spans[:, 0]] == 46) & (codes[spans[:, 0] + 1] <= 32) & ~closes
        joins = np.zeros(len(spans), bool)  # whether each token runs on into the next
        joins[:-1] = inner_stop[1:] & (spans[1:, 0] == spans[:-1, 1])  # an initial, an abbreviation
        if found := list(self._compounds(text, codes, spans[:, 0])):
            starts, ends = zip(*found, strict=True)
            firsts, lasts = (
                spans[:, 1].searchsorted(starts, "right"),
                spans[:, 0].searchsorted(ends),
            )
            for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
                joins[first : max(last - 1, first)] = True
        spans = np.column_stack([spans[~np.roll(joins, 1), 0], spans[~joins, 1]])
        tokens = list(map(text.__getitem__, map(slice, *spans.T.tolist())))
        cuts = {token: parts for token in set(tokens) if (parts := self._parts(token))}
        cut = [i for i, token in enumerate(tokens) if token in cuts]
        sizes = np.ones(len(tokens), np.int64)
        sizes[cut] = [len(cuts[tokens[i]]) for i in cut]
        firsts = offsets_of(sizes)
        words, spans = np.repeat(np.array(tokens, object), sizes), np.repeat(spans, sizes, axis=0)
        if parts := [part for i in cut for part in cuts[tokens[i]]]:
            changed = np.repeat(sizes > 1, sizes)
            words[changed] = [part[0] for part in parts]
            spans[changed] = spans[changed, :1] + [part[1:] for part in parts]
        return Words(words.tolist(), spans, np.append(0, firsts[1:][closes[~joins]]))

    def _compounds(self, text: str, codes: Array, starts: Offsets) -> Iterator[tuple[int, int]]:
        """Only runs of several tokens with no space are searched, and not a word and its comma."""
        edges = np.append(0, np.flatnonzero(codes <= 32) + 1)
        tokens, last = np.diff(starts.searchsorted(edges)), codes[edges[1:] - 2]
        runs = np.flatnonzero(tokens > 1 + ((last == 44) | (last == 46)))
        for start, end in zip(edges[runs].tolist(), edges[runs + 1].tolist(), strict=True):
            yield from (
                m.span() for m in _COMPOUND.finditer(text, start, end) if self._is_one_word(m)
            )

    def _is_one_word(self, match: re.Match[str]) -> bool:
        return bool(
            match["address"]
            or match["marks"]
            or _fold(match[0]) in self._whole
            or _CODE.fullmatch(match[0])
            or (self.keeps_hyphens and _HYPHENATED.fullmatch(match[0]))
        )

    def _parts(self, token: str, at: int = 0) -> list[tuple[str, int, int]]:
        """The words of a token, with their places in it; none if it is one word."""
        folded, size = _fold(token), len(token)
        if words := self.multiwords.get(folded):
            if "".join(words) != folded:  # such as French "du", which is "de le"
                words = [words[0].capitalize() if token[0].isupper() else words[0], *words[1:]]
                return [(word, at, at + size) for word in words]
            cuts = offsets_of(np.array(list(map(len, words)))).tolist()
            return [(token[a:b], at + a, at + b) for a, b in pairwise(cuts)]
        if token.isalnum() or folded in self._whole or "/" in token or size > 100:
            return []
        places = [len(start) for start in self.beginnings if folded.startswith(start)]
        places += [size - len(end) for end in self.endings if folded.endswith(end)]
        for cut in places:
            if 0 < cut < size:
                halves = (token[:cut], at), (token[cut:], at + cut)
                return [
                    p
                    for word, a in halves
                    for p in self._parts(word, a) or [(word, a, a + len(word))]
                ]
        return []
