"""Opening files: compressed input, output that appears whole or not at all, plain errors."""

import errno
import io
import os
import re
import secrets
import shutil
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeAlias, cast

from firth._core.errors import FileError, FirthError, InputError, MissingFileError

PathLike: TypeAlias = str | os.PathLike[str]

STANDARD_STREAM = "-"
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
LONGEST_LINE = 1 << 30

unfinished: set[Callable[[], object]] = set()  # what removes partial files, for a signal handler

_CURES = {
    errno.ENOSPC: "the disk is full. Free some space or write to another disk",
    errno.EDQUOT: "the disk quota is used up. Free some space or write to another disk",
    errno.EFBIG: "the file is larger than this disk or account allows. Write to another disk",
    errno.EACCES: "permission denied. Change its permissions or choose another place",
    errno.EROFS: "the disk is read-only. Choose another place",
    errno.EISDIR: "it is a folder. Name a file",
    errno.ENOENT: "there is no such file or folder. Check the path",
}


def label(path: PathLike) -> str:
    """What messages call a file."""
    return "standard input" if path == STANDARD_STREAM else os.fspath(path)


def file_error(action: str, path: PathLike, error: OSError) -> FileError:
    """The operating system's complaint, as a cause and a cure."""
    kind = MissingFileError if error.errno == errno.ENOENT else FileError
    cause = _CURES.get(error.errno or 0, error.strerror or str(error))
    return kind(f"Cannot {action} {label(path)}: {cause}.")


def is_remote(path: PathLike) -> bool:
    """Whether a path is an address for fsspec, such as s3://bucket/key."""
    return isinstance(path, str) and bool(re.match(r"[a-z][a-z0-9+]+://\S", path))


def file_system(address: str) -> tuple[Any, str]:
    """fsspec's file system for an address or a path, and the path within it."""
    import fsspec

    try:
        system, path = fsspec.core.url_to_fs(address)
    except (ImportError, ValueError) as error:
        raise InputError(f"{address} cannot be reached: {error}") from None
    return system, path


@contextmanager
def removing(remove: Callable[[], object]) -> Iterator[None]:
    """Call `remove` after the block, however it ends, and also if a signal ends the command."""
    unfinished.add(remove)
    try:
        yield
    finally:
        with suppress(OSError):
            remove()
        unfinished.discard(remove)


def plain_suffix(path: PathLike) -> str:
    """The file name's ending in lower case, with any compression ending taken off."""
    name = Path(os.fspath(path).lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSED else name.suffix


def first_bytes(path: PathLike) -> bytes:
    """The start of a plain file, as it is stored. A pipe is left unread, and gives nothing."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(64)
    except OSError as error:
        raise file_error("read", path, error) from None


def read_blocks(path: PathLike, size: int = 1 << 20) -> Generator[bytes, None, None]:
    """The bytes of a file or of standard input (`-`), decompressed if need be."""
    from xopen import xopen

    with ExitStack() as stack:
        try:
            raw = sys.stdin.buffer
            if is_remote(path):
                system, inside = file_system(str(path))
                raw = stack.enter_context(io.BufferedReader(system.open(inside, "rb")))
            elif path != STANDARD_STREAM:
                raw = stack.enter_context(open(path, "rb"))
            stream = xopen(raw, "rb", threads=0)
            while block := stream.read(size):
                yield block
        except Exception as error:  # each decompressor has exception types of its own
            if isinstance(error, MemoryError | FirthError):
                raise
            if isinstance(error, OSError) and error.errno:
                raise file_error("read", path, error) from None
            raise InputError(
                f"{label(path)} is a damaged or cut-off compressed file ({error}). "
                "Copy or download it again."
            ) from None


def whole_lines(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """The same bytes, cut only after line feeds. A last line without one is given one."""
    held: list[bytes] = []
    for block in blocks:
        if end := block.rfind(b"\n") + 1:
            yield b"".join([*held, memoryview(block)[:end]])
            held = []
        held.append(block[end:])
        if sum(map(len, held)) > LONGEST_LINE:
            raise InputError(f"{name} has a line of more than 1 GiB. Put one sentence on a line.")
    if any(held):
        yield b"".join([*held, b"\n"])


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any slow work, an output that cannot be written or is also an input."""
    if path == STANDARD_STREAM:
        return
    if is_remote(path):
        file_system(str(path))
        if path in inputs:
            raise InputError(f"{path} is both an input and the output. Choose another output.")
        return
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise file_error("write", path, OSError(errno.EISDIR, ""))
    if target.is_file() and any(_is_same(target, source) for source in inputs):
        raise InputError(f"{label(path)} is both an input and the output. Choose another output.")
    if not os.path.exists(path):
        if not target.parent.is_dir():
            raise MissingFileError(
                f"Cannot write {label(path)}: its folder does not exist. Make the folder first."
            )
        if not os.access(target.parent, os.W_OK):
            raise file_error("write", path, OSError(errno.EACCES, ""))


def _is_same(target: Path, source: PathLike) -> bool:
    try:
        other = os.fstat(sys.stdin.fileno()) if source == STANDARD_STREAM else os.stat(source)
    except (OSError, ValueError):
        return False
    return os.path.samestat(target.stat(), other)


@contextmanager
def writing(path: PathLike, *, compress: bool = True) -> Iterator[IO[bytes]]:
    """Write a file under a hidden name and rename it when whole, compressed if so named."""
    try:
        with _replacing(path) as raw:
            suffix = Path(path).suffix.lower()
            if compress and suffix in COMPRESSED:
                from xopen import xopen

                with xopen(raw, "wb", format=suffix[1:], threads=0) as packed:
                    yield cast(IO[bytes], packed)
            else:
                yield raw
    except (BrokenPipeError, FileError):
        raise
    except OSError as error:
        name = "standard output" if path == STANDARD_STREAM else path
        raise file_error("write", name, error) from None


@contextmanager
def _replacing(path: PathLike) -> Iterator[IO[bytes]]:
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        with open(path, "wb") as device:
            yield device
        return
    if is_remote(path):
        system, inside = file_system(str(path))
        hidden = f"{inside}.{secrets.token_hex(4)}.partial"
        with removing(lambda: system.exists(hidden) and system.rm_file(hidden)):
            with system.open(hidden, "wb") as remote:
                yield remote
            system.mv(hidden, inside)
        return
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.partial")
    with removing(partial.unlink):
        with open(partial, "xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            with open(file.fileno(), "wb", closefd=False) as borrowed:  # a compressor may close it
                yield borrowed
            os.fsync(file.fileno())
        os.replace(partial, target)
