"""Bringing a database to this release's schema."""

from sqlalchemy import Connection, inspect

from ..errors import VueltaError

REVISIONS = ("0001", "0002")
"""Listed here so that a current database is opened without importing Alembic."""
MIGRATION_LOCK = int.from_bytes(b"vuelta")


def revision(connection: Connection, name: str) -> str | None:
    """None for a new database."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if found is not None and found not in REVISIONS:
        raise VueltaError(
            f"the database {name} is from a newer release of Vuelta, or from another program"
            f" (schema {found}): upgrade Vuelta to open it"
        )
    return found


def upgrade(connection: Connection) -> None:
    """Run in a writing transaction, so that processes starting at once take turns."""
    from alembic import command
    from alembic.config import Config

    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'")
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "vuelta.migrations:.")
    command.upgrade(config, "head")
