"""Numbers in rows and columns, with all that is known about them before they are checked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..common.base import Floats, Indices, InputError, Points
from ..geometry.narrow import is_narrow
from .imported.graphs import GivenGraph
from .readers.limits import check_array, check_shape
from .readers.table import Column, Table, default_names

# From ascending input rows to the names and values of the columns behind an embedding, if any.
Originals = Callable[[Indices], tuple[list[str], Points] | None]


@dataclass
class Matrix:
    """A row of numbers for each object, with NaN for what is missing."""

    values: Points
    names: list[str] | None = None  # None if the columns are known only by position
    levels: dict[str, list[str]] = field(default_factory=dict)  # of columns that hold codes
    units: dict[str, str] = field(default_factory=dict)  # of columns with a sign, such as %
    date_formats: dict[str, str] = field(default_factory=dict)  # of columns that hold days
    answers: dict[str, dict[str, float]] = field(default_factory=dict)  # each one's number
    scales: list[str] = field(default_factory=list)  # the columns whose answers came in words
    questions: dict[str, str] = field(default_factory=dict)
    codes: dict[str, list[str]] = field(default_factory=dict)  # that a codebook calls no answer
    is_worded: bool = False  # whether most columns were answers in words
    feature_types: list[str] | None = None  # by column, as 10x Genomics names them
    labels: Column | None = None
    labelings: dict[str, Column] = field(default_factory=dict)  # those in columns; `labels` first
    ids: list[str] | None = None  # one per input row
    id_name: str | None = None
    prose: list[str] | None = None  # sentences that stand where ids would
    roles: dict[str, str] = field(default_factory=dict)
    # The columns beside the features, and through them the rows' places in the input.
    unused: Table | None = None
    joined: list[str] = field(default_factory=list)  # those of them that are from other files
    text_column: str | None = None
    graph: GivenGraph | None = None
    originals: Originals | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def features(self) -> list[str]:
        return self.names or default_names(self.values.shape[1])

    @property
    def inputs(self) -> list[str]:
        """The columns that a file of new rows may have."""
        return [name for name in self.roles if name not in self.joined]

    @property
    def places(self) -> Indices:
        """Which input row each row is."""
        return self.unused.places if self.unused else np.arange(self.values.shape[0])

    @property
    def input_rows(self) -> int:
        return self.unused.input_rows if self.unused else self.values.shape[0]


def as_points(X: Any) -> Points:
    """A C-ordered float64 array or a tidy CSR array, sharing memory with `X` where it can.

    Large data that float32 can hold are given in float32.
    """
    if X.ndim == 1:
        X = X.reshape(-1, 1)
    if X.ndim == 3 and 1 in X.shape[1:]:  # series of one channel
        X = X.reshape(X.shape[0], X.shape[1] * X.shape[2])
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        raise InputError(
            f"The data must be real numbers in rows and columns, not {X.dtype} values of shape "
            f"{X.shape}. Give one row per object."
        )
    if isinstance(X, np.ndarray):
        check_array(X.shape, X.dtype)
        if np.ma.isMaskedArray(X):
            X = np.ma.filled(X.astype(np.float64), np.nan)
        return np.ascontiguousarray(X, np.float32 if is_narrow(X) else np.float64)
    from scipy import sparse

    check_shape(X.shape[0], X.shape[1], X.nnz)
    points = sparse.csr_array(X, dtype=np.float64)
    if not (points.has_canonical_format and points.data.all()):
        points = points.copy()
        points.sum_duplicates()
        points.eliminate_zeros()
    return points


def stacked(columns: Sequence[Floats]) -> Floats:
    """Columns side by side, a block of rows at a time so that the writes stay in the cache."""
    n, m = len(columns[0]), len(columns)
    check_shape(n, m)
    matrix = np.empty((n, m))
    step = max(1024, 2**17 // m)  # rows in a megabyte
    for start in range(0, n, step):
        matrix[start : start + step] = np.array([c[start : start + step] for c in columns], float).T
    return matrix
