"""A surrogate decision tree: a short one that mimics a clustering, as rules in the user's units.

It is grown by CART (Breiman et al. 1984) and cut back by cost-complexity pruning.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..common.base import Array, Floats, InputError, Labels
from ..datasets import Recipe
from ..geometry.narrow import as_array
from .clustering import Clustering
from .profile.choosing import has_meaningful_columns

FITTED_ROWS, FITTED_CELLS = 50_000, 4_000_000
MOST_RULES = 12  # or two for each cluster, if that is more
LEAST_GAIN = 0.01  # the share of the rows that one more rule must put right
ROUNDING = 0.005  # the share of a branch's rows that may change sides for a rounder threshold
MOST_LEVELS = 50  # of one category; the commonest are tried


@dataclass(frozen=True)
class Split:
    """On one feature: that it is below `value` or, for a category, is that code; or the reverse."""

    column: int
    value: float
    is_category: bool
    holds: bool = True
    takes_blanks: bool = False

    def __invert__(self) -> Split:
        return replace(self, holds=not self.holds, takes_blanks=not self.takes_blanks)

    def met_by(self, values: Floats) -> Array:
        own = values[:, self.column]
        test = own == self.value if self.is_category else own < self.value
        return np.where(np.isnan(own), self.takes_blanks, test == self.holds)


@dataclass(frozen=True)
class DecisionRule:
    conditions: tuple[Split, ...]
    cluster: int  # a code
    rows: int  # that meet the conditions
    right: int  # of those, in that cluster


@dataclass(frozen=True)
class Rules:
    """Every row meets exactly one."""

    rules: list[DecisionRule]
    recipe: Recipe
    flags: frozenset[int]  # the features that are only 0 or 1
    with_blanks: frozenset[int]  # those that came with blanks, which kept their rows

    @property
    def rows(self) -> int:
        return sum(each.rows for each in self.rules)

    @property
    def accuracy(self) -> float:
        return sum(each.right for each in self.rules) / self.rows


def fit_rules(clustering: Clustering) -> Rules:
    data = clustering.data
    if not has_meaningful_columns(data):
        raise InputError("Rules need columns that mean something, not distances or an embedding.")
    if clustering.k < 2:
        raise InputError("Rules need two clusters or more. Give a larger k.")
    recipe = data.recipe
    if not len(rows := data.some(int(np.clip(FITTED_CELLS / recipe.width, 500, FITTED_ROWS)))):
        raise InputError(f"{data.lack} So there are no rows to find rules in.")
    values, labels = as_array(recipe.decode(data.values(rows))), clustering.labels[rows]
    price = min(LEAST_GAIN * len(rows), np.unique(labels, return_counts=True)[1].min() / 2)
    rules = _pruned_tree_rules(values, labels, recipe, max(MOST_RULES, 2 * clustering.k), price)
    is_flag = (np.isin(values, (0, 1)) | np.isnan(values)).all(axis=0)
    keeps_blanks = (recipe.fills or recipe.keeps_blanks) and data.blanks is not None
    return Rules(
        sorted(rules, key=lambda each: (each.cluster, -each.rows)),
        recipe,
        frozenset(np.flatnonzero(is_flag).tolist()),
        frozenset(np.flatnonzero(data.blanks).tolist() if keeps_blanks else ()),  # type: ignore[arg-type]
    )


def _pruned_tree_rules(
    values: Floats, labels: Labels, recipe: Recipe, most: int, price: float
) -> list[DecisionRule]:
    """`price` is the complexity parameter: what a rule costs, in rows that are placed wrongly."""
    from sklearn.tree import DecisionTreeClassifier

    tests, inputs = zip(*_inputs(values, recipe))
    model = DecisionTreeClassifier(max_leaf_nodes=most, random_state=0)
    tree = model.fit(matrix := np.column_stack(inputs), labels).tree_

    def cost(rules: list[DecisionRule]) -> float:
        return sum(price + each.rows - each.right for each in rules)

    def rules_under(node: int, rows: Array, above: tuple[Split, ...]) -> list[DecisionRule]:
        if not len(rows):
            return []
        counts = np.bincount(labels[rows] + 1)
        leaf = [DecisionRule(above, int(counts.argmax()) - 1, len(rows), int(counts.max()))]
        if tree.children_left[node] < 0:
            return leaf
        test, left = tests[tree.feature[node]], bool(tree.missing_go_to_left[node])
        if not test.is_category:
            is_left = matrix[rows, tree.feature[node]] <= tree.threshold[node]
            test = replace(test, value=_threshold(values[rows, test.column], is_left))
        if recipe.fills:  # a blank goes where its fill does
            left = bool(test.met_by(np.array([recipe.fills]))[0])
        test = replace(test, takes_blanks=left)
        goes_left = test.met_by(values[rows])
        if goes_left.all() or not goes_left.any():
            return leaf
        parts = rules_under(tree.children_left[node], rows[goes_left], (*above, test))
        parts += rules_under(tree.children_right[node], rows[~goes_left], (*above, ~test))
        return min(leaf, parts, key=cost)

    return rules_under(0, np.arange(len(labels)), ())


def _inputs(values: Floats, recipe: Recipe) -> Iterator[tuple[Split, Floats]]:
    """Columns for the tree, low where the condition holds. Ranks survive its single precision."""
    for j, (name, own) in enumerate(zip(recipe.features, values.T)):
        blanks = np.where(np.isnan(own), np.nan, 0).astype(np.float32)
        if name in recipe.levels:
            codes, counts = np.unique(own[~np.isnan(own)], return_counts=True)
            for code in codes[np.argsort(-counts, kind="stable")[:MOST_LEVELS]].tolist():
                yield Split(j, code, True), (own != code) + blanks
        else:
            yield Split(j, 0, False), np.searchsorted(np.sort(own), own).astype("f4") + blanks


def _threshold(own: Floats, is_left: Array) -> float:
    """The roundest number that nearly all the left rows are below, and the others are not."""
    if not (is_right := ~is_left & ~np.isnan(own)).any():
        return np.inf  # the split parts the blanks from the values
    ordered, below = np.sort(own[~np.isnan(own)]), int(is_left.sum())
    slack = int(ROUNDING * len(ordered))
    low, high = ordered[max(below - 1 - slack, 0)], ordered[min(below + slack, len(ordered) - 1)]
    middle = (ordered[max(below - 1, 0)] + own[is_right].min()) / 2
    for digits in range(15):
        for each in (middle, high):
            if low < (rounded := float(f"{each:.{digits}e}")) <= high:
                return rounded
    return float(own[is_right].min())
