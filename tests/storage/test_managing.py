"""Tagging, deleting and merging studies."""

import io
import shutil
from datetime import datetime
from pathlib import Path

import pytest
from made_up import store
from sqlalchemy import select, update

from whichk import InputError, Results
from whichk.storage import merging
from whichk.storage import schema as s
from whichk.storage.database import Database
from whichk.storage.writing import store_axioms

VERDICT = {"measure": "a", "options": "{}", "axiom": "scale", "verdict": "holds"}


def fill(db):
    """Two studies that share a run, with one of everything that can be stored."""
    store(db, "keep", "shared", {"a": 3}, [3], tags=["paper"], recommended=3)
    store(db, "keep", "shared", {"a": 2}, [3], clusterer="ward", recommended=3)
    store(db, "keep", "shared", {"a": None}, [3], options={"power": 2})
    store(db, "keep", "broken", {}, status="failed")
    store(db, "drop", "shared", {"a": 3, "b": 4}, [3], tags=["draft"])
    store(db, "drop", "confidential", {"a": 2}, agreement={1: 0.0, 2: 0.5}, recommended=2)
    store_axioms(db, [VERDICT, VERDICT | {"dataset_version": "confidential"}])


def content(db):
    """Every stored row, with each reference replaced by the row that it points to."""
    described, tables = {}, {}
    with Database(db).reading() as connection:
        for table in s.metadata.sorted_tables:
            parents = {key.parent.name: key.column.table for key in table.foreign_keys}
            tables[table.name] = []
            for stored in connection.execute(select(table)).mappings():
                row = {
                    n: described.get((parents.get(n), v)) if n in parents else v
                    for n, v in stored.items()
                }
                row.pop("id", None)
                described[table, stored.get("id")] = text = str(row)
                tables[table.name].append(text)
    return {name: sorted(rows) for name, rows in tables.items()}


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_tags(db, cli):
    fill(db)
    assert cli("tag", "keep", "2026", "paper", "it's").out == "2026\nit's\npaper\n"
    assert cli("tag", "keep", "paper", "--remove").out == cli("tag", "keep").out == "2026\nit's\n"
    assert Results(db).tag("drop") == ["draft"]
    assert "Did you mean keep" in cli("tag", "kep", "x", status=2).err
    assert "Unknown tag" in cli("tag", "keep", "paper", "--remove", status=2).err
    assert "blank" in cli("tag", "keep", " ", status=2).err


def test_deleting_needs_a_yes(db, cli, monkeypatch):
    fill(db)
    before = content(db)
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert "--yes" in cli("delete", "drop", status=2).err
    for answer in ("n\n", "\n", ""):
        monkeypatch.setattr("sys.stdin", Terminal(answer))
        assert "Delete drop (2 runs by " in cli("delete", "drop", status=1).err
    cli("delete", "drop", "misspelt", "--yes", status=2)
    cli("delete", "--yes", status=2)
    assert content(db) == before
    monkeypatch.setattr("sys.stdin", Terminal("y\n"))
    cli("delete", "drop")
    assert list(Results(db).studies().study) == ["keep"]


def test_deleting_keeps_shared_work_and_nothing_else(db):
    fill(db)
    results = Results(db)
    before = results.picks("keep"), results.scores("keep")
    assert results.delete("drop") == {"studies": 1, "runs": 2, "sweeps": 1, "datasets": 1}
    assert results.picks().equals(before[0]) and results.scores().equals(before[1])
    assert "confidential" not in str(content(db)) and "'measure': 'b'" not in str(content(db))
    results.delete("keep")
    assert [name for name, rows in content(db).items() if rows] == ["axioms"]


def test_deleted_data_is_gone_from_the_file(folder):
    fill("results.db")
    assert b"confidential" * 3 in Path("results.db").read_bytes()
    Results("results.db").delete("drop")
    assert b"confidential" not in Path("results.db").read_bytes()
    assert [file.name for file in folder.iterdir()] == ["results.db"]


@pytest.fixture(params=["from sqlite", "from postgres"])
def source(request):
    if request.param == "from sqlite":
        yield "source.db"
        return
    server = request.getfixturevalue("postgres_server")
    server.execute("CREATE DATABASE merge_source")
    yield server.url("merge_source")
    server.execute("DROP DATABASE merge_source WITH (FORCE)")


def test_merging_loses_nothing_and_twice_adds_nothing(source, db, cli):
    fill(source)
    original = content(source)
    store(db, "own", "own", {"a": 1}, recommended=1)  # so that the ids differ
    own = content(db)
    assert "2 studies, 5 runs" in cli("merge", source).err
    merged = content(db)
    assert merged == {name: sorted(rows + own[name]) for name, rows in original.items()}
    assert not any(Results(db).merge(source).values())
    assert content(db) == merged and content(source) == original
    store(db, "later", "later", {"a": 1})  # new ids do not collide


def test_merging_one_study_leaves_the_others_data_behind(db):
    fill("source.db")
    untouched = Path("source.db").read_bytes()
    results = Results(db, create=True)
    assert results.merge("source.db", study="keep")["runs"] == 3
    assert "confidential" not in str(content(db))
    assert list(results.picks().k.fillna(0)) == list(Results("source.db").picks("keep").k.fillna(0))
    assert Path("source.db").read_bytes() == untouched


@pytest.mark.parametrize("range_dependent", [False, True])
@pytest.mark.parametrize("wider_first", [False, True])
def test_a_run_on_both_sides_keeps_its_widest_picks(db, wider_first, range_dependent):
    wide, narrow = (db, "other.db") if wider_first else ("other.db", db)
    kind = {"range_dependent": range_dependent}
    store(wide, "s", "p", {"a": 7, "b": 2}, k_max=8, recommended=4, **kind)
    store(narrow, "s", "p", {"a": 1}, clusterer="ward", recommended=3)
    store(narrow, "s", "p", {"a": 5, "c": 3}, recommended=3, **kind)
    store(wide, "s", "q", {}, status="failed")
    store(narrow, "s", "q", {"a": 2})
    results = Results(db)
    results.merge("other.db")
    merged = content(db)
    picks = results.picks(dataset="p", clusterer="kmeans")
    assert list(zip(picks.criterion, picks.k)) == [("a", 7), ("b", 2), ("c", 3)]
    assert list(results.scores(dataset="p", clusterer="kmeans", measure="a").k) == [*range(1, 9)]
    assert list(results.runs().status) == ["done"] * 3
    [answer] = results.picks(criterion="recommended").itertuples()
    assert answer.sizes.count(",") + 1 == answer.k
    results.merge("other.db")
    assert content(db) == merged


def test_both_results_of_unversioned_code_are_kept():
    store("a.db", "s", "p", {"a": 2}, sweep_key="first")
    store("b.db", "s", "p", {"a": 3}, sweep_key="second")
    for target, source in (("a.db", "b.db"), ("b.db", "a.db"), ("a.db", "b.db")):
        Results(target).merge(source)
        assert sorted(Results(target).pick_history().k) == [2, 3]


def test_a_merge_that_fails_changes_nothing(db, cli, monkeypatch):
    fill("source.db")
    store(db, "own", "own", {"a": 1})
    before = content(db)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(merging, "forget_unwanted_ids", interrupt)
    cli("merge", "source.db", status=130)
    assert content(db) == before


def test_mistaken_merges(cli):
    assert "no database" in cli("merge", "absent.db", status=2).err
    fill("source.db")
    assert "Unknown study" in cli("merge", "source.db", "--study", "x", status=2).err
    assert not Path("whichk.db").exists()
    Path("link.db").symlink_to("source.db")
    with pytest.raises(InputError, match="into itself"):
        Results("link.db").merge("source.db")
    shutil.copy("source.db", "locked.db")
    Path("locked.db").chmod(0o444)
    cli("merge", "locked.db")
    assert content("whichk.db") == content("source.db")
    assert "read-only" in cli("merge", "source.db", "--db", "locked.db", status=2).err


@pytest.mark.parametrize("years", [(2001, 2002), (2002, 2001)])
def test_a_run_on_both_sides_keeps_its_earlier_start(years):
    for name, year in zip(("ours.db", "theirs.db"), years):
        store(name, "study", "shared", {"a": 3}, [3])
        with Database(name).writing() as connection:
            connection.execute(update(s.runs).values(started_at=datetime(year, 1, 1)))
    merging.merge("ours.db", "theirs.db")
    assert Results("ours.db").runs()["started_at"].tolist() == [datetime(2001, 1, 1)]
