"""Fixtures: a working folder, the command, and a new database of each kind."""

import json
import os
import subprocess
import sys
import uuid
from dataclasses import dataclass

import hypothesis
import pytest

from postgres import Postgres
from whichk.cli import main, tune_process

hypothesis.settings.register_profile("quick", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("quick")
tune_process()


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Every test works in an empty folder, away from the user's database."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("WHICHK_DB", raising=False)
    return tmp_path


@pytest.fixture
def cli(capsys):
    """Runs the command's entry point in this process, and checks its exit status."""

    def run(*arguments, status=0):
        capsys.readouterr()
        outcome = Outcome(main([str(each) for each in arguments]), *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run


@pytest.fixture
def command():
    """Runs the command as a process of its own."""

    def run(*arguments, status=0, **options):
        line = [sys.executable, "-m", "whichk", *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, timeout=280, **options)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return Outcome(done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture
def register(monkeypatch):
    """Registers a measure for one test."""
    from whichk.measures import registry

    monkeypatch.setattr(registry, "_MEASURES", registry.measures())
    return registry.register_measure


@pytest.fixture(scope="session")
def postgres_server():
    if not Postgres.programs():
        assert not os.environ.get("CI"), "Postgres must be installed for continuous integration"
        pytest.skip("Postgres is not installed")
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    name = f"test_{uuid.uuid4().hex}"
    postgres_server.execute(f"CREATE DATABASE {name}")
    yield postgres_server.url(name)
    postgres_server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, folder, monkeypatch):
    """An empty database of each kind, which is also the command's default."""
    sqlite = request.param == "sqlite"
    target = str(folder / "results.db") if sqlite else request.getfixturevalue("postgres_url")
    monkeypatch.setenv("WHICHK_DB", target)
    return target
