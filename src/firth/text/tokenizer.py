"""How text becomes sentences of tokens."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self, TypeAlias, TypedDict

import numpy as np

from firth._core.arrays import Offsets
from firth._core.errors import InputError, one_of
from firth.text import prose
from firth.text.vocabulary import decode, encode
from firth.text.words import PADDING, SEPARATORS, Words, pack, split

RULES_VERSION = 1
SPACE_TOKEN = "▁"  # what a model of letters calls the gap between words

Splitter: TypeAlias = Callable[[str], Iterable[str]]

_PLAIN_FORMS = {
    **dict.fromkeys("’‘‚‛ʼ´", "'"),
    **dict.fromkeys("“”„‟", '"'),
    **dict.fromkeys("\u2010\u2011", "-"),
    **{ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄﬅﬆ"},
    "…": "...",
    "―": "—",
}
_FANCY = re.compile(f"[{''.join(_PLAIN_FORMS)}]")
_HYPHENS = re.compile("--+")
_BLANKS = re.compile("[ \t\r\0]+")
_RUN = re.compile(f"[^{SEPARATORS}]+")


class Token(NamedTuple):
    """A token as a model sees it, as it was written, and where: `text[start:end] == written`."""

    token: str
    written: str
    start: int
    end: int


class TextOptions(TypedDict, total=False):
    """The keywords by which every reader of text chooses its tokenizer."""

    unit: str
    pretokenized: bool
    keep_case: bool
    lines: bool
    tokenizer: "Tokenizer | Splitter | None"


@dataclass(frozen=True, kw_only=True)
class Tokenizer:
    """Splits raw prose in any script, or text that is split already.

    unit: "word", or "char" for letters.
    pretokenized: a line is a sentence, white space parts its words, and nothing is changed.
    keep_case: do not put prose in lower case.
    lines: in prose, take each line as one sentence.
    custom: a function from a sentence to its tokens, in place of the built-in rules for words.
    """

    unit: str = "word"
    pretokenized: bool = False
    keep_case: bool = False
    lines: bool = False
    custom: Splitter | None = None

    def __post_init__(self) -> None:
        one_of("unit", self.unit, ("word", "char"))
        if self.custom is not None and not callable(self.custom):
            raise InputError("A tokenizer must be a function from a string to a list of strings.")
        if self.custom and (self.pretokenized or self.unit != "word"):
            raise InputError(
                "A tokenizer of your own decides the tokens. Drop unit and pretokenized."
            )
        for name, implied in ("keep_case", bool(self.custom)), ("lines", False):
            object.__setattr__(
                self, name, bool(getattr(self, name) or implied or self.pretokenized)
            )

    @classmethod
    def from_options(cls, options: TextOptions) -> "Tokenizer":
        """The tokenizer that a reader's keywords ask for."""
        settings: dict[str, Any] = dict(options)
        for name in settings:
            one_of("A keyword", name, TextOptions.__annotations__)
        given = settings.pop("tokenizer", None)
        if not isinstance(given, Tokenizer):
            return cls(**settings, custom=given)
        if settings:
            raise InputError(f"Set {', '.join(settings)} on the Tokenizer, not beside it.")
        return given

    @classmethod
    def from_settings(cls, settings: dict[str, Any], custom: Splitter | None = None) -> Self:
        """The tokenizer that a model was saved with."""
        if settings["rules"] > RULES_VERSION:
            raise InputError(
                f"This model splits text by rules version {settings['rules']}, and this firth "
                f"knows versions up to {RULES_VERSION}. Upgrade firth."
            )
        if custom and not settings["custom"]:
            raise InputError("This model was trained with firth's own tokenizer. Drop tokenizer=.")
        names = ("unit", "pretokenized", "keep_case", "lines")
        function = (custom or _missing_tokenizer) if settings["custom"] else None
        return cls(**{name: settings[name] for name in names}, custom=function)

    def settings(self) -> dict[str, Any]:
        """What a model file says of its tokenizer."""
        return {**vars(self), "custom": bool(self.custom), "rules": RULES_VERSION}

    @property
    def given_function(self) -> Splitter | None:
        """The caller's function, unless it was lost in saving."""
        return None if self.custom is _missing_tokenizer else self.custom

    @property
    def is_prose(self) -> bool:
        """Whether the built-in rules find and normalise the tokens."""
        return not (self.pretokenized or self.custom)

    def __str__(self) -> str:
        units = "words" if self.unit == "word" else "letters"
        if not self.is_prose:
            return "the caller's own" if self.custom else f"pretokenized {units}, case kept"
        case = "case kept" if self.keep_case else "lower case"
        lines = ", a sentence a line" if self.lines else ""
        return f"{units} of prose (rules {RULES_VERSION}), {case}{lines}"

    def __call__(self, text: str) -> list[str]:
        """The tokens of a text, with no sentence boundaries."""
        return [token for sentence in self.sentences(text) for token in sentence]

    def sentences(self, text: str) -> list[list[str]]:
        """The tokens of each sentence."""
        if self.custom:
            return [self._custom_tokens(sentence) for sentence in self._sentence_texts(text)]
        lines = decode(self.lines_of([encode(text)])[0]).split("\n")[:-1]
        return [_RUN.findall(line) for line in lines]

    def spans(self, text: str) -> list[list[Token]]:
        """Each sentence's tokens with their offsets, in characters, and their written forms."""
        sentences = self.sentences(text)
        if self.is_prose:
            places = iter(self.prose_offsets(text, self.unit == "char")[1].tolist())
        else:
            places = iter(_search(text, [token for sentence in sentences for token in sentence]))
        return [
            [Token(token, text[a:b], a, b) for token, (a, b) in zip(sentence, places, strict=False)]
            for sentence in sentences
        ]

    def normalise(self, tokens: str, *, keep_case: bool = False) -> str:
        """The one form that a model knows for all the ways of writing these tokens."""
        if not self.is_prose:
            return tokens
        if not tokens.isascii():
            tokens = _FANCY.sub(lambda m: _PLAIN_FORMS[m[0]], unicodedata.normalize("NFC", tokens))
        tokens = tokens.replace("`", "'")
        if "--" in tokens:
            tokens = _HYPHENS.sub("—", tokens)
        return tokens if keep_case or self.keep_case else tokens.replace("İ", "i").lower()

    def lines_of(
        self, pieces: Sequence[bytes], *, as_written: bool = False
    ) -> tuple[bytes, Offsets]:
        """Pieces of text as a sentence a line with spaces between tokens; and lines per piece."""
        if self.pretokenized:
            pieces = [piece if piece.endswith(b"\n") else piece + b"\n" for piece in pieces]
            counts = np.array(list(map(_count_lines, pieces)), np.int64)
            text = b"".join(pieces)
            return (text if self.unit == "word" else _spell_out(text)), counts
        ends = np.fromiter(map(len, pieces), np.int64, len(pieces)).cumsum()
        text, counts, _ = prose.scan(
            b"".join(pieces), ends, letters=self.unit == "char", lines=self.lines
        )
        return (text if as_written else encode(self.normalise(decode(text)))), counts

    def words_of(
        self, pieces: Sequence[bytes], *, as_written: bool = False
    ) -> tuple[Words, Offsets]:
        """The tokens of pieces of text in the form that kernels take; and sentences per piece."""
        if not self.custom:
            text, counts = self.lines_of(pieces, as_written=as_written)
            return split(text), counts
        texts = [self.sentences(decode(piece)) for piece in pieces]
        counts = np.array([len(text) for text in texts], np.int64)
        return pack_sentences([sentence for text in texts for sentence in text]), counts

    def _custom_tokens(self, sentence: str) -> list[str]:
        assert self.custom
        tokens = self.custom(sentence)
        if isinstance(tokens, str):
            raise InputError("Your tokenizer returned a string. Make it return a list of strings.")
        return list(tokens)

    def _sentence_texts(self, text: str) -> list[str]:
        if self.custom is _missing_tokenizer:
            _missing_tokenizer(text)
        lines, places = self.prose_offsets(text, letters=False)
        firsts = np.cumsum([line.count(b" ") + 1 for line in lines.split(b"\n")[:-2]], dtype=int)
        cuts = [0, *places[firsts, 0].tolist(), len(text)]
        for i in range(1, len(cuts) - 1):
            while text[cuts[i] - 1] == "_":
                cuts[i] -= 1
        found = (" ".join(text[a:b].strip().splitlines()) for a, b in pairwise(cuts))
        return [sentence for sentence in found if sentence]

    def prose_offsets(self, text: str, letters: bool) -> tuple[bytes, Offsets]:
        """The tokens as written, a sentence a line, and the characters that each one spans."""
        data = text.encode("utf-8", "replace")
        lines, _, spans = prose.scan(
            data, np.array([len(data)]), letters=letters, lines=self.lines, spans=True
        )
        if len(data) == len(text):
            return lines, spans
        return lines, np.searchsorted(np.flatnonzero(np.frombuffer(data, np.int8) >= -64), spans)


def pack_sentences(sentences: Sequence[Sequence[str]]) -> Words:
    """Lists of tokens in the form that kernels take."""
    kinds = set(map(type, sentences))
    if any(issubclass(kind, str | bytes) or not issubclass(kind, Iterable) for kind in kinds):
        raise InputError(
            "Lists of tokens are mixed with something else. Give texts to Corpus.from_texts "
            "and lists of tokens to Corpus.from_sentences."
        )
    if not kinds <= {list, tuple}:
        sentences = list(map(list, sentences))
    ends = np.fromiter(map(len, sentences), np.int32, len(sentences)).cumsum(dtype=np.int32)
    try:
        text = encode("\0".join(map("\0".join, filter(None, sentences)))) + PADDING
    except TypeError:
        raise InputError("A token is not a string. Convert each one with str().") from None
    stops = np.flatnonzero(np.frombuffer(text, np.uint8)[: 1 - len(PADDING)] == 0).astype(np.int32)
    if len(stops) != ends[-1:].sum():  # some token holds a NUL, or there is none
        return pack(list(map(encode, chain.from_iterable(sentences))))._replace(line_ends=ends)
    return Words(text, np.concatenate([np.zeros(1, np.int32), stops[:-1] + 1]), stops, ends)


def _count_lines(text: bytes) -> int:
    if len(text) < 4096:
        return text.count(b"\n")
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == 10))  # faster, and frees the GIL


def _spell_out(text: bytes) -> bytes:
    """Pretokenized lines with a space after every character, and a sign for each gap."""
    lines = decode(text)
    if any(blank in lines for blank in ("  ", "\t", "\r", "\0")):
        lines = _BLANKS.sub(" ", lines)
    lines = lines.replace(" \n", "\n").replace("\n ", "\n").removeprefix(" ")
    return encode(" ".join(lines.replace(" ", SPACE_TOKEN)).replace("< u n k >", "<unk>"))


def _search(text: str, tokens: list[str]) -> list[tuple[int, int]]:
    """Where tokens that were not changed stand in their text."""
    places, at = [], 0
    for token in tokens:
        if token == SPACE_TOKEN and (gap := _BLANKS.match(text, at)):
            places.append(gap.span())
        elif (start := text.find(token, at)) >= 0:
            places.append((start, start + len(token)))
        else:
            raise InputError(f"The tokenizer's {token!r} is not in the text, so it has no offsets.")
        at = places[-1][1]
    return places


def _missing_tokenizer(_: str) -> list[str]:
    raise InputError(
        "This model was trained with a tokenizer of your own, which a file cannot hold. Open it "
        "with firth.load(path, tokenizer=your_function), or give it lists of tokens."
    )
