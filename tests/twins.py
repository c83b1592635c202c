"""Plain, slow versions of the models, written from the textbook formulae with dictionaries."""

import math
import random
from collections import Counter, defaultdict
from functools import cache


def random_sentences(seed, count=60, words=12, longest=9):
    """Zipf-like sentences, some of them empty."""
    rng = random.Random(seed)
    vocabulary, weights = [f"w{i}" for i in range(words)], [1 / (i + 1) for i in range(words)]
    return [rng.choices(vocabulary, weights, k=rng.randint(0, longest)) for _ in range(count)]


def ngram_counts(sentences, order, markers=True):
    counts = Counter()
    for words in sentences:
        padded = ("<s>", *words, "</s>") if markers else tuple(words)
        for n in range(1, order + 1):
            counts.update(padded[i : i + n] for i in range(len(padded) - n + 1))
    return counts


class Twin:
    """P(word | context) for each estimator."""

    def __init__(self, sentences, order, smoothing="modified-kneser-ney", prune=(), markers=True):
        self.order, self.smoothing = order, smoothing
        self.raw = raw = ngram_counts(sentences, order, markers)
        self.prune = [*prune, *prune[-1:] * order] if prune else [0] * order
        self.words = sorted(
            {g[0] for g in raw if len(g) == 1 and self.kept(g)} - {"<s>"} | {"<unk>"}
        )
        before = Counter(gram[1:] for gram in raw)
        self.after = defaultdict(dict)
        for gram, count in raw.items():
            if "kneser-ney" in smoothing and len(gram) < order and gram[0] != "<s>":
                count = max(before[gram], 1)
            if gram != ("<s>",):
                self.after[gram[:-1]][gram[-1]] = count
        self.t = defaultdict(Counter)
        for context, row in self.after.items():
            self.t[len(context) + 1].update(row.values())
        self.p = cache(self.p)

    def kept(self, gram):
        return self.raw[gram] > self.prune[len(gram) - 1] or gram == ("</s>",)

    def discount(self, n, c):
        t = self.t[n]
        y = t[1] / (t[1] + 2 * t[2]) if t[1] and t[2] else None
        if self.smoothing == "absolute":
            return 0.75
        if self.smoothing == "kneser-ney":
            return y or 0.5
        if self.smoothing == "modified-kneser-ney":
            found = [k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3)] if y and t[3] else [-1]
            return (found if min(found) > (-1e-12 if n == 1 else 1e-12) else [0.5, 1, 1.5])[
                min(c, 3) - 1
            ]
        if self.smoothing == "katz":
            k = max((k for k in range(1, 2 if n == 1 else 8) if t[k + 1]), default=0)
            if c > k or not t[1] or (k + 1) * t[k + 1] == t[1]:
                return 0
            a = (k + 1) * t[k + 1] / t[1]
            d = ((c + 1) * t[c + 1] / (c * t[c]) - a) / (1 - a)
            return c * (1 - d) if 1e-9 < d <= 1 else 0
        return 0

    def p(self, word, context):
        if context is None:
            return 1 / len(self.words)
        row = self.after.get(context, {})
        total, count, shorter = (
            sum(row.values()),
            row.get(word, 0),
            context[1:] if context else None,
        )
        if self.smoothing == "mle":
            return count / total if total else 0
        if self.smoothing == "add-k":
            return (count + 1) / (total + len(self.words))
        if self.smoothing == "stupid-backoff":
            return (
                count / total if count else 0.4 * (self.p(word, shorter) if context else 1 / total)
            )
        if not row:
            return self.p(word, shorter)
        n = len(context) + 1
        own = {w: c - self.discount(n, c) for w, c in row.items() if self.kept((*context, w))}
        total += len(row) * (self.smoothing == "witten-bell")
        if self.smoothing == "katz":
            unseen = sum(self.p(w, shorter) for w in self.words if w not in own)
            if unseen > 1e-5:
                total += math.isclose(sum(own.values()), total, rel_tol=1e-12)
                left = 1 - sum(own.values()) / total
                return own[word] / total if word in own else left * self.p(word, shorter) / unseen
        return own.get(word, 0) / total + (1 - sum(own.values()) / total) * self.p(word, shorter)

    def prob(self, word, context):
        known = [w if w in self.words or w == "<s>" else "<unk>" for w in [*context, word]]
        return self.p(known[-1], tuple(known[-self.order : -1]))

    def score(self, words):
        padded = ["<s>", *words, "</s>"]
        chances = [self.prob(padded[i], padded[:i]) for i in range(1, len(padded))]
        return sum(map(math.log10, chances)) if all(chances) else -math.inf


def read_arpa(text):
    """{n-gram: (log probability, back-off)} of a tab-separated ARPA text."""
    rows = (line.split("\t") for line in text.split("\n") if "\t" in line)
    return {tuple(row[1].split(" ")): (float(row[0]), float([*row, 0][2])) for row in rows}


def backed_off(arpa, gram):
    """The back-off rule on the result of `read_arpa`."""
    if gram in arpa:
        return arpa[gram][0]
    return arpa.get(gram[:-1], (0, 0))[1] + backed_off(arpa, gram[1:])
