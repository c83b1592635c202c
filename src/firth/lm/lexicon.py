"""A model's way from text to word ids and back."""

import re
import string
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias, cast

import numpy as np

from firth._core.arrays import Array, Ids, Offsets
from firth._core.errors import InputError
from firth._core.modelfile import Contents
from firth.lm.scorer import Candidates
from firth.lm.stream import Markers
from firth.text.joining import join
from firth.text.tokenizer import SPACE_TOKEN, Splitter, Tokenizer, pack_sentences
from firth.text.vocabulary import END, SPECIALS, START, Spellings, Vocabulary, decode, encode
from firth.text.words import Words, split

Sentence: TypeAlias = str | Sequence[str]
"""Text for the model's tokenizer, or a list of tokens."""

_MARKER = re.compile(r"\s*(</?s>)\s*")


class Encoded(NamedTuple):
    """Texts as ids (-1 if unknown), where each sentence starts, and the sentences in each text."""

    words: Words
    ids: Ids
    offsets: Offsets
    sentences: Offsets


@dataclass(frozen=True, eq=False)
class Lexicon:
    """A tokenizer, a vocabulary, each word's usual casing, and the sentence markers.

    nltk: follow nltk.lm, where <s> is counted and predicted like a word.
    """

    tokenizer: Tokenizer
    vocabulary: Vocabulary
    casing: Spellings | None = None
    markers: Markers = Markers()  # noqa: RUF009
    nltk: bool = False

    @classmethod
    def from_contents(cls, contents: Contents, custom: Splitter | None) -> Self:
        settings, vocabulary = contents.settings, Vocabulary.from_contents(contents)
        casing = (
            Spellings.from_contents(contents, "casing") if "casing" in contents.arrays else None
        )
        if casing and len(casing) != len(vocabulary):
            raise ValueError("its two lists of words differ in length")
        return cls.from_settings(settings["text"], vocabulary, casing, custom)

    @classmethod
    def from_settings(
        cls,
        settings: Any,
        vocabulary: Vocabulary,
        casing: Spellings | None,
        custom: Splitter | None,
    ) -> Self:
        markers = Markers(*(range(64).index(count) for count in settings["markers"]))
        tokenizer = Tokenizer.from_settings(settings["tokenizer"], custom)
        return cls(tokenizer, vocabulary, casing, markers, bool(settings["nltk"]))

    def settings(self) -> dict[str, Any]:
        return {
            "tokenizer": self.tokenizer.settings(),
            "markers": [*self.markers],
            "nltk": self.nltk,
        }

    def arrays(self) -> dict[str, Array]:
        return self.vocabulary.arrays() | (self.casing.arrays("casing") if self.casing else {})

    def possible(self) -> Array:
        """Which words can come next at all."""
        possible = np.ones(len(self.vocabulary), bool)
        possible[START], possible[END] = self.nltk and self.markers.before, self.markers.after
        return possible

    def keep(self, kept: Array) -> "Lexicon":
        """The same with only the words marked in `kept`, in the same order."""
        if kept.all():
            return self
        ids = np.flatnonzero(kept)
        casing = self.casing and Spellings.of(self.casing.spell(ids.tolist()))
        vocabulary = Vocabulary.numbering(self.vocabulary.packed(ids))[0]
        return replace(self, vocabulary=vocabulary, casing=casing)

    def encode(self, texts: Sequence[Sentence], *, documents: bool = False) -> Encoded:
        """Strings or lists of tokens as ids. Each is at least one sentence, if an empty one.

        documents: each line of a pretokenized string is a sentence.
        """
        if documents and self.tokenizer.pretokenized:
            strings = cast(Sequence[str], texts)
            words = self.tokenizer.words_of([encode("\n".join([*strings, ""]))])[0]
            sentences = np.ones(len(texts), np.int64)
            if len(words.line_ends) > len(texts):
                sentences += [text.count("\n") for text in strings]
        else:
            words, sentences = self._split(texts)
        offsets = np.concatenate([np.zeros(1, np.int64), words.line_ends])
        if not sentences.all():
            empty = sentences.cumsum()[sentences == 0]
            offsets, sentences = np.insert(offsets, empty, offsets[empty]), np.maximum(sentences, 1)
        return Encoded(words, self.vocabulary.find(words), offsets, sentences)

    def _split(self, texts: Sequence[Any]) -> tuple[Words, Offsets]:
        tokenizer, ones = self.tokenizer, np.ones(len(texts), np.int64)
        try:
            joined = "\n".join(texts)
        except TypeError:
            if not all(isinstance(text, list | tuple) for text in texts):
                return self._split_mixed(texts)
            if tokenizer.is_prose:
                texts = [[self.normalise(token) for token in tokens] for tokens in texts]
            return pack_sentences(texts), ones
        if not tokenizer.pretokenized:
            return tokenizer.words_of(list(map(encode, texts)))
        for _ in range(2):
            text = encode(joined + "\n")
            words = split(text) if tokenizer.unit == "word" else tokenizer.words_of([text])[0]
            if len(words.line_ends) > len(texts):  # a string is one sentence, whatever its lines
                joined = "\n".join([text.replace("\n", " ") for text in texts])
            else:
                break
        return words, ones

    def _split_mixed(self, texts: Sequence[Any]) -> tuple[Words, Offsets]:
        if all(isinstance(text, str | bytes) for text in texts):
            return self._split([decode(t) if isinstance(t, bytes) else t for t in texts])
        if not all(isinstance(text, list | tuple | np.ndarray) for text in texts):
            kinds = ", ".join(sorted({type(text).__name__ for text in texts}))
            raise InputError(
                f"The sentences are of type {kinds}. Give strings, or lists of tokens."
            )
        return self._split([list(text) for text in texts])

    def normalise(self, token: str) -> str:
        """One token in the form that the vocabulary has."""
        if not isinstance(token, str):
            raise InputError(f"The token {token!r} is not a string. Convert it with str().")
        if self.nltk and token == "<UNK>":
            return SPECIALS[0]
        if self.tokenizer.unit == "char" and token == " ":
            return SPACE_TOKEN
        return self.tokenizer.normalise(token)

    def tokens(self, text: Sentence, *, last_sentence: bool = True) -> list[str]:
        """The tokens of a context, in which <s> and </s> may be written.

        Where a sentence starts inside prose, what went before gives way to <s>.
        """
        if not isinstance(text, str):
            return [self.normalise(token) for token in text]
        tokens: list[str] = []
        for index, part in enumerate(_MARKER.split(text) if "s>" in text else [text]):
            if index % 2:
                tokens.append(part)
                continue
            if not part:
                continue
            for number, sentence in enumerate(self.tokenizer.sentences(part)):
                if number and last_sentence and not self.tokenizer.pretokenized:
                    tokens = [SPECIALS[START]] * self.markers.before
                tokens += sentence
            if self.tokenizer.unit == "char":  # a gap at either end is a letter too
                if part[0] == " " and not index and tokens[:1] != [SPECIALS[START]]:
                    tokens.insert(0, SPACE_TOKEN)
                if part[-1] == " " and part.strip():
                    tokens.append(SPACE_TOKEN)
        return tokens

    def one_token(self, word: str) -> str:
        """A string that is meant as one token, in the form that the vocabulary has."""
        token = self.normalise(word)
        if self.tokenizer.custom or token in self.vocabulary:
            return token
        tokens = self.tokens(word, last_sentence=False)
        if len(tokens) != 1:
            raise InputError(
                f"{word!r} is {len(tokens)} tokens to this model, not one. Try score()."
            )
        return tokens[0]

    def ids(self, tokens: Sequence[str]) -> Ids:
        """The id of each token; that of <unk> for an unknown one."""
        return np.maximum(self.vocabulary.ids(tokens), 0)

    def context(self, text: Sentence, order: int, *, start: bool = False) -> Ids:
        """The ids that a model of this order looks at after a text, which may start a sentence."""
        tokens = self.tokens(text)
        if start and tokens[:1] != [SPECIALS[START]]:
            tokens = [SPECIALS[START]] * self.markers.before + tokens
        return self.ids(tokens[max(len(tokens) + 1 - order, 0) :])

    def starting_with(self, prefix: str) -> Candidates:
        """The words that start with these letters."""
        rank, by_rank, words = self._alphabet
        prefix = self.normalise(prefix)
        return Candidates(
            rank, by_rank, bisect_left(words, prefix), bisect_left(words, prefix + "\U0010ffff")
        )

    @cached_property
    def _alphabet(self) -> tuple[Ids, Ids, list[str]]:
        words = self.vocabulary.words
        by_rank = sorted(range(len(SPECIALS), len(words)), key=words.__getitem__)
        rank = np.full(len(words), -1, np.int32)
        rank[by_rank] = np.arange(len(by_rank))
        return rank, np.array(by_rank, np.int32), [words[i] for i in by_rank]

    def written(self, ids: Sequence[int]) -> list[str]:
        """Words in their usual casing."""
        return (self.casing or self.vocabulary).spell(ids)

    def text(self, ids: Sequence[int], before: str = "", *, starts: bool = True) -> str:
        """Words as running text that goes on from `before`."""
        return join(self.written(ids), self.tokenizer, before, starts=starts)

    def why_unknown(self, words: Sequence[str]) -> str:
        """The likeliest reason that the model does not know these words, with its cure."""
        stripped = [word.strip(string.punctuation + "“”‘’—«»") for word in words]
        guesses = {
            "The model's words are in lower case. Put the text in lower case.": map(
                str.lower, words
            ),
            "The model's words are in capitals. Put the text in capitals.": map(str.upper, words),
            "The model expects punctuation to be split off or removed.": stripped,
            "The model expects lower case, with punctuation split off.": map(str.lower, stripped),
            "The model expects capitals and no punctuation.": map(str.upper, stripped),
            "The model expects SentencePiece pieces. Encode the text.": (
                "▁" + w[0] for w in words if w
            ),
        }
        known = {
            reason: (self.vocabulary.ids(forms) > END).sum() for reason, forms in guesses.items()
        }
        reason = max(known, key=known.__getitem__)
        if 2 * known[reason] >= len(words):
            return reason
        return (
            f"The model ({self.tokenizer}) was "
            "trained on another language, on other tokens or on too little. Train on similar text."
        )
