"""Shannon's series of approximations to a language (1948, section 3)."""

import math
import unicodedata
from typing import NamedTuple, Unpack

import numpy as np

from firth._core.errors import InputError, whole_number
from firth._core.randomness import seeded
from firth._core.results import Table
from firth.lm.model import LanguageModel
from firth.text.corpus import Corpus, Text, as_corpus
from firth.text.joining import join
from firth.text.tokenizer import SPACE_TOKEN, TextOptions

_ENOUGH = 1_000_000  # tokens; sentences are taken at even steps from a larger text


class Rung(NamedTuple):
    """`bits` is the model's entropy for each letter or word, on the text it was trained on."""

    unit: str
    order: int
    bits: float
    sample: str


def ladder(
    text: Text,
    *,
    letters: int = 4,
    words: int = 3,
    width: int = 72,
    seed: int | None = None,
    **options: Unpack[TextOptions],
) -> Table[Rung]:
    """Text drawn from uniform letters, then from letter and word n-grams up to these orders."""
    corpus, random = as_corpus(text, **options), seeded(seed)
    corpus.require_words()
    whole_number("width", width, 1, 100_000)
    if corpus.tokenizer.unit == "char":
        raise InputError("The ladder needs words, and finds their letters itself. Drop the unit.")
    corpus = corpus.select(np.arange(0, len(corpus), -(-len(corpus.ids) // _ENOUGH)))
    spelling = {word: "".join(filter(_is_letter, word)) for word in corpus.vocabulary.words[3:]}
    plain = (list(filter(None, map(spelling.get, sentence))) for sentence in corpus)
    lines = [join(sentence, corpus.tokenizer, starts=False) for sentence in plain if sentence]
    spelt = Corpus.from_texts(["\n".join(lines)], unit="char", pretokenized=True)
    spelt.require_words()
    alphabet = [letter.replace(SPACE_TOKEN, " ") for letter in spelt.vocabulary.words[3:]]
    uniform = "".join(random.choice(alphabet, width))
    rungs = Table([Rung("letters", 0, math.log2(len(alphabet)), uniform)])
    for unit, source, highest in ("letters", spelt, letters), ("words", corpus, words):
        for order in range(1, whole_number(unit, highest, 0, 20) + 1):
            model = LanguageModel.train(source, order, smoothing="mle")
            sample = _fill(model, width, random)
            rungs.append(Rung(unit, order, model.evaluate(source).bits_per_token, sample))
    return rungs


def _is_letter(character: str) -> bool:
    return unicodedata.category(character)[0] in "LM"


def _fill(model: LanguageModel, width: int, random: np.random.Generator) -> str:
    """Sentences up to about `width` characters, cut at a space."""
    text = ""
    for _ in range(10 * width):
        text = f"{text} {model.generate(seed=int(random.integers(2**62)))}".strip()
        if len(text) >= width:
            break
    end = text.rfind(" ", width // 2, width + 1) if len(text) > width else width
    return text[: end if end > 0 else width]
