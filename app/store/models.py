"""The station's tables. A change here needs a migration."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, Enum, ForeignKey, MetaData
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


class Base(DeclarativeBase):
    # SQLite alters a table by copying it, and Alembic can copy only constraints that have names.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s_%(referred_table_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
            "ix": "ix_%(column_0_label)s",
        }
    )


class MissionStatus(StrEnum):
    RUNNING = "running"
    COMPLETE = "complete"
    PARTIAL = "partial"
    FAILED = "failed"


class Mission(Base):
    __tablename__ = "missions"
    __table_args__ = ({"sqlite_autoincrement": True},)  # A deleted mission's id is never used again.

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    name: Mapped[str]
    folder: Mapped[str] = mapped_column(unique=True)  # Its name under the data folder's missions/.
    request: Mapped[dict[str, Any]] = mapped_column(JSON)  # What was asked for; the fields depend on the kind.
    status: Mapped[MissionStatus] = mapped_column(Enum(MissionStatus, native_enum=False, length=16))
    reason: Mapped[str | None]  # Why it is not complete, in one line.
    started_at: Mapped[datetime]  # UTC
    ended_at: Mapped[datetime | None]
    starts: Mapped[int] = mapped_column(default=1, server_default="1")  # One more for each resume.
    simulated: Mapped[bool] = mapped_column(default=False, server_default="0")
    deleted: Mapped[bool] = mapped_column(default=False, server_default="0")  # Hidden until its files are gone too.
    notes: Mapped[str] = mapped_column(default="", server_default="")


class JobStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    PAUSED = "paused"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    mission_id: Mapped[int] = mapped_column(ForeignKey("missions.id"), index=True)
    params: Mapped[dict[str, Any]] = mapped_column(JSON)
    status: Mapped[JobStatus] = mapped_column(Enum(JobStatus, native_enum=False, length=16))
    turn: Mapped[int]  # The lowest goes first. A retry takes a new one.
    stage: Mapped[str | None]
    share: Mapped[float]  # Of the whole job.
    elapsed_s: Mapped[float]  # At work: not queued or paused.
    left_s: Mapped[float | None]
    deaths: Mapped[int]  # How often its process vanished.
    reason: Mapped[str | None]  # Why it waits, or why it is not done.
    result: Mapped[dict[str, Any] | None] = mapped_column(JSON)
    ended_at: Mapped[datetime | None]

    mission: Mapped[Mission] = relationship(lazy="joined")
