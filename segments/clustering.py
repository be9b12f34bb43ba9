"""One partition of one dataset, whether it was swept, recommended or imported.

What is worked out from it is imported only then, so that exporting labels starts quickly.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ..common.base import NOISE, Floats, InputError, Labels, Points, digest, listed, unknown
from ..common.threads import using_threads
from ..common.wording import counted
from .data import ClusteredData
from .description import Description, Feature
from .lineage import Lineage
from .preparation import Arrays

if TYPE_CHECKING:
    from ..geometry.assigning.assigners import Assigner
    from ..geometry.assigning.projection import Projection
    from .membership.model import Membership
    from .placing import Placer

Names = Mapping[Any, str | None] | Iterable[str]
Method = TypeVar("Method", bound=Callable[..., Any])


@dataclass(frozen=True)
class Origin:
    """What made a partition, and what was kept then for placing rows and fitting again."""

    clusterer: str
    setting: str | None = None  # the swept value, or the imported column
    level: int | None = None  # of the recommendation, from 1, if that made it
    is_imported: bool = False
    standardized: bool = False  # whether the recommendation gave its columns equal weight
    classifier: str = "neighbour"
    exemplars: Arrays = field(default_factory=dict, repr=False)
    config: Any = None  # the clusterer as a spec gives it, unless its code is not at hand


def identity_of(version: str, labels: Labels) -> str:
    return digest(version, hashlib.sha256(labels.astype("<i4").tobytes()).hexdigest())


def exported(ids: list[Any], labels: Labels) -> list[Any]:
    """The ids of these codes."""
    if ids == list(range(len(ids))):
        return labels.tolist()
    return [NOISE if code == NOISE else ids[code] for code in labels.tolist()]


def _on_threads(method: Method) -> Method:
    @wraps(method)
    def threaded(self: Clustering, *arguments: Any) -> Any:
        with using_threads(self.data.jobs):
            return method(self, *arguments)

    return threaded  # type: ignore[return-value]


@dataclass(eq=False)
class Clustering:
    """Its labels, assigner, stability and certainty agree with each other."""

    data: ClusteredData
    labels: Labels  # for each row that was kept, a code from 0, or NOISE
    ids: list[Any]  # by code, as they are exported: an imported partition keeps its maker's
    origin: Origin
    names: dict[int, str] = field(default_factory=dict)  # the user's, by code
    lineage: Lineage | None = None  # if it continues a partition of an earlier version of the data
    recall: Callable[[], Description | None] = lambda: None  # one that is stored and still holds

    @property
    def k(self) -> int:
        return len(self.ids)

    @cached_property
    def sizes(self) -> list[int]:
        return np.bincount(self.labels + 1, minlength=self.k + 1)[1:].tolist()

    @cached_property
    def shares(self) -> list[float]:
        """Of all the rows, noise included, by their weights."""
        if self.data.recipe.weight and self.data.weights is None and self._stored:
            return [each.share for each in self._stored.clusters]
        masses = np.bincount(self.labels + 1, self.data.weights, self.k + 1)
        return (masses[1:] / masses.sum()).tolist()

    @property
    def whole(self) -> str:
        """What the shares are shares of."""
        return "the weighted total" if self.data.recipe.weight else "the rows"

    @cached_property
    def identity(self) -> str:
        """Equal for the same clusters of the same data, however they were come by."""
        return identity_of(self.data.preparation.dataset.version, self.labels)

    @property
    def headline(self) -> str:
        """Such as `3 clusters by kmeans`."""
        origin = self.origin
        if self.k == 1:
            return "no clusters"
        if origin.is_imported:
            return f"{self.k} clusters in {origin.setting}"
        made = f"{self.k} clusters by {origin.clusterer}"
        return f"{made} at {origin.setting}" if origin.setting else made

    def continuing(self, lineage: Lineage) -> Clustering:
        """The same clusters, numbered after those that they continue."""
        numbers = np.array([*lineage.numbers, NOISE], np.int32)
        exemplars = {
            name: numbers[each] if name.endswith("labels") else each
            for name, each in self.origin.exemplars.items()
        }
        origin = replace(self.origin, exemplars=exemplars)
        return Clustering(self.data, numbers[self.labels], self.ids, origin, lineage=lineage)

    @property
    def lineage_note(self) -> str:
        """What became of the last version's clusters, if there was one."""
        lineage = self.lineage
        return " ".join(lineage.sentences(self.ids, self.names.values())) if lineage else ""

    def renumbered(self, codes: Labels) -> Labels:
        """Codes of the stored partition, such as a measure's details hold, as its own."""
        return np.array([*self.lineage.numbers, NOISE])[codes] if self.lineage else codes

    def title(self, code: int) -> str:
        return self.names.get(code) or str(self.ids[code])

    def exported(self, labels: Labels) -> list[Any]:
        return exported(self.ids, labels)

    def name_changes(self, names: Names) -> dict[int, str]:
        """By code, from a name for every cluster in turn or for some by their ids."""
        if not isinstance(names, Mapping):
            if len(given := listed(names)) != self.k:
                raise InputError(
                    f"Got {counted(len(given), 'name')} for {counted(self.k, 'cluster')}. "
                    "Give one for each in turn, or say which cluster each is for."
                )
            names = dict(zip(self.ids, given))
        codes = {str(each): code for code, each in enumerate(self.ids)}
        for cluster, name in names.items():
            if str(cluster) not in codes:
                raise unknown("cluster", cluster, codes)
            if not isinstance(name, str | None) or not (name or "").isprintable():
                raise InputError(f"A cluster's name must be one line of text, not {name!r}.")
        return {codes[str(cluster)]: (name or "").strip() for cluster, name in names.items()}

    @cached_property
    @_on_threads
    def assigner(self) -> Assigner:
        from .assigning import make_assigner

        return make_assigner(self)

    @property
    def view(self) -> Projection:
        """The recommendation's own form of the data, in which it found these clusters, if any."""
        return getattr(self.assigner, "view", {}) if self.origin.level else {}

    @cached_property
    @_on_threads
    def placer(self) -> Placer:
        """All that new rows need."""
        from .placing import placer_of

        return placer_of(self)

    @cached_property
    @_on_threads
    def membership(self) -> Membership | None:
        """The model behind certainty and outliers; None without rows to fit it to."""
        from .membership.fitting import fit_membership
        from .membership.model import Membership

        if stored := self._stored:
            return Membership.from_arrays(stored.model) if stored.model else None
        return fit_membership(self)

    def probabilities(self, X: Points, labels: Labels) -> Floats:
        """[row, cluster], for preprocessed new rows. The greatest is that of each row's label."""
        assert self.membership
        return self.membership.probabilities(X, labels, self.k)

    @property
    def description(self) -> Description:
        """Each cluster's profile, stability and name. Its notes say what is missing."""
        return (self._stored or self._described).named(self.names)

    @property
    def features(self) -> list[Feature]:
        """The profile alone, which is quicker than all of the description."""
        from .profile.choosing import own_features

        return self._stored.features if self._stored else own_features(self)[0]

    @cached_property
    def _stored(self) -> Description | None:
        return self.recall()

    @cached_property
    @_on_threads
    def _described(self) -> Description:
        from .describing import describe

        return describe(self)
