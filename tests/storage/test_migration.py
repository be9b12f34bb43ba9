"""What a release stored opens whole, on both databases."""

import json
import os
import shutil
import sqlite3
import uuid

import pytest
import sqlalchemy as sa
from databases import RELEASED, execute, restore

import whichk
from whichk.storage.schema import REVISION

NAMES = sorted(each.stem for each in RELEASED.glob("*.db"))
JSON = ("--format", "json")
QUICK = ("recommend=false", "criteria=silhouette", "k.max=4")


def contents(target):
    """What changes with any row or object of the database."""
    if "://" not in target:
        with open(target, "rb") as file:
            return file.read()
    objects = "SELECT relname, relowner, relacl::text, relnatts FROM pg_class WHERE oid > 16383"
    tables = execute(target, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    rows = {name: execute(target, f"SELECT t::text FROM {name} t ORDER BY 1") for (name,) in tables}
    return sorted(execute(target, objects), key=str), rows


@pytest.mark.parametrize("name", NAMES)
def test_a_released_database_shows_what_it_showed(cli, db, name, caplog):
    """Each was stored by that release, beside what `whichk` then printed for it."""

    def read_it_all(is_upgraded):
        for line, expected in json.loads((RELEASED / f"{name}.json").read_text()):
            found = [{key: row[key] for key in expected[0]} for row in cli(*line, *JSON).records]
            if is_upgraded and name == "history_0002" and "v_picks" in line[1]:
                # 0.2.0 showed the second run's recommendation as the first's. Each has its own.
                own = [row for row in found if row["criterion"] == "recommended"][:2]
                assert [(row["run_id"], row["k_max"]) for row in own] == [(1, 6), (2, 4)]
                first = {name: own[0][name] for name in ("run_id", "true_k", "accepted_k", "hit")}
                found = [row for row in found if row not in own] + [own[1] | first]
            assert sorted(found, key=str) == sorted(expected, key=str) or found == expected, line

    restore(name, db)
    shutil.copy(RELEASED / "history_0001.csv", "new.csv")
    before = contents(db)
    read_it_all(is_upgraded=False)
    [study] = whichk.Results(db).studies()["study"]
    cli("report", "--study", study, "-o", "report.html")
    cli("profile", "--run", 1, "--k", 2)
    cli("sql", "SELECT * FROM v_pick_history")
    cli("merge", db, "--db", "merged.db")
    assert contents(db) == before and "Upgraded" not in caplog.text
    if name[-4:] != REVISION:
        cli("upgrade")
        assert f"from format {name[-4:]} to {REVISION}" in caplog.text
        read_it_all(is_upgraded=True)
    assert "already" in cli("upgrade").err
    cli("run", f"study={study}", *QUICK)


def test_the_latest_released_databases_fill_every_table():
    """Or a later migration could empty one unnoticed."""
    latest = [name for name in NAMES if name[-4:] == NAMES[-1][-4:]]
    for name in latest:
        restore(name, f"{name}.db")
    for (table,) in execute(
        f"{latest[0]}.db", "SELECT name FROM sqlite_master WHERE type = 'table'"
    ):
        assert any(execute(f"{name}.db", f"SELECT * FROM {table}") for name in latest), table


def test_a_reader_sees_what_is_written_after_it_opened(cli, db, caplog):
    restore("format_0001", db)
    results = whichk.Results(db)
    assert len(results.runs()) == 2
    cli("run", *QUICK)
    assert len(results.runs()) == 3 and "Upgraded" in caplog.text


def test_versions_are_recovered_and_a_run_keeps_all_its_criteria(cli, db):
    restore("history_0001", db)
    results = whichk.Results(db)
    versions = results.picks(run=1).set_index("criterion")["measure_version"].dropna()
    assert versions.to_dict() == {"dunn": "1", "jump": "1", "near_three": "3", "silhouette": "1"}
    assert len(results.pick_history(run=1)) == len(results.picks(run=1))
    listed = [each for batch in results.spec(1)["grid"]["criteria"] for each in batch]
    assert {each if each == "majority" else each["name"] for each in listed} == {
        *versions.index,
        "majority",
    }


def test_a_deleted_runs_number_stays_unused(cli):
    restore("history_0001", "whichk.db")
    with sqlite3.connect("whichk.db") as old:
        [(last,)] = old.execute("SELECT seq FROM sqlite_sequence")
        old.execute("CREATE VIEW mine AS SELECT k FROM v_picks")
    assert cli("run", *QUICK, *JSON).records[0]["run_id"] == last + 1
    assert cli("sql", "SELECT * FROM mine", *JSON).records


def test_an_old_file_that_may_not_change_is_read_all_the_same(cli, folder):
    for name in ("locked.db", "source.db"):
        restore("format_0001", name)
    before = (folder / "source.db").read_bytes()
    os.chmod("locked.db", 0o444)
    cli("merge", "source.db")
    assert cli("picks", "--db", "locked.db", *JSON).records == cli("picks", *JSON).records
    assert "read-only" in cli("tag", "released", "new", "--db", "locked.db", status=2).err
    assert (folder / "locked.db").read_bytes() == (folder / "source.db").read_bytes() == before


ADDITIONS = (
    "CREATE TABLE notes (run INTEGER REFERENCES runs(id) ON DELETE CASCADE, note TEXT)",
    "INSERT INTO notes VALUES (1, 'kept'), (2, 'too')",
    "CREATE TABLE projects (id INTEGER PRIMARY KEY)",
    "INSERT INTO projects VALUES (7)",
    """ALTER TABLE runs ADD COLUMN "my rating" TEXT NOT NULL DEFAULT '50%'""",
    "ALTER TABLE runs ADD COLUMN project INTEGER REFERENCES projects (id)",
    """UPDATE runs SET "my rating" = 'good', project = 7 WHERE id = 2""",
    "ALTER TABLE scores ADD COLUMN doubted INTEGER",
    "UPDATE scores SET doubted = k WHERE curve_id = 1",
    """CREATE INDEX by_rating ON runs ("my rating")""",
    """CREATE VIEW mine AS SELECT id, dataset, "my rating" FROM runs WHERE dataset LIKE 'p%'""",
    "CREATE VIEW of_mine AS SELECT id FROM mine",
    "CREATE VIEW picked AS SELECT k FROM v_picks",
    "CREATE TABLE log (run INTEGER)",
)
SQLITE_TRIGGER = "CREATE TRIGGER logged AFTER INSERT ON runs BEGIN {} END"
POSTGRES_TRIGGER = """CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN {} RETURN NULL; END';
    CREATE TRIGGER logged AFTER INSERT ON runs FOR EACH ROW EXECUTE FUNCTION log()"""


@pytest.mark.parametrize("name", ["history_0001", "history_0002"])
def test_users_own_objects_outlive_the_upgrade(cli, db, name):
    restore(name, db)
    trigger = POSTGRES_TRIGGER if "://" in db else SQLITE_TRIGGER
    execute(db, *ADDITIONS, trigger.format("INSERT INTO log VALUES (NEW.id);"))
    queries = [f"SELECT * FROM {each} ORDER BY 1" for each in ("notes", "mine", "of_mine", "log")]
    queries += ["SELECT id, project FROM runs ORDER BY 1", "SELECT sum(doubted) FROM scores"]
    before = [execute(db, query) for query in queries]
    assert len(cli("sql", "SELECT * FROM notes", *JSON).records) == 2
    cli("upgrade")
    assert [execute(db, query) for query in queries] == before
    [new] = {row["run_id"] for row in cli("run", *QUICK, *JSON).records}
    assert execute(db, "SELECT * FROM log") == [(new,)] and execute(db, "SELECT * FROM picked")
    assert execute(db, f'SELECT "my rating" FROM runs WHERE id = {new}') == [("50%",)]
    assert "foreign key" in cli("sql", "DELETE FROM projects", "--write", status=2).err.lower()
    blanking = 'UPDATE runs SET "my rating" = NULL'
    assert "null" in cli("sql", blanking, "--write", status=2).err.lower()
    cli("delete", "past", "--yes")
    assert execute(db, "SELECT * FROM notes", "DROP INDEX by_rating", "SELECT * FROM notes") == []


@pytest.mark.parametrize(
    ("only", "named", "addition"),
    [
        ("", "view slow", "CREATE VIEW slow AS SELECT id FROM runs WHERE seconds > 1"),
        ("", "by_status", "CREATE INDEX by_status ON runs (status)"),
        ("", "picks.liked", "ALTER TABLE picks ADD COLUMN liked INTEGER DEFAULT 1"),
        ("", "clusters", "CREATE TABLE clusters (mine TEXT)"),
        ("", "doubts", "CREATE TABLE doubts (a INT, b INT, FOREIGN KEY (a, b) REFERENCES scores)"),
        ("sqlite", "stars", "ALTER TABLE runs ADD COLUMN stars INTEGER CHECK (stars < 6)"),
        ("sqlite", "trigger logged", SQLITE_TRIGGER.format("SELECT NEW.status;")),
        ("sqlite", "ended", "CREATE TRIGGER ended UPDATE OF status ON runs BEGIN SELECT 1; END"),
        ("postgres", "policy own", "CREATE POLICY own ON runs USING (id > 1)"),
        ("postgres", "view frozen", "CREATE MATERIALIZED VIEW frozen AS SELECT id FROM runs"),
    ],
)
def test_what_cannot_be_kept_is_named_and_nothing_changes(cli, request, only, named, addition):
    targets = {"sqlite": "old.db", "postgres": request.getfixturevalue("postgres_url")}
    for db in [targets[only]] if only else targets.values():
        restore("format_0001", db)
        execute(db, addition)
        before = contents(db)
        refusal = cli("tag", "released", "new", "--db", db, status=2).err
        assert named in refusal and "nothing was changed" in refusal
        assert cli("picks", "--db", db, *JSON).records and contents(db) == before


@pytest.mark.parametrize("name", ["history_0001", "history_0002"])
def test_owners_and_grants_outlive_an_upgrade_by_a_superuser(cli, postgres_url, name):
    owner, reader, writer, clerk = (f"role_{uuid.uuid4().hex}" for _ in range(4))
    execute(postgres_url, *(f"CREATE ROLE {each} LOGIN" for each in (owner, reader, writer, clerk)))
    execute(postgres_url, f"GRANT CREATE ON SCHEMA public TO {owner}")

    def url(role):
        return postgres_url.replace("test@", f"{role}@")

    restore(name, url(owner))
    execute(
        url(owner),
        f"GRANT SELECT ON v_runs, v_partitions, v_scores, v_picks, v_axioms TO {reader}",
        f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {writer}",
        f"GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO {writer}",
        f"GRANT SELECT (id, dataset) ON runs TO {clerk} WITH GRANT OPTION",
        f"GRANT SELECT ON curves TO {clerk}",
        "ALTER VIEW v_picks SET (security_barrier = true)",
        "COMMENT ON COLUMN runs.dataset IS 'our names'",
    )
    cli("picks", "--db", url(reader if name == "history_0002" else writer))
    assert f"only its owner, {owner}" in cli("upgrade", "--db", url(writer), status=2).err
    cli("upgrade", "--db", postgres_url)
    owners = "SELECT DISTINCT relowner::regrole::text FROM pg_class WHERE oid > 16383"
    assert execute(postgres_url, owners) == [(owner,)]
    kept = "SELECT reloptions, col_description('runs'::regclass, 5) FROM pg_class"
    assert execute(postgres_url, f"{kept} WHERE relname = 'v_picks'") == [
        (["security_barrier=true"], "our names")
    ]
    cli("picks", "--db", url(reader))
    for role in (owner, writer):
        cli("run", f"study={role}", "criteria=silhouette", "--db", url(role))
    assert execute(url(clerk), "SELECT id, dataset FROM runs")
    may_pass_on = "SELECT has_column_privilege('runs', 'id', 'SELECT WITH GRANT OPTION')"
    assert execute(url(clerk), may_pass_on) == [(True,)]
    for hidden in ("key FROM runs", "* FROM partitions", "* FROM levels"):
        with pytest.raises(sa.exc.ProgrammingError, match="permission denied"):
            execute(url(clerk), f"SELECT {hidden}")
