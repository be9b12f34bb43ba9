"""The columns of the user's table as they stand in a matrix, where a category takes several."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["numeric", "ordinal", "categorical"]


@dataclass(frozen=True)
class Variable:
    """One input column, which fills the matrix's columns from `start` up to `stop`.

    A categorical one is non-zero in its level's column only. An ordinal one has a single column
    with few whole values: answers on a scale, codes or a flag. A blank is NaN in all its columns,
    which only a metric with `mixed_columns` allows.
    """

    name: str
    kind: Kind
    start: int
    stop: int

    @property
    def columns(self) -> slice:
        return slice(self.start, self.stop)

    def at(self, start: int) -> "Variable":
        """The same variable in another matrix."""
        return Variable(self.name, self.kind, start, start + self.stop - self.start)
