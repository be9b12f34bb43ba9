"""A few rows as their owner knows them: their texts, and their values in the input's units."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np

from ..common.base import Floats
from ..common.wording import number_text
from ..datasets import Dataset, Recipe
from ..geometry.metrics import get_metric
from ..geometry.narrow import as_array

MOST_FEATURES, MOST_OTHERS = 40, 10
HIGHEST = 10  # of more features than can be shown, so many are named


def shown_rows(dataset: Dataset, rows: Sequence[int]) -> dict[str, list[str]]:
    """By column, a text for each row. Known classes are left out, so that they sway no answer."""
    places, shown = dataset.kept[list(rows)], {}
    if dataset.prose:
        shown["text"] = [dataset.prose[place] for place in places]
    if (unused := dataset.unused) is not None:
        entries = {name for names in unused.vectors.values() for name in names}
        others = [n for n in unused.columns if dataset.roles.get(n) != "label" and n not in entries]
        others = [name for name in others if name != dataset.known_column]
        others.sort(key=lambda name: name != dataset.text_column)
        for name in others[:MOST_OTHERS]:
            texts = unused.ids(name)
            if (own := [_shortened(texts[place] or "") for place in places]) not in shown.values():
                shown[name] = own
    recipe = dataset.recipe
    if not get_metric(recipe.metric).has_coordinates:
        return shown
    values = as_array(recipe.decode(dataset.X[list(rows)]))
    if recipe.width <= MOST_FEATURES:
        for name, column in zip(recipe.features, values.T):
            shown[name] = [cell_text(recipe, name, value) for value in column.tolist()]
    elif not (dataset.text_column or dataset.prose):
        shown["highest"] = _highest(dataset, values)
    return shown


def _shortened(text: str) -> str:
    return number_text(float(text), 6) if re.fullmatch(r"-?\d+\.\d{7,}", text) else text


def cell_text(recipe: Recipe, name: str, value: float) -> str:
    if np.isnan(value):
        return ""
    if name in recipe.levels:
        return recipe.in_words(name, recipe.levels[name][int(value)])
    if name in recipe.date_formats:
        return str(date(1970, 1, 1) + timedelta(round(value)))
    if recipe.units.get(name) == "%":
        return f"{number_text(100 * value, 6)}%"
    return recipe.in_words(name, number_text(value, 6, commas_from=np.inf))


def _highest(dataset: Dataset, values: Floats) -> list[str]:
    """For each row, the features in which it lies furthest above the others, in deviations."""
    probe = as_array(dataset.recipe.decode(dataset.X[:: 1 + len(dataset.kept) // 200]))
    spread = np.nanstd(probe, axis=0)
    excess = (values - np.nanmean(probe, axis=0)) / (spread + spread.mean() + 1e-300)
    names = dataset.recipe.features
    tops = np.argsort(-np.nan_to_num(excess), axis=1, kind="stable")[:, :HIGHEST]
    return [", ".join(names[j] for j in top if row[j] > 0) for top, row in zip(tops, excess)]
