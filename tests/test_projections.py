import itertools
import re
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA

import firth
from firth import Analysis, FirthError
from firth.analysis import axes
from firth.plots import layout

TABLE = np.array(
    [[10, 2, 3, 1], [8, 1, 4, 0], [1, 9, 2, 7], [0, 7, 1, 9], [4, 4, 9, 2], [2, 3, 8, 5]]
)
WORDS = "aa", "bb", "cc", "dd", "ee", "ff"


@pytest.fixture(scope="module")
def fixture():
    """A corpus with the counts of TABLE."""
    return Analysis([" ".join(np.repeat(WORDS, column)) for column in TABLE.T], stop_words="none")


@pytest.fixture(scope="module")
def speeches(sample):
    return Analysis(sample)


def place(projection, label):
    return np.array(next(point[2:4] for point in projection.points if point.label == label))


def test_correspondence_analysis(fixture):
    raw = fixture.project("ca", frequency="raw", dimensions=3)
    assert [axis.share for axis in raw.axes] == pytest.approx(
        [0.772026, 0.200445, 0.027529], abs=1e-6
    )
    assert axes.correspondence(TABLE).variances.sum() == pytest.approx(0.571829, abs=1e-6)
    signs = np.sign(place(raw, "aa")) * (-1, 1)
    assert place(raw, "aa") * signs == pytest.approx([-0.80095, 0.40197], abs=1e-5)
    assert place(raw, "0") * signs == pytest.approx([-0.94244, 0.34170], abs=1e-5)
    assert [a.share for a in fixture.project().axes] == pytest.approx(
        [0.778781, 0.193448], abs=1e-6
    )
    documents = fixture.project("similarity", distance="chi-squared", frequency="raw")
    assert abs(place(documents, "0")) == pytest.approx([0.94244, 0.34170], abs=1e-5)


def test_an_empty_row_is_dropped_and_named():
    result = firth.project(np.insert(TABLE, 1, 0, axis=0), "ca")
    assert result.axes[0].share == pytest.approx(0.772026, abs=1e-6)
    assert "row 2" in result.reading[-1]


def test_pca(fixture):
    assert axes.pca(TABLE).variances == pytest.approx([36.040, 11.075, 1.687, 0.331], abs=1e-3)
    assert abs(place(fixture.project("pca", frequency="raw"), "aa")) == pytest.approx(
        [6.18652, 3.42950], abs=1e-5
    )
    table = np.random.default_rng(0).normal(size=(40, 9))
    ours, theirs = (
        [p[2:5] for p in firth.project(table, dimensions=3).points],
        PCA(3).fit_transform(table),
    )
    np.testing.assert_allclose(ours * np.sign(ours[0] * theirs[0]), theirs, atol=1e-10)


def test_distances_between_documents(fixture):
    def distances(name):
        found = fixture.project("similarity", distance=name).neighbours("0")
        return np.array([neighbour.distance for neighbour in sorted(found)])

    assert 1 - distances("cosine") == pytest.approx([0.34293, 0.64469, 0.20343], abs=1e-5)
    assert distances("delta") == pytest.approx([1.30573, 1.20633, 1.69411], abs=1e-5)
    z = stats.zscore(TABLE / TABLE.sum(axis=0), axis=1)
    assert 1 - distances("cosine-delta") == pytest.approx(
        (z[:, 0] @ z / np.linalg.norm(z, axis=0) / np.linalg.norm(z[:, 0]))[1:]
    )


def test_a_point_that_the_picture_misplaces_is_named():
    floor = [(x, y, 0) for x in range(-40, 41, 8) for y in range(-30, 31, 6)]
    ring = [(15 * np.cos(a), 15 * np.sin(a), 40) for a in np.arange(12) * np.pi / 6]
    result = firth.project([*floor, *ring], labels=["floor"] * 121 + [f"r{i}" for i in range(12)])
    assert [p.label for p in result.points if p.fidelity < 0.5 and p.label != "floor"] == [
        f"r{i}" for i in range(12)
    ]
    assert result.points[0].fidelity == 1
    assert {n.label for n in result.neighbours("r1", 2)} == {"r0", "r2"}
    assert re.search(r"Badly placed .* r\d", " ".join(result.reading))


@pytest.mark.parametrize(
    "options",
    [
        {
            "method": "ca",
            "frequency": "tfidf",
            "dimensions": 3,
            "add": "peace*",
            "remove": ["year"],
        },
        {"method": "tsne", "iterations": 250},
        {"method": "pca", "of": "sentences", "query": "peace", "colour": "speaker"},
        {"method": "similarity", "segments": 12},
    ],
)
def test_the_same_input_gives_the_same_picture(speeches, sample, options):
    first, second = speeches.project(**options), Analysis(sample).project(**options)
    svg = firth.plot(first)._repr_svg_()
    assert first.points == second.points
    assert "Badly placed" in svg or "same neighbours" in svg


def test_vectors_and_too_few_documents(sample):
    vectors = firth.Vectors(list(WORDS), TABLE.astype(np.float32))
    assert firth.project(vectors, labels=WORDS).neighbours("aa", 1)[0].label == "bb"
    with pytest.raises(FirthError, match="needs three documents"):
        Analysis(sample.with_documents([0, 1])).project("similarity")
    assert "only 1 dimension" in Analysis(sample.with_documents([0, 1])).project().reading[1]


def test_a_scatter_plot_of_a_table(tmp_path):
    x = np.arange(20.0)
    y = 2 * x + np.sin(x) + 30 * (x == 4)
    rows = "".join(f"p{a:.0f};{a};{b:.6f}\n".replace(".", ",") for a, b in zip(x, y, strict=True))
    (tmp_path / "t.csv").write_text(f"Results\n\nname;X;y\n{rows}gap;3;\n")
    result, line = firth.scatter(tmp_path / "t.csv", "x", "y"), stats.linregress(x, y)
    assert (result.slope, result.intercept, result.pearson, result.p) == pytest.approx(
        line[:4], rel=1e-4
    )
    assert result.spearman == pytest.approx(stats.spearmanr(x, y)[0])
    assert result.outliers == ("p4",)
    assert "1 of 21" in result.reading[-2]


def test_no_two_words_overlap():
    random = np.random.default_rng(0)
    sizes, points = random.uniform(10, 80, (60, 2)), random.uniform(0, 400, (90, 2))
    boxes = list(zip(layout.pack(np.zeros((60, 2)), sizes), sizes, strict=True))
    offsets = layout.label_offsets(points, np.full(90, 3.0), ["label"] * 90, 12, (400, 400))
    labels = [
        (p + o[:2], np.array([layout.text_width("label") * 12, 12]))
        for p, o in zip(points, offsets, strict=True)
        if o
    ]
    assert len(labels) > 70
    for group in boxes, labels:
        assert all(
            (abs(a - b) >= (s + t) / 2 - 1e-9).any()
            for (a, s), (b, t) in itertools.combinations(group, 2)
        )


@pytest.mark.parametrize(
    "kind",
    [
        "cloud",
        "bars",
        "zipf",
        "growth",
        "lengths",
        "trends",
        "dispersion",
        "network",
        "scatter",
        "ca",
    ],
)
def test_text_in_a_figure_stays_text(kind, cli):
    odd = "</script><b>x&\x01"
    Path("t.txt").write_text(" ".join(f"{odd} w{i % 7} w{i % 11} v{i // 9}" for i in range(90)))
    for ending in "svg", "csv":
        assert cli("plot", kind, "t.txt", "--pretokenized", "-o", f"f.{ending}").status == 0
    assert not [
        element for element in ET.parse("f.svg").iter() if element.tag.endswith(("script", "}b"))
    ]
    assert Path("f.csv").read_text("utf-8").count("\n") > 3
    if kind == "ca":
        cli("plot", kind, "t.txt", "--pretokenized", "-o", "f.html")
        assert Path("f.html").read_text("utf-8").count("</script") == 1
