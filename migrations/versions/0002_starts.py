"""Counts a mission's starts, since one that ended early can be resumed."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("missions", sa.Column("starts", sa.Integer, nullable=False, server_default="1"))
