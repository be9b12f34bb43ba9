"""Which of the `dataset` settings mean something for which source."""

import inspect
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from ..common.base import InputError
from ..geometry.metrics import get_metric
from .readers.files import format_of, is_collection, is_graph_file
from .spec import DatasetSpec

_ALWAYS = {"name", "factors", "true_k", "graph"}
_COLUMNS = {"id", "features", "ignore", "encode", "circular", "transpose"}
_GIVEN = _COLUMNS | {"join", "label", "noise_label", "known", "weight", "missing", "missing_values"}
_BY_SHAPE = {
    "matrix": _GIVEN,
    "table": _GIVEN | {"text", "days", "date_format", "pivot"},
    "anndata": (_GIVEN - {"encode"}) | {"text", "obsm", "layer"},
}
_OBJECTS = {"matrix": "array", "table": "DataFrame", "anndata": "AnnData"}
_OF_COORDINATES = {
    *("features", "encode", "circular", "days", "date_format", "text"),
    *("missing", "missing_values", "weight", "pivot"),
}


def idle_settings(spec: DatasetSpec) -> list[str]:
    """The settings that are given, but mean nothing for this source. No file is read."""
    return _idle(spec, *_source(spec)[1:])


def without_idle_settings(spec: DatasetSpec) -> DatasetSpec:
    defaults = DatasetSpec()
    return replace(spec, **{name: getattr(defaults, name) for name in idle_settings(spec)})


def refuse_idle_settings(spec: DatasetSpec, metric: str, shape: str | None = None) -> None:
    """`shape` tells the kind of an object given in Python, which stands for the spec's source."""
    title, shape, own = (f"the {_OBJECTS[shape]}", shape, set()) if shape else _source(spec)
    idle = _idle(spec, shape, own)
    if not idle and not get_metric(metric).has_coordinates:
        idle = [name for name in _given(spec) if name in _OF_COORDINATES]
        title = f"distances (metric={metric})"
    if idle:
        names = " and ".join(f"dataset.{name}" for name in idle)
        have, them = ("has", "it") if len(idle) == 1 else ("have", "them")
        raise InputError(f"{names} {have} no effect on {title}. Leave {them} out.")


def _source(spec: DatasetSpec) -> tuple[str, str | None, set[str]]:
    """What to call the source, the shape of its data, and the settings that are its own."""
    if spec.path:
        path = Path(spec.path).expanduser()
        if is_collection(path):  # each of its files is judged in turn
            return path.name, "table", set(_given(spec))
        kind = format_of(path)
        return f"{path.name} ({kind.title})", kind.shape, {"path", *kind.settings}
    if spec.generator:
        from .generators import GENERATORS

        known = GENERATORS.get(spec.generator)
        sizes = {"n", "m", "k"}
        sizes &= set(inspect.signature(known.function).parameters) if known else sizes
        return (
            f"the generator {spec.generator}",
            None,
            {"generator", "seed", "params", *sizes, *_COLUMNS},
        )
    return f"the bundled set {spec.bundled}", None, {"bundled", "noise_label", *_COLUMNS}


def _idle(spec: DatasetSpec, shape: str | None, own: set[str]) -> list[str]:
    useful = _ALWAYS | own | _BY_SHAPE.get(shape or "", set())
    if spec.label is False:
        useful.add("label")
    if spec.join and shape:  # which brings a table
        useful |= _BY_SHAPE["table"]
    if spec.encode is True and shape != "table":  # there is no text to find
        useful.discard("encode")
    if shape != "anndata" and not is_graph_file(spec.graph):
        useful.discard("graph")
    return [name for name in _given(spec) if name not in useful]


def _given(spec: DatasetSpec) -> list[str]:
    unset: tuple[Any, ...] = (None, {})
    return [each.name for each in fields(spec) if getattr(spec, each.name) not in unset]
