import bz2
import gzip
import io
import lzma
import textwrap

import pytest

from firth import Corpus, FirthError, FirthWarning, LanguageModel, show_progress
from firth.text import corpus as corpus_module
from firth.text import sources
from firth.text.corpus import as_corpus

TEXT = "Le café était très naïf.\nIl n’a pas vu Noël, déjà passé.\n"
TOKENS = [s.split() for s in ("le café était très naïf .", "il n'a pas vu noël , déjà passé .")]
BOOK = """The Project Gutenberg EBook of Rain, by Nobody

This eBook is for the use of anyone.

*** START OF THIS PROJECT GUTENBERG EBOOK RAIN ***

Produced by Somebody

It rained.

End of the Project Gutenberg EBook of Rain

*** END OF THIS PROJECT GUTENBERG EBOOK RAIN ***

The licence. Subscribe to our email newsletter to hear about new eBooks.
"""


@pytest.fixture
def read(tmp_path):
    def from_bytes(data, **options):
        (path := tmp_path / "text").write_bytes(data)
        return list(Corpus.read(path, **options))

    return from_bytes


@pytest.mark.parametrize(
    "data",
    [
        *(
            TEXT.encode(name)
            for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")
        ),
        TEXT.replace("’", "'").encode("latin-1"),
        *(TEXT.replace("\n", end).encode() for end in ("\r\n", "\r", " ", "\n\n\n")),
        TEXT.rstrip().encode(),
        *(module.compress(TEXT.encode()) for module in (gzip, bz2, lzma)),
    ],
    ids=range(15),
)
def test_ways_of_saving_one_text(read, data):
    assert read(data) == TOKENS


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("naïve", "cp1252"),
        ("a £5 note", "cp1252"),
        ("Voilà où ça mène", "cp1252"),
        ("Plain words. " * 100_000 + "A café.", "cp1252"),
        ("Отец мой в молодости своей служил при графе и вышел в отставку.", "cp1251"),
        ("Było już późno, więc poszliśmy do domu. Zażółć gęślą jaźń, proszę cię. " * 3, "cp1250"),
        ("吾輩は猫である。名前はまだ無い。どこで生れたかとんと見当がつかぬ。", "cp932"),
    ],
    ids=range(7),
)
def test_legacy_encodings(read, text, encoding):
    assert read(text.encode(encoding)) == list(Corpus.from_texts([text]))


@pytest.mark.parametrize("copies", [1, 300, 30_000])
def test_a_stray_byte_in_utf_8_is_never_garbled(read, copies):
    data = TEXT.encode() * copies + b"Caf\xe9 noir.\n" + TEXT.encode()
    with pytest.raises(FirthError, match=rf"line {2 * copies + 1:,}: byte 0xE9.*--encoding"):
        read(data)
    assert read(data, encoding="latin-1")[-4:] != []


def test_pretokenized_takes_bytes_as_lmplz_does(read):
    data = b"\xef\xbb\xbfA\tb\r\n\n caf\xe9 x\x0by\0z\n<s> last </s>"
    assert read(data, pretokenized=True) == [["A", "b"], [], ["caf\udce9", "x\vy", "z"], ["last"]]
    with pytest.raises(FirthError, match="CR alone"):
        read(b"a b\rc d\r", pretokenized=True)
    for encoding in "utf-16", "utf-16-le":
        with pytest.raises(FirthError, match="UTF-16"):
            read(TEXT.encode(encoding), pretokenized=True)


@pytest.mark.parametrize("pretokenized", [False, True])
def test_a_binary_file_is_refused(read, pretokenized):
    with pytest.raises(FirthError, match="binary file"):
        read(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 8, pretokenized=pretokenized)


def test_gutenberg_wrappers_go_and_nothing_else(read):
    rain, filler = ["it", "rained", "."], "It rained.\n\n" * 200_000
    assert read(BOOK.encode()) == list(Corpus.from_texts([BOOK])) == [rain]
    assert read(f"My notes.\n\n{BOOK}{BOOK}More.".encode()) == [
        ["my", "notes", "."],
        rain,
        rain,
        ["more", "."],
    ]
    assert read((BOOK.replace("It rained.", filler) * 2).encode()) == [rain] * 400_000
    assert ["the", "licence", "."] in read(BOOK.encode(), keep_gutenberg=True)
    assert read(b"I like Project Gutenberg.") == [["i", "like", "project", "gutenberg", "."]]


def test_folders_patterns_and_what_they_skip(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / ".git").mkdir()
    for name, text in {
        "b.txt": "Two. Three.",
        "sub/a.txt": "Four.",
        "a.txt": "",
        ".x": "No.",
        ".git/y": "No.",
    }.items():
        (tmp_path / name).write_text(text)
    lm = LanguageModel.train(tmp_path, 2)
    for name in "model", "model.arpa", "model.arpa.gz":
        lm.save(tmp_path / name)
    (tmp_path / "picture.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(99))
    with pytest.warns(FirthWarning, match=r"picture\.png"):
        corpus = Corpus.read(tmp_path)
    assert [d[:3] for d in corpus.documents] == [
        ("a.txt", 0, 0),
        ("b.txt", 2, 4),
        ("sub/a.txt", 1, 2),
    ]
    assert list(corpus.left_out) == ["picture.png"]
    assert list(Corpus.read(f"{tmp_path}/**/*.txt")) == list(corpus)
    with pytest.raises(FirthError, match="is a model, not text"):
        Corpus.read(tmp_path / "model")
    with pytest.raises(FileNotFoundError, match="no file or folder"):
        Corpus.read(tmp_path / "*.doc")


def test_strings_tokens_iterators_and_open_files():
    for source in (
        [TEXT],
        iter(TEXT.splitlines()),
        TOKENS,
        map(iter, TOKENS),
        io.StringIO(TEXT),
        io.BytesIO(TEXT.encode()),
    ):
        assert list(as_corpus(source)) == TOKENS
    odd = [["New York", "", "a\0b", "a\nb"], []]
    assert list(Corpus.from_sentences(odd)) == odd


def test_documents_keep_names_metadata_and_weights():
    corpus = Corpus.from_texts(
        ["A. B b. So.", "", "C"], names="xyz", metadata=[{"n": 1}, {}, {}], weights=[2, 5, 7]
    )
    assert corpus.documents[0] == ("x", 2, 7, {"n": 1})
    assert corpus.weights.tolist() == [2, 2, 7]
    assert corpus.select([1, 2]).document_offsets.tolist() == [0, 1, 1, 2]
    for weights in [0.5], [-1], [1, 2]:
        with pytest.raises(FirthError, match="weight"):
            Corpus.from_texts(["a"], weights=weights)


def test_usual_casing_ignores_the_start_of_a_sentence():
    corpus = Corpus.from_texts(
        ['The end. The NASA man. "The Paris I know," the NASA and nasa say.']
    )
    assert {"the", "NASA", "Paris", "I"} <= set(corpus.casing)


@pytest.mark.parametrize("layout", ["paragraphs", "wrapped", "lines", "one line"])
def test_pieces_and_threads_do_not_change_the_ids(monkeypatch, read, layout):
    sentences = [
        f"Sentence number w{i} tells Mr. Smith of {i % 7} remarkable discoveries."
        for i in range(3000)
    ]
    paragraphs = [" ".join(sentences[i : i + 6]) for i in range(0, 3000, 6)]
    text = {
        "paragraphs": "\n\n".join(paragraphs),
        "wrapped": "\n".join(map(textwrap.fill, paragraphs)),
        "lines": "\n".join(sentences),
        "one line": " ".join(sentences),
    }[layout]
    whole = Corpus.from_texts(sentences, threads=1)
    for module in sources, corpus_module:
        monkeypatch.setattr(module, "PIECE", 8000)
    assert read(text.encode(), threads=3) == list(whole)
    assert Corpus.from_texts([text], threads=3).ids.tolist() == whole.ids.tolist()


def test_a_listener_sees_progress_and_can_stop_the_work(sample):
    titles = []

    def listener(title, done, total):
        titles.append(title)
        if title == "Counting":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), show_progress(listener):
        LanguageModel.train(sample)
    assert titles[-2:] == ["Sorting", "Counting"]
