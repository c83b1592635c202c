"""The counts that keywords are judged against: another corpus's, or a frequency list."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from firth._core.errors import InputError
from firth._core.files import label
from firth.analysis.index import Index
from firth.text.corpus import as_corpus
from firth.text.counted import counted_lines
from firth.text.sources import read_lines
from firth.text.vocabulary import decode


def reference_counts(index: Index, reference: Any, listed: Any) -> Counter[str]:
    if reference is not None and listed is not None:
        raise InputError("Both a reference corpus and a frequency list are given. Choose one.")
    if reference is not None:
        corpus = as_corpus(getattr(reference, "corpus", reference))
        words, counts = corpus.vocabulary.words[3:], corpus.frequencies()[3:].tolist()
    elif isinstance(listed, Mapping):
        words, counts = list(listed), list(listed.values())
    else:
        parts = list(counted_lines(read_lines(listed), label(listed)))
        words = [word.strip() for text, _ in parts for word in decode(text).split("\n")[:-1]]
        counts = [count for _, numbers in parts for count in numbers.tolist()]
    totals = Counter[str]()
    for key, count in zip(index.keys(words), counts, strict=True):
        if count and any(map(str.isalnum, key)):
            totals[key] += count
    return totals
