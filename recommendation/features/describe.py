"""The features of one view. None sees labels, units or the order of the rows.

Most are the parts of registered measures, computed for all of a view's candidates at once. They
are put on scales on which a difference of 1 matters, and mostly so that higher is better.
"""

from collections.abc import Sequence

import numpy as np

from ...geometry.neighbours.density import nearby
from ...geometry.space import Space
from ...geometry.stacks import Stack
from ...geometry.valleys import shapes
from ..candidates.making import Candidate, intrinsic_dimension
from ..candidates.recipes import MIXTURE_AXES, RECIPES, USUAL_K
from ..sampling.sample import SAMPLE_ROWS
from ..sampling.views import DIRECTIONS, LOCAL, STANDARDIZED, View
from .borders import rivalry
from .common import Features
from .connected import boundaries, peaks, usual_graph
from .convex import compactness, likelihoods, profiles
from .curves import eigenvalues, gaps, mixture_criteria, principal_spikes


def describe(candidates: Sequence[Candidate], seed: int) -> Features:
    """The features of the candidates of one view, each with a value for every candidate."""
    view, stack = candidates[0].view, Stack([each.labels for each in candidates])
    space = view.space
    curves = (
        eigenvalues(view) | gaps(space) | mixture_criteria(space, seed) | principal_spikes(view)
    )
    by_k = {name: curve[np.minimum(stack.ks, len(curve)) - 1] for name, curve in curves.items()}
    about = {name: np.full(len(stack.ks), value) for name, value in _about(view).items()}
    sources = {
        f"from {name}": np.array([name in each.sources for each in candidates], float)
        for name in RECIPES
    }
    return of_clusters(space, stack) | by_k | about | sources


def of_clusters(space: Space, stack: Stack) -> Features:
    """Those that look at each partition's own clusters."""
    leading = space.points[:, :MIXTURE_AXES] - space.points[:, :MIXTURE_AXES].mean(axis=0)
    shape = shapes(leading, stack)
    own = (
        _sizes(stack)
        | compactness(space, stack)
        | likelihoods(stack, shape)
        | rivalry(space, leading, stack, shape, usual_graph(space))
        | boundaries(space, stack)
        | peaks(space, stack)
        | profiles(space, leading, stack, shape)
    )
    # One cluster has no boundary to judge, only splits that it leaves out.
    return {
        name: np.where(stack.ks > 1, values, 0) if name.startswith("+") else values
        for name, values in own.items()
    }


def _about(view: View) -> dict[str, float]:
    points, near = view.space.points, nearby(view.space, 12)
    radii, variances = np.log(near.distances.mean(axis=1)), points.var(axis=0)
    participation_ratio = variances.sum() ** 2 / (variances @ variances)
    low, middle, high, top = np.quantile(radii, [0.1, 0.5, 0.8, 0.95])
    return {
        "rows": np.log(min(len(points), SAMPLE_ROWS)),
        "axes": np.log(points.shape[1]),
        "long axes": np.log(participation_ratio),
        "dimension": np.log(intrinsic_dimension(view.space)),
        "explained": view.explained,
        "spacing": middle,
        "dense spread": np.log(middle - low + 0.02),
        "sparse spread": np.log(high - middle + 0.02),
        "tail spread": np.log(top - high + 0.02),
        **{name: float(view.name == name) for name in (STANDARDIZED, DIRECTIONS, LOCAL)},
    }


def _sizes(stack: Stack) -> Features:
    shares = stack.sizes / stack.n
    return {
        "k": np.log(stack.ks),
        "one cluster": (stack.ks == 1) * 1.0,
        "two clusters": (stack.ks == 2) * 1.0,
        "many clusters": (stack.ks > USUAL_K) * 1.0,
        "smallest size": np.log(stack.least(stack.sizes)),
        "typical size": stack.mean(np.log(stack.sizes)),
        "smallest share": np.log(stack.least(shares) * stack.ks),
        "largest share": np.log(stack.most(shares) * stack.ks),
        "balance": -stack.total(shares * np.log(shares)) - np.log(stack.ks),
    }
