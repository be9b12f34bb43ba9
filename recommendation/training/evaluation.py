"""How often the model is right on families that it was not trained on, beside single criteria."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

import numpy as np

from ...clusterers.choice import choose
from ...common.base import NOISE, Floats, Labels
from ...geometry.labels import encode
from ...geometry.space import make_space
from ...geometry.stacks import adjusted_rands
from ...measures.registry import get_measure
from ...measures.rules import Curve, apply_rule
from ...measures.sweep import Sweep, evaluate
from ..candidates.recipes import USUAL_K
from ..decision.belief import believe
from ..decision.limits import make_limits
from ..decision.model import Model, signs_of
from ..pipeline import Search
from .examples import Example
from .problems import Problem

CONFIDENT = 0.8
# The single criteria to beat, by clusterer; None is the metric's default.
RIVALS = {
    None: (
        "calinski_harabasz",
        "silhouette",
        "davies_bouldin",
        "krzanowski_lai",
        "jump",
        "gap_pc",
        "prediction_strength",
        "mixture_bic",
        "mixture_icl",
    ),
    "spectral": ("eigengap",),
    "hdbscan": ("dbcv",),
}


@dataclass(frozen=True)
class Outcome:
    """The model's favourite on one example, for calibration."""

    example: Example
    model: Model
    hit: bool
    signs: Floats  # of its k being right, from which the confidence follows


class ScoredPick(NamedTuple):
    """One method's answer on one set."""

    k: int | None
    agreement: float  # its partition's adjusted Rand index with the known classes
    confidence: float | None = None


class Summary(TypedDict):
    """How one method did on some sets."""

    method: str
    sets: int
    misses: int
    hit_rate: float | None
    adjusted_rand: float | None
    one_on_noise: float | None
    false_one: float | None
    confident: float | None
    confident_hit_rate: float | None


def judge(model: Model, example: Example) -> Outcome:
    ks, shares = example.table.ks, model.shares(example.table)
    belief = believe(list(example.partitions), ks, shares)
    at = belief.positions[belief.best]
    signs = signs_of(belief, float(shares[ks == ks[at]].sum()), example.table)
    return Outcome(example, model, int(ks[at]) in example.true_k, signs)


def final_answer(model: Model, problem: Problem) -> ScoredPick:
    """What a user would get: after every rule, and with a label for every row."""
    found = Search(problem.data, make_limits(None, None, problem.data.n), model, 0).decide()
    return ScoredPick(found.k, _agreement(problem.labels, found.labels), found.confidence)


def leave_families_out(
    examples: Sequence[Example], fit: Callable[[list[Example]], Model], folds: int
) -> list[Outcome]:
    """Grouped cross-validation: each example's outcome under a model without its family."""
    families = sorted({each.family for each in examples})
    fold_of = {family: at % folds for at, family in enumerate(families)}
    outcomes = {}
    for fold in sorted(set(fold_of.values())):
        model = fit([each for each in examples if fold_of[each.family] != fold])
        for at, each in enumerate(examples):
            if fold_of[each.family] == fold:
                outcomes[at] = judge(model, each)
    return [outcomes[at] for at in range(len(examples))]


def criterion_picks(problem: Problem) -> dict[str, ScoredPick]:
    """Each single criterion's k from 1 to 25, and its partition's adjusted Rand index."""
    data = problem.data
    space, ks = make_space(data.X, data.metric, data.variables), range(1, USUAL_K + 1)
    picks = {}
    for clusterer, names in RIVALS.items():
        sweep = Sweep(space, ks, choose(clusterer, data.metric).method)
        for name in names:
            measure = get_measure(name)
            assert measure.rule
            scores = evaluate(sweep, measure, range(1, USUAL_K + 1 + measure.rule.reach[1]))
            curve = Curve.of(scores, 1, USUAL_K, measure.better)
            k = apply_rule(measure.rule, curve, {}, measure.min_k).k
            labels = sweep.labels.get(curve.settings.get(k or 1, 1), sweep.labels[1])
            picks[f"{name} ({clusterer or 'default'})"] = ScoredPick(
                k, _agreement(problem.labels, labels)
            )
    return picks


def _agreement(truth: Labels, labels: Labels) -> float:
    """Without the rows that are known to be noise. Those found to be noise are one cluster."""
    known = truth != NOISE
    return float(adjusted_rands(encode(truth[known]), [encode(labels[known], noise=False)])[0])


def summary(
    method: str, true_ks: Sequence[tuple[int, ...]], picks: Sequence[ScoredPick]
) -> Summary:
    hits = np.array([each.k in accepted for each, accepted in zip(picks, true_ks)])
    says_one = np.array([each.k == 1 for each in picks])
    structureless = np.array([1 in accepted for accepted in true_ks])
    confidences = np.array([each.confidence for each in picks], float)
    confident = confidences >= CONFIDENT
    return {
        "method": method,
        "sets": len(hits),
        "misses": int((~hits).sum()),
        "hit_rate": _mean(hits),
        "adjusted_rand": _mean(np.array([each.agreement for each in picks])),
        "one_on_noise": _mean(says_one[structureless]),
        "false_one": _mean(says_one[~structureless]),
        "confident": _mean(confident[~np.isnan(confidences)]),
        "confident_hit_rate": _mean(hits[confident]),
    }


def comparison(
    true_ks: Sequence[tuple[int, ...]],
    answers: Sequence[ScoredPick],
    picks: Mapping[int, dict[str, ScoredPick]],
) -> list[Summary]:
    """`picks` are the criteria's on some of the sets, by the sets' positions."""
    shared, picked = [true_ks[at] for at in picks], list(picks.values())
    rivals = [summary(name, shared, [each[name] for each in picked]) for name in picked[0]]
    records = [summary("recommended", shared, [answers[at] for at in picks])]
    if len(answers) > len(picks):
        records.insert(0, summary("recommended, all sets", true_ks, answers))
    return records + sorted(rivals, key=lambda each: each["misses"])


def _mean(values: Floats) -> float | None:
    return round(float(values.mean()), 3) if len(values) else None
