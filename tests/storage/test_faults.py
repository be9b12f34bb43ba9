"""Real processes that collide, die or run out of disk, on both databases."""

import os
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from functools import partial

import pytest

import whichk

PATIENCE = 240  # seconds, after which a process counts as stuck
JSON = ("--format", "json")
WHICHK = [sys.executable, "-m", "whichk"]

# A measure that can fail, or wait at one seed, so that a test can act at a known moment.
PLUGIN = """
import os, pathlib, time, whichk, whichk.storage.database as database

database.OUTAGE_SECONDS = float(os.environ.get("OUTAGE_SECONDS", database.OUTAGE_SECONDS))

@whichk.register_measure(version=1, presets=[])
def gate(p):
    seed = p.sweep.seed
    with open("calls", "a") as calls:
        print(seed, file=calls)
    if str(seed) in os.environ.get("FAIL_AT", "").split():
        raise RuntimeError("out of luck")
    if str(seed) == os.environ.get("WAIT_AT"):
        pathlib.Path("waiting").touch()
        while not os.path.exists("go"):
            time.sleep(0.02)
    elif "WAIT_AT" in os.environ and p.k == 2:
        time.sleep(0.3)
    return p.within
"""
SETTINGS = ["plugins=[gate_plugin.py]", "criteria=[silhouette,gate]", "k.max=4", "recommend=false"]
STUDY = ["run", "-m", "seed=range(6)", *SETTINGS]


@pytest.fixture(autouse=True)
def plugin(folder):
    (folder / "gate_plugin.py").write_text(PLUGIN)


def start(arguments, **environment):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell makes its background jobs ignore Ctrl-C, and they pass that on.
    restore = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(
        WHICHK + arguments, env=os.environ | environment, preexec_fn=restore, **pipes
    )


def wait_for_gate(process):
    deadline = time.monotonic() + PATIENCE
    while not os.path.exists("waiting"):
        assert time.monotonic() < deadline
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)


def contents(cli, *more):
    rows = cli("scores", *more, *JSON).records + cli("picks", *more, *JSON).records
    return [{key: value for key, value in row.items() if key != "partition_id"} for row in rows]


def finished_seeds(db):
    """The seeds of the finished runs, which must be all that any view shows."""
    results = whichk.Results(db)
    runs = results.runs()
    done = set(runs[runs["status"] == "done"]["seed"])
    assert set(runs["status"]) <= {"done", "unfinished", "failed"}
    assert set(results.scores()["seed"]) == set(results.picks()["seed"]) == done
    return done


def assert_a_rerun_does_the_rest(cli, db, folder):
    done = finished_seeds(db)
    assert 0 < len(done) < 6
    os.remove("calls")
    cli(*STUDY)
    assert done.isdisjoint(map(int, (folder / "calls").read_text().split()))
    cli(*STUDY, "--db", "undisturbed.db")
    assert contents(cli) == contents(cli, "--db", "undisturbed.db")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["killed", "ctrl-c"])
def test_stopped_halfway(cli, db, folder, how):
    process = start(STUDY, WAIT_AT="4")
    wait_for_gate(process)
    process.send_signal(how)
    assert "Traceback" not in process.communicate(timeout=PATIENCE)[1] and process.returncode
    assert_a_rerun_does_the_rest(cli, db, folder)


def test_postgres_goes_down_halfway(cli, postgres_server, postgres_url, folder, monkeypatch):
    monkeypatch.setenv("WHICHK_DB", postgres_url)
    process = start(STUDY, WAIT_AT="4", OUTAGE_SECONDS="1")
    wait_for_gate(process)
    postgres_server.stop()
    (folder / "go").touch()
    try:
        said = process.communicate(timeout=PATIENCE)[1]
    finally:
        postgres_server.start()
    assert process.returncode == 1 and "run it again" in said and "Traceback" not in said
    assert_a_rerun_does_the_rest(cli, postgres_url, folder)


def test_postgres_restarts_between_two_writes(postgres_server, postgres_url, folder):
    process = start([*STUDY, "--db", postgres_url], WAIT_AT="1")
    wait_for_gate(process)
    postgres_server.stop()
    postgres_server.start()
    (folder / "go").touch()
    process.communicate(timeout=PATIENCE)
    assert process.returncode == 0 and len(finished_seeds(postgres_url)) == 6


def test_a_study_deleted_halfway_stays_deleted(cli, db, folder):
    process = start(STUDY, WAIT_AT="2")
    wait_for_gate(process)
    cli("delete", "default", "--yes")
    (folder / "go").touch()
    said = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 1 and "was deleted while it ran" in said
    for table in ("studies", "sweeps", "datasets"):
        assert not cli("sql", f"SELECT id FROM {table}", *JSON).records


def test_a_wait_for_a_lock_is_announced_and_can_be_interrupted(cli):
    cli("run", *SETTINGS)
    with closing(sqlite3.connect("whichk.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        process = start(["picks"])
        assert "another program has locked" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130


def test_the_disk_fills_halfway(cli, folder):
    process = start(STUDY, WAIT_AT="4")
    wait_for_gate(process)
    size = os.path.getsize("whichk.db")
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, size))
    (folder / "go").touch()
    said = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 1 and "Cannot use the database" in said and "Traceback" not in said
    assert cli("sql", "PRAGMA integrity_check", *JSON).records == [{"integrity_check": "ok"}]
    assert_a_rerun_does_the_rest(cli, "whichk.db", folder)


def test_two_of_ten_jobs_raise(cli, command, db, folder):
    study = ["run", "-m", "seed=range(10)", *SETTINGS]
    said = command(*study, env=os.environ | {"FAIL_AT": "3 7"}, status=1).err
    assert said.count("RuntimeError: out of luck") == 2 and len(finished_seeds(db)) == 8
    failed = cli("sql", "SELECT seed, error FROM v_runs WHERE status = 'failed' ORDER BY 1", *JSON)
    assert failed.records == [
        {"seed": s, "error": "RuntimeError: out of luck (in gate)"} for s in (3, 7)
    ]
    assert "2 runs computed, 8 runs already stored" in command(*study).err
    assert whichk.Results(db).runs()["error"].isna().all()


# Forked after the imports, which would take far longer than the race, and spread it out.
RACE = """
import multiprocessing, sys, alembic.command, numba, whichk.cli.running.local
from whichk.cli import main

numba.njit(lambda: 0)()  # loads the compiler once for all the writers

def write(seed):
    barrier.wait()
    sys.exit(main(["run", f"seed={seed}", *sys.argv[1:]]))

forking = multiprocessing.get_context("fork")
barrier = forking.Barrier(16)
writers = [forking.Process(target=write, args=[number % 8]) for number in range(16)]
for writer in writers:
    writer.start()
for writer in writers:
    writer.join()
assert [writer.exitcode for writer in writers] == [0] * 16
"""


def test_sixteen_processes_open_one_new_database(cli, db):
    """Each spec is given to two of them, and all wait for each other before they begin."""
    cli("run", "-m", "seed=range(8)", *SETTINGS, "--db", "alone.db")
    line = [sys.executable, "-c", RACE, *SETTINGS]
    race = subprocess.run(line, capture_output=True, text=True, timeout=PATIENCE)
    assert race.returncode == 0, race.stderr

    def values(*more):
        return sorted(str({**row, "run_id": 0}) for row in contents(cli, *more))

    assert values() == values("--db", "alone.db")
