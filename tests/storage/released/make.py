"""Stores a small study with this release, and what it prints: python make.py

Run it once for each release that changes the format, in this folder. Never replace an old file.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import whichk
from whichk.storage.schema import REVISION

DATABASE = Path(f"format_{REVISION}.db").absolute()
FEW = ["study=released", "k.max=4", "options.gap.references=3", "tags=[fixture]"]
STORED = [
    ["run", "dataset=blobs", "dataset.n=40", "dataset.m=2", "dataset.k=3", "preprocess=standardize"]
    + ["criteria=[silhouette,gap,jump,majority]", *FEW],
    ["run", "dataset=uniform", "dataset.n=30", "dataset.m=2", "clusterer=dbscan", "recommend=false"]
    + ["criteria=[dunn,gap]", *FEW],
    ["axioms", "rand"],
]
READ = [
    ["picks"],
    ["scores", "--measure", "gap", "--measure", "silhouette", "--measure", "rand", "--details"],
    ["labels", "--run", "1"],
    ["labels", "--run", "1", "--k", "4"],
    ["list", "runs"],
    ["list", "studies"],
    ["sql", "SELECT * FROM v_axioms ORDER BY axiom"],
    ["sql", "SELECT * FROM v_partitions ORDER BY partition_id"],
    ["sql", "SELECT count(*) AS n, count(value) AS defined FROM v_scores"],
]


def command(*arguments):
    line = [sys.executable, "-m", whichk.__name__, *arguments, "--db", DATABASE, "--format", "json"]
    environment = os.environ | {"WHICHK_AUTHOR": "ana"}
    with tempfile.TemporaryDirectory() as folder:
        return json.loads(subprocess.check_output(line, cwd=folder, env=environment))


if __name__ == "__main__":
    assert not DATABASE.exists()
    for arguments in STORED:
        command(*arguments)
    printed = ",\n".join(json.dumps([arguments, command(*arguments)]) for arguments in READ)
    DATABASE.with_suffix(".json").write_text(f"[\n{printed}\n]\n")
