"""Processes, a real Dask cluster and Hydra's launchers all give the serial run's values."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import psutil
import pytest

JSON = ("--format", "json")
# It notes where it ran, and obeys two files. "meet" holds a worker until a second one has come,
# or a quick one could take all the work. "kill" kills one worker.
PLUGIN = """
import contextlib, os, pathlib, time, whichk

folder = pathlib.Path({folder!r})

@whichk.register_measure(version=1, presets=[])
def spread(p):
    (folder / f"pid-{{os.getpid()}}").touch()
    deadline = time.monotonic() + 240
    while (folder / "meet").exists() and len(list(folder.glob("pid-*"))) < 2:
        if time.monotonic() > deadline:
            os._exit(1)
        time.sleep(0.02)
    if p.sweep.seed == 2:
        with contextlib.suppress(FileNotFoundError):
            (folder / "kill").unlink()
            os.kill(os.getpid(), 9)
    return p.within
"""
SETTINGS = [
    "plugins=[spread_plugin.py]",
    "criteria=[silhouette,gap,spread]",
    "k.max=4",
    "options.gap.references=3",
]


@pytest.fixture(autouse=True)
def plugin(folder):
    (folder / "spread_plugin.py").write_text(PLUGIN.format(folder=str(folder)))


def assert_equals_serial(cli, study):
    cli(*study, "jobs=1", "--db", "serial.db")
    for what in ("scores", "picks"):
        found, serial = (cli(what, *more, *JSON).records for more in ((), ("--db", "serial.db")))
        assert [row | {"partition_id": 0} for row in found] == [
            row | {"partition_id": 0} for row in serial
        ]


def test_local_processes(cli, command, folder):
    study = ["run", "-m", "seed=range(6)", "dataset=iris,wine", "clusterer=kmeans,ward", *SETTINGS]
    (folder / "meet").touch()
    command(*study, "jobs=2", "memory=8")
    assert len(list(folder.glob("pid-*"))) == 2
    assert_equals_serial(cli, study)


@pytest.fixture
def scheduler(folder):
    """A scheduler and two one-thread workers, as processes on loopback."""
    with ExitStack() as stack:

        def start(program, *arguments):
            line = [sys.executable, "-m", f"distributed.cli.dask_{program}", "--host", "127.0.0.1"]
            line += ["--scheduler-file", folder / "scheduler.json", "--no-dashboard"]
            line += ["--dashboard-address", "127.0.0.1:0", *arguments]
            process = stack.enter_context(subprocess.Popen(line, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)

        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder / "dask")
        from distributed import Client

        with Client(scheduler_file=str(folder / "scheduler.json"), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address


def test_dask_with_a_worker_killed_halfway(
    cli, command, folder, scheduler, postgres_url, monkeypatch
):
    monkeypatch.setenv("WHICHK_DB", postgres_url)
    (folder / "kill").touch()
    study = ["run", "-m", "seed=range(4)", "clusterer=kmeans,ward", *SETTINGS]
    command(*study, "executor=dask", f"scheduler={scheduler}")
    assert not os.path.exists("kill") and len(list(folder.glob("pid-*"))) == 2
    assert_equals_serial(cli, study)


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_hydras_launchers(cli, command, folder, postgres_url, monkeypatch, launcher):
    monkeypatch.setenv("WHICHK_DB", url := postgres_url.replace("test@", "test:s3cret@"))
    study = ["run", "-m", "seed=0,1", *SETTINGS]
    shown = command(*study, f"hydra/launcher={launcher}", "--db", url)
    assert shown.out.count("Recommended") == 2
    assert not any(b"s3cret" in file.read_bytes() for file in folder.rglob("*") if file.is_file())
    assert_equals_serial(cli, study)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.mark.parametrize(
    "how",
    [
        ["seed=range(24)", "jobs=2", "memory=8"],
        ["executor=dask", "jobs=1"],
        ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"],  # one worker never gets a job
        ["hydra/launcher=submitit_local"],
    ],
    ids=["processes", "dask", "joblib launcher", "submitit"],
)
def test_no_worker_outlives_a_killed_command(folder, how):
    (folder / "stuck_plugin.py").write_text(
        "import pathlib, time, whichk\n"
        "@whichk.register_measure(version=1, presets=[])\n"
        f"def stuck(p): pathlib.Path({str(folder / 'working')!r}).touch(); time.sleep(600)\n"
    )
    study = ["plugins=[stuck_plugin.py]", "criteria=[stuck]", "k.max=2", "recommend=false"]
    line = [sys.executable, "-m", "whichk", "run", "-m", *study, *how]
    with subprocess.Popen(line, stderr=subprocess.DEVNULL) as parent:
        started = wait_until(lambda: os.path.exists("working") or parent.poll() is not None, 240)
        workers = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
        try:
            assert started and workers
            assert wait_until(lambda: not any(map(is_alive, workers)), 60)
        finally:
            for each in filter(is_alive, workers):
                each.kill()


def test_a_local_cluster_can_be_started_from_any_thread():
    from whichk.runner.execution.executors import on_dask

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: list(on_dask([], None, 1))).result() == []
