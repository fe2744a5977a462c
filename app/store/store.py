"""The station's SQLite database, brought up to date when it is opened."""

import re
import sqlite3
from datetime import UTC, datetime
from pathlib import Path
from unicodedata import normalize

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import sessionmaker

from app.errors import MeshpilotError
from app.resources import resource_path

_BUSY_TIMEOUT_MS = 10_000
_NOT_THE_FILES_FAULT = "Close any other program that has it open, and check that its disk has room and can be written."


class Store:
    """`sessions` take the write lock at once. `reads` never take it, and never wait for it."""

    def __init__(self, path: Path) -> None:
        # A writer keeps its connection while it waits for the lock, so in a pool with a limit a read could find none.
        self.engine = create_engine(URL.create("sqlite", database=str(path)), max_overflow=-1)
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)
        self.sessions = sessionmaker(self.engine, expire_on_commit=False)
        self.reads = sessionmaker(self.engine.execution_options(only_reads=True))
        try:
            self._migrate()
        except DatabaseError as error:
            is_damaged = getattr(error.orig, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
            mend = "Move it away to start a new one." if is_damaged else _NOT_THE_FILES_FAULT
            raise MeshpilotError(f"{path} cannot be opened: {error.orig}. {mend}") from error
        except CommandError as error:
            raise MeshpilotError(f"{path} was written by a newer meshpilot. Upgrade to open it.") from error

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


def folded(text: str) -> str:
    """For a search: without letter case or accents, in any alphabet. SQL has it under the same name."""
    return re.sub(r"[\u0300-\u036f]", "", normalize("NFKD", text).casefold())


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    connection.create_function("folded", 1, folded, deterministic=True)
    for pragma in (f"busy_timeout={_BUSY_TIMEOUT_MS}", "journal_mode=WAL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    # A transaction that reads and then writes would otherwise fail at once when another thread writes.
    connection.exec_driver_sql("BEGIN" if connection.get_execution_options().get("only_reads") else "BEGIN IMMEDIATE")
