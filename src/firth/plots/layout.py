"""Placing words so that none overlaps. Vega's own layouts need a browser's canvas."""

from collections.abc import Sequence

import numpy as np

from firth._core.arrays import Array, Floats

_WIDTHS = {
    **dict.fromkeys("ijl.,:;'!| ", 0.28),
    **dict.fromkeys("ftrI-()", 0.34),
    **dict.fromkeys("mMWжмфшщыю@%", 0.9),
    "w": 0.73,
}
_GAPS = 1, 14, 28, 44  # pixels between a point and its label
_LED = 20  # labels that may stand away from their points; more lines would hide the plot
_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, 1), (-1, -1), (1, 1)])


def text_width(text: str) -> float:
    """In ems: that of Helvetica or a little more."""
    return sum(
        _WIDTHS.get(c)
        or (1 if c >= "\u1000" else 0.75 if c.isupper() else 0.57 if c < "\u0370" else 0.66)
        for c in text
    )


def _clear(centres: Floats, half: Floats, taken: Floats) -> Array:
    """Whether a box at each centre misses all those taken, which are (x, y, half width,
    half height).
    """
    across = abs(centres[:, None, 0] - taken[:, 0]) < half[0] + taken[:, 2]
    across &= abs(centres[:, None, 1] - taken[:, 1]) < half[1] + taken[:, 3]
    clear: Array = np.count_nonzero(across, axis=1) == 0
    return clear


def pack(targets: Floats, sizes: Floats, stretch: float = 1.0) -> Floats:
    """The centre of each box in turn, at the nearest free place to its target on a spiral."""
    taken = np.column_stack([targets, sizes / 2])
    start = 0
    for i, (target, half) in enumerate(zip(targets, sizes / 2, strict=True)):
        crowded = i and (target == targets[i - 1]).all()  # then the middle is full by now
        start, free = int(0.6 * start) if crowded else 0, np.zeros(0, int)
        while not len(free):
            steps = np.arange(start, start + 512)
            radii, angles = 3 * np.sqrt(steps), steps * 2.399963  # the golden angle
            centres = target + np.column_stack(
                [stretch * radii * np.cos(angles), radii * np.sin(angles)]
            )
            start, free = start + 512, np.flatnonzero(_clear(centres, half, taken[:i]))
        taken[i, :2] = centres[free[0]]
    return taken[:, :2]


def label_offsets(
    points: Floats, radii: Floats, labels: Sequence[str], font: float, frame: tuple[float, float]
) -> list[list[float] | None]:
    """For each label in turn, or None if it has no room, the way from its point to its centre.

    Two more numbers give the way to its edge, which is (0, 0) unless it needs a line to there.
    """
    taken, offsets = np.column_stack([points, radii, radii]), list[list[float] | None]()
    for point, radius, label in zip(points, radii, labels, strict=True):
        half = np.array([text_width(label) * font + 2, 1.1 * font]) / 2
        gaps = np.concatenate(
            [_DIRECTIONS * (radius + gap) for gap in _GAPS[: 1 if len(offsets) >= _LED else None]]
        )
        ways = gaps + np.sign(gaps) * half
        inside = ((point + ways - half >= 0) & (point + ways + half <= frame)).all(axis=1)
        offsets.append(None)
        for best in np.flatnonzero(inside & _clear(point + ways, half, taken))[:1] if label else ():
            offsets[-1] = np.round(
                [*ways[best], *gaps[best] * (best >= len(_DIRECTIONS))], 1
            ).tolist()
            taken = np.vstack([taken, [*(point + ways[best]), *half]])
    return offsets


def springs(linked: Array) -> Floats:
    """Places for the nodes of a graph, about 1 apart along an edge, by stress majorisation."""
    count = len(linked)
    apart = np.where(linked | linked.T, 1.0, np.inf)
    np.fill_diagonal(apart, 0)
    for k in range(count):  # Floyd and Warshall
        apart = np.minimum(apart, apart[:, k, None] + apart[k])
    apart = np.minimum(apart, apart[np.isfinite(apart)].max() + 1)
    weights = np.where(apart > 0, apart, np.inf) ** -2
    places = np.random.default_rng(0).normal(size=(count, 2))
    solver = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    for _ in range(150):
        pull = weights * apart / np.linalg.norm(places[:, None] - places, axis=2).clip(1e-9)
        places = solver @ (pull.sum(axis=1)[:, None] * places - pull @ places)
    turned: Floats = places @ np.linalg.svd(places, full_matrices=False)[2].T
    return turned
