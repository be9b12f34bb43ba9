"""What tables of overlaps and repeated ids mean, on cases small enough to work out by hand."""

import numpy as np
import pytest

from whichk.segments.identities import places_of
from whichk.segments.matching import Change, Overlap, changes_in


@pytest.mark.parametrize(
    "counts, expected",
    [
        ([[40, 60]], [Change("split", [0], [1, 0])]),
        ([[40], [60]], [Change("merged", [1, 0], [0])]),
        ([[85, 15]], [Change("kept", [0], [0]), Change("split", [0], [0, 1])]),
        ([[95, 5]], [Change("kept", [0], [0]), Change("new", [], [1])]),
    ],
)
def test_the_size_of_a_part_decides_the_change(counts, expected):
    counts = np.array(counts)  # [earlier cluster, later cluster]
    before, after = (np.repeat(each.ravel(), counts.ravel()) for each in np.indices(counts.shape))
    assert changes_in(Overlap.on_same_rows(before, after, counts.shape)) == expected


def test_an_id_that_two_kept_rows_bear_is_not_followed():
    assert places_of(["a", "b", "a", "c", "b"], np.array([0, 1, 2, 3])) == {"b": 1, "c": 3}
