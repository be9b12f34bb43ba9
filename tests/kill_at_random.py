"""Kills a study at random moments, and checks that a rerun ends equal to an undisturbed run.

Too slow for every commit:  python tests/kill_at_random.py [KILLS]
Half of the kills are on SQLite and half on Postgres, which must be installed.
"""

import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import whichk
from postgres import Postgres

STUDY = [sys.executable, "-m", "whichk", "run", "-m", "dataset=iris,wine", "clusterer=kmeans,ward"]
STUDY += ["seed=0,1,2", "criteria=[default,clest]"]  # long enough that most kills land in the work
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def contents(db):
    results = whichk.Results(db)
    return results.scores(details=True).drop(columns="partition_id"), results.picks()


def state_after_kill(db):
    """Checks that only whole runs are visible, and says how far the study had got."""
    try:
        results = whichk.Results(db)
    except whichk.InputError as error:
        assert "no database" in str(error) or "holds no" in str(error), error
        return "before the schema"
    if "://" not in db:
        assert results.sql("PRAGMA integrity_check").iloc[0, 0] == "ok"
    runs = results.runs()
    done = set(runs[runs["status"] == "done"]["run_id"])
    assert all(set(table["run_id"]) == done for table in contents(db))
    return "no run done" if not done else "some runs done" if len(done) < 12 else "all runs done"


def main(kills):
    rng, outcomes = random.Random(0), Counter()
    with tempfile.TemporaryDirectory() as folder, Postgres() as server:
        for name in ("warm", "undisturbed"):
            started = time.monotonic()
            subprocess.run([*STUDY, "--db", f"{folder}/{name}.db"], check=True, **QUIET)
        duration, expected = time.monotonic() - started, contents(f"{folder}/undisturbed.db")
        while outcomes.total() < kills:
            name = f"kill_{rng.getrandbits(60)}"
            db = str(Path(folder) / f"{name}.db")
            if outcomes.total() % 2:
                server.execute(f"CREATE DATABASE {name}")
                db = server.url(name)
            process = subprocess.Popen([*STUDY, "--db", db], **QUIET)
            time.sleep(rng.uniform(0.2, 1) * duration)
            process.kill()
            if process.wait():  # otherwise it had finished, and the kill does not count
                outcomes[state_after_kill(db)] += 1
                subprocess.run([*STUDY, "--db", db], check=True, **QUIET)
                assert all(found.equals(wanted) for found, wanted in zip(contents(db), expected))
            if "://" in db:
                server.execute(f"DROP DATABASE {name} WITH (FORCE)")
    print(f"{kills} kills survived: {dict(outcomes)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
