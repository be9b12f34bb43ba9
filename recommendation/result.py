"""What a recommendation says."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypedDict

from ..common.base import Labels
from ..geometry.assigning.assigners import NearestExemplar
from .hints.hints import NO_HINTS, Hints
from .shares import Shares


class Alternative(TypedDict):
    """A number of clusters that came close."""

    k: int
    clusterer: str
    view: str
    confidence: float


@dataclass(frozen=True, eq=False)
class Level:
    """One partition of the rows, at one degree of detail.

    Attributes
    ----------
    k : int
        The number of clusters. 1 means that there are none.
    labels : ndarray of shape (rows,)
        Each row's cluster, from 0.
    confidence : float
        The estimated probability that k is right.
    clusterer, view : str
        What made the partition, and from which form of the data.
    standardized : bool
        Whether that form gave the columns equal weight, whatever their units.
    assigner : NearestExemplar
        Its ``assign`` places new rows, once they are preprocessed.
    names : dict
        By cluster, the names that known rows give.

    Examples
    --------
    >>> import numpy as np, whichk
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(90, 2)) + np.repeat([[0, 0], [9, 0], [0, 9]], 30, axis=0)
    >>> [level.k for level in whichk.recommend(X).levels]
    [3]
    """

    k: int
    labels: Labels = field(repr=False)
    confidence: float
    clusterer: str
    view: str
    standardized: bool
    assigner: NearestExemplar = field(repr=False)
    names: dict[int, str] = field(default_factory=dict, repr=False, kw_only=True)


@dataclass(frozen=True, eq=False)
class Decision(Level):
    """The answer, and what else the data suggest. `whichk.Recommendation` documents the fields."""

    levels: tuple[Level, ...] = field(repr=False)
    evidence: str
    sample_size: int | None
    k_min: int
    k_max: int
    natural: bool = True
    notes: tuple[str, ...] = ()
    alternatives: list[Alternative] = field(default_factory=list)
    favoured_k: int | None = None
    repeats: tuple[str, ...] = ()
    without: Level | None = field(default=None, repr=False)
    undecided: bool = False
    settled: bool = field(default=False, repr=False)
    _hints: Hints = field(default=NO_HINTS, repr=False)
    _shares: Shares | None = field(default=None, repr=False)

    @property
    def answer_index(self) -> int:
        """The answer's position in `levels`, from 0. No two levels have the same k."""
        return [each.k for each in self.levels].index(self.k)


def with_levels(found: Decision, change: Callable[[Level], Level]) -> Decision:
    """A copy in which every partition is changed alike."""
    levels, without = tuple(map(change, found.levels)), found.without and change(found.without)
    return replace(found, **vars(levels[found.answer_index]), levels=levels, without=without)
