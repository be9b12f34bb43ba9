"""Carrying out one run: partitions, then values, then picks. No database is touched here."""

from collections.abc import Callable
from time import perf_counter

from ...clusterers.choice import choose
from ...common.base import Score
from ...geometry.assigning.exemplars import FEWEST_IN_A_MEAN, exemplars
from ...geometry.labels import cluster_sizes
from ...geometry.models.latent_classes import class_model
from ...measures.registry import get_measure
from ...measures.rules import Curve, Rule, apply_rule, majority
from ...measures.settings import Setting, k_of, name_of
from ...measures.sweep import Sweep, evaluate
from ...storage.records import DONE, FAILED, MAJORITY, PartitionRecord, PickRecord, now
from ..planning.work import Work
from .data import WorkerData


def carry_out(
    work: Work, data: WorkerData, on_step: Callable[[Work, str], None]
) -> Exception | None:
    """Fill in `work.run`, and return the error if it failed. What was finished stays in it."""
    run, started = work.run, perf_counter()
    try:
        _compute(work, data, on_step)
    except _CallbackError as wrapped:
        raise wrapped.args[0] from None
    except Exception as error:
        run.status = FAILED
        run.error = f"{type(error).__name__}: {error} (in {work.step})".replace("\0", "")
        return error
    finally:
        run.seconds = perf_counter() - started
    conclude(work)
    return None


def conclude(work: Work) -> None:
    """Apply the rules to a run that has all its values."""
    run = work.run
    run.picks, run.status, run.finished_at = _picks(work), DONE, now()
    used = sum(len(_scores(work, key)) for key in work.wanted)
    run.values_reused = max(used - run.values_computed, 0)


class _CallbackError(Exception):
    """Carries an error of the caller's, which must not be taken for a failure of the run."""


def _compute(work: Work, data: WorkerData, on_step: Callable[[Work, str], None]) -> None:
    record = work.run.sweep
    spec, weighted = work.spec, data.weights is not None
    method = None if work.given else choose(spec.clusterer, spec.metric, weighted).method
    known = {setting: each.labels for setting, each in record.partitions.items()}
    known |= work.given.labels if work.given else {}
    sweep = Sweep(data.space, work.ks, method, work.spec.seed, known, data.truth)

    def begin(step: str) -> None:
        """Record the new partitions first, so that the caller can store them as a checkpoint."""
        work.step = step
        for setting in sweep.labels.keys() - record.partitions.keys():
            record.partitions[setting] = _partition_record(work, data, sweep, setting)
        try:
            on_step(work, step)
        except Exception as error:
            raise _CallbackError(error) from error

    def ks_to_fit() -> set[int]:
        """Tell the sweep of the measures to come, which may need k beyond the range."""
        planned = work.missing().items()
        return set(work.ks).union(
            *(sweep.plan(get_measure(record.curves[key].measure), ks) for key, ks in planned)
        )

    begin(record.clusterer)
    sweep.fit(ks_to_fit())
    if record.by_setting:  # only now is it known which k there are
        begin(record.clusterer)
        work.cover(sweep.labels)
        sweep.ks = work.ks
        sweep.fit(ks_to_fit())
    for key, wanted in work.missing().items():
        curve = record.curves[key]
        begin(curve.measure)
        started, before = perf_counter(), len(curve.scores)
        curve.scores = evaluate(sweep, curve.measure, wanted, **curve.options) | curve.scores
        curve.seconds += perf_counter() - started
        work.run.values_computed += len(curve.scores) - before
    begin("storing")


def _partition_record(
    work: Work, data: WorkerData, sweep: Sweep, setting: Setting
) -> PartitionRecord:
    labels = sweep.labels[setting]
    record = PartitionRecord(
        k_of(setting), labels, cluster_sizes(labels).tolist(), name_of(setting)
    )
    record.cluster_ids = work.given.cluster_ids.get(setting) if work.given else None
    if len(storable := data.storable_rows) < len(labels) and record.sizes:
        record.exemplars = exemplars(sweep.space, labels, work.run.sweep.classifier, storable)
    # The model of a very small class would give away its rows' answers.
    is_discreet = len(storable) == len(labels) or min(record.sizes, default=0) >= FEWEST_IN_A_MEAN
    has_model = work.run.sweep.classifier == "likeliest" and len(record.sizes) > 1 and is_discreet
    if has_model and (model := class_model(sweep.space, labels, blur=not len(storable))):
        record.exemplars = (record.exemplars or {}) | model.to_arrays()
    return record


def _scores(work: Work, key: str) -> dict[Setting, Score]:
    wanted = set(work.wanted[key])
    return {s: score for s, score in work.run.sweep.curves[key].scores.items() if k_of(s) in wanted}


def _picks(work: Work) -> list[PickRecord]:
    run, picks, sizes = work.run, [], work.run.sweep.sizes
    advice = _advice(work)
    shared = {"k_min": run.k_min, "k_max": run.k_max, "k_values": run.k_values}
    for criterion, key in work.criteria:
        curve, rule = run.sweep.curves[key], criterion.rule
        assert rule
        values = Curve.of(_scores(work, key), run.k_min, run.k_max, curve.better, run.k_values)
        pick = apply_rule(rule, values, sizes, curve.min_k, advice)
        says_one = pick.k == 1 or get_measure(curve.measure).says_one(rule)
        described = {"says_one": says_one, "measure_version": curve.version, **vars(pick), **shared}
        picks.append(PickRecord(criterion.name, rule, curve.options, key, **described))
    if voters := sorted(work.asked.voters):
        vote = majority([each.k for each in picks if each.criterion in voters], run.k_max, advice)
        described = {"says_one": True, **vars(vote), **shared}
        picks.append(PickRecord(MAJORITY, Rule("vote"), {"voters": voters}, None, **described))
    return picks


def _advice(work: Work) -> str | None:
    """How to reach a greater k. A wider range brings no more of the settings that a user listed."""
    if work.spec.k.is_given:
        return None
    return "add finer partitions" if work.lists_settings else "widen the range with a larger k.max"
