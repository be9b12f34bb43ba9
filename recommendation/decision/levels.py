"""Which candidates become the answer and its other levels, within the limits that were set."""

from dataclasses import dataclass, replace

import numpy as np

from ...clusterers.linkage import cut
from ...common.base import Array, Indices
from ...geometry.labels import encode
from ...geometry.neighbours.graphs import spanning_tree
from ...geometry.stacks import adjusted_rands
from ..candidates.grouping import groups_of
from ..candidates.making import Candidate
from ..sampling.sample import Data
from .belief import MOST_LEVELS, Belief, believe
from .labelling import Labelling, label_all
from .limits import Limits, without_small_clusters
from .ranking import Ranking
from .segmenting import by_kmeans, segment_all, segmentations, segmented_view, steadiness

MENDED = 30  # of the likeliest candidates, so many are tried without their small clusters

ALIKE = 0.7  # the adjusted Rand index of two segmentations that tell the same story
NEARLY_ALL = 0.95  # of the rows; one such cluster beside a few strays offers no segments
PLAUSIBLE = 0.03  # the share that another level needs when the favourite is ruled out
PLAUSIBLY_ONE = 0.1  # and the single cluster always, since it agrees with no other level

Labelled = tuple[Candidate, Labelling]


@dataclass(frozen=True)
class ChosenLevels:
    levels: list[Labelled]  # the answer first
    ruled_out: bool  # whether the limits rule out the favourite
    natural: bool = True  # if not, the answer only segments data that have no clear clusters
    steadiness: float | None = None  # of such segments, where the sample can tell


@dataclass(frozen=True)
class Selector:
    data: Data
    ranking: Ranking
    limits: Limits
    seed: int
    storable: Indices | None
    is_hinted: bool = False

    def select(self) -> ChosenLevels:
        ranking, limits = self.ranking, self.limits
        belief, candidates = ranking.belief, ranking.candidates
        favourite = _plainest(candidates, ranking.favourite)
        answer = self._accepted(favourite)
        # Who asks for large segments of data without clear clusters is best served by steady ones.
        wants_segments = limits.least > 1 or (not answer and len(limits.ks) > 1)
        wants_segments &= not self.is_hinted
        is_single = np.bincount(favourite.labels).max() >= NEARLY_ALL * len(favourite.labels)
        is_unclear = not answer if is_single else wants_segments and belief.is_vague
        if is_unclear and (segments := self._steadiest(ruled_out=not answer)):
            return segments
        groups = groups_of(favourite, ranking.sample.views)
        coarse = groups and self._accepted(_plainest([*candidates, groups], groups))
        if answer:
            others = self._other_levels(answer, belief.best, belief, candidates)
            if coarse:
                others = [coarse, *(each for each in others if each[0].k != coarse[0].k)]
            return ChosenLevels([answer, *others][:MOST_LEVELS], False)
        return ChosenLevels([coarse] if coarse else self._best_allowed(wants_segments), True)

    def likeliest_split(self) -> ChosenLevels | None:
        """As the answer in place of the single cluster. None if the limits forbid either."""
        belief, candidates = self.ranking.belief, self.ranking.candidates
        best = belief.positions[np.where(belief.ks > 1, belief.merits, -np.inf).argmax()]
        split = self._accepted(_plainest(candidates, candidates[best]))
        whole = self._accepted(candidates[0])
        if not (split and whole and split[0].k > 1):
            return None
        return ChosenLevels([split, whole] if self._may_be_one(split[0]) else [split], False)

    def _may_be_one(self, answer: Candidate) -> bool:
        """Whether the single cluster deserves to be a level beside this answer."""
        return self.ranking.share_of(1) >= PLAUSIBLY_ONE and not _is_plainly_separate(answer)

    def _accepted(self, candidate: Candidate) -> Labelled | None:
        """The limits hold for the labels of all rows, and not only for those of the sample."""
        if not self.limits.allows_k(candidate.k):
            return None
        labelling = label_all(self.data, self.ranking.sample, candidate, self.storable)
        return (candidate, labelling) if self.limits.allows(labelling.labels) else None

    def _segmented(self, k: int) -> Labelled | None:
        sample = self.ranking.sample
        if not (found := segment_all(self.data, sample, k, self.limits, self.seed, self.storable)):
            return None
        candidate = by_kmeans(encode(found.labels[sample.rows]), segmented_view(sample))
        return replace(candidate, k=k), found

    def _steadiest(self, ruled_out: bool) -> ChosenLevels | None:
        options = segmentations(self.ranking.sample, self.limits, self.seed)
        scores = steadiness(options, self.limits, self.seed) if options else np.zeros(0)
        for at in np.argsort(-scores, kind="stable"):
            if answer := self._accepted(options[at]) or self._segmented(options[at].k):
                return ChosenLevels([answer], ruled_out, False, float(scores[at]))
        if self.limits.splits and (answer := self._segmented(self.limits.splits[0])):
            return ChosenLevels([answer], ruled_out, False)
        return None

    def _best_allowed(self, wants_segments: bool) -> list[Labelled]:
        candidates, belief = _within_limits(self.ranking, self.limits, self.seed)
        allowed = _allowed(belief, candidates, self.limits) & (belief.ks > 1)
        for at in [at for at in np.argsort(-belief.merits, kind="stable") if allowed[at]]:
            best = candidates[belief.positions[at]]
            options = [*(_like_by_kmeans(best, candidates) if wants_segments else ()), best]
            if answer := next(filter(None, map(self._accepted, options)), None):
                others = self._other_levels(answer, at, belief, candidates)
                share_of = self.ranking.share_of
                return [answer, *(each for each in others if share_of(each[0].k) >= PLAUSIBLE)]
        splits, single = self.limits.splits, candidates[0]
        if answer := (self._segmented(splits[0]) if splits else None) or self._accepted(single):
            return [answer]
        raise self.limits.unmet()

    def _other_levels(
        self, answer: Labelled, at: int, belief: Belief, candidates: list[Candidate]
    ) -> list[Labelled]:
        levels, allowed = [answer], _allowed(belief, candidates, self.limits)
        allowed &= (belief.ks > 1) | self._may_be_one(answer[0])
        for other in belief.other_levels(at, allowed):
            level = self._accepted(_plainest(candidates, candidates[belief.positions[other]]))
            # Copies of a row get one label, which can cost a partition a cluster.
            if level and all(level[1].labels.max() != each[1].labels.max() for each in levels):
                levels.append(level)
        return levels[1:]


def _is_plainly_separate(candidate: Candidate) -> bool:
    """Whether single linkage gives it: no cluster has a gap as wide as those between them."""
    tree = spanning_tree(candidate.view.space)
    return np.array_equal(encode(cut(tree, [candidate.k])[candidate.k]), candidate.labels)


def _plainest(candidates: list[Candidate], chosen: Candidate) -> Candidate:
    """The first candidate with the same partition, so that no view is named without need."""
    same_k = (each for each in candidates if each.k == chosen.k)
    return next(each for each in same_k if np.array_equal(each.labels, chosen.labels))


def _like_by_kmeans(chosen: Candidate, candidates: list[Candidate]) -> list[Candidate]:
    """Where borders are drawn through even data, those of k-means move least. The nearest first."""
    rivals = [each for each in candidates if each.k == chosen.k and each.clusterer == "kmeans"]
    matches = adjusted_rands(chosen.labels, [each.labels for each in rivals])
    return [rivals[at] for at in np.argsort(-matches, kind="stable") if matches[at] >= ALIKE]


def _allowed(belief: Belief, candidates: list[Candidate], limits: Limits) -> Array:
    return np.array([limits.allows(candidates[at].labels) for at in belief.positions])


def _within_limits(ranking: Ranking, limits: Limits, seed: int) -> tuple[list[Candidate], Belief]:
    """Half of the belief stays with the data's favourites, and half goes to the best allowed."""
    mended_count = MENDED if limits.least > 1 else 0
    leaders = np.argsort(-ranking.shares, kind="stable")[:mended_count]
    mended = [without_small_clusters(ranking.candidates[at], limits) for at in leaders]
    made = segmentations(ranking.sample, limits, seed)
    candidates = [*ranking.candidates, *mended, *made]
    shares = np.concatenate([ranking.shares, ranking.shares[leaders], np.zeros(len(made))])
    allowed = np.array([each.k > 1 and limits.allows(each.labels) for each in candidates])
    within = (shares + 1e-30) * allowed  # equal parts, should no allowed one have a share
    shares[len(ranking.candidates) :] = 0
    shares += within / max(within.sum(), 1e-300)
    ks = np.array([each.k for each in candidates])
    last = range(len(shares) - len(made), len(shares))
    return candidates, believe([each.labels for each in candidates], ks, shares, also=last)
