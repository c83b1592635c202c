"""The arrays of a tagger, whichever method made them."""

from dataclasses import dataclass

import numpy as np

from firth._core.arrays import Array, Ids, offsets_of
from firth._core.memory import require_memory
from firth._core.modelfile import Contents
from firth._core.simd import padded_rows
from firth.hmm.features import ATTRIBUTES, REACH
from firth.hmm.index import Index
from firth.hmm.lattice import Transitions


@dataclass(frozen=True)
class Parameters:
    """Feature `keys[i]` has `sizes[i]` weights, each with its column, which is mostly a tag."""

    templates: Ids
    lexicon: Index
    keys: Array
    sizes: Array
    columns: Array
    weights: Array
    transitions: Transitions
    state_tags: Ids  # the tag of each state but the edge
    word_states: Ids  # hmm: the state, or -1, of each [kind of word, tag]
    state_shares: Array  # hmm: P(state)

    @staticmethod
    def sparse(keys: Array, weights: Array) -> tuple[Array, Array, Array, Array]:
        """The keys, sizes, columns and weights of the rows that are not all 0."""
        rows, columns = np.nonzero(weights)
        sizes = np.bincount(rows, minlength=len(keys)).astype(np.uint16)
        values = weights[rows, columns].astype(np.float16)
        return keys[sizes > 0], sizes[sizes > 0], columns.astype(np.uint16), values

    def tables(self) -> tuple[Index, Array]:
        """A hash table from a key to its row, and the rows. Row 0 is for unknown features."""
        count, width = len(self.keys), self.word_states.shape[1] + 1
        require_memory(4 * count * width, "This tagger", "Use a larger machine.")
        rows = padded_rows(count + 1, width)
        rows[np.repeat(np.arange(1, count + 1), self.sizes), self.columns] = self.weights
        return Index(self.keys), rows

    def arrays(self) -> dict[str, Array]:
        flat = {name: getattr(self, name) for name in (*_FLAT, "templates", "word_states")}
        lexicon = {"lexicon.keys": self.lexicon.keys, "lexicon.values": self.lexicon.values}
        return flat | lexicon | self.transitions._asdict()

    @classmethod
    def from_contents(cls, contents: Contents, tags: int) -> "Parameters":
        flat = {name: contents.array(name, kind) for name, kind in _FLAT.items()}
        size = len(flat["state_tags"]) + 1

        def table(name: str, kind: str, *shape: int) -> Array:
            return np.array(contents.array(name, kind, (len(contents.arrays[name]), *shape)))

        templates, states = table("templates", "i4", 3), table("word_states", "i4", tags)
        contexts, moves = table("contexts", "i4", size), table("moves", "f4", size)
        words, values = contents.array("lexicon.keys", "u8"), contents.array("lexicon.values", "i4")
        reach = REACH if contents.settings["method"] == "perceptron" else 0
        limits = [
            (templates + reach * ATTRIBUTES, (2 * reach + 1) * ATTRIBUTES),
            (contexts, len(moves)),
            (flat["state_tags"], tags),
            (flat["columns"], tags + 1),
            (states + 1, size),
        ]
        if (
            any(((array < 0) | (array >= limit)).any() for array, limit in limits)
            or not (len(contexts) == size == len(flat["state_shares"]) + 1 > tags > 0)
            or not (len(templates) and len(states) >= 2)
            or len(words) != len(values)
            or len(flat["keys"]) != len(flat["sizes"])
            or not offsets_of(flat["sizes"])[-1] == len(flat["columns"]) == len(flat["weights"])
        ):
            raise ValueError("its tables do not fit together")
        flat["state_shares"] = np.array(flat["state_shares"])
        return cls(
            templates,
            Index(words, values),
            transitions=Transitions(contexts, moves),
            word_states=states,
            **flat,
        )


_FLAT = {
    "keys": "u8",
    "sizes": "u2",
    "columns": "u2",
    "weights": "f2",
    "state_tags": "i4",
    "state_shares": "f4",
}
