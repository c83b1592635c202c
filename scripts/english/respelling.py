"""Synthetic misspellings by ear: a word's sounds, each spelt as it is in other words."""

import random
from collections import Counter, defaultdict

LONGEST = 3  # letters for one sound


def respellings(pronunciations: dict[str, list[str]], copies: int) -> list[tuple[str, str]]:
    """(misspelling, word) pairs, in which one or two sounds are spelt another way."""
    words = {word: _merged(word, sounds) for word, sounds in pronunciations.items()}
    chances: dict = defaultdict(lambda: 0.05)
    for _ in range(5):
        counts = Counter()
        for word, sounds in words.items():
            _expect(word, sounds, chances, counts)
        totals = Counter()
        for (sound, _letters), count in counts.items():
            totals[sound] += count
        chances = defaultdict(lambda: 1e-9, {key: n / totals[key[0]] for key, n in counts.items()})
    rng, pairs, ways = random.Random(0), [], defaultdict(Counter)
    aligned = {word: _best(word, sounds, chances) for word, sounds in words.items()}
    for word, pieces in aligned.items():
        for place, piece in zip(_places(words[word]), pieces, strict=False):
            ways[place][piece] += 1
    for word, pieces in aligned.items():
        places = _places(words[word])
        for _ in range(copies if pieces else 0):
            typed = list(pieces)
            for at in rng.sample(range(len(pieces)), min(len(pieces), 3)):
                typed[at] = rng.choices(*zip(*ways[places[at]].items(), strict=True))[0]
            if (misspelt := "".join(typed)) != word:
                pairs.append((misspelt, word))
    return pairs


def _places(sounds):
    """Each sound with where it stands, which limits its spellings: no word starts with ck."""
    return [(sound, at == 0, at == len(sounds) - 1) for at, sound in enumerate(sounds)]


def _merged(word, sounds):
    """Pairs of sounds that one letter spells, as one."""
    text = " ".join(sounds).replace("Y UW", "YUW").replace("Y AH", "YAH")
    text = text.replace("K S", "KS").replace("G Z", "GZ") if "x" in word else text
    return (text.removesuffix("AH L") + "AHL" if text.endswith("AH L") else text).split()


def _steps(word, sounds):
    for i, sound in enumerate(sounds):
        for start in range(i, min(len(word), LONGEST * i + 1)):
            for end in range(start + 1, min(start + LONGEST, len(word)) + 1):
                yield (i, start), (i + 1, end), (sound, word[start:end])


def _expect(word, sounds, chances, counts):
    """Add how often each spelling of each sound is used, by the forward-backward algorithm."""
    steps, end = list(_steps(word, sounds)), (len(sounds), len(word))
    forward, backward = defaultdict(float, {(0, 0): 1.0}), defaultdict(float, {end: 1.0})
    for a, b, key in steps:
        forward[b] += forward[a] * chances[key]
    for a, b, key in reversed(steps) if forward[end] else ():
        backward[a] += chances[key] * backward[b]
        counts[key] += forward[a] * chances[key] * backward[b] / forward[end] + 1e-12


def _best(word, sounds, chances):
    paths = {(0, 0): (1.0, [])}
    for a, b, key in _steps(word, sounds):
        if a in paths and (chance := paths[a][0] * chances[key]) > paths.get(b, (0,))[0]:
            paths[b] = chance, [*paths[a][1], key[1]]
    return paths.get((len(sounds), len(word)), (0, []))[1]
