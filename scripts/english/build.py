"""Build src/firth/spell/data/english.speller. NOTICE credits the sources.

    pip install codespell==2.4.3 pocketsphinx==5.1.1 wordfreq==3.1.1
    apt-get install scowl
    python scripts/english/build.py --leave-out TEST_SET...

Every misspelling in the files after --leave-out is kept out of training.
"""

import argparse
import re
import tempfile
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import sphinx
import wordfreq
from respelling import respellings

import firth
from firth.spell.candidates import Search
from firth.spell.dictionary import CAPITAL, VARIANT, Dictionary, checksums
from firth.spell.evaluation import Marked
from firth.spell.lists import read_pairs

WORDS = 87_000  # that can be suggested; with more, the table of words would double
NGRAMS = 1_330_000
UNKNOWN = -6.0  # log10 probability
# Parts of contractions as treebanks split them, and of Latin and French phrases.
ALSO_RIGHT = """n't ca wo alia bona fide facie facto foie fortiori generis gras hominem ibid ipso
jure mutandis mutatis nauseam paribus posteriori priori sequitur situ versa vitro vivo"""


def package(name):
    return Path(find_spec(name).origin).parent


def scowl(folder):
    """Each word with its lowest size, from 10 (commonest) to 80, and its flags."""
    sizes, lower, shared = {}, set(), set()
    for path in sorted(folder.iterdir()):
        dialect, _, kind = path.stem.partition("-")
        size = int(path.suffix[1:])
        if size > 80 or dialect in ("special", "variant_3"):
            continue
        for word in path.read_text("utf-8").split():
            key = word.lower()
            if re.fullmatch("[a-z]+(?:'[a-z]+)*", key):
                rank = size + 100 * (
                    kind == "abbreviations" or word[1:] != key[1:] or "_2" in dialect
                )
                sizes[key] = min(sizes.get(key, 999), rank)
                lower |= (
                    {key}
                    if (word == key and size <= 60)
                    or (size > 60 and word == key and sizes[key] > 60)
                    else set()
                )
                shared |= {key} if dialect == "english" and size <= 60 else set()
    return sizes, {w: CAPITAL * (w not in lower) | VARIANT * (w not in shared) for w in sizes}


def choose_words(sizes, frequencies):
    """The share of running text of each word that can be suggested."""

    def share(word):
        return frequencies.get(word, 10 ** -(8 + sizes[word] % 100 / 100))

    def worth(word):
        return share(word) * (1000 if sizes[word] <= 50 else 30 if sizes[word] <= 60 else 1)

    usable = [
        word
        for word, size in sizes.items()
        if (size <= 70 or (size < 200 and size % 100 <= 50 and share(word) > 2e-5))
        and (
            len(word) > 2
            or (share(word) > 5e-5 and size <= 35 and len(word) == 2)
            or word in ("a", "i")
        )
        and (not word.endswith("'s") or share(word) > 1e-6)
    ]
    return {word: share(word) for word in sorted(usable, key=lambda w: (-worth(w), w))[:WORDS]}


def language_model(shares):
    """PocketSphinx's trigrams over these words, with a 1-gram for each that it lacks."""
    words, orders = sphinx.read(package("pocketsphinx") / "model/en-us/en-us.lm.bin")
    kept = np.array([word in shares or word in ("<s>", "</s>") for word in words])
    names, sections = np.array(words, object), []
    for rows, chances, backoffs in orders:
        chosen = kept[rows].all(axis=1)
        grams = map(" ".join, names[rows[chosen]].tolist())
        lines = zip(chances[chosen].tolist(), grams, backoffs[chosen].tolist(), strict=True)
        sections.append([f"{p:.4f}\t{gram}\t{b:.4f}\n" for p, gram, b in lines])
    new = sorted(set(shares) - set(words))
    sections[0] += [f"{np.log10(shares[word]):.4f}\t{word}\n" for word in new] + [
        f"{UNKNOWN}\t<unk>\n"
    ]
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "lm.arpa"), "w") as file:
        file.write(
            "\\data\\\n" + "".join(f"ngram {n}={len(s)}\n" for n, s in enumerate(sections, 1))
        )
        for n, lines in enumerate(sections, 1):
            file.writelines([f"\n\\{n}-grams:\n", *lines])
        print("\n\\end\\", file=file, flush=True)
        return firth.load(file.name).prune(size=NGRAMS)


def pronunciations():
    lines = (package("pocketsphinx") / "model/en-us/cmudict-en-us.dict").read_text().splitlines()
    return {word: sounds for word, *sounds in map(str.split, lines)}


def left_out(paths):
    """The misspellings of test sets: lists of pairs, tagged texts, and NAME.noise beside NAME."""
    typed = set()
    for path in paths:
        text = path.read_text("latin-1")
        if path.suffix == ".noise":
            marked = Marked.from_versions(text, path.with_suffix("").read_text("latin-1"))
        else:
            marked = Marked.from_tags(text)
        typed |= {marked.text[error.start : error.end].lower() for error in marked.errors}
        if not marked.errors:
            typed |= {pair.typed.lower() for pair in read_pairs(path)}
    return typed


def listed_pairs(shares, forbidden):
    listed = read_pairs(package("codespell_lib") / "data/dictionary.txt")
    usable = (p for p in listed if p.typed not in forbidden and p.meant[0] in shares)
    return [(p.typed, p.meant[0]) for p in usable if len(p.meant) == 1]


def synthetic_pairs(shares, said, forbidden):
    common = [
        word for word in sorted(shares, key=lambda w: -shares[w]) if word in said and word.isalpha()
    ]
    synthetic = respellings({word: said[word] for word in common[:12_000] if len(word) > 3}, 6)
    inflected = [
        (w, w + end) for w in common[:1500] for end in ("s", "es", "ed", "d") if w + end in shares
    ]
    synthetic += 3 * inflected + 2 * [
        (long, short) for short, long in inflected if long.endswith("s")
    ]
    return [pair for pair in synthetic if pair[0] not in forbidden]


def contractions(frequencies):
    """The common contractions without their apostrophes, such as dont."""
    return {w.replace("'", "") for w, share in frequencies.items() if "'" in w and share > 3e-5}


def set_phrase_words():
    """Words of the trigram model that are short, or that some word calls for, as de does facto."""
    words, orders = sphinx.read(package("pocketsphinx") / "model/en-us/en-us.lm.bin")
    rows, chances, _ = orders[1]
    called_for = {words[i] for i in rows[chances > -2, 1].tolist()}
    return called_for | {word for word in words if len(word) <= 3}


def further_words(speller, sizes, frequencies, said, typos):
    """Words that are right but never suggested, and with a capital those right only as names."""
    words = sorted({*sizes, *said, *(w for w, share in frequencies.items() if share > 4e-8)})
    words = [word for word in words if re.fullmatch("[a-z']+", word) and word not in speller]
    found = speller.dictionary.index.search(words, 1, Search(1, 0.3, 0, 9, 12, 9))
    logs = np.append(speller.dictionary.frequencies, 0)
    as_misspelling = 10 ** (logs[found.words] + logs[found.seconds] - found.costs)[:, 0]
    phrases, wrong = set_phrase_words(), contractions(frequencies)
    for word, expected in zip(words, as_misspelling, strict=True):
        share, size = frequencies.get(word, 5e-9), sizes.get(word, 99) % 100
        if word in wrong or (word in typos and size > 60 and len(word) > 3):
            continue
        usual = size <= 60 or word in phrases or share > 2e-5
        if usual or share > expected * (0.5 if word in sizes else 60):
            yield word
        elif share > expected * (0.1 if word in said else 2):
            yield word.capitalize()
    yield from ALSO_RIGHT.split()


def build(scowl_folder, leave_out):
    sizes, flags = scowl(scowl_folder)
    frequencies, said = wordfreq.get_frequency_dict("en", "large"), pronunciations()
    shares = choose_words(sizes, frequencies)
    lm, forbidden = language_model(shares), left_out(leave_out)
    listed = listed_pairs(shares, forbidden)
    pairs = listed + synthetic_pairs(shares, said, forbidden)
    sounds = {word: " ".join(said[word]) for word in shares if word in said}
    dictionary = Dictionary.build(
        lm.vocabulary, shares, flags=flags, pairs=pairs, pronunciations=sounds
    )
    typos = {typed for typed, _ in listed}
    accepted = further_words(firth.Speller(lm, dictionary), sizes, frequencies, said, typos)
    return firth.Speller(lm, replace(dictionary, accepted=np.unique(checksums(accepted))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--scowl", type=Path, default=Path("/usr/share/dict/scowl"))
    parser.add_argument("--leave-out", type=Path, nargs="*", default=[])
    parser.add_argument("--output", type=Path, default=Path("src/firth/spell/data/english.speller"))
    given = parser.parse_args()
    build(given.scowl, given.leave_out).save(given.output)
