from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.errors import MeshpilotError
from app.station.missions import Missions
from app.store.models import Base, Mission, MissionStatus
from app.store.store import Store


def test_the_migrations_make_the_tables_of_the_models(tmp_path):
    with closing(Store(tmp_path / "station.sqlite")) as store, store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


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
    with pytest.raises(MeshpilotError, match="cannot be opened"):
        Store(path)
    assert path.read_bytes() == b"not a database" * 100
