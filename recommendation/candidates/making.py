"""The partitions to choose from: several clusterers, from coarse to fine, in one view."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...common.base import Labels
from ...geometry.labels import encode
from ...geometry.neighbours.density import nearby
from ...geometry.space import Space
from ..sampling.categories import Codes
from ..sampling.views import GIVEN, View
from .recipes import LATENT, MANY, RECIPES, USUAL_K

SHAPE_DIMENSION = 4.5  # in more dimensions than this, clusters seldom wind around each other
ASKED_KS = 12  # of a range that the user gave, so many are sure to be tried


@dataclass(frozen=True, eq=False)
class Candidate:
    labels: Labels
    k: int
    view: View
    sources: dict[str, float]  # each recipe that gave it, and its setting; none for one cluster
    is_edited: bool = False  # whether hints had clusters of it merged or split

    @property
    def clusterer(self) -> str:
        return next((RECIPES[name].clusterer for name in self.sources), "none")


def intrinsic_dimension(space: Space) -> float:
    """The dimension that the growth of neighbour distances implies (Levina and Bickel 2004)."""
    distances = np.log(nearby(space, 10).distances)
    return float(np.clip(1 / max((distances[:, -1:] - distances).mean(), 1e-9), 1, space.m))


def has_shapes(view: View) -> bool:
    few = view.space.m <= 3 or view.name == GIVEN
    return few and intrinsic_dimension(view.space) < SHAPE_DIMENSION


def make_candidates(
    view: View, codes: Codes | None, asked: Sequence[int], seed: int
) -> list[Candidate]:
    """The distinct partitions of one view, the single cluster first."""
    whole = np.zeros(view.space.n, np.int32)
    distinct = {whole.tobytes(): Candidate(whole, 1, view, {})}
    shapes, usual = has_shapes(view), min(USUAL_K, view.space.n // 3)
    for name, recipe in RECIPES.items():
        space = view.space
        if name == LATENT:
            if not codes or view.name != GIVEN or codes.discrete.mean() < 0.5:
                continue
            space = codes.space()
        elif recipe.for_shapes and not shapes:
            continue
        settings = recipe.settings(space)
        if name == MANY:
            settings = sorted({*settings, *(k for k in some_of(asked) if usual < k < space.n)})
        for setting, found in zip(settings, recipe.fit(space, settings, seed)):
            labels = encode(found)
            if 1 < (k := int(labels.max()) + 1) < space.n:
                new = Candidate(labels, k, view, {})
                distinct.setdefault(labels.tobytes(), new).sources.setdefault(name, setting)
    return list(distinct.values())


def some_of(ks: Sequence[int]) -> list[int]:
    """A dozen or so from the low end of a range. Of a wide range, the ladder covers the rest."""
    low = [k for k in ks if k <= max(2 * ks[0], ks[0] + ASKED_KS)]
    return low[:: 1 + len(low) // (ASKED_KS + 2)]
