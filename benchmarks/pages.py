"""How long the pages of `whichk ui` take to arrive, from a server in a process of its own."""

import subprocess
import tempfile
import time
from contextlib import contextmanager
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import numpy as np

from large_database import fill
from timing import WHICHK, Row, data

READING_SECONDS = 3  # for which a user looks at the first page


@contextmanager
def served(db):
    """A function from a path to the seconds that its page takes."""
    line = [*WHICHK, "ui", "--no-browser", "--port", "0", "--db", db]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        address = server.stdout.readline().decode().strip()
        client = build_opener(ProxyHandler({}), HTTPCookieProcessor())

        def seconds(path):
            start = time.perf_counter()
            client.open(address.partition("/?")[0] + path).read()
            return time.perf_counter() - start

        try:
            client.open(address).read()
            time.sleep(READING_SECONDS)
            yield seconds
        finally:
            server.terminate()


def listings(postgres=None):
    paths = "/", "/runs", "/runs?sort=dataset&page=90", "/runs?study=study7&where=noise=1"
    with tempfile.TemporaryDirectory() as folder:
        for name, target in {"SQLite": f"{folder}/large.db", "Postgres": postgres}.items():
            if target:
                fill(target, 900_000)
                with served(target) as seconds:
                    for path in paths:
                        yield Row(f"`{path}`, 10,000 runs, {name}", seconds(path))


def partitions():
    """Each is the first look at that partition."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/X.npy", data("blobs", 100_000, 12, k=5))
        subprocess.run([*WHICHK, "run", "X.npy"], cwd=folder, check=True, capture_output=True)
        with served(f"{folder}/whichk.db") as seconds:
            for path in "/runs/1", "/runs/1?k=3", "/runs/1?k=9":
                yield Row(f"`{path}`, 100,000 × 12", seconds(path))
