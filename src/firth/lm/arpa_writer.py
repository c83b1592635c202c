"""Writing ARPA, in the layout of KenLM's lmplz."""

import json

import numpy as np

from firth._core.arrays import Array
from firth._core.errors import InputError
from firth._core.files import PathLike, writing
from firth._core.modelfile import release
from firth._core.progress import stage
from firth._core.threads import in_order
from firth.lm import arpa_lines
from firth.lm.lexicon import Lexicon
from firth.lm.stream import Markers
from firth.lm.table import NgramTable
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import encode
from firth.text.words import PADDING, SEPARATORS

COMMENT = "# firth: "

_INEXACT = {
    "uniform": "mle and add-k use no lower orders, but ARPA always falls back on them",
    "stupid": "stupid back-off charges for unseen contexts, which ARPA cannot list",
}


def check_rule(rule: str, order: int) -> None:
    """Refuse an estimator that ARPA cannot hold exactly."""
    if rule in _INEXACT and order > 1:
        raise InputError(
            f"ARPA cannot hold this model exactly: {_INEXACT[rule]}. Save it under a name that "
            "does not end in .arpa, or use another smoothing."
        )


def write_arpa(
    path: PathLike,
    lexicon: Lexicon,
    table: NgramTable,
    threads: int | None,
    head: str | None = None,
) -> None:
    """Write a model after `head`: by default a line on how it splits text, unless as ARPA's do."""
    trie, words = table.trie, lexicon.vocabulary
    data, offsets = words.data.copy(), words.offsets.copy()
    lengths = np.diff(offsets)
    if not lengths.all() or np.isin(data[: -len(PADDING)], list(SEPARATORS.encode())).any():
        word = next(w for w in words if not w or set(w) & set(SEPARATORS))
        raise InputError(
            f"ARPA cannot hold the token {word!r}, because white space parts its words. "
            "Save the model under a name that does not end in .arpa."
        )
    room = (1 << 20) + trie.order * int(lengths.max() + 1)

    def lines(piece: tuple[int, tuple[int, int]]) -> list[Array]:
        ngrams = trie.ngrams(*piece).T
        values = trie[piece[0]].records[trie.shard(*piece).ngrams].view(np.float32)
        parts, done = [], 0
        while done < len(values):
            out, some = np.empty(room, np.uint8), slice(done, done + (1 << 14))
            count, size = arpa_lines.write(
                ngrams[:, some].copy(), values[some].copy(), data, offsets, out
            )
            parts.append(out[:size])
            done += count
        return parts

    usual = lexicon.tokenizer == Tokenizer(pretokenized=True) and lexicon.markers == Markers()
    plain = usual and not lexicon.nltk and "<UNK>" not in words
    if head is None:
        head = "" if plain else f"{COMMENT}{json.dumps(lexicon.settings(), sort_keys=True)}\n"
    head += "\\data\\\n" + "".join(f"ngram {n}={size}\n" for n, size in enumerate(trie.sizes, 1))
    with writing(path) as file:
        file.write(encode(head))
        for n in range(1, trie.order + 1):
            file.write(b"\n\\%d-grams:\n" % n)
            pieces = [(n, contexts) for contexts in trie.shards(n)]
            with stage(f"Writing {n}-grams", len(pieces)) as advance:
                for parts in in_order(lines, pieces, threads):
                    file.writelines(part.data for part in parts)
                    release(trie[n].padded)
                    advance(1)
        file.write(b"\n\\end\\\n")
