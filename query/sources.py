"""The files behind a stored run: reading them again, and telling whether they have changed."""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from ..common.base import InputError, canonical, listed
from ..storage.database import Database
from ..storage.records import RunRecord
from ..storage.views import v_runs
from .specs import SOURCES

if TYPE_CHECKING:
    from ..datasets import Dataset

FILE_KEYS = ("path", "join", "label", "graph")  # the settings of a dataset that may name files


def file_stamp(path: str | None, partitions: Any = None, join: Any = None) -> str | None:
    """What changes whenever the data's file, a joined one or one of partitions is written."""
    if not (states := [os.stat(file) for file in _files(path, partitions, join)]):
        return None
    return f"{sum(each.st_size for each in states)} {max(each.st_mtime_ns for each in states)}"


def _files(path: str | None, partitions: Any, join: Any) -> list[Path]:
    if path and not os.path.exists(path):
        return []
    # Data given in Python have their `unused_stamp`, which covers what was joined.
    places = [path, _file_of(partitions), *listed(join if path else None)]
    return [file for place in places if place for file in files_of(Path(place))]


def _file_of(partitions: Any) -> Path | None:
    if not partitions:
        return None
    from ..datasets.imported.partitions import file_of

    return file_of(partitions)


def files_of(path: Path) -> list[Path]:
    """The file or all those in the folder, and those beside it that are read with it."""
    beside = []
    if {".mtx", ".gct"} & {each.lower() for each in path.suffixes}:  # the readers import slowly
        from ..datasets.readers.files import tenx_part
        from ..datasets.readers.genepattern import find_cls

        beside = [tenx_part(path, part) for part in ("barcodes", "features", "genes")]
        beside.append(find_cls(path, None))
    return [each for each in (path, *sorted(path.rglob("*")), *beside) if each and each.is_file()]


def sources_of(db: Database) -> list[str | None]:
    """The files that anything exported from `db` may reveal: itself, and its runs' inputs."""
    return [db.url.database if db.is_sqlite else None, *input_files(db)]


def input_files(db: Database) -> set[str]:
    """The files and folders that stored runs were read from."""
    with db.reading() as connection:
        specs = list(map(json.loads, connection.scalars(select(v_runs.c.spec))))
    named = {
        each for spec in specs for key in FILE_KEYS for each in listed(spec["dataset"].get(key))
    }
    named |= {str(_file_of(spec["partitions"])) for spec in specs}
    paths = {each for each in named if isinstance(each, str) and os.path.isabs(each)}
    return paths | {str(file) for path in paths for file in files_of(Path(path))}


def read_again(run: RunRecord) -> Dataset:
    """The run's data as they are now, from where its spec says. None of the spec's code is run."""
    from ..datasets import DatasetSpec, load, without_idle_settings
    from ..datasets.imported.partitions import setting_aside

    spec = without_idle_settings(DatasetSpec(**run.request.spec["dataset"]))
    return load(setting_aside(run.request.spec["partitions"], spec), run.preparation.metric)


def read_unchanged(run: RunRecord) -> Dataset:
    """The run's data, if they can still be read and are what they were."""
    if not any(run.request.spec["dataset"].get(key) for key in SOURCES):
        raise InputError("The run got its data in Python, so there is no file to read again.")
    dataset = read_again(run)
    if dataset.version != run.preparation.dataset.version:
        raise InputError(f"{_data_files(run)} has changed since run {run.id}. Run it again.")
    return dataset


def _data_files(run: RunRecord) -> str:
    joined = listed(run.request.spec["dataset"].get("join"))
    return " or ".join([run.request.path or run.dataset, *joined])


def require_unchanged_file(run: RunRecord) -> None:
    """A rerun that could not even read the changed file has left no trace but the file itself."""
    if why := _why_outdated(run):
        raise InputError(f"{why} Run it again, or choose the older result with --run {run.id}.")


def _why_outdated(run: RunRecord) -> str | None:
    request, stored = run.request, run.preparation.dataset
    partitions, join = request.spec["partitions"], request.spec["dataset"].get("join")
    if not request.path or not (files := _files(request.path, partitions, join)):
        return None
    if request.file_stamp == file_stamp(request.path, partitions, join):
        return None
    written = datetime.fromtimestamp(max(file.stat().st_mtime for file in files), UTC)
    if not request.file_stamp and written.replace(tzinfo=None) <= request.requested_at:
        return None if stored.ids else _why_renumbered(run)
    changed = _data_files(run)
    with suppress(InputError):
        if (dataset := read_again(run)).version == stored.version:
            changed = partitions
            if not run.is_imported or _has_same_partitions(run, dataset):
                return None
    return f"{changed} has changed since run {run.id}, whose results may no longer fit."


def _why_renumbered(run: RunRecord) -> str | None:
    """Runs of format 0001, which have no stamp, did not count the rows that they skipped."""
    with suppress(InputError):
        if read_again(run).input_rows != run.preparation.dataset.input_rows:
            return f"The row numbers of run {run.id} leave out some rows of {run.request.path}."
    return None


def _has_same_partitions(run: RunRecord, dataset: Dataset) -> bool:
    from ..datasets import DatasetSpec
    from ..datasets.imported.partitions import read_partitions

    spec = run.request.spec
    now = read_partitions(spec["partitions"], dataset, DatasetSpec(**spec["dataset"])).labels
    return all(
        setting in now and (now[setting] == each.labels).all()
        for setting, each in run.sweep.partitions.items()
        if each.setting
    )


def unused_stamp(dataset: Dataset) -> str | None:
    """What changes with the columns that are described but not clustered, so not in the version."""
    if dataset.unused is None or not dataset.unused.columns:
        return None
    names = [(each.name, each.levels) for each in dataset.others]
    content = hashlib.sha256(canonical([names, dataset.texts]).encode(errors="replace"))
    for each in dataset.others:
        content.update(each.values.tobytes())
    return content.hexdigest()[:16]
