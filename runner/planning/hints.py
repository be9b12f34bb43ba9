"""Hints as a spec holds them, by the rows' ids, and as the recommendation takes them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from ...common.base import InputError
from ...common.wording import listing, quoted
from ...datasets import Dataset
from ...recommendation.hints.hints import Hints, Pair
from ..spec.schema import HintsSpec


@dataclass(frozen=True)
class RowNames:
    """What the user calls a dataset's rows: their ids, or their numbers in the input from 1."""

    dataset: Dataset
    by: Literal["id", "row"]

    @classmethod
    def of(cls, dataset: Dataset, may_use_ids: bool = True) -> "RowNames":
        ids = [dataset.ids[row] for row in dataset.kept] if dataset.ids and may_use_ids else []
        return cls(dataset, "id" if ids and len(set(ids) - {""}) == len(ids) else "row")

    def name(self, row: int) -> int | str:
        place = int(self.dataset.kept[row])
        return self.dataset.ids[place] if self.by == "id" and self.dataset.ids else place + 1

    def title(self, row: int) -> str:
        return f"{'row ' if self.by == 'row' else ''}{self.name(row)}"

    def find(self, name: Any) -> int | None:
        """Also as a spreadsheet gives it back: with an apostrophe, or without leading zeros."""
        text = str(name).strip()
        forms = (text, text.removeprefix("'"), text.removesuffix(".0"))
        return next((self._rows[each] for each in forms if each in self._rows), None)

    @cached_property
    def _rows(self) -> dict[str, int]:
        names = [str(self.name(row)) for row in range(len(self.dataset.kept))]
        unpadded = {each.lstrip("0") or "0": row for row, each in enumerate(names)}
        exact = {each: row for row, each in enumerate(names)}
        return (unpadded if len(unpadded) == len(names) else {}) | exact


def read_hints(given: HintsSpec, dataset: Dataset) -> tuple[Hints, list[str]]:
    """With a note on absent rows. `dataset.known` replaces the spec's known rows."""
    if given == HintsSpec():
        return Hints(known=dataset.known), []
    names = RowNames.of(dataset, given.by != "row")
    if given.by == "id" and names.by != "id":
        raise InputError(f"The hints name rows by their ids, but {dataset.name} has no unique ids.")
    known = {} if dataset.known_column else given.known
    named = [*(name for pair in (*given.same, *given.different) for name in pair), *known]
    rows = {name: row for name in named if (row := names.find(name)) is not None}

    def present(pairs: list[Any]) -> list[Pair]:
        return [(rows[a], rows[b]) for a, b in pairs if a in rows and b in rows]

    kinds = {rows[name]: kind for name, kind in known.items() if name in rows and kind is not None}
    hints = Hints.of(present(given.same), present(given.different), kinds | dataset.known)
    if not (absent := [quoted(str(name)) for name in dict.fromkeys(named) if name not in rows]):
        return hints, []
    which = f"{'ids' if names.by == 'id' else 'row numbers'} {listing(absent, 4)}"
    return hints, [f"Hints on the {which} are left aside: {dataset.name} clusters no such rows."]


def written_hints(hints: Hints, names: RowNames) -> HintsSpec:
    same, different = (
        [[names.name(row) for row in pair] for pair in hints.pairs(each)] for each in (True, False)
    )
    known = {str(names.name(row)): kind for row, kind in hints.known.items()}
    return HintsSpec(same, different, known, names.by if hints else None)
