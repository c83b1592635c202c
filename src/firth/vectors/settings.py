"""The settings of training, and the defaults that follow the corpus."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any, TypedDict

from firth._core.errors import InputError, one_of, whole_number

PREDICTIVE = ("sgns", "cbow", "fasttext")
METHODS = (*PREDICTIVE, "glove", "ppmi", "ppmi-sparse", "one-hot", "random")
SPARSE = ("ppmi-sparse", "one-hot")

_USERS = {  # the methods to which a setting matters
    "dim": tuple(method for method in METHODS if method not in SPARSE),
    "window": METHODS[:-2],
    **dict.fromkeys(["epochs", "learning_rate"], (*PREDICTIVE, "glove")),
    **dict.fromkeys(["negative", "sample"], PREDICTIVE),
    **dict.fromkeys(["min_n", "max_n", "buckets"], ("fasttext",)),
    "x_max": ("glove",),
}
_RANGES = {
    "dim": (1, 10_000),
    "window": (1, 1000),
    "min_count": (1, None),
    "epochs": (1, 100_000),
    "negative": (1, 200),
    "min_n": (1, 50),
    "max_n": (1, 50),
    "buckets": (1, 2**31 - 1),
    "seed": (0, None),
}


class Options(TypedDict, total=False):
    """The keywords of training. See `Vectors.train`."""

    dim: int | None
    window: int | None
    min_count: int | None
    epochs: int | None
    learning_rate: float | None
    negative: int | None
    sample: float | None
    min_n: int | None
    max_n: int | None
    buckets: int | None
    x_max: float | None
    seed: int | None


@dataclass(frozen=True)
class Settings:
    """Every setting with its value."""

    method: str
    dim: int = 100
    window: int = 5
    min_count: int = 5
    epochs: int = 5
    learning_rate: float = 0.025
    negative: int = 5
    sample: float = 1e-3
    min_n: int = 3
    max_n: int = 6
    buckets: int = 2_000_000
    x_max: float = 10.0
    seed: int = 0

    @classmethod
    def for_corpus(cls, method: str, tokens: int, options: Options) -> "Settings":
        """The settings given, and for the others what suits a corpus of this many tokens."""
        smallness = max(10_000_000 / max(tokens, 10_000), 1)
        suited: dict[str, Any] = {
            "min_count": 5 if tokens >= 20_000 else 2 if tokens >= 2000 else 1
        }
        if method in PREDICTIVE:
            # Too few passes leave a short text's vectors collapsed, and too many fit its accidents.
            suited["epochs"] = round(5 * smallness ** (0.38 if method == "cbow" else 0.27))
            suited["learning_rate"] = 0.05
            # In one book the words that matter are common too, so fewer are thinned out.
            suited["sample"] = round(min(1e-3 * smallness**0.5, 1e-2), 4)
        elif method == "glove":
            suited |= {"window": 10, "learning_rate": 0.05, "epochs": round(15 * smallness**0.15)}
        return replace(cls(method), **suited | checked(method, options))

    def used(self) -> dict[str, Any]:
        """The settings that matter to this method."""
        names = (field.name for field in fields(self))
        return {
            name: getattr(self, name) for name in names if self.method in _USERS.get(name, METHODS)
        }


def checked(method: str, options: Options) -> dict[str, Any]:
    """The settings that were given, if they are usable."""
    one_of("method", method, METHODS)
    given: dict[str, Any] = {}
    for name, value in dict[str, Any](options).items():
        one_of("A keyword", name, Options.__annotations__)
        if value is None:
            continue
        if name in _RANGES:
            value = whole_number(name, value, *_RANGES[name])
        elif not (0 < value < math.inf or (name == "sample" and value == 0)):
            raise InputError(f"{name} is {value}. Use a number above 0.")
        given[name] = value if name in _RANGES else float(value)
    if given.get("min_n", Settings.min_n) > given.get("max_n", Settings.max_n):
        raise InputError("min_n (by default 3) is above max_n (by default 6). Set them both.")
    return given
