"""Training in memory if the text fits its budget, and through the disk or a cluster if not."""

import os
import secrets
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from firth._core.arrays import cut
from firth._core.cluster import Workers
from firth._core.errors import InputError
from firth._core.files import PathLike, is_remote, removing
from firth._core.memory import bytes_in
from firth.lm.spilling import driver
from firth.lm.spilling.store import Store
from firth.lm.training import Recipe
from firth.text.corpus import Corpus, from_unread
from firth.text.numbering import Batch
from firth.text.reading import Files
from firth.text.streaming import Unread

USUAL_MEMORY = "80%"
LEAST_MEMORY = 512 << 20  # that `lmplz -S` is taken for: there it limits only the sorting


@dataclass(frozen=True)
class Resources:
    """memory: each machine's budget. spill: where to put what does not fit. scheduler: Dask's."""

    memory: int | str | None = None
    spill: PathLike | None = None
    scheduler: str | None = None
    threads: int | None = None

    @property
    def budget(self) -> int:
        size = bytes_in(USUAL_MEMORY if self.memory is None else self.memory)
        if self.memory is not None and size <= driver.PROCESS:
            raise InputError(
                f"The memory is {self.memory}, and firth itself takes {driver.PROCESS >> 20}M. "
                "Allow more, such as 512M."
            )
        return size


def held_or_streamed(
    text: Corpus | Files, recipe: Recipe, resources: Resources
) -> Corpus | driver.Text:
    """The corpus if it can be trained on in memory, and otherwise its sentences as a stream."""
    room = (
        0
        if resources.scheduler
        else (resources.budget - driver.PROCESS) // driver.position_cost(recipe.order)
    )
    markers = sum(recipe.markers)
    if isinstance(text, Files):
        unread, taken = Unread(text, text.tokenizer, resources.threads, text.size), deque[Batch]()
        again = iter(lambda: taken.popleft() if taken else None, None)
        for batch in unread.batches if recipe.order > 1 and text.weights is None else ():
            taken.append(batch)
            room -= len(batch.ids) + markers * len(batch.lengths)
            if room < 3 * len(unread.builder):
                unread.recording = text.recording = False

                def words() -> Any:
                    text.finish()
                    return unread.builder.snapshot()

                return driver.Text(
                    chain(again, unread.batches), words, text.tokenizer, as_written=True
                )
        corpus = from_unread(unread, again)
    else:
        corpus = text
    if (
        recipe.order == 1
        or len(corpus.ids) + markers * len(corpus) <= room
        or (corpus is not text and corpus.weights is None)
    ):
        return corpus
    if corpus.weights is not None:
        if resources.scheduler or resources.memory is not None:
            raise InputError(
                "Weighted text is trained on in memory only. Drop --memory and --scheduler."
            )
        return corpus
    batches = (
        Batch(
            corpus.ids[corpus.offsets[a] : corpus.offsets[b]],
            np.diff(corpus.offsets[a : b + 1]).astype(np.int32),
            corpus.offsets[:0],
        )
        for a, b in cut(corpus.offsets, 1 << 14)
    )
    return driver.Text(batches, lambda: corpus.vocabulary, corpus.tokenizer, False, corpus.casing)


@contextmanager
def spilled(
    text: driver.Text,
    recipe: Recipe,
    resources: Resources,
    output: PathLike | None,
    near: PathLike | None,
) -> Iterator[PathLike]:
    """Train into `output`, or into a file that lasts for the block.

    `near` is a default place to spill.
    """
    folder = resources.spill or (
        os.path.dirname(near) or "." if near and not is_remote(near) else tempfile.gettempdir()
    )
    local = tempfile.gettempdir() if is_remote(folder) else folder
    path = output or os.path.join(local, f".firth-{secrets.token_hex(4)}.partial")
    with removing(lambda: None if output else os.remove(path)):
        with (
            Workers.at(resources.scheduler, resources.threads) as workers,
            Store.inside(os.fspath(folder)) as store,
        ):
            budget = (
                int(0.8 * workers.memory)
                if workers.memory and resources.memory is None
                else resources.budget
            )
            driver.train(text, recipe, path, store, workers, budget)
        yield path
