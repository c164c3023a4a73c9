"""The tables and every statement on them, for SQLite and PostgreSQL alike."""
