"""What a bundle holds, and where. It is plain YAML, JSON and the user's own files."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

from sqlalchemy import select

from ...common.base import listed
from ...query import listings
from ...query.sources import FILE_KEYS
from ...storage import schema as s
from ...storage.database import Database
from ...storage.views import v_partitions, v_scores
from ..spec.dumping import each_text

FORMAT = 1
MANIFEST, RESULTS = "manifest.json", "results.json"
DATA, PLUGINS, MODELS = "data", "plugins", "models"

Settings = dict[str, Any]
Results = dict[str, listings.Records]  # one run's, by kind

# For each kind of result, the fields that say what it is, and those that say how it came out.
FIELDS = {
    "pick": (("criterion", "rule", "options"), ("k", "setting", "measure_version")),
    "level": (("level",), ("k", "is_answer", "confidence")),
    "partition": (("k", "setting"), ("sizes", "labels_hash")),
    "value": (("measure", "options", "k", "setting"), ("value", "se")),
}


@dataclass
class BundledRun:
    number: int
    dataset: str
    dataset_version: str
    specs: list[str]  # the files of its requests, in the order in which they were made
    libraries: dict[str, str]
    code_versions: dict[str, str]


@dataclass
class Manifest:
    format: int
    study: str
    tags: list[str]
    runs: list[BundledRun]
    hashes: dict[str, str] = field(default_factory=dict)  # SHA-256 by file, bundled or not


def kind_of(name: str) -> str | None:
    """The bundle's folder that a name lies in. None for a path traversal, by either separator."""
    folder, slash, _ = name.partition("/")
    return folder if slash and ".." not in re.split(r"[/\\]", name) else None


def with_paths(
    spec: Settings, place: Callable[[str, str], str], place_partitions: Callable[[str], str]
) -> Settings:
    """The spec with each text that may name a file replaced by `place(its folder, the text)`.

    The partitions stand apart, since only there can a colon mean FILE:PATTERN.
    """
    files = {key: spec["dataset"].get(key) for key in FILE_KEYS}
    data = {key: each_text(value, partial(place, DATA)) for key, value in files.items() if value}
    return spec | {
        "dataset": spec["dataset"] | data,
        "partitions": each_text(spec.get("partitions"), place_partitions),
        "model": each_text(spec.get("model"), partial(place, MODELS)),
        "plugins": each_text(listed(spec.get("plugins")), partial(place, PLUGINS)),
    }


def results_of(db: Database, studies: Collection[str]) -> dict[int, Results]:
    """By run, all that a rerun must match. Labels are given by their hash."""
    study = list(studies)
    query = select(*v_partitions.c["run_id", "k", "setting"], *s.partitions.c["sizes", "labels"])
    query = query.where(
        v_partitions.c.study.in_(study), s.partitions.c.id == v_partitions.c.partition_id
    )
    with db.reading() as connection:
        partitions = [
            {
                **row._asdict(),
                "labels": None,
                "labels_hash": content_hash(row.labels.tobytes())[:16],
            }
            for row in connection.execute(query)
        ]
    rows = {
        "pick": [row for row in listings.picks(db, study=study) if not row["recommendation"]],
        "level": listings.levels(db, study=study),
        "partition": partitions,
    }
    found: dict[int, Results] = defaultdict(lambda: {kind: [] for kind in FIELDS})
    for kind, own in rows.items():
        for row in own:
            found[row["run_id"]][kind].append({name: row[name] for name in chain(*FIELDS[kind])})
    names = list(chain(*FIELDS["value"]))
    values = select(*v_scores.c[(*names, "run_id")]).where(v_scores.c.study.in_(study))
    with db.reading() as connection:  # by far the most rows, so only these columns are read
        for scored in connection.execute(values.order_by(*v_scores.c["run_id", "curve_id", "k"])):
            found[scored[-1]]["value"].append(dict(zip(names, scored)))
    return found


def content_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
