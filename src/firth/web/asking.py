"""Calling the library for a view, while noting the Python and the command that do the same."""

import shlex
from collections.abc import Mapping
from keyword import iskeyword
from typing import Any, NamedTuple

import firth
from firth._core.errors import InputError
from firth._core.results import Table
from firth.analysis.analysis import Analysis
from firth.plots.figure import Figure
from firth.web.workspace import Workspace

_OF_ANALYSIS = ("language", "stop_words", "forms", "lists")
_SHIPPED = {"speller": "Speller", "tagger": "Tagger"}
_TRAINERS = {
    "lm": ("LanguageModel", "lm"),
    "vectors": ("Vectors", "vectors"),
    "speller": ("Speller", "spell"),
}
_TRAINING_FLAGS = (
    "column",
    "plain",
    "keep_case",
    "lines",
    "pretokenized",
    "keep_gutenberg",
    "encoding",
)


class Shown(NamedTuple):
    """What a view gives: its rows, its picture, and anything else that its page draws."""

    rows: Table[Any]
    figure: Figure | None = None
    data: Any = None


class Asker:
    """One request's way to the library. With `whole`, views give all their rows, for export."""

    def __init__(self, workspace: Workspace, where: str = "", whole: bool = False) -> None:
        self.workspace, self.whole, self._where = workspace, whole, where
        self.python: list[str] = ["import firth"]
        self.commands: list[str] = []

    @property
    def analysis(self) -> Analysis:
        text, (key, _, value) = self.workspace.analysis, self._where.partition("=")
        return (
            self.workspace.remembered(self._where, lambda: text.where(**{key: value}))
            if key
            else text
        )

    def rows(self, count: int) -> int | None:
        return None if self.whole else count

    def term(self, query: str) -> str:
        """A query or, if it is empty, the commonest term."""
        common = self.analysis.terms(top=1) or self.analysis.with_stop_words(()).terms(top=1)
        return query.strip() or str(common[0].term)

    def text(self, method: str, *arguments: Any, slow: bool = False, **options: Any) -> Any:
        """Call a method of the Analysis."""
        self._read()
        return self._call("text", self.analysis, method, arguments, options, slow)

    def library(self, name: str, *arguments: Any, slow: bool = False, **options: Any) -> Any:
        """Call `firth.NAME`. An argument may be a `Named`."""
        return self._call("firth", firth, name, arguments, options, slow)

    def model(self, role: str, method: str, *arguments: Any, **options: Any) -> Any:
        """Call a method of a model."""
        return self.on(self.named(role), method, *arguments, **options)

    def on(
        self, owner: "Named", method: str, *arguments: Any, slow: bool = False, **options: Any
    ) -> Any:
        """Call a method of a model or of the last result."""
        return self._call(*owner, method, arguments, options, slow)

    def named(self, role: str) -> "Named":
        """A model or the corpus, under its name in the Python."""
        if role == "corpus":
            self._read(analyse=False)
            return Named(role, self.analysis.corpus)
        if (held := self.workspace.models.get(role)) is None:
            if role not in _SHIPPED:
                raise InputError(
                    "There is no model yet. Train one here, or name its file with --model."
                )
            self._note(f"{role} = firth.{_SHIPPED[role]}.english()")
            return Named(role, getattr(firth, _SHIPPED[role]).english())
        if held.training is None:
            self._note(f"{role} = firth.load({held.path!r})")
        else:
            kind, group = _TRAINERS[role]
            self._read(analyse=False, filtered=False)
            self._note(
                f"{role} = firth.{kind}.train({_written([Named('corpus', None)], held.training)})"
            )
            self.command(
                f"{group} train",
                *self.workspace.paths,
                o=held.path,
                **held.training,
                **self._training_flags(group),
            )
        return Named(role, held.model)

    def path(self, role: str) -> str | None:
        held = self.workspace.models.get(role)
        return held.path if held else None

    def figure(
        self, result: Any, on_screen: Mapping[str, Any] | None = None, **options: Any
    ) -> Figure | None:
        """The figure of a result that has rows."""
        if isinstance(result, Table) and not result:
            return None
        self._note(f"firth.plot({_written([Named('result', None)], options)}).save('figure.png')")
        return firth.plot(result, **options, **({} if self.whole else on_screen or {}))

    def on_corpus(self, name: str, *arguments: str, **flags: Any) -> None:
        """Note a command that analyses the corpus."""
        reading = dict(self.workspace.reading)
        reading["where"] = [*reading.get("where", ()), *filter(None, [self._where])]
        self.command(name, *arguments, *self.workspace.paths, **flags, **reading)

    def command(self, name: str, *arguments: Any, piped: str | None = None, **flags: Any) -> None:
        words = ["firth", *name.split()]
        for key, given in flags.items():
            flag = "-o" if key == "o" else "--" + key.replace("lists", "list").replace("_", "-")
            for value in given if isinstance(given, list) else [given]:
                if value not in (None, "") and value is not False:
                    words += [flag] if value is True else [flag, str(value)]
        given = list(map(str, arguments))
        if any(word.startswith("-") for word in given):
            words += ["--", *given]
        else:
            words[1 + len(name.split()) : 1 + len(name.split())] = given
        line = ("" if piped is None else f"echo {shlex.quote(piped)} | ") + shlex.join(words)
        self.commands += [line] * (line not in self.commands)

    def _training_flags(self, group: str) -> dict[str, Any]:
        return {
            k: v
            for k, v in self.workspace.reading.items()
            if k in _TRAINING_FLAGS and group != "spell"
        }

    def _call(
        self,
        name: str,
        owner: Any,
        method: str,
        arguments: Any,
        options: dict[str, Any],
        slow: bool,
    ) -> Any:
        options = {
            key: value
            for key, value in options.items()
            if value != "" and (value is not None or key in ("top", "limit"))
        }
        line = f"result = {name}.{method}({_written(arguments, options)})"
        self._note(line)
        for part in method.split("."):
            owner = getattr(owner, part)

        def work() -> Any:
            return owner(*(a.value if isinstance(a, Named) else a for a in arguments), **options)

        return self.workspace.remembered(self._where + line, work) if slow else work()

    def _read(self, *, analyse: bool = True, filtered: bool = True) -> None:
        how = dict(self.workspace.reading)
        own = {key: how.pop(key) for key in _OF_ANALYSIS if key in how}
        if "lists" in own:
            own["lists"] = dict(item.split("=", 1) for item in own["lists"])
        wanted, order = (
            [*how.pop("where", ()), *[self._where] * (filtered and self._where != "")],
            how.pop("order_by", None),
        )
        line = f"corpus = firth.Corpus.read({_written([list(self.workspace.paths)], how)})"
        for key, _, value in (item.partition("=") for item in wanted):
            line += f".where({_written([], {key: value.split('|') if '|' in value else value})})"
        self._note(line + f".ordered_by({order!r})" * bool(order))
        if analyse:
            self._note(f"text = firth.Analysis({_written([Named('corpus', None)], own)})")

    def _note(self, line: str) -> None:
        self.python += [line] * (line not in self.python)


class Named(NamedTuple):
    """A value that the Python refers to by a name."""

    name: str
    value: Any

    def __repr__(self) -> str:
        return self.name


def _written(arguments: Any, options: Mapping[str, Any]) -> str:
    plain = {
        key: value for key, value in options.items() if key.isidentifier() and not iskeyword(key)
    }
    others = {key: value for key, value in options.items() if key not in plain}
    return ", ".join(
        [
            *map(repr, arguments),
            *(f"{k}={v!r}" for k, v in plain.items()),
            *[f"**{others!r}"] * bool(others),
        ]
    )
