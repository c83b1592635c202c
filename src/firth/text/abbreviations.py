"""Words that change the meaning of a period beside them. Part of the versioned prose rules."""

import numpy as np

TITLE = 1  # owns its period and never ends a sentence
SHORTENED = 2  # owns its period and ends a sentence only before an OPENER
RANK = 4  # also an ordinary word, so an abbreviation only when it has a capital
NUMBERING = 8  # an abbreviation only before a number
OPENER = 16  # with a capital, nearly always the first word of a sentence

_WORDS = {
    TITLE: "mr mrs dr prof messrs mme mlle mmes vs viz cf e.g i.e z.b d.h bzw vgl sra srta dott",
    SHORTENED: "st mt etc inc ltd jr sr esq bros corp dept approx usw ggf др проф стр ул тов гг",
    RANK: "ms rev gen col capt lt sgt maj adm hon gov sen rep pres fr ft co hr mm wm geo jas",
    NUMBERING: "no nos nr vol vols pp fig figs eq ch chap art sec ca "
    "jan feb mar apr jun jul aug sep sept oct nov dec",
    OPENER: "the a an he she it we they i you this that these those there but and in if when what "
    "then so his her its our their my how why who as at on for however now yet after "
    "le la les il elle je nous der die das er sie es ich wir el los он она они мы но я это",
}


def _table() -> tuple[np.ndarray, np.ndarray]:
    """Each word of up to 8 bytes as one number, ASCII in lower case; sorted; with its roles."""
    roles: dict[int, int] = {}
    for role, words in _WORDS.items():
        for word in words.split():
            for form in {word, word if word.isascii() else word.title()}:
                key = int.from_bytes(form.encode(), "little")
                roles[key] = roles.get(key, 0) | role
    keys = sorted(roles)
    return np.array(keys, np.uint64), np.array([roles[key] for key in keys], np.int64)


KEYS, ROLES = _table()
