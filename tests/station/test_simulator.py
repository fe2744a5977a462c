import pytest

from app.errors import BadInput
from app.station.simulation.simulator import running_simulator


def test_the_simulator_reads_files_in_the_users_folder_but_runs_none_of_them(tmp_path, monkeypatch):
    (tmp_path / "app.py").write_text("raise SystemExit('The user has a program of this name.')")
    (tmp_path / "yard.glb").write_bytes(b"Not a model")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInput, match="cannot be read as a GLB"), running_simulator("yard.glb", 0):
        pass
