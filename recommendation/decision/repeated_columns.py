"""Clusters that only repeat a column, such as a flag, a code or a forgotten class."""

import numpy as np

from ...common.base import Indices, Labels
from ...geometry.labels import contingency_table
from ...geometry.metrics import get_metric
from ...geometry.narrow import as_array
from ...geometry.stacks import Stack
from ...geometry.variables import Variable
from ..features.independence import information
from ..sampling.categories import MOST_LEVELS, code_columns
from ..sampling.columns import or_plain, side_by_side
from ..sampling.sample import Data

MOST_COLUMNS = 2_000
MOST_REPEATED = 3  # clusters that many columns agree on are no artefact of one
ALL, MUCH, SOME = 0.93, 0.5, 0.15  # mutual information, as shares of an entropy
PURE = 0.97  # the purity from which some columns' values decide the clusters


def repeated_variables(data: Data, rows: Indices, labels: Labels) -> tuple[Variable, ...]:
    """Those that decide the `labels` of `rows`, or that never vary within a cluster."""
    traits = get_metric(data.metric)
    if data.X.shape[1] > MOST_COLUMNS or traits.of_series or traits.on_sphere:
        return ()
    variables = or_plain(data.variables, data.X)
    probe = np.sort(as_array(data.X[rows[:200]]), axis=0)
    few = (np.diff(probe, axis=0) > 0).sum(axis=0) < min(MOST_LEVELS, 2 * labels.max() + 6)
    stepped = tuple(each for each in variables if few[each.start])
    codes = code_columns(data.X, rows, stepped, MOST_LEVELS) if stepped else None
    if not codes:
        return ()
    (entropy,), (mutual,) = information(Stack([labels]), codes)
    own = information(Stack(list(codes.values.T.clip(0))), codes)[0]
    decides, constant = (mutual >= ALL * entropy) & (mutual >= MUCH * own), mutual >= ALL * own
    found = np.flatnonzero(codes.discrete & (decides | constant & (mutual >= SOME * entropy)))
    # Preprocessing can make a variable of each level of a category, all with the column's name.
    names = {codes.variables[at].name for at in found}
    if len(names) > MOST_REPEATED or names == {each.name for each in variables}:
        return ()
    # Columns that each tell the clusters, and yet are no copies, bear each other out.
    deciding = np.flatnonzero(codes.discrete & (mutual >= MUCH * entropy))
    if len({codes.variables[at].name for at in deciding if codes.levels[at] > 2}) > 1:
        return ()
    return tuple(each for each in variables if each.name in names)


def decided_by(data: Data, variables: tuple[Variable, ...], rows: Indices, labels: Labels) -> bool:
    """Whether the values of `variables` together tell nearly every row's cluster."""
    codes = code_columns(data.X, rows, variables, MOST_LEVELS)
    assert codes
    combinations = np.unique(codes.values, axis=0, return_inverse=True)[1].ravel()
    return bool(contingency_table(combinations, labels).max(axis=1).sum() >= PURE * len(labels))


def without(data: Data, dropped: tuple[Variable, ...]) -> Data:
    kept = (each for each in or_plain(data.variables, data.X) if each not in dropped)
    columns, variables = side_by_side(kept)
    return Data(data.X[:, columns], data.metric, variables, weights=data.weights)
