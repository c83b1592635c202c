"""Files that a page sends. A name is only ever a label: the files are stored under numbers.

The body is a line of JSON, a list of {"name", "size"}, and then the files' bytes end to end.
"""

import json
import re
from dataclasses import replace
from pathlib import Path

from firth._core import modelfile
from firth._core.errors import FirthError, InputError
from firth.text.corpus import Corpus
from firth.text.sources import Source, is_hidden
from firth.text.stored import KIND
from firth.text.tokenizer import Tokenizer
from firth.web.workspace import PROJECT, Workspace

LARGEST_UPLOAD = 1 << 30
_MOST_FILES = 20_000


def with_upload(workspace: Workspace, body: Path, column: str | None) -> Workspace:
    """The workspace with the files' documents added, or the project that the one file holds."""
    sources = _unpacked(body)

    def renamed(message: str) -> str:
        names = {source.path: source.name for source in sources}
        return re.sub(
            re.escape(str(body.parent)) + r"[/\\][\w.]*\w",
            lambda m: names.get(m[0], "A file"),
            message,
        )

    try:
        if len(sources) == 1 and modelfile.is_model_file(sources[0].path):
            if (contents := modelfile.read(sources[0].path, verify=True)).kind != KIND:
                raise InputError(
                    f"{sources[0].name} is a model. Name it with `firth explore --model`."
                )
            return workspace.opening(contents, PROJECT)
        options = {
            key: True for key in ("keep_case", "lines", "pretokenized") if key in workspace.reading
        }
        corpus = Corpus.read(sources, column=column, keep_text=True, tokenizer=Tokenizer(**options))  # type: ignore[arg-type]
        left_out = {name: renamed(reason) for name, reason in corpus.left_out.items()}
        return workspace.with_more(replace(corpus, left_out=left_out, paths=(), read_again=None))
    except FirthError as error:
        raise InputError(
            renamed(str(error)).replace(
                "with --column (column= in Python), or read the file as it stands with --plain",
                "under Text column",
            )
        ) from None


def _unpacked(body: Path) -> list[Source]:
    sources = []
    with body.open("rb") as file:
        try:
            listed = [
                (str(item["name"]), int(item["size"]))
                for item in json.loads(file.readline(1 << 23))
            ]
        except (ValueError, TypeError, KeyError, OverflowError):
            listed = []
        sizes = [size for _, size in listed]
        if (
            not 0 < len(listed) <= _MOST_FILES
            or min(sizes) < 0
            or file.tell() + sum(sizes) != body.stat().st_size
        ):
            raise InputError(f"The upload is incomplete. Send 1 to {_MOST_FILES:,} files again.")
        for number, (name, size) in enumerate(listed):
            ending = re.search(r"(\.[a-z0-9]{1,8}){0,2}$", name.lower()[-18:])
            path = body.with_name(f"{number}{ending[0] if ending else ''}")
            with path.open("wb") as out:
                for done in range(0, size, 1 << 20):
                    out.write(file.read(min(size - done, 1 << 20)))
            if not is_hidden(name.rpartition("/")[2]):
                sources.append(Source(str(path), name[-300:], len(listed) > 1))
    return sources
