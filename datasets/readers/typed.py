"""Files whose columns come with types. A library reads each into a DataFrame."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...common.base import InputError
from ..spec import DatasetSpec
from . import files
from .codebooks import with_codebook
from .frames import as_frame, from_frame
from .limits import LIMITS, check_limit, check_table
from .scanning import scan
from .table import Table
from .weka import read_arff

_TEXT = (pa.string(), pa.large_string())


def read_parquet(path: Path, spec: DatasetSpec) -> Table:
    """A file, or a folder of the pieces of one table, with the columns that any piece has."""
    import pyarrow.parquet as pq

    files.refuse_versioned_table(path)
    if not (paths := pq.ParquetDataset(path).files):
        raise InputError(f"There are no data: {path} holds no Parquet file.")
    pieces = [pq.read_metadata(each) for each in paths]
    groups = [piece.row_group(i) for piece in pieces for i in range(piece.num_row_groups)]
    fields = [field for piece in pieces for field in piece.schema.to_arrow_schema()]
    stored = {field.name for field in fields}
    check_table(sum(piece.num_rows for piece in pieces), len(stored))
    check_limit("bytes", sum(group.total_byte_size for group in groups))
    parts = (group.column(j) for group in groups for j in range(group.num_columns))
    check_limit("values", sum(part.num_values for part in parts))

    # Text is read as a dictionary first: one long value, repeated, is tiny in the file.
    texts = {field.name for field in fields if field.type in _TEXT}
    dataset = pq.ParquetDataset(path, read_dictionary=list(texts))
    schemas = [dataset.schema, *(piece.physical_schema for piece in dataset.fragments)]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    table = pq.read_table(
        path, schema=schema, read_dictionary=list(texts), partitioning=dataset.partitioning
    )
    _check_repeated_text(table)
    frame = as_frame(table, self_destruct=True)
    for name in set(frame.columns) - stored:  # those that only the folders' names hold
        if hasattr(frame[name], "cat") and frame[name].cat.categories.dtype.kind == "i":
            frame[name] = frame[name].astype("Int64")
    result = from_frame(frame)
    result.categories -= texts
    return result


def read_feather(path: Path, spec: DatasetSpec) -> Table:
    with files.open_bytes(path) as stream:
        is_first_version = stream.read(4) == b"FEA1"  # which is never compressed
    if is_first_version:
        from pyarrow import feather

        table = feather.read_table(path, memory_map=True)
        check_table(*table.shape)
    else:
        _check_batches(path)
        with pa.OSFile(str(path)) as source:
            table = pa.ipc.open_file(source).read_all()
    _check_repeated_text(table)
    return from_frame(as_frame(table, self_destruct=True))


def _check_batches(path: Path) -> None:
    """Feather's header counts the rows, but only unpacking tells the size of text and lists."""
    import pyarrow.dataset as ds

    dataset = ds.dataset(path, format="feather")
    check_table(dataset.count_rows(), len(dataset.schema))
    size = values = 0
    with pa.OSFile(str(path)) as source:
        reader = pa.ipc.open_file(source)
        for batch in map(reader.get_batch, range(reader.num_record_batches)):
            size += sum(getattr(column, "indices", column).nbytes for column in batch.columns)
            values += sum(len(getattr(column, "values", column)) for column in batch.columns)
            check_limit("bytes", size)
            check_limit("values", values)


def _check_repeated_text(table: pa.Table) -> None:
    chunks = [c for col in table.columns if pa.types.is_dictionary(col.type) for c in col.chunks]
    words = (c for c in chunks if c.type.value_type in _TEXT)
    lengths = (pc.sum(pc.binary_length(c.dictionary).take(c.indices)).as_py() for c in words)
    check_limit("bytes", sum(length or 0 for length in lengths))


def read_json_lines(path: Path, spec: DatasetSpec) -> Table:
    """Not by pandas, which turns whole numbers into floats if one is null."""
    line_count, _ = scan(path)
    records, keys = [], set[str]()
    with files.open_text(path, None) as text:
        for record in _json_records(text):
            records.append(record)
            if isinstance(record, dict) and not keys.issuperset(record):
                keys.update(record)
                check_table(line_count, len(keys))
    return from_frame(as_frame(records))


def _json_records(lines: Iterator[str]) -> Iterator[Any]:
    decoder = json.JSONDecoder(strict=False)  # a tab in a text is no fault
    for number, line in enumerate(lines, 1):
        try:
            if not line.isspace():
                yield decoder.decode(line)
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number:,}, column {error.colno:,}: {error.msg}") from None


def read_stata(path: Path, spec: DatasetSpec) -> Table:
    """Labelled answers keep their numbers, so that a scale stays in order."""
    check_limit("bytes", path.stat().st_size)
    with pd.read_stata(path, convert_categoricals=False, iterator=True) as reader:
        width = len(reader.variable_labels())
        check_table(reader._nobs, width)  # pandas has no public count of the rows
        table, labels = from_frame(reader.read()), reader.value_labels()
        # Variables may share a set of labels, and pandas has no public map of which use which.
        answers = {name: labels.get(own, {}) for name, own in zip(reader._varlist, reader._lbllist)}
        return with_codebook(table, reader.variable_labels(), answers)


def read_spss(path: Path, spec: DatasetSpec) -> Table:
    try:
        from pyreadstat import read_sav
    except ImportError:
        raise InputError("Reading .sav needs an extra: pip install 'whichk[spss]'.") from None

    header = read_sav(path, metadataonly=True)[1]
    rows = header.number_rows
    if rows is None:  # some programs write no count
        first = header.column_names[:1]
        rows = len(read_sav(path, usecols=first, row_limit=LIMITS["rows"] + 1)[0])
    check_table(rows, len(header.column_names))
    check_limit("bytes", rows * sum(header.variable_storage_width.values()))
    table = from_frame(pd.read_spss(path, convert_categoricals=False))
    answers, measures = header.variable_value_labels, header.variable_measure
    return with_codebook(table, header.column_names_to_labels, answers, measures)


READERS: dict[files.Format, Callable[[Path, DatasetSpec], Table]] = {
    files.PARQUET: read_parquet,
    files.FEATHER: read_feather,
    files.JSON_LINES: read_json_lines,
    files.STATA: read_stata,
    files.SPSS: read_spss,
    files.ARFF: read_arff,
}
