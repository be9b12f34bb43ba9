"""A cache of bounded size, for work on more partitions than could all be kept."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

import numpy as np

from ..common.base import Array, Labels
from .scatter import Scatter, scatter
from .space import Space

Result = TypeVar("Result")

BUDGET = 48_000_000  # bytes for each space
_ENTRY_BYTES = 400  # allowed for the Python objects around each array


class Recent:
    """A least-recently-used (LRU) cache of up to `budget` bytes."""

    def __init__(self, budget: int = BUDGET) -> None:
        self.budget, self.used = budget, 0
        self._values: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return self._values[key]
        value = compute()
        with self._lock:
            if key not in self._values:
                self._values[key] = value
                self.used += _size(value)
            while self.used > self.budget:
                self.used -= _size(self._values.popitem(last=False)[1])
        return value


def _size(value: Any) -> int:
    if isinstance(value, Scatter):
        value = value.centroids, value.squares
    if isinstance(value, tuple | list):
        return _ENTRY_BYTES + sum(map(_size, value))
    return _ENTRY_BYTES + getattr(value, "nbytes", 0)


def remembered(space: Space, key: Hashable, compute: Callable[[], Result]) -> Result:
    """Like `space.cached`, but the value may be dropped and computed again."""
    return space.cached("recent", Recent).get(key, compute)


def fingerprint(values: Array) -> bytes:
    """A short key for an array's content."""
    return hashlib.sha256(np.ascontiguousarray(values).data).digest()


def shared_scatter(space: Space, labels: Labels) -> Scatter:
    """The scatter of a partition, whichever run or iteration it comes from."""
    key = "scatter", fingerprint(labels)
    return remembered(space, key, lambda: scatter(space.dense, labels, int(labels.max()) + 1))
