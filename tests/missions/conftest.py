import shutil

import pytest

from tests.missions.filmed_letter import write_filmed


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    return write_filmed(tmp_path_factory.mktemp("filmed"))


@pytest.fixture
def folder(filmed, tmp_path):
    return shutil.copytree(filmed, tmp_path / "result")
