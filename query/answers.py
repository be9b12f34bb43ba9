"""Which partition a run stands for, and why. Every output takes it from `answer_of`."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from statistics import median_high, multimode
from typing import Any

from ..common.base import InputError, listed, unknown
from ..common.confidence import EARNED
from ..common.options import checked
from ..common.wording import counted, listing
from ..measures.settings import Setting, as_setting, in_order, k_of, name_of
from ..storage.records import HINTED, RECOMMENDED, LevelRecord
from .summary import RunSummary

GIVEN, SEGMENTED = "given", "a segmentation, in place of natural clusters"
UNDECIDED = "the likeliest split of rows that are too few to tell"


@dataclass(frozen=True)
class Wanted:
    """How a user names a partition. With nothing given, it is the run's answer."""

    k: int | None = None
    criterion: str | None = None
    setting: str | None = None  # such as resolution=0.8, or only 0.8, or an imported column
    level: int | None = None  # of the recommendation, from 1 for the coarsest

    def __post_init__(self) -> None:
        checked(self.k, int | None, "k")
        checked(self.level, int | None, "level")
        if len(given := [name for name, value in vars(self).items() if value is not None]) > 1:
            raise InputError(f"Give a {given[0]} or a {given[1]}, not both.")

    @property
    def is_recommended(self) -> bool:
        return self.k is None and self.setting is None and self.criterion in (None, RECOMMENDED)


ANSWER = Wanted()


def each_wanted(**which: Any) -> list[Wanted]:
    """A partition for each value of each of `Wanted`'s fields; with none, the answer."""
    if not any(isinstance(value, list | tuple | range) for value in which.values()):
        return [Wanted(**which)]
    named = [Wanted(**{name: each}) for name, values in which.items() for each in listed(values)]
    return named or [ANSWER]


@dataclass(frozen=True)
class Answer:
    """One of a run's partitions, and how it was come by."""

    k: int | None  # None if there is no answer
    why: str  # it completes "k = 3 is ..."
    setting: str | None = None
    level: LevelRecord | None = None  # if the recommendation made the partition
    votes: int = 0  # if it won a vote

    @property
    def is_standardized(self) -> bool:
        return bool(self.level and self.level.standardized)

    @property
    def is_given(self) -> bool:
        return self.why == GIVEN

    @property
    def name(self) -> str:
        return named(self.k, self.setting)

    @property
    def in_words(self) -> str:
        if self.why == UNDECIDED:
            return f"Too few rows to tell; perhaps {self.k} clusters"
        if self.k == 1 and self.level and self.level.confidence < EARNED and not self.is_given:
            return "No clear clusters"
        return f"{self.k} segments" if self.why == SEGMENTED else k_in_words(self.k)

    @property
    def headline(self) -> str:
        why = "as given" if self.is_given else self.why
        return f"{self.name}, {why}" if self.k else why

    @property
    def sentence(self) -> str:
        if not self.k:
            return f"{self.why.capitalize()}."
        return f"{self.name} {'was' if self.is_given else 'is'} {self.why}."


def named(k: int | None, setting: str | None = None) -> str:
    return "no pick" if k is None else f"k = {k}" + (f" ({setting})" if setting else "")


def k_in_words(k: int | None) -> str:
    return "No answer" if k is None else "No clusters" if k == 1 else f"{k} clusters"


def answer_of(run: RunSummary, wanted: Wanted = ANSWER) -> Answer:
    """What the user names; else their own partitions, the recommendation, or the vote."""
    if wanted.k is not None:
        return Answer(wanted.k, GIVEN, name_of(_with_k(run, wanted.k)))
    if wanted.setting is not None:
        setting = _with_setting(run, str(wanted.setting))
        return Answer(k_of(setting), GIVEN, name_of(setting))
    if not wanted.is_recommended:
        return _picked_by(run, str(wanted.criterion))
    if wanted != ANSWER or (run.recommendation and not run.is_imported):
        return _recommended(run, wanted.level)
    return swept_answer(run)


def swept_answer(run: RunSummary) -> Answer:
    """Among the run's own partitions, whatever the recommendation says."""
    picks = [as_setting(v.pick.k, v.pick.setting) for v in run.voters if v.pick.k]
    if picks := [each for each in picks if each in run.own_settings or not run.is_imported]:
        return _by_vote(run, picks)
    if run.k_min == run.k_max and not run.is_imported:
        with suppress(InputError):  # the clusterer may not have reached it
            return answer_of(run, Wanted(run.k_min))
    elif len(run.own_settings) == 1:
        return Answer(k_of(run.own_settings[0]), GIVEN, name_of(run.own_settings[0]))
    return Answer(None, "no criterion made a pick")


def _recommended(run: RunSummary, number: int | None) -> Answer:
    if not (found := run.recommendation):
        raise InputError("This run has no recommendation, so give a k or a criterion.")
    if number is not None and not 1 <= number <= len(found.levels):
        raise InputError(
            f"There is no level {number}: the recommendation has "
            f"{counted(len(found.levels), 'level')}, counted from 1."
        )
    level = found.answer if number is None else found.levels[number - 1]
    why = f"recommended with confidence {level.confidence:.2f}"
    if found.hints:
        why += HINTED + found.hints
    if found.k_min == found.k_max:
        why = GIVEN
    elif not found.natural:
        why = SEGMENTED
    elif found.undecided and level is found.answer:
        why = UNDECIDED
    elif level is not found.answer:
        why = f"level {number} of the recommendation, with confidence {level.confidence:.2f}"
    return Answer(level.k, why, level=level)


def _by_vote(run: RunSummary, picks: list[Setting]) -> Answer:
    """A plurality vote: among imported partitions for one of them, and otherwise for its k."""
    votes = Counter(picks if run.is_imported else map(k_of, picks))
    leaders, most = sorted(multimode(votes.elements()), key=in_order), max(votes.values())
    winner = leaders[0]
    why = f"picked by {most} of {counted(len(run.voters), 'criterion', 'criteria')}"
    is_swept = not run.is_imported and any(map(name_of, picks))
    if is_swept:
        winner = median_high(map(k_of, leaders))  # a sweep's few criteria often all differ
    if winner != leaders[0] and most == 1 and len(leaders) > 2:
        why = f"the middle of {len(leaders)} different picks"
    elif tied := [named(k_of(each), name_of(each)) for each in leaders if each != winner]:
        why += f", tied with {listing(tied, 4)}"
    setting = winner if run.is_imported else _with_k(run, k_of(winner))
    return Answer(k_of(setting), why, name_of(setting), votes=most)


def _with_k(run: RunSummary, k: int) -> Setting:
    """Of several, the one that most criteria pick, and then the one with least noise."""
    whole = [each for each, sizes in run.sizes.items() if len(sizes) == k_of(each)]
    if not (found := sorted((each for each in whole if k_of(each) == k), key=in_order)):
        if k == 1:  # it needs no fit
            return 1
        ks = ", ".join(map(str, sorted(set(map(k_of, whole)))))
        raise InputError(f"There is no partition with k = {k}; there are {ks or 'none'}.")
    votes = Counter(vote.pick.setting for vote in run.votes if vote.pick.k == k)
    return max(found, key=lambda each: (votes[name_of(each)], sum(run.sizes[each])))


def _with_setting(run: RunSummary, name: str) -> Setting:
    settings = {str(name_of(each)): each for each in run.own_settings if name_of(each)}
    if name in settings:
        return settings[name]
    parameter, _, value = name.rpartition("=")
    for known, setting in settings.items():
        swept, _, own = known.partition("=")
        if own and parameter in ("", swept) and _as_number(own) == _as_number(value):
            return setting
    raise unknown("setting", name, settings)


def _as_number(text: str) -> float | str:
    """So that 1 and 1.0 are one setting."""
    with suppress(ValueError):
        return float(text)
    return text


def _picked_by(run: RunSummary, criterion: str) -> Answer:
    every = run.votes + run.majorities
    if not (votes := [v for v in every if criterion in (v.pick.criterion, v.label)]):
        raise unknown("criterion", criterion, [vote.label for vote in every])
    # Of several versions of a measure, the last stored counts.
    newest = {str((v.pick.rule.name, v.pick.settings)): v.pick for v in votes}.values()
    if len({(pick.k, pick.setting) for pick in newest}) > 1:
        labels = listing([vote.label for vote in votes])
        raise InputError(f"{criterion} has several picks here. Name one: {labels}.")
    *_, pick = newest
    if pick.k is None:
        raise InputError(f"{criterion} made no pick: {pick.note}.")
    latest = "'s latest version" if len({v.pick.measure_version for v in votes}) > 1 else ""
    why = f"the pick of {criterion}{latest}" if run.voters else GIVEN
    return Answer(pick.k, why, pick.setting or name_of(_with_k(run, pick.k)))
