"""Answers on pairs of rows and rows of known kinds, and how a partition stands to them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ...common.base import InputError, Labels
from ...common.wording import counted

Pair = tuple[int, int]


@dataclass(frozen=True)
class Hints:
    """Must-link and cannot-link pairs, and labelled rows. Any of them may be wrong."""

    answers: Mapping[Pair, bool] = field(default_factory=dict)  # whether the two are of one kind
    known: Mapping[int, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.answers or self.known)

    def __or__(self, later: "Hints") -> "Hints":
        """A later hint on a pair or a row replaces the earlier one."""
        answers, known = {**self.answers, **later.answers}, {**self.known, **later.known}
        return Hints(dict(sorted(answers.items())), dict(sorted(known.items())))

    @classmethod
    def of(
        cls, same: Iterable[Pair], different: Iterable[Pair], known: Mapping[int, str]
    ) -> "Hints":
        alike, unlike = ({(min(pair), max(pair)) for pair in each} for each in (same, different))
        if alike & unlike:
            raise InputError("A pair of rows is given both as the same and as different.")
        if any(first == second for first, second in alike | unlike):
            raise InputError("A pair needs two different rows.")
        kinds = {row: " ".join(str(kind).split()) for row, kind in known.items()}
        answers = dict.fromkeys(alike, True) | dict.fromkeys(unlike, False)
        return cls() | cls(answers, {row: kind for row, kind in kinds.items() if kind})

    def pairs(self, same: bool) -> list[Pair]:
        return [pair for pair, answer in self.answers.items() if answer == same]

    @property
    def rows(self) -> list[int]:
        return sorted({row for pair in self.answers for row in pair}.union(self.known))

    @property
    def in_words(self) -> str:
        """Such as `5 answers and 1 known row`."""
        counts = {"answer": len(self.answers), "known row": len(self.known)}
        return " and ".join(counted(count, what) for what, count in counts.items() if count)

    def renumbered(self, numbers: Mapping[int, int]) -> "Hints":
        """Without those on rows that have no new number. The rows must keep their order."""
        answers = {
            (numbers[first], numbers[second]): same
            for (first, second), same in self.answers.items()
            if first in numbers and second in numbers
        }
        known = {numbers[row]: kind for row, kind in self.known.items() if row in numbers}
        return Hints(answers, known)

    def contradicted_by(self, labels: Labels) -> "Hints":
        """Each kind is matched to one cluster, the greatest overlaps first."""
        answers = {
            (first, second): same
            for (first, second), same in self.answers.items()
            if (labels[first] == labels[second]) != same
        }
        kind_of: dict[int, str] = {}
        for (cluster, kind), _ in self._overlaps(labels):
            if kind not in kind_of.values():
                kind_of.setdefault(cluster, kind)
        known = {row: kind for row, kind in self.known.items() if kind_of.get(labels[row]) != kind}
        return Hints(answers, known)

    def cluster_names(self, labels: Labels) -> dict[int, str]:
        """From the known rows: `a + b` where two kinds are common, `a (2)` for a second part."""
        most: dict[int, int] = {}
        kinds: dict[int, list[str]] = {}
        for (cluster, kind), count in self._overlaps(labels):
            if 2 * count > most.setdefault(cluster, count):
                kinds.setdefault(cluster, []).append(kind)
        names: dict[int, str] = {}
        for cluster, own in kinds.items():
            name = stem = " + ".join(sorted(own))
            part = 1
            while name in names.values():
                part += 1
                name = f"{stem} ({part})"
            names[cluster] = name
        return dict(sorted(names.items()))

    def _overlaps(self, labels: Labels) -> list[tuple[tuple[int, str], int]]:
        return Counter((int(labels[row]), kind) for row, kind in self.known.items()).most_common()


NO_HINTS = Hints()
