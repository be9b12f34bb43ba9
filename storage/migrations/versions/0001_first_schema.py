"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

RUN_COLUMNS = """st.name AS study, r.id AS run_id, r.dataset, d.version AS dataset_version,
    pr.preprocess, pr.metric, {clusterer} AS clusterer, {params} AS params, sw.seed"""
OWN_RUN_COLUMNS = RUN_COLUMNS.format(clusterer="sw.clusterer", params="sw.params")
RUN_TABLES = """runs r
    JOIN studies st ON st.id = r.study_id
    JOIN sweeps sw ON sw.id = r.sweep_id
    JOIN preparations pr ON pr.id = r.preparation_id
    JOIN datasets d ON d.id = pr.dataset_id"""
PICK_RUN_COLUMNS = RUN_COLUMNS.format(
    clusterer="COALESCE(rec.clusterer, sw.clusterer)",
    params="CASE WHEN rec.id IS NULL THEN sw.params ELSE '{}' END",
)

VIEWS = {
    "v_runs": f"""
        SELECT {OWN_RUN_COLUMNS}, r.status, r.started_at, r.finished_at, r.seconds, r.error,
            r.k_min, r.k_max, r.true_k, r.accepted_k, d.n_rows, d.n_columns,
            d.input_rows - d.n_rows AS rows_left_out, r.sweep_id, pr.roles, pr.notes,
            r.libraries, r.spec
        FROM {RUN_TABLES}""",
    "v_partitions": f"""
        SELECT {OWN_RUN_COLUMNS}, p.id AS partition_id, p.k, p.achieved_k, p.sizes, p.noise_share,
            p.setting
        FROM {RUN_TABLES}
        JOIN partitions p ON p.sweep_id = r.sweep_id AND p.k BETWEEN r.k_min AND r.k_max
        WHERE r.status = 'done'""",
    "v_scores": f"""
        SELECT {OWN_RUN_COLUMNS}, p.id AS partition_id, s.k, c.measure, c.options, s.value, s.se,
            s.sample_size, s.reason, c.kind, c.better, p.achieved_k, p.noise_share, s.details
        FROM {RUN_TABLES}
        JOIN run_curves rc ON rc.run_id = r.id
        JOIN curves c ON c.id = rc.curve_id
        JOIN scores s ON s.curve_id = c.id AND s.k BETWEEN rc.k_min AND rc.k_max
        LEFT JOIN partitions p ON p.sweep_id = r.sweep_id AND p.k = s.k""",
    "v_picks": f"""
        SELECT {PICK_RUN_COLUMNS}, p.criterion, p.rule, p.options, p.k, p.k_min, p.k_max, p.at_edge,
            r.true_k,
            ';' || r.accepted_k || ';' LIKE '%;' || CAST(COALESCE(p.k, 0) AS TEXT) || ';%' AS hit,
            p.note, c.measure, p.says_one, COALESCE(rec.sizes, pa.sizes) AS sizes, rec.confidence,
            r.accepted_k, p.curve_id
        FROM {RUN_TABLES}
        JOIN picks p ON p.run_id = r.id
        LEFT JOIN curves c ON c.id = p.curve_id
        LEFT JOIN partitions pa ON pa.sweep_id = r.sweep_id AND pa.k = p.k
        LEFT JOIN recommendations rec
            ON rec.id = r.recommendation_id AND p.criterion = 'recommended'""",
    "v_axioms": """
        SELECT measure, options, axiom, verdict, instances, counterexample, note, dataset_version
        FROM axioms""",
}


def upgrade() -> None:
    op.create_table(
        "axioms",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("options", sa.Text(), nullable=False),
        sa.Column("axiom", sa.Text(), nullable=False),
        sa.Column("dataset_version", sa.Text()),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("instances", sa.BigInteger()),
        sa.Column("counterexample", sa.Text()),
        sa.Column("note", sa.Text()),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "datasets",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("n_rows", sa.Integer(), nullable=False),
        sa.Column("n_columns", sa.Integer(), nullable=False),
        sa.Column("input_rows", sa.Integer(), nullable=False),
        sa.Column("columns", sa.LargeBinary(), nullable=False),
        sa.Column("kept", sa.LargeBinary(), nullable=False),
        sa.Column("labels", sa.LargeBinary()),
        sa.Column("label_names", sa.LargeBinary(), nullable=False),
        sa.Column("ids", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("version"),
    )
    op.create_table(
        "recommendations",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("k", sa.Integer(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("clusterer", sa.Text(), nullable=False),
        sa.Column("view", sa.Text(), nullable=False),
        sa.Column("evidence", sa.Text(), nullable=False),
        sa.Column("alternatives", sa.Text(), nullable=False),
        sa.Column("k_min", sa.Integer(), nullable=False),
        sa.Column("k_max", sa.Integer(), nullable=False),
        sa.Column("sample_size", sa.Integer()),
        sa.Column("sizes", sa.Text(), nullable=False),
        sa.Column("adjusted_rand", sa.Double()),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("labels", sa.LargeBinary(), nullable=False),
        sa.Column("assigner", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key"),
    )
    op.create_table(
        "studies",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "sweeps",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("clusterer", sa.Text(), nullable=False),
        sa.Column("params", sa.Text(), nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("classifier", sa.Text(), nullable=False),
        sa.Column("versions", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key"),
    )
    op.create_table(
        "curves",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("sweep_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("options", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("better", sa.Text()),
        sa.Column("min_k", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["sweep_id"], ["sweeps.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("sweep_id", "key"),
    )
    op.create_table(
        "partitions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("sweep_id", sa.Integer(), nullable=False),
        sa.Column("k", sa.Integer(), nullable=False),
        sa.Column("achieved_k", sa.Integer(), nullable=False),
        sa.Column("sizes", sa.Text(), nullable=False),
        sa.Column("noise_share", sa.Double(), nullable=False),
        sa.Column("setting", sa.Text()),
        sa.Column("labels", sa.LargeBinary(), nullable=False),
        sa.Column("exemplars", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["sweep_id"], ["sweeps.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("sweep_id", "k"),
    )
    op.create_table(
        "preparations",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("preprocess", sa.Text(), nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("notes", sa.Text(), nullable=False),
        sa.Column("roles", sa.Text(), nullable=False),
        sa.Column("recipe", sa.LargeBinary(), nullable=False),
        sa.Column("transform", sa.LargeBinary(), nullable=False),
        sa.Column("sample", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key"),
    )
    op.create_index("ix_preparations_dataset_id", "preparations", ["dataset_id"])
    op.create_table(
        "tags",
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("tag", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("study_id", "tag"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("dataset", sa.Text(), nullable=False),
        sa.Column("preparation_id", sa.Integer(), nullable=False),
        sa.Column("sweep_id", sa.Integer(), nullable=False),
        sa.Column("recommendation_id", sa.Integer()),
        sa.Column("k_min", sa.Integer(), nullable=False),
        sa.Column("k_max", sa.Integer(), nullable=False),
        sa.Column("true_k", sa.Integer()),
        sa.Column("accepted_k", sa.Text()),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime()),
        sa.Column("requested_at", sa.DateTime(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("libraries", sa.Text(), nullable=False),
        sa.Column("spec", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["preparation_id"], ["preparations.id"]),
        sa.ForeignKeyConstraint(["recommendation_id"], ["recommendations.id"]),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["sweep_id"], ["sweeps.id"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("study_id", "key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_runs_preparation_id", "runs", ["preparation_id"])
    op.create_index("ix_runs_question", "runs", ["question"])
    op.create_index("ix_runs_recommendation_id", "runs", ["recommendation_id"])
    op.create_index("ix_runs_sweep_id", "runs", ["sweep_id"])
    op.create_table(
        "scores",
        sa.Column("curve_id", sa.Integer(), nullable=False),
        sa.Column("k", sa.Integer(), nullable=False),
        sa.Column("value", sa.Double()),
        sa.Column("se", sa.Double()),
        sa.Column("sample_size", sa.Integer()),
        sa.Column("reason", sa.Text()),
        sa.Column("details", sa.Text()),
        sa.ForeignKeyConstraint(["curve_id"], ["curves.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("curve_id", "k"),
    )
    op.create_table(
        "picks",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("criterion", sa.Text(), nullable=False),
        sa.Column("rule", sa.Text(), nullable=False),
        sa.Column("rule_params", sa.Text(), nullable=False),
        sa.Column("options", sa.Text(), nullable=False),
        sa.Column("curve_id", sa.Integer()),
        sa.Column("k", sa.Integer()),
        sa.Column("k_min", sa.Integer(), nullable=False),
        sa.Column("k_max", sa.Integer(), nullable=False),
        sa.Column("k_values", sa.Text()),
        sa.Column("at_edge", sa.Boolean(), nullable=False),
        sa.Column("says_one", sa.Boolean(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.ForeignKeyConstraint(["curve_id"], ["curves.id"]),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "key"),
    )
    op.create_index("ix_picks_curve_id", "picks", ["curve_id"])
    op.create_table(
        "run_curves",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("curve_id", sa.Integer(), nullable=False),
        sa.Column("k_min", sa.Integer(), nullable=False),
        sa.Column("k_max", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["curve_id"], ["curves.id"]),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "curve_id"),
    )
    op.create_index("ix_run_curves_curve_id", "run_curves", ["curve_id"])
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
