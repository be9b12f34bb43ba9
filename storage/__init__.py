"""The database: its schema, writing, and the query module."""
