"""A tagged text, with each word's place in the original."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from firth._core.arrays import Floats
from firth._core.results import Table
from firth.hmm.entities import Span, link, spans, with_adjectives
from firth.hmm.splitting import Words


class TaggedWord(NamedTuple):
    """`text[start:end]` is the word, or the token that stands for it and others."""

    word: str
    tag: str
    confidence: float
    start: int
    end: int
    sentence: int


class Entity(NamedTuple):
    text: str
    label: str
    start: int
    end: int


class Link(NamedTuple):
    """A pronoun and what it may refer to, by a rule of thumb for English."""

    pronoun: str
    start: int
    entity_by_rule: str
    entity_start: int


@dataclass(frozen=True, repr=False, eq=False)
class Tagged(Sequence[TaggedWord]):
    """The words of `text`. `column` is where CoNLL-U puts their tags: upos, xpos or misc."""

    text: str
    split: Words
    tags: list[str]
    confidences: Floats
    column: str

    @property
    def words(self) -> list[str]:
        return self.split.words

    @cached_property
    def table(self) -> Table[TaggedWord]:
        """A row for each word."""
        columns = self.confidences.tolist(), *self.split.spans.T.tolist(), self._sentence_of
        return Table(map(TaggedWord, self.words, self.tags, *columns), TaggedWord._fields)

    @cached_property
    def entities(self) -> Table[Entity]:
        """The spans of BIO tags or, with other tags, the runs of proper nouns."""
        return Table(map(self._entity, self._spans), Entity._fields)

    @cached_property
    def links(self) -> Table[Link]:
        """Pronouns, each with its likeliest earlier entity. A rule finds them, not a model."""
        found = link(self.words, self._sentence_of, self._spans)
        pairs = ((i, self._entity(span)) for i, span in found.items())
        starts = self.split.spans[:, 0].tolist()
        return Table(
            (Link(self.words[i], starts[i], e.text, e.start) for i, e in pairs), Link._fields
        )

    def lines(self) -> Iterator[str]:
        """Each sentence as word/TAG text."""
        for first, last in pairwise(self.split.offsets.tolist()):
            yield " ".join(
                map("/".join, zip(self.words[first:last], self.tags[first:last], strict=True))
            )

    def conllu(self, first_id: int = 1) -> str:
        """CoNLL-U. MISC has each token's characters as TokenRange, and each word's Confidence."""
        places, chances, lines = self.split.spans.tolist(), self.confidences.tolist(), []
        form = {
            "upos": "{}\t_\t_\t_\t_\t_\t",
            "xpos": "_\t{}\t_\t_\t_\t_\t",
            "misc": "_\t" * 6 + "NER={}|",
        }
        columns = {tag: form[self.column].format(tag) for tag in set(self.tags)}
        for number, (first, last) in enumerate(pairwise(self.split.offsets.tolist()), first_id):
            rows, written = [], []
            for (start, end), same in groupby(range(first, last), places.__getitem__):
                members, token = list(same), self.text[start:end]
                tight = members[-1] + 1 < last and places[members[-1] + 1][0] == end
                misc = f"{'|SpaceAfter=No' * tight}|TokenRange={start}:{end}"
                written.append(token if tight else token + " ")
                if len(members) > 1:
                    ids = f"{members[0] - first + 1}-{members[-1] - first + 1}"
                    rows.append("\t".join([ids, token, *"_" * 7, misc[1:]]))
                    misc = ""
                rows += [
                    f"{i - first + 1}\t{self.words[i]}\t_\t{columns[self.tags[i]]}"
                    f"Confidence={chances[i]:.3f}{misc}"
                    for i in members
                ]
            lines += [f"# sent_id = {number}", f"# text = {''.join(written).rstrip()}", *rows, ""]
        return "\n".join([*lines, ""]) if lines else ""

    @cached_property
    def _sentence_of(self) -> list[int]:
        lengths = np.diff(self.split.offsets)
        numbers: list[int] = np.repeat(np.arange(1, len(lengths) + 1), lengths).tolist()
        return numbers

    @cached_property
    def _spans(self) -> list[Span]:
        bounds, bio = pairwise(self.split.offsets.tolist()), self.column == "misc"
        tags = self.tags if bio else with_adjectives(self.words, self.tags, self.split.offsets)
        return [span for a, b in bounds for span in spans(tags[a:b], bio, a)]

    def _entity(self, span: Span) -> Entity:
        start, end = int(self.split.spans[span.first, 0]), int(self.split.spans[span.last - 1, 1])
        return Entity(" ".join(self.text[start:end].split()), span.label, start, end)

    def __len__(self) -> int:
        return len(self.tags)

    def __getitem__(self, index: Any) -> Any:
        return self.table[index]

    def __iter__(self) -> Iterator[TaggedWord]:
        return iter(self.table)

    def __repr__(self) -> str:
        return repr(self.table)

    def _repr_html_(self) -> str:
        return self.table._repr_html_()
