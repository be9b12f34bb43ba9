"""What the model is told about each candidate. No feature sees labels, units or the row order.

Most are the parts of registered measures, computed for all of a view's candidates at once. They
are put on scales on which a difference of 1 matters, and mostly so that higher is better.
"""

from collections.abc import Sequence

import numpy as np

from ...measures.base import Floats, Indices
from ...measures.internal.connectedness import log_eigenvalue_ratios
from ...measures.shared.density import dense_part, landscape, nearby, prominence
from ...measures.shared.lanes import kernel
from ...measures.shared.space import Space
from ...measures.shared.spectrum import Graph, cuts, neighbour_graph, spectrum, usual_neighbours
from ...measures.shared.stacks import Stack
from ...measures.shared.valleys import Shapes, shapes, valleys
from .candidates import SOURCES, TRIM, USUAL_K, Candidate, Pool
from .views import LEADING, STANDARDIZED

Features = dict[str, Floats]

SILHOUETTE_ROWS = 128
WITNESSES = 8  # pairs of rows that stand for a pair of clusters
STRONGEST = 120  # the splits that each candidate is checked for having left out


def describe(pool: Pool) -> Features:
    """The features that one view gives, each with a value for every candidate."""
    space, stack = pool.view.space, Stack([each.labels for each in pool.candidates])
    shape = shapes(space.points, stack)
    own = (
        _sizes(stack)
        | _compactness(space, stack, shape)
        | _rivalry(space, stack, shape)
        | _cuts(space, stack)
        | _prominence(space, stack)
        | _profiles(space, stack, shape)
    )
    # One cluster has no boundary to judge, only splits that it leaves out.
    own = {
        name: np.where(stack.ks > 1, values, 0) if name.startswith("+") else values
        for name, values in own.items()
    }
    curves = _eigenvalues(space) | _mode_counts(space) | _mixtures(pool) | _spikes(pool)
    by_k = {name: curve[np.minimum(stack.ks, len(curve)) - 1] for name, curve in curves.items()}
    about = {name: np.full(len(stack.ks), value) for name, value in _about(pool).items()}
    sources = {
        f"from {name}": np.array([name in each.sources for each in pool.candidates], float)
        for name in SOURCES
    }
    return own | by_k | about | sources


def _about(pool: Pool) -> dict[str, float]:
    view, points = pool.view, pool.view.space.points
    radii = np.log(nearby(view.space, 12).distances.mean(axis=1))
    low, middle, high, top = np.quantile(radii, [0.1, 0.5, 0.8, 0.95])
    return {
        "rows": np.log(len(points)),
        "axes": np.log(points.shape[1]),
        "dimension": np.log(_dimension(view.space)),
        "explained": view.explained,
        "dense spread": np.log(middle - low + 0.02),
        "sparse spread": np.log(high - middle + 0.02),
        "tail spread": np.log(top - high + 0.02),
        "standardized": float(view.name == STANDARDIZED),
        "leading": float(view.name == LEADING),
    }


def _dimension(space: Space) -> float:
    """The dimension that the growth of neighbour distances implies (Levina and Bickel 2004)."""
    distances = np.log(nearby(space, 10).distances)
    return float(np.clip(1 / max((distances[:, -1:] - distances).mean(), 1e-9), 1, space.m))


def _sizes(stack: Stack) -> Features:
    shares = stack.sizes / stack.n
    return {
        "k": np.log(stack.ks),
        "one cluster": (stack.ks == 1) * 1.0,
        "two clusters": (stack.ks == 2) * 1.0,
        "smallest size": np.log(stack.least(stack.sizes)),
        "smallest share": np.log(stack.least(shares) * stack.ks),
        "largest share": np.log(stack.most(shares) * stack.ks),
        "balance": -stack.total(shares * np.log(shares)) - np.log(stack.ks),
    }


def _compactness(space: Space, stack: Stack, shape: Shapes) -> Features:
    """Calinski-Harabasz, the silhouette, and the likelihood of the clusters as Gaussians."""
    n, m, ks = space.n, space.m, stack.ks
    squares = np.trace(shape.squares, axis1=1, axis2=2).clip(0)
    within = stack.total(squares) / n + 1e-9
    widths = silhouettes(space, stack)
    volumes = np.linalg.slogdet(shape.covariances)[1] / 2
    round_volumes = m * np.log(np.trace(shape.covariances, axis1=1, axis2=2) / m) / 2
    pooled = np.linalg.slogdet(stack.total(shape.covariances * stack.sizes[:, None, None]) / n)[1]
    naming = stack.mean_by_row(np.log(stack.sizes / n))
    price = (ks - 1) * np.log(n) / (2 * n)
    scores = {
        "free": naming - stack.mean_by_row(volumes) - price * (m + 1) * (m + 2) / 2,
        "tied": naming - pooled / 2 - price * (m + 1),
        "round": naming - stack.mean_by_row(round_volumes) - price * (m + 2),
    }
    best = max(score.max() for score in scores.values())
    features = {
        "+calinski_harabasz": np.log((1 - within).clip(1e-9) / within * (n - ks + 1) / (ks - 0.99)),
        "+silhouette": 4 * widths.mean(axis=1),
        "low silhouette": 4 * np.partition(widths, len(widths.T) // 10)[:, len(widths.T) // 10],
        "misplaced": np.log((widths < 0).mean(axis=1) + 0.005),
        "+tightness": -np.log(within),
        "elongation": np.log(stack.mean_by_row(round_volumes - volumes).clip(0) / m + 0.02),
        "width range": np.log1p((stack.most(round_volumes) - stack.least(round_volumes)) / m),
    }
    for name, score in scores.items():
        features[f"+{name} likelihood"] = np.arcsinh(10 * (score - score[0]))
        features[f"{name} shortfall"] = -np.log1p(n * (score.max() - score) / 5)
        features[f"{name} against all"] = -np.log(best - score + 0.01)
    return features


def silhouettes(space: Space, stack: Stack) -> Floats:
    """[partition, row]: the silhouette widths of the first rows, which are in random order."""
    rows = np.arange(min(space.n, SILHOUETTE_ROWS))
    means = stack.cluster_sums(space.distances_to(rows)(np.arange(space.n)))
    own = stack.clusters[:, rows]
    inside = means[own, rows] / np.maximum(stack.sizes[own] - 1, 1)
    means /= stack.sizes[:, None]
    means[own, rows] = 1e30
    outside = np.array([part.min(axis=0) for part in np.split(means, stack.starts[1:])])
    widths = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-300)
    return np.where((stack.sizes[own] > 1) & (stack.ks[:, None] > 1), widths, 0)


def _rivalry(space: Space, stack: Stack, shape: Shapes) -> Features:
    """How well each cluster is parted from its closest rival, as in `valley_depth`."""
    found = valleys(space.points, stack, shape)
    rivals, sizes = found.rivals, stack.sizes
    narrow, wide = found.dips(3), found.dips(7)
    both = sizes + sizes[rivals]
    share = sizes / both
    # What two Gaussians gain over one, for each row, along the line that parts them.
    gain = np.log1p(4 * share * (1 - share) * found.separations**2) / 2
    gain += share * np.log(share) + (1 - share) * np.log1p(-share)
    strengths = {
        "plain separation": 2 * np.log(found.plain_separations + 0.1),
        "separation": 2 * np.log(found.separations + 0.1),
        "narrow dip": 2 * np.log1p(narrow[0]),
        "wide dip": 2 * np.log1p(wide[0]),
        "narrow depth": 3 * narrow[1],
        "wide depth": 3 * wide[1],
        "split gain": np.arcsinh(gain * np.sqrt(both)),
    }
    features = {}
    for name, values in strengths.items():
        features[f"+least {name}"] = stack.least(values)
        features[f"mean {name}"] = stack.mean(values) * (stack.ks > 1)
    sizeable = np.minimum(sizes, sizes[rivals]) >= min(2 * space.m + 4, max(3, space.n // 20))
    for name in ("plain separation", "separation", "wide dip", "wide depth", "split gain"):
        values = np.where(sizeable & (stack.ks[stack.owners] > 1), strengths[name], -1)
        features[f"unmade {name}"] = _strongest_unmade(stack, rivals, values)
    return features


def _strongest_unmade(stack: Stack, rivals: Indices, strengths: Floats) -> Floats:
    """For each partition, the strongest split, made by any other, of rows that it keeps together."""
    order = np.unique(-strengths.round(3), return_index=True)[1]  # many partitions share a split
    order = order[: 8 * STRONGEST]
    order = np.concatenate([order[: 3 * STRONGEST], order[3 * STRONGEST :: 4]])
    picks = (np.arange(WITNESSES) + 0.5) / WITNESSES
    a, b = (
        stack.members[stack.firsts[side, None] + (picks * stack.sizes[side, None]).astype(int)]
        for side in (order, rivals[order])
    )
    found = np.full(len(stack.ks), len(order) - 1)
    _first_together(stack.labels, a, b, found)
    return strengths[order[found]]


@kernel
def _first_together(labels: Indices, a: Indices, b: Indices, found: Indices) -> None:
    """For each partition, the first split whose rows it nearly all puts in one cluster."""
    for p in range(len(labels)):
        for split in range(len(a)):
            parted = 0
            for pair in range(a.shape[1]):
                parted += labels[p, a[split, pair]] != labels[p, b[split, pair]]
            if 8 * parted <= a.shape[1]:
                found[p] = split
                break


def _cuts(space: Space, stack: Stack) -> Features:
    """`conductance` at three scales, and with ties in sparse places counting for little."""
    usual = neighbour_graph(space, usual_neighbours(space.n))
    radii = nearby(space, 12).distances.mean(axis=1)
    density = np.minimum(np.median(radii) / radii, 1) ** 3
    graphs = {
        "fine": neighbour_graph(space, 4),
        "usual": usual,
        "coarse": neighbour_graph(space, min(30, 3 * usual.rows.shape[1])),
        "dense": Graph(usual.rows, usual.weights * density[:, None] * density[usual.rows]),
    }
    features = {}
    for name, graph in graphs.items():
        leaving, volumes = cuts(graph, stack)
        leaving += 0.1 * graph.weights.mean()
        features[f"+{name} conductance"] = -np.log(stack.most(leaving / volumes).clip(None, 1))
        features[f"+{name} cut"] = -np.log(stack.total(leaving) / stack.total(volumes))
        if name == "usual":
            shares = volumes / volumes[0]
            features["+modularity"] = 5 * stack.total(shares - leaving / volumes[0] - shares**2)
        if name in ("usual", "dense"):
            # A cut through even data grows with the cluster's surface, not its volume.
            smaller = np.minimum(stack.sizes, stack.n - stack.sizes + 1)
            surfaces = smaller ** (1 - 1 / _dimension(space)) * volumes / stack.sizes
            features[f"+{name} surface cut"] = -np.log(stack.most(leaving / surfaces).clip(None, 9))
            features[f"mean {name} conductance"] = -stack.mean(
                np.log((leaving / volumes).clip(None, 1))
            )
    return features


def _scales(n: int) -> dict[str, int]:
    return {"fine": 4, "usual": min(12, max(2, n // 12)), "coarse": 30}


def _prominence(space: Space, stack: Stack) -> Features:
    """`prominence_mass` at three scales, and the greatest peak that is left inside a cluster."""
    features, dimension = {}, _dimension(space)
    for name, count in _scales(space.n).items():
        land = landscape(space, count)
        found = prominence(land, stack)
        masses, heights = np.log(dimension * found.masses + 0.3), _height(dimension * found.heights)
        features |= {
            f"+least {name} mass": stack.least(masses),
            f"+least {name} height": stack.least(heights),
            f"+least {name} core": 3 * stack.least(found.rows / stack.sizes),
            f"+{name} cores": 3 * stack.total(found.rows) / stack.n,
            f"mean {name} height": stack.mean(heights),
        }
        for what, values in (
            ("mass", np.log(dimension * land.masses.clip(0) + 0.3)),
            ("height", _height(dimension * land.heights)),
        ):
            top = np.argsort(-values, kind="stable")[:STRONGEST]
            first = np.full(len(stack.ks), len(top) - 1)
            _first_together(stack.labels, *land.peaks[top].T[:, :, None].copy(), first)
            features[f"unmade {name} {what}"] = values[top[first]]
    return features


def _profiles(space: Space, stack: Stack, shape: Shapes) -> Features:
    """Whether clusters are hollow or long-tailed, differ in density, and follow the eigenvectors."""
    points, means, sizes = space.points, shape.means, stack.sizes
    norms = (points**2).sum(axis=1, keepdims=True)
    levels = np.log(nearby(space, 12).distances.mean(axis=1, keepdims=True))
    sums = stack.cluster_sums(np.hstack([norms**2, levels - levels.mean(), norms * points]))
    sums /= sizes[:, None]
    covariances = shape.squares / sizes[:, None, None]
    spreads, offsets = np.trace(covariances, axis1=1, axis2=2), (means**2).sum(axis=1)
    along = np.einsum("ca,cab,cb->c", means, covariances, means)
    fourth = sums[:, 0] - 4 * (sums[:, 2:] * means).sum(axis=1) + 4 * along
    fourth += 2 * offsets * spreads + 3 * offsets**2
    if_gaussian = spreads**2 + 2 * np.einsum("cab,cab->c", covariances, covariances)
    kurtosis = 3 * np.log(((fourth + 1e-13) / (if_gaussian + 1e-13)).clip(0.3, 5))

    vectors = spectrum(space, usual_neighbours(space.n), USUAL_K + 1).vectors
    leading = np.arange(vectors.shape[1]) < stack.ks[stack.owners, None]
    followed = stack.total((stack.cluster_sums(vectors) ** 2 * leading).sum(axis=1) / sizes)
    return {
        "least kurtosis": stack.least(kurtosis),
        "most kurtosis": stack.most(kurtosis),
        "mean kurtosis": stack.mean_by_row(kurtosis),
        "+gaussianity": -stack.mean_by_row(np.abs(kurtosis)),
        "density contrast": 3 * stack.mean_by_row(sums[:, 1] ** 2) / (levels.var() + 1e-3),
        "sparsest cluster": stack.most(sums[:, 1]),
        "+spectral fit": -np.log(1.01 - followed / stack.ks),
    }


def _height(log_density_ratio: Floats) -> Floats:
    return np.log(log_density_ratio.clip(0, 30) + 0.1)


def _eigenvalues(space: Space) -> Features:
    """`eigengap`, of all rows and of the dense ones. These and the next are curves from k = 1."""
    features = {}
    for name, part in (("whole", space), ("dense", dense_part(space, TRIM)[0])):
        values = spectrum(part, usual_neighbours(part.n), USUAL_K + 1).values
        features |= {
            f"+{name} eigengap": log_eigenvalue_ratios(values),
            f"{name} fine eigengap": log_eigenvalue_ratios(values, 5e-5),
            f"{name} coarse eigengap": 2 * log_eigenvalue_ratios(values, 2e-2),
            f"{name} eigenvalue": np.log(values[:-1] + 5e-5),
            f"{name} next eigenvalue": np.log(values[1:] + 5e-5),
        }
    return features


def _mode_counts(space: Space) -> Features:
    features = {}
    for name, count in _scales(space.n).items():
        masses = np.log(np.sort(landscape(space, count).masses.clip(0))[::-1] + 0.2)
        features[f"+{name} mass gap"] = -np.diff(masses, prepend=masses[0])
    return features


def _spikes(pool: Pool) -> Features:
    """In many columns, k clusters raise k - 1 principal axes above the noise."""
    spikes = np.log(np.append(pool.view.spikes, [1, 1])).clip(-1, 4)
    before = np.append(spikes[0], spikes[:-1])
    return {"last spike": before, "next spike": spikes, "spike gap": before - spikes}


def _mixtures(pool: Pool) -> Features:
    """`mixture_bic` and `mixture_icl`."""
    features = {}
    for name, fits in pool.mixtures.items():
        bic = np.array([fit.bic for fit in fits.values()])
        icl = np.array([fit.icl for fit in fits.values()])
        later = np.minimum.accumulate(np.append(bic[1:], bic[-1])[::-1])[::-1]
        earlier = np.minimum.accumulate(np.append(bic[0], bic[:-1]))
        features |= {
            f"{name} bic": -np.log1p((bic - bic.min()) / 5),
            f"{name} icl": -np.log1p((icl - icl.min()) / 5),
            f"{name} gain": np.arcsinh((earlier - bic) / pool.view.space.n * 30),
            f"{name} gain left": np.arcsinh((bic - later) / pool.view.space.n * 30),
            f"{name} doubt": np.log((icl - bic) / (2 * pool.view.space.n) + 0.003),
        }
    return features


def agreement(candidates: Sequence[Candidate], views: Indices) -> Features:
    """The adjusted Rand index with the other clusterers' partitions at the same k."""
    ks = np.array([each.k for each in candidates])
    votes = np.array([max(len(each.sources), 1) for each in candidates])
    features = {name: np.zeros(len(ks)) for name in ("+agreement", "+best match", "other views")}
    for k in set(ks.tolist()) - {1}:
        group = np.flatnonzero(ks == k)
        labels = np.array([candidates[at].labels for at in group])
        shared = np.zeros((len(group), len(group)))
        _shared_pairs(labels, np.zeros((k, k), int), shared)
        own, n = shared.diagonal(), labels.shape[1]
        chance = own[:, None] * own / (n * (n - 1))
        index = (shared - chance) / np.maximum((own[:, None] + own) / 2 - chance, 1e-9)
        same = views[group, None] == views[group]
        weights = same * votes[group] - np.eye(len(group))
        mean = (index * weights).sum(axis=1) / weights.sum(axis=1).clip(1)
        features["+agreement"][group] = -np.log(1.03 - mean)
        features["+best match"][group] = -np.log(1.01 - (index * (weights > 0)).max(axis=1))
        features["other views"][group] = -np.log(1.03 - (index * ~same).max(axis=1))
    return features


@kernel
def _shared_pairs(labels: Indices, table: Indices, shared: Floats) -> None:
    """For every two partitions, the ordered pairs of rows that both keep together."""
    for p in range(len(labels)):
        for q in range(p + 1):
            for i in range(labels.shape[1]):
                table[labels[p, i], labels[q, i]] += 1
            total = 0
            for a in range(len(table)):
                for b in range(len(table)):
                    total += table[a, b] * (table[a, b] - 1)
                    table[a, b] = 0
            shared[p, q] = shared[q, p] = total
