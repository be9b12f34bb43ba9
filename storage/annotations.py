"""Loading and saving what is said of a partition: its description, names and lineage."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, func, insert, select, tuple_

from ..common.base import InputError
from ..segments.clustering import Clustering
from ..segments.description import Description
from ..segments.lineage import Lineage
from . import schema as s
from .database import has_table
from .records import TICK, RunRecord, now
from .rows import add_rows


def load_description(
    connection: Connection, run: RunRecord, **identity: object
) -> Description | None:
    """The run's latest description whose columns have the values in `identity`."""
    query = select(*s.descriptions.c["summary", "model"]).filter_by(run_id=run.id, **identity)
    row = connection.execute(query.order_by(s.descriptions.c.described_at.desc()).limit(1)).first()
    return Description.from_summary(*row) if row else None


def store_description(
    connection: Connection, run: RunRecord, key: str, clustering: Clustering, found: Description
) -> None:
    own, origin = {"run_id": run.id, "key": key}, clustering.origin
    if connection.scalar(select(s.descriptions.c.id).filter_by(**own)):
        return
    row = own | {
        "partition_key": clustering.identity,
        "k": clustering.k,
        "setting": origin.setting,
        "level": origin.level,
        "recommendation_key": run.recommendation.key
        if run.recommendation and origin.level
        else None,
        "described_at": now(),
        "summary": found.summary(),
        "model": found.model,
    }
    added = connection.scalar(insert(s.descriptions).returning(s.descriptions.c.id), row)
    copied = "size", "description", "stability", "verdict", "certainty", "outlier_share"
    clusters = [
        {"description_id": added, "cluster": c} | {name: getattr(each, name) for name in copied}
        for c, each in enumerate(found.clusters)
    ]
    add_rows(connection, s.clusters, clusters)


def load_names(connection: Connection, study: str, partition: str) -> dict[int, str]:
    """Each cluster's latest name, by its code."""
    query = select(*s.names.c["cluster", "name"]).filter_by(partition_key=partition)
    query = query.join(s.studies).where(s.studies.c.name == study).order_by(s.names.c.named_at)
    latest: dict[int, str] = dict(connection.execute(query).all())
    return {code: name for code, name in sorted(latest.items()) if name}


def store_names(
    connection: Connection, run: RunRecord, partition: str, changes: dict[int, str]
) -> None:
    """Only those that changed, so that merging two databases keeps the names given in each."""
    if not (study := connection.scalar(select(s.runs.c.study_id).filter_by(id=run.id))):
        raise InputError(f"The study {run.study!r} has been deleted, so the names have no place.")
    own = {"study_id": study, "partition_key": partition}
    last = connection.scalar(select(func.max(s.names.c.named_at)).filter_by(**own))
    own["named_at"] = max(now(), last + TICK) if last else now()  # another clock may be ahead
    rows = [own | {"cluster": code, "name": name or None} for code, name in changes.items()]
    add_rows(connection, s.names, rows)


def load_lineages(
    connection: Connection, study: str, partitions: Collection[str]
) -> dict[str, Lineage]:
    """By partition, the first lineage that the study stored, for those that have one."""
    if not has_table(connection, s.lineages.name):
        return {}
    c = s.lineages.c
    firsts = select(func.min(c.request_id), c.partition_key).group_by(c.partition_key)
    firsts = firsts.select_from(s.lineages.join(s.requests).join(s.runs).join(s.studies))
    firsts = firsts.where(s.studies.c.name == study, c.partition_key.in_(partitions))
    query = select(c.partition_key, c.lineage).where(tuple_(*s.lineages.primary_key).in_(firsts))
    return {key: Lineage.from_json(stored) for key, stored in connection.execute(query)}


def store_lineages(connection: Connection, request: int, lineages: Mapping[str, Lineage]) -> None:
    held = set(connection.scalars(select(s.lineages.c.partition_key).filter_by(request_id=request)))
    rows = [
        {"request_id": request, "partition_key": key, "lineage": each.to_json()}
        for key, each in lineages.items()
        if key not in held
    ]
    add_rows(connection, s.lineages, rows)
