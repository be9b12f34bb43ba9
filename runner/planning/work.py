"""What each run has to compute, under which identity, and how much of it is already stored."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...clusterers.registry import Choice, clusterers, versions_of
from ...common.base import InputError, canonical, digest
from ...common.provenance import installed, is_ours
from ...datasets.folders import declared_factors, factors_of
from ...datasets.imported.partitions import ImportedPartitions, read_partitions
from ...measures.external import direction
from ...measures.registry import get_measure
from ...measures.settings import Setting, k_of, name_of
from ...recommendation.hints.hints import Hints
from ...storage.records import (
    IMPORTED,
    CurveRecord,
    PluginRecord,
    RecommendationRecord,
    RequestRecord,
    RunRecord,
    SweepRecord,
)
from ..spec.criteria import Criteria, Criterion
from ..spec.plugins import with_imported_files
from ..spec.schema import EXECUTION, MAX_K, Spec, settings_of
from .hints import RowNames, read_hints, written_hints
from .prepare import Prepared, privacy_key

LIBRARIES = ("whichk", "numpy", "numba", "scipy")


@dataclass
class Question:
    """A request for the recommendation on one dataset, preprocessing and seed."""

    key: str
    seed: int
    model: str | None
    ks: Sequence[int] | None  # None leaves the search free
    min_size: float | None
    hints: Hints
    titles: dict[int, str]  # what to call the rows that the hints name
    answer: RecommendationRecord | None = None
    error: str | None = None


@dataclass
class Work:
    """One run to carry out. Its record starts with whatever is already stored."""

    spec: Spec
    run: RunRecord
    ks: list[int]  # those that criteria choose from
    asked: Criteria
    content: str  # the identity of its prepared data
    # Code with no version may have changed since any earlier command, so its keys hold this one's.
    command: str
    lists_settings: bool = False  # each of them is scored, whatever k it gives
    step: str = "preparation"  # the clusterer or measure under way
    number: int = 0  # its place in the study
    wanted: dict[str, list[int]] = field(default_factory=dict)  # by curve, the k to score
    criteria: list[tuple[Criterion, str]] = field(default_factory=list)  # each with its curve
    given: ImportedPartitions | None = None
    question: Question | None = None
    notes: list[str] = field(default_factory=list)  # on what it was given and cannot use
    memory: dict[str, float] = field(default_factory=dict)  # bytes, by what takes them
    seconds: float = 0.0  # a rough forecast for one core, if nothing of it were stored

    def missing(self) -> dict[str, list[int]]:
        """By curve, the k that have no value yet, or a setting with none."""
        sweep, left = self.run.sweep, {}
        for key, ks in self.wanted.items():
            scores = sweep.curves[key].scores
            unscored_settings = sweep.partitions.keys() - scores.keys()
            scored = set(map(k_of, scores)) - set(map(k_of, unscored_settings))
            left[key] = [k for k in ks if k not in scored]
        return {key: ks for key, ks in left.items() if ks}

    def seconds_left(self) -> float:
        wanted = sum(map(len, self.wanted.values()))
        left = sum(map(len, self.missing().values())) / wanted if wanted else not self.is_complete()
        return self.seconds * left

    def is_complete(self) -> bool:
        # A clusterer need not reach every k, so only the scores can show that it has been tried.
        return not self.missing() if self.wanted else set(self.ks) <= set(self.run.sweep.partitions)

    def resume_from(self, stored: SweepRecord) -> None:
        sweep = self.run.sweep
        sweep.partitions = dict(stored.partitions)
        self.cover(stored.partitions)
        for key in sweep.curves.keys() & stored.curves.keys():
            sweep.curves[key].scores = dict(stored.curves[key].scores)
            sweep.curves[key].seconds = stored.curves[key].seconds

    def cover(self, settings: Iterable[Setting]) -> None:
        """Take in the k that the user's own settings gave. With no range given, they set it."""
        found = {k_of(each) for each in settings if each != 1 and 0 < k_of(each) <= MAX_K}
        if not self.lists_settings or not found:
            return
        if not self.spec.k.is_given:
            every = range(1, max(*found, *self.ks) + 1)
            self.ks = sorted({1, *found}) if self.given else list(every)
        self.plan_curves(found)

    def plan_curves(self, beyond_range: Iterable[int] = ()) -> None:
        run, ks, keys = self.run, self.ks, dict[str, str]()
        run.k_min, run.k_max = ks[0], ks[-1]
        is_contiguous = len(ks) > ks[-1] - ks[0]
        run.k_values = None if is_contiguous else ks
        known, run.sweep.curves = run.sweep.curves, {}
        self.wanted, self.criteria, run.shown = {}, [], {}
        for criterion in self.asked.listed + self.asked.external:
            subject = canonical([criterion.measure, criterion.options])
            if subject not in keys:
                curve = _curve(criterion, ks, self.command)
                keys[subject], run.sweep.curves[curve.key] = curve.key, known.get(curve.key, curve)
            key = keys[subject]
            below, above = criterion.rule.reach if criterion.rule else (0, 0)
            reached = {k + step for k in ks for step in range(-below, above + 1)} - {0}
            self.wanted[key] = sorted(reached.union(beyond_range, self.wanted.get(key, ())))
            run.shown[key] = self.wanted[key][0], self.wanted[key][-1]
            if criterion.rule:
                self.criteria.append((criterion, key))


def plan_work(
    spec: Spec,
    prepared: Prepared,
    choice: Choice,
    criteria: Criteria,
    plugins: list[PluginRecord],
    command: str,
    given: ImportedPartitions | None = None,
) -> Work:
    """`given` are partitions from Python, in place of those that the spec names."""
    dataset, ks = prepared.dataset, _ks(spec, prepared)
    if spec.partitions and not given:
        given = read_partitions(spec.partitions, dataset, spec.dataset)
    if given:
        choice = _imported(given)
    by_setting = not choice.method or bool(choice.method.ladder)
    # Sweeps by setting, and those that store no rows, keep other things of the same fits.
    kept = (["by setting"] if by_setting else []) + privacy_key(spec)
    identity = digest(
        prepared.content, choice.name, choice.params, spec.seed, choice.versions, *kept
    )
    sweep = SweepRecord(
        identity if choice.versions is not None else digest(identity, command),
        choice.name,
        choice.params,
        spec.seed,
        choice.method.classifier if choice.method else "neighbour",
        choice.versions,
        by_setting,
    )
    hints, notes = read_hints(spec.hints, dataset)
    pinned = written_hints(hints, RowNames.of(dataset, spec.store_rows and bool(hints)))
    request = RequestRecord(
        key="",
        spec=_stored_spec(replace(spec, hints=pinned), choice),
        resolved=criteria.written_out(),
        libraries={name: installed(name) for name in LIBRARIES} | (choice.versions or {}),
        plugins=with_imported_files([each for each in plugins if each.location in spec.plugins]),
        declares_k=spec.dataset.true_k is not None,
        path=spec.dataset.path,
        file_stamp=prepared.file_stamp,
        factors=factors_of(spec.dataset),
    )
    run = RunRecord(
        study=spec.study,
        key=digest(dataset.name, identity),
        question=digest(dataset.name, prepared.content, spec.seed),
        dataset=dataset.name,
        preparation=prepared.record,
        sweep=sweep,
        request=request,
        k_min=ks[0],
        k_max=ks[-1],
        accepted_k=list(dataset.true_k),
    )
    asked = criteria if dataset.labels is not None else replace(criteria, external=[])
    work = Work(spec, run, ks, asked, prepared.content, command, choice.lists_settings, given=given)
    work.plan_curves()
    work.cover(given.labels if given else ())
    work.question = make_question(spec, prepared, ks, hints) if spec.recommend else None
    work.notes = notes + (given.notes if given else [])
    answers = sweep.key, list(sweep.curves), work.question and work.question.key
    stated = request.spec, request.file_stamp, prepared.record.key, run.accepted_k
    request.key = digest(run.key, answers, stated, *request.factors.items())
    return work


def _imported(given: ImportedPartitions) -> Choice:
    content = hashlib.sha256(canonical(list(given.cluster_ids.values())).encode())
    for setting, labels in given.labels.items():
        if k_of(setting) > MAX_K:
            raise InputError(
                f"The partition {name_of(setting)!r} has {k_of(setting):,} clusters, and k is "
                f"limited to {MAX_K:,}."
            )
        content.update(labels.tobytes())
    params = {"columns": list(map(name_of, given.labels)), "content": content.hexdigest()[:16]}
    return Choice(IMPORTED, params, None, {}, lists_settings=True)


def _ks(spec: Spec, prepared: Prepared) -> list[int]:
    dataset = prepared.dataset
    if not spec.k.classes:
        return spec.k.ks()
    if not dataset.true_k or dataset.true_k[0] > MAX_K:
        raise InputError(
            f"k=classes needs from 1 to {MAX_K:,} known classes in {dataset.name}. "
            "Set dataset.label or dataset.true_k."
        )
    return [dataset.true_k[0]]


def make_question(spec: Spec, prepared: Prepared, ks: list[int], hints: Hints) -> Question:
    from ...recommendation.decision.model import load_model, model_version

    if spec.model:
        load_model(spec.model)  # so that a bad one is refused before any work
    allowed = None if spec.recommend == "any_k" else ks if spec.k.classes else spec.k.allowed()
    if spec.min_size:
        from ...recommendation.decision.limits import make_limits

        make_limits(allowed, spec.min_size, prepared.X.shape[0])  # likewise
    built_in = [name for name, each in clusterers().items() if is_ours(each.function)]
    versions = model_version(spec.model), installed("numpy"), installed("numba")
    constraints = allowed and list(allowed), spec.min_size, spec.store_rows, *privacy_key(spec)
    evidence = list(hints.answers.items()), list(hints.known.items())
    key = digest(
        prepared.content, spec.seed, constraints, versions, versions_of(*built_in), evidence
    )
    names = RowNames.of(prepared.dataset, spec.store_rows and bool(hints))
    titles = {row: names.title(row) for row in hints.rows}
    return Question(key, spec.seed, spec.model, allowed, spec.min_size, hints, titles)


def _curve(criterion: Criterion, ks: list[int], command: str) -> CurveRecord:
    measure = get_measure(criterion.measure)
    code = measure.name, criterion.options, measure.version
    own = [each for each in (measure.source_hash, not measure.version and command) if each]
    better = direction(measure, criterion.options) if measure.kind == "external" else measure.better
    return CurveRecord(
        digest(*code, measure.range_dependent and ks, *own),
        *(measure.name, criterion.options, measure.kind, better, measure.min_k),
        version=measure.version,
        source_hash=measure.source_hash,
        basis=digest(*code, False, *own),
    )


def _stored_spec(spec: Spec, choice: Choice) -> dict[str, Any]:
    settings = {key: each for key, each in settings_of(spec).items() if key not in EXECUTION}
    if not settings["hints"]:
        del settings["hints"]
    if factors := declared_factors(spec.dataset):  # so that the spec holds without its folder
        settings["dataset"]["factors"] = factors
    if choice.method:
        version = spec.clusterer.get("version") if isinstance(spec.clusterer, dict) else None
        settings["clusterer"] = {"name": choice.name, **choice.params}
        settings["clusterer"] |= {"version": version} if version is not None else {}
    return settings
