"""A study that is exported runs again elsewhere, and what differs is listed."""

import io
import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite

import whichk
from support import blobs, customers
from whichk.cli import console_script
from whichk.common.base import StorageError
from whichk.runner.execution import study

JSON = ("--format", "json")
TINY = ("criteria=[calinski_harabasz]", "k=[2,3]", "recommend=false")
PLUGIN = """
import whichk
from target_k import BEST
@whichk.register_measure(version=1, presets=[])
def handed_on(p): return -abs(p.k - BEST)
"""


@pytest.fixture
def exported(command, cli, folder, monkeypatch):
    """Exports a study with a past, then leaves its folder for an empty one."""
    Path("work").mkdir()
    monkeypatch.chdir("work")
    customers().assign(customer_id=[f"person{i}" for i in range(120)]).to_csv("c.csv", index=False)
    Path("handed.py").write_text(PLUGIN)
    Path("target_k.py").write_text("BEST = 3\n")
    run = ("run", "c.csv", "study=atlas", "dataset.label=segment")
    command(*run, "plugins=[handed.py]", "criteria=[handed_on,silhouette,majority]", "k.max=5")
    cli(*run, "criteria=dunn", "k=[2,4,7]", "recommend=false")
    cli(*run, "criteria=dunn", "clusterer=hdbscan", "recommend=false")
    cli("export", "atlas", "-o", folder / "bare.zip")
    cli("export", "atlas", "-o", folder / "whole.zip", "--with-data")
    monkeypatch.chdir(folder)
    shutil.move("work", "elsewhere")


def rewritten(name, change):
    with zipfile.ZipFile(name) as old, zipfile.ZipFile("changed.zip", "w") as new:
        for each in old.namelist():
            if (content := change(each, old.read(each))) is not None:
                new.writestr(each, content)
    return "changed.zip"


def test_a_bundle_reproduces_and_tells_of_no_path_or_row(exported, command, cli, folder):
    with zipfile.ZipFile("bare.zip") as bare:
        text = b"".join(map(bare.read, bare.namelist())).decode()
    assert str(folder) not in text and "person7" not in text and "handed_on" in text
    assert "2 runs of atlas run again: all equal" in command("reproduce", "whole.zip", "--yes").err
    assert "--data" in command("reproduce", "bare.zip", "--yes", status=2).err
    command("reproduce", "bare.zip", "--yes", "--data", "elsewhere", "--db", "kept.db")
    kept, made = (
        cli("picks", "--db", db, *JSON).records for db in ("kept.db", "elsewhere/whichk.db")
    )
    assert [{**row, "run_id": 0} for row in kept] == [{**row, "run_id": 0} for row in made]
    assert "whichk.db" not in os.listdir()


def test_altered_code_or_data_is_listed(exported, command):
    altered = rewritten("whole.zip", lambda _, text: text.replace(b"BEST = 3", b"BEST = 5"))
    listed = {r["what"]: r for r in command("reproduce", altered, "-y", *JSON, status=1).records}
    pick = listed["pick handed_on"]
    assert "k=3" in pick["exported"] and "k=5" in pick["now"]
    assert "the source of plugins/target_k.py" in listed and "silhouette" not in str(list(listed))
    customers(seed=1).to_csv("c.csv", index=False)
    other = command("reproduce", "bare.zip", "-y", *JSON, status=1).records
    assert {row["what"] for row in other} == {"the data"}


def test_no_code_runs_before_it_is_shown_and_agreed_to(exported, cli, monkeypatch):
    touching = rewritten(
        "whole.zip", lambda n, text: text + b"open('ran', 'w')" * n.endswith(".py")
    )
    said = cli("reproduce", touching, status=2).err
    assert "def handed_on" in said and "BEST = 3" in said and "--yes" in said
    monkeypatch.setattr(
        "sys.stdin", type("Terminal", (io.StringIO,), {"isatty": lambda _: True})("n\n")
    )
    assert "Nothing was run" in cli("reproduce", touching, status=2).err
    assert not os.path.exists("ran")


def test_files_that_are_no_bundles(cli):
    Path("notes.zip").write_text("my notes")
    cli("run", "criteria=dunn", "recommend=false")
    assert "not a study" in cli("reproduce", "notes.zip", status=2).err
    assert "Will not replace" in cli("export", "default", "-o", "notes.zip", status=2).err
    assert "Did you mean default" in cli("export", "defaul", status=2).err
    assert sorted(os.listdir()) == ["notes.zip", "whichk.db"]


@pytest.fixture
def cores(monkeypatch):
    """Sets the number of cores, and returns the list that each start of processes is added to."""
    starts, in_processes = [], study.in_processes
    monkeypatch.setattr(study.limits, "available", lambda _: 8e9)
    monkeypatch.setattr(study, "in_processes", lambda *a: starts.append(a) or in_processes(*a))

    def use(count):
        monkeypatch.setattr(study, "usable_cores", lambda: count)
        return starts

    return use


def test_a_thousand_runs_reproduce_on_processes(cli, cores):
    np.save("tiny.npy", blobs(12, 2)[0])
    Path("seeds.yaml").write_text(f"grid: {{seed: {list(range(1000))}}}")
    cli("run", "seeds.yaml", "dataset.path=tiny.npy", "clusterer=ward", *TINY, "jobs=1")
    cli("export", "default")
    starts = cores(2)
    assert "1,000 runs of default run again: all equal" in cli("reproduce", "study.zip").err
    assert starts


@pytest.mark.parametrize("count", [1, 2], ids=["threads", "processes"])
def test_a_difference_is_listed_under_its_own_run(cli, db, cores, count):
    cli("run", "-m", "seed=range(12)", "dataset=iris,wine", *TINY, "jobs=1")
    cli("export", "default")
    run = cli("list", "runs", "--dataset", "wine", "--seed", 7, *JSON).records[0]["run_id"]

    def change(name, content):
        if name != "results.json":
            return content
        results = json.loads(content)
        results[str(run)]["pick"][0]["k"] = 9
        return json.dumps(results)

    starts = cores(count)
    [found] = cli("reproduce", rewritten("study.zip", change), *JSON, status=1).records
    assert (found["run"], found["dataset"], bool(starts)) == (run, "wine", count > 1)


@pytest.mark.parametrize("error", [KeyError, MemoryError, StorageError])
def test_a_crash_is_not_taken_for_a_difference(error, monkeypatch, capsys):
    def crash(_):
        raise error("postgresql://me:s3cret@here/db")

    monkeypatch.setattr("whichk.cli.commands.reproduce.run", crash)
    monkeypatch.setattr("sys.argv", ["whichk", "reproduce", "study.zip"])
    for name in ("signal.signal", "gc.set_threshold", "gc.freeze"):  # the process is pytest's
        monkeypatch.setattr(name, lambda *_: None)
    assert console_script() == 3 and "s3cret" not in capsys.readouterr().err


def assert_reproduces_elsewhere(cli):
    """With the data inside, and with them in a folder. They are in `work`."""
    cli("export", "default", "-o", "bare.zip")
    cli("export", "default", "-o", "whole.zip", "--with-data")
    os.rename("work", "moved")
    assert "all equal" in cli("reproduce", "whole.zip").err
    assert "all equal" in cli("reproduce", "bare.zip", "--data", "moved").err


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
@pytest.mark.parametrize("name", ["at 10:30", "back\\slash"])
@pytest.mark.parametrize("pattern", [None, "", ":by*", ":by/hand"])
def test_files_of_any_name(cli, name, pattern):
    os.mkdir("work")
    spec = {"dataset": {"path": f"work/{name}.csv"}}
    customers().to_csv(spec["dataset"]["path"], index=False)
    if pattern is not None:
        Path(f"work/{name} k.csv").write_text("by/hand\n" + "a\nb\nc\n" * 40)
        spec["partitions"] = f"work/{name} k.csv{pattern}"
    Path("spec.yaml").write_text(json.dumps(spec))
    cli("run", "spec.yaml", *TINY)
    assert_reproduces_elsewhere(cli)


@pytest.mark.parametrize(("prefix", "features"), [("", "features"), ("GSM1_", "genes")])
def test_a_matrix_goes_with_its_barcodes_and_features(cli, db, prefix, features):
    os.mkdir("work")
    mmwrite(f"work/{prefix}matrix.mtx", sparse.coo_array(blobs(30, 5)[0].T))
    Path(f"work/{prefix}barcodes.tsv").write_text("".join(f"cell{i}\n" for i in range(30)))
    Path(f"work/{prefix}{features}.tsv").write_text("".join(f"E{i}\tg{i}\n" for i in range(5)))
    Path("work/private.tsv").write_text("no part of the data")
    cli("run", f"work/{prefix}matrix.mtx", *TINY)
    assert_reproduces_elsewhere(cli)
    with zipfile.ZipFile("whole.zip") as bundle:
        assert sum(name.startswith("data/") for name in bundle.namelist()) == 3
    without = rewritten("whole.zip", lambda name, content: None if "barcodes" in name else content)
    assert f"lacks data/{prefix}barcodes.tsv" in cli("reproduce", without, status=2).err


@pytest.fixture
def small(cli):
    customers(20).to_csv("c.csv", index=False)
    cli("run", "c.csv", *TINY)
    cli("export", "default", "--with-data")
    os.remove("c.csv")
    return "study.zip"


def test_damaged_bytes_are_refused(cli, small):
    whole = Path(small).read_bytes()
    with zipfile.ZipFile(small) as bundle:
        members, directory = bundle.infolist(), bundle.start_dir
    contents = [each.header_offset + 30 + len(each.filename) for each in members]
    flags, method = directory + 8, directory + 10
    damaged = [whole[:size] for size in (0, len(whole) // 2, len(whole) - 1)]
    damaged += [whole[:at] + b"\xff" + whole[at + 1 :] for at in (*contents, flags, method)]
    for content in damaged:
        Path("damaged.zip").write_bytes(content)
        assert "damaged.zip is damaged" in cli("reproduce", "damaged.zip", status=2).err


@pytest.mark.parametrize("member", ["manifest.json", "results.json", "run-1.yaml"])
def test_a_member_that_is_missing_or_misshapen_is_refused(cli, small, member):
    with zipfile.ZipFile(small) as bundle:
        original = bundle.read(member)
    changes = [None, "", "[]", "{}", "{", '{"dataset": 1}', '{"dataset": {}, "plugins": [1]}']
    if member == "manifest.json":
        sound = json.loads(original)
        run = sound["runs"][0]
        runs = [[], 7, *([run | {key: None}] for key in run), [run | {"specs": []}]]
        wrong = [{"hashes": []}, {"format": "1"}, *({"runs": each} for each in runs)]
        changes += [json.dumps(sound | each) for each in wrong]
    if member == "results.json":
        changes += ['{"1": {}}', original.replace(b'"rule"', b'"role"')]
        changes += [original.replace(b'"setting": null', b'"setting": []')]
    for change in changes:
        bundle = rewritten(small, lambda name, old, new=change: new if name == member else old)
        assert "is damaged" in cli("reproduce", bundle, status=2).err, change


def test_a_bundle_of_the_next_format_asks_for_an_upgrade(cli, small):
    with zipfile.ZipFile(small) as bundle:
        manifest = json.loads(bundle.read("manifest.json"))
    newer = json.dumps(manifest | {"format": manifest["format"] + 1})
    changed = rewritten(small, lambda name, old: newer if name == "manifest.json" else old)
    assert "exported by a newer whichk" in cli("reproduce", changed, status=2).err


def test_data_from_python_are_named_as_beyond_reproducing(cli):
    whichk.select_k(blobs(30)[0], 2, criteria="silhouette", db="whichk.db", study="s")
    assert "was given in Python" in cli("export", "s").err
    assert "from Python" in cli("reproduce", "study.zip", status=1).out


def test_an_export_warns_of_a_file_that_has_changed(cli):
    customers().to_csv("c.csv", index=False)
    cli("run", "c.csv", "k=2", "criteria=[]", "recommend=false")
    customers(seed=1).to_csv("c.csv", index=False)
    assert "c has changed since run 1" in cli("export", "default").err
