"""Which words are commoner than chance: near a query (collocates) or in some texts (keywords)."""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from firth._core.arrays import Array, Floats, Ids, Offsets
from firth._core.errors import one_of
from firth._core.jit import kernel
from firth.analysis.index import Index
from firth.analysis.noted import Noted
from firth.analysis.query import Hits

MEASURES = ("log_likelihood", "log_dice", "mi", "t_score", "count")


class Collocate(NamedTuple):
    term: str
    count: int  # type: ignore[assignment]
    expected: float
    log_likelihood: float
    mi: float
    t_score: float
    log_dice: float


class Keyword(NamedTuple):
    term: str
    count: int  # type: ignore[assignment]
    per_million: float
    reference_count: int
    reference_per_million: float
    log_likelihood: float
    log_ratio: float
    significant: bool


class Edge(NamedTuple):
    source: str
    target: str
    count: int  # type: ignore[assignment]
    log_likelihood: float


class Collocates(Noted[Collocate]):
    """Words that are commoner near a query than elsewhere."""


class Keywords(Noted[Keyword]):
    """Words that are commoner, or rarer, in some texts than in others."""


class Network(Noted[Edge]):
    """Terms, each joined to its strongest collocates."""


def log_likelihood(a: Any, b: Any, c: float, d: float) -> Floats:
    """G² over all four cells, for a word seen a times in c words and b times in d
    (Dunning, 1993).
    """
    share, total = (a + b) / (c + d), np.zeros(np.shape(a))
    for seen, expected in (
        (a, c * share),
        (b, d * share),
        (c - a, c * (1 - share)),
        (d - b, d * (1 - share)),
    ):
        total += seen * np.log(np.where(seen > 0, seen, 1) / np.where(seen > 0, expected, 1))
    score: Floats = np.maximum(2 * total, 0)
    return score


def log_ratio(a: Any, b: Any, c: float, d: float) -> Floats:
    """How many doublings commoner in the first. A count of 0 is taken as 0.5."""
    ratio: Floats = np.log2(np.maximum(a, 0.5) / c / (np.maximum(b, 0.5) / d))
    return ratio


def collocation(seen: Any, window: int, nodes: int, count: Any, total: int) -> dict[str, Any]:
    """Each measure for a word with `count` in `total` words, `seen` of them in the
    `window` words.
    """
    expected = window * count / total
    return {
        "count": seen,
        "expected": expected,
        "log_likelihood": log_likelihood(seen, count - seen, window, total - window),
        "mi": np.log2(seen / expected),
        "t_score": (seen - expected) / np.sqrt(seen),
        "log_dice": 14 + np.log2(2 * seen / (nodes + count)),
    }


def collocates(
    index: Index,
    hits: Hits,
    stopped: Array,
    span: tuple[int, int],
    measure: str,
    least: int,
    top: int | None,
) -> Collocates:
    one_of("measure", measure, MEASURES)
    seen = np.zeros(len(index.terms), np.int64)
    _count_windows(index.ids, index.documents, hits.starts, hits.ends, *span, seen)
    window, total = int(seen.sum()), len(index.ids)
    terms = np.flatnonzero(
        (seen >= least) & ~stopped & (seen * float(total) > index.counts * float(window))
    )
    columns = collocation(seen[terms], window, len(hits.starts), index.counts[terms], total)
    order = np.argsort(-columns[measure], kind="stable")[:top]
    note = (
        f"{span[0]} words to the left and {span[1]} to the right of {len(hits.starts):,} hits, "
        f"inside a document: W = {window:,} of N = {total:,} "
        f"words, each counted once. O is count, at least {least}, and E = W x f / N, where f is "
        "the word's count in the corpus. "
        "log_likelihood: four-term G². mi: log2(O / E). t_score: (O - E) / √O. log_dice: 14 + "
        "log2(2O / (hits + f))."
    )
    rows = map(
        Collocate,
        [index.terms[t] for t in terms[order]],
        *(c[order].tolist() for c in columns.values()),
    )
    return Collocates(rows, Collocate._fields, note, len(terms))


@kernel
def _count_windows(
    ids: Ids, documents: Offsets, starts: Array, ends: Array, left: int, right: int, seen: Offsets
) -> None:
    """Count each word near a hit once, and no word of a hit."""
    d = done = reach = 0
    for h in range(len(starts)):
        while documents[d + 1] <= starts[h]:
            d += 1
        for i in range(max(starts[h] - left, documents[d], done), starts[h]):
            seen[ids[i]] += 1
        reach = max(reach, ends[h])
        done = min(
            reach + right, documents[d + 1], starts[h + 1] if h + 1 < len(starts) else len(ids)
        )
        for i in range(reach, done):
            seen[ids[i]] += 1
        done = max(done, reach)


def keywords(
    terms: list[str],
    here: Array,
    there: Array,
    sizes: tuple[int, int],
    stopped: Array,
    rarer: bool,
    top: int | None,
) -> Keywords:
    """`here` and `there` count each term in the target and the reference, which have
    `sizes` words.
    """
    c, d = sizes
    lean = (here * float(d) - there * float(c)) * (-1 if rarer else 1)
    chosen = np.flatnonzero((lean > 0) & ~stopped)
    scores = log_likelihood(here[chosen], there[chosen], c, d)
    order = np.argsort(-scores, kind="stable")[:top]
    threshold = NormalDist().inv_cdf(0.025 / np.count_nonzero(here + there)) ** 2
    a, b, scores = here[chosen[order]], there[chosen[order]], scores[order]
    columns = (
        a.astype(int),
        a * 1e6 / c,
        b.astype(int),
        b * 1e6 / d,
        scores,
        log_ratio(a, b, c, d),
        scores > threshold,
    )
    note = (
        f"Words {'rarer' if rarer else 'commoner'} in the target ({c:,} words) than in the "
        f"reference ({d:,}). log_likelihood: four-term G², the weight of evidence. "
        "log_ratio: log2 of the ratio of relative frequencies, with 0.5 for a count of 0. "
        f"significant: G² > {threshold:.2f}, which is p < 0.05 with Bonferroni's correction."
    )
    rows = map(Keyword, [terms[t] for t in chosen[order]], *(column.tolist() for column in columns))
    return Keywords(rows, Keyword._fields, note, len(chosen))
