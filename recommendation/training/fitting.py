"""Listwise learning to rank: the networks learn to put each example's best candidate first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPRegressor

from ...common.base import Array, Floats, Indices, InputError
from ...common.threads import thread_map
from ...geometry.sampling import generator
from ..decision.model import Layers, Model, outputs_of, standardized
from .examples import Example

BATCH = 24  # examples
HARDEST, RANDOM = 40, 16  # the wrong candidates of an example that an epoch looks at
UNLEARNABLE = 0.45  # if no candidate agrees this well with the labels, they do not mark clusters
RIGHT_K = 0.08  # what the right k adds to a candidate's adjusted Rand index
GOOD, IDEAL = 0.07, 0.025  # shortfalls from the best candidate
MERIT_SCALE, MERIT_WEIGHT = 5, 1.5  # of the networks' second output, and of its loss


@dataclass(frozen=True)
class Settings:
    networks: int = 5
    hidden: tuple[int, ...] = (96, 48)
    epochs: int = 12
    rate: float = 2e-3
    penalty: float = 0.1
    dropout: float = 0.08  # of the inputs, so that no answer hangs on one feature
    seed: int = 0


@dataclass(frozen=True)
class _RankingList:
    inputs: Floats
    shortfalls: Floats  # how far each candidate falls behind the best


def fit_model(examples: Sequence[Example], settings: Settings, start: Model | None = None) -> Model:
    """`start` trained further, or else a new model, whose confidence is its plain share."""
    examples = [each for each in examples if each.agreement.max() >= UNLEARNABLE]
    if not examples:
        raise InputError("There is nothing to learn from: no set's labels match any clustering.")
    model = start or _untrained(examples)
    model.check(examples[0].table)
    lists = [_ranking_list(each, model) for each in examples]
    starts: list[Layers | None] = [*model.networks] or [None] * settings.networks
    networks = thread_map(lambda at: _train(starts[at], lists, settings, at), range(len(starts)))
    return replace(model, networks=networks)


def _untrained(examples: Sequence[Example]) -> Model:
    some = examples[:: 1 + len(examples) // 999]
    probe = np.concatenate([each.table.inputs()[::7] for each in some])
    centres, scales = probe.mean(axis=0), probe.std(axis=0).clip(0.3)
    return Model(examples[0].table.names, centres, scales, [])


def calibrated(model: Model, signs: Floats, hits: Array) -> Model:
    """Platt scaling: a logistic curve from the `signs` of answers on unseen sets to their hits."""
    if hits.all() or not hits.any():
        return model
    curve = LogisticRegression().fit(signs, hits)
    return replace(model, calibration=np.append(curve.coef_, curve.intercept_))


def _ranking_list(example: Example, model: Model) -> _RankingList:
    merits = example.agreement + RIGHT_K * np.isin(example.table.ks, example.true_k)
    inputs = standardized(example.table.inputs(), model.centres, model.scales).astype(np.float16)
    return _RankingList(inputs, merits.max() - merits)


def _train(
    start: Layers | None, lists: Sequence[_RankingList], settings: Settings, number: int
) -> Layers:
    """Adam, with hard negative mining. The result is a Polyak average of the weights."""
    rng, width = generator(settings.seed, "network", number), lists[0].inputs.shape[1]
    network = MLPRegressor(
        hidden_layer_sizes=[len(biases) for _, biases in start[:-1]] if start else settings.hidden,
        learning_rate_init=settings.rate,
        alpha=settings.penalty,
        shuffle=False,
        random_state=int(rng.integers(2**31)),
    )
    network.partial_fit(np.zeros((1, width), np.float32), np.zeros((1, 2), np.float32))
    layers = list(zip(network.coefs_, network.intercepts_))  # which the network changes in place
    for (weights, biases), known in zip(layers, start or ()):
        weights[:], biases[:] = known
    mean = [(weights.copy(), biases.copy()) for weights, biases in layers]
    # Inverted dropout, with masks that are drawn once and used again.
    masks = (rng.random((4096, width)) >= settings.dropout) / np.float32(1 - settings.dropout)
    step = 0
    for epoch in range(settings.epochs):
        if epoch in (0, 1) or epoch % 4 == 3:
            hardest = [_hardest(mean, each) for each in lists]
        for batch in np.array_split(rng.permutation(len(lists)), -(-len(lists) // BATCH)):
            picks = [rng.integers(len(lists[at].inputs), size=RANDOM) for at in batch]
            chosen = [(lists[at], np.union1d(hardest[at], more)) for at, more in zip(batch, picks)]
            # An example's candidates lose the same inputs, so that they stay comparable.
            _step(network, layers, chosen, masks[rng.integers(len(masks), size=len(batch))])
            step += 1
            for old, new in zip(sum(mean, ()), sum(layers, ())):
                old += (new - old) * min(1, 4 / step)
    return mean


def _hardest(layers: Layers, candidates: _RankingList) -> Indices:
    scores = outputs_of(layers, candidates.inputs.astype(np.float32))[:, 0]
    good = np.flatnonzero(candidates.shortfalls <= GOOD)
    return np.union1d(np.argsort(-scores)[:HARDEST], good)


def _step(
    network: MLPRegressor, layers: Layers, chosen: list[tuple[_RankingList, Indices]], masks: Floats
) -> None:
    """One step down the loss of `_gradient`.

    scikit-learn knows no ranking loss. But the squared error has the same gradient if the target
    is the output less that gradient.
    """
    parts = [each.inputs[rows] * mask for (each, rows), mask in zip(chosen, masks)]
    inputs = np.concatenate(parts, dtype=np.float32)
    outputs = outputs_of(layers, inputs)
    by_list = np.split(outputs.astype(float), np.cumsum([len(part) for part in parts])[:-1])
    gradient = np.concatenate(
        [_gradient(each.shortfalls[rows], own) for (each, rows), own in zip(chosen, by_list)]
    )
    network.set_params(batch_size=len(inputs))
    network.partial_fit(inputs, outputs - (gradient * len(inputs) / len(chosen)).astype(np.float32))


def _gradient(shortfalls: Floats, outputs: Floats) -> Floats:
    """Of the loss for one example's candidates.

    For the scores, that is −log(the good candidates' share), plus the cross-entropy with shares
    that favour the very best. The second output learns how far each falls short, so that the
    wrong candidates teach the hidden layers too.
    """
    odds = np.exp(outputs[:, 0] - outputs[:, 0].max()) + 1e-30
    good = odds * (shortfalls <= GOOD)
    ideal = np.exp(-shortfalls / IDEAL) * (shortfalls <= GOOD)
    wanted = 0.6 * good / good.sum() + 0.4 * ideal / ideal.sum()
    errors = outputs[:, 1] + MERIT_SCALE * shortfalls
    ranking = (odds / odds.sum() - wanted).round(7)  # denormal numbers are slow
    return np.column_stack([ranking, MERIT_WEIGHT * (errors - errors.mean()) / len(errors)])
