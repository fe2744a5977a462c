from pathlib import Path

import pytest
from filelock import FileLock

from app.errors import BadInput
from app.formats.mission.folder import claim

JOB = {"kind": "import", "size": (1, 2), "weights": Path("a")}


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def test_the_same_job_resumes_and_another_is_refused_untouched(tmp_path):
    with claim(tmp_path, JOB) as folder:
        (folder.map_dir / "kept").write_text("work")
    with claim(tmp_path, JOB) as folder:
        assert (folder.map_dir / "kept").read_text() == "work"
    before = contents(tmp_path)
    with pytest.raises(BadInput, match="another job"):
        claim(tmp_path, JOB | {"kind": "scan"})
    assert contents(tmp_path) == before


def test_a_folder_with_other_files_is_refused_untouched(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(BadInput, match=r"thesis\.txt"):
        claim(tmp_path, JOB)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_what_the_station_and_a_file_browser_leave_is_allowed(tmp_path):
    for name in ("region.geojson", "flight.log", ".DS_Store"):
        (tmp_path / name).touch()
    with claim(tmp_path, JOB) as folder:
        assert folder.map_dir.is_dir()


def test_two_jobs_cannot_work_in_one_folder_at_once(tmp_path):
    with claim(tmp_path, JOB), pytest.raises(BadInput, match="Another meshpilot"):
        claim(tmp_path, JOB)


@pytest.mark.parametrize("out", ["file", "file/below"])
def test_a_file_in_the_way_is_refused(tmp_path, out):
    (tmp_path / "file").touch()
    with pytest.raises(BadInput, match="--out"):
        claim(tmp_path / out, JOB)


def test_a_folder_is_busy_while_a_killed_flights_stages_are_still_landing(tmp_path):
    with claim(tmp_path, JOB) as folder:
        stages = FileLock(folder.stages_lock)
    with stages, pytest.raises(BadInput, match="Another meshpilot"):
        claim(tmp_path, JOB)
    with claim(tmp_path, JOB):
        pass
