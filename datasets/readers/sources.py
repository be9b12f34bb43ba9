"""Choosing the reader for a file or a Python object."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...common.base import InputError, suggestion
from ..matrix import Matrix, as_points
from ..spec import DatasetSpec
from . import files
from .anndata import from_anndata, is_anndata, read_h5ad, read_obs
from .arrays import read_mtx, read_npy, read_npz
from .files import COMPRESSIONS, FORMATS, format_of, is_collection, split_name
from .genepattern import read_gct
from .table import Column, Table, default_names

_OTHER_FORMATS = (
    *(".pkl", ".pickle", ".joblib", ".pt", ".rds", ".rda", ".rdata", ".mat", ".json", ".xml"),
    *(".html", ".pdf", ".docx", ".ods", ".xlsb", ".numbers", ".tar", ".h5", ".loom", ".res"),
    *(".cls", ".db", ".sqlite", ".yaml", ".yml", ".py", ".sas7bdat"),
)


def read_file(path: Path, spec: DatasetSpec, distances: bool = False) -> Table | Matrix:
    suffix, kind = split_name(path)[1], format_of(path)
    if is_collection(path):
        raise InputError(f"{path} is a folder. Give one file.")
    if not path.exists():
        beside = [p.name for p in path.parent.glob("*") if split_name(p)[1] in FORMATS]
        advice = suggestion(path.name, beside) if beside else "Check the path."
        raise InputError(f"There is no file {path}. {advice}")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"There are no data: {path.name} is empty.")
    if suffix in _OTHER_FORMATS:
        raise InputError(f"{suffix} files are not read. Save the data as {', '.join(FORMATS)}.")
    if path.suffix.lower() in COMPRESSIONS and not kind.compressed:
        raise InputError(f"Only text is read compressed. Unpack {path.name} first.")
    with _blaming(path):
        if kind is files.NUMPY:
            return read_object(read_npy(path) if suffix == ".npy" else read_npz(path), spec)
        if kind is files.MATRIX_MARKET:
            return read_mtx(path)
        if kind is files.H5AD:
            return read_h5ad(path, spec)
        if kind is files.GCT:
            return read_gct(path, spec)
        if kind is files.EXCEL:
            from .excel import read_excel

            return read_excel(path, spec, distances)
        if kind is files.TEXT:
            from .delimited import read_delimited

            return read_delimited(path, spec, distances)
        from .typed import READERS

        return READERS[kind](path, spec)


def read_annotations(path: Path, header: bool | None = None) -> Table | Matrix:
    """What a file says about its rows: an AnnData's `obs`, or else all of it."""
    if format_of(path) is not files.H5AD or not path.is_file():
        return read_file(path, DatasetSpec(header=header))
    with _blaming(path):
        return read_obs(path)


def collected(X: Any) -> Any:
    """A lazy Polars frame as its rows, and anything else as it is."""
    return X.collect() if type(X).__name__ == "LazyFrame" else X


def read_object(X: Any, spec: DatasetSpec) -> Table | Matrix:
    if isinstance(X, Matrix):
        return X
    if is_anndata(X):
        return from_anndata(X, spec)
    if hasattr(X, "tocsr"):
        return Matrix(as_points(X))
    named = hasattr(X, "columns") or hasattr(X, "to_frame") or isinstance(X, dict)
    if not named:
        try:
            array = np.asanyarray(X)
        except ValueError:
            raise InputError("The rows of the data differ in length. Make them equal.") from None
        named = array.dtype.names is not None or (
            array.size > 0 and isinstance(array.flat[0], dict)
        )
        if not named and (array.dtype.kind not in "OUS" or array.ndim not in (1, 2)):
            return Matrix(as_points(array))
    from .frames import as_frame, from_frame

    try:
        frame = as_frame(X)
    except ValueError as error:
        raise InputError(f"The data do not form a table: {error}.") from None
    if named:
        return from_frame(frame)
    table = from_frame(frame.set_axis(default_names(frame.shape[1]), axis=1))
    return replace(table, has_header=False)


def read_labels(labels: Any) -> Column:
    if hasattr(labels, "isna") and np.ndim(labels) == 1:  # pandas has several kinds of blank
        return np.where(np.asarray(labels.isna()), "", np.asarray(labels, object))
    column = np.asarray(labels)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1:
        raise InputError(f"Labels must be one value per row, not of shape {column.shape}.")
    return column


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Each format's library has its own errors for a damaged file. Users get one kind."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"{path.name} cannot be read ({error}). Check that it is complete, and that its "
            "suffix tells its format."
        ) from error
