from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SLOW_FOLDERS = ("web", "planning", "station", "missions", "cli", "slam")


def pytest_collection_modifyitems(items):
    """Slow files first, so that no core idles at the end. The whole scan comes last, when mypy has left it both."""

    def turn(item):
        return item.path.name == "test_whole_scan.py", item.path.parent.name not in SLOW_FOLDERS

    items.sort(key=turn)


@pytest.fixture(scope="session")
def shared_data():
    """Gives the folder of a data set, and skips the test where it is absent."""

    def folder(name):
        if not (SHARED_DATA / name).is_dir():
            pytest.skip(f"../shared/data/{name} is not on this machine")
        return SHARED_DATA / name

    return folder


@pytest.fixture(autouse=True)
def private_data_dir(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("MESHPILOT_DATA_DIR", str(tmp_path_factory.mktemp("data")))
