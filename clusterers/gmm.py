"""Gaussian mixtures."""

from collections.abc import Sequence

import numpy as np

from ..common.base import InputError, Labels
from ..common.options import Count
from ..common.threads import thread_map
from ..geometry.labels import encode
from ..geometry.metrics import METRICS_WITH_MEANS
from ..geometry.models.mixtures import FULL_COLUMN_LIMIT, Covariance, MixtureRows
from ..geometry.sampling import sample_rows
from ..geometry.space import DENSE_CELLS, Space
from .kmeans import kmeans
from .modes import modes
from .registry import register_clusterer, versions_of

SAMPLE_ROWS = 20_000  # above this, the mixture is fitted to a sample and then given all rows
PEAK_ROWS = 5_000  # up to here, EM also starts from the peaks of density


def _memory(n: int, m: int) -> float:
    peaks = 2_000 * n if n <= PEAK_ROWS else 0
    return 300.0 * n + peaks + 32 * min(min(n, SAMPLE_ROWS) * m, DENSE_CELLS)


@register_clusterer(
    title="Gaussian mixtures",
    source="after Dempster, Laird and Rubin 1977",
    metrics=METRICS_WITH_MEANS,
    rotation_invariant=False,
    borrows=lambda options: versions_of("kmeans", "modes"),
    memory=_memory,
    takes_weights=True,
)
def gmm(
    space: Space,
    ks: Sequence[int],
    seed: int,
    *,
    covariance: Covariance = "auto",
    iterations: Count = 100,
) -> dict[int, Labels]:
    """A Gaussian mixture, by EM from k-means and from the peaks of density; the likelier wins."""
    if space.is_sparse and space.n * space.m > DENSE_CELLS:
        raise InputError(
            f"gmm would make this {space.n:,} × {space.m:,} sparse matrix dense. "
            "Reduce it with preprocess=pca, or use clusterer=kmeans."
        )
    if covariance in ("full", "tied") and space.m > FULL_COLUMN_LIMIT:
        raise InputError(
            f"gmm with covariance={covariance} is limited to {FULL_COLUMN_LIMIT} columns, not "
            f"{space.m:,}. Use clusterer.covariance=diag, or preprocess=pca."
        )
    part = space
    if space.n > SAMPLE_ROWS:
        part = space.take(sample_rows(space.n, SAMPLE_ROWS, seed, "gmm"))
    rows = MixtureRows(part.dense, covariance, part.weights)
    if not rows.m:
        return {}
    starts = [kmeans(part, ks, seed, restarts=3)]
    if part.n <= PEAK_ROWS:
        starts.append(modes(part, ks, seed))

    def fit(k: int) -> Labels:
        distinct = {encode(start[k]).tobytes(): start[k] for start in reversed(starts)}
        fits = [rows.fit(each, iterations=iterations) for each in reversed(distinct.values())]
        best = max(fits, key=lambda each: (len(np.unique(each.labels)), each.log_likelihood))
        return best.labels if part is space else rows.predict(best.mixture, space.dense)

    return dict(zip(ks, thread_map(fit, ks[::-1])[::-1]))  # the longest first
