"""The data as a worker holds them."""

from dataclasses import dataclass

from ...common.base import Floats, Indices, Labels, Points, digest
from ...common.memo import lazy
from ...geometry.space import Space, make_space
from ...geometry.variables import Variable
from ..planning.prepare import Prepared


@dataclass(eq=False)
class WorkerData:
    """A prepared matrix, which goes to each worker once and keeps its shared quantities there."""

    content: str
    X: Points
    metric: str
    truth: Labels | None  # a row for each reference labeling
    storable_rows: Indices  # those that the database may hold
    variables: tuple[Variable, ...] = ()
    graph: Points | None = None
    weights: Floats | None = None

    @classmethod
    def of(cls, prepared: Prepared, stores_rows: bool) -> "WorkerData":
        record, dataset = prepared.record, prepared.dataset
        stored = record.sample.rows if stores_rows else record.sample.rows[:0]
        content = digest(prepared.content, len(stored))
        known = prepared.variables, prepared.graph, dataset.weights
        return cls(content, prepared.X, record.metric, dataset.references, stored, *known)

    @lazy
    def space(self) -> Space:
        return make_space(self.X, self.metric, self.variables, self.graph, self.weights)
