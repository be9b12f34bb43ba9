"""Writing a study's specs, plugins, versions and results into a zip file, with no absolute path."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from ...common.base import InputError
from ...common.progress import tracked
from ...query import listings
from ...query.sources import files_of, require_unchanged_file
from ...query.specs import SOURCES, code_versions, standing_requests, written_out
from ...storage.database import Database
from ...storage.managing import tag
from ...storage.reading import load_run, load_runs
from ...storage.records import DONE, RequestRecord, RunRecord
from ...storage.rows import in_batches
from ..spec.dumping import as_yaml
from . import contents
from .contents import BundledRun, Manifest, Settings, content_hash


@dataclass
class _Packer:
    archive: ZipFile
    with_data: bool
    hashes: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _folders: dict[tuple[str, object], str] = field(default_factory=dict)

    def add_request(self, run: RunRecord, request: RequestRecord) -> list[Settings]:
        """Pack the request's files, and return its specs with their places in the bundle."""
        plugins = self._add_plugins(request)

        def place(folder: str, text: str) -> str:
            if not os.path.isabs(text):  # a column, or an installed module
                return text
            if folder == contents.PLUGINS:
                return plugins[text]
            return self._add_file(folder, Path(text))

        def place_partitions(text: str) -> str:
            from ...datasets.imported.partitions import file_of  # which loads numba

            if not (file := file_of(text)):
                return text
            return place(contents.DATA, str(file)) + text.removeprefix(str(file))

        specs = [contents.with_paths(s, place, place_partitions) for s in written_out(request)]
        for spec in specs:
            spec["dataset"] |= {"name": run.dataset}
        return specs

    def _add_plugins(self, request: RequestRecord) -> dict[str, str]:
        """Each as it was when it ran, with the user's files that it imported."""
        sources = {
            each.location: each.source for each in request.plugins if each.source is not None
        }
        for location in filter(os.path.isabs, request.spec["plugins"]):
            if location not in sources:  # format 0001 kept no source
                sources[location] = _read(Path(location))
                self.notes.append(f"{Path(location).name} is bundled as it is now, not as it ran.")
        if not sources:
            return {}
        root = os.path.commonpath([os.path.dirname(each) for each in sources])
        folder = self._folder(contents.PLUGINS, tuple(sorted(sources.items())))
        places = {each: f"{folder}/{Path(each).relative_to(root).as_posix()}" for each in sources}
        for location, place in places.items():
            if place not in self.hashes:
                self.hashes[place] = content_hash(sources[location].encode())
                self.archive.writestr(place, sources[location])
        return places

    def _add_file(self, kind: str, path: Path) -> str:
        place = f"{self._folder(kind, path.parent)}/{path.name}"
        for file in files_of(path):
            name = str(PurePosixPath(place).parent / file.relative_to(path.parent).as_posix())
            if name not in self.hashes:
                with file.open("rb") as opened:
                    self.hashes[name] = hashlib.file_digest(opened, "sha256").hexdigest()
                if self.with_data or kind != contents.DATA:
                    self.archive.write(file, name)
        if not path.exists() and (self.with_data or kind != contents.DATA):
            self.notes.append(f"{path.name} is no longer there, so it is not bundled.")
        return place

    def _folder(self, kind: str, origin: object) -> str:
        """Files of one name from two places, or two versions of a plugin, must stay apart."""
        count = sum(each == kind for each, _ in self._folders)
        return self._folders.setdefault((kind, origin), f"{kind}/{count + 1}" if count else kind)


def export(db: Database, study: str, file: BinaryIO, with_data: bool = False) -> list[str]:
    """Write the study's finished runs, and return sentences on what could not go with them."""
    listed = listings.runs(db, study=study)
    if not (done := [row["run_id"] for row in listed if row["status"] == DONE]):
        raise InputError(f"The study {study!r} has no finished run to export.")
    manifest = Manifest(contents.FORMAT, study, tag(db, study, []), [])
    with ZipFile(file, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        packer = _Packer(archive, with_data, manifest.hashes)
        for run, requests in tracked(_asked(db, done), "Packing the runs"):
            number = run.id or 0
            specs = [spec for request in requests for spec in packer.add_request(run, request)]
            later = [f"run-{number}-{i}.yaml" for i in range(2, len(specs) + 1)]
            names = [f"run-{number}.yaml", *later]
            for name, spec in zip(names, specs):
                archive.writestr(name, as_yaml(spec))
            version, libraries = run.preparation.dataset.version, run.request.libraries
            manifest.runs.append(
                BundledRun(number, run.dataset, version, names, libraries, code_versions(run))
            )
            packer.notes += _caveats(run)
        archive.writestr(contents.MANIFEST, json.dumps(asdict(manifest), indent=1))
        archive.writestr(
            contents.RESULTS, json.dumps(contents.results_of(db, [study])), compresslevel=1
        )
    if len(done) < len(listed):
        packer.notes.append(
            f"{len(listed) - len(done)} of its runs are not done, and are left out."
        )
    return list(dict.fromkeys(packer.notes))


def _asked(db: Database, run_ids: list[int]) -> list[tuple[RunRecord, list[RequestRecord]]]:
    """Each run with its standing requests. Imported partitions are needed, to check their file."""
    found: list[tuple[RunRecord, list[RequestRecord]]] = []
    for batch in in_batches(run_ids):
        with db.reading() as connection:
            runs = load_runs(connection, batch, results=False)
            runs = [load_run(connection, run.id or 0) if run.is_imported else run for run in runs]
            found += zip(runs, standing_requests(connection, runs))
    return found


def _caveats(run: RunRecord) -> list[str]:
    if not any(run.request.spec["dataset"].get(key) for key in SOURCES):
        return [f"{run.dataset} was given in Python, so its runs cannot be run again from a file."]
    try:
        require_unchanged_file(run)
    except InputError:
        return [f"{run.dataset} has changed since run {run.id}, which will not be reproduced."]
    return []


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot bundle the plugin {path}: {error.strerror}.") from None
