"""Retrain the recommendation, on generated data or on labelled data of your own."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from ...common.base import InputError
from ...common.threads import usable_cores, using_threads
from ...common.wording import counted
from ...datasets import Dataset, DatasetSpec, expand, listed_metric, load
from ...recommendation.decision.model import Model
from ...recommendation.sampling.sample import Data
from ...recommendation.training.evaluation import (
    Outcome,
    Summary,
    comparison,
    criterion_picks,
    final_answer,
)
from ...recommendation.training.examples import make_example
from ...recommendation.training.models import adapt, from_scratch
from ...recommendation.training.problems import Problem, generated_problem, lessons
from ..common import add_database, note
from ..showing.output import inputs_of
from ..showing.tables import write_records

Result = TypeVar("Result")
Source = Callable[[], Problem]  # generated sets are made where they are used, and not kept

ROUNDS, ROUNDS_BESIDE_OWN = 60, 2
# The criteria that refit are slow, so of the generated sets they get the first few small ones.
COMPARED_ROUNDS, COMPARED_CELLS = 2, 12_000


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", dest="model", metavar="FILE", help="where to write the model, as .npz")
    add("--data", action="append", default=[], metavar="PATH", help="a labelled file or folder")
    add("--label", metavar="COLUMN", help="the column of --data that holds the known classes")
    add("--noise-label", metavar="VALUE", help="the label of rows that are in no class")
    add("--study", action="append", default=[], help="a stored study with labelled datasets")
    add_database(parser)
    add(
        "--rounds",
        type=int,
        help=f"of about 90 generated sets each; by default {ROUNDS}, "
        f"or {ROUNDS_BESIDE_OWN} beside data of your own",
    )
    add("--evaluate", action="store_true", help="print results on families left out of training")
    add("--format", choices=["table", "csv", "json"], help="of that table")
    add("--jobs", type=int, help="processes; by default the usable cores")


def run(args: Namespace) -> int:
    _check(args)
    jobs = args.jobs if args.jobs and args.jobs > 0 else usable_cores()
    own: list[Source] = [partial(_as_it_is, each) for each in _own_problems(args)]
    rounds = (ROUNDS_BESIDE_OWN if own else ROUNDS) if args.rounds is None else args.rounds
    generated: list[Source] = [
        partial(generated_problem, *lesson) for lesson in lessons(range(rounds))
    ]
    sources = [*own, *generated]
    made = _on_processes([(make_example, source) for source in sources], jobs, "Clustering")
    examples = [each for each in made if each]
    if not examples:
        raise InputError("There is nothing to learn from. Give labelled data, or --rounds 1.")

    note("Training")
    with using_threads(jobs):
        if own:
            mine = [each for each in made[: len(own)] if each]
            model, outcomes = adapt(mine, examples[len(mine) :], args.evaluate)
        else:
            model, outcomes = from_scratch(examples)
    if args.model:
        made_from = [*args.data, *(inputs_of(args) if args.study else ())]
        model.save(Path(args.model).expanduser(), made_from)
        sets = counted(len(examples), "set")
        note(f"Wrote {args.model}, from {sets}. Use it with model={args.model}.")
    if args.evaluate:
        if not outcomes:
            raise InputError("There is nothing to evaluate: each of your sets has too few rows.")
        judged = [source for source, each in zip(sources, made) if each]
        records = _evaluation(model, judged, outcomes, bool(own), jobs)
        write_records(Namespace(format=args.format, output=None), records)
    return 0


def _evaluation(
    model: Model, sources: list[Source], outcomes: list[Outcome], are_own: bool, jobs: int
) -> list[Summary]:
    """Each set is clustered again, with the networks that did not see it."""
    blind = (replace(each.model, calibration=model.calibration) for each in outcomes)
    tasks = [(partial(final_answer, each), source) for each, source in zip(blind, sources)]
    answers = _on_processes(tasks, jobs, "Judging")
    count = len(outcomes) if are_own else len(list(lessons(range(COMPARED_ROUNDS))))
    compared = [
        at
        for at, source in enumerate(sources[:count])
        if are_own or source().data.X.size <= COMPARED_CELLS
    ]
    picks = _on_processes([(criterion_picks, sources[at]) for at in compared], jobs, "Comparing")
    true_ks = [each.example.true_k for each in outcomes]
    return comparison(true_ks, answers, dict(zip(compared, picks)))


def _check(args: Namespace) -> None:
    if not args.model and not args.evaluate:
        raise InputError("Say where the model goes with -o model.npz, or ask for --evaluate.")
    if args.model and (path := Path(args.model).expanduser()).suffix != ".npz":
        raise InputError(f"A model is written as .npz, so {args.model} will not do.")
    if args.model and not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} for the model. Create it first.")


def _own_problems(args: Namespace) -> Iterator[Problem]:
    for path in args.data:
        for spec in expand(DatasetSpec(path=path, label=args.label, noise_label=args.noise_label)):
            dataset = load(spec, metric := listed_metric(spec) or "euclidean")
            if dataset.labels is None:
                raise InputError(
                    f"{spec.path} has no known classes. Name their column with --label."
                )
            yield _problem(dataset, Data(dataset.X, metric, dataset.variables))
    for study in args.study:
        from ...runner.stored import study_datasets

        found = [each for each in study_datasets(args.db, study) if each[0].labels is not None]
        if not found:
            raise InputError(
                f"The study {study!r} has no labelled dataset. Run it with dataset.label."
            )
        for dataset, X, metric in found:
            variables = dataset.variables if X.shape == dataset.X.shape else ()
            yield _problem(dataset, Data(X, metric, variables))


def _as_it_is(problem: Problem) -> Problem:
    return problem


def _problem(dataset: Dataset, data: Data) -> Problem:
    assert dataset.labels is not None
    true_k = dataset.true_k or (int(dataset.labels.max()) + 1,)
    return Problem(dataset.name, dataset.name, data, dataset.labels, true_k)


def _on_processes(
    tasks: Sequence[tuple[Callable[[Problem], Result], Source]], jobs: int, doing: str
) -> list[Result]:
    from joblib import Parallel, delayed

    from ...runner.execution.workers import exit_with

    results: list[Result] = []
    workers = Parallel(jobs, return_as="generator", initializer=exit_with, initargs=(os.getpid(),))
    for result in workers(delayed(_apply)(*task) for task in tasks):
        if len(results) % 100 == 0:
            note(f"{doing} set {len(results) + 1:,} of {len(tasks):,}")
        results.append(result)
    return results


def _apply(function: Callable[[Problem], Result], source: Source) -> Result:
    with using_threads(1):
        return function(source())
