"""The new tables. Their names are long so that they meet none of a user's own."""

import sqlalchemy as sa
from alembic import op

from ..format_0002.tables import column, part_of


def create_tables() -> None:
    op.create_table(
        "recommendation_beliefs",
        part_of("recommendations", "recommendation_id", primary_key=True),
        column("arrays", sa.LargeBinary),
    )
    op.create_table(
        "request_origins",
        part_of("requests", "request_id", primary_key=True),
        column("author", sa.Text),
        sa.Column("git_commit", sa.Text),
    )
    op.create_table(
        "request_factors",
        part_of("requests", "request_id", primary_key=True),
        column("factor", sa.Text, primary_key=True),
        column("value", sa.Text),
        sa.Column("number", sa.Double),
    )
    op.create_table(
        "partition_lineages",
        part_of("requests", "request_id", primary_key=True),
        column("partition_key", sa.Text, primary_key=True, index=True),
        column("lineage", sa.Text),
    )
    op.create_table(
        "written_notes",
        column("id", sa.Integer, primary_key=True),
        column("key", sa.Text, unique=True),
        part_of("studies", "study_id", index=True),
        sa.Column("run_id", sa.Integer, sa.ForeignKey("runs.id", ondelete="CASCADE"), index=True),
        column("author", sa.Text),
        column("written_at", sa.DateTime),
        column("note", sa.Text),
    )
