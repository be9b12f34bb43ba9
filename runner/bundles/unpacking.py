"""Reading a bundle, and refusing one that is damaged before any of it is run."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints
from zipfile import ZipFile

from ...common.base import InputError, listed
from ...common.targets import targets_in
from ...common.wording import listing
from ..spec.dumping import from_yaml
from . import contents
from .contents import FIELDS, BundledRun, Manifest, Results, Settings, kind_of

MOST_BYTES = 64 << 30  # unpacked; a guard against zip bombs


@dataclass
class Bundle:
    """Unpacked, and read. None of its code has been run."""

    folder: Path
    manifest: Manifest
    specs: dict[str, Settings]
    results: dict[int, Results]
    code: dict[str, str]  # the plugins' source, by file

    @property
    def imports(self) -> list[str]:
        """The installed modules and classes that its specs name."""
        named = [each for spec in self.specs.values() for each in listed(spec.get("plugins"))]
        named += targets_in(self.specs)
        return list(dict.fromkeys(each for each in named if each and each not in self.code))


def unpack(file: str, folder: Path) -> Bundle:
    try:
        with ZipFile(file) as archive:
            return _unpack(archive, folder)
    except InputError:
        raise
    except Exception as error:  # zipfile, each decompressor and each parser have their own
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot unpack {file}: {error.strerror}.") from None
        why = " ".join(str(error).split()).strip('".') or type(error).__name__
        raise InputError(
            f"{file} is damaged, or is not a study that `whichk export` wrote: {why}."
        ) from None


def _unpack(archive: ZipFile, folder: Path) -> Bundle:
    if sum(each.file_size for each in archive.infolist()) > MOST_BYTES:
        raise InputError(f"{archive.filename} unpacks to over {MOST_BYTES >> 30} GiB.")
    manifest, names = _manifest(archive), archive.namelist()
    specs = {name: _spec(archive, name) for run in manifest.runs for name in run.specs}
    results = _results(archive, manifest)
    # Of the plugins only the source is taken, so that nothing can run that was not shown.
    sources = [name for name in names if kind_of(name) == contents.PLUGINS and name.endswith(".py")]
    data = [name for name in names if kind_of(name) in (contents.DATA, contents.MODELS)]
    packed = {contents.MODELS, *map(kind_of, data)}  # the data go in all together, or not at all
    needed = {name for name in manifest.hashes if kind_of(name) in packed}
    plugins = [each for spec in specs.values() for each in listed(spec.get("plugins"))]
    plugins += [name for name in manifest.hashes if kind_of(name) == contents.PLUGINS]
    needed |= {each for each in plugins if each.endswith(".py")}
    if missing := needed - {*sources, *data}:
        raise ValueError(f"it lacks {listing(sorted(missing))}")
    archive.extractall(folder, [*sources, *data])
    code = {name: archive.read(name).decode() for name in sources}
    return Bundle(folder, manifest, specs, results, code)


def _manifest(archive: ZipFile) -> Manifest:
    found = json.loads(archive.read(contents.MANIFEST))
    _require(isinstance(found, dict) and isinstance(found.get("format"), int), contents.MANIFEST)
    if found["format"] > contents.FORMAT:
        raise InputError(
            f"{archive.filename} was exported by a newer whichk. Upgrade whichk to use it."
        )
    _require(_has_type(found, Manifest), contents.MANIFEST)
    runs = [BundledRun(**each) for each in found["runs"]]
    _require(bool(runs) and all(run.specs for run in runs), contents.MANIFEST)
    return Manifest(**found | {"runs": runs})


def _spec(archive: ZipFile, name: str) -> Settings:
    """Only what is read before the spec is parsed is checked here."""
    spec = from_yaml(archive.read(name))
    _require(isinstance(spec, dict) and isinstance(spec.get("dataset"), dict), name)
    clusterer = spec.get("clusterer") or {}
    _require(isinstance(clusterer, dict), name)
    code = [*listed(spec.get("plugins")), clusterer.get("_target_") or ""]
    _require(_has_type(code, list[str]), name)
    return spec


def _results(archive: ZipFile, manifest: Manifest) -> dict[int, Results]:
    found = json.loads(archive.read(contents.RESULTS))
    _require(_has_type(found, dict[str, dict[str, list[dict[str, object]]]]), contents.RESULTS)
    results = {run.number: found.get(str(run.number), {}) for run in manifest.runs}
    _require(all(map(_is_complete, results.values())), contents.RESULTS)
    return results


def _is_complete(results: Results) -> bool:
    return FIELDS.keys() <= results.keys() and all(
        row.keys() >= {*subject, *outcome}
        and not any(isinstance(row[name], list | dict) for name in subject)
        for kind, (subject, outcome) in FIELDS.items()
        for row in results[kind]
    )


def _has_type(value: Any, hint: Any) -> bool:
    """Whether parsed JSON is of that type, where a record is a mapping of its fields."""
    if hint in (Manifest, BundledRun):
        fields = get_type_hints(hint)
        has_fields = isinstance(value, dict) and value.keys() == fields.keys()
        return has_fields and all(_has_type(value[name], each) for name, each in fields.items())
    if container := get_origin(hint):
        members = value.values() if isinstance(value, dict) else value
        member = get_args(hint)[-1]
        return isinstance(value, container) and all(_has_type(each, member) for each in members)
    return isinstance(value, hint)


def _require(is_sound: bool, name: str) -> None:
    if not is_sound:
        raise ValueError(f"{name} has the wrong shape")
