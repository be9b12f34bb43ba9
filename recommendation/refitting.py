"""The way to fit a recommended partition again, found from the data and its labels alone.

Several recipes may reach one partition, some only by luck, and which of them the search met first
must not decide its stability. So the recipes compete on pilot resamples, by successive halving.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..clusterers.choice import choose
from ..common.base import Indices, Labels, Undefined
from ..common.threads import thread_count, thread_map
from ..geometry.sampling import sample_rows
from ..geometry.space import Space
from ..measures.resampling import resample
from ..measures.settings import Setting, Swept, k_of
from ..measures.stability.clusterwise import best_matches
from ..measures.sweep import Method
from .candidates.making import has_shapes
from .candidates.recipes import LATENT, MANY, RECIPES, USUAL_K, CandidateRecipe
from .sampling.sample import Data, Sample, draw_sample

PILOT_ROWS, PILOT_ROWS_PER_CLUSTER = 800, 30
FINALISTS, FINAL_PILOTS = 5, 5
RECOVERED = 0.98  # a mean Jaccard index that leaves other recipes nothing to gain
LEIDEN_NEIGHBOURS = (16, 7)


class Refit(NamedTuple):
    space: Space
    method: Method
    setting: Setting
    labels: Labels


def best_refit(data: Data, labels: Labels) -> tuple[Indices, Refit]:
    """With the clusters that its labels stand for, since the sample may lack some."""
    sample = draw_sample(data, 0, data.n)
    clusters, codes = np.unique(labels[sample.rows], return_inverse=True)
    if not sample.views or len(clusters) < 2:
        raise Undefined("the rows at hand are too few")
    refits, scores = list(_refits(sample, codes.astype(np.int32), len(clusters))), list[float]()
    while len(scores) < len(refits):
        # The first are the likeliest to end the search, so the batches grow.
        batch = refits[len(scores) : 2 * len(scores) + thread_count()]
        for refit, score in zip(batch, thread_map(partial(_recovery, pilots=[-1]), batch)):
            if score >= RECOVERED and _recovery(refit, [-2, -3]) >= RECOVERED:
                return clusters, refit
            scores.append(score)
    finalists = [refits[at] for at in np.argsort(np.negative(scores), kind="stable")[:FINALISTS]]
    pilots = range(-1, -2 - FINAL_PILOTS, -1)  # the first round's, and `FINAL_PILOTS` more
    scores = thread_map(partial(_recovery, pilots=pilots), finalists)
    return clusters, finalists[int(np.argmax(scores))]


def _refits(sample: Sample, labels: Labels, k: int) -> Iterator[Refit]:
    """Every recipe that suits k, in every view; the quickest first."""
    shaped = [view for view in sample.views if has_shapes(view)]
    for name, recipe in RECIPES.items():
        if recipe.by_resolution or (k > USUAL_K and name not in (MANY, "ward")):
            continue
        spaces = [view.space for view in (shaped if recipe.for_shapes else sample.views)]
        if name == LATENT:
            codes = sample.codes
            spaces = [codes.space()] if codes and codes.discrete.mean() >= 0.5 else []
        yield from (Refit(space, Method(partial(_fit, recipe)), k, labels) for space in spaces)
    for count in LEIDEN_NEIGHBOURS:
        neighbours = int(np.clip(len(labels) // 12, 4, count))
        leiden = choose({"name": "leiden", "neighbours": neighbours, "iterations": 2}, "euclidean")
        assert leiden.method
        for view in sample.views:
            yield Refit(view.space, leiden.method, Swept(k, "resolution=1.0"), labels)


def _fit(recipe: CandidateRecipe, space: Space, ks: Sequence[int], seed: int) -> dict[int, Labels]:
    return dict(zip(ks, recipe.fit(space, ks, seed)))


def _recovery(refit: Refit, pilots: Sequence[int]) -> float:
    """The clusters' mean Jaccard index on these resamples, which are numbered below the final."""
    space, method, setting, labels = refit
    if space.n > (size := max(PILOT_ROWS, PILOT_ROWS_PER_CLUSTER * k_of(setting))):
        rows = sample_rows(space.n, size, "pilot")
        space, labels = resample(space, rows), labels[rows]
    found = (best_matches(space, method, {setting: labels}, pilot).get(setting) for pilot in pilots)
    return fmean(0 if each is None else float(np.nanmean(each)) for each in found)
