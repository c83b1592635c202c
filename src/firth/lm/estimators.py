"""The smoothing methods. Each is one function from an order's statistics to its discount.

For a context h whose successors have the counts c, with total C and n(h) distinct words:

    f(w | h) = (c - subtract[c]) / (C + reserve + reserve_per_word * n(h))

What f leaves over goes to the lower order, in the way that the estimator's `rule` names.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from firth._core.errors import InputError, one_of

RULES = ("interpolate", "back-off", "uniform", "stupid")
DEFAULT = "modified-kneser-ney"
FALLBACK = (0.5, 1.0, 1.5)


class Statistics(NamedTuple):
    """What an estimator knows of order n. `t[c]` n-grams have the count c, for c up to 8."""

    n: int
    t: Sequence[int]
    vocabulary_size: int
    parameter: float | None


@dataclass(frozen=True)
class Discount:
    """`subtract` is for the counts 1, 2, ...; its last value serves all larger counts too."""

    subtract: Sequence[float] = (0.0,)
    reserve: float = 0.0
    reserve_per_word: int = 0
    estimated: bool = True  # false if the counts were too few, and defaults stand in

    def __post_init__(self) -> None:
        object.__setattr__(self, "subtract", tuple(map(float, self.subtract)) or (0.0,))
        fits = all(0 <= amount <= count for count, amount in enumerate(self.subtract, 1))
        if not (fits and 0 <= self.reserve < 1e300 and self.reserve_per_word in range(1 << 20)):
            raise InputError(
                f"{self} would give negative probabilities. Subtract from 0 up to the count "
                "itself, and reserve 0 or more (a whole number for each word)."
            )

    def taken_from(self, count: int) -> float:
        return self.subtract[min(count, len(self.subtract)) - 1] if count else 0.0


@dataclass(frozen=True)
class Estimator:
    """A smoothing method.

    rule: "interpolate" adds the left-over mass to all words in proportion to the lower order;
        "back-off" gives it only to unseen words; "uniform" spreads it evenly, with no lower
        order; "stupid" ignores it and weights the lower order by the parameter.
    continuation: count, below the top order, the distinct words before an n-gram (Kneser-Ney).
    """

    name: str
    discount: Callable[[Statistics], Discount]
    rule: str = "interpolate"
    continuation: bool = False
    parameter_name: str | None = None
    parameter: float | None = None

    def __post_init__(self) -> None:
        one_of("rule", self.rule, RULES)


def _maximum_likelihood(_: Statistics) -> Discount:
    return Discount()


def _add_k(order: Statistics) -> Discount:
    """(c + k) / (C + kV)"""
    return Discount(reserve=(order.parameter or 0.0) * order.vocabulary_size)


def _witten_bell(_: Statistics) -> Discount:
    """(c + n(h) p(w | h')) / (C + n(h))"""
    return Discount(reserve_per_word=1)


def _absolute(order: Statistics) -> Discount:
    """Ney, Essen and Kneser (1994): one amount from every count, by default t1 / (t1 + 2 t2)."""
    if order.parameter is not None:
        return Discount([order.parameter])
    t = order.t
    return (
        Discount([t[1] / (t[1] + 2 * t[2])]) if t[1] and t[2] else Discount([0.5], estimated=False)
    )


def modified_kneser_ney(order: Statistics, fallback: Sequence[float] = FALLBACK) -> Discount:
    """Chen and Goodman (1998), eq. 26: one amount for the counts 1, one for 2, one for 3+."""
    t = order.t
    if t[1] and t[2] and t[3]:
        amounts = [c - (c + 1) * t[1] * t[c + 1] / ((t[1] + 2 * t[2]) * t[c]) for c in (1, 2, 3)]
        # Above the 1-grams, a discount of 0 could leave a context nothing for unseen words.
        if min(amounts) > 0 or (order.n == 1 and min(amounts) == 0):
            return Discount(amounts)
    return Discount(fallback, estimated=False)


def _good_turing(order: Statistics) -> Discount:
    """Katz (1987): the counts up to k are scaled towards (c + 1) t[c + 1] / t[c]."""
    t, k = order.t, 1 if order.n == 1 else 7
    while k and not t[k + 1]:
        k -= 1
    common = (k + 1) * t[k + 1] / t[1] if t[1] else 1
    amounts = [0.0] * (k + 1)
    for c in range(1, k + 1):
        if t[c] and common != 1:
            ratio = ((c + 1) * t[c + 1] / (c * t[c]) - common) / (1 - common)
            amounts[c - 1] = c * (1 - ratio) if 1e-9 < ratio <= 1 else 0.0
    return Discount(amounts)


ESTIMATORS = {
    estimator.name: estimator
    for estimator in [
        Estimator("mle", _maximum_likelihood, "uniform"),
        Estimator("add-k", _add_k, "uniform", False, "k", 1.0),
        Estimator("witten-bell", _witten_bell),
        Estimator("absolute", _absolute, "interpolate", False, "discount", 0.75),
        Estimator("kneser-ney", _absolute, "interpolate", True, "discount"),
        Estimator(DEFAULT, modified_kneser_ney, "interpolate", True),
        Estimator("katz", _good_turing, "back-off"),
        Estimator("stupid-backoff", _maximum_likelihood, "stupid", False, "alpha", 0.4),
    ]
}
