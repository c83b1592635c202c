"""The file that holds any model: flat arrays and a JSON header, in the safetensors format."""

import json
import math
import mmap
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from zlib_ng.zlib_ng import crc32

from firth._core.errors import FirthError, InputError
from firth._core.files import PathLike, check_output, file_error, first_bytes, writing
from firth._core.progress import stage

FORMAT_VERSION = 1

_SIGNATURE = b'{"__metadata__":{"firth":'
_BLOCK = 1 << 20  # bytes under one checksum
_BLOCKS_CHECKED_ON_OPENING = 64
_CHECKSUMS = "checksums"
_TYPES = {
    f"{kind.upper()}{8 * size}": np.dtype(f"<{kind}{size}")
    for kind, sizes in {"u": (1, 2, 4, 8), "i": (1, 2, 4, 8), "f": (2, 4, 8)}.items()
    for size in sizes
}
_TYPE_NAMES = {dtype: name for name, dtype in _TYPES.items()}


@dataclass(frozen=True)
class Origin:
    """Where a model is saved, and a number that tells it from other models."""

    path: str
    fingerprint: int
    stamp: tuple[int, int, int] | None = field(compare=False)

    @classmethod
    def of(cls, path: PathLike, checksums: NDArray[np.uint32]) -> "Origin":
        return cls(os.path.realpath(path), crc32(checksums.tobytes()), _stamp(path))

    def unchanged(self) -> bool:
        """Whether the path still leads to that file."""
        return self.stamp is not None and _stamp(self.path) == self.stamp


def _stamp(path: PathLike) -> tuple[int, int, int] | None:
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class Streamed:
    """An array that may be too large for memory. `parts` gives it in order, once, for `write`."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    parts: Iterable[NDArray[Any]]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


@dataclass(frozen=True)
class Contents:
    """A model taken apart. `settings` is whatever JSON can hold."""

    kind: str
    settings: dict[str, Any]
    arrays: Mapping[str, NDArray[Any]]
    origin: Origin | None = None

    def array(self, name: str, dtype: Any, shape: tuple[int, ...] | None = None) -> NDArray[Any]:
        """An array, checked to be of the type and shape (by default, flat) that kernels expect."""
        array = self.arrays[name]
        if array.dtype != dtype or array.shape != (shape or (array.size,)):
            raise ValueError(f"{name} has the wrong type or size")
        return array


def is_model_file(path: PathLike) -> bool:
    """Whether a file starts as firth's models do."""
    return looks_like_model(first_bytes(path))


def holds_something_else(path: PathLike) -> bool:
    """Whether saving a model here would replace a file of another kind."""
    return os.path.isfile(path) and os.path.getsize(path) > 0 and not is_model_file(path)


def check_only_replaces_model(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any slow work, to write over an input or over a file that is not a model."""
    check_output(path, inputs)
    if holds_something_else(path):
        raise InputError(
            f"{path} is not a model, and saving would replace it. Choose another name."
        )


def looks_like_model(head: bytes) -> bool:
    """Whether these are the first bytes of a model."""
    return head[8:].startswith(_SIGNATURE)


def write(path: PathLike, contents: Contents, streamed: Mapping[str, Streamed] = {}) -> Origin:
    """Save a model. The same contents always give the same bytes."""
    # The format allows no gaps, so arrays are aligned by putting the best-divisible sizes first.
    given: dict[str, Any] = {**contents.arrays, **streamed}
    arrays = dict(sorted(given.items(), key=lambda a: (-math.gcd(a[1].nbytes, 16), a[0])))
    size = sum(array.nbytes for array in arrays.values())
    checksums = np.zeros(1 + -(-size // _BLOCK), "<u4")
    header = _header(contents, {**arrays, _CHECKSUMS: checksums.view(np.uint8)})
    checksums[0] = crc32(header)
    with writing(path, compress=False) as file, stage("Saving", size) as advance:
        file.write(header)
        done = 0
        for piece in _pieces(arrays.values(), len(header)):
            file.write(piece)
            while piece:
                block, room = 1 + done // _BLOCK, _BLOCK - done % _BLOCK
                part, piece = piece[:room], piece[room:]
                checksums[block] = crc32(part, int(checksums[block]))
                done += len(part)
                advance(len(part))
        file.write(checksums.data)
    return Origin.of(path, checksums)


def _pieces(arrays: Iterable[NDArray[Any]], position: int) -> Iterator[memoryview]:
    """The arrays' bytes, cut at round file offsets so that the system can use large pages."""
    for array in (part for whole in arrays for part in getattr(whole, "parts", [whole])):
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        while data:
            piece = data[: 4 * _BLOCK - position % (4 * _BLOCK)]
            yield piece
            data, position = data[len(piece) :], position + len(piece)


def _header(contents: Contents, arrays: Mapping[str, NDArray[Any]]) -> bytes:
    about = {"format": FORMAT_VERSION, "kind": contents.kind, "settings": contents.settings}
    entries: dict[str, Any] = {"__metadata__": {"firth": json.dumps(about, sort_keys=True)}}
    start = 0
    for name, array in arrays.items():
        entries[name] = {
            "dtype": _TYPE_NAMES[array.dtype],
            "shape": array.shape,
            "data_offsets": [start, start + array.nbytes],
        }
        start += array.nbytes
    text = json.dumps(entries, separators=(",", ":")).encode()
    text += b" " * (-(8 + len(text)) % 64)
    return len(text).to_bytes(8, "little") + text


def mapped(path: PathLike) -> NDArray[np.uint8]:
    """A file's bytes, read from the disk as they are needed."""
    try:
        with open(path, "rb") as file, damage_reported(path):
            pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError as error:
        raise file_error("read", path, error) from None
    with suppress(AttributeError, OSError):  # large pages speed up random access, where offered
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.uint8)


def read(path: PathLike, *, verify: bool = False) -> Contents:
    """Map a model into memory. Checks all of it if `verify`, else 64 MB spread over it."""
    data = mapped(path)
    with damage_reported(path):
        start = 8 + int.from_bytes(data[:8].data, "little")
        if start > min(len(data), 1 << 26):
            raise ValueError("it ends inside its header")
        entries = json.loads(data[8:start].tobytes())
        about = json.loads(entries.pop("__metadata__")["firth"])
        if about["format"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has model format {about['format']}, and this firth reads formats up to "
                f"{FORMAT_VERSION}. Upgrade firth."
            )
        body_size, end = entries[_CHECKSUMS]["data_offsets"]
        if len(data) != start + end:
            raise ValueError(f"it has {len(data):,} bytes and should have {start + end:,}")
        body, checksums = data[start : start + body_size], data[start + body_size :].view("<u4")
        if crc32(data[:start].data) != checksums[0]:
            raise ValueError("its header has changed")
        _check(body, checksums[1:], verify)
        del entries[_CHECKSUMS]
        arrays = {
            name: body[slice(*entry["data_offsets"])]
            .view(_TYPES[entry["dtype"]])
            .reshape(entry["shape"])
            for name, entry in entries.items()
        }
        origin = Origin.of(path, checksums)
        return Contents(about["kind"], about["settings"], arrays, origin)


def release(array: NDArray[Any]) -> None:
    """Let go of the pages of a mapped file that were read, so that they count as free memory."""
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    with suppress(AttributeError, OSError):
        owner.obj.madvise(mmap.MADV_DONTNEED)


def _check(body: NDArray[np.uint8], checksums: NDArray[np.uint32], verify: bool) -> None:
    step = 1 if verify else max(1, -(-len(checksums) // _BLOCKS_CHECKED_ON_OPENING))
    for block in range(len(checksums) - 1, -1, -step):
        if crc32(body[block * _BLOCK : (block + 1) * _BLOCK].data) != checksums[block]:
            raise ValueError("its bytes do not match their checksums")


@contextmanager
def damage_reported(path: PathLike) -> Iterator[None]:
    """Report whatever goes wrong in making sense of a model file as damage to that file."""
    try:
        yield
    except FirthError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        cause = error if type(error) is ValueError else "its header cannot be understood"
        raise InputError(
            f"{path} is a damaged or cut-off model: {cause}. Copy it again or train it again."
        ) from None
