"""What the text of one cell means."""

import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from whichk.datasets.readers.cells import NUMBER, clock_hours, decimal_marks

DIGITS = st.text("019", max_size=5)


@given(st.tuples(st.sampled_from(["", "-"]), DIGITS, st.sampled_from(["", ".", ","]), DIGITS))
@example(("", "1", ".", "234"))
@example(("", "1", ".", "23"))
@example(("-", "1", ".", "2345"))
@example(("", "12", "", ""))
def test_the_shortcut_for_plain_numbers_agrees_with_the_full_patterns(parts):
    cell = "".join(parts)
    assert decimal_marks(cell) == [mark for mark in NUMBER if re.match(NUMBER[mark], cell)]


@pytest.mark.parametrize(
    ("cell", "hours"),
    [("12:30 am", 0.5), ("12:30 PM", 12.5), ("1:15pm", 13.25), ("23:00:36", 23.01), ("7", None)],
)
def test_times_of_day(cell, hours):
    assert clock_hours(cell) == pytest.approx(hours)
