"""A corpus made ready for questions, as users meet it."""

import copy
import os
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeVar, Unpack

import numpy as np

from firth._core.arrays import Array, ranges
from firth._core.errors import InputError, one_of, whole_number
from firth._core.files import PathLike
from firth.analysis import (
    association,
    concordance,
    frequency,
    measures,
    projection,
    summary,
    tabulating,
)
from firth.analysis.index import Index
from firth.analysis.language import languages, read_word_list, stop_list
from firth.analysis.noted import Noted
from firth.analysis.parts import Parts
from firth.analysis.phrases import Phrase, Repeats
from firth.analysis.projection import Drawing, Projection
from firth.analysis.query import Hits, Searcher
from firth.analysis.reference import reference_counts
from firth.analysis.scatter import Scatter, of_measures
from firth.analysis.summary import DocumentRow, Growth, Summary, Zipf
from firth.analysis.topics import Topics, topics
from firth.text.corpus import Corpus, Text, as_corpus

WordList = PathLike | Iterable[str]
N = TypeVar("N", bound=Noted[Any])


class Analysis:
    """Statistics, search and maps of a Corpus, a path or strings. It never changes.

    language: an ISO code such as "fr"; by default it is detected.
    stop_words: words, a file of them, a language or "none"; by default the language's own.
    forms: count each "word" apart, or together all with one "stem" or "lemma".
    lists: named lists of words, or files of them, for queries such as @positive.
    """

    def __init__(
        self,
        text: Text,
        *,
        language: str | None = None,
        stop_words: WordList | None = None,
        forms: str = "word",
        lists: Mapping[str, WordList] | None = None,
    ) -> None:
        read = isinstance(text, str | os.PathLike)
        self.corpus = Corpus.read(text, keep_text=True) if read else as_corpus(text)  # type: ignore[arg-type]
        self.lists = {name: read_word_list(words) for name, words in (lists or {}).items()}
        self.index = index = Index(self.corpus, language and language.lower(), forms)
        self.language, self._search = index.language, Searcher(index, self.lists)
        self._repeats = cache(lambda: Repeats(index))
        self._stop(stop_words)

    def _stop(self, words: WordList | None) -> None:
        if words is None:
            words = stop_list(self.language) if self.language else ()
        elif (
            isinstance(words, str) and not os.path.isfile(words) and words in ("none", *languages())
        ):
            words = () if words == "none" else stop_list(words)
        self.stop_words, index = read_word_list(words), self.index
        if index.corpus.tokenizer.keep_case or index.forms != "word":
            self._stopped: Array = np.array(
                [term.lower() in self.stop_words for term in index.terms]
            )
        else:
            self._stopped = np.zeros(len(index.terms), bool)
            self._stopped[[index.by_key[w] for w in self.stop_words if w in index.by_key]] = True
        self._ranked = np.flatnonzero(~self._stopped)

    def with_stop_words(self, words: WordList) -> "Analysis":
        """The same corpus with another stop list, such as `stop_words | {"said"}`."""
        other = copy.copy(self)
        other._stop(words)
        return other

    def where(self, /, **wanted: Any) -> "Analysis":
        """Only some of the documents, as `Corpus.where` chooses them."""
        corpus, forms = self.corpus.where(**wanted), self.index.forms
        return Analysis(
            corpus,
            language=self.language,
            stop_words=self.stop_words,
            forms=forms,
            lists=self.lists,
        )

    def summary(self) -> Summary:
        """Sizes, variety, lengths and readability."""
        return summary.summary(self.index, self._stopped)

    def documents(self, limit: int | None = None, offset: int = 0) -> Noted[DocumentRow]:
        """The same for each document, with its distinctive words."""
        return summary.documents(self.index, self._stopped, _page(limit, offset))

    def zipf(self) -> Zipf:
        """Counts by rank, stop words included."""
        return summary.zipf(self.index)

    def growth(self) -> Growth:
        """The number of distinct words as the text goes on."""
        return summary.growth(self.index)

    def terms(self, query: str | None = None, top: int | None = 25) -> frequency.Terms:
        """The commonest terms that are not stop words, or the series of a query."""
        if query is None:
            return frequency.terms(self.index, self._ranked[_page(top)], len(self._ranked))
        return frequency.series_terms(self.index, self._series(query, _page(top).stop))

    def trends(
        self,
        query: str | None = None,
        *,
        by: str | None = None,
        segments: int | None = None,
        top: int = 5,
    ) -> frequency.Trends:
        """Frequencies by document, by a key of the metadata, or in equal segments of the whole."""
        return frequency.trends(self._series(query, top), Parts.of(self.index, by, segments))

    def dispersion(
        self, query: str | None = None, *, bins: int = 400, top: int = 5
    ) -> frequency.Dispersion:
        """Where the hits fall in each document."""
        return frequency.dispersion(
            self.index, self._series(query, top), whole_number("bins", bins, 1, 10**6)
        )

    def correlations(
        self,
        query: str,
        *,
        by: str | None = None,
        segments: int | None = None,
        top: int | None = 25,
    ) -> Noted[frequency.Correlation]:
        """Which of the 1,000 commonest terms rise and fall with a query.

        By default over the documents if there are 10 to 500, and otherwise over 50 segments.
        """
        if not (by or segments or 10 <= len(self.index.names) <= 500):
            segments = 50
        hits = self._search.hits(query)
        result = frequency.correlations(
            self.index, hits, self._ranked[:1000], Parts.of(self.index, by, segments)
        )
        del result[_page(top).stop or len(result) :]
        return self._advised(result, hits)

    def kwic(
        self,
        query: str,
        *,
        span: int = 5,
        sort: str | None = None,
        limit: int | None = 50,
        offset: int = 0,
    ) -> concordance.Concordance:
        """Each hit with `span` words on both sides. sort: left, right, or such as "1R 2R 1L"."""
        hits, span = self._search.hits(query), whole_number("span", span, 0, 1000)
        return self._advised(
            concordance.concordance(self.index, hits, span, sort, _page(limit, offset)), hits
        )

    def passage(
        self, position: int = 0, words: int = 100, query: str | None = None
    ) -> concordance.Passage:
        """The text as written from a position on, with the hits of a query marked."""
        position = whole_number("position", position, 0, len(self.index.ids) - 1)
        hits = None if query is None else self._search.hits(query)
        return concordance.passage(self.index, position, whole_number("words", words, 1), hits)

    def collocates(
        self,
        query: str,
        *,
        span: int | tuple[int, int] = 5,
        measure: str = "log_likelihood",
        min_count: int = 3,
        top: int | None = 25,
    ) -> association.Collocates:
        """Words that are commoner near the hits than elsewhere.

        span: words a side, or (left, right).
        """
        hits = self._search.hits(query)
        return self._advised(self._collocates(hits, span, measure, min_count, top), hits)

    def network(
        self, query: str | None = None, *, span: int = 5, top: int = 5, links: int = 6
    ) -> association.Network:
        """Each series of a query, or the `top` terms, joined to its `links` strongest
        collocates.
        """
        edges = (
            association.Edge(hits.label, c.term, c.count, c.log_likelihood)
            for hits in self._series(query, top)
            for c in self._collocates(hits, span, "log_likelihood", 2, links)
        )
        note = f"Each term's {links} strongest collocates within {span} words, by four-term G²."
        return association.Network(edges, association.Edge._fields, note)

    def keywords(
        self,
        target: Mapping[str, Any] | str | None = None,
        *,
        reference: "Analysis | Text | None" = None,
        frequencies: PathLike | Mapping[str, int] | None = None,
        rarer: bool = False,
        top: int | None = 25,
    ) -> association.Keywords:
        """Words that are commoner in the target than in the other documents, or in a reference.

        target: a document's name, or metadata as for `where`; by default the whole corpus.
        reference: another corpus. frequencies: or words and their counts, or a file of them.
        """
        index, here = self.index, self.index.counts
        if target is not None:
            if isinstance(target, str):
                target = {"name": index.named(target)}
            cells = ranges(index.bags.offsets, np.array(self.corpus.matching(**target)))[0]
            here = np.bincount(index.bags.terms[cells], index.bags.counts[cells], len(here))
        terms, stopped, there = index.terms, self._stopped, index.counts - here
        if reference is not None or frequencies is not None:
            counts = reference_counts(index, reference, frequencies)
            there = np.array(
                [counts.pop(key, 0) for key in index.by_key] + list(counts.values()), np.int64
            )
            terms, here = [*terms, *counts], np.pad(here, (0, len(counts)))
            stopped = np.append(stopped, np.array([w in self.stop_words for w in counts], bool))
        if not (here.sum() and there.sum()):
            raise InputError(
                "Keywords need words on both sides. Name some of the documents as the target "
                "(--target), or give a reference corpus (--reference) or a list (--frequencies)."
            )
        return association.keywords(
            terms, here, there, (int(here.sum()), int(there.sum())), stopped, rarer, _page(top).stop
        )

    def phrases(
        self,
        query: str | None = None,
        *,
        sort: str = "count",
        min_count: int = 2,
        min_length: int = 2,
        top: int | None = 25,
    ) -> Noted[Phrase]:
        """Repeated runs of words, by "count" or "length"; with a query, those that
        contain a hit.
        """
        limits = (
            whole_number("min_count", min_count, 2),
            whole_number("min_length", min_length, 2, 50),
        )
        hits, sort = (
            None if query is None else self._search.hits(query),
            one_of("sort", sort, ("count", "length")),
        )
        return self._repeats().top(self._stopped, hits, sort, *limits, _page(top).stop)

    def topics(self, count: int = 10, *, seed: int = 0) -> Topics:
        """Sets of words that occur in the same passages."""
        return topics(
            self.index,
            self._stopped,
            whole_number("count", count, 1, 200),
            whole_number("seed", seed, 0, 2**32 - 1),
        )

    def scatter(
        self, x: str, y: str, *, of: str = "terms", top: int = 200, log: bool | None = None
    ) -> Scatter:
        """Two measures of the `top` terms, or of the documents.

        Terms: count, per_million, documents, dispersion, length, rank, or a document's name.
        Documents: a column of `documents`, a key of the metadata, or query:WORDS per million.
        """
        if one_of("of", of, ("terms", "documents")) == "terms":
            terms = self._ranked[: whole_number("top", top, 3)]
            values = {name: measures.of_terms(self.index, name, terms) for name in (x, y)}
            return of_measures([self.index.terms[term] for term in terms], values, log)
        rows = self.documents().to_dicts()
        return of_measures(
            self.index.labels,
            {name: measures.of_documents(self.index, self._search, name, rows) for name in (x, y)},
            log,
        )

    def project(
        self,
        method: str = "ca",
        *,
        of: str | None = None,
        top: int | None = None,
        frequency: str = "relative",
        by: str | None = None,
        segments: int | None = None,
        colour: str | None = None,
        add: str | None = None,
        remove: Iterable[str] = (),
        query: str | None = None,
        **drawing: Unpack[Drawing],
    ) -> Projection:
        """A map by "ca", "pca", "tsne" or "similarity", from the frequencies of the `top` terms.

        of: "terms", "documents" or "sentences" (those with a hit of `query`, if one is given).
        frequency: "raw", "relative" or "tfidf". by, segments: parts other than the documents.
        colour: a key of the metadata. add: a query for further terms. remove: terms to leave out.
        distance: for similarity, "cosine-delta" or "delta", which keep the stop words, or
            "cosine" or "chi-squared".
        dimensions, clusters, seed; and for t-SNE, perplexity and iterations.
        """
        kinds = (
            ("terms",)
            if one_of("method", method, projection.METHODS) == "ca"
            else ("terms", "documents", "sentences")
        )
        of = one_of(
            f"For {method}, of", of or ("documents" if method == "similarity" else "terms"), kinds
        )
        weights = tabulating.FREQUENCIES[one_of("frequency", frequency, tabulating.FREQUENCIES)]
        stylistic = method == "similarity" and "delta" in drawing.get("distance", "delta")
        ranked = np.arange(len(self.index.terms)) if stylistic else self._ranked
        dropped = self.index.keys([remove] if isinstance(remove, str) else list(remove))
        top = whole_number(
            "top", (50 if of == "terms" else 300) if top is None else top, 2, projection.MOST_POINTS
        )
        kept = ranked[~np.isin(ranked, [self.index.by_key.get(key, -1) for key in dropped])]
        groups = [str(value) for value in self.corpus.values(colour)] if colour else None
        if of == "sentences":
            hits = None if query is None else self._search.hits(query)
            table, terms, parts, notes = tabulating.by_sentence(self.index, kept, top, hits, groups)
        else:
            split = Parts.of(self.index, by, segments)
            if groups and (split.kind != "document" or of == "terms"):
                raise InputError(
                    "Only documents and sentences can be coloured by metadata. Drop colour."
                )
            added = self._series(add, 100) if add else []
            table, terms, parts, notes = tabulating.by_part(
                self.index, split, kept, top, added, frequency, groups
            )
            listed = (
                "stop words included, because they show style"
                if stylistic
                else "less the stop words"
            )
            notes.insert(
                0,
                f"Made from the {weights} of the {len(table):,} commonest terms, {listed}, in "
                f"{table.shape[1]:,} {parts.kind}s.",
            )
        if of == "terms":
            return projection.of_table(table, terms, parts, method, notes, **drawing)
        return projection.of_table(table.T, parts, terms, method, notes, **drawing)

    def nearby(
        self,
        term: str,
        method: str = "ca",
        *,
        k: int = 8,
        frequency: str = "relative",
        by: str | None = None,
        segments: int | None = None,
    ) -> list[str]:
        """Of the 2,000 commonest terms, the k nearest to one in the data of a map."""
        one_of("frequency", frequency, tabulating.FREQUENCIES)
        split, own = Parts.of(self.index, by, segments), self._search.hits(term)
        table, terms, *_ = tabulating.by_part(
            self.index, split, self._ranked, 2000, [own], frequency, None
        )
        if method == "ca":  # chi-squared distance between profiles
            table = (
                table
                / table.sum(axis=1, keepdims=True).clip(1e-300)
                / np.sqrt(table.sum(axis=0)).clip(1e-150)
            )
        at = terms.labels.index(own.label)
        order = np.argsort(np.linalg.norm(table - table[at], axis=1), kind="stable")
        return [terms.labels[i] for i in order.tolist() if i != at][: whole_number("k", k, 1)]

    def _series(self, query: str | None, top: int | None) -> list[Hits]:
        if query is not None:
            return self._search.series(query, top)
        places = {
            self.index.terms[term]: self.index.where(term) for term in self._ranked[_page(top)]
        }
        return [Hits(term, starts, starts + 1) for term, starts in places.items()]

    def _advised(self, result: N, hits: Hits) -> N:
        if not len(hits.starts):
            result.note = self._search.advice(hits.label)
        return result

    def _collocates(
        self, hits: Hits, span: int | tuple[int, int], measure: str, least: int, top: int | None
    ) -> association.Collocates:
        left, right = (
            whole_number("span", n, 0, 1000)
            for n in (span if isinstance(span, tuple | list) else (span, span))
        )
        return association.collocates(
            self.index,
            hits,
            self._stopped,
            (left, right),
            measure,
            whole_number("min_count", least, 1),
            _page(top).stop,
        )

    def __repr__(self) -> str:
        sizes = len(self.index.documents) - 1, len(self.index.ids), self.language or "unknown"
        return "<Analysis: documents {:,}, words {:,}, language {}>".format(*sizes)


def _page(limit: int | None, offset: int = 0) -> slice:
    offset = whole_number("offset", offset, 0)
    return slice(
        offset, None if limit is None else offset + whole_number("The number of rows", limit, 1)
    )
