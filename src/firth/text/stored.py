"""The documents of a workbench project, as its file holds them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from firth._core.modelfile import Contents
from firth.text.vocabulary import decode

KIND = "project"


def stored_documents(contents: Contents) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each document's name, text and metadata."""
    text, bounds = contents.array("text", "u1"), contents.array("text.offsets", "i8").tolist()
    described = zip(contents.settings["names"], contents.settings["metadata"], strict=True)
    for (name, metadata), (start, end) in zip(described, pairwise(bounds), strict=True):
        yield str(name), decode(text[start:end].tobytes()), dict(metadata)
