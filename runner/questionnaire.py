"""Questions as a table for someone else to fill in, and the answers that come back."""

from pathlib import Path
from typing import Any

from ..common.base import InputError
from ..common.wording import quoted
from ..datasets import Dataset, DatasetSpec
from ..datasets.readers.files import EXCEL, format_of
from ..datasets.readers.sources import read_file
from ..datasets.readers.table import Table
from ..recommendation.hints.hints import Hints, Pair
from ..segments.rows import shown_rows
from .planning.hints import RowNames

SIDES = ("a", "b")
ANSWER, VERSION = "answer", "data_version"
MEANINGS: dict[str, bool | None] = {
    **dict.fromkeys(("same", "s", "yes", "y", "true", "1"), True),
    **dict.fromkeys(("different", "d", "no", "n", "false", "0"), False),
    **dict.fromkeys(("skip", "k", "?", ""), None),
}


def questionnaire(dataset: Dataset, pairs: list[Pair]) -> dict[str, list[Any]]:
    """A line for each pair, with the two values of each column side by side."""
    names, sides = RowNames.of(dataset), [[pair[side] for pair in pairs] for side in (0, 1)]
    table: dict[str, list[Any]] = {
        f"{names.by}_{side}": list(map(names.name, rows)) for side, rows in zip(SIDES, sides)
    }
    table[ANSWER] = [""] * len(pairs)
    for title, values in shown_rows(dataset, sides[0] + sides[1]).items():
        table[f"{title} (a)"], table[f"{title} (b)"] = values[: len(pairs)], values[len(pairs) :]
    if names.by == "row":  # in another version, the numbers would mean other rows
        table[VERSION] = [_version(dataset)] * len(pairs)
    return table


def read_answers(path: Path, dataset: Dataset) -> Hints:
    """Of two answers on one pair, the later stands."""
    table = read_file(path, DatasetSpec(header=True))
    if not isinstance(table, Table):
        raise InputError(f"{path.name} is no table of answers.")
    names = RowNames.of(dataset, "row_a" not in table.columns)
    wanted = [*(f"{names.by}_{side}" for side in SIDES), ANSWER]
    try:
        firsts, seconds, words = (table.ids(table.find(name)) for name in wanted)
    except InputError:
        where = " on its first sheet" if format_of(path) is EXCEL else ""
        raise InputError(f"{path.name} needs the columns {', '.join(wanted)}{where}.") from None
    if VERSION in table.columns and set(table.texts(VERSION)) - {"", _version(dataset)}:
        raise InputError(
            f"{path.name} numbers the rows of another version of {dataset.name}. Choose that "
            "version's run with --run, or write new questions."
        )
    answers: dict[Pair, bool] = {}
    for line, (first, second, word) in enumerate(zip(firsts, seconds, words), 1):
        where, word = f"Row {line} of {path.name}", (word or "").lower().removesuffix(".0")
        if word not in MEANINGS:
            raise InputError(f"{where} has the answer {quoted(word)}. Use same, different or skip.")
        if (same := MEANINGS[word]) is None:
            continue
        one, other = names.find(first), names.find(second)
        if one is None or other is None:
            absent = quoted(first if one is None else second)
            raise InputError(f"{where} names {absent}, which is no clustered row of the data.")
        if one == other:
            raise InputError(f"{where} names one row twice.")
        answers[min(one, other), max(one, other)] = same
    if not answers:
        raise InputError(f"{path.name} has no answers. Write same or different under {ANSWER}.")
    return Hints(answers)


def _version(dataset: Dataset) -> str:
    return f"v{dataset.version[:8]}"  # the letter keeps a spreadsheet from seeing a number
