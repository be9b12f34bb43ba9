"""The model's verdict on a dataset: its candidates, each with a probability of being the best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...common.base import Floats, Indices
from ...common.memo import lazy
from ..candidates.making import Candidate
from ..features.table import CandidateTable, describe_candidates
from ..sampling.sample import Data, Sample, draw_sample
from .belief import Belief, believe
from .model import Model

LARGE_SAMPLE = 8_000
ROWS_PER_CLUSTER = 40  # with fewer in the sample, it grows
CROWDED = 0.15  # the probability of that from which it does


@dataclass(eq=False)
class Ranking:
    sample: Sample
    candidates: list[Candidate]
    shares: Floats
    table: CandidateTable  # of the candidates as the model saw them, before any hints

    @lazy
    def ks(self) -> Indices:
        return np.array([each.k for each in self.candidates])

    @lazy
    def belief(self) -> Belief:
        return believe([each.labels for each in self.candidates], self.ks, self.shares)

    @property
    def favourite(self) -> Candidate:
        return self.candidates[self.belief.positions[self.belief.best]]

    def share_of(self, k: int) -> float:
        return float(self.shares[self.ks == k].sum())


def rank(data: Data, sample: Sample, model: Model, seed: int, asked: Sequence[int]) -> Ranking:
    """On `sample`, or on a larger one if the data may have too many clusters for it."""
    ranking = _ranked(sample, model, seed, asked)
    crowded = ranking.shares[ranking.ks * ROWS_PER_CLUSTER > sample.drawn].sum() > CROWDED
    if sample.drawn < data.n and (crowded or min(asked, default=0) * 4 > sample.drawn):
        ranking = _ranked(draw_sample(data, seed, LARGE_SAMPLE), model, seed, asked)
    return ranking


def _ranked(sample: Sample, model: Model, seed: int, asked: Sequence[int] = ()) -> Ranking:
    candidates, table = describe_candidates(sample, seed, asked)
    return Ranking(sample, candidates, model.shares(table), table)
