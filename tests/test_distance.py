import functools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import firth

strings = st.text("abc", max_size=7)
prices = st.sampled_from([1, 1, 2, 0.25])


@given(strings, strings, prices, prices, prices, prices | st.none())
def test_the_distance_is_the_recurrence_and_the_edits_add_up(a, b, insert, delete, replace, switch):
    @functools.cache
    def plain(i, j):
        if not (i and j):
            return i * delete + j * insert
        crossed = switch and min(i, j) > 1 and a[i - 2 : i] == b[j - 2 : j][::-1]
        return min(
            plain(i - 1, j) + delete,
            plain(i, j - 1) + insert,
            plain(i - 1, j - 1) + replace * (a[i - 1] != b[j - 1]),
            plain(i - 2, j - 2) + switch if crossed else math.inf,
        )

    costs = {"insert": insert, "delete": delete, "replace": replace, "switch": switch}
    found = firth.align(a, b, **costs)
    assert firth.edit_distance(a, b, **costs) == found.distance == plain(len(a), len(b))
    assert sum(edit.cost for edit in found.edits) == found.distance
    assert ["".join(edit[side] for edit in found.edits) for side in (1, 2)] == [a, b]


def test_textbook_figures(cli):
    assert firth.edit_distance("deer", "dear") == firth.edit_distance("teh", "the") == 1
    assert firth.edit_distance("intention", "execution", replace=2, switch=None) == 8
    assert firth.edit_distance(["a", "red", "van"], ["red", "a", "car"]) == 2
    assert cli("distance", "play", "stay", "--replace", 2, "--table").out.endswith("[4]\n")
    with pytest.raises(firth.FirthError, match="at least 0"):
        firth.edit_distance("a", "b", insert=-1)
