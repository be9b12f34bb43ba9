"""What can be worked out from the stored rows: an embedding in the plane, and their silhouettes."""

from dataclasses import dataclass, replace

import numpy as np

from ..common.base import NOISE, Floats, Indices, InputError, Labels
from ..datasets.columns.circles import unwrapped
from ..geometry.assigning.assigners import NearestExemplar
from ..geometry.neighbours.density import stand_ins
from ..geometry.neighbours.graphs import neighbours
from ..geometry.projections import classical_scaling, pca
from ..geometry.sampling import sample_rows
from ..geometry.space import Space
from ..measures.internal.pairwise import silhouette_widths
from ..measures.pairs import row_sums
from ..measures.sweep import Sweep
from ..segments.clustering import Clustering
from ..segments.preparation import PreparationRecord
from .neighbour_map import neighbour_map
from .wording import percent

SCALED_ROWS = 1_000  # the most in a classical scaling, which needs a matrix of rows by rows
ROUGH_AXES = 8  # sought for the sake of the first two, which a rough search then finds well
FEWEST_MAPPED = 50  # rows, below which neighbours say little
PROBE_ROWS, PROBE_NEIGHBOURS = 500, 5
CLEARER = 0.1  # the gain in neighbour purity for which a map is worth its loss of distances


@dataclass(frozen=True)
class Embedding:
    """Some of the kept rows on one or two axes."""

    rows: Indices
    places: Floats
    axes: list[str]  # empty for a map, whose axes mean nothing
    method: str
    circles: tuple[list[float] | None, ...] = ()  # by axis, as in `Recipe.circles`
    aspect: float | None = None  # of places, a degree of latitude over one of longitude


def sample_note(data: PreparationRecord, used: int) -> str:
    total = len(data.dataset.kept)
    return f"From a random sample of {used:,} of the {total:,} rows." if used < total else ""


def is_rescaled(clustering: Clustering) -> bool:
    """Whether the rows are shown as the recommendation saw them, with columns of equal weight."""
    return clustering.origin.standardized and bool(clustering.view)


def _space(clustering: Clustering) -> Space:
    data = clustering.data.preparation
    if not len(data.sample.rows):
        raise InputError("This picture needs rows, and the run kept none: it has store_rows=false.")
    if is_rescaled(clustering) and isinstance(assigner := clustering.assigner, NearestExemplar):
        points = assigner.placed(clustering.data.sample_matrix())
        return Space(np.ascontiguousarray(points))
    space = Space(data.sample.points, data.metric)
    if space.extent > 1e100 or 0 < space.extent < 1e-100:  # too large or small to square
        return Space(space.points / space.extent, data.metric)
    return space


def embed(clustering: Clustering, projection: str = "auto") -> Embedding:
    """The user's own columns or the best plane or, where that hides the clusters, a map."""
    data, space = clustering.data.preparation, _space(clustering)
    if projection != "neighbours" and (own := _own_columns(data, space)):
        return own
    detail = " of the equally weighted columns" if is_rescaled(clustering) else ""
    found = _linear(space, detail)
    if projection == "neighbours" and len(found.axes) < 2:
        raise InputError("These rows lie on a line, so there is nothing to map.")
    if projection == "neighbours":
        found = _map(space, found)
    elif projection == "auto" and len(found.axes) == 2 and space.n >= FEWEST_MAPPED:
        found = _clearer_map(space, found, clustering.labels[data.sample.rows]) or found
    return replace(found, rows=data.sample.rows[found.rows])


def _clearer_map(space: Space, plane: Embedding, labels: Labels) -> Embedding | None:
    """It is made only if the rows themselves are purer than the plane shows them."""
    wanted = _neighbour_purity(Space(plane.places), labels[plane.rows]) + CLEARER
    if wanted >= 1 or _neighbour_purity(space.take(plane.rows), labels[plane.rows]) <= wanted:
        return None
    mapped = _map(space, plane)
    return mapped if _neighbour_purity(Space(mapped.places), labels) > wanted else None


def _own_columns(data: PreparationRecord, space: Space) -> Embedding | None:
    """If they are one or two numbers, with no blanks."""
    recipe = data.recipe
    if not space.has_coordinates or recipe.width > 2 or recipe.levels or space.has_blanks:
        return None
    values = Space(recipe.decode(data.sample.values)).dense
    names, aspect = recipe.features, None
    if space.traits.on_sphere:  # the longitude goes across
        order = [0, 1] if names[0] in recipe.circles else [1, 0]
        names, values = [names[j] for j in order], values[:, order]
        aspect = 1 / max(np.cos(np.radians(np.median(values[:, 1]))), 0.2)
    circles = tuple(map(recipe.circles.get, names))
    columns = [unwrapped(own, each[1]) if each else own for own, each in zip(values.T, circles)]
    method = "In the data's own units"
    return Embedding(data.sample.rows, np.column_stack(columns), names, method, circles, aspect)


def _linear(space: Space, detail: str) -> Embedding:
    """By PCA or, without means, by classical scaling. Its rows are places in `space`."""
    if space.has_means:
        rows, found = np.arange(space.n), pca(space.points, ROUGH_AXES, rough=True)
        places, squares, total = found.scores[:, :2], found.squares[:2], found.total
        name, method = "Component {} ({} of the variance)", f"Principal components{detail}"
    else:
        rows = sample_rows(space.n, min(space.n, SCALED_ROWS), "flat view")
        places, squares, total, _ = classical_scaling(space.take(rows).matrix(), 2)
        name, method = "Coordinate {} ({} of the spread)", "Classical scaling of the distances"
    if not len(squares):
        return Embedding(rows, np.zeros((len(rows), 1)), ["All rows are equal"], method)
    axes = [name.format(i + 1, percent(each / total)) for i, each in enumerate(squares)]
    return Embedding(rows, np.ascontiguousarray(places), axes, method)


def _map(space: Space, plane: Embedding) -> Embedding:
    """Of all the rows. One that the plane left out starts at its nearest row there."""
    start = plane.places[stand_ins(space, plane.rows)]
    method = (
        "A map that keeps each row beside its nearest neighbours. It was made without the "
        "clusters, and its longer distances mean little"
    )
    return Embedding(np.arange(space.n), neighbour_map(space, start), [], method)


def _neighbour_purity(space: Space, labels: Labels) -> float:
    """The share of the rows' near neighbours that are in their own cluster."""
    rows = sample_rows(space.n, min(space.n, PROBE_ROWS), "purity")
    return float(
        np.mean(labels[neighbours(space, PROBE_NEIGHBOURS, rows).rows] == labels[rows, None])
    )


def widths_by_cluster(clustering: Clustering) -> dict[int, Floats]:
    """The silhouette width of each sampled row that is not noise."""
    space, labels = _space(clustering), clustering.labels[clustering.data.preparation.sample.rows]
    inside = np.flatnonzero(labels != NOISE)
    clusters, codes = np.unique(labels[inside], return_inverse=True)
    if (k := len(clusters)) < 2:
        raise InputError("Silhouettes need two clusters or more. Give a larger k.")
    partition = Sweep(space.take(inside), [k], labels={k: codes.astype(np.int32)}).partition(k)
    widths = silhouette_widths(row_sums(partition, exact=True))
    return {int(cluster): widths[rows] for cluster, rows in zip(clusters, partition.members)}
