"""Partitions made elsewhere: columns of a file or of the data's own table, or Python objects."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...common.base import NOISE, InputError, Labels, listed
from ...common.wording import listing
from ...geometry.labels import encode
from ...measures.settings import Setting, Swept
from ..columns.contents import column_kind, is_named_as_measurement
from ..dataset import Dataset
from ..readers.cells import NO_TEXT
from ..readers.files import COMPRESSIONS, FORMATS, split_name
from ..readers.table import Table, are_whole, as_texts, as_typed, factorize, find_names, is_pattern
from ..spec import DatasetSpec
from .alignment import in_order_of
from .matching import Match, match_by_key, match_by_position, read_table, rows_of

Given = str | list[str]  # FILE, FILE:PATTERN, or names and patterns of the data's own columns
ClusterId = int | str

FEW_CLUSTERS = 20  # so few whole numbers may be cluster ids, whichever they are


@dataclass
class ImportedPartitions:
    labels: dict[Setting, Labels] = field(default_factory=dict)  # codes, for the kept rows
    cluster_ids: dict[Setting, list[ClusterId]] = field(default_factory=dict)  # by code
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Labeling:
    codes: Labels
    cluster_ids: list[ClusterId]

    @property
    def k(self) -> int:
        return len(self.cluster_ids)


def read_partitions(given: Given, dataset: Dataset, spec: DatasetSpec) -> ImportedPartitions:
    """The partitions that `given` names, each under its column's name. `spec` is the dataset's."""
    path, wanted = _parts(given)
    if path is None or _is_own(path, spec):
        what = path.name if path else "the data"
        if dataset.unused is None:
            raise InputError(
                f"There is no file {listing(wanted)}, and the data has no such column."
            )
        return _from_table(dataset.unused, Match(dataset.kept), wanted, what)
    table = read_table(path)
    if match := match_by_key(table, rows_of(dataset), path.name):
        return _from_table(table, match, wanted, path.name)
    found = _from_table(
        table, match_by_position(table, rows_of(dataset), path.name), wanted, path.name
    )
    found.notes.append(f"The rows of {path.name} were matched to the data's by position.")
    return found


def setting_aside(given: Given | None, spec: DatasetSpec) -> DatasetSpec:
    """The dataset's spec, such that those of its columns that are partitions are no features."""
    path, wanted = _parts(given or [])
    if not wanted or (path and not _is_own(path, spec)) or spec.obsm:  # `obs` holds no feature
        return spec
    labels = {str(each).casefold() for each in listed(spec.label)}
    return replace(
        spec, ignore=[*listed(spec.ignore), *(n for n in wanted if n.casefold() not in labels)]
    )


def file_of(given: Given) -> Path | None:
    """The file that `given` names, if it is not only columns."""
    return _parts(given)[0]


def anchored(given: Given, folder: Path) -> Given:
    """`given` with its file, if it names one, as an absolute path that starts from `folder`."""
    path, wanted = _parts(given, folder)
    return given if path is None else ":".join([os.path.abspath(path), *wanted])


def from_objects(partitions: Any, X: Any, dataset: Dataset) -> ImportedPartitions:
    """A mapping from k or a name to labels, a table or list of labelings, or one labeling.

    A partition is keyed by its plain k if it was given so, or has no name and a k of its own.
    """
    if isinstance(partitions, str) or not isinstance(partitions, Iterable):
        raise InputError("partitions maps each k to its labels, as in {3: table['cluster']}.")
    if hasattr(partitions, "columns"):
        partitions = partitions.to_pandas() if hasattr(partitions, "to_pandas") else partitions
        if all(isinstance(name, str) for name in partitions.columns):
            return _from_frame(partitions, X, dataset)
        partitions = [labels for _, labels in partitions.items()]
    elif not isinstance(partitions, Mapping):
        is_one = np.ndim(next(iter(partitions), 0)) == 0
        partitions = [partitions] if is_one else list(partitions)

    def labeling(labels: Any, what: str) -> _Labeling:
        codes = encode(labels := in_order_of(X, labels, dataset.ids or dataset.prose))
        if len(codes) != dataset.input_rows:
            raise InputError(
                f"{what} has {len(codes):,} labels, but the data has {dataset.input_rows:,} rows."
            )
        codes = encode(codes[dataset.kept])
        firsts = np.asarray(labels, object).ravel()[dataset.kept[_first_rows(codes)]]
        return _Labeling(codes, [_cluster_id(text) for text in as_typed(firsts)])

    found: dict[Setting, _Labeling] = {}
    if isinstance(partitions, Mapping):
        for key, labels in partitions.items():
            is_k = isinstance(key, int | np.integer)
            each = labeling(labels, f"The partition {f'for k = {key}' if is_k else repr(key)}")
            found[int(key) if is_k else Swept(each.k, str(key))] = each
        return _collected(found, [])
    labelings = [labeling(labels, "A partition") for labels in partitions]
    names = [getattr(labels, "name", None) for labels in partitions]
    uses = Counter(each.k for each in labelings)
    for number, (name, each) in enumerate(zip(names, labelings), 1):
        if isinstance(name, str) and names.count(name) == 1:
            found[Swept(each.k, name)] = each
        else:
            found[each.k if uses[each.k] == 1 else Swept(each.k, f"partition {number}")] = each
    return _collected(found, [])


def _parts(given: Given, folder: Path = Path()) -> tuple[Path | None, list[str]]:
    """The file, if any, and the names or patterns of the columns."""
    if not isinstance(given, str):
        return _parts(given[0], folder) if len(given) == 1 else (None, list(map(str, given)))
    file, _, pattern = given.rpartition(":")
    for name, wanted in ((file, [pattern]), (given, [])):
        path = folder / os.path.expanduser(name)
        has_suffix = split_name(path)[1] in FORMATS or path.suffix.lower() in COMPRESSIONS
        if name and (has_suffix or os.path.isfile(path)):
            return path, wanted
    return None, [given]


def _is_own(path: Path, spec: DatasetSpec) -> bool:
    return bool(spec.path) and path.resolve() == Path(str(spec.path)).expanduser().resolve()


def _from_frame(frame: Any, X: Any, dataset: Dataset) -> ImportedPartitions:
    """A DataFrame is matched by a column of ids or row numbers, or else as a Series would be."""
    from ..readers.frames import from_frame

    what = "the table of partitions"
    table = from_frame(frame.reset_index(drop=True))
    has_key = frame.index.dtype.kind in "iu" or {dataset.id_name, "row"} & table.columns.keys()
    match = match_by_key(table, rows_of(dataset), what) if has_key else None
    if match is None:
        table = from_frame(
            in_order_of(X, frame, dataset.ids or dataset.prose).reset_index(drop=True)
        )
        match = match_by_position(table, rows_of(dataset), what.capitalize())
    return _from_table(table, match, [], what)


def _from_table(table: Table, match: Match, wanted: list[str], what: str) -> ImportedPartitions:
    named = find_names(
        [each for each in wanted if not is_pattern(each, table.columns)], table.columns
    )
    names = (
        [n for n in find_names(wanted or "*", table.columns) if n != match.key]
        if table.columns
        else []
    )
    chosen = [name for name in names if _is_partition(table, name, name in named)]
    others = [name for name in names if name not in chosen]
    if not chosen or set(others) & set(named):
        measured = listing([name for name in others if not chosen or name in named])
        raise InputError(
            f"In {what}, {measured} holds measurements or ids, and no clusters. Name other columns."
            if others
            else f"There is no column of labels in {what}. Name the columns under partitions."
        )
    # A row that the table's reader skipped, such as a blank one, is in no cluster.
    rows = np.full(table.input_rows, -1)
    rows[table.places] = np.arange(table.n)
    found: dict[Setting, _Labeling] = {}
    for name in chosen:
        each = _column_labeling(table, name, rows[match.places])
        if not each.k:
            raise InputError(
                f"The column {name!r} of {what} has no cluster: every row is blank or -1."
            )
        found[Swept(each.k, name)] = each
    note = f"Not scored as partitions: {listing(others)}, which hold measurements or names."
    return _collected(found, [note] if others else [])


def _is_partition(table: Table, name: str, is_named: bool) -> bool:
    """Whether a column holds cluster ids. One that is asked for by name need only not measure."""
    count = len(factorize(table.columns[name])[1])
    most = max(FEW_CLUSTERS, table.n / 2)
    if name in table.categories or not table.is_numeric(name):
        is_date = column_kind(table, name, False) == "date"
        return is_named or (1 < count < table.n and count <= most and not is_date)
    values = table.parse(name)[0].astype(float)
    values = values[~np.isnan(values)]
    if not (len(values) and are_whole(values)):
        return False
    is_numbering = values.min() <= 1 and 2 * count > np.ptp(values) and count < table.n
    says_so = re.search(r"(?i)clust|leiden|louvain|label|res(?![a-z])|resolution", name)
    may_be = bool(says_so) or not is_named_as_measurement(name)
    if is_named:
        return count <= FEW_CLUSTERS or (may_be and count <= most) or is_numbering
    return may_be and (is_numbering or count <= min(FEW_CLUSTERS, table.n / 2))


def _column_labeling(table: Table, name: str, rows: Any) -> _Labeling:
    column = table.columns[name]
    if isinstance(column, np.ndarray):
        distinct, places = np.unique(column, return_inverse=True)
        texts = as_texts(distinct)
    else:
        distinct, places = np.unique(as_typed(column), return_inverse=True)
        texts = distinct.tolist()
    is_noise = [text.lower() in NO_TEXT or text in ("-1", "-1.0") for text in texts]
    places = np.append(np.where(np.take(is_noise, places), NOISE, places), NOISE)[rows]
    codes = encode(places)
    return _Labeling(codes, [_cluster_id(texts[each]) for each in places[_first_rows(codes)]])


def _first_rows(codes: Labels) -> Any:
    present, rows = np.unique(codes, return_index=True)
    return rows[present != NOISE]


def _cluster_id(text: str) -> ClusterId:
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) else text


def _collected(found: dict[Setting, _Labeling], notes: list[str]) -> ImportedPartitions:
    labels = {key: each.codes for key, each in found.items()}
    return ImportedPartitions(labels, {key: each.cluster_ids for key, each in found.items()}, notes)
