"""Latent class analysis, for tables of categories, ratings and numbers with blanks."""

from collections.abc import Sequence

from ..common.base import InputError, Labels, Undefined
from ..common.options import Count
from ..common.threads import thread_map
from ..geometry.metrics import METRICS
from ..geometry.models.latent_classes import STARTS, fit_latent_classes
from ..geometry.space import Space
from .registry import register_clusterer


def _fit(space: Space, ks: Sequence[int], seed: int, starts: int, rough: bool) -> dict[int, Labels]:
    try:
        fits = thread_map(lambda k: fit_latent_classes(space, k, seed, starts, rough=rough), ks)
    except Undefined as why:
        raise InputError(
            f"latent_class cannot fit these data: {why}. List some columns under dataset.ignore."
        ) from None
    return {k: fit.labels for k, fit in zip(ks, fits)}


def _quick(
    space: Space, ks: Sequence[int], seed: int, starts: int, *, restarts: int
) -> dict[int, Labels]:
    return _fit(space, ks, seed, max(restarts * starts // 10, 1), rough=True)


@register_clusterer(
    title="latent class analysis",
    source="Lazarsfeld and Henry 1968; Goodman 1974",
    metrics=[name for name, each in METRICS.items() if each.mixed_columns],
    classifier="likeliest",
    rotation_invariant=False,
    criteria=["latent_class_bic"],
    quick=_quick,
    takes_weights=True,
    memory=lambda n, m: 400.0 * n + 130.0 * n * m,
)
def latent_class(
    space: Space, ks: Sequence[int], seed: int, *, restarts: Count = STARTS
) -> dict[int, Labels]:
    """A mixture for categorical, ordinal and numeric variables, which keeps rows with blanks."""
    return _fit(space, ks, seed, restarts, rough=False)
