"""Alembic's entry point. whichk hands it a connection that already holds the write lock."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
