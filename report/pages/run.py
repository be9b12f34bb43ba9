"""What the report says about one run."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...query.answers import Answer, Wanted
from ...query.findings import Findings
from ...query.summary import RunSummary
from .clusters import FEW, ClustersPart, clusters_part
from .data import DataPart, data_part
from .evidence import EvidencePart, evidence_part
from .methods import Methods, run_methods
from .opening import opening

MOST_CURVES = 100


@dataclass(frozen=True)
class RunPage:
    title: str
    summary: RunSummary
    answer: Answer
    opening: list[str]
    clusters: ClustersPart | None  # None if the run has no answer
    evidence: EvidencePart
    data: DataPart
    methods: Methods


def run_page(
    found: Findings,
    wanted: Wanted,
    title: str | None = None,
    most_curves: int = MOST_CURVES,
    rivals: Sequence[Wanted] = (),
) -> RunPage:
    """`rivals` are partitions to set beside the one that it is about."""
    summary, answer = found.summary, found.answer(wanted)
    clustering = found.clustering(answer) if answer.k else None
    first = ["No statistical check could choose a number of groups."]
    return RunPage(
        title or summary.dataset,
        summary,
        answer,
        opening(summary, answer, clustering.description, clustering.whole) if clustering else first,
        clusters_part(found, clustering, rivals) if clustering else None,
        evidence_part(found, answer, clustering, most_curves),
        data_part(found, clustering, answer),
        run_methods(found, clustering, answer),
    )


def neighbours(found: Findings, wanted: Wanted) -> list[Wanted]:
    """The run's own partitions with one cluster fewer and one more, if the clusters are few."""
    summary, k = found.summary, found.answer(wanted).k or 1
    if not 1 < k < FEW or summary.own_settings:
        return []
    near = (each for each in (k - 1, k + 1) if max(summary.k_min, 2) <= each <= summary.k_max)
    return [Wanted(each) for each in near if len(summary.sizes.get(each, ())) == each]
