"""The tables as the code sees them. The migrations create them, and a test keeps the two equal.

A `key` is a hash of everything that affects the row's content.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

from .columns import Codes, Json, NamedArrays, PackedJson

REVISION = "0001"
VERSION_TABLE = "whichk_version"

metadata = MetaData()


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _required(name: str, kind: Any, **more: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **more)


def _part_of(table: str, name: str, **more: Any) -> Column[int]:
    return Column(name, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **more)


def _uses(table: str, name: str, nullable: bool = False, **more: Any) -> Column[int]:
    return Column(name, ForeignKey(f"{table}.id"), nullable=nullable, index=True, **more)


# Work, addressed by content and shared between studies.

datasets = Table(
    "datasets",
    metadata,
    _id(),
    _required("version", Text, unique=True),
    _required("n_rows", Integer),
    _required("n_columns", Integer),
    _required("input_rows", Integer),
    _required("columns", PackedJson),
    _required("kept", Codes),  # 1 for each input row that was used
    Column("labels", Codes),
    _required("label_names", PackedJson),
    Column("ids", PackedJson),
)

preparations = Table(
    "preparations",
    metadata,
    _id(),
    _required("key", Text, unique=True),
    _uses("datasets", "dataset_id"),
    _required("preprocess", Text),
    _required("metric", Text),
    _required("notes", Json),
    _required("roles", Json),
    _required("recipe", PackedJson),
    _required("transform", NamedArrays),
    _required("sample", NamedArrays),
)

sweeps = Table(
    "sweeps",
    metadata,
    _id(),
    _required("key", Text, unique=True),
    _required("clusterer", Text),
    _required("params", Json),
    _required("seed", BigInteger),
    _required("classifier", Text),
    Column("versions", Json),
)

partitions = Table(
    "partitions",
    metadata,
    _id(),
    _part_of("sweeps", "sweep_id"),
    _required("k", Integer),
    _required("achieved_k", Integer),
    _required("sizes", Json),
    _required("noise_share", Double),
    Column("setting", Text),
    _required("labels", Codes),
    Column("exemplars", NamedArrays),
    UniqueConstraint("sweep_id", "k"),
)

curves = Table(
    "curves",
    metadata,
    _id(),
    _part_of("sweeps", "sweep_id"),
    _required("key", Text),
    _required("measure", Text),
    _required("options", Json),
    _required("kind", Text),
    Column("better", Text),
    _required("min_k", Integer),
    _required("seconds", Double),
    UniqueConstraint("sweep_id", "key"),
)

scores = Table(
    "scores",
    metadata,
    _part_of("curves", "curve_id", primary_key=True),
    Column("k", Integer, primary_key=True),
    Column("value", Double),
    Column("se", Double),
    Column("sample_size", Integer),
    Column("reason", Text),
    Column("details", Json),
)

recommendations = Table(
    "recommendations",
    metadata,
    _id(),
    _required("key", Text, unique=True),
    _required("k", Integer),
    _required("confidence", Double),
    _required("clusterer", Text),
    _required("view", Text),
    _required("evidence", Text),
    _required("alternatives", Json),
    _required("k_min", Integer),
    _required("k_max", Integer),
    Column("sample_size", Integer),
    _required("sizes", Json),
    Column("adjusted_rand", Double),
    _required("seconds", Double),
    _required("labels", Codes),
    _required("assigner", NamedArrays),
)

# What each study asked for, and the answers.

studies = Table(
    "studies",
    metadata,
    _id(),
    _required("name", Text, unique=True),
    _required("created_at", DateTime),
)

tags = Table(
    "tags",
    metadata,
    _part_of("studies", "study_id", primary_key=True),
    Column("tag", Text, primary_key=True),
)

runs = Table(
    "runs",
    metadata,
    _id(),
    _part_of("studies", "study_id"),
    _required("key", Text),
    _required("question", Text, index=True),
    _required("dataset", Text),
    _uses("preparations", "preparation_id"),
    _uses("sweeps", "sweep_id"),
    _uses("recommendations", "recommendation_id", nullable=True),
    _required("k_min", Integer),
    _required("k_max", Integer),
    Column("true_k", Integer),
    Column("accepted_k", Text),  # such as 3;4
    _required("status", Text),
    Column("error", Text),
    _required("started_at", DateTime),
    Column("finished_at", DateTime),
    _required("requested_at", DateTime),  # the last time, even if nothing was left to do
    _required("seconds", Double),
    _required("libraries", Json),
    _required("spec", Json),
    UniqueConstraint("study_id", "key"),
    sqlite_autoincrement=True,  # a deleted run's number is not given to another
)

run_curves = Table(
    "run_curves",
    metadata,
    _part_of("runs", "run_id", primary_key=True),
    _uses("curves", "curve_id", primary_key=True),
    _required("k_min", Integer),
    _required("k_max", Integer),
)

picks = Table(
    "picks",
    metadata,
    _part_of("runs", "run_id", primary_key=True),
    Column("key", Text, primary_key=True),  # of the next four
    _required("criterion", Text),
    _required("rule", Text),
    _required("rule_params", Json),
    _required("options", Json),  # the measure's and the rule's
    _uses("curves", "curve_id", nullable=True),
    Column("k", Integer),
    _required("k_min", Integer),
    _required("k_max", Integer),
    Column("k_values", Json),  # the k asked for, where the range has gaps
    _required("at_edge", Boolean),
    _required("says_one", Boolean),
    Column("note", Text),
)

axioms = Table(
    "axioms",
    metadata,
    Column("key", Text, primary_key=True),  # of the next four
    _required("measure", Text),
    _required("options", Text),
    _required("axiom", Text),
    Column("dataset_version", Text),  # where a user's own data was checked
    _required("verdict", Text),
    Column("instances", BigInteger),
    Column("counterexample", Text),
    Column("note", Text),
)
