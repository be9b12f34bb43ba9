"""What became of the clusters of one partition in another, and how to say it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any, Literal

from ..common.wording import listing, series

Kind = Literal["kept", "doubtful", "split", "merged", "new", "gone"]
MOST_SAID = 8  # changes
_WORDING = {
    "doubtful": "Cluster {after} is only a doubtful match for the former {before}.",
    "split": "The former {before} has split into {after}.",
    "merged": "The former {before} have merged into {after}.",
    "new": "Cluster {after} is new.",
    "gone": "The former {before} is gone.",
}


@dataclass(frozen=True)
class Change:
    """Some earlier clusters, and the later ones that they became; each by its code.

    A cluster that sheds or takes in a small part is in two: it is kept, and split or merged.
    """

    kind: Kind
    before: list[int]
    after: list[int]


@dataclass(frozen=True)
class Lineage:
    """How a partition continues one of an earlier version of its dataset."""

    version: str  # the earlier one
    earlier: str  # the identity of its partition
    numbers: list[int]  # each cluster's code, by the code that it is stored under
    changes: list[Change]
    earlier_ids: list[Any]
    earlier_names: list[str | None]
    drift: str = ""  # the columns that have changed, if most clusters found no match
    passed_over: int = 0  # versions since then, which had lost names

    @property
    def names(self) -> dict[int, str]:
        """Those that pass on, by the later code."""
        kept = (each for each in self.changes if each.kind == "kept")
        return {c.after[0]: name for c in kept if (name := self.earlier_names[c.before[0]])}

    @property
    def lost_names(self) -> list[str]:
        return [name for name in self.earlier_names if name and name not in self.names.values()]

    def change_of(self, code: int) -> Change:
        """Of a later cluster. That it was kept comes first."""
        return next(each for each in self.changes if code in each.after)

    def sentences(self, ids: list[Any], names: Collection[str]) -> list[str]:
        """`ids` and `names` are the later clusters'."""
        earlier = self._earlier_titles
        kept = [(c.before[0], c.after[0]) for c in self.changes if c.kind == "kept"]
        version = f"the last version ({self.version[:8]})"
        if self.passed_over:
            version = f"version {self.version[:8]}, {self.passed_over + 1} versions back"
        if len(kept) == len(ids) == len(earlier):
            said = [f"All {len(ids)} clusters continue those of {version}."]
        else:
            verb = "continues one" if len(kept) == 1 else "continue those"
            said = [f"{len(kept)} of the {len(ids)} clusters {verb} of {version}."]
        if moved := [
            f"{earlier[old]} is now {ids[new]}"
            for old, new in kept
            if self.earlier_ids[old] != ids[new]
        ]:
            said.append(f"Cluster {listing(moved)}.")
        said += self.changes_in_words(ids)
        if lost := [name for name in self.lost_names if name not in names]:
            said.append(f"So no cluster is called {series(lost, last='or')}.")
        return [*said, self.drift] if self.drift else said

    def changes_in_words(self, ids: list[Any]) -> list[str]:
        """A sentence for each, but for clusters that were kept."""
        said = [
            _WORDING[each.kind].format(
                before=series(self._earlier_titles[code] for code in each.before),
                after=series(ids[code] for code in each.after),
            )
            for each in self.changes
            if each.kind != "kept"
        ]
        more = len(said) - MOST_SAID
        return said if more <= 1 else [*said[:MOST_SAID], f"There are {more} more changes."]

    @property
    def _earlier_titles(self) -> list[str]:
        named = zip(self.earlier_ids, self.earlier_names)
        return [f"{each} ({name})" if name else str(each) for each, name in named]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Lineage:
        return cls(**{**stored, "changes": [Change(**each) for each in stored["changes"]]})
