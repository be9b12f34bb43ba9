"""What the report says about many runs: one study, or a comparison across several."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...common.base import InputError, listed
from ...common.progress import report_progress, tracked
from ...common.wording import counted, series
from ...query.answers import Answer, Wanted, k_in_words
from ...query.comparing import Comparison, compare
from ...query.naming import distinct_names
from ...query.solutions import of_pipelines
from ...query.solutions.summary import Solutions
from ...storage.database import Database
from ...storage.records import RECOMMENDED
from ..plots import comparison
from ..plots.solutions import solutions as plot_solutions
from ..style import Picture
from ..wording import percent
from .html import Image, optional
from .methods import Methods, study_methods
from .run import RunPage, run_page
from .study_runs import Study, StudyRun, Unfinished

IN_FULL, CURVES_EACH = 3, 12  # the datasets that get their pictures, and the curves of each
MOST_ROWS = 500  # in the tables of datasets and of runs
MOST_SAID = 6  # preparations that each get a sentence
COMPARED = (
    "Criteria were compared on the runs that they share. Hit rates have Wilson intervals that "
    "count datasets, not runs (Wilson 1927), and the criteria's ranks within datasets were "
    "compared by Friedman's test (Friedman 1937) and Nemenyi's critical difference (Demšar 2006)."
)

Tally = list[tuple[int, int]]  # each k with its votes, the most first


@dataclass(frozen=True)
class DatasetRow:
    """One dataset, prepared in one way."""

    name: str
    runs: list[StudyRun]  # each sweep once, the one that speaks for them first

    @property
    def lead(self) -> StudyRun:
        return self.runs[0]

    @property
    def answer(self) -> Answer:
        """The lead's, unless that is a count of votes in which the other runs have a say."""
        answer = self.lead.answer
        speaks_alone = answer.level or answer.is_given or self.lead.summary.is_imported
        if speaks_alone or len(self.runs) == 1 or not self.votes:
            return answer
        (k, most), *others = self.votes
        tied = [other for other, count in others if count == most]
        offered = sum(len(run.summary.voters) for run in self.runs)
        why = f"picked by {most} of the {offered} votes in {counted(len(self.runs), 'run')}"
        return Answer(k, f"{why}, tied with k = {series(tied)}" if tied else why, votes=most)

    @property
    def votes(self) -> Tally:
        return tally(self.runs)

    @property
    def other_ks(self) -> list[int]:
        """Those that other runs recommend."""
        answers = (run.answer for run in self.runs)
        return sorted({each.level.k for each in answers if each.level} - {self.answer.k})


@dataclass(frozen=True)
class Compared:
    found: Comparison
    pictures: list[Image]


@dataclass(frozen=True)
class StudyPage:
    title: str
    about: str
    headline: str
    reasons: list[str]
    solutions: Solutions | None
    solutions_picture: Image | None
    shows_best_solution: bool
    datasets: list[DatasetRow]
    dataset_count: int
    sections: list[RunPage]
    compared: Compared | None
    runs: list[tuple[StudyRun, Tally]]
    run_count: int
    unfinished: list[Unfinished]
    methods: Methods


def study_page(
    db: Database, study: Study, filters: Mapping[str, Any], by: list[str], title: str | None
) -> StudyPage:
    runs, datasets = sorted(study.runs, key=lambda run: run.id), _datasets(study.current)
    report_progress("Comparing the criteria")
    compared = _comparison(db, filters, by)
    solved = of_pipelines(db, [run.id for run in study.current], listed(filters["criterion"]))
    # Runs that share one recommendation have it as their answer, whatever they pick.
    is_open = len(datasets) > 1 or not datasets[0].answer.level
    first = solved.solutions[0] if solved and solved.solutions and is_open else None
    shown = [(each.lead.id, Wanted(), each.name) for each in datasets[:IN_FULL]]
    if first:
        wanted = Wanted(setting=first.setting) if first.setting else Wanted(first.k)
        shown = [(first.run_id, wanted, "The best solution")]
    leads = [study.load(db, run_id) for run_id, _, _ in shown]
    sections = [
        run_page(run, *each[1:], CURVES_EACH)
        for run, each in zip(tracked(leads, "Drawing the datasets"), shown)
    ]
    count = len({run.dataset for run in study.current})
    methods = study_methods(runs, count, leads[0].libraries)
    # A best criterion is the headline only if the criteria share several datasets.
    best = compared.found.records[0] if compared else None
    if compared and best and best["datasets"] > 1 and best["hit_rate"] is not None:
        headline, reasons = _best_criterion(compared.found)
        methods = replace(methods, text=f"{methods.text} {COMPARED}")
    elif solved and first:
        headline, reasons = k_in_words(first.k), solved.verdict
    else:
        headline, reasons = _answers(datasets, sections[0])
    studies = sorted({run.summary.study for run in runs})
    about = ["Study" if len(studies) == 1 else "Comparison", counted(len(runs), "run")]
    return StudyPage(
        title or series(studies, 4),
        " · ".join([*about, counted(count, "dataset")]),
        headline,
        reasons,
        solved,
        optional(partial(plot_solutions, solved)) if solved and solved.solutions[1:] else None,
        bool(first),
        datasets[:MOST_ROWS],
        len(datasets),
        sections,
        compared,
        [(run, tally([run])) for run in runs[:MOST_ROWS]],
        len(runs),
        study.unfinished,
        replace(methods, definitions=methods.definitions[:MOST_ROWS]),
    )


def tally(runs: Iterable[StudyRun]) -> Tally:
    ks = (vote.pick.k for run in runs for vote in run.summary.voters)
    return Counter(sorted(k for k in ks if k is not None)).most_common()


def _datasets(runs: Sequence[StudyRun]) -> list[DatasetRow]:
    groups: dict[tuple[str, str, str], dict[int, StudyRun]] = defaultdict(dict)
    for run in runs:
        groups[run.dataset, run.summary.preprocess, run.summary.metric][run.sweep_id] = run
    names = distinct_names([(name, {"preprocess": p, "metric": m}) for name, p, m in groups])

    def precedence(run: StudyRun) -> tuple[bool, bool, int]:
        return not run.summary.is_imported, not run.summary.recommendation, run.id

    return [
        DatasetRow(name, sorted(members.values(), key=precedence))
        for name, members in zip(names, groups.values())
    ]


def _comparison(db: Database, filters: Mapping[str, Any], by: list[str]) -> Compared | None:
    def view(name: str, by: Sequence[str] = ()) -> Comparison:
        return compare(db, view=name, by=by, **filters)

    try:
        found = view("criteria")
    except InputError:
        if filters["criterion"]:
            raise
        return None  # no run has a choice of k
    groups = [view("criteria", by=by)] if by else []
    drawings: list[Callable[[], Picture]] = [
        *(partial(comparison.hit_rates, each) for each in (found, *groups)),
        lambda: comparison.ranks(view("ranks")),
        lambda: comparison.against_datasets(view("datasets")),
        lambda: comparison.agreement(view("agreement")),
    ]
    return Compared(found, [each for each in map(optional, drawings) if each])


def _best_criterion(found: Comparison) -> tuple[str, list[str]]:
    best = found.records[0]
    if not best["hit_rate"]:
        return "No criterion finds the known k", found.notes[:1]
    tied = [each["criterion"] for each in found.records if each["hit_rate"] == best["hit_rate"]]
    names = ["whichk's recommendation" if name == RECOMMENDED else name for name in tied]
    rate = (
        f"{'It does' if len(tied) == 1 else 'Each does'} so in {percent(best['hit_rate'])} of "
        f"{counted(best['labelled_runs'], 'run')}, with a 95% interval of "
        f"{percent(best['hit_low'])} to {percent(best['hit_high'])}."
    )
    headline = f"{series(names, 3)} {'finds' if len(tied) == 1 else 'find'} the known k most often"
    return headline, [rate, *filter(None, (found.left_out, *found.test))]


def _answers(datasets: list[DatasetRow], first: RunPage) -> tuple[str, list[str]]:
    if len({each.lead.dataset for each in datasets}) > 1:
        return "The number of clusters in each dataset", []
    if len(datasets) > 1:
        return _by_preparation(datasets)
    [only] = datasets
    answer = only.answer
    if not answer.k and not only.lead.summary.votes:
        what = "These runs store values, and ask no criterion for a k. See `whichk surrogates`."
        return f"{counted(len(only.runs), 'run')} on {only.name}", [what]
    if answer.votes and not only.lead.summary.is_imported:
        vote = "That is a count of votes: these runs have no recommendation."
        return answer.in_words, [answer.sentence, vote]
    others = f"Other runs recommend k = {series(only.other_ks, last='or')}."
    return answer.in_words, [*first.opening, others] if only.other_ks else first.opening


def _by_preparation(datasets: list[DatasetRow]) -> tuple[str, list[str]]:
    """The answer for one dataset that was prepared in several ways."""
    answers = {each.name: each.answer for each in datasets}
    ks = sorted({answer.k for answer in answers.values() if answer.k})
    each = [f"For {name}: {answer.headline}." for name, answer in answers.items()][:MOST_SAID]
    if len(ks) > 1:
        lead = "The answer depends on how the data are prepared."
        return f"{series(ks, last='or')} clusters", [lead, *each]
    lead = f"The data were prepared in {len(datasets)} ways, and none gives another answer."
    return k_in_words(min(ks, default=None)), [lead, *each]
