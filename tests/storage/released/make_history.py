"""Stores a study with a past, and every view and export of it: python make_history.py

Like make.py, it is run once with each release that changes the format. It must fill every table
but that of the axioms, which make.py fills.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from whichk.storage.schema import REVISION

DATABASE = Path(f"history_{REVISION}.db").absolute()
PLUGIN = """import whichk
@whichk.register_measure(version=3, presets=[])
def near_three(p): return -abs(p.k - 3)
@whichk.register_measure(presets=[])
def broken(p): raise RuntimeError("broken")
"""
FEW, OWN = ["people.csv", "study=past"], ["plugins=[own.py]", "recommend=false"]
MONTHLY = ["study=past", "dataset.name=monthly", "k.max=4", "criteria=dunn"]
STORED = [
    ["run", *FEW, "k.max=6", "criteria=[silhouette,jump,majority]", "dataset.true_k=[2,3]"],
    ["run", *FEW, "k=[2,4]", "criteria=[silhouette,dunn,near_three]", *OWN],
    ["run", *FEW, "k.max=6", "criteria=broken", *OWN],
    ["run", *FEW, "k.max=4", "criteria=dunn", "clusterer=single"],
    ["run", *FEW, "k.max=4", "criteria=dunn", "metric=gower"],
    ["run", *FEW, "k.max=4", "criteria=dunn", "preprocess.steps=[log,standardize,pca]"],
    ["run", *FEW, "criteria=dunn", "partitions=made.csv", "recommend=false"],
    ["run", *FEW, "criteria=broken", "seed=1", *OWN],
    ["run", *FEW, "k.max=4", "criteria=modularity", "clusterer=leiden", "recommend=false"],
    ["run", *FEW, "k.max=4", "criteria=dunn", "seed=2", "store_rows=false"],
    ["run", *FEW, "k.max=3", "criteria=[silhouette,dunn]", "recommend=false"],
    ["name", "--run", "1", "0=short", "1=middling"],
    ["name", "--run", "1", "1=", "2=tall"],
    ["name", "--run", "1", "--k", "2", "some", "others"],
    ["tag", "past", "fixture"],
    ["run", "people.csv", "study=gone", "criteria=dunn", "recommend=false"],
    ["delete", "gone", "--yes"],
    ["run", "january.csv", *MONTHLY, "+dataset.factors.site=north", "+dataset.factors.floor=2"],
    ["name", "--run", "10", "short", "middling", "tall"],
    ["run", "february.csv", *MONTHLY],
    ["run", *FEW, "k.max=4", "criteria=dunn", "seed=3", "hints.different=[[p0,p3]]"],
    ["run", *FEW, "k.max=4", "criteria=dunn", "dataset.weight=weight"],
    ["profile", "--run", "1", "--k", "4", "--keep"],
    ["note", "--study", "past", "On the study"],
    ["note", "--run", "1", "On a run"],
]
VIEWS = {
    "v_runs": "run_id",
    "v_partitions": "run_id, k",
    "v_scores": "run_id, measure, k",
    "v_picks": "run_id, criterion",
    "v_pick_history": "request_id, criterion",
    "v_levels": "run_id, level",
    "v_clusters": "run_id, k, cluster",
    "v_studies": "study",
    "v_requests": "request_id",
    "v_factors": "run_id, factor",
    "v_notes": "written_at",
}
READ = [
    ["labels", "--run", run, *which, *new]
    for run in "1234"
    for which in ([], ["--k", "3"])
    for new in ([], ["--assign", "new.csv"])
]
READ += [["labels", "--run", run, "--k", "3"] for run in "78"]
READ += [["labels", "--run", "5", "--setting", "thirds"]]
READ += [["labels", "--run", "1", "--k", "2"], ["labels", "--run", "8", "--assign", "new.csv"]]
READ += [["labels", "--run", run, "--assign", "new.csv"] for run in ("11", "12", "13")]
READ += [["history", "monthly", "--view", view] for view in ("versions", "shares", "clusters")]
READ += [["sql", f"SELECT * FROM {view} ORDER BY {order}"] for view, order in VIEWS.items()]


def people(seed):
    rng, groups = np.random.default_rng(seed), np.arange(30) % 3
    table = pd.DataFrame({"person_id": [f"p{i}" for i in range(30)]})
    table["height"] = (20 + 9 * groups + (1 + 3 * seed) * rng.normal(size=30)).round(1)
    table["weight"] = (50 + 9 * (groups == 1) + (1 + 3 * seed) * rng.normal(size=30)).round(1)
    return table.assign(town=np.array(["a", "b", "c"])[groups])


def command(*arguments):
    line = [sys.executable, "-m", "whichk", *arguments, "--db", DATABASE]
    environment = os.environ | {"WHICHK_AUTHOR": "ana"}
    return subprocess.run(line, cwd=folder, env=environment, capture_output=True).stdout


if __name__ == "__main__":
    assert not DATABASE.exists()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        people(0).to_csv(folder / "people.csv", index=False)
        people(1).to_csv(folder / "new.csv", index=False)
        people(0).to_csv(folder / "january.csv", index=False)
        people(0).iloc[:3:-1].to_csv(folder / "february.csv", index=False)
        made = people(0).assign(thirds=np.arange(30) // 10)
        made[["person_id", "town", "thirds"]].to_csv(folder / "made.csv", index=False)
        (folder / "own.py").write_text(PLUGIN)
        for arguments in STORED:
            command(*arguments)
        printed = [json.dumps([a, json.loads(command(*a, "--format", "json"))]) for a in READ]
        DATABASE.with_suffix(".json").write_text("[\n" + ",\n".join(printed) + "\n]\n")
        DATABASE.with_suffix(".csv").write_text((folder / "new.csv").read_text())
