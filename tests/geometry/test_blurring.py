import numpy as np

from whichk.geometry.assigning.blurring import blurred, blurred_mean


def test_the_step_is_the_power_of_two_above_twice_what_a_row_can_move():
    # One of 10 rows moves their mean by up to 15 / 10. Twice that is 3, so the step is 4.
    assert blurred(np.array([1.9, 2.1, 5.9, -6.1]), 15, 10).tolist() == [0, 4, 4, -8]


def test_a_constant_column_stays_and_blanks_are_not_counted():
    rows = np.column_stack([np.full(20, 0.3), [0, 15, *[5] * 8, *[np.nan] * 10]])
    assert blurred_mean(np.array([0.3, 5.5]), rows).tolist() == [0.3, 4]
