"""The folder, local or not, through which the steps of training pass arrays."""

import errno
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from firth._core.arrays import Array, offsets_of
from firth._core.errors import FileError
from firth._core.files import file_error, file_system, is_remote, removing

_PART = 1 << 20  # items that are streamed at once


@dataclass(frozen=True)
class Store:
    """Each array is a file of its bytes. It appears whole, so a task can safely run twice."""

    address: str

    @classmethod
    @contextmanager
    def inside(cls, folder: str) -> Iterator["Store"]:
        """A new store, which is removed afterwards."""
        folder = folder.rstrip("/") if is_remote(folder) else os.path.abspath(folder)
        store = cls(f"{folder}/.firth-spill-{secrets.token_hex(4)}")
        with removing(store._remove):
            with store._reporting("write") as (system, path):
                if is_remote(folder):
                    system.makedirs(path)
                else:
                    os.mkdir(path, 0o700)  # it holds the text
            yield store

    def put(self, name: str, *parts: Array) -> None:
        with self._reporting("write") as (system, path):
            local = not is_remote(self.address) or self.address.startswith("file:")
            hidden = f"{path}/{name}" + f".{secrets.token_hex(4)}" * local
            with system.open(hidden, "wb") as file:
                for part in parts:
                    file.write(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
            if local:  # an object store shows a file only when it is closed
                os.replace(hidden, f"{path}/{name}")

    def get(self, name: str, dtype: Any, start: int = 0, stop: int | None = None) -> Array:
        if stop is None:
            with self._reporting("read") as (system, path):
                stop = system.size(f"{path}/{name}") // np.dtype(dtype).itemsize
        self.fill(name, out := np.empty(stop - start, dtype), start)
        return out

    def fill(self, name: str, out: Array, start: int) -> None:
        """Read items, from the one numbered `start` on, into a flat array."""
        with self._reporting("read") as (system, path), system.open(f"{path}/{name}", "rb") as file:
            file.seek(start * out.itemsize)
            if len(out) and file.readinto(out.view(np.uint8).data) != out.nbytes:
                raise OSError(errno.EIO, "a file of it is cut off")

    def gathered(
        self, sources: Sequence[tuple[str, int, int]], dtype: Any, extra: int = 0
    ) -> Array:
        """Ranges of several arrays end to end, and room for `extra` items after them."""
        out, at = np.empty(sum(stop - start for _, start, stop in sources) + extra, dtype), 0
        for name, start, stop in sources:
            if stop > start:
                self.fill(name, out[at : at + stop - start], start)
            at += stop - start
        return out

    def drop(self, *patterns: str) -> None:
        with self._reporting("write") as (system, path):
            system.invalidate_cache()
            for name in (name for pattern in patterns for name in system.glob(f"{path}/{pattern}")):
                with suppress(FileNotFoundError):
                    system.rm_file(name)

    def _remove(self) -> None:
        system, path = file_system(self.address)
        for _ in range(5):  # a task may still be writing
            with suppress(OSError):
                system.rm(path, recursive=True)
            if not system.exists(path):
                return

    @contextmanager
    def _reporting(self, action: str) -> Iterator[tuple[Any, str]]:
        try:
            yield file_system(self.address)
        except FileError:
            raise
        except OSError as error:
            cure = "Choose a place, which every machine can reach, with --spill (spill= in Python)."
            raise FileError(
                f"{file_error(action, 'the spill folder ' + self.address, error)} {cure}"
            ) from None


class Column:
    """The arrays that the shards have under one name, as if they were one."""

    def __init__(self, store: Store, name: str, dtype: Any, sizes: Sequence[int]) -> None:
        self._store, self._name, self.dtype = store, name, np.dtype(dtype)
        self.offsets = offsets_of(np.array(sizes))
        self.size = int(self.offsets[-1])

    def between(self, start: int, stop: int, shifts: Array | None = None) -> Array:
        """A range of items. Those of shard s have `shifts[s]` added."""
        shards = range(
            int(self.offsets.searchsorted(start, "right")) - 1, int(self.offsets.searchsorted(stop))
        )
        bounds = self.offsets[shards.start : shards.stop + 1].clip(start, stop)
        inside = zip(
            shards,
            (bounds[:-1] - self.offsets[shards]).tolist(),
            np.diff(bounds).tolist(),
            strict=True,
        )
        values = self._store.gathered(
            [(f"{self._name}.{s}", at, at + size) for s, at, size in inside], self.dtype
        )
        return values if shifts is None else values + np.repeat(shifts[shards], np.diff(bounds))

    def parts(self, shifts: Array | None = None) -> Iterator[Array]:
        for start in range(0, self.size, _PART):
            yield self.between(start, min(start + _PART, self.size), shifts)
