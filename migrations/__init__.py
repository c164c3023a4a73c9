"""Alembic revisions. They import no application code, and a released one never changes."""
