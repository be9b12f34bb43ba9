"""Authors, notes, factors, beliefs and lineages; views that stay quick. No row changes."""

from alembic import op

from whichk.storage.migrations.format_0003.tables import create_tables
from whichk.storage.migrations.format_0003.views import NEW_VIEWS, views

revision = "0003"
down_revision = "0002"

# Whoever may use the first may use the others.
HEIRS = {
    "v_runs": ", ".join(NEW_VIEWS),
    "requests": "request_origins, request_factors, partition_lineages, written_notes",
    "requests_id_seq": "written_notes_id_seq",
    "levels": "recommendation_beliefs",
}


def upgrade() -> None:
    is_postgres = op.get_bind().dialect.name == "postgresql"
    op.create_index("ix_requests_latest", "requests", ["run_id", "requested_at", "id"])
    for name, query in views(is_postgres).items():
        if is_postgres:  # in place, which keeps its grants and users' views of it
            op.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")
        else:
            op.execute(f"DROP VIEW {name}")
            op.execute(f"CREATE VIEW {name} AS {query}")
    create_tables()
    for name, query in NEW_VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
    if is_postgres:
        inherit_grants()


def inherit_grants() -> None:
    connection = op.get_bind()
    for old, new in HEIRS.items():
        grants = f"""SELECT a.privilege_type,
                CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END
            FROM pg_class c, aclexplode(c.relacl) a WHERE c.oid = to_regclass('{old}')"""
        for privilege, role in connection.exec_driver_sql(grants).all():
            connection.exec_driver_sql(f"GRANT {privilege} ON {new} TO {role}")
