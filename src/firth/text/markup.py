"""The text of HTML, Markdown and XML, with a blank line between paragraphs."""

import html
import re
from typing import Any, NamedTuple

from lxml import etree

from firth._core.errors import InputError
from firth.text.vocabulary import encode


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_HTML_BLOCKS = _names(
    "address article aside blockquote body caption center dd details div dl dt figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hr li main ol option p pre section summary table td th "
    "tr ul button legend textarea"
)
_HTML_INLINE = _names(
    "a abbr b big br cite code del em font i img ins kbd mark picture q ruby rt rp s small source "
    "span strong sub sup tbody thead tt u"
)
_HTML_HIDDEN = _names("head script style template noscript nav svg rt rp")
_XML_INLINE = _names("w c pc hi emph seg name persName placeName choice corr reg expan span a b i")
_XML_BLOCKS = _names("p h head lg sp speaker item cell")
_XML_HIDDEN = _names("teiHeader note fw del figDesc rdg tracked-changes annotation")
_UNSEEN = re.compile(r"display\s*:\s*none")
_SPACES = re.compile("[ \t\r\n\f]+")
_PADDED_BREAKS = re.compile(" *\n[ \n]*\n *")
_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:[\w-]+:.*\n|[ \t-].*\n|\n)+?)(?:---|\.\.\.)[ \t]*\n")


class Extract(NamedTuple):
    text: str
    metadata: dict[str, Any]


def parse_xml(data: bytes, name: str) -> Any:
    """The root element. No entity is expanded and nothing outside the file is loaded."""
    try:
        return etree.fromstring(
            data.lstrip(b" \r\n"),
            etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True),
        )
    except etree.XMLSyntaxError as error:
        raise InputError(f"{name} is not well-formed XML: {error.msg}. Mend it there.") from None


def from_html(text: str) -> Extract:
    """What a browser shows, less the navigation."""
    text = re.sub(r"(?i)<(title|script|textarea)\b[^<>]*/>", "", text)  # XHTML's empty elements
    text = re.sub(r"(?i)</(?:body|html)\s*>", " ", text)  # browsers show what follows them
    root = etree.fromstring(encode(text), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    if root is None:
        return Extract("", {})
    return Extract(_flatten(root, is_html=True), _found(root, title="head/title"))


def from_markdown(text: str) -> Extract:
    """The rendered text. Plain values in the front matter become metadata."""
    from markdown_it import MarkdownIt

    front = _FRONT_MATTER.match(text)
    pairs = re.findall(r"(?m)^([\w-]+):[ \t]*(\S.*?)\s*$", front[1]) if front else []
    markdown = MarkdownIt().enable(["table", "strikethrough"])
    for kind in "html_inline", "html_block":
        markdown.add_render_rule(kind, _raw_html)
    page = markdown.render(text[front.end() :] if front else text)
    return Extract(from_html(page).text, {key: value.strip("\"'") for key, value in pairs})


def _raw_html(_: Any, tokens: Any, at: int, *__: Any) -> str:
    """Markup as it is; but `List<String>`, or a `<script>` that is only spoken of, is text."""
    raw: str = tokens[at].content
    tag = found[1].lower() if (found := re.match(r"\s*</?(\w+)", raw)) else "p"
    is_markup = tag in _HTML_BLOCKS | _HTML_INLINE or f"</{tag}>" in raw.lower()[1:]
    return raw if is_markup and tag != "textarea" else html.escape(raw)


def from_xml(data: bytes, name: str) -> Extract:
    """All the text. Of TEI: not the header or notes, and of each choice the corrected reading."""
    root = parse_xml(data, name)
    if _tag(root) == "html":
        return Extract(_flatten(root, is_html=True), {})
    head = "{*}teiHeader//{*}titleStmt/{*}"
    about = _found(
        root,
        title=head + "title",
        author=head + "author",
        date="{*}teiHeader//{*}sourceDesc//{*}date",
    )
    return Extract(_flatten(root, is_html=False), about)


def _found(root: Any, **paths: str) -> dict[str, Any]:
    texts = {
        key: " ".join("".join(e.itertext()).split())
        for key, path in paths.items()
        for e in root.findall(path)[:1]
    }
    return {key: text for key, text in texts.items() if text}


def _tag(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _flatten(root: Any, *, is_html: bool) -> str:
    structured = _tag(root) in ("TEI", "TEI.2", "teiCorpus", "document-content")
    hidden = _HTML_HIDDEN if is_html else _XML_HIDDEN if structured else frozenset()
    subset = root.getroottree().docinfo.internalDTD
    entities = {e.name: e.content for e in subset.iterentities() if e.content} if subset else {}
    out: list[str] = []
    # Each item is text to write, or an element with whether it is preformatted and inside text.
    pending: list[Any] = [(root, False, False)]
    while pending:
        if isinstance(item := pending.pop(), str):
            out.append(item)
            continue
        element, verbatim, running = item
        tag = _tag(element)
        if element.tag is etree.Entity:
            out.append(html.unescape(entities.get(element.name, element.text)[:200]))
        elif tag in ("br", "lb", "pb", "cb", "line-break"):
            out.append(
                "\0" if element.get("break") == "no" else "\n" if tag.endswith(("br", "k")) else " "
            )
        elif tag and tag not in hidden and not _is_passed_over(element, tag):
            block = (
                tag in _HTML_BLOCKS
                if is_html
                else tag in _XML_BLOCKS or not (running or tag in _XML_INLINE)
            )
            mark = tag == "sup" and "".join(element.itertext()).strip("[]() ").isdigit()
            apart = mark or tag in ("tab", "w", "label") or (tag == "s" and not is_html)
            edge = "\n" if tag == "l" else "\n\n" if block else " " * apart
            verbatim |= tag == "pre"
            texts = [element.text or "", *(child.tail or "" for child in element)]
            running = (running and not block) or tag in _XML_BLOCKS or any(map(str.strip, texts))
            texts = texts if verbatim else [_SPACES.sub(" ", text) for text in texts]
            out += edge * (tag != "l"), texts[0]
            pending.append(edge)
            for child, tail in zip(reversed(element), reversed(texts), strict=False):
                pending += tail, (child, verbatim, running)
    text = re.sub(" ?\0 ?", "", "".join(out)) if "\0" in out else "".join(out)
    return _PADDED_BREAKS.sub("\n\n", re.sub("  +", " ", text)).strip() + "\n"


def _is_passed_over(element: Any, tag: str) -> bool:
    if tag in ("sic", "orig", "abbr"):
        return _tag(element.getparent()) == "choice"
    unseen = element.get("hidden") is not None or _UNSEEN.search(element.get("style", ""))
    return bool(unseen) or (tag == "span" and element.get("class") == "pagenum")
