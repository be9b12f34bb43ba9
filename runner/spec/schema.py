"""The typed schema of a spec, and the checking of one run's settings."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache, partial
from typing import Annotated, Any, Literal, TypeVar, get_type_hints

from ...clusterers.choice import suits, usual_metric
from ...common.base import InputError, unknown
from ...common.options import Within, checked, plain
from ...common.targets import is_target
from ...datasets import OWN_METRICS, DatasetSpec, PreprocessSpec
from ...datasets.folders import listed_metric
from ...datasets.preprocessing.transformers import FromObject, as_step
from ...geometry.metrics import get_metric

Schema = TypeVar("Schema")

MAX_K, USUAL_MAX_K = 1_000, 10
GROUPS = ("dataset", "preprocess", "clusterer")
K = Annotated[int, Within(1, MAX_K)]


@dataclass
class KRange:
    """As the user gave it. The criteria fill in an end that is left open, from 1 to 10."""

    min: K | None = None
    max: K | None = None
    values: list[int] | None = None  # only these, instead of min..max
    classes: bool = False  # only the dataset's number of classes

    @classmethod
    def of(cls, values: list[int]) -> KRange:
        ks = sorted(set(values))
        return cls(ks[0], ks[-1], None if len(ks) == ks[-1] - ks[0] + 1 else ks)

    @property
    def is_given(self) -> bool:
        return self != KRange()

    @property
    def low(self) -> int:
        return self.min or 1

    @property
    def high(self) -> int:
        return self.max or USUAL_MAX_K

    def ks(self) -> list[int]:
        return sorted(set(self.values or range(self.low, self.high + 1)))

    def allowed(self) -> Sequence[int] | None:
        """What the recommendation may choose from. It has no ceiling but the user's."""
        if self.values or self.max:
            return self.values or range(self.low, self.high + 1)
        return range(self.low, MAX_K + 1) if self.low > 1 else None


@dataclass
class HintsSpec:
    """What is known of some rows, for the recommendation."""

    same: list[Any] = field(default_factory=list)  # pairs of rows
    different: list[Any] = field(default_factory=list)
    known: Any = field(default_factory=dict)  # by row, the name of its kind
    by: Literal["id", "row"] | None = None  # by default ids, if the rows have unique ones

    def check(self) -> None:
        for pair in (*self.same, *self.different):
            is_pair = isinstance(pair, list) and len(pair) == 2
            if not is_pair or not all(isinstance(row, int | str) for row in pair):
                raise InputError(f"Hints take pairs of rows, as in [[3, 8], [5, 9]], not {pair!r}.")
        if not isinstance(self.known, dict):
            raise InputError("hints.known maps rows to kinds. For a column, use dataset.known.")


@dataclass
class Spec:
    """The settings of one run."""

    study: str = "default"
    dataset: DatasetSpec = field(default_factory=DatasetSpec)
    dataset_version: str | None = None  # if given, the run says when the data is another
    code_versions: dict[str, Any] = field(default_factory=dict)  # likewise, of the user's own code
    preprocess: PreprocessSpec = field(default_factory=PreprocessSpec)
    clusterer: Any = field(default_factory=dict)  # a `name` or a `_target_`, with parameters
    partitions: str | list[str] | None = None  # made elsewhere: a file, or columns of the dataset
    metric: str = "auto"  # see `settle_metric`
    k: KRange = field(default_factory=KRange)
    seed: Annotated[int, Within(0, 2**63 - 1)] = 0
    criteria: list[Any] = field(default_factory=lambda: ["default"])
    measures: list[Any] = field(default_factory=list)  # stored too, with no pick
    options: dict[str, Any] = field(default_factory=dict)
    recommend: bool | Literal["any_k"] = True  # any_k: the range of k is for the criteria alone
    model: str | None = None  # a retrained model for the recommendation
    min_size: Annotated[float, Within(0)] | None = None  # of its clusters; below 1, a share
    hints: HintsSpec = field(default_factory=HintsSpec)
    store_rows: bool = True
    axioms: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    plugins: list[str] = field(default_factory=list)
    jobs: Annotated[int, Within(-1, 4096)] | None = None
    executor: Literal["local", "dask"] = "local"
    scheduler: str | None = None
    memory: Annotated[float, Within(0.001)] | None = None  # gigabytes; by default what is free


# How a run is carried out. These change no result, so they are not stored with it.
EXECUTION = {"jobs", "executor", "scheduler", "memory", "axioms", "tags"}
EXECUTION |= {"dataset_version", "code_versions"}  # which only say what to expect


def parse_spec(config: Mapping[str, Any]) -> Spec:
    """A checked `Spec` from plain settings."""
    settings = {**config, "k": k_settings(config.get("k", {}))}
    if "db" in settings:
        raise InputError("A spec does not name its database. Use --db or WHICHK_DB.")
    for name in (*GROUPS, "seed", "metric"):
        if isinstance(settings.get(name), list):
            raise InputError(
                f"{name} takes one value. List several under grid, or use -m {name}=a,b."
            )
    if is_target(given := settings.get("preprocess")):
        settings["preprocess"] = {"steps": [given]}
    spec = _build(Spec, settings, "")
    if spec.metric != "auto":
        get_metric(spec.metric)
    if spec.k.values is not None:
        values = [checked(k, K, "Each k") for k in spec.k.values]
        if not values:
            raise InputError("The range of k is empty.")
        spec.k = KRange.of(values)
    if spec.k.low > spec.k.high:
        raise InputError(f"k.min ({spec.k.low}) is above k.max ({spec.k.high}). Raise k.max.")
    if not spec.study.strip():
        raise InputError("A study needs a name.")
    spec.preprocess.checked_steps()
    if spec.min_size and not spec.recommend:
        raise InputError("min_size constrains the recommendation, so it needs recommend=true.")
    spec.hints.check()
    if (spec.dataset.known or spec.hints != HintsSpec()) and not spec.recommend:
        raise InputError("Hints and known rows guide the recommendation: use recommend=true.")
    spec.jobs = None if spec.jobs in (0, -1) else spec.jobs
    return spec


def settle_metric(spec: Spec) -> list[str]:
    """Replace `auto`. Returns the metrics that the data may still call for, once they are read.

    A folder's index may name each file's metric.
    """
    if spec.metric != "auto":
        return []
    listed = listed_metric(spec.dataset)
    spec.metric = get_metric(listed or usual_metric(spec.clusterer)).name
    is_fixed = listed or spec.dataset.generator or spec.dataset.bundled
    if is_fixed or spec.metric != "euclidean" or spec.preprocess.name != "none":
        return []
    return [metric for metric in OWN_METRICS if suits(spec.clusterer, metric)]


def k_settings(given: Any) -> Any:
    """`k: 4`, `k: [2, 4]` and `k: classes` in the long form."""
    if isinstance(given, range) and len(given) > MAX_K:
        raise InputError(f"k is limited to {MAX_K:,}, and the range goes to {given[-1]:,}.")
    given = plain(given)
    if given == "classes":
        return {"classes": True}
    if isinstance(given, dict):
        return given
    return {"values": given if isinstance(given, list) else [given]}


_type_hints: Callable[[Any], dict[str, Any]] = cache(partial(get_type_hints, include_extras=True))


def _build(schema: type[Schema], settings: Any, prefix: str) -> Schema:
    if not isinstance(settings, Mapping):
        raise InputError(f"{prefix[:-1]} must be a mapping of settings, not {settings!r}.")
    hints, values = _type_hints(schema), dict[str, Any]()
    for name, value in settings.items():
        if name not in hints:
            raise unknown("key", f"{prefix}{name}", _keys_near(hints, prefix))
        hint = hints[name]
        if is_dataclass(hint):
            values[name] = _build(hint, value or {}, f"{prefix}{name}.")  # type: ignore[arg-type]
        elif name == "clusterer":  # it may be an estimator, and is checked by its own signature
            values[name] = value
        elif name == "steps":
            values[name] = _steps(value)
        else:
            values[name] = checked(_coerced(value, hint), hint, f"{prefix}{name}")
    return schema(**values)


def _steps(given: Any) -> list[Any]:
    """Plain settings, but for transformers from Python."""
    several = given if isinstance(given, list | tuple) else [] if given is None else [given]
    steps = map(as_step, several)
    return [
        each if isinstance(each, FromObject) else checked(each, str | dict, "A preprocessing step")
        for each in steps
    ]


def _keys_near(hints: Mapping[str, Any], prefix: str) -> list[str]:
    nested = [
        f"{name}.{each}"
        for name, hint in hints.items()
        if is_dataclass(hint)
        for each in _type_hints(hint)
    ]
    return [prefix + name for name in hints] + nested + ([] if prefix else ["grid", "experiment"])


def _coerced(value: Any, hint: Any) -> Any:
    """YAML reads `2024` as a number, and people write one name where a list may stand."""
    if hint in (str, str | None) and type(value) in (int, float):
        return str(value)
    if hint not in (list[str], list[Any]):
        return value
    if value is None:
        return []
    values = [value] if isinstance(value, str | Mapping) else plain(value)
    if hint == list[str] and isinstance(values, list):
        return [str(each) for each in values]
    return values


def settings_of(spec: Any, changed_only: bool = False) -> dict[str, Any]:
    """A spec, or a part of one, as plain settings that `parse_spec` reads back."""
    defaults, settings = type(spec)(), {}
    for each in fields(spec):
        value = getattr(spec, each.name)
        if is_dataclass(value):
            settings[each.name] = settings_of(value, changed_only=True)
        elif not changed_only or value != getattr(defaults, each.name):
            settings[each.name] = plain(value)
    return settings
