"""Compiling side by side, the first time that a machine makes a recommendation.

numba compiles on one thread. While a run compiles k-means, other processes try the later steps on
a few rows, which leaves their machine code in the cache for the run to find.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from numba.core import event

from ...clusterers.kmeans import kmeans
from ...geometry.distances import fill_tiles
from ...geometry.space import make_space
from ...measures.sweep import Method, Sweep, evaluate
from .workers import start_worker


@contextmanager
def compiling_ahead(spare_cores: int) -> Iterator[None]:
    """Start helpers if the kernel that nearly every run begins with turns out not to be cached."""
    helpers: list[subprocess.Popen[bytes]] = []

    class Starter(event.Listener):
        def on_start(self, started: Any) -> None:
            # A second signature of it says nothing about the other kernels.
            if started.data["dispatcher"] is fill_tiles and not (helpers or fill_tiles.signatures):
                with suppress(OSError):  # the run then compiles by itself
                    helpers.extend(map(_start, range(min(spare_cores, len(_WARM_UPS)))))

        def on_end(self, _: Any) -> None:
            pass

    try:
        with event.install_listener("numba:compile", Starter()):
            yield
    finally:
        for helper in helpers:
            helper.kill()
            helper.wait()


def _start(warm_up: int) -> subprocess.Popen[bytes]:
    # -P keeps the user's folder off the path, so that no file there stands in for a library.
    line = [sys.executable, "-P", "-m", __name__, str(warm_up), str(os.getpid())]
    nothing = subprocess.DEVNULL
    return subprocess.Popen(line, stdin=nothing, stdout=nothing, stderr=nothing)


def _later_steps() -> None:
    """From the last that a run needs to the first, so that the two meet in the middle."""
    from ...clusterers.linkage import ward
    from ...geometry.models.mixtures import MixtureRows
    from ...geometry.stacks import Stack, agreements
    from ...recommendation.candidates.recipes import RECIPES
    from ...recommendation.features.describe import of_clusters

    space, halves = make_space(_rows(60, 3)), np.arange(60, dtype=np.int32) % 2
    sweep = Sweep(space, [2], Method(ward, "centroid"), labels={2: halves}, truth=halves[::-1])
    for measure in ("silhouette", "classification_error", "adjusted_mutual_information"):
        evaluate(sweep, measure)
    agreements(stack := Stack([halves * 0, halves]))
    of_clusters(space, stack)
    MixtureRows(space.points).fit(halves, iterations=1)
    for name in ("genie", "spectral", "leiden"):
        list(RECIPES[name].fit(space, [2], 0))
    evaluate(sweep, "prediction_strength")
    _wide_rows()


def _wide_rows() -> None:
    kmeans(make_space(_rows(20, 100)), [2], 0)


def _rows(n: int, m: int) -> Any:
    return np.random.default_rng(0).random((n, m))


_WARM_UPS = _later_steps, _wide_rows

if __name__ == "__main__":
    start_worker(int(sys.argv[2]))
    _WARM_UPS[int(sys.argv[1])]()
