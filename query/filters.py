"""The filters that choose runs, which every query takes, and the keys that they can ask about."""

import json
import operator
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, TableClause, bindparam, select

from ..common.base import InputError, canonical, listed, unknown
from ..storage.authors import load_authors
from ..storage.database import may_read
from ..storage.rows import rows
from ..storage.schema import MAX_ID
from ..storage.views import RUN_COLUMNS, chosen, v_factors, v_runs, v_studies
from .settings import flattened, setting_at

Run = dict[str, Any]

FILTERS = ("study", "run", "dataset", "preprocess", "metric", "clusterer", "seed")
COLUMNS = (*RUN_COLUMNS.split(), "true_k", "n_rows", "n_columns", "status")
KEYS = (*COLUMNS, "tag", "date", "author")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Condition(NamedTuple):
    key: str
    relation: str
    values: list[Any]  # any of them will do


def filtered(
    connection: Connection,
    view: TableClause,
    query: Select[Any],
    where: Any = None,
    tag: Any = None,
    since: Any = None,
    until: Any = None,
    **filters: Any,
) -> Select[Any]:
    """`query` narrowed to some values of the view's columns, and to the runs that pass the rest.

    A value that no row has is refused.
    """
    for name, wanted in filters.items():
        key = "run_id" if name == "run" else name
        if key not in view.c:
            raise unknown("filter", name, (*FILTERS, "where", "tag", "since", "until"))
        if values := chosen(wanted, name):
            of_picks = key == "clusterer" and "criterion" in view.c  # as the recommendation chose
            source = (v_runs if key in v_runs.c and not of_picks else view).c[key]
            present = _present(connection, source, values)
            query = query.where(_among(view.c[key], _matching(name, values, present)))
    conditions = _conditions(where) + ([Condition("tag", "=", listed(tag))] if listed(tag) else [])
    if conditions or since is not None or until is not None:
        of_runs = {name: filters.get(name) for name in ("study", "run", "dataset")}
        passing = _passing(connection, conditions, since, until, of_runs)
        query = query.where(_among(view.c.run_id, passing))
    return query


def _present(connection: Connection, column: Any, wanted: list[Any]) -> set[Any]:
    """The column's values. If the runs that are wanted are all there, the rest are not read."""
    every = select(column).distinct()
    if column.name == "run_id" and all(type(each) is int and 0 < each <= MAX_ID for each in wanted):
        found = set(connection.scalars(every.where(_among(column, wanted))))
        if found == set(wanted):
            return found
    return set(connection.scalars(every))


def _among(column: Any, values: Iterable[Any]) -> Any:
    """Numbers are written out, as there may be more than a statement takes parameters."""
    values = list(values)
    if values and all(type(each) is int for each in values):
        return column.in_(bindparam(None, values, expanding=True, literal_execute=True))
    return column.in_(values)


def _conditions(where: Any) -> list[Condition]:
    """From a mapping of keys to values, or from texts such as `n_rows<500`."""
    if isinstance(where, Mapping):
        return [Condition(key, "=", listed(each) or [None]) for key, each in where.items()]
    equal, others = defaultdict(list), []
    for text in listed(where):
        if not (parts := re.fullmatch(r"(.+?) *(<=|>=|!=|<|>|=) *(.*)", str(text), re.DOTALL)):
            raise InputError(
                f"--where takes KEY=VALUE, as in k.max=10 or n_rows<500; not {text!r}."
            )
        key, relation, value = parts.groups()
        if relation == "=":
            equal[key].append(value)
        else:
            others.append(Condition(key, relation, [value]))
    return [Condition(key, "=", values) for key, values in equal.items()] + others


def _passing(
    connection: Connection, conditions: list[Condition], since: Any, until: Any, filters: Run
) -> list[int]:
    query = filtered(connection, v_runs, select(v_runs.c.run_id), **filters)
    if since is not None:
        query = query.where(v_runs.c.started_at >= _moment(since, time.min))
    if until is not None:
        query = query.where(v_runs.c.started_at <= _moment(until, time.max))
    runs = runs_with(connection, query, [each.key for each in conditions])
    for condition in conditions:
        if not runs:
            break
        present = {value for run in runs for value in values_of(run, condition.key)}
        kept = _meeting(condition, present)
        runs = [run for run in runs if not kept.isdisjoint(values_of(run, condition.key))]
    if not runs:
        raise InputError("No run matches. See `whichk list runs`.")
    return [run["run_id"] for run in runs]


def _meeting(condition: Condition, present: set[Any]) -> set[Any]:
    key, relation, values = condition
    if relation in ("=", "!="):
        equal = _matching(key, values, present)
        return equal if relation == "=" else present - equal
    known = present - {None}
    if key == "date":
        values = [_moment(values[0], time.min).date().isoformat()]
    if all(isinstance(each, str) for each in known):
        return {each for each in known if _ORDERS[relation](each, values[0])}
    if not isinstance(limit := _parsed(values[0]), int | float):
        raise InputError(f"{key} is a number, so it cannot be {relation} {values[0]!r}.")
    return {each for each in known if not isinstance(each, str) and _ORDERS[relation](each, limit)}


def _matching(name: str, wanted: list[Any], present: set[Any]) -> set[Any]:
    """The values that are given or, where none is, those that fit it as a pattern."""
    found = set()
    for given in wanted:
        readings = [given, str(given), _parsed(given)]
        matches = {value for value in present if value in readings}
        pattern = str(given).replace("[", "[[]")
        matches = matches or {v for v in present - {None} if fnmatchcase(str(v), pattern)}
        if not matches:
            raise unknown(name, given, sorted(present - {None}, key=sortable))
        found |= matches
    return found


def _parsed(given: Any) -> Any:
    """The command line gives 10, true and null as text."""
    with suppress(ValueError):
        value = json.loads(str(given))
        return canonical(value) if isinstance(value, dict | list) else value
    return given


def sortable(value: Any) -> tuple[bool, bool, Any]:
    return value is None, isinstance(value, str), 0 if value is None else value


def values_of(run: Mapping[str, Any], key: str) -> list[Any]:
    return run[key] if key == "tag" else [run[key]]


def _moment(given: Any, time_of_day: time) -> datetime:
    """A date or a time as the stored times are, in UTC. A bare date takes `time_of_day`."""
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(str(given)), time_of_day)
    try:
        moment = datetime.fromisoformat(str(given))
    except ValueError:
        raise InputError(
            f"Cannot read the date {str(given)!r}. Write it as 2026-03-31 or 2026-03-31T14:30."
        ) from None
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def runs_with(connection: Connection, query: Select[Any], keys: Sequence[str]) -> list[Run]:
    """The rows of a query of v_runs, each with its value for `keys`.

    A key is one of `KEYS`, or else a factor, or else a path into the spec.
    """
    factors = _factors(connection, [key for key in keys if key not in KEYS])
    of_spec = [key for key in keys if key not in KEYS and key not in factors]
    needed = [key for key in keys if key in COLUMNS]
    needed += ["study"] if "tag" in keys else []
    needed += ["started_at"] if "date" in keys else []
    needed += ["spec", "k_min", "k_max"] if of_spec else []
    missing = [name for name in dict.fromkeys(needed) if name not in query.selected_columns]
    runs = rows(connection, query.add_columns(*(v_runs.c[name] for name in missing)))
    tags, authors = defaultdict(list), load_authors(connection) if "author" in keys else {}
    if "tag" in keys:
        for study, tag in connection.execute(select(*v_studies.c["study", "tag"])):
            tags[study].append(tag)
    for run in runs:
        run |= {factor: values.get(run["run_id"]) for factor, values in factors.items()}
        if "tag" in keys:
            run["tag"] = tags[run["study"]]
        if "date" in keys:
            run["date"] = run["started_at"].date().isoformat()
        if "author" in keys:
            run["author"] = authors.get(run["run_id"])
    if of_spec and runs:
        _add_settings(connection, runs, of_spec)
    return runs


def _factors(connection: Connection, keys: list[str]) -> dict[str, dict[int, Any]]:
    """For those of `keys` that are factors, the values by run."""
    found: dict[str, dict[int, Any]] = defaultdict(dict)
    if keys and may_read(connection, v_factors):
        query = select(*v_factors.c["factor", "run_id", "value", "number"])
        for factor, run, text, number in connection.execute(
            query.where(v_factors.c.factor.in_(keys))
        ):
            is_whole = number is not None and number.is_integer()
            found[factor][run] = text if number is None else int(number) if is_whole else number
    return found


def _add_settings(connection: Connection, runs: list[Run], keys: Sequence[str]) -> None:
    specs = [json.loads(run.pop("spec")) for run in runs]
    for run, spec in zip(runs, specs):  # a spec may leave its range to the defaults
        spec["k"] = spec.get("k", {}) | {"min": run["k_min"], "max": run["k_max"]}
        # A sweep sets the parameter of a transformer by such a key too.
        for step in spec.get("preprocess", {}).get("steps", ()):
            spec["preprocess"] |= step if isinstance(step, dict) else {}
    for key in keys:
        found = [setting_at(spec, key) for spec in specs]
        if not any(is_there for is_there, _ in found):
            known = {path for spec in specs for path in flattened(spec)}
            if may_read(connection, v_factors):
                known |= set(connection.scalars(select(v_factors.c.factor).distinct()))
            raise unknown("key", key, [*KEYS, *sorted(known)])
        for run, (_, value) in zip(runs, found):
            run[key] = canonical(value) if isinstance(value, dict | list) else value
