"""Named entities as spans of words, and a rule that links pronouns to them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

PROPER = frozenset({"PROPN", "NNP", "NNPS", "NP", "NPS", "NPP"})

_PRONOUNS = {
    **dict.fromkeys(["he", "him", "his", "himself"], "he"),
    **dict.fromkeys(["she", "her", "hers", "herself"], "she"),
    **dict.fromkeys(["it", "its", "itself"], "it"),
    **dict.fromkeys(["they", "them", "their", "theirs", "themselves"], "they"),
}
_TITLES = {
    **dict.fromkeys(["mr", "sir", "lord", "king", "prince", "uncle", "father"], "he"),
    **dict.fromkeys(["mrs", "ms", "miss", "lady", "queen", "princess", "aunt", "madame"], "she"),
}
_PLACING = frozenset({"in", "at", "near", "across", "through", "into", "around", "over", "on"})
_PREPOSITIONS = _PLACING | {"of", "to", "from", "for", "with", "by", "about"}
_SENTENCES_BACK = 2


class Span(NamedTuple):
    """The words from `first` up to `last`."""

    first: int
    last: int
    label: str


def is_bio(tags: Sequence[str]) -> bool:
    """Whether a set of tags marks spans, as BIO, BIOES or BILOU do."""
    return any(t != "O" for t in tags) and all(
        t == "O" or (t[:1] in "BIESLU" and t[1:2] in "-_") for t in tags
    )


def spans(tags: Sequence[str], bio: bool, start: int = 0) -> Iterator[Span]:
    """The entities of a sentence. As in CoNLL's scorer, an I that continues nothing starts one."""
    first, label = 0, None
    for i, tag in enumerate([*tags, "O"]):
        mark, kind = (tag[0], tag[2:] or "NAME") if bio else ("I" if tag in PROPER else "O", "NAME")
        if label and (mark in "BOSU" or kind != label or (bio and tags[i - 1][0] in "ESLU")):
            yield Span(start + first, start + i, label)
            label = None
        if mark != "O" and not label:
            first, label = i, kind


def with_adjectives(words: Sequence[str], tags: Sequence[str], firsts: Iterable[int]) -> list[str]:
    """The tags, with the New of New York as a proper noun.

    A sentence's first capital tells less.
    """
    tags, opening = list(tags), set(firsts)
    for i in range(len(tags) - 2, -1, -1):
        if tags[i + 1] in PROPER and tags[i] in ("ADJ", "JJ") and words[i].istitle():
            inside = i not in opening or words[i] in ("New", "United", "Great", "North", "South")
            tags[i] = tags[i + 1] if inside and i + 1 not in opening else tags[i]
    return tags


def link(
    words: Sequence[str], sentence_of: Sequence[int], entities: Sequence[Span]
) -> dict[int, Span]:
    """The likeliest earlier entity for each third-person pronoun that has one.

    An entity must have been named or meant in this sentence or the two before. A title, "the" or
    a preposition of place limits the pronouns that fit it, and so does a pronoun linked before.
    A later sentence wins, then a name that follows no preposition, then the first in its sentence.
    """
    lower = [word.lower().rstrip(".") for word in words]
    ending = {entity.last - 1: entity for entity in entities}
    recent: list[tuple[int, int, int, Span]] = []  # sentence, rank, minus the place, entity
    fitting: dict[str, set[str]] = {}  # by the last word of a name
    links = {}
    for i, word in enumerate(lower):
        if entity := ending.get(i):
            before = [lower[j] if j >= 0 else "" for j in (entity.first - 2, entity.first - 1)]
            fitting[word] = _fitting(
                lower[entity.first : entity.last], before, entity.label, fitting.get(word)
            )
            governed = before[before[1] != "the"] in _PREPOSITIONS
            recent.append((sentence_of[i], 0 if governed else 1, -i, entity))
        elif (pronoun := _PRONOUNS.get(word)) and (words[i].islower() or words[i].istitle()):
            recent = [m for m in recent[-20:] if m[0] >= sentence_of[i] - _SENTENCES_BACK]
            if able := [m for m in recent if pronoun in fitting[lower[m[3].last - 1]]]:
                entity = links[i] = max(able)[3]
                fitting[lower[entity.last - 1]] = {pronoun}
                recent.append((sentence_of[i], 1, -i, entity))
    return links


def _fitting(name: list[str], before: list[str], label: str, known: set[str] | None) -> set[str]:
    if title := _TITLES.get(name[0]) or _TITLES.get(before[1]):
        return {title}
    if known:
        return known
    if label.startswith("PER"):
        return {"he", "she"}
    if before[1] == "the":
        return {"it", "they"} if name[-1].endswith("s") else {"it"}
    return {"it"} if before[1] in _PLACING or label != "NAME" else {"he", "she", "it"}
