"""What the workbench has open: texts, their stop list, and models."""

import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from firth._core import modelfile
from firth._core.errors import InputError
from firth._core.files import PathLike
from firth._core.modelfile import Contents
from firth._core.progress import stage
from firth.analysis.analysis import Analysis
from firth.loading import from_contents
from firth.text.corpus import Corpus
from firth.text.metadata import describe, fields_of, name_pattern
from firth.text.stored import KIND, stored_documents
from firth.text.tables import as_number
from firth.text.tokenizer import Tokenizer

T = TypeVar("T")

PROJECT = "project.firth"
ROLES = {"LanguageModel": "lm", "Vectors": "vectors", "Speller": "speller", "Tagger": "tagger"}
_OF_CORPUS = re.compile(r"result = firth\.[\w.]+\(corpus\b")
_REMEMBERED = 24  # slow results


@dataclass(frozen=True)
class Model:
    """A model, its file's name in examples, and the keywords of `train` if it was trained here."""

    model: Any
    path: str
    training: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Workspace:
    """It never changes: each edit gives another, so requests under way keep a consistent one.

    `paths` and `reading` are the arguments of the command that reads the same corpus.
    """

    text: Analysis | None = None
    paths: Sequence[str] = (PROJECT,)
    reading: Mapping[str, Any] = field(default_factory=dict)
    models: Mapping[str, Model] = field(default_factory=dict)
    contextual: str | None = None
    _results: dict[str, Any] = field(default_factory=dict, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    @property
    def analysis(self) -> Analysis:
        if self.text is None:
            raise InputError("No texts are open. Add some files, or paste a text.")
        return self.text

    def remembered(self, key: str, work: Callable[[], T]) -> T:
        with self._lock:
            found = self._results.pop(key, None)
            if found is not None:
                self._results[key] = found
        result: T = work() if found is None else found
        with self._lock:
            self._results[key] = result
            if len(self._results) > _REMEMBERED:
                del self._results[next(iter(self._results))]
        return result

    def with_stop_words(self, words: Iterable[str]) -> "Workspace":
        reading = {**self.reading, "stop_words": "stop-words.txt"}
        return self._same_corpus(text=self.analysis.with_stop_words(words), reading=reading)

    def with_model(
        self, model: Any, path: str, training: Mapping[str, Any] | None = None
    ) -> "Workspace":
        if (role := ROLES.get(type(model).__name__)) is None:
            raise InputError(
                f"The workbench has no view of a {type(model).__name__}. Name a language model, "
                "vectors, a speller or a tagger."
            )
        return self._same_corpus(models={**self.models, role: Model(model, path, training)})

    def _same_corpus(self, **changes: Any) -> "Workspace":
        """A changed workspace that keeps the slow results which depend on the corpus alone."""
        other = replace(self, **changes)
        with self._lock:
            other._results.update((k, v) for k, v in self._results.items() if _OF_CORPUS.match(k))
        return other

    def with_more(self, more: Corpus) -> "Workspace":
        """These documents after those that are open."""
        if self.text is None:
            return self._with_corpus(more)
        parts = self.text.corpus, more
        texts = (part.text(d) for part in parts for d in range(len(part.documents)))
        listed = [document for part in parts for document in part.documents]
        corpus = _corpus_of(
            [d.name for d in listed], texts, [d.metadata for d in listed], parts[0].tokenizer
        )
        return self._with_corpus(replace(corpus, left_out={**parts[0].left_out, **more.left_out}))

    def with_groups(self, key: str, values: Mapping[int, str], pattern: str) -> "Workspace":
        """Metadata from the documents' names, or a value of `key` for some of the documents."""
        corpus = self.analysis.corpus
        metadata = [dict(document.metadata) for document in corpus.documents]
        if pattern:
            describe(self.analysis.index.names, metadata, name_pattern(pattern), {})
        for number, value in values.items():
            if not key.strip() or not 0 <= number < len(metadata):
                raise InputError("A group needs a key and an open document. Reload the page.")
            metadata[number].pop(key, None)
            metadata[number] |= {key: as_number(value.strip())} if value.strip() else {}
        return self._with_corpus(replace(corpus, metadata=metadata))

    def _with_corpus(self, corpus: Corpus) -> "Workspace":
        own = (
            self.text.stop_words
            if self.text and "stop_words" in self.reading
            else self.reading.get("stop_words")
        )
        kept = {k: v for k, v in self.reading.items() if k in _KEPT_BY_A_PROJECT}
        lists = self.text.lists if self.text else None
        with stage("Indexing", None):
            text = Analysis(
                corpus,
                language=kept.get("language"),
                stop_words=own,
                forms=kept.get("forms", "word"),
                lists=lists,
            )
        return replace(self, text=text, paths=(PROJECT,), reading=kept)

    def save(self, path: PathLike) -> None:
        """Write the texts, the stop list, the groups and the models as one file."""
        text, corpus = self.analysis, self.analysis.corpus
        arrays: dict[str, Any] = {
            "text": np.frombuffer(corpus.places.text, np.uint8),
            "text.offsets": corpus.places.documents,
        }
        models = {}
        for role, held in self.models.items():
            parts = held.model.contents()
            models[role] = {
                "kind": parts.kind,
                "settings": parts.settings,
                "training": held.training,
            }
            arrays |= {f"{role}/{name}": array for name, array in parts.arrays.items()}
        settings = {
            "names": text.index.names,
            "metadata": [document.metadata for document in corpus.documents],
            "tokenizer": corpus.tokenizer.settings(),
            "language": text.language,
            "forms": text.index.forms,
            "stop_words": sorted(text.stop_words),
            "lists": {name: sorted(words) for name, words in text.lists.items()},
            "models": models,
        }
        modelfile.write(path, Contents(KIND, settings, arrays))

    def opening(self, contents: Contents, path: str) -> "Workspace":
        """The workspace that a project holds. It does not depend on the file afterwards."""
        about, models = contents.settings, {}
        with modelfile.damage_reported(path):
            names, texts, metadata = zip(*stored_documents(contents), strict=True)
            tokenizer = Tokenizer.from_settings(about["tokenizer"])
            lists = {name: list(words) for name, words in about["lists"].items()}
            text = Analysis(
                _corpus_of(names, texts, metadata, tokenizer),
                language=about["language"],
                stop_words=list(about["stop_words"]),
                forms=about["forms"],
                lists=lists,
            )
            for held in about["models"].items():
                arrays = {
                    n.partition("/")[2]: a.copy()
                    for n, a in contents.arrays.items()
                    if n.startswith(held[0] + "/")
                }
                model = from_contents(Contents(held[1]["kind"], held[1]["settings"], arrays), path)
                role = ROLES[type(model).__name__]
                models[role] = Model(model, f"corpus.{role}", held[1]["training"])
        reading = {
            key: True for key in ("keep_case", "lines", "pretokenized") if getattr(tokenizer, key)
        }
        settings = {
            "language": text.language,
            "forms": text.index.forms,
            "stop_words": "stop-words.txt",
        }
        return Workspace(
            text,
            (path,),
            reading | {k: v for k, v in settings.items() if v not in (None, "word")},
            models,
            self.contextual,
        )

    def state(self) -> dict[str, Any]:
        """What the pages need to know."""
        models = {role: repr(held.model).strip("<>") for role, held in self.models.items()}
        if (text := self.text) is None:
            return {"documents": 0, "models": models}
        keys = fields_of(text.corpus.metadata or ())[:30]
        values = {
            key: list(dict.fromkeys(str(v) for v in text.corpus.values(key) if v is not None))
            for key in keys
        }
        return {
            "documents": len(text.index.names),
            "words": len(text.index.ids),
            "language": text.language,
            "names": text.index.names[:2000],
            "groups": {key: found[:200] for key, found in values.items()},
            "stop_words": sorted(text.stop_words),
            "left_out": text.corpus.left_out,
            "models": models,
        }


_KEPT_BY_A_PROJECT = (
    "language",
    "forms",
    "stop_words",
    "lists",
    "keep_case",
    "lines",
    "pretokenized",
    "keep_gutenberg",
)


def _corpus_of(
    names: Sequence[str], texts: Iterable[str], metadata: Sequence[Any], tokenizer: Tokenizer
) -> Corpus:
    return Corpus.from_texts(
        texts,
        names=names,
        metadata=metadata,
        tokenizer=tokenizer,
        keep_gutenberg=True,
        keep_text=True,
    )
