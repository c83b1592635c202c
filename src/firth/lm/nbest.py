"""Reading the n-best lists of ESPnet, Kaldi and Moses, and their references."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from firth._core.errors import InputError, MissingFileError
from firth._core.files import COMPRESSED, PathLike, label
from firth.text.sources import text_lines

_ESPNET = re.compile(r"(\d+)best(?:_recog/|\.)text$")
_KALDI_KEY = re.compile(r"(.+)-(0|[1-9]\d*)")
_TENSOR = re.compile(r"tensor\(\s*([^,)]+).*")
_KALDI_TEXTS = ("text", "words_text", "words", "nbest.txt")
_REFERENCES = ("reference.text", "reference.txt", "reference", "ref.txt", "ref")


class Hypothesis(NamedTuple):
    """`score` is the system's own, and higher is better. Kaldi gives its old model's apart."""

    text: str
    score: float
    old_lm: float = 0.0


@dataclass(frozen=True)
class NBest:
    """For each utterance or source sentence, its hypotheses, the system's first choice first.

    metric: "wer" or "bleu".
    """

    lists: Mapping[str, Sequence[Hypothesis]]
    references: Mapping[str, str] | None = None
    metric: str = "wer"
    paths: Sequence[str] = ()

    @classmethod
    def read(
        cls, path: PathLike, reference: PathLike | None = None, *, encoding: str | None = None
    ) -> "NBest":
        """Read an ESPnet or Kaldi folder, Kaldi's text with its costs beside it, or Moses's file.

        In a folder, a file named reference.text or the like serves if `reference` is not given.
        """
        reader = _Reader(encoding)
        if Path(path).is_dir():
            nbest = reader.folder(Path(path))
            reference = reference or _first_of(Path(path), _REFERENCES)
        else:
            nbest = reader.file(path)
        if not nbest.lists:
            raise InputError(f"{label(path)} has no hypotheses. Name an n-best list.")
        if reference:
            nbest = replace(nbest, references=reader.references(reference, nbest))
        return replace(nbest, paths=reader.paths)

    def __repr__(self) -> str:
        return (
            f"<NBest: {len(self.lists):,} lists, {sum(map(len, self.lists.values())):,} hypotheses>"
        )


class _Entry(NamedTuple):
    place: str  # the file and the line
    value: str


def _first_of(folder: Path, names: Sequence[str]) -> Path | None:
    files = (folder / (name + ending) for name in names for ending in ("", *COMPRESSED))
    return next(filter(Path.is_file, files), None)


def _number(entry: _Entry) -> float:
    try:
        value = float(_TENSOR.sub(r"\1", entry.value))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{entry.place}: {entry.value[:40]!r} is not a score. Put a number there.")
    return value


class _Reader:
    def __init__(self, encoding: str | None) -> None:
        self._encoding = encoding
        self.paths: list[str] = []

    def _lines(self, path: PathLike) -> Iterator[_Entry]:
        self.paths.append(str(path))
        name = label(path)
        for number, line in enumerate(text_lines(path, self._encoding), 1):
            yield _Entry(f"{name}, line {number}", line.strip())

    def _keyed(self, lines: Iterator[_Entry]) -> dict[str, _Entry]:
        entries: dict[str, _Entry] = {}
        for place, line in lines:
            if line:
                key, *rest = line.split(None, 1)
                if key in entries:
                    raise InputError(f"{place}: {key} is listed a second time. Remove one of them.")
                entries[key] = _Entry(place, "".join(rest))
        return entries

    def _scores(self, path: Path, texts: dict[str, _Entry]) -> dict[str, float]:
        scores = self._keyed(self._lines(path))
        for keys, others, lacks in (
            (texts, scores, f"no score in {path}"),
            (scores, texts, "no text"),
        ):
            if stray := next((key for key in keys if key not in others), None):
                raise InputError(
                    f"{keys[stray].place}: {stray} has {lacks}, so the files do not line up. "
                    "Take them all from one run of the decoder."
                )
        return {key: _number(entry) for key, entry in scores.items()}

    def folder(self, folder: Path) -> NBest:
        ranked = []
        for file in folder.rglob("*"):
            name = file.with_suffix("") if file.suffix in COMPRESSED else file
            if match := _ESPNET.search(name.as_posix()):
                ranked.append((int(match[1]), file, name.name.removesuffix("text") + "score"))
        if ranked:
            return self._espnet(sorted(ranked))
        if text := _first_of(folder, _KALDI_TEXTS):
            return self.file(text)
        raise MissingFileError(
            f"{folder} has neither ESPnet's 1best_recog/text or 1best.text, nor Kaldi's text. "
            "Name the decoder's output folder, or the n-best file itself."
        )

    def _espnet(self, files: list[tuple[int, Path, str]]) -> NBest:
        lists: dict[str, list[Hypothesis]] = defaultdict(list)
        for rank, file, score_name in files:
            texts = self._keyed(self._lines(file))
            scores = self._scores(
                _first_of(file.parent, [score_name]) or file.parent / score_name, texts
            )
            for key, (place, text) in texts.items():
                if len(lists[key]) < rank - 1:
                    raise InputError(
                        f"{place}: {key} has no hypothesis of rank {len(lists[key]) + 1}, so the "
                        "files do not line up. Take them all from one run of the decoder."
                    )
                if len(lists[key]) < rank:  # ESPnet keeps each job's files beside the joined ones
                    lists[key].append(Hypothesis(text, scores[key]))
        return NBest(dict(lists))

    def file(self, path: PathLike) -> NBest:
        lines = [entry for entry in self._lines(path) if entry.value]
        if lines and "|||" in lines[0].value:
            return _moses(lines)
        texts, folder = self._keyed(iter(lines)), Path(path).parent
        files = [_first_of(folder, [name, f"{name}.txt"]) for name in ("ac_cost", "lm_cost")]
        acoustic, old_lm = (self._scores(file, texts) if file else {} for file in files)
        ranked, ranks = defaultdict(list), dict[str, tuple[float, str]]()
        for key, (place, text) in texts.items():
            if not (match := _KALDI_KEY.fullmatch(key)):
                raise InputError(
                    f"{place}: {key[:40]!r} is neither Kaldi's UTTERANCE-RANK nor the start of "
                    "Moses's 'id ||| text ||| features ||| score'. For ESPnet, name the folder."
                )
            cost = acoustic.get(key, float(match[2]))  # with no costs, the rank stands in
            ranks[match[1]] = min(ranks.get(match[1], (math.inf, place)), (int(match[2]), place))
            ranked[match[1]].append((int(match[2]), Hypothesis(text, -cost, -old_lm.get(key, 0.0))))
        for key, (first, place) in ranks.items():
            if first > 1:
                raise InputError(
                    f"{place}: the ranks of {key} start at {first}, so these ids do not end in a "
                    "rank. Write them as UTTERANCE-1, UTTERANCE-2 and so on."
                )
        return NBest(
            {key: [hypothesis for _, hypothesis in sorted(found)] for key, found in ranked.items()}
        )

    def references(self, path: PathLike, nbest: NBest) -> dict[str, str]:
        if nbest.metric == "bleu":
            found = {str(index): entry for index, entry in enumerate(self._lines(path))}
        else:
            found = self._keyed(self._lines(path))
        if lacking := next((key for key in nbest.lists if key not in found), None):
            raise InputError(
                f"{label(path)} has no reference for {lacking} in its {len(found):,} lines, so it "
                "does not line up with the n-best list. Name the references of the same set."
            )
        if nbest.metric == "wer" and (
            extra := next((k for k in found if k not in nbest.lists), None)
        ):
            raise InputError(
                f"{found[extra].place}: {extra} has no hypotheses, so the files do not line up. "
                "Decode it, or remove its reference."
            )
        return {key: found[key].value for key in nbest.lists}


def _moses(lines: list[_Entry]) -> NBest:
    lists: dict[str, list[Hypothesis]] = defaultdict(list)
    for place, line in lines:
        fields = [field.strip() for field in line.split("|||")]
        if len(fields) < 4 or not fields[0].isdecimal():
            raise InputError(
                f"{place}: expected 'id ||| text ||| features ||| score'. Mend the line."
            )
        text = re.sub(r" \|\d+-\d+\|", "", fields[1])  # phrase boundaries, if they were asked for
        lists[str(int(fields[0]))].append(Hypothesis(text, _number(_Entry(place, fields[3]))))
    return NBest(dict(lists), metric="bleu")
