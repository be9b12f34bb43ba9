"""The tables as the code sees them. The migrations create them, and a test keeps the two equal.

A `key` is a hash of everything that affects the row's content. Rows are only ever added, until
their study is deleted; the views say which of them are current.
"""

from pathlib import Path
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    false,
    true,
)

from .columns import Json, NamedArrays, PackedIntegers, PackedJson

REVISION = "0003"
VERSION_TABLE = "whichk_version"
MIGRATIONS = Path(__file__).parent / "migrations"
MAX_ID = 2**31 - 1  # an id is a 32-bit integer on Postgres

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
    _required("kept", PackedIntegers),  # 1 for each input row that was used
    Column("labels", PackedIntegers),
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
    _required("stores_rows", Boolean, server_default=true()),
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
    _required("by_setting", Boolean, server_default=false()),  # a k did not make its partitions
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
    _required("setting", Text),  # empty where k is the setting
    Column("cluster_ids", Json),  # of an imported partition, as its maker wrote them
    _required("labels", PackedIntegers),
    Column("exemplars", NamedArrays),
    UniqueConstraint("sweep_id", "k", "setting"),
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
    Column("version", Text),
    Column("source_hash", Text),
    # A run shows one curve for each subject: a measure with its options and version. Curves of one
    # basis were made by the same code, and differ only in the range of k.
    _required("subject", Text, server_default=""),
    _required("basis", Text, server_default=""),
    UniqueConstraint("sweep_id", "key"),
)

scores = Table(
    "scores",
    metadata,
    _part_of("curves", "curve_id", primary_key=True),
    Column("k", Integer, primary_key=True),
    Column("setting", Text, primary_key=True),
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
    _required("level", Integer),  # the one that is the answer
    _required("k_min", Integer),
    _required("k_max", Integer),
    _required("note", Text),
    _required("seconds", Double),
    _required("summary", Json),  # the whole record but for its arrays
)

levels = Table(
    "levels",
    metadata,
    _part_of("recommendations", "recommendation_id", primary_key=True),
    Column("level", Integer, primary_key=True),  # from 1, the coarsest
    _required("k", Integer),
    _required("confidence", Double),
    _required("clusterer", Text),
    _required("sizes", Json),
    Column("adjusted_rand", Double),
    _required("labels", PackedIntegers),
    _required("assigner", NamedArrays),
)

beliefs = Table(
    "recommendation_beliefs",
    metadata,
    _part_of("recommendations", "recommendation_id", primary_key=True),
    _required("arrays", NamedArrays),  # the likeliest candidates, with their shares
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
    _required("started_at", DateTime),
    UniqueConstraint("study_id", "key"),
    Index("ix_runs_dataset", "study_id", "dataset"),
    sqlite_autoincrement=True,  # a deleted run's number is not given to another
)

requests = Table(
    "requests",
    metadata,
    _id(),
    _part_of("runs", "run_id", index=True),
    _required("key", Text),
    _required("command", Text),  # equal for the requests that were made together
    _required("requested_at", DateTime),
    _uses("preparations", "preparation_id"),
    _uses("sweeps", "sweep_id"),
    _required("k_min", Integer),
    _required("k_max", Integer),
    Column("true_k", Integer),
    Column("accepted_k", Text),  # such as 3;4
    _required("declares_k", Boolean),  # those came from the user, not from counting classes
    Column("path", Text),
    Column("file_stamp", Text),
    _required("libraries", Json),
    _required("spec", Json),
    _required("resolved", Json),
    _required("plugins", PackedJson),
    UniqueConstraint("command", "run_id", "key"),
    Index("ix_requests_latest", "run_id", "requested_at", "id"),
    sqlite_autoincrement=True,
)

origins = Table(
    "request_origins",
    metadata,
    _part_of("requests", "request_id", primary_key=True),
    _required("author", Text),
    Column("git_commit", Text),  # of the spec's file
)

factors = Table(
    "request_factors",
    metadata,
    _part_of("requests", "request_id", primary_key=True),
    Column("factor", Text, primary_key=True),
    _required("value", Text),
    Column("number", Double),  # the same, if it is one
)

outcomes = Table(
    "outcomes",
    metadata,
    _part_of("requests", "request_id", primary_key=True),
    _required("status", Text),
    Column("error", Text),
    Column("finished_at", DateTime),
    _required("seconds", Double),
    _required("k_min", Integer),  # the request's, or what its listed settings gave
    _required("k_max", Integer),
    _required("width", Integer),  # see `records.width`
    _required("values_computed", Integer),
    _required("values_reused", Integer),
)

answers = Table(
    "answers",
    metadata,
    _part_of("requests", "request_id", primary_key=True),
    _uses("recommendations", "recommendation_id"),
)

request_curves = Table(
    "request_curves",
    metadata,
    _part_of("requests", "request_id", primary_key=True),
    _uses("curves", "curve_id", primary_key=True),
    _required("k_min", Integer),
    _required("k_max", Integer),
    _required("width", Integer),
)

picks = Table(
    "picks",
    metadata,
    _part_of("requests", "request_id", primary_key=True),
    Column("key", Text, primary_key=True),  # of the criterion, rule, options and measure's version
    _required("criterion", Text),
    _required("rule", Text),
    _required("rule_params", Json),
    _required("options", Json),  # the measure's and the rule's
    _uses("curves", "curve_id", nullable=True),
    Column("k", Integer),
    _required("setting", Text),
    _required("k_min", Integer),
    _required("k_max", Integer),
    Column("k_values", Json),  # the k asked for, where the range has gaps
    _required("width", Integer),
    _required("at_edge", Boolean),
    _required("says_one", Boolean),
    Column("note", Text),
)

descriptions = Table(
    "descriptions",
    metadata,
    _id(),
    _part_of("runs", "run_id"),
    _required("key", Text),
    _required("partition_key", Text),  # see `partitions.identity`
    _required("k", Integer),
    Column("setting", Text),
    Column("level", Integer),
    Column("recommendation_key", Text),  # whose level it is
    _required("described_at", DateTime),
    _required("summary", PackedJson),  # the whole record but for its arrays
    _required("model", NamedArrays),
    UniqueConstraint("run_id", "key"),
)

clusters = Table(
    "clusters",
    metadata,
    _part_of("descriptions", "description_id", primary_key=True),
    Column("cluster", Integer, primary_key=True),
    _required("size", Integer),
    _required("description", Text),
    Column("stability", Double),
    Column("verdict", Text),
    Column("certainty", Double),
    Column("outlier_share", Double),
)

names = Table(
    "names",
    metadata,
    _part_of("studies", "study_id", primary_key=True),
    Column("partition_key", Text, primary_key=True),
    Column("named_at", DateTime, primary_key=True),
    Column("cluster", Integer, primary_key=True),
    Column("name", Text),
)

lineages = Table(
    "partition_lineages",
    metadata,
    _part_of("requests", "request_id", primary_key=True),
    Column("partition_key", Text, primary_key=True, index=True),  # as it is stored
    _required("lineage", Json),  # equal for one partition throughout a study
)

notes = Table(
    "written_notes",
    metadata,
    _id(),
    _required("key", Text, unique=True),
    _part_of("studies", "study_id", index=True),
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), index=True),  # or on the study
    _required("author", Text),
    _required("written_at", DateTime),
    _required("note", Text),
)

axioms = Table(
    "axioms",
    metadata,
    Column("key", Text, primary_key=True),  # of the measure, version, options, axiom and data
    Column("checked_at", DateTime, primary_key=True),
    _required("measure", Text),
    Column("measure_version", Text),
    _required("options", Text),
    _required("axiom", Text),
    Column("dataset_version", Text),  # where a user's own data was checked
    _required("verdict", Text),
    Column("instances", BigInteger),
    Column("counterexample", Text),
    Column("note", Text),
)
