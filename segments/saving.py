"""A clustering as a file to deploy: a zip of JSON and plain arrays, which never runs code.

It is a stored format. What a release has written must load in every later one.
"""

from __future__ import annotations

import json
import os
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import IO, Any

import numpy as np

from .. import __version__
from ..common.arrays import as_plain, from_plain
from ..common.base import NOISE, InputError
from ..common.files import AnyPath, Inputs, replacing
from ..common.wording import counted
from ..datasets import Recipe, Transform
from ..geometry.assigning.assigners import NearestExemplar
from ..geometry.assigning.classifiers import nearest_exemplar
from ..geometry.models.latent_classes import ClassModel
from .assigning import PinnedRows
from .clustering import Clustering
from .drift import Baseline
from .membership.model import Membership
from .placing import Placer, placer_of

FORMAT = 1
SUFFIX, MANIFEST = ".whichk", "segments.json"
MOST_BYTES = 2_000_000_000  # unpacked
NO_MODEL = "The file was saved without a model of the clusters' rows."
SAME_POINT = 1e-6  # of the usual distance to an exemplar, within which a row is that exemplar


def save(clustering: Clustering, path: AnyPath, inputs: Inputs = ()) -> list[str]:
    """Write the file, no more readable than `inputs`. Returns what it gives away, as sentences."""
    target = Path(path).expanduser()
    if target.suffix != SUFFIX:
        raise InputError(f"Will not write {target}: end its name in {SUFFIX}.")
    if target.is_file() and target.stat().st_size and not is_saved(target):
        raise InputError(f"Will not replace {target}, which whichk did not save.")
    if clustering.data.transform.needs_code:
        raise InputError(
            "These clusters need a transformer's code, and a saved file never runs code. Use "
            "whichk's own steps, or apply the transformer before whichk sees the rows."
        )
    placer = placer_of(clustering, only_misplaced=True)
    disclosures = _disclosures(clustering, placer)
    manifest = {
        "format": FORMAT,
        "whichk": __version__,
        "dataset": clustering.data.name,
        "dataset_version": clustering.data.preparation.dataset.version,
        "clusters": [
            {"id": each, "name": placer.names.get(c)} for c, each in enumerate(placer.ids)
        ],
        "reading": placer.recipe.to_json(),
        "discloses": disclosures,
        "lack": placer.lack and NO_MODEL,  # its own reason may name a path
    }
    with replacing(target, inputs) as file, zipfile.ZipFile(file, "w") as archive:
        with _member(archive, MANIFEST) as member:
            member.write(json.dumps(manifest, indent=1).encode())
        for part, arrays in _arrays_of(placer).items():
            for name, array in as_plain(arrays).items():
                with _member(archive, f"{part}/{name}.npy") as member:
                    np.save(member, array, allow_pickle=False)
    return disclosures


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    entry = zipfile.ZipInfo(name)  # undated, so that equal clusterings give equal files
    entry.compress_type = zipfile.ZIP_DEFLATED
    return archive.open(entry, "w")


def _arrays_of(placer: Placer) -> dict[str, dict[str, Any]]:
    return {
        "preprocessing": placer.transform.to_arrays(),
        "assigner": placer.assigner.to_arrays(),
        "pinned": vars(placer.pinned),
        "membership": placer.membership.to_arrays() if placer.membership else {},
        "baseline": vars(placer.baseline),
    }


def _disclosures(clustering: Clustering, placer: Placer) -> list[str]:
    said = []
    if rows := max(_rows_held(clustering), clustering.sizes.count(1)):
        said.append(
            f"It holds the values of {counted(rows, 'row')}, without ids, since a new row joins "
            "the nearest of them. A run with store_rows=false keeps only means."
        )
    if pinned := len(placer.pinned.hashes):
        said.append(
            f"It holds hashes of {counted(pinned, 'row')} near a border, so that they keep their "
            "clusters. Whoever guesses such a row can confirm it."
        )
    return said


def _rows_held(clustering: Clustering) -> int:
    """How many of the assigner's exemplars are rows, and not means."""
    assigner, data = clustering.assigner, clustering.data
    if not (isinstance(assigner, NearestExemplar) and len(assigner.labels) and len(data.storable)):
        return 0
    points = assigner.placed(data.sample_matrix())
    nearest, distances = nearest_exemplar(assigner.exemplars, points, assigner.distance)
    extent = nearest_exemplar(assigner.exemplars[:1], points, assigner.distance)[1].mean()
    return len(np.unique(nearest[distances <= SAME_POINT * extent]))


def is_saved(path: AnyPath | None) -> bool:
    try:
        with zipfile.ZipFile(os.path.expanduser(path or "")) as archive:
            return MANIFEST in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def load(path: AnyPath) -> Placer:
    try:
        with zipfile.ZipFile(os.path.expanduser(path)) as archive:
            return _read(archive, os.fspath(path))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except Exception as error:  # zipfile, zlib, numpy and json each have several of their own
        raise InputError(
            f"{path} is damaged, or is not from `whichk save` ({type(error).__name__}: {error})."
        ) from None


def _read(archive: zipfile.ZipFile, name: str) -> Placer:
    if sum(each.file_size for each in archive.infolist()) > MOST_BYTES:
        raise InputError(f"{name} unpacks to more than {MOST_BYTES / 1e9:g} GB, so it is not read.")
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["format"] > FORMAT:
        raise InputError(f"{name} was saved by whichk {manifest['whichk']}. Upgrade to read it.")
    plain: dict[str, dict[str, Any]] = defaultdict(dict)
    for member in (each for each in archive.namelist() if each.endswith(".npy")):
        part, _, key = member.removesuffix(".npy").partition("/")
        with archive.open(member) as file:
            plain[part][key] = np.lib.format.read_array(file, allow_pickle=False)
    arrays, clusters = from_plain(plain["assigner"]), manifest["clusters"]
    assigner = ClassModel.from_arrays(arrays) or NearestExemplar.from_arrays(arrays)
    if not np.isin(assigner.labels, range(NOISE, len(clusters))).all():
        raise ValueError("its assigner has clusters that are not listed")
    return Placer(
        Recipe.from_json(manifest["reading"]),
        Transform.from_arrays(plain["preprocessing"]),
        assigner,
        PinnedRows(**plain["pinned"]),
        Membership.from_arrays(from_plain(plain["membership"])) if plain["membership"] else None,
        Baseline(**plain["baseline"]),
        [each["id"] for each in clusters],
        {code: each["name"] for code, each in enumerate(clusters) if each["name"]},
        manifest["lack"],
    )
