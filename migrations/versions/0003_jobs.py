"""The queue of jobs; and for missions, notes, a mark while one is being deleted, and ids that are never used again."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    with op.batch_alter_table("missions", recreate="always", table_kwargs={"sqlite_autoincrement": True}) as missions:
        missions.add_column(sa.Column("simulated", sa.Boolean, nullable=False, server_default="0"))
        missions.add_column(sa.Column("deleted", sa.Boolean, nullable=False, server_default="0"))
        missions.add_column(sa.Column("notes", sa.String, nullable=False, server_default=""))
    op.execute("UPDATE missions SET simulated = 1 WHERE trim(json_extract(request, '$.drone')) LIKE 'sim:%'")
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("mission_id", sa.Integer, nullable=False),
        sa.Column("params", sa.JSON, nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("turn", sa.Integer, nullable=False),
        sa.Column("stage", sa.String),
        sa.Column("share", sa.Double, nullable=False),
        sa.Column("elapsed_s", sa.Double, nullable=False),
        sa.Column("left_s", sa.Double),
        sa.Column("deaths", sa.Integer, nullable=False),
        sa.Column("reason", sa.String),
        sa.Column("result", sa.JSON),
        sa.Column("ended_at", sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sa.ForeignKeyConstraint(["mission_id"], ["missions.id"], name="fk_jobs_mission_id_missions"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_mission_id", "jobs", ["mission_id"])
