"""What is stored, as plain objects. The runner makes them, and reports read them."""

from __future__ import annotations

import getpass
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from ..common.base import NOISE, Labels, Score, digest
from ..measures.rules import Rule, best_settings
from ..measures.settings import Setting
from ..segments.preparation import Arrays, PreparationRecord

DONE, FAILED, UNFINISHED = "done", "failed", "unfinished"
RECOMMENDED, MAJORITY = "recommended", "majority"
HINTED = ", given "  # in a recommendation's note, before its hints
IMPORTED = "partitions"  # stands for the clusterer of partitions that were made elsewhere
TICK = timedelta(microseconds=1)  # the least step between two stored times


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def author() -> str:
    """`WHICHK_AUTHOR`, or else the login name."""
    try:
        return os.environ.get("WHICHK_AUTHOR") or getpass.getuser()
    except (KeyError, OSError, ImportError):  # a container's user may have no name
        return "unknown"


def accepted_ks(text: str | None) -> list[int]:
    """The known answers, which the views give as text such as 3;4."""
    return [int(k) for k in text.split(";")] if text else []


def width(k_min: int, k_max: int, k_values: Sequence[int] | None = None) -> int:
    """What ranges of k are ordered by: how many k they hold, then their span."""
    return len(k_values or range(k_min, k_max + 1)) * 10_000 + k_max - k_min


@dataclass
class PartitionRecord:
    k: int  # as requested; `len(sizes)` is the k achieved
    labels: Labels
    sizes: list[int]
    setting: str | None = None  # the swept value or the imported column that gave it
    exemplars: Arrays | None = None  # for placing new rows, where the sample is not all rows
    cluster_ids: list[int | str] | None = None  # by code, if it was imported


@dataclass
class CurveRecord:
    """One measure, with fixed options, over k."""

    key: str
    measure: str
    options: dict[str, Any]
    kind: str
    better: str | None
    min_k: int
    scores: dict[Setting, Score] = field(default_factory=dict)
    seconds: float = 0.0
    version: str | None = None  # with none, its values are never reused
    source_hash: str | None = None
    basis: str = ""  # its key, but for the range of k

    @property
    def subject(self) -> str:
        return digest(self.measure, self.options, self.version)

    def __getstate__(self) -> dict[str, Any]:
        """A score that is only a number travels between processes as one, which is far quicker."""
        packed = {at: s.value if _is_bare(s) else s for at, s in self.scores.items()}
        return vars(self) | {"scores": packed}

    def __setstate__(self, state: dict[str, Any]) -> None:
        packed = state["scores"].items()
        vars(self).update(
            state, scores={at: s if type(s) is Score else Score(s) for at, s in packed}
        )


def _is_bare(score: Score) -> bool:
    return (score.se, score.sample_size, score.reason, score.details) == (None,) * 4


@dataclass
class SweepRecord:
    """The work on one dataset version with one clusterer and seed. Studies share it."""

    key: str
    clusterer: str
    params: dict[str, Any]
    seed: int
    classifier: str
    versions: dict[str, str] | None  # None if it is never reused
    by_setting: bool = False  # swept or imported, so that several partitions may have one k
    partitions: dict[Setting, PartitionRecord] = field(default_factory=dict)
    curves: dict[str, CurveRecord] = field(default_factory=dict)

    @property
    def config(self) -> dict[str, Any] | None:
        """The clusterer as a spec names it. A `_target_` in a database is never imported."""
        is_foreign = self.params.keys() & {"_target_", "estimator"}
        return None if is_foreign else {**self.params, "name": self.clusterer}

    @property
    def sizes(self) -> dict[Setting, list[int]]:
        return {setting: partition.sizes for setting, partition in self.partitions.items()}


@dataclass
class LevelRecord:
    """One of a recommendation's partitions. A summary comes without the arrays."""

    k: int
    confidence: float
    clusterer: str
    view: str
    standardized: bool  # whether its columns were weighed equally
    sizes: list[int]
    adjusted_rand: float | None  # against the dataset's labels
    labels: Any = None
    assigner: Arrays = field(default_factory=dict)
    nesting: str = ""  # how its clusters lie within those of the level before
    names: list[str] = field(default_factory=list)  # by cluster, those that known rows give


@dataclass
class RecommendationRecord:
    key: str
    levels: list[LevelRecord]  # from coarse to fine
    answer_index: int
    evidence: str
    alternatives: Sequence[Mapping[str, Any]]
    k_min: int
    k_max: int
    sample_size: int | None
    seconds: float
    notes: list[str] = field(default_factory=list)
    natural: bool = True  # false for a segmentation of data that have no clusters
    belief: Arrays = field(default_factory=dict, repr=False)  # empty in a summary
    undecided: bool = False  # the rows are too few to tell, so this is only the likeliest split
    hints: str = ""  # what it was told, such as `5 answers`

    @property
    def answer(self) -> LevelRecord:
        return self.levels[self.answer_index]

    def number_of(self, level: object) -> int | None:
        """Which level this is, from 1."""
        return next((n for n, each in enumerate(self.levels, 1) if each is level), None)

    @property
    def note(self) -> str:
        given = HINTED + self.hints if self.hints else ""
        return f"confidence {self.answer.confidence:.2f}{given}"

    def summary(self) -> dict[str, Any]:
        """All but the arrays, as it is stored."""
        bare = [replace(level, labels=None, assigner={}) for level in self.levels]
        stored = asdict(replace(self, levels=bare, belief={}))
        del stored["belief"]
        return stored

    @classmethod
    def from_summary(cls, summary: dict[str, Any]) -> RecommendationRecord:
        found = cls(**summary)
        found.levels = [LevelRecord(**each) for each in summary["levels"]]
        return found

    def as_pick(self) -> PickRecord:
        k, span = self.answer.k, (self.k_min, self.k_max)
        return PickRecord(
            RECOMMENDED, Rule("model"), {}, None, k, *span, k == self.k_max, True, self.note
        )


@dataclass
class PickRecord:
    criterion: str
    rule: Rule
    options: dict[str, Any]  # the measure's
    curve: str | None  # the curve's key; None for the majority and the recommendation
    k: int | None
    k_min: int
    k_max: int
    at_edge: bool
    says_one: bool
    note: str | None
    k_values: list[int] | None = None  # the k asked for, where the range has gaps
    setting: str | None = None
    measure_version: str | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """The measure's options with the rule's."""
        return self.rule.with_options(self.options)

    @property
    def key(self) -> str:
        """Picks of one key answer the same question, so a run shows only one of them."""
        return digest(self.criterion, self.rule.name, self.settings, self.measure_version)


@dataclass
class PluginRecord:
    location: str
    source: str | None  # None for an installed module


@dataclass
class RequestRecord:
    """What was asked of a run on one occasion."""

    key: str
    spec: dict[str, Any]  # as it was given
    # The spec's criteria with every rule and option written out, as settings to lay over it.
    # There are several where one list could not say it: a vote that leaves some criteria out.
    resolved: list[dict[str, Any]] = field(default_factory=list)
    libraries: dict[str, str] = field(default_factory=dict)
    plugins: list[PluginRecord] = field(default_factory=list)
    declares_k: bool = False
    path: str | None = None  # of the data's file
    file_stamp: str | None = None  # its size and time when it was read; or see `unused_stamp`
    requested_at: datetime = field(default_factory=now)
    # These are stored with it, and read back only through the views.
    author: str = field(default_factory=author)
    git_commit: str | None = None  # of the spec's file
    factors: dict[str, Any] = field(default_factory=dict)  # what sets its dataset apart in a design
    id: int | None = None


@dataclass
class RunRecord:
    """One dataset, preprocessing, clusterer and seed in a study, with its picks.

    The runner fills one in for each request. One that is read back has what is current of them all.
    """

    study: str
    key: str
    question: str  # equal for runs that differ only in their clusterer
    dataset: str
    preparation: PreparationRecord
    sweep: SweepRecord
    request: RequestRecord
    k_min: int
    k_max: int
    accepted_k: list[int]
    k_values: list[int] | None = None  # the k asked for, where the range has gaps
    status: str = UNFINISHED
    error: str | None = None
    finished_at: datetime | None = None
    seconds: float = 0.0
    values_computed: int = 0
    values_reused: int = 0
    shown: dict[str, tuple[int, int]] = field(default_factory=dict)  # by curve, the k asked for
    picks: list[PickRecord] = field(default_factory=list)
    recommendation: RecommendationRecord | None = None
    id: int | None = None

    @property
    def is_imported(self) -> bool:
        return self.sweep.clusterer == IMPORTED

    @property
    def curves(self) -> list[CurveRecord]:
        return [self.sweep.curves[key] for key in self.shown]

    @property
    def other_ranges(self) -> list[str]:
        """The criteria that were asked for on another range of k than the run's."""
        named = (
            f"{pick.criterion} on {pick.k_min}..{pick.k_max}"
            for pick in self.picks
            if pick.criterion != RECOMMENDED
            and (pick.k_min, pick.k_max) != (self.k_min, self.k_max)
        )
        return list(dict.fromkeys(named))

    def span(self, curve: CurveRecord) -> tuple[int, int]:
        """The range of k that the curve's picks were made on, or else the run's."""
        readers: list[Any] = [pick for pick in self.picks if pick.curve == curve.key] or [self]
        return min(each.k_min for each in readers), max(each.k_max for each in readers)

    def values(self, curve: CurveRecord) -> dict[int, Score]:
        """The curve over its range. Of several settings with one k, the best stands for it."""
        low, high = self.span(curve)
        best = best_settings(curve.scores, curve.better).items()
        return {k: curve.scores[setting] for k, setting in best if low <= k <= high}


def in_input_order(labels: Labels, dataset: Any) -> Labels:
    """One label for each of the dataset's input rows, and `NOISE` for those that were left out."""
    import numpy as np

    placed = np.full(dataset.input_rows, NOISE, labels.dtype)
    placed[dataset.kept] = labels
    return placed
