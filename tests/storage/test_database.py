"""Opening databases, their schema, and read-only SQL."""

import math
import os
import pickle
import sqlite3
import uuid

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from databases import execute
from sqlalchemy import inspect

import whichk
from support import blobs
from whichk.common.base import Score
from whichk.storage import schema, views
from whichk.storage.database import Database
from whichk.storage.records import CurveRecord

QUICK = ("recommend=false", "criteria=silhouette", "k.max=4")
JSON = ("--format", "json")


def test_the_migrations_make_the_schema_that_the_code_expects(db):
    with Database(db, create=True).reading() as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": schema.VERSION_TABLE}
        )
        assert compare_metadata(context, schema.metadata) == []
        for name in inspect(connection).get_view_names():
            made = [column["name"] for column in inspect(connection).get_columns(name)]
            assert made == getattr(views, name).c.keys()
    assert max(path.name[:4] for path in schema.MIGRATIONS.glob("versions/*.py")) == schema.REVISION


def test_infinite_and_missing_values_give_the_same_picks_everywhere(db):
    values = {2: math.nan, 3: -math.inf, 4: 1.0, 5: math.inf, 6: math.inf, 7: None}
    whichk.register_measure(lambda p: values[p.k], name="extreme", version=1, presets=[])
    whichk.select_k(blobs()[0], range(2, 8), criteria="extreme", db=db, seed=2**40)
    results = whichk.Results(db)
    assert results.picks()[["k", "seed"]].values.tolist() == [[5, 2**40]]
    assert results.picks(rules={"extreme": "min"})["k"].tolist() == [3]
    ranked = results.sql("SELECT k FROM v_scores WHERE value IS NOT NULL ORDER BY value DESC, k")
    assert ranked["k"].tolist() == [5, 6, 4, 3]
    assert results.scores().dropna(subset="reason")["k"].tolist() == [2, 7]


def test_sql_only_reads_unless_told(cli, db):
    cli("run", *QUICK)
    query = "SELECT count(*) AS n FROM v_picks WHERE criterion LIKE 's%' AND study <> ':x'"
    for statement in (
        "DELETE FROM picks",
        "DROP VIEW v_picks",
        "COMMIT; DELETE FROM picks",
        "WITH gone AS (DELETE FROM picks RETURNING k) SELECT * FROM gone",
        "VACUUM INTO 'copy.db'",
        "SELEC 1",
    ):
        assert "not run" in cli("sql", statement, status=2).err, statement
        assert cli("sql", query, *JSON).records == [{"n": 1}], statement
        assert not os.path.exists("copy.db")
    assert cli("sql", "DELETE FROM picks", "--write", *JSON).records == [{"rows_changed": 1}]
    assert cli("sql", query, *JSON).records == [{"n": 0}]


def test_a_study_is_named_by_any_text_and_a_misspelt_one_is_refused(cli, db):
    name = "it's 100%; DROP TABLE runs --"
    cli("run", f"study={name}", *QUICK)
    assert cli("picks", "--study", name, *JSON).records[0]["study"] == name
    assert name in cli("picks", "--study", name[:-1], status=2).err


def test_a_newer_database_is_left_untouched(cli, db):
    cli("run", *QUICK)
    cli("sql", "UPDATE whichk_version SET version_num = '9999'", "--write")
    for arguments in (("run", *QUICK), ("picks",)):
        assert "newer whichk" in cli(*arguments, status=2).err


def test_files_that_are_not_ours_are_left_untouched(cli, folder):
    (folder / "notes.txt").write_text("not a database at all, but long enough to look like one" * 9)
    with sqlite3.connect("other.db") as other:
        other.execute("CREATE TABLE customers (id)")
    for name in ("notes.txt", "other.db"):
        before = (folder / name).read_bytes()
        for arguments in (("run", *QUICK), ("picks",)):
            assert "not a whichk database" in cli(*arguments, "--db", name, status=2).err
        assert (folder / name).read_bytes() == before


def test_a_read_only_database_can_be_queried_but_not_written(cli, folder):
    cli("run", *QUICK)
    before = (folder / "whichk.db").read_bytes()
    os.chmod("whichk.db", 0o444)
    assert "read-only" in cli("run", *QUICK, "seed=1", status=2).err
    assert cli("picks", *JSON).records and (folder / "whichk.db").read_bytes() == before


@pytest.mark.parametrize(
    "arguments", [["picks"], ["sql", "SELECT 1"], ["list", "runs"], ["compare"], ["report"]]
)
def test_a_mistyped_path_creates_nothing(cli, folder, arguments):
    assert "no database at typo.db" in cli(*arguments, "--db", "typo.db", status=2).err
    assert not os.listdir(folder)


@pytest.mark.parametrize("form", ["user", "query", "unreachable", "malformed"])
def test_a_password_appears_nowhere(cli, folder, postgres_url, form):
    url = {
        "user": postgres_url.replace("test@", "test:s3cret@"),
        "query": f"{postgres_url}?password=s3cret",
        "unreachable": postgres_url.replace("test@", "test:s3cret@") + "_absent",
        "malformed": postgres_url.replace("test@", "test:a@s3cret@"),
    }[form]
    status = 0 if form in ("user", "query") else 2
    outcomes = [cli("run", "-m", "seed=0,1", *QUICK, f"db={url}", status=status)]
    outcomes.append(cli("run", "--cfg", "job", "--db", url))
    outcomes.append(cli("sql", "SELECT * FROM v_runs", "--db", url, status=status))
    assert not any("s3cret" in each.out + each.err for each in outcomes) and not os.listdir(folder)


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "--db", "host=127.0.0.1 password=s3cret"],
        ["--db=postgresql://me:s3cret@127.0.0.1/results", "run"],
        ["picks", "postgresql://me:s3cret@127.0.0.1/results"],
        ["run", "postgresql://me:s3cret@127.0.0.1/results"],
    ],
)
def test_nor_does_a_misplaced_password(command, folder, arguments):
    assert "s3cret" not in command(*arguments, status=2).err and not os.listdir(folder)


def test_many_values_are_stored_under_a_row_security_policy(postgres_url):
    role = f"role_{uuid.uuid4().hex}"
    execute(postgres_url, f"CREATE ROLE {role} LOGIN", f"GRANT CREATE ON SCHEMA public TO {role}")
    url, X = postgres_url.replace("test@", f"{role}@"), blobs(90, 2, 3)[0]
    whichk.select_k(X, criteria=["silhouette"], db=url)
    execute(
        url,
        "ALTER TABLE scores ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
        "CREATE POLICY everything ON scores USING (true)",
    )
    whichk.select_k(X + 1, range(2, 62), criteria=["davies_bouldin"], db=url)
    stored = whichk.Results(url).sql("SELECT k FROM v_scores WHERE measure = 'davies_bouldin'")
    assert sorted(stored["k"]) == list(range(2, 62))


def test_a_curve_travels_between_processes_whole():
    scores = {2: Score(0.5), 3: Score(0.4, 0.01, 200), 4: Score(None, reason="a cluster is empty")}
    curve = CurveRecord("key", "silhouette", {}, "internal", "max", 2, scores)
    assert pickle.loads(pickle.dumps(curve)) == curve
