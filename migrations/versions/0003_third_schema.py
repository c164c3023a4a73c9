"""Random tokens for leases, jobs and workers."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("job", sa.Column("token", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("worker", sa.Column("token", sa.BigInteger))
    _add_token_to_pieces()


def _add_token_to_pieces() -> None:
    """The constraint also stops a worker of an earlier release that was frozen or cut off during
    this migration. It knows of no token, so it can neither claim, commit nor fail a piece."""
    connection = op.get_bind()
    leases = connection.execute(sa.text("SELECT id, lease_until FROM piece WHERE state = 'leased'"))
    abandoned = [row._asdict() for row in leases]
    # SQLite takes a constraint only with its column, when no row can have a token yet.
    op.execute("UPDATE piece SET state = 'ready', lease_until = NULL WHERE state = 'leased'")
    op.execute("""
        ALTER TABLE piece ADD COLUMN token BIGINT
        CONSTRAINT piece_token CHECK ((state = 'leased') = (token IS NOT NULL))
    """)
    restore = "UPDATE piece SET state = 'leased', lease_until = :lease_until, token = 0"
    if abandoned:
        connection.execute(sa.text(f"{restore} WHERE id = :id"), abandoned)
