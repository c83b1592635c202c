"""The search for the likeliest text that a passage was meant to be.

Each token is a slot with options: itself, other words, two words, or itself joined to the next.
Unknown words start at their best guess. Then, round by round, every slot takes its best option
given its neighbours, until no single change makes the sentence likelier.
"""

from typing import NamedTuple

import numpy as np

from firth._core.arrays import Floats, Ids, Offsets, offsets_of, owners_of, spans, tally
from firth._core.threads import in_order
from firth.lm.model import LanguageModel
from firth.lm.stream import STOP, mark
from firth.spell.candidates import Found, Search
from firth.spell.dictionary import CAPITAL, VARIANT, Dictionary
from firth.spell.passage import Passage
from firth.spell.weights import Weights
from firth.text.vocabulary import UNKNOWN

KEEP, OPTIONS = 0, 16  # columns: the token itself, its candidates, and last the join
JOIN = OPTIONS - 1

_ROUNDS = 5
_HABIT = 3  # uses after which a text's own rare word is taken to be meant
_RARE = -5.0  # log10 frequency
_DEAREST_REAL_WORD = 2.8
_FOREIGN = 3.0  # a cost
_SLACK = 3.5  # more than context usually makes up
_OBVIOUS = 1.8  # a cost so low that even a habit is a misspelling, as in accomodate


class Verdicts(NamedTuple):
    """The tokens that are unknown or are changed. The other arrays have a column for each option.

    choices: the column taken. options: the words and costs. gains: in log probability of the text.
    """

    tokens: Offsets
    choices: Offsets
    options: Found
    probabilities: Floats
    gains: Floats


class Decoder:
    def __init__(
        self,
        passage: Passage,
        dictionary: Dictionary,
        lm: LanguageModel,
        weights: Weights,
        threads: int | None,
    ) -> None:
        self._lm, self._weights, self._threads, self._dictionary = lm, weights, threads, dictionary
        typed = lm.vocabulary.ids(passage.words)
        same = lm.vocabulary is dictionary.vocabulary
        own = (
            dictionary.ids
            if same
            else lm.vocabulary.find(dictionary.vocabulary.packed(dictionary.ids))
        )
        self._lm_ids = np.append(np.maximum(own, UNKNOWN), np.int32(STOP))
        # Punctuation that the model has never seen would only cut its contexts short.
        heard = (typed >= 0) | [any(map(str.isalnum, word)) for word in passage.words]
        self._tokens = np.flatnonzero(heard[passage.word_of])
        self._sentences = self._tokens.searchsorted(passage.sentences)
        self._sentence_of = owners_of(self._sentences)
        self._word_of, self._joined = passage.word_of[self._tokens], passage.joined[self._tokens]
        self._typed, self._real = (
            np.maximum(typed, UNKNOWN)[self._word_of],
            passage.known[self._word_of],
        )
        self._capital, self._free = passage.capital[self._tokens], passage.free[self._tokens]
        self._find_options(passage)

    def _find_options(self, passage: Passage) -> None:
        dictionary, weights, words = self._dictionary, self._weights, passage.words
        numbers, lengths = dictionary.find(words), np.array(list(map(len, words)))
        self._name_limits = 1.1 + 0.27 * lengths  # a short name is easily near some word
        wanted = np.zeros(len(words), bool)
        wanted[self._word_of[self._free]] = True
        wanted &= lengths > 1
        plain = (numbers >= 0) & (dictionary.flags[numbers] & (CAPITAL | VARIANT) == 0)
        self._words, self._seconds = np.full((2, len(words), OPTIONS), -1, np.int32)
        self._costs = np.full((len(words), OPTIONS), np.inf)
        searches = [
            (
                ~passage.known,
                Search(weights.frequency, weights.sound, weights.split, 0, 12, 9, _SLACK),
                OPTIONS - 2,
                0,
            ),
            (
                plain,
                Search(0.5, weights.sound, np.inf, weights.homophone, _DEAREST_REAL_WORD, 2, 2.5),
                5,
                weights.real_word,
            ),
        ]
        for which, how, k, extra in searches:
            rows = np.flatnonzero(wanted & which)
            found = dictionary.index.search(
                [words[i] for i in rows.tolist()], k, how, self._threads
            )
            names = (found.words >= 0) & (dictionary.flags[found.words] & CAPITAL > 0)
            self._words[rows, 1 : k + 1], self._seconds[rows, 1 : k + 1] = (
                found.words,
                found.seconds,
            )
            self._costs[rows, 1 : k + 1] = (
                found.costs + extra + np.where(names, np.inf if extra else 0.5, 0)
            )
        self._costs[:, KEEP] = ~passage.known * (weights.unknown + weights.unknown_letter * lengths)
        rare = ~passage.known | (dictionary.frequencies[numbers] < _RARE)
        uses, by_number = passage.uses(wanted & rare), np.zeros(len(dictionary.ids) + 1)
        by_number[numbers] = tally(passage.word_of, len(words)) * (numbers >= 0)
        # Where many other words are misspelt, repeating one says less for it.
        slips = np.count_nonzero(
            wanted & ~passage.known & (uses < _HABIT) & (self._costs[:, 1] < _FOREIGN)
        )
        careless = slips >= max(30, len(self._tokens) / 100)
        for row in np.flatnonzero(uses >= _HABIT).tolist():
            obvious = self._costs[row, 1] < (
                _FOREIGN + 1 if careless else _OBVIOUS * (lengths[row] > 6)
            )
            outdone = self._seconds[row, 1] < 0 and by_number[self._words[row, 1]] > uses[row]
            if passage.known[row] or not (obvious or outdone):
                wanted[row], self._costs[row, 1:], self._costs[row, KEEP] = False, np.inf, 0
        # Misspellings are near words. A sentence with many that are not is in another language.
        wordy = np.array([word[0].isalpha() for word in words])
        self._cheapest = self._costs[:, 1:].min(axis=1)
        far = wordy & (numbers < 0) & (self._cheapest > _FOREIGN)
        masks = wordy[self._word_of], far[self._word_of] & ~self._capital
        size, strange = (np.diff(offsets_of(mask)[self._sentences]) for mask in masks)
        self._free &= ~((strange >= 3) & (strange > size / 3))[self._sentence_of]
        self._unknown = self._free & ~self._real & wanted[self._word_of]

    def _options(self, slots: Offsets) -> Found:
        """For each slot and column: the word, the second word, and the cost."""
        rows, weights = self._word_of[slots], self._weights
        words, seconds = self._words.take(rows, 0), self._seconds.take(rows, 0)
        costs = self._costs.take(rows, 0)
        maybe_name = self._capital[slots] & ~self._real[slots]
        costs[:, KEEP] -= weights.name * maybe_name
        names = np.flatnonzero(maybe_name)
        costs[names, 1:] += np.where(
            costs[names, 1:] > self._name_limits[rows[names], None], np.inf, 0
        )
        both_real = self._real[slots] & self._real[np.minimum(slots + 1, len(self._real) - 1)]
        words[:, JOIN] = self._joined[slots]
        costs[:, JOIN] = np.where(
            words[:, JOIN] >= 0, weights.join + weights.real_word * both_real, np.inf
        )
        return Found(words, seconds, costs)

    def verdicts(self) -> Verdicts:
        count = len(self._tokens)
        self._choice, self._paid = np.zeros(count, np.int64), np.zeros(count)
        self._first, self._second = self._typed.copy(), np.full(count, STOP, np.int32)
        unknown = np.flatnonzero(self._unknown)
        self._take(unknown, np.isfinite(self._options(unknown).costs[:, 1]).astype(np.int64))
        active, last = np.flatnonzero(self._free), dict[int, Floats]()
        for _ in range(_ROUNDS):
            self._lay_out()
            active = self._worth_trying(active)
            pieces = [active[a:b] for a, b in spans(len(active), 4096)]
            none = np.zeros((2, 0, OPTIONS))
            values, gains = np.concatenate([none, *in_order(self._weigh, pieces, self._threads)], 1)
            values[:, JOIN] += self._paid[np.minimum(active + 1, count - 1)]
            best, better = values.argmax(axis=1), np.zeros(count + 2)
            better[active + 1] = values.max(axis=1, initial=0) * (best != self._choice[active])
            for at in np.flatnonzero(
                self._unknown[active] | (best != KEEP) | (self._choice[active] != KEEP)
            ).tolist():
                last[int(active[at])] = np.array([values[at], gains[at]])
            # Of neighbours that would both change, only the one that gains more does so now.
            moves = (better[active + 1] > better[active]) & (
                better[active + 1] >= better[active + 2]
            )
            if not moves.any():
                break
            self._take(active[moves], best[moves])
            near = np.unique((active[moves][:, None] + np.arange(-2, 3)).clip(0, count - 1))
            active = near[
                self._free[near] & (self._choice[near] != JOIN) & (self._first[near] != STOP)
            ]
        return self._verdicts(last)

    def _take(self, slots: Offsets, columns: Offsets) -> None:
        found, at = self._options(slots), (np.arange(len(slots)), columns)
        words, seconds, costs = found.words[at], found.seconds[at], found.costs[at]
        self._first[slots] = np.where(columns == KEEP, self._typed[slots], self._lm_ids[words])
        self._second[slots], self._choice[slots], self._paid[slots] = (
            self._lm_ids[seconds],
            columns,
            costs,
        )
        swallowed = slots[columns == JOIN] + 1
        self._first[swallowed] = self._second[swallowed] = STOP
        self._joined[swallowed], self._choice[swallowed] = -1, KEEP
        self._joined[swallowed[swallowed > 1] - 2] = -1

    def _lay_out(self) -> None:
        """Score the text as it now stands."""
        pairs, markers = np.stack([self._first, self._second], axis=1), self._lm.lexicon.markers
        self._lengths = (self._first != STOP).astype(np.int64) + (self._second != STOP)
        starts, margin = offsets_of(self._lengths), np.full(self._lm.order + 2, STOP, np.int32)
        self._stream = np.concatenate(
            [
                margin,
                mark(pairs.compress(pairs.ravel() != STOP), starts[self._sentences], markers).ids,
                margin,
            ]
        )
        self._places = (
            starts[:-1] + self._sentence_of * (sum(markers) + 1) + markers.before + len(margin)
        )
        self._sums = np.append(0, self._scores(self._stream).cumsum())

    def _scores(self, stream: Ids) -> Floats:
        return np.maximum(self._lm.scorer.score(stream)[0], -12)  # an ARPA file may give <unk> -100

    def _worth_trying(self, slots: Offsets) -> Offsets:
        """The slots where the language model is surprised enough to pay for some change."""
        places, cheapest = self._places[slots], self._cheapest[self._word_of[slots]]
        surprise = self._sums[places] - self._sums[places + 2]
        hopeful = self._weights.context * (surprise - 1) > cheapest
        return slots.compress(
            hopeful
            | (self._joined[slots] >= 0)
            | self._unknown[slots]
            | (self._choice[slots] != KEEP)
        )

    def _weigh(self, slots: Offsets) -> Floats:
        """What each option is worth, and how much it would add to the text's log probability."""
        words, seconds, costs = self._options(slots)
        paid = self._paid[slots, None]
        rows, columns = np.nonzero(np.isfinite(costs))
        slots, reach = slots[rows], self._lm.order - 1
        start = self._places[slots]
        end = (
            start
            + self._lengths[slots]
            + (columns == JOIN) * self._lengths[np.minimum(slots + 1, len(self._lengths) - 1)]
        )
        second = self._lm_ids[seconds[rows, columns]]
        windows = np.full((len(rows), 2 * reach + 3), STOP, np.int32)
        windows[:, :reach] = self._stream[start[:, None] + np.arange(-reach, 0)]
        windows[:, reach] = np.where(
            columns == KEEP, self._typed[slots], self._lm_ids[words[rows, columns]]
        )
        windows[:, reach + 1 : -2] = after = self._stream[end[:, None] + np.arange(reach)]
        two = second != STOP
        windows[two, reach + 1], windows[two, reach + 2 : -1] = second[two], after[two]
        gains = np.zeros(costs.shape)
        new = self._scores(windows.reshape(-1)).reshape(windows.shape)[:, reach:].sum(axis=1)
        gains[rows, columns] = new - (self._sums[end + reach] - self._sums[start])
        return np.stack([self._weights.context * gains - costs + paid, gains])

    def _verdicts(self, last: dict[int, Floats]) -> Verdicts:
        """Undo the changes that are not sure, given each slot's last values and gains."""
        slots, weights = np.array(sorted(last), np.int64), self._weights
        values, gains = (
            np.array([last[slot] for slot in slots]).reshape(-1, 2, OPTIONS).transpose(1, 0, 2)
        )
        chances = 10 ** (values - values.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        choices, unknown = self._choice[slots], self._unknown[slots]
        needed = np.where(unknown | (choices == JOIN), weights.sure, weights.surer)
        choices[chances[np.arange(len(slots)), choices] < needed] = KEEP
        choices[chances[:, KEEP] > 1 - weights.surer] = KEEP
        shown = (self._first[slots] != STOP) & (unknown | (choices != KEEP))
        gains, slots = weights.context * (gains - gains[:, :1]), slots[shown]
        return Verdicts(
            self._tokens[slots], choices[shown], self._options(slots), chances[shown], gains[shown]
        )
