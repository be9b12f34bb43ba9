"""Running tasks in other processes, on this machine or a Dask cluster."""

import logging
import os
import signal
import threading
import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import Any

from ...common.base import InputError
from .data import WorkerData
from .tasks import Task, perform
from .workers import start_worker

Tasks = Iterable[tuple[Task, WorkerData]]

TASKS_PER_THREAD = 4  # in flight on Dask; the cap keeps a large study from being sent all at once

_latest: dict[str, WorkerData] = {}  # in a worker: the data of its last task, by their identity


def in_processes(tasks: Tasks, jobs: int, chunk_size: int = 1) -> Generator[Task]:
    """Finished tasks, as they finish. joblib shares large arrays through memory maps."""
    from joblib import Parallel, delayed

    # joblib replaces a worker whose memory has grown, and loses no task by it.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    parallel = Parallel(
        jobs,
        return_as="generator_unordered",
        batch_size=chunk_size,
        mmap_mode="c",
        initializer=start_worker,
        initargs=(os.getpid(),),
    )
    yield from parallel(delayed(_perform_here)(task, data) for task, data in tasks)


def _perform_here(task: Task, data: WorkerData) -> Task:
    # A worker's next task is usually on the same data, whose trees and distances it then has.
    if data.content not in _latest:
        _latest.clear()
    return perform(task, _latest.setdefault(data.content, data), 1)


def on_dask(tasks: Tasks, scheduler: str | None, jobs: int) -> Generator[Task]:
    """Finished tasks, as they finish. With no `scheduler`, a cluster is started on this machine."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            "executor=dask needs the extra: pip install '.[dask]' in whichk's folder."
        ) from None
    with ExitStack() as stack:
        with _sigint_ignored():
            address = scheduler or stack.enter_context(_local_cluster(distributed, jobs))
        try:
            client = stack.enter_context(
                distributed.Client(address, timeout=15, set_as_default=False)
            )
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach the Dask scheduler {scheduler}: {error}") from None
        if not client.nthreads():
            logging.getLogger("whichk").warning("The Dask scheduler has no workers yet. Waiting.")
        running, sent = distributed.as_completed(loop=client.loop), {}
        for task, data in tasks:
            if data.content not in sent:
                # Submitted, not scattered: the scheduler can then restore it if its worker dies.
                sent = {data.content: client.submit(_received, data, pure=False)}
            running.add(client.submit(perform, task, sent[data.content], 1, pure=False))
            while running.count() > TASKS_PER_THREAD * max(sum(client.nthreads().values()), 2):
                yield next(running).result()
        for future in running:
            yield future.result()


@contextmanager
def _sigint_ignored() -> Iterator[None]:
    """Processes started here ignore Ctrl-C. We stop them, and they print no tracebacks."""
    if threading.current_thread() is not threading.main_thread():  # which alone may set a handler
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _received(data: WorkerData) -> WorkerData:
    return data


@contextmanager
def _local_cluster(distributed: Any, workers: int) -> Iterator[Any]:
    loopback = "127.0.0.1:0"
    with (
        TemporaryDirectory(prefix="whichk") as folder,  # Dask would leave its own behind
        distributed.LocalCluster(
            host="127.0.0.1",
            n_workers=workers,
            threads_per_worker=1,
            silence_logs=logging.CRITICAL,
            local_directory=folder,
            dashboard_address=None,
            worker_dashboard_address=loopback,
            scheduler_kwargs={
                "dashboard": False,
                "dashboard_address": loopback,
                "local_directory": folder,
            },
        ) as cluster,
    ):
        yield cluster
