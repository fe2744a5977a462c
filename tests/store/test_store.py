import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.errors import MeshpilotError
from app.station.missions import Missions
from app.store import store as store_module
from app.store.models import Base, Mission, MissionStatus
from app.store.store import Store


def test_the_migrations_make_the_tables_of_the_models(tmp_path):
    with closing(Store(tmp_path / "station.sqlite")) as store, store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        # Alembic compares no such thing, and a batch step drops it unless it is told to keep it.
        tables = dict(connection.exec_driver_sql("SELECT name, sql FROM sqlite_master WHERE type = 'table'").all())
        assert all("AUTOINCREMENT" in tables[name] for name in Base.metadata.tables)


def test_missions_are_kept_newest_first(tmp_path):
    path = tmp_path / "100% tést.sqlite"
    with closing(Store(path)) as store:
        missions = Missions(store, tmp_path)
        first = missions.add("scan", "塔'; --", {"a": [1]})
        missions.add("scan", "second", {})
        missions.end(first.id, MissionStatus.FAILED, "No video.")
    with closing(Store(path)) as store:
        missions = Missions(store, tmp_path)
        assert [(one.name, one.status, one.reason) for one in missions.newest()] == [
            ("second", "running", None),
            ("塔'; --", "failed", "No video."),
        ]
        assert missions.get(first.id).request == {"a": [1]}


def test_threads_that_read_then_write_do_not_lock_each_other_out(tmp_path):
    with closing(Store(tmp_path / "station.sqlite")) as store, ThreadPoolExecutor(4) as threads:
        missions = Missions(store, tmp_path)
        list(threads.map(lambda _: missions.end(missions.add("scan", "", {}).id, "complete", None), range(20)))
        assert [one.status for one in missions.newest()] == ["complete"] * 20


def test_a_read_does_not_wait_for_a_writer(tmp_path):
    with closing(Store(tmp_path / "station.sqlite")) as store:
        missions = Missions(store, tmp_path)
        stored = missions.add("scan", "Before", {})
        with store.sessions.begin() as writer:
            writer.get_one(Mission, stored.id).name = "After"
            writer.flush()
            assert missions.get(stored.id).name == missions.newest()[0].name == "Before"


def test_a_newer_database_is_refused(tmp_path):
    with closing(Store(tmp_path / "station.sqlite")) as store, store.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(MeshpilotError, match="newer meshpilot"):
        Store(tmp_path / "station.sqlite")


def test_a_damaged_database_is_named_and_left_alone(tmp_path):
    path = tmp_path / "station.sqlite"
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(MeshpilotError, match="Move it away"):
        Store(path)
    assert path.read_bytes() == b"not a database" * 100


def test_a_database_that_another_program_holds_is_not_called_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "_BUSY_TIMEOUT_MS", 10)
    Store(path := tmp_path / "station.sqlite").close()
    with closing(sqlite3.connect(path)) as other, pytest.raises(MeshpilotError, match=r"locked\. Close any other"):
        other.execute("BEGIN IMMEDIATE")
        Store(path)


def test_a_read_finds_a_connection_however_many_are_taken(tmp_path):
    with closing(Store(tmp_path / "station.sqlite")) as store, ExitStack() as taken:
        for _ in range(20):
            taken.enter_context(store.engine.connect())
        assert Missions(store, tmp_path).newest() == []


def test_a_migration_that_breaks_off_leaves_nothing_half_done(tmp_path, monkeypatch):
    def upgrade_then_fail(*arguments, upgrade=command.upgrade):
        upgrade(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(command, "upgrade", upgrade_then_fail)
    with pytest.raises(KeyboardInterrupt):
        Store(path := tmp_path / "station.sqlite")
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT name FROM sqlite_master").fetchall() == []


def test_the_one_file_is_a_whole_backup_once_the_store_is_closed(tmp_path):
    with closing(Store(tmp_path / "station.sqlite")) as store:
        Missions(store, tmp_path).add("scan", "Shed", {})
    with closing(Store(shutil.copy(tmp_path / "station.sqlite", tmp_path / "copy.sqlite"))) as store:
        assert [one.name for one in Missions(store, tmp_path).newest()] == ["Shed"]
