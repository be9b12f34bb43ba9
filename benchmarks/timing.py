"""What the benchmarks share: data, clocks, R, and the rows that they report."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.datasets import make_blobs

WHICHK = [str(Path(sys.executable).with_name("whichk"))]
KINDS = ("blobs", "noise")


@dataclass
class Row:
    work: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    check: str = ""  # how the results compare

    def __str__(self):
        theirs = ratio = ""
        if self.theirs is not None:
            times = self.theirs / self.ours
            theirs, ratio = (
                f"{self.theirs:.3g} s",
                f"{times:.0f}" if times >= 10 else f"{times:.2g}",
            )
        return (
            f"| {self.work} | {self.ours:.3g} s | {self.peer} | {theirs} | {ratio} | {self.check} |"
        )


HEADER = "| Work | whichk | Peer | Its time | Ratio | Results |\n|---|--:|---|--:|--:|---|"


def data(kind, n, m, k=8, seed=0):
    if kind == "noise":
        return np.random.default_rng(seed).random((n, m))
    return make_blobs(n, m, centers=k, random_state=seed)[0]


def timed(function, budget=3.0, most=7):
    """The least time of up to `most` calls, made until `budget` seconds are spent, and the result.

    The first call, which may compile or start workers, therefore counts only if it is the only one.
    """
    times = []
    while len(times) < most and sum(times[1:]) < budget and not (times and times[0] > 5 * budget):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def inertia(X, labels):
    return sum(
        ((X[labels == c] - X[labels == c].mean(axis=0)) ** 2).sum() for c in np.unique(labels)
    )


# A child's peak memory starts from its parent's, so a small process stands in between.
WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def process(line, folder=None, **environment):
    """The time and the peak memory, in gigabytes, of a command in a new or the given folder."""
    # Both sides get cached bytecode, as after any ordinary install.
    inherited = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryDirectory() as new:
        place = {"cwd": folder or new, "env": inherited | environment}
        done = subprocess.run([sys.executable, "-c", WATCHER, *line], capture_output=True, **place)
    assert done.returncode == 0, done.stderr.decode()
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def best_process(line, folder=None, repeats=5):
    return min(process(line, folder)[0] for _ in range(repeats))


def in_r(package, X, expression):
    """The seconds that R takes over `expression` of X, and its numbers; None if it is absent."""
    if not shutil.which("Rscript"):
        return None, None
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder) / "X.txt", X)
        script = f"""
            if (!require({package}, quietly = TRUE)) quit()
            X <- as.matrix(read.table("X.txt")); set.seed(0); pdf(NULL)
            seconds <- system.time(capture.output(result <- {expression}))[["elapsed"]]
            cat(seconds, result)
        """
        done = subprocess.run(
            ["Rscript", "-e", script], cwd=folder, capture_output=True, check=True
        )
    numbers = [float(word) for word in done.stdout.split()]
    return (numbers[0], np.array(numbers[1:])) if numbers else (None, None)


def r_row(work, ours, package, seconds, check):
    if seconds is None:
        return Row(work, ours, f"{package} is absent")
    return Row(work, ours, package, seconds, check())
