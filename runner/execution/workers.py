"""Setting up a worker process, which must end when the process that it works for has gone."""

import gc
import os
import threading
import time
from contextlib import suppress
from functools import cache

import psutil

_CHECK_SECONDS = 0.2


def start_worker(parent: int) -> None:
    exit_with(parent)
    gc.set_threshold(100_000)  # as the command does; most objects are imports or results


@cache  # one watcher is enough
def exit_with(parent: int) -> None:
    """Start a watchdog that ends this process after `parent`, which may be killed unawares."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_CHECK_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
