"""`whichk.check_axioms`: the axiom checker's verdicts as records, and their replay."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...common.base import InputError, canonical, require_known
from ...common.options import checked, resolve_options
from ...common.progress import tracked
from ...datasets import DatasetSpec, from_python
from ...datasets.imported.partitions import from_objects
from ...geometry.space import make_space
from ...measures import axioms
from ...measures.registry import PRESETS, Measure, get_measure, measures, preset
from ...measures.settings import k_of
from ...measures.sweep import Sweep

if TYPE_CHECKING:
    import pandas as pd

Subjects = str | Callable[..., Any] | Iterable[str | Callable[..., Any]] | None
Record = dict[str, Any]

COLUMNS = ("measure", "options", "axiom", "verdict", "instances", "counterexample", "note")


def check_axioms(
    measures: Subjects = None,
    options: Mapping[str, Any] | None = None,
    kind: str | None = None,
    better: str | None = None,
    seed: int = 0,
    X: Any = None,
    partitions: Any = None,
    metric: str = "euclidean",
    db: Any = None,
) -> pd.DataFrame:
    """Search for counterexamples to the axioms of clustering quality.

    Parameters
    ----------
    measures : str, callable or iterable of them, optional
        Names, presets or functions; by default every registered measure.
    options : mapping, optional
        By measure, such as ``{"van_dongen": {"normalized": True}}``.
    kind : {"internal", "external"}, optional
        For a function, whether it is ``f(distances, labels)`` or ``f(reference, labels)``.
    better : {"higher", "lower"}, optional
        For a function, which direction is good.
    seed : int, default 0
        Of the random search.
    X : array, DataFrame or sparse matrix, optional
        Your own data, on which to test scale invariance, consistency and permutation invariance.
    partitions : mapping, optional
        The labels of `X`, by k.
    metric : str, default "euclidean"
        The distance between the rows of `X`.
    db : path or URL, optional
        Where to store the verdicts, for ``v_axioms``.

    Returns
    -------
    DataFrame
        A row for each measure and axiom, with its ``verdict``, ``note`` and any ``counterexample``.

    Examples
    --------
    >>> check_axioms("rand").set_index("axiom").verdict["n_invariance"]
    'fails'
    """
    import pandas as pd

    seed = checked(seed, int, "seed")
    sweep, version = _given_sweep(X, partitions, metric, seed)
    records = axiom_records(measures, options, kind, better, seed, sweep, version)
    if db is not None:
        from ...storage.writing import store_axioms

        store_axioms(db, records)
    return pd.DataFrame(records, columns=[*COLUMNS, "dataset_version", "measure_version"])


def axiom_records(
    names_or_function: Subjects = None,
    options: Mapping[str, Any] | None = None,
    kind: str | None = None,
    better: str | None = None,
    seed: int = 0,
    sweep: Sweep | None = None,
    dataset_version: str | None = None,
) -> list[Record]:
    """The rows of `check_axioms`. Options and counterexamples are JSON text.

    A `sweep` has its own data and partitions tested; by default, with every internal measure.
    """
    if sweep is not None:
        names_or_function = names_or_function or list(measures("internal"))
    verdicts = []
    subjects = _with_options(_subjects(names_or_function, kind, better), options)
    for measure, own in tracked(subjects, "Checking the measures"):
        if sweep is None:
            verdicts += axioms.check(measure, own, seed)
        else:
            verdicts += axioms.check_partitions(sweep, measure, own)
    return [_record(each, dataset_version) for each in verdicts]


def replay(
    row: Any,
    function: Callable[..., Any] | None = None,
    kind: str | None = None,
    better: str | None = None,
    X: Any = None,
    partitions: Any = None,
    metric: str = "euclidean",
) -> axioms.Sides:
    """Compute both sides of a counterexample again.

    Parameters
    ----------
    row : Series or mapping
        A row of `check_axioms` or of ``v_axioms`` whose verdict is ``fails``.
    function : callable, optional
        The measure, if it is not registered.
    kind, better, X, partitions, metric
        As they were given to `check_axioms`.

    Returns
    -------
    Sides
        With the values ``left`` and ``right``, and whether the axiom is ``violated``. As text, it
        says so in words.

    Examples
    --------
    >>> verdicts = check_axioms("wallace_1")
    >>> replay(verdicts[verdicts.axiom == "symmetry"].iloc[0]).violated
    True
    """
    if not isinstance(row["counterexample"], str):
        raise InputError(
            f"{row['measure']} has no counterexample to {row['axiom']}. "
            "Replay a row whose verdict is fails."
        )
    instance = json.loads(row["counterexample"])
    if function is None and row["measure"] not in measures():
        raise InputError(
            f"{row['measure']} is no registered measure. Pass the function again, as in "
            "replay(row, f, kind='internal', better='higher'), or import its plugin."
        )
    (measure,) = _subjects(function or row["measure"], kind, better)
    sweep, _ = _given_sweep(X, partitions, metric, instance.get("seed", 0))
    return axioms.replay(measure, row["axiom"], instance, json.loads(row["options"]), sweep)


def _subjects(given: Subjects, kind: str | None, better: str | None) -> list[Measure]:
    found: list[Measure] = []
    for each in [given] if isinstance(given, str) or callable(given) else given or measures():
        if callable(each):
            found.append(_from_function(each, kind, better))
        else:
            found += map(get_measure, preset(each) if each in PRESETS else [each])
    # Anonymous functions share a name, and their verdicts must not be taken for each other's.
    distinct: dict[str, Measure] = {}
    for measure in found:
        name = measure.name
        if distinct.get(name, measure) is not measure:
            name = f"{name}_{len(distinct) + 1}"
            measure = replace(measure, name=name)
        distinct[name] = measure
    return list(distinct.values())


def _from_function(function: Callable[..., Any], kind: str | None, better: str | None) -> Measure:
    registered = [each for each in measures().values() if each.function is function]
    if registered:
        return registered[0]
    if kind not in ("internal", "external") or better not in ("higher", "lower"):
        raise InputError(
            'To check a function, pass kind="internal" for f(distances, labels) or kind="external" '
            f'for f(reference, labels), and better="higher" or "lower"; not {kind=}, {better=}.'
        )
    measure = axioms.as_measure(function, kind, better)
    taken = measure.name in measures()  # its stored verdicts would replace the registered one's
    return replace(measure, name=f"{measure.name} (function)") if taken else measure


def _with_options(
    subjects: list[Measure], options: Mapping[str, Any] | None
) -> list[tuple[Measure, dict[str, Any]]]:
    """Each measure with its own options, all checked before any work starts."""
    given = checked(options or {}, dict, "options")
    known = measures() | {each.name: each for each in subjects}
    for name, own in given.items():
        require_known("measure in options", name, known)
        resolve_options(known[name].function, checked(own, dict, f"options.{name}"), name)
    return [(each, given.get(each.name, {})) for each in subjects]


def _given_sweep(
    X: Any, partitions: Any, metric: str, seed: int
) -> tuple[Sweep | None, str | None]:
    """The user's partitions as a sweep, and the version of their data."""
    if X is None and partitions is None:
        return None, None
    if X is None or partitions is None:
        raise InputError("To test your own data, give both X and partitions={k: labels, ...}.")
    dataset = from_python(X, DatasetSpec(), metric)
    labels = from_objects(partitions, X, dataset).labels
    for setting, codes in labels.items():
        if codes.max() + 1 != (k := k_of(setting)):
            raise InputError(
                f"The partition for k = {k} has {codes.max() + 1} clusters. Use that as its key."
            )
    return Sweep(
        make_space(dataset.X, metric), set(map(k_of, labels)), None, seed, labels
    ), dataset.version


def _record(verdict: axioms.Verdict, dataset_version: str | None) -> Record:
    found = verdict.counterexample
    known = measures().get(verdict.measure)
    return vars(verdict) | {
        "measure_version": known and known.version,
        "options": canonical(verdict.options),
        "counterexample": None if found is None else canonical(found),
        "dataset_version": dataset_version,
    }
