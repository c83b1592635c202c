"""A text's tokens, and which of them a corrector may touch."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from firth._core.arrays import Array, Ids, Offsets, offsets_of, owners_of, tally
from firth.spell.alphabet import FOREIGN
from firth.spell.channel import LONGEST
from firth.spell.dictionary import Dictionary, is_word
from firth.text import prose
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import Vocabulary, decode, encode
from firth.text.words import PADDING, Words, split

_TOKENIZER = Tokenizer()
_CODE = re.compile(rb"```.*?(?:```|\Z)|`[^`'\n]{1,200}`|</?[A-Za-z!][^<>\n]{0,500}>", re.DOTALL)
_CODE_LINE = re.compile(
    rb"^(?:(?: {4}|\t)[^\n]*(?:[=(){}\[\];]|\w\.\w)|[^\n]*(?:[{}]| = |==|->|=>))[^\n]*",
    re.MULTILINE,
)
# Parts of words: before n't or 't, clipped (goin'), cut at the end of a line, or called as code.
_AFTER_FRAGMENT = re.compile(
    rb"[ n\-(](?:(?<= )n?'t\b|(?<=in)(?:'|\xe2\x80\x99)|(?<=-)\r?\n|(?<=\()[\w)])"
)
_COMMAND = re.compile(
    rb"\n(?: {4}|\t)\s*[a-z$][^\n]*[^.,;:!?\s]\r?$|[ \n]--?[a-z][\w-]*", re.MULTILINE
)
# What splits a word in pasted text: a soft line break, an unseen space, a misread accented letter.
_SPLITTER = re.compile(rb"=\r?\n|\xe2\x80[\x8b\xa2]|\xef\xbf\xbd|\xc2[\xa2-\xaa\xb0-\xb3\xb5-\xba]")
_SIGNS = np.isin(np.arange(256), list(b"0123456789@/\\_=<>#$%&+^|~{}"))
_LETTERS = np.array([chr(byte).isalpha() or (byte > 0xC2 and byte != 0xE2) for byte in range(256)])


@dataclass(frozen=True)
class Passage:
    """Token i is `data[starts[i]:ends[i]]`, and in normal form `words[word_of[i]]`.

    known: by word. free: the tokens that may be changed. joined: the dictionary's number for each
    token run together with the next, or -1.
    """

    data: bytes
    starts: Offsets
    ends: Offsets
    sentences: Offsets
    words: list[str]
    word_of: Ids
    known: Array
    capital: Array
    free: Array
    joined: Ids

    @classmethod
    def of(cls, text: str, dictionary: Dictionary, own_words: Collection[str]) -> "Passage":
        data = text.encode("utf-8", "surrogatepass")
        lines, _, spans = prose.scan(
            data, np.array([len(data)]), letters=False, lines=False, spans=True
        )
        tokens = split(lines)
        forms, form_of = Vocabulary.numbering(tokens)
        normal = _TOKENIZER.normalise(" ".join(forms)).split(" ")
        numbers = {word: number for number, word in enumerate(dict.fromkeys(normal))}
        words, word_of = (
            list(numbers),
            np.array([numbers[word] for word in normal], np.int32)[form_of],
        )
        starts, ends = spans.T
        sentences = np.concatenate([np.zeros(1, np.int64), tokens.line_ends])
        sentence_of = owners_of(sentences)

        letters, places = dictionary.alphabet.spell(words)
        native = np.diff(offsets_of(letters == FOREIGN)[places]) == 0
        wordlike = np.array(list(map(is_word, words)))
        known, wordy = dictionary.knows(words), wordlike[word_of]
        free = (
            wordlike & native & (np.diff(places) <= LONGEST) & [w not in own_words for w in words]
        )[word_of]

        # Capitals inside a sentence mark names and acronyms, unless the whole text shouts.
        shouting = text.isupper()
        capital = np.array([form[0].isupper() and not shouting for form in forms])[form_of]
        free &= np.array([shouting or form[1:] == form[1:].lower() for form in forms])[form_of]
        capitals = np.flatnonzero((tally(word_of[capital], len(words)) > 0) & ~known)
        names = capitals[dictionary.knows([words[i].capitalize() for i in capitals.tolist()])]
        free &= ~(capital & np.isin(word_of, names))
        words_before = offsets_of(wordy)
        first = words_before[:-1] == words_before[sentences[sentence_of]]
        named = capital & ~first
        free &= ~(capital & (tally(word_of[named], len(words)) > 0)[word_of])
        free[:-1] &= ~(
            capital[:-1] & named[1:] & (np.array(words, object) != "i")[word_of[1:]] & wordy[1:]
        )

        free &= ~_is_code(data, starts, ends)
        free &= ~_is_fragment(data, starts, ends)
        joined = _joined(lines, dictionary)
        spaced = (starts[1:] == ends[:-1] + 1) & (np.frombuffer(data, np.uint8)[ends[:-1]] == 32)
        joined[:-1][~(spaced & free[:-1] & free[1:] & (sentence_of[1:] == sentence_of[:-1]))] = -1
        return cls(data, starts, ends, sentences, words, word_of, known, capital, free, joined)

    def uses(self, asked: Array) -> Array:
        """In how many different surroundings the text has each word that is marked in `asked`."""
        padded, at = np.pad(self.word_of, 1), np.flatnonzero(asked[self.word_of])
        contexts = np.unique(np.stack([padded[at + 1], padded[at], padded[at + 2]], axis=1), axis=0)
        return tally(contexts[:, 0].copy(), len(self.words))


def _is_code(data: bytes, starts: Offsets, ends: Offsets) -> Array:
    """Which tokens are in an address, a path, a number's unit, a tag or a piece of code."""
    raw = np.frombuffer(data + b"  ", np.uint8)
    blanks = np.flatnonzero(raw <= 32)
    dots = np.flatnonzero((raw == 46) | (raw == 58))
    signs = np.append(
        np.flatnonzero(_SIGNS[raw]), dots[_LETTERS[raw[dots + 1]] & (raw[dots - 1] != 46)]
    )
    marked = np.zeros(len(blanks) + 1, bool)  # for each run of non-blank bytes
    marked[blanks.searchsorted(signs)] = True
    code = marked[blanks.searchsorted(starts)]
    clues = {
        _CODE: (b"`", b"<"),
        _CODE_LINE: (b"=", b"{", b"\n    ", b"\t"),
        _COMMAND: (b" -", b"\n-", b"\n    ", b"\t"),
        _SPLITTER: (b"=", b"\x80\x8b", b"\x80\xa2", b"\xc2", b"\xef"),
    }
    for pattern in (pattern for pattern in clues if any(clue in data for clue in clues[pattern])):
        reach = pattern is _SPLITTER  # to the letters on either side
        for match in pattern.finditer(data):
            first = ends.searchsorted(match.start() - reach, "right")
            code[first : starts.searchsorted(match.end() + reach)] = True
    return np.asarray(code)


def _is_fragment(data: bytes, starts: Offsets, ends: Offsets) -> Array:
    """Which tokens are parts of words, such as the un of un-American or the ve of we 've."""
    raw = np.frombuffer(data + b" ", np.uint8)
    before, after = raw[starts - 1], raw[ends]
    fragments = (ends - starts <= 3) & (np.isin(before, list(b"'-\x99")) | (after == 45))
    places = [match.start() + (match[0][:1] == b"n") for match in _AFTER_FRAGMENT.finditer(data)]
    fragments |= np.isin(ends, places)
    fragments[1:] |= (before[1:] == 10) & (raw[starts[:-1]] == 45) & (raw[starts[:-1] - 1] > 64)
    return np.asarray(fragments)


def _joined(lines: bytes, dictionary: Dictionary) -> Ids:
    tokens = split(encode(_TOKENIZER.normalise(decode(lines))))
    gaps = np.arange(len(tokens.starts), dtype=np.int32)  # one separator follows each token
    starts, ends = tokens.starts - gaps, tokens.ends - gaps
    pairs = Words(
        tokens.text.translate(None, b" \n") + PADDING, starts[:-1], ends[1:], tokens.line_ends
    )
    return np.append(dictionary.numbers[dictionary.vocabulary.find(pairs)], np.int32(-1))[
        : len(starts)
    ]
