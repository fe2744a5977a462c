"""The station's SQLite database, brought up to date when it is opened."""

import sqlite3
from datetime import UTC, datetime
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, create_engine, event, select
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import sessionmaker

from app.errors import MeshpilotError
from app.resources import resource_path
from app.store.models import Mission, MissionStatus


class Store:
    def __init__(self, path: Path) -> None:
        self.engine = create_engine(URL.create("sqlite", database=str(path)))
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin_immediately)
        self.sessions = sessionmaker(self.engine, expire_on_commit=False)
        try:
            self._migrate()
        except DatabaseError as error:
            raise MeshpilotError(f"{path} cannot be opened: {error.orig}. Move it away to start a new one.") from error
        except CommandError as error:
            raise MeshpilotError(f"{path} was written by a newer meshpilot. Upgrade to open it.") from error

    def add(self, mission: Mission) -> Mission:
        with self.sessions.begin() as session:
            session.add(mission)
        return mission

    def end(self, mission_id: int, status: MissionStatus, reason: str | None) -> None:
        with self.sessions.begin() as session:
            mission = session.get_one(Mission, mission_id)
            mission.status, mission.reason, mission.ended_at = status, reason, utc_now()

    def reopen(self, mission_id: int) -> Mission:
        with self.sessions.begin() as session:
            mission = session.get_one(Mission, mission_id)
            mission.status, mission.reason, mission.ended_at = MissionStatus.RUNNING, None, None
            mission.starts += 1
        return mission

    def mission(self, mission_id: int) -> Mission | None:
        with self.sessions() as session:
            return session.get(Mission, mission_id)

    def missions(self) -> list[Mission]:
        """Newest first."""
        with self.sessions() as session:
            return list(session.scalars(select(Mission).order_by(Mission.id.desc())))

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", str(resource_path("migrations")).replace("%", "%%"))
        with self.engine.connect() as connection:
            # Altering a table drops its old copy, which must not take other tables' rows with it.
            connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
            config.attributes["connection"] = connection
            with connection.begin():
                command.upgrade(config, "head")
        self.engine.dispose()


def utc_now() -> datetime:
    """Without its zone, as SQLite gives it back."""
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    for pragma in ("busy_timeout=10000", "journal_mode=WAL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_immediately(connection: Connection) -> None:
    # A transaction that reads and then writes would otherwise fail at once when another thread writes.
    connection.exec_driver_sql("BEGIN IMMEDIATE")
