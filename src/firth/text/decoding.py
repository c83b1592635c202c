"""From the bytes of a file to text."""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain

from firth._core.errors import InputError, NotTextError
from firth._core.files import PathLike, label, read_blocks

# What people really save in, each with a head start for being common. A few accented letters
# fit many code pages about equally well, and then the commonest is the best guess.
_ENCODINGS = {
    **dict.fromkeys(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"], 1.0),
    "cp1252": 0.06,
    **dict.fromkeys(["cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"], 0.0),
    **dict.fromkeys(["koi8-r", "iso8859-2", "mac-roman"], 0.0),
    **dict.fromkeys(["cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"], 0.0),
}
_PLAIN = bytes([9, 10, 11, 12, 13, 26, 27, *range(32, 127)])
_WIDE_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def check_encoding(encoding: str) -> str:
    """Python's name for an encoding that the user gave."""
    try:
        b" ".decode(encoding, "ignore")
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Try utf-8, utf-16 or cp1252.") from None
    return codecs.lookup(encoding).name


def decoded(blocks: Iterable[bytes], name: str, encoding: str | None = None) -> Iterator[str]:
    """The text of a file, with LF for every kind of line end and no byte-order mark."""
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    line = 1
    for block in chain(blocks, [b""]):
        if decoder is None and block.translate(None, _PLAIN):
            encoding = _detect(block, name)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(block, not block) if decoder else block.decode("ascii")
        except UnicodeError as error:
            raise _undecodable(name, line, encoding, error) from None
        if line == 1:
            text = text.removeprefix("\ufeff")
        text = newlines.decode(text, not block)
        line += text.count("\n")
        yield text


def _detect(block: bytes, name: str) -> str:
    import chardet

    guesses = chardet.detect_all(
        block,
        ignore_threshold=True,
        max_bytes=len(block),
        include_encodings=_ENCODINGS,
        compat_names=False,
    )
    best = max(guesses, key=lambda g: g["confidence"] + _ENCODINGS.get(g["encoding"] or "", 0))
    if best["encoding"] is None:
        raise _not_text(name, best["mime_type"])
    if not best["encoding"].startswith("utf"):
        # Legacy text is hardly ever valid UTF-8 by chance, so this is UTF-8 with stray bytes.
        readable = block.decode("utf-8", "ignore")
        strays = len(block) - len(readable.encode())
        if strays and len(readable) - len(readable.encode("ascii", "ignore")) >= strays:
            return "utf-8"  # which fails, naming the line
    return best["encoding"]


def _undecodable(name: str, line: int, encoding: str | None, error: UnicodeError) -> InputError:
    what = str(error)
    if isinstance(error, UnicodeDecodeError):
        line += error.object[: error.start].count(b"\n")
        what = f"byte 0x{error.object[error.start]:02X}"
    return InputError(
        f"{name}, line {line:,}: {what} is not valid {encoding}, which the rest seems to be. "
        "Mend that line, or name the file's encoding with --encoding (encoding= in Python)."
    )


def _not_text(name: str, kind: str | None = None) -> NotTextError:
    seen = f" ({kind})" if kind and kind != "application/octet-stream" else ""
    return NotTextError(f"{name} is a binary file{seen}, not text. Save it as plain text.")


def undecoded(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Bytes that are to be taken as they are, less a UTF-8 byte-order mark."""
    blocks = iter(blocks)
    first = next(blocks, b"")
    head = first[:4096]
    odd = head.translate(None, _PLAIN + bytes(range(128, 256)))
    nuls = sorted((head[::2].count(0), head[1::2].count(0)))
    if head.startswith(_WIDE_BOMS) or (nuls[1] > 3 + len(head) / 16 and nuls[0] * 10 < nuls[1]):
        raise InputError(
            f"{name} is UTF-16, which cannot be read as plain bytes. Save it as UTF-8, "
            "or pass --encoding utf-16 where the command has that option."
        )
    if len(odd) > max(4, len(head) / 20) and (len(set(odd)) > 3 or len(odd) > len(head) / 2):
        raise _not_text(name)
    if b"\n" not in first and first.count(b"\r") > 1:
        raise InputError(f"{name} has CR alone for line ends, and only LF ends a line. Convert it.")
    yield first.removeprefix(codecs.BOM_UTF8)
    yield from blocks


def read_exactly(path: PathLike, encoding: str | None = None) -> tuple[str, str]:
    """A file's text with its line ends and byte-order mark, and the codec that restores it."""
    data, name = b"".join(read_blocks(path)), label(path)
    if encoding:
        codec = check_encoding(encoding)
    else:
        codec = _detect(data, name) if data.translate(None, _PLAIN) else "utf-8"
    codec = codecs.lookup(codec).name.removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):
        codec += "-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be"
    try:
        text = data.decode(codec)
    except UnicodeError as error:
        raise _undecodable(name, 1, codec, error) from None
    if text.encode(codec, "replace") != data:
        raise InputError(
            f"{name} would not come back byte for byte from {codec}. Save it as UTF-8."
        )
    return text, codec
