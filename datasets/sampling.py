"""A uniform sample that the versions of a dataset share: the rows of least hash (bottom-k)."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from ..common.base import Array, Indices, Points
from ..geometry.metrics import get_metric
from .columns.recipe import Recipe
from .dataset import Dataset

BLOCK_CELLS = 1 << 18


def shared_sample(dataset: Dataset, size: int) -> Indices:
    """Rows of `dataset.X`, in order. Sorting the rows or columns, or adding rows, keeps them."""
    if size >= len(dataset.kept):
        return np.arange(len(dataset.kept))
    if get_metric(dataset.recipe.metric).has_coordinates:
        hashes = _splitmix64(row_hashes(dataset.X, dataset.recipe))
    else:  # a row of distances changes with the other rows
        hashes = _text_hashes(dataset.ids[i] if dataset.ids else str(i) for i in dataset.kept)
    # Equal rows are numbered, or the common answers to a survey would be all in or all out.
    order = np.argsort(hashes)
    ordered = hashes[order]
    copy_numbers = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    priorities = _splitmix64(ordered + copy_numbers.astype(np.uint64))
    return np.sort(order[np.argpartition(priorities, size)[:size]])


def row_hashes(X: Points, recipe: Recipe) -> Array:
    """Of each row's values as the user gave them, whatever the order of the columns."""
    factors = _text_hashes(recipe.features) | 1
    step = max(BLOCK_CELLS * X.shape[0] // max(X.size, 1), 1)
    blocks = (recipe.decode(X[start : start + step]) for start in range(0, X.shape[0], step))
    return np.concatenate([_weighted_sums(block, factors, recipe) for block in blocks])


def _weighted_sums(values: Points, factors: Array, recipe: Recipe) -> Array:
    if not isinstance(values, np.ndarray):
        terms = _bits(values.data) * factors[values.indices]
        return np.diff(np.cumsum(np.insert(terms, 0, 0))[values.indptr])
    cells = _bits(values)
    for j, name in enumerate(recipe.features if recipe.levels else ()):
        if name in recipe.levels:  # by its text, since a new level shifts the codes
            codes = np.nan_to_num(values[:, j], nan=-1).astype(int)
            cells[:, j] = _text_hashes([*recipe.levels[name], ""])[codes]
    return cells @ factors


def _bits(values: Array) -> Array:
    """In single precision, which hides the rounding of Gower's scales. Zero gives 0."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32) + np.float32(0)  # adding 0 turns -0 into 0
    single[np.isnan(single)] = np.nan  # blanks carry other bits too
    return single.view(np.uint32).astype(np.uint64)


def _text_hashes(texts: Iterable[str]) -> Array:
    digests = (blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def _splitmix64(numbers: Array) -> Array:
    """The finalizer of SplitMix64 (Steele, Lea and Flood 2014)."""
    numbers = (numbers ^ (numbers >> 30)) * 0xBF58476D1CE4E5B9
    numbers = (numbers ^ (numbers >> 27)) * 0x94D049BB133111EB
    return numbers ^ (numbers >> 31)
