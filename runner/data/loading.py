"""The ways in. The bodies follow in the next commit."""

from __future__ import annotations

from typing import Any

from .dataset import Dataset
from .spec import DatasetSpec


def expand(spec: DatasetSpec) -> list[DatasetSpec]:
    raise NotImplementedError


def load(spec: DatasetSpec, metric: str = "euclidean") -> Dataset:
    raise NotImplementedError


def from_python(
    X: Any, spec: DatasetSpec, metric: str = "euclidean", labels: Any = None
) -> Dataset:
    raise NotImplementedError


def load_like(source: Any, recipe: dict[str, Any]) -> Dataset:
    raise NotImplementedError


def read_table(path: Any) -> Any:
    raise NotImplementedError
