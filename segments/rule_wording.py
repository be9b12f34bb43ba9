"""Rules for a person to read, and as one SQL expression for SQLite and Postgres."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from ..common.base import NOISE
from ..common.wording import listing
from ..datasets import Recipe
from ..datasets.columns.missing import codes_by_column
from .clustering import Clustering
from .rules import DecisionRule, Rules, Split


@dataclass(frozen=True)
class Clause:
    """All that a rule asks of one feature."""

    column: int
    low: float  # inclusive
    high: float  # exclusive
    level: int | None  # of a category, the one that it must be
    not_levels: list[int]
    takes_blanks: bool

    @classmethod
    def of(cls, own: list[Split]) -> "Clause":
        numeric, levels = ([c for c in own if c.is_category == kind] for kind in (False, True))
        return cls(
            own[0].column,
            max((c.value for c in numeric if not c.holds), default=-math.inf),
            min((c.value for c in numeric if c.holds), default=math.inf),
            next((int(c.value) for c in levels if c.holds), None),
            [int(c.value) for c in levels if not c.holds],
            all(c.takes_blanks for c in own),
        )

    def among(self, scale: dict[str, float]) -> list[str]:
        """The answers that meet it."""
        return [answer for answer, number in scale.items() if self.low <= number < self.high]


def _clauses(rule: DecisionRule) -> Iterator[Clause]:
    for column in dict.fromkeys(each.column for each in rule.conditions):
        yield Clause.of([each for each in rule.conditions if each.column == column])


def rules_table(found: Rules, clustering: Clustering) -> list[dict[str, Any]]:
    return [
        {
            "cluster": _id(clustering, each.cluster),
            "name": clustering.names.get(each.cluster),
            "rule": " and ".join(_in_words(found, c) for c in _clauses(each)) or "any row",
            "rows": each.rows,
            "right": each.right / each.rows,
        }
        for each in found.rules
    ]


def rules_notes(found: Rules, clustering: Clustering) -> list[str]:
    rows = f"the {found.rows:,} rows"
    if found.rows < clustering.data.n:
        rows = f"a sample of {found.rows:,} rows"
    notes = [f"These rules give {math.floor(100 * found.accuracy)}% of {rows} their own cluster."]
    if missed := sorted(set(range(clustering.k)) - {each.cluster for each in found.rules}):
        notes.append(f"No short rule leads to {listing(list(map(clustering.title, missed)))}.")
    return notes


def _id(clustering: Clustering, code: int) -> Any:
    return NOISE if code == NOISE else clustering.ids[code]


def _in_words(found: Rules, clause: Clause) -> str:
    name, recipe = found.recipe.features[clause.column], found.recipe

    def number(value: float) -> str:
        if name in recipe.date_formats:
            return _day(value)
        if recipe.units.get(name) == "%":
            return f"{100 * value:.12g}%"
        return f"{value:,.15g}" if abs(value) >= 10_000 else f"{value:.15g}"

    low, high = clause.low, clause.high
    if low == math.inf:
        return f"{name} is blank"
    levels = [recipe.in_words(name, level) for level in recipe.levels.get(name, ())]
    if clause.level is not None:
        text = f"{name} is {levels[clause.level]}"
    elif clause.not_levels:
        text = f"{name} is not {' or '.join(levels[c] for c in clause.not_levels)}"
    elif (low, high) == (-math.inf, math.inf):
        return f"{name} is not blank"
    elif name in recipe.scales:
        text = f"{name} is {' or '.join(clause.among(recipe.answers[name]))}"
    elif clause.column in found.flags:
        text = f"{name} is {int(low > 0)}"
    elif high == math.inf:
        text = f"{name} >= {number(low)}"
    else:
        text = f"{name} < {number(high)}"
        text = text if low == -math.inf else f"{number(low)} <= {text}"
    is_told = clause.takes_blanks and clause.column in found.with_blanks
    return f"{text} (or blank)" if is_told else text


def _day(value: float) -> str:
    return str(date(1970, 1, 1) + timedelta(math.ceil(value)))


def rules_sql(found: Rules, clustering: Clustering) -> str:
    """It gives the names once there are any, and NULL where a blank would leave a row out."""
    are_texts = bool(clustering.names) or any(isinstance(each, str) for each in clustering.ids)
    lines = ["CASE"]
    for rule in found.rules:
        label = clustering.names.get(rule.cluster) or _id(clustering, rule.cluster)
        test = " AND ".join(_in_sql(found, each) for each in _clauses(rule)) or "1 = 1"
        lines.append(f"  WHEN {test} THEN {_literal(str(label)) if are_texts else label}")
    return "\n".join([*lines, "END"])


def _in_sql(found: Rules, clause: Clause) -> str:
    recipe = found.recipe
    name = recipe.features[clause.column]
    column = '"' + name.replace('"', '""') + '"'
    if name in recipe.scales:
        return _on_scale_in_sql(recipe, clause, f"TRIM(CAST({column} AS TEXT))")
    if name in recipe.levels:  # a table may hold a category as text, numbers or an enum
        is_numeric = all(map(_is_number, recipe.levels[name]))
        column = column if is_numeric else f"NULLIF(TRIM(CAST({column} AS TEXT)), '')"
    elif clause.column in found.flags:  # Postgres does not compare a boolean with a number
        is_numeric, column = True, f"CAST({column} AS INTEGER)"
    else:
        is_numeric = name not in recipe.date_formats

    def value(text: str) -> str:
        return text if is_numeric else _literal(text)

    def bound(number: float) -> str:
        return repr(number).removesuffix(".0") if is_numeric else _literal(_day(number))

    codes = codes_by_column(recipe.missing_values, [*recipe.inputs, *recipe.features])
    for code in codes.get(name, ()) if name not in recipe.date_formats else ():
        if _is_number(code) or not is_numeric:
            column = f"NULLIF({column}, {value(code)})"
    if clause.low == math.inf:
        return f"{column} IS NULL"
    tests = [f"{column} >= {bound(clause.low)}"] if clause.low > -math.inf else []
    tests += [f"{column} < {bound(clause.high)}"] if clause.high < math.inf else []
    if clause.level is not None:
        tests = [f"{column} = {value(recipe.levels[name][clause.level])}"]
    elif others := [value(recipe.levels[name][code]) for code in clause.not_levels]:
        tests = [f"{column} NOT IN ({', '.join(others)})"]
    test = " AND ".join(tests) or f"{column} IS NOT NULL"
    keeps_blanks = recipe.fills or recipe.keeps_blanks
    return f"({test} OR {column} IS NULL)" if clause.takes_blanks and keeps_blanks else test


def _on_scale_in_sql(recipe: Recipe, clause: Clause, column: str) -> str:
    """Any text that is off the scale is a blank."""
    scale = recipe.answers[recipe.features[clause.column]]
    meeting = clause.among(scale)
    if clause.takes_blanks and (recipe.fills or recipe.keeps_blanks):
        others = ", ".join(_literal(each) for each in scale if each not in meeting)
        return f"COALESCE({column}, '') NOT IN ({others})" if others else "1 = 1"
    return f"{column} IN ({', '.join(map(_literal, meeting)) or 'NULL'})"


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _is_number(text: str) -> bool:
    return text.isascii() and text.removeprefix("-").replace(".", "", 1).isdecimal()
