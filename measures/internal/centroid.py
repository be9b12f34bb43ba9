"""Indices made of distances to centroids (e) and between them (c)."""

from functools import partial

import numpy as np

from ...common.base import ratio
from ..partition import Partition
from ..registry import register_measure

index = partial(register_measure, needs=["means"], better="lower", cost="nm", degree=0)


@index(presets=["default", "nbclust", "all"], takes_weights=True, source="Davies and Bouldin 1979")
def davies_bouldin(p: Partition) -> float:
    """The mean over clusters i of the greatest (S_i + S_j) / c_ij; S is a cluster's mean e"""
    spreads, apart = p.spreads, p.centroid_distances
    similarity = np.where(apart > 0, (spreads[:, None] + spreads) / apart, np.inf)
    np.fill_diagonal(similarity, 0)
    return float(similarity.max(axis=1).mean())


@index(takes_weights=True, source="Kim and Ramakrishna 2005")
def davies_bouldin_star(p: Partition) -> float:
    """DB*: the mean over clusters i of the greatest (S_i + S_j) / the least c_ij"""
    others = ~np.eye(p.k, dtype=bool)
    widest = (p.spreads[:, None] + p.spreads).max(axis=1, where=others, initial=0)
    nearest = p.centroid_distances.min(axis=1, where=others, initial=np.inf)
    return float(np.where(nearest > 0, widest / nearest, np.inf).mean())


@index(
    rule="elbow",
    min_k=1,
    degree=1,
    presets=["nbclust", "all"],
    source="Lebart, Morineau and Piron 2000",
)
def d_index(p: Partition) -> float:
    """The mean of e"""
    return float(p.offsets.mean())


@index(takes_weights=True, source="after Xie and Beni 1991")
def xie_beni(p: Partition) -> float:
    """W / (n min c²)"""
    return ratio(p.within, p.mass * float(p.separations.min()) ** 2)


# On hard clusters, Ray and Turi's index is Xie and Beni's.
index(xie_beni, name="ray_turi", takes_weights=True, source="Ray and Turi 1999")


@index(better="higher", degree=2, source="Pakhira, Bandyopadhyay and Maulik 2004")
def pbm(p: Partition) -> float:
    """(Σe at k = 1 / Σe × max c / k)²"""
    return ratio(p.whole.offsets.sum() * p.separations.max() / p.k, p.offsets.sum()) ** 2


@index(
    presets=["default", "all"],
    better="higher",
    cost="nmk",
    takes_weights=True,
    source="Wemmert, Gançarski and Korczak 2000",
)
def wemmert_gancarski(p: Partition) -> float:
    """Σ over clusters of max(0, size − Σ e / e′), over n; e′ is to the nearest other centroid"""
    to_others = p.to_centroids()
    to_others[np.arange(p.n), p.labels] = np.inf
    shares = np.nan_to_num(p.offsets / to_others.min(axis=1), nan=1.0, posinf=np.inf)
    return float(np.maximum(p.masses - p.sums(shares), 0).sum()) / p.mass


@index(
    presets=["nbclust", "all"],
    range_dependent=True,
    degree=-1,
    source="Halkidi, Vazirgiannis and Batistakis 2000",
)
def sd_index(p: Partition) -> float:
    """Dis(k_max) × Scat + Dis, where Dis = (max c / min c) Σ_i 1 / Σ_j c_ij"""
    finest = max(p.sweep.partitions([p.k, *p.sweep.ks]), key=lambda each: each.k)
    return _dispersion(finest) * _scattering(p) + _dispersion(p)


@index(presets=["nbclust", "all"], cost="nmk", degree=0, source="Halkidi and Vazirgiannis 2001")
def s_dbw(p: Partition) -> float:
    """Scat + the mean over cluster pairs of midpoint density / greater centroid density"""
    radius_squared = _variance_norms(p).sum() / p.k**2
    squares = p.to_centroids() ** 2
    # [i, j]: how many rows of cluster i lie near centroid j, and near the midpoint of i and j.
    at_centroid, at_midpoint = np.empty((2, p.k, p.k))
    for i, rows in enumerate(p.members):
        own = squares[rows]
        to_midpoints = (own[:, [i]] + own) / 2 - p.centroid_distances[i] ** 2 / 4  # Apollonius
        at_centroid[i] = (own < radius_squared).sum(axis=0)
        at_midpoint[i] = (to_midpoints < radius_squared).sum(axis=0)
    ends = at_centroid + at_centroid.diagonal()
    peaks = np.maximum(ends, ends.T)
    shares = np.where(peaks > 0, (at_midpoint + at_midpoint.T) / peaks, 0)
    return _scattering(p) + float(shares[np.triu_indices(p.k, 1)].mean())


def _variance_norms(p: Partition) -> np.ndarray:
    return np.linalg.norm(p.scatter.squares / p.sizes[:, None], axis=1)


def _scattering(p: Partition) -> float:
    """Scat: the mean norm of a cluster's column variances, over that of the whole data."""
    return ratio(float(_variance_norms(p).mean()), float(_variance_norms(p.whole)[0]))


def _dispersion(p: Partition) -> float:
    """Dis: the total separation of the centroids, which is low when they are evenly far apart."""
    spread = ratio(p.separations.max(), p.separations.min(), "all centroids coincide")
    return spread * float((1 / p.centroid_distances.sum(axis=1)).sum())
