"""The few numbers that balance the error model against the language model. Costs are log10."""

from typing import NamedTuple


class Weights(NamedTuple):
    """
    frequency: the weight of a word's log frequency, where there is no context.
    context: the weight of the language model's log probability.
    sound: the cost of each edit between two words' sound-alike keys.
    split, join: the cost of a missing space, and of a stray one.
    homophone: the cost of writing a word for another that is said alike.
    real_word: the further cost of an error that gives a right word.
    unknown, unknown_letter: the cost of keeping a word that is not in the dictionary.
    name: taken off that if the word has a capital, as the first of a sentence.
    sure: the least probability at which an unknown word is changed; a right one needs `surer`.
    """

    frequency: float = 0.7
    context: float = 1.0
    sound: float = 0.3
    split: float = 2.0
    join: float = 2.5
    homophone: float = 0.3
    real_word: float = 1.35
    unknown: float = 1.5
    unknown_letter: float = 0.45
    name: float = 3.5
    sure: float = 0.35
    surer: float = 0.8
