"""What a user can say about a dataset."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class DatasetSpec:
    """Where the data comes from, and how to read it. `None` always means "work it out"."""

    name: str | None = None

    # The source: one of these three.
    path: str | None = None
    bundled: str | None = None
    generator: str | None = None

    # Passed to the generator.
    n: int | None = None
    m: int | None = None
    k: int | None = None
    seed: int | None = None
    params: dict[str, Any] = field(default_factory=dict)

    join: Any = None  # one or more files with further columns for the same rows

    # The known answer.
    label: Any = None  # one or more columns, the path of a .cls file, or false for none
    true_k: Any = None  # a number, or a list of accepted ones
    noise_label: Any = None

    known: str | None = None  # a column with the kinds of a few rows, as hints
    weight: str | None = None  # a column of counts or sampling weights

    factors: dict[str, Any] = field(default_factory=dict)  # its place in a benchmark's design

    # Roles of columns. Each list may also be a single name, and may hold patterns such as CD*.
    id: Any = None  # a column, or false for none
    features: Any = None
    ignore: Any = None
    encode: Any = None  # text columns to turn into one column of 0 and 1 per value
    days: Any = None  # dates to turn into numbers of days
    circular: Any = None  # angles or hours; a mapping gives their periods
    text: str | None = None  # a column of free text that describes each row

    missing: str | None = None  # "drop" or "impute"; by default only Gower's distance keeps blanks
    missing_values: Any = None  # codes such as 99, or a mapping from columns to theirs

    # The parts of an AnnData.
    obsm: str | None = None
    layer: str | None = None
    graph: str | bool | None = None  # also, for any data, the path of a .npz or .mtx file

    # The file's layout.
    transpose: bool | None = None  # by default only .gct files are turned
    pivot: str | None = None  # in a long table, the column whose values become columns
    sheet: Any = None  # a name, or a position from 1
    header: Any = None  # true, false, or the header's line number
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    date_format: str | None = None

    def __post_init__(self) -> None:
        # A column may be called 0, which must not pass for false.
        self.label, self.id = (
            str(n) if type(n) in (int, float) else n for n in (self.label, self.id)
        )
