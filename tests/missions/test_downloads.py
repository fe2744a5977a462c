"""The station's export job: edits are obeyed, and nothing stale or half-written is offered."""

import csv
import io
import zipfile

import laspy
import numpy as np
import pycolmap
import pytest
import trimesh

from app.errors import BadInput
from app.formats.mission.edits import Edits
from app.missions.export.downloads import DOWNLOADS_DIR, current
from app.missions.export.run import export_job
from app.missions.review.editing import edit_job
from app.missions.review.measuring import measure, rename
from tests.depth.scenes import Scene, ring, sparse_map
from tests.missions.letter import write_result

STEM_M = [(0, 0, 0), (0, 0, 3)]


def make(folder, kind, name="Shed"):
    export_job(folder, {"format": kind, "name": name, "day": "2030-01-02"}, id)
    return io.BytesIO(current(folder, kind, name).path(folder).read_bytes())


def edit(folder, factor=None, crop=None):
    tape = factor and {"measurement_id": 1, "length_m": 3 * factor, "factor": factor, "doubt": 0.004}
    edit_job(folder, {"result": Edits.load(folder).result, "tape": tape, "crop": crop}, id)


def test_meshes_and_the_cloud_obey_the_tape_and_the_crop(tmp_path):
    edit(write_result(tmp_path, scale_source=None), 2.0, {"low": (-1, -1, 1.5), "high": (1.4, 1, 9)})
    for kind in ("glb", "obj", "ply", "stl"):
        content = make(tmp_path, kind)
        if kind == "obj":
            assert zipfile.ZipFile(content).namelist() == ["mesh.jpg", "mesh.mtl", "mesh.obj"]
            content = io.BytesIO(zipfile.ZipFile(content).read("mesh.obj"))
        assert b"no scale" not in content.getvalue()
        assert sorted(trimesh.load(content, kind).extents) == pytest.approx([1.8, 2.8, 3], abs=1e-4)
    cloud = laspy.read(make(tmp_path, "las"))
    assert (cloud.z.min(), cloud.z.max(), cloud.x.max()) == pytest.approx((3.2, 6, 2.6), abs=1e-3)


def test_colmap_obeys_the_tape_and_the_crop(tmp_path):
    (map_dir := write_result(tmp_path) / "map").mkdir()
    sparse_map(Scene().film(map_dir, ring(2, turn_rad=0.3))).save(map_dir)
    models = []
    for number in range(2):
        zipfile.ZipFile(make(tmp_path, "colmap")).extractall(tmp_path / str(number))
        models.append(pycolmap.Reconstruction(tmp_path / str(number) / "sparse" / "0"))
        edit(tmp_path, 1.5, {"low": (-9, -9, 1), "high": (9, 9, 9)})
    eyes = [np.array([model.images[number].projection_center() for number in (1, 2)]) for model in models]
    heights = [np.array([point.xyz[2] for point in model.points3D.values()]) for model in models]
    assert eyes[1] == pytest.approx(1.5 * eyes[0])
    assert heights[0].min() < 0.5 and heights[1].min() >= 1.5 and heights[1].max() > heights[0].max()


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda folder: edit(folder, 1.1), "Shed"),
        (lambda folder: edit(folder, crop={"low": (-1, -1, 1), "high": (9, 9, 9)}), "Shed"),
        (lambda folder: measure(folder, "height", STEM_M), "Shed"),
        (lambda folder: rename(folder, 1, "Stem"), "Shed"),
        (lambda folder: write_result(folder, frames=900), "Shed"),  # As a resumed flight does.
        (id, "Barn"),
    ],
)
def test_an_export_from_before_a_change_is_not_offered_and_goes(tmp_path, change, name):
    measure(write_result(tmp_path), "distance", STEM_M)
    make(tmp_path, "csv")
    change(tmp_path)
    assert current(tmp_path, "csv", name) is None
    make(tmp_path, "glb", name)
    assert not list((tmp_path / DOWNLOADS_DIR).glob("csv*"))


def test_a_change_in_the_middle_of_a_job_makes_its_file_stale(tmp_path):
    params = {"format": "csv", "name": "Shed", "day": "2030-01-02"}
    export_job(write_result(tmp_path), params, lambda _: measure(tmp_path, "height", STEM_M))
    assert current(tmp_path, "csv", "Shed") is None


def test_a_failure_keeps_the_last_file_and_a_kill_leaves_nothing_for_long(tmp_path):
    before = make(write_result(tmp_path), "obj").getvalue()
    (tmp_path / DOWNLOADS_DIR / "unfinished").mkdir()
    for left_by_a_kill in ("unfinished/mesh.stl", "obj-00000000", ".unfinished-obj.json"):
        (tmp_path / DOWNLOADS_DIR / left_by_a_kill).write_text("half")
    (tmp_path / "cloud.ply").write_text("damaged")
    with pytest.raises(BadInput, match="damaged"):
        make(tmp_path, "las")
    assert current(tmp_path, "obj", "Shed").path(tmp_path).read_bytes() == before
    make(tmp_path, "obj")
    kept = {path.name for path in (tmp_path / DOWNLOADS_DIR).iterdir()} - {".lock"}
    assert kept == {"obj.json", current(tmp_path, "obj", "Shed").file}


@pytest.mark.parametrize(("scale_source", "units"), [("range", ["m", "m²"]), (None, ["no scale"] * 2)])
def test_the_table_keeps_names_as_text(tmp_path, scale_source, units):
    write_result(tmp_path, scale_source=scale_source, scale_doubt=0.01)
    measure(tmp_path, "distance", [(0, -0.5, 0), (0, -0.5, 3)], " =SUM(A1)")
    measure(tmp_path, "area", [(0, 0, 0), (2, 0, 0), (2, 0, 3)], 'Tür, "alt"; 塔')
    content = make(tmp_path, "csv").getvalue()
    _, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig")), quoting=csv.QUOTE_NONNUMERIC)
    names, kinds, values, doubts, found_units, points, _ = zip(*rows, strict=True)
    assert content.startswith(b'\xef\xbb\xbf"Name","Kind","Value"') and content.count(b"\r\n") == 3
    assert names == ("' =SUM(A1)", 'Tür, "alt"; 塔') and kinds == ("distance", "area")
    assert values == (3, 3) and all(0 < doubt < 0.3 for doubt in doubts) and list(found_units) == units
    assert points[0] == "(0.0000 -0.5000 0.0000) (0.0000 -0.5000 3.0000)"
