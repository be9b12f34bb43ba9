"""Telling a table's header from its titles and its data."""

import re
from functools import partial
from statistics import median_high
from typing import Any

import numpy as np

from ...common.base import Array, InputError
from .cells import decimal_marks, is_date, is_missing

Row = list[str]

HEAD_ROWS = 100  # the layout is judged on this many rows
HEAD_COLUMNS = 60  # and this many columns
RARE = 0.1  # a sign of a header tells nothing if this share of the rows bear it too
_VCF_SETTING = re.compile(r"##\w+=")


def filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def is_metadata(line: str) -> bool:
    """Whether a line is marked as no part of the table, as in GEO's files, VCF and Markdown."""
    return line.startswith(("!", "## ", "```")) or bool(_VCF_SETTING.match(line))


def _is_word(cell: str) -> bool:
    return not (decimal_marks(cell) or is_missing(cell) or cell.lower() in ("true", "false"))


def _words(row: Row, columns: list[int]) -> int:
    return sum(_is_word(row[j]) for j in columns if j < len(row))


def mostly_numbers(rows: list[Row], j: int) -> bool:
    cells = [row[j] for row in rows if j < len(row) and not is_missing(row[j])]
    return 2 * sum(map(_is_word, cells)) < len(cells)


def is_subheader(row: Row, numeric: list[int]) -> bool:
    """Whether a row holds units or types: words above several columns of numbers, and no number."""
    is_rule = set("".join(row).replace(" ", "")) == {"-"}
    has_words = len(numeric) > 1 and (is_rule or _words(row, numeric) >= min(2, filled(row)))
    return has_words and not any(map(decimal_marks, row[:HEAD_COLUMNS]))


def name_row_names(head: list[Row], used: list[int], sample: list[Row], width: int) -> list[Row]:
    """R's write.table gives the header one field fewer than the rows: put the blank back."""
    first = next(i for i in used if len(head[i]) >= width - 1)
    rest = [head[i] for i in used if i > first]
    short = len(head[first]) == width - 1 and all(len(row) == width for row in rest)
    if short and rest and any(row[-1].strip() for row in sample):
        names = [row[0] for row in rest]
        names_rows = len(set(names)) == len(names) and not any("." in n[:3] for n in names)
        if names_rows and all(map(_is_word, head[first][:HEAD_COLUMNS])):
            is_title = width == 2 and all(map(_is_word, rest[0]))
            return head if is_title else [*head[:first], ["", *head[first]], *head[first + 1 :]]
    return head


def first_wide(head: list[Row], used: list[int], sample: list[Row]) -> int:
    """The first row that is not a title or a comment."""
    usual = median_high(map(filled, sample))

    def is_title(row: Row) -> bool:
        text = next(cell for cell in row if cell.strip())
        is_short = filled(row) < min(2, usual) or not filled(row[max((usual - 1) // 2, 0) :])
        return text.startswith("# ") or (is_short and _is_word(text))

    return next((i for i in used if not is_title(head[i])), used[0])


def find_header(
    head: list[Row],
    used: list[int],
    numeric: list[int],
    sample: list[Row],
    setting: Any,
    distances: bool,
) -> int | None:
    if setting is False:
        return None
    if setting is not None and setting is not True:
        if not isinstance(setting, int) or setting - 1 not in used:
            raise InputError(
                f"dataset.header must be true, false or the number of a filled line among the "
                f"first {HEAD_ROWS}, not {setting!r}."
            )
        return setting - 1

    # The header is the fullest row of words above the columns of numbers.
    best, most = None, 0
    for i in used[: max(1, len(used) - 1)][: HEAD_ROWS // 2]:
        names = len(set(map(str.strip, head[i])) - {""})
        # Nothing stands above the row numbers that pandas and R write.
        named = [j for j in numeric if j or head[i][0].strip()]
        is_json = head[i][0].startswith('{"')  # as Qualtrics' third row is
        wordy = 2 * _words(head[i], named) > len(named) and not is_json
        after_gap = i - 1 not in used and i < 12 and (best is None or names == most)
        if wordy and (names > most or (after_gap and names == filled(sample[0]))):
            best = i
        most = max(most, names if wordy else filled(head[i]))
    first = first_wide(head, used, sample)
    if best is not None and best >= first - 1:
        lone_title = best < first and head[best][0].strip() and len(numeric) == 1
        if not lone_title:
            return best
    below = [head[i] for i in used if i > first]
    if setting or not numeric or _names_are_numbers(head[first], below, numeric, distances):
        return first
    if not distances and _stands_apart(head[first], below, numeric):
        raise InputError(
            f"Line {first + 1} could be column names or data: its numbers are in order, and far "
            "from all below them. Set dataset.header=true or dataset.header=false."
        )
    return None


def _stands_apart(row: Row, below: list[Row], numeric: list[int]) -> bool:
    names = list(_plain_numbers(row, numeric).values())
    values = [value for each in below for value in _plain_numbers(each, numeric).values()]
    if not names or len(below) < 3 or not values or len(row) < 2 or (np.diff(names) <= 0).any():
        return False
    return min(names) > max(values) + 10 * (max(values) - min(values))


def _names_are_numbers(row: Row, below: list[Row], numeric: list[int], distances: bool) -> bool:
    """Whether a first row of numbers is a header: years, wavelengths, or pandas' 0, 1, 2.

    It is if it bears a sign of one that the rows below it lack.
    """
    cells = [value for each in below for value in _plain_numbers(each, numeric).values()]
    fractions = any(value % 1 for value in cells) if len(cells) >= 6 else None
    signs = partial(_signs, numeric=numeric, fractions=fractions, distances=distances)
    if not (below and (own := signs(row)).any()):
        return False
    return bool((own & (np.mean(list(map(signs, below)), axis=0) < RARE)).any())


def _signs(row: Row, numeric: list[int], fractions: bool | None, distances: bool) -> Array:
    """Which signs of a header the row bears.

    `fractions` says whether the data have any, if they are enough to tell.
    """
    numbers = _plain_numbers(row, numeric)
    values, has_words = np.array(list(numbers.values())), _words(row, numeric) > 0
    count, steps = len(values), np.diff(values)
    in_order = count > 0 and ((steps > 0).all() or (steps < 0).all())
    are_whole = in_order and all(row[j].strip().isdigit() for j in numbers)
    is_labelled = (are_whole or (distances and count > 0)) and (has_words or not row[0].strip())
    are_dates = not count and has_words and any(map(is_date, row[1:]))
    if distances:  # whose rows may be in order too
        return np.array([is_labelled, are_dates])
    has_company = count > 1 or (len(row) > 1 and _is_word(row[0]))
    are_resolutions = in_order and has_company and fractions is False and (values % 1).any()
    are_wavelengths = in_order and count >= 8
    are_years = are_whole and count > 1 and 1900 <= values.min() <= values.max() <= 2100
    are_positions = are_whole and count > 1 and values[0] in (0, 1) and (steps == 1).all()
    are_positions = are_positions and (count >= 4 or fractions is True)
    return np.array(
        [is_labelled, are_dates, are_resolutions, are_wavelengths, are_years, are_positions]
    )


def _plain_numbers(row: Row, columns: list[int]) -> dict[int, float]:
    cells = {j: row[j].strip().replace(",", ".") for j in columns if j < len(row)}
    return {j: float(cell) for j, cell in cells.items() if re.fullmatch(r"-?\d+\.?\d*", cell)}
