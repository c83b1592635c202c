"""The text of PDF files, and of the formats that are zip archives: Word, OpenDocument and EPUB."""

import posixpath
import re
import zipfile
from typing import IO, Any
from urllib.parse import unquote

from firth._core.errors import InputError
from firth.text.decoding import decoded
from firth.text.markup import Extract, from_html, from_xml, parse_xml

LARGEST_ARCHIVE = 2 << 30  # bytes, unpacked
LARGEST_DOCUMENT = 256 << 20  # bytes of anything that must be parsed whole
MOST_MEMBERS = 500_000

_BROKEN = re.compile(r"\b(\w+)[\ufffe\x02]\s*(\w*)")  # PDFium's marks for a hyphen that ends a line
_WORD_MARKS = {"p": "\n\n", "br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}


class TooLargeError(InputError):
    """An archive or a document past a limit."""


def open_zip(file: str | IO[bytes], name: str, limit: int = LARGEST_ARCHIVE) -> zipfile.ZipFile:
    """An archive that is small enough. No member yields more than the size that it declares."""
    archive = zipfile.ZipFile(file)
    size, count = sum(member.file_size for member in archive.infolist()), len(archive.infolist())
    if size > limit or count > MOST_MEMBERS:
        archive.close()
        raise TooLargeError(
            f"{name} unpacks to {size / 2**20:,.0f} MiB in {count:,} files, and the limit is "
            f"{limit >> 20:,} MiB in {MOST_MEMBERS:,}. Unpack it yourself, or save it as plain "
            "text."
        )
    return archive


def from_pdf(data: bytes, name: str) -> Extract:
    """The text of each page in turn."""
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(data) as document:
            pages = [page.get_textpage().get_text_range() for page in document]
    except pypdfium2.PdfiumError as error:
        locked = "password" in str(error).lower()
        cause = (
            "needs a password. Save a copy without one"
            if locked
            else "is a damaged PDF. Copy it again"
        )
        raise InputError(f"{name} {cause}.") from None
    if not any(map(str.strip, pages)):
        raise InputError(f"{name} has only images, and no text. Run OCR on it first.")
    text = "\n".join(re.sub(r"(?<=[^\W\d])-\s*\Z", "\x02", page) for page in pages)
    return Extract(_rejoined(text).replace("\r\n", "\n").replace("\r", "\n"), {})


def _rejoined(text: str) -> str:
    """Join words broken at a line's end. Keep the hyphen where the rest of the text suggests it."""
    words = set(re.findall(r"\w+", _BROKEN.sub(" ", text).lower()))

    def join(match: re.Match[str]) -> str:
        left, right = match[1].lower(), match[2].lower()
        compound = {left, right} <= words or (match[1][-1:].islower() and match[2].istitle())
        return match[1] + "-" * (compound and left + right not in words) + match[2]

    return re.sub("[\ufffe\x02]", "", _BROKEN.sub(join, text))


def from_word(archive: zipfile.ZipFile, name: str) -> Extract:
    """The body and then the notes, with tracked changes accepted."""
    parts = [f"word/{part}.xml" for part in ("footnotes", "endnotes")]
    out: list[str] = []
    for part in ["word/document.xml", *(p for p in parts if p in archive.namelist())]:
        root = parse_xml(archive.read(part), name)
        for twin in list(root.iter("{*}Fallback", "{*}moveFrom", "{*}pPr", "{*}del", "{*}rt")):
            twin.clear()
        for box in root.iter("{*}txbxContent"):
            box.append(box.makeelement("p"))
        for element in root.iter("{*}t", *("{*}" + tag for tag in _WORD_MARKS)):
            out.append(_WORD_MARKS.get(element.tag.rpartition("}")[2], element.text or ""))
    return Extract("".join(out).strip() + "\n", {})


def from_open_document(archive: zipfile.ZipFile, name: str) -> Extract:
    return from_xml(archive.read("content.xml"), name)


def from_epub(archive: zipfile.ZipFile, name: str) -> Extract:
    """The chapters in reading order."""
    root_file = parse_xml(archive.read("META-INF/container.xml"), name).find(".//{*}rootfile")
    package = parse_xml(archive.read(place := root_file.get("full-path")), name)
    items = {item.get("id"): item for item in package.iter("{*}item")}
    locked = (
        archive.read("META-INF/encryption.xml")
        if "META-INF/encryption.xml" in archive.namelist()
        else b""
    )
    chapters = []
    for key in dict.fromkeys(reference.get("idref") for reference in package.iter("{*}itemref")):
        path = posixpath.normpath(posixpath.join(posixpath.dirname(place), items[key].get("href")))
        if path.encode() in locked:
            raise InputError(f"{name} is locked by DRM. Use a copy without it.")
        if "nav" not in items[key].get("properties", "").split():
            chapters.append(from_html("".join(decoded([archive.read(unquote(path))], name))).text)
    about: dict[str, Any] = {
        "title": package.findtext(".//{*}title"),
        "author": package.findtext(".//{*}creator"),
    }
    return Extract(
        "\n".join(chapters), {key: value.strip() for key, value in about.items() if value}
    )
