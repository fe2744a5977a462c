from dataclasses import asdict

import numpy as np
import pytest

from app.errors import BadInput, Conflict
from app.formats.mission.edits import Crop, Edits, model_dir
from app.formats.mission.result_files import read_cloud, read_mesh, texture_of
from app.formats.report.report_file import Report
from app.missions.report.painter import Painter
from app.missions.review.editing import edit_job
from app.missions.review.measuring import measure, measurements, remove, rename, tape_along
from tests.missions.letter import BLUE, RED, write_result

STEM = [(0, 0, 0), (0, 0, 3)]
FACE = [(0.5, 0, 2.6), (2, 0, 2.6), (2, 0, 3), (0.5, 0, 3)]
FOOT = [(0, 0, 0), (0.4, 0, 0), (0.4, 0.4, 0), (0, 0.4, 0)]


def edit(folder, **change):
    params = {name: value and asdict(value) for name, value in change.items()}
    edit_job(folder, {"result": Edits.load(folder).result, **params}, id)


def test_a_taped_length_rescales_the_model_and_every_measurement_and_can_be_undone(tmp_path):
    folder = write_result(tmp_path, scale_source=None)
    original = (folder / "mesh.glb").read_bytes()
    stem = measure(folder, "height", STEM)
    measure(folder, "area", FACE)
    measure(folder, "volume", FOOT)
    assert [(each.value, each.unit) for each in measurements(folder)] == [
        (pytest.approx(x), None) for x in (3, 0.6, 0.48)
    ]

    edit(folder, tape=tape_along(folder, stem.id, 6.0))
    shown = measurements(folder)
    assert [each.value for each in shown] == pytest.approx([6, 2.4, 3.84])
    assert [each.unit for each in shown] == ["m", "m²", "m³"]
    assert shown[0].points[1] == pytest.approx((0, 0, 6)) and shown[0].doubt < 0.02
    report = Report.load(model_dir(folder))
    assert (report.scale_source, report.size_m) == ("distance", pytest.approx((4, 1.8, 6)))
    assert read_mesh(model_dir(folder) / "mesh.glb")[0].extents == pytest.approx(report.size_m)
    assert np.ptp(read_cloud(model_dir(folder) / "cloud.ply")[0], axis=0) == pytest.approx(report.size_m)
    assert measure(folder, "volume", 2 * np.array(FOOT)).value == pytest.approx(3.84)

    edit(folder, tape=tape_along(folder, stem.id, 1.5))  # Not on top of the first.
    assert measurements(folder)[0].value == pytest.approx(1.5)
    edit(folder, tape=None)
    assert model_dir(folder) == folder and not list((folder / "edited").iterdir())
    assert (folder / "mesh.glb").read_bytes() == original and measurements(folder)[0] == stem


@pytest.mark.parametrize(("textured", "closed"), [(True, True), (False, False)])
def test_a_crop_cuts_faces_at_the_turned_box_and_keeps_their_colour(tmp_path, textured, closed):
    folder = write_result(tmp_path, textured=textured, closed=closed)
    edit(folder, crop=Crop((-1, -1, 0.2), (1, 1, 2.9), yaw_deg=90))
    surface, filled = read_mesh(model_dir(folder) / "mesh.glb")
    assert surface.bounds == pytest.approx(np.array([(0, -0.5, 0.2), (1, 0.4, 2.9)]))
    painter = Painter(surface, filled)
    colours = painter.coloured(painter.cast(np.array([(0.2, -5, 0.21), (0.8, -5, 2.8)]), np.array([0, 1.0, 0])))
    assert colours.argmax(axis=1).tolist() == [np.argmax(BLUE), np.argmax(RED)]
    assert len(read_cloud(model_dir(folder) / "cloud.ply")[0]) == 6

    with pytest.raises(BadInput, match="Nothing of the model"):
        edit(folder, crop=Crop((5, 5, 5), (6, 6, 6)))
    assert Edits.load(folder).crop.yaw_deg == 90


def test_what_a_crop_cuts_away_leaves_the_texture_too(tmp_path):
    folder = write_result(tmp_path, closed=True)
    edit(folder, crop=Crop((0.45, -1, 1.55), (3, 1, 4)))  # The arms are red, and only the stem has any blue.
    texels = np.asarray(texture_of(read_mesh(model_dir(folder) / "mesh.glb")[0].visual), np.int16)
    assert np.abs(texels - RED).max() < 10


def test_the_doubt_holds_the_scale_and_a_slip_of_the_unit_is_refused(tmp_path):
    folder = write_result(tmp_path, scale_doubt=0.02)
    stem = measure(folder, "distance", STEM, "Stem")
    assert 2 * 0.02 * 3 < stem.doubt < 0.13
    with pytest.raises(BadInput, match="in metres"):
        tape_along(folder, stem.id, 300)
    with pytest.raises(BadInput, match="distance or a height"):
        tape_along(folder, measure(folder, "area", FACE).id, 1)
    with pytest.raises(Conflict, match="meanwhile"):
        measure(folder, "distance", STEM, revision="another")


def test_measurements_are_kept_and_flagged_when_the_model_is_made_again(tmp_path):
    folder = write_result(tmp_path)
    stem, face = measure(folder, "distance", STEM), measure(folder, "area", FACE)
    edit(folder, tape=tape_along(folder, stem.id, 3.1))
    rename(folder, stem.id, "塔")
    remove(folder, face.id)
    assert measure(folder, "height", STEM).id == 3
    write_result(folder, frames=9)
    assert model_dir(folder) == folder
    assert [(each.name, each.outdated) for each in measurements(folder)] == [("塔", True), ("Height 3", True)]
