"""Files as statistical offices, spreadsheets in other languages and laboratories write them."""

import numpy as np
import pandas as pd
import pytest

import whichk

YEARS = [str(year) for year in range(2001, 2011)]
VALUES = (np.arange(10) * 3 + np.random.default_rng(0).normal(20, 1, (12, 10))).round(1)


def lines(delimiter=",", changes=()):
    table = pd.DataFrame(VALUES.astype(str), [f"Land {c}" for c in "ABCDEFGHIJKL"], YEARS)
    for row, column, text in changes:
        table.iloc[row, column] = text.format(VALUES[row, column])
    return table.to_csv(sep=delimiter, index_label="Place")


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "titles", ["Origin|Invented|\n\nRevised on|2024-02-01|\n\n", "Unit|per cent\nBase year|2000\n"]
)
def test_keys_and_values_above_a_header_of_years(read, delimiter, titles):
    data = read(titles.replace("|", delimiter) + lines(delimiter))
    assert list(data.columns) == YEARS
    np.testing.assert_array_equal(data.X, VALUES)


@pytest.mark.parametrize("gap", [":", ": c", ": "])
def test_colons_are_missing_and_flags_dropped(read, gap):
    data = read(lines(changes=[(0, 0, gap), (3, 9, "{} p"), (5, 4, "{} be")]))
    np.testing.assert_array_equal(data.X, VALUES[1:])
    assert "Dropped the flags" in data.notes[0]


def test_a_lone_letter_may_be_a_unit(read):
    with pytest.raises(whichk.InputError, match="should hold numbers"):
        read(lines(changes=[(3, 9, "{} bn")]))


@pytest.mark.parametrize(
    "error", ["#VALEUR!", "#¡DIV/0!", "#NV", "#N/D", "#ЗНАЧ!", "#NOM?", "Err:502"]
)
def test_spreadsheet_errors_in_any_language_are_missing(read, error):
    np.testing.assert_array_equal(read(lines(";", [(0, 2, error)])).X, VALUES[1:])


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_string_of_bits_is_a_feature_for_each(read, quote):
    bits = np.random.default_rng(0).integers(2, size=(20, 64))
    rows = (f"C{i},{quote}{''.join(map(str, each))}{quote}" for i, each in enumerate(bits))
    np.testing.assert_array_equal(read("\n".join(["compound,fingerprint", *rows])).X, bits)


def test_an_8_among_abundances_is_no_code(take):
    table = pd.DataFrame({"oak": [0] * 20 + [1, 2, 8, 8], "ash": [0, 0, 1, 3] * 6})
    assert not take(table, "braycurtis").notes
    assert "no answer" in take(table.assign(oak=[1, 2] * 11 + [8, 8])).notes[0]
