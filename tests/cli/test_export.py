import signal
import sys

import pytest

from app.cli.main import main
from app.station.jobs.restore import restore_job
from tests.depth.scenes import Scene, ring, sparse_map
from tests.missions.letter import write_result

FOR_A_CLIENT = ("model.html", "measurements.csv")


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["meshpilot", "export", *map(str, arguments)])
        return main(), *capsys.readouterr()

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)


def names(folder):
    return {path.name for path in folder.iterdir() if not path.name.startswith(".")}


def test_every_format_is_written_unless_some_are_named(run, tmp_path, monkeypatch):
    monkeypatch.setattr("app.formats.sheets.paper.DPI", 20)
    monkeypatch.setattr("app.missions.export.drafting._PIXEL_MM", 2.0)
    (map_dir := write_result(tmp_path, scale_source=None) / "map").mkdir()
    sparse_map(Scene().film(map_dir, ring(2, turn_rad=0.3))).save(map_dir)
    status, said, _ = run(tmp_path, "--section", "level=120cm", "--turn", "-10", "--name", "Tür")
    meshes = {f"mesh.{suffix}" for suffix in ("glb", "obj", "mtl", "jpg", "ply", "stl")}
    assert names(tmp_path / "exports") == {*meshes, "cloud.las", "colmap", "png", "dxf", *FOR_A_CLIENT}
    assert len(names(tmp_path / "exports" / "png")) == 6
    section = (tmp_path / "exports" / "dxf" / "section-A.dxf").read_text("utf-8")
    assert all(words in section for words in ("Cut 1.20 units above", "10.0° clockwise", "Tür"))
    assert status == 0 and "no scale" in said and "metres" not in said


@pytest.mark.parametrize("formats", ["--format STL las", "--format stl --format las --format stl"])
def test_several_formats_can_be_named(run, tmp_path, formats):
    status, said, _ = run(write_result(tmp_path / "result"), *formats.split(), "--out", tmp_path / "new" / "out")
    assert names(tmp_path / "new" / "out") == {"mesh.stl", "cloud.las"}
    assert status == 0 and "in metres" in said


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "not a folder"),
        (["--format", "fbx"], "colmap"),
        (["--section", "top"], "level=1.2"),
        (["--turn", "nan"], "360"),
    ],
)
def test_bad_input_gets_one_line_and_no_folder(run, tmp_path, arguments, words):
    status, _, complaint = run(tmp_path / "missing", *arguments)
    assert status == 2 and words in complaint and complaint.count("\n") == 1 and not names(tmp_path)


def test_a_result_goes_to_a_station_as_an_archive(run, tmp_path):
    status, _, _ = run(write_result(tmp_path / "Old shed"), "--format", "archive")
    row = restore_job(tmp_path / "new", {"archive": tmp_path / "Old shed" / "exports" / "mission.meshpilot.zip"}, id)
    assert (status, row["name"], row["kind"], row["status"]) == (0, "Old shed", "import", "complete")
    assert names(tmp_path / "new") == names(tmp_path / "Old shed") - {"exports"}
