import gzip
import pickle

import numpy as np
import pytest

import firth
from firth import FirthError, FirthWarning, Vectors

gensim = pytest.importorskip("gensim.models")

TEXT = "2 3\nthe 1 -2.5 3e-2\n3.5 0.5 0 7\n"


@pytest.fixture
def vectors():
    words = ["the", "für", "3.5", "日本", "a\xa0b", "=1+1", *(f"w{i}" for i in range(3000))]
    return Vectors(words, np.random.default_rng(0).normal(0, 1, (len(words), 100)))


@pytest.fixture
def load(tmp_path):
    def from_text(text, **options):
        (path := tmp_path / "vectors").write_bytes(text.encode() if isinstance(text, str) else text)
        return Vectors.load(path, **options)

    return from_text


@pytest.mark.parametrize(
    ("name", "format", "theirs"),
    [
        ("v.txt", None, {}),
        ("v.vec.gz", None, {}),
        ("v.bin", None, {"binary": True}),
        ("v", "glove", {"no_header": True}),
    ],
)
def test_gensim_and_firth_read_each_others_files(tmp_path, vectors, name, format, theirs):
    vectors.save(path := str(tmp_path / name), format)
    peer = gensim.KeyedVectors.load_word2vec_format(path, **theirs)
    peer.save_word2vec_format(
        back := str(tmp_path / "back"), binary="binary" in theirs, write_header=not format
    )
    for read in peer, firth.load(path), firth.load(back):
        assert read.index_to_key == vectors.index_to_key
        np.testing.assert_array_equal(read.vectors, vectors.vectors)
    assert Vectors.load(path, limit=2).index_to_key == ["the", "für"]


def test_fasttexts_binary_gives_gensims_vectors(tmp_path):
    peer = gensim.FastText(
        [["für", "the", "日本語", "a"]] * 9, vector_size=6, bucket=50, min_count=1, workers=1
    )
    gensim.fasttext.save_facebook_model(peer, str(path := tmp_path / "m.bin"))
    ours, data = firth.load(path), path.read_bytes()
    for word in "für", "a", "日本語", "unseen", "füße":
        np.testing.assert_allclose(ours[word], peer.wv[word], atol=1e-6)
    assert ours.get_vecattr("the", "count") == 9
    ours.save(tmp_path / "own")
    np.testing.assert_array_equal(firth.load(tmp_path / "own")["unseen"], ours["unseen"])
    for end in 20, 100, 600:
        path.write_bytes(data[:end])
        with pytest.raises(FirthError, match="cut off"):
            firth.load(path)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT[4:],
        TEXT.rstrip(),
        "\ufeff" + TEXT,
        *(TEXT.replace("\n", end) for end in (" \n", "\r\n", "\r", "\n\n")),
        TEXT.replace(" ", "\t"),
        TEXT.encode("utf-16"),
        gzip.compress(TEXT.encode()),
    ],
    ids=range(11),
)
def test_ways_of_writing_two_vectors(load, text):
    assert load(text).index_to_key == ["the", "3.5"]
    np.testing.assert_array_equal(load(text).vectors, np.float32([[1, -2.5, 0.03], [0.5, 0, 7]]))


def test_odd_words(load, tmp_path):
    assert load("a 1 2\nat home 3 4\n").index_to_key == ["a", "at home"]
    with pytest.raises(FirthError, match="cannot hold the word 'at home'"):
        load("a 1 2\nat home 3 4\n").save(tmp_path / "v.bin")
    with pytest.warns(FirthWarning, match="2 words are not utf-8"):
        assert load(b"\xe9 1 2\n\xe8 3 4\n").index_to_key == ["\\xe9", "\\xe8"]
    assert load(b"\xe9 1 2\n", encoding="cp1252").index_to_key == ["é"]
    with pytest.warns(FirthWarning, match="repeats 1"):
        assert load("a 1 2\nb 0 1\na 3 4\n")["a"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace(" 7", ""), "line 3: the row of '3.5' has 2 numbers, not 3"),
        (TEXT.replace(" 7", " 7 8"), "line 3: .* has 4 numbers"),
        (TEXT.replace(" 3e-2", ""), "line 2: .* has 2 numbers"),
        (TEXT.replace("0.5", "nan"), "line 3: .* NaN"),
        (TEXT.replace("2 3", "5 3"), "after row 2, but its first line promises 5"),
        (b"2 2\na " + bytes(8) + b"b " + bytes(5), "row 2: it is cut off"),
        (b"1 1\na " + np.float32("nan").tobytes(), "row 1: NaN"),
        ("999999999 99999\na 1", "memory|numbers"),
        (pickle.dumps({}), "save_word2vec_format"),
        ("Just a text.\n", "not word2vec"),
        ("", "not word2vec"),
    ],
    ids=range(11),
)
def test_faults_name_the_row(load, text, message):
    with pytest.raises(FirthError, match=message):
        load(text)


def test_the_projectors_files(tmp_path, vectors):
    vectors.save(tmp_path / "v.tsv")
    np.testing.assert_array_equal(
        np.loadtxt(tmp_path / "v.tsv", np.float32, delimiter="\t"), vectors.vectors
    )
    assert (tmp_path / "v.metadata.tsv").read_text("utf-8").split("\n")[4:7] == [
        "a\xa0b",
        "'=1+1",
        "w0",
    ]


def test_nothing_is_lost_and_nan_is_not_saved(tmp_path, vectors):
    (book := tmp_path / "book.txt").write_text("A novel.")
    with pytest.raises(FirthError, match="would replace it"):
        vectors.save(book)
    with pytest.raises(FirthError, match="NaN"):
        Vectors(["a"], [[np.nan]]).save(tmp_path / "v")
    for name in "v", "v.txt", "v.txt", "v.bin":
        vectors.save(tmp_path / name)
    assert list(firth.Corpus.read(tmp_path)) == [["a", "novel", "."]]
