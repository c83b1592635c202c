"""Print the table of character classes that a version of the prose rules is frozen with.

A saved model must split text as it was trained to, whatever Unicode version is installed, so
a released table never changes. New rules get a new file:

    python scripts/character_classes.py > src/firth/text/data/characters-2.txt
"""

import sys
from itertools import groupby

import regex

UNSPACED = "".join(
    rf"\p{{scx={script}}}"
    for script in ("Han", "Hiragana", "Katakana", "Yi", "Thai", "Lao", "Khmer", "Myanmar")
)
# The first pattern that matches decides.
CLASSES = {
    "NEWLINE": r"[\n\r\f\v\x85\u2028\u2029]",
    "SPACE": r"[\s\p{Cc}\u200b]",
    "MARK": r"[\p{M}\p{Emoji_Modifier}\u200c\u200d\u0e33\u0eb3\u1160-\u11ff\U000e0020-\U000e007f]",
    "HIDDEN": r"\p{Cf}",
    "UNDERSCORE": r"_",
    "APOSTROPHE": r"['’‘ʼ`´\u1fef\u1ffd]",
    "PERIOD": r"\.",
    "ELLIPSIS": r"…",
    "WIDE_STOP": r"[。！？｡។။]",
    "STOP": r"\p{Sentence_Terminal}",
    "COMMA": r"[,;:，、；：،؛\u037e]",
    "HYPHEN": r"[\-\u2010\u2011]",
    "CLOSE": r"[\p{Pe}\p{Pf}]",
    "QUOTE": r'["\p{Pi}]',
    "DIGIT": r"\p{Nd}",
    "UPPER": r"[\p{Lu}\p{Lt}]",
    "LOWER": r"[\p{Ll}--\p{Georgian}]",  # Georgian sentences start with no capital
    "SOLO": rf"[[\p{{L}}\p{{Nl}}]&&[{UNSPACED}]]",
    "LETTER": r"[\p{L}\p{N}]",
    "OTHER": r"(?s:.)",
}

if __name__ == "__main__":
    pattern = regex.compile("|".join(f"(?P<{k}>{v})" for k, v in CLASSES.items()), regex.V1)
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    for name, run in groupby(match.lastgroup for match in pattern.finditer(everything)):
        print(name, sum(1 for _ in run))
