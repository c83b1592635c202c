import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest

from firth import Corpus, FirthError, FirthWarning
from firth._core.results import Table

pytestmark = pytest.mark.usefixtures("cli")
EXPECTED = [["a", "café"], ["one", "word", ",", "two", "&", "three", "."]]


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def pdf(content):
    parts = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Contents 4 0 R/Resources<</Font<</F 5 0 "
        "R>>>>>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    body = "".join(f"{i} 0 obj{part}endobj\n" for i, part in enumerate(parts, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>".encode("latin-1")


PAGE = "<head><title>T</title><style>p{}</style></head><nav>Home</nav><h1>A caf&eacute;</h1>"
PAGE += "<p>One <b>wo</b>rd,<!-- no -->\n two &amp; three.<script>var x</script></p>"
FORMATS = {
    "a.html": PAGE.encode("utf-16"),
    "a.md": "---\nyear: 1\n---\n# A café\nOne **wo**rd, [two](http://x.org) & three.".encode(),
    "a.xml": "<?xml version='1.0' encoding='utf-8'?><d><h>A café</h><t>One <u>wo</u>rd, two &amp; three.</t></d>".encode(
        "cp1252"
    ),
    "a.tei": (
        b'<!DOCTYPE TEI SYSTEM "tei.dtd"><TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader>x</teiHeader><text>'
        b'<head>A caf&eacute;</head><p>One wo\n<lb break="no"/>rd, <choice><sic>tow</sic><corr>two</corr></choice>'
        b"<note>n</note> &amp; three.</p></text></TEI>"
    ),
    "a.pdf": pdf("BT /F 12 Tf 9 99 Td (A café) Tj 0 -30 Td (One word, two & three.) Tj ET"),
    "a.docx": zipped(
        {
            "word/document.xml": '<d xmlns="w"><p><t>A café</t></p><p><t>One wo</t><delText>x</delText>'
            "<t>rd,</t><tab/><t>two &amp; three.</t></p></d>"
        }
    ),
    "a.odt": zipped(
        {
            "content.xml": "<document-content><h>A café</h><p><span>One wo</span>rd,<s/>two &amp; three.</p></document-content>"
        }
    ),
    "a.epub": zipped(
        {
            "META-INF/container.xml": '<c><rootfile full-path="o/p.opf"/></c>',
            "o/p.opf": '<p><item id="a" href="a%20b.html"/><item id="z" href="z.html"/><itemref idref="z"/><itemref idref="a"/></p>',
            "o/a b.html": "<p>One word, two &amp; three.</p>",
            "o/z.html": "<html><head><title/></head><body>A café</body></html>",
        }
    ),
    "a.zip": zipped({"d/a.html": PAGE, "__MACOSX/d/._a.html": "\0\1"}),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_same_words(name):
    Path(name).write_bytes(FORMATS[name])
    corpus = Corpus.read(name)
    assert list(corpus) == EXPECTED
    place = corpus.place(1, 1)
    assert corpus.text(0)[place.start : place.end] == "word"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", 'who,Text,year\nA,"Yes, he said.\nNo.",1990\n\nB,Fine,2001\n'),
        (
            "t.csv",
            'Survey of 2001\n\nwho;answer;year\r\nA;"Yes, he said.\r\nNo.";1990\r\n;;\r\nB;Fine;2001',
        ),
        ("t.tsv", "who\ttext\tyear\t\nA\tYes, he said. No.\t1990\t\nB\tFine\t2001\t\n"),
        ("t.csv", "sep=|\nwho|body|year\nA|Yes, he said. No.|1990\nB|Fine|2001\n"),
        (
            "t.jsonl",
            '{"who":"A","text":"Yes, he said. No.","year":1990}\n\n{"who":"B","text":"Fine","year":2001}',
        ),
        (
            "t.json",
            json.dumps(
                [
                    {"who": "A", "text": "Yes, he said. No.", "year": 1990},
                    {"who": "B", "text": "Fine", "year": 2001},
                ],
                indent=1,
            ),
        ),
        ("t.xlsx", None),
    ],
)
def test_tables(name, content):
    if content:
        Path(name).write_text(content, "utf-8-sig", newline="")
    else:
        book = openpyxl.Workbook()
        for row in (
            ["Title"],
            [],
            ["who", "text", "year"],
            ["A", "Yes, he said. No.", 1990],
            ["B", "Fine", 2001],
        ):
            book.active.append(row)
        book.save(name)
    corpus = Corpus.read(name)
    assert list(corpus) == [["yes", ",", "he", "said", "."], ["no", "."], ["fine"]]
    assert corpus.metadata == [{"who": "A", "year": 1990}, {"who": "B", "year": 2001}]
    assert list(Corpus.read(name, column="WHO")) == [["a"], ["b"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"en,fr\nthe cat,le chat\n", "no clear column of text"),
        ("t.csv", b"id,text\n1,a b\n2,c\n3,d, e\n", "row 4 has 3 cells"),
        ("t.csv", b'id,text\n1,"a b\n2,c\n', "line 2: a quoted cell"),
        ("t.jsonl", b'{"text": "a"}\n{"text"\n', "line 2 is not JSON"),
        ("t.xml", b"<a><b></a>", "not well-formed"),
        ("t.docx", b"plain", "damaged"),
        ("t.pdf", pdf("0 0 9 9 re f"), "only images"),
        ("t.zip", zipped({"a.doc": "x"}), "Save it as .docx"),
    ],
)
def test_faults_are_named(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(FirthError, match=message):
        Corpus.read(name)


def test_an_archive_that_unpacks_too_far_is_refused():
    data = bytearray(zipped({"a.txt": "a"}))
    at = data.index(b"PK\1\2") + 24  # the size that the directory declares
    data[at : at + 4] = (3 << 30).to_bytes(4, "little")
    Path("a.zip").write_bytes(data)
    with pytest.raises(FirthError, match="unpacks to 3,072 MiB"):
        Corpus.read("a.zip")


def test_xml_loads_nothing_from_outside():
    Path("secret").write_text("hidden")
    Path("a.xml").write_text(
        '<!DOCTYPE a [<!ENTITY s SYSTEM "secret"><!ENTITY n "name">]><a>&n; &s;</a>'
    )
    assert Corpus.read("a.xml").text(0).split() == ["name", "&s;"]


@pytest.fixture
def shelf():
    for name in "old/ann-1990.txt", "old/bob-1985.txt", "new/ann-2001.txt":
        Path("shelf", name).parent.mkdir(parents=True, exist_ok=True)
        Path("shelf", name).write_text(f"This is {name[4:7]}.")
    return Path("shelf")


def test_metadata_from_folders_names_and_a_table(shelf):
    (shelf / "about.csv").write_text(
        "file;genre\nANN-1990;poem\nbob-1985.txt;play\nnew/ann-2001.txt;play\n"
    )
    corpus = Corpus.read(shelf, pattern="{who}-{year}")
    assert corpus.metadata[0] == {"folder": "new", "who": "ann", "year": 2001, "genre": "play"}
    chosen = corpus.where(genre="PLAY", year="1980..").ordered_by("year")
    assert [chosen.text(d) for d in (0, 1)] == ["This is bob.", "This is ann."]
    assert list(chosen) == [["this", "is", "bob", "."], ["this", "is", "ann", "."]]
    with pytest.raises(FirthError, match="Its values are: ann, bob"):
        corpus.where(who="cy")
    with pytest.raises(FirthError, match="fits no document"):
        Corpus.read(shelf, pattern="{a}_{b}")


def test_what_cannot_be_read_is_left_out_by_name(shelf, cli):
    (shelf / "scan.pdf").write_bytes(pdf(""))
    with pytest.warns(FirthWarning, match="scan.pdf has only images"):
        assert len(Corpus.read(shelf).documents) == 3
    assert list(json.loads(cli("stats", shelf, "--json").out)["left_out"]) == ["scan.pdf"]


@pytest.mark.parametrize("options", [{}, {"lines": True}, {"pretokenized": True}])
def test_every_token_leads_back_to_the_file(options, monkeypatch):
    text = (
        "Project Gutenberg's book\n\n*** START OF THIS PROJECT GUTENBERG EBOOK X ***\n"
        + "Ça  va, 世 Tom?\n" * 300
    )
    Path("a.txt").write_text(text, "utf-8", newline="\r\n" * (not options))
    monkeypatch.setattr("firth.text.streaming._TEXT_KEPT", 10)  # so that it is read again
    corpus = Corpus.read(["a.txt", "a.txt"], **options)
    assert corpus.written is None
    for s, tokens in enumerate(corpus):
        for t, token in enumerate(tokens):
            _, line, start, end = corpus.place(s, t)
            assert (text[start:end].lower(), line) == (
                token.lower(),
                text.count("\n", 0, start) + 1,
            )


def test_exported_cells_are_not_formulae():
    rows = Table([("=1+1", -2), (" @x", "a,b")], ["+c", "d"])
    assert rows.to_csv() == '"\'+c","d"\n"\'=1+1",-2\n"\' @x","a,b"\n'


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("index.csv", ",text\n0,One cat.\n1,Two cats.\n", ["One cat.", "Two cats."]),
        ("one.csv", "text\nYes, we can.\nNo, we can't.\n", ["Yes, we can.", "No, we can't."]),
        ("title.csv", "Survey,2024\nid,year,text\n1,2,A cat.\n2,2,A dog.\n", ["A cat.", "A dog."]),
        ("asked.csv", "What did you like most about it?\nThe big cat\n", ["The big cat"]),
        ("bare.csv", "pos,A b c\nneg,D e f\npos,G h i\n", ["A b c", "D e f", "G h i"]),
        ("notes.csv", "comment,article\n,The cat sat on it.\n", ["The cat sat on it."]),
        ("zh.csv", "编号,内容\n1,今天天气很好我们去公园\n", ["今天天气很好我们去公园"]),
        ("late.tsv", "id\ttext\n" + "1\tA b\n" * 2500 + '2\t"A" b\n', ["A b"] * 2500 + ['"A" b']),
        ("api.json", '{"n": 1,\n"data": [{"text": "A b"}, {"text": ["C", "d"]}]}', ["A b", "C d"]),
        (
            "a.md",
            "Use <script> on a List<String>, <b>now</b>.",
            ["Use <script> on a List<String>, now."],
        ),
        ("a.html", '<p>A<sup>1</sup> b<i style="display: none">x</i></p></html>c', ["A 1 b\n\nc"]),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_no_text_is_lost(name, content, texts):
    Path(name).write_text(content, "utf-8")
    corpus = Corpus.read(name)
    assert [corpus.text(d).strip() for d in range(len(corpus.documents))] == texts


def test_a_pdf_keeps_the_hyphens_of_compounds():
    lines = "well known, a well-", "known Anglo-", "Saxon ex-", "ample"
    Path("a.pdf").write_bytes(
        pdf("BT /F 12 Tf 14 TL 9 150 Td " + "".join(f"({x})'" for x in lines) + " ET")
    )
    assert Corpus.read("a.pdf").text(0).strip() == "well known, a well-known Anglo-Saxon example"


def test_a_table_beside_numbered_files(tmp_path):
    files = {"1.txt": "A.", "2.txt": "B.", "meta.csv": "id,file,kind\n2,1.txt,x\n1,2.txt,y\n"}
    Path("a.zip").write_bytes(zipped(files))
    assert Corpus.read("a.zip").values("kind") == ["x", "y"]
    files["meta.csv"] = "id,article\n" + "".join(f"{i},Some words here\n" for i in range(1, 9))
    Path("a.zip").write_bytes(zipped(files))
    assert len(Corpus.read("a.zip").documents) == 10


def test_ranges_of_dates():
    dates = ["2014-12-31", "2015-03-01 10:30:00", 2016, "n/a"]
    corpus = Corpus.from_texts("abcd".replace("", " ").split(), metadata=[{"on": d} for d in dates])
    assert corpus.where(on="2015..").values("on") == dates[1:3]
    assert corpus.where(on="..2015-03-01").values("on") == dates[:2]


def test_tagging_reads_documents(cli):
    Path("a.html").write_text("<p>We <b>ran</b></p>")
    assert cli("tag", "text", "a.html").out == "We/PRON ran/VERB\n"
