"""From tokens back to text that reads as text."""

import re
from collections.abc import Sequence

from firth.text import characters
from firth.text.tokenizer import SPACE_TOKEN, Tokenizer

_CLINGS_LEFT = frozenset([*".,;:!?%)]}»-—/।॥،؛؟", "..."])
_CLINGS_RIGHT = frozenset("([{«¿¡$£€#-—/")
_QUOTES = frozenset("\"'")
_FIRST_LETTER = re.compile(r"^(\W*)(\w)")


def join(
    tokens: Sequence[str], tokenizer: Tokenizer, before: str = "", *, starts: bool = True
) -> str:
    """`before` and the tokens, with spacing restored and a capital if they start a sentence."""
    if tokenizer.unit == "char":
        text = "".join(tokens).replace(SPACE_TOKEN, " ")
    elif tokenizer.is_prose:
        text = _spaced(tokens, before)
    else:
        text = " " * bool(tokens and before[-1:].strip()) + " ".join(tokens)
    if starts and not tokenizer.keep_case:
        text = _FIRST_LETTER.sub(lambda match: match[1] + match[2].title(), text)
    return before + text


def _spaced(tokens: Sequence[str], before: str) -> str:
    open_quotes = {'"'} if sum(map(before.count, '"“”')) % 2 else set()
    previous = before[-1:]
    glued = (
        not previous.strip()
        or previous in _CLINGS_RIGHT
        or (previous in '"“' and bool(open_quotes))
    )
    pieces = []
    for token in tokens:
        opens = token in _CLINGS_RIGHT
        if token in _QUOTES:
            plural = token == "'" and previous.endswith("s")
            opens = token not in open_quotes and not plural
            glued |= not opens
            (open_quotes.add if opens else open_quotes.discard)(token)
        elif token in _CLINGS_LEFT:
            glued = True
        if not (glued or token.isascii() or previous.isascii()):
            glued = _unspaced(token) and _unspaced(previous)
        pieces.append(token if glued else " " + token)
        previous, glued = token, opens
    return "".join(pieces)


def _unspaced(token: str) -> bool:
    """Whether a token is a letter or a mark of a script that has no spaces."""
    first = token[0]
    wide = "\u3000" <= first <= "\u303f" or "\uff00" <= first <= "\uff65"
    return wide or bool(characters.classes()[ord(first)] == characters.SOLO)
