"""The letter F is drawn, and the files are measured as a reader of them would."""

import math
from datetime import date

import ezdxf
import numpy as np
import PIL.Image
import pytest
import shapely
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from app.errors import BadInput
from app.formats.mission.result_files import read_mesh
from app.formats.report.report_file import Report
from app.formats.sheets.png import write_png
from app.formats.sheets.sheet import TitleBlock
from app.geometry.geodesy import Origin
from app.missions.export import drafting
from app.missions.export.drafting import Draughtsman, standard_scale
from app.missions.export.drawing_set import DrawingSet
from app.missions.export.formats import Drafting, Order, Section
from app.missions.export.squaring import square
from tests.missions.letter import BARS_M, BLUE, RED, letter, write_result

NAME = "$x^2$ 100%%d 塔 <b>"
CUTS = Drafting((Section("front", 0.2), Section("side", 1.0), Section("level", 1.8)))
F_FRONT = shapely.union_all([shapely.box(x0, z0, x1, z1) for (x0, _, z0), (x1, _, z1) in BARS_M])


@pytest.fixture(autouse=True)
def coarse_pictures(monkeypatch):
    monkeypatch.setattr(drafting, "_PIXEL_MM", 0.5)


def turned(mesh, turn_deg):
    return mesh.apply_transform(trimesh.transformations.rotation_matrix(math.radians(turn_deg), (0, 0, 1), (5, -3, 0)))


def parts(folder, turn_deg=0, **options):
    return [part and turned(part, turn_deg) for part in read_mesh(write_result(folder, **options) / "mesh.glb")]


def dxfs(folder, report, drafting=CUTS, **options):
    drawings = DrawingSet(*parts(folder, **options), report, Order(NAME, date(2030, 1, 2), drafting), ["Statement."])
    drawings.write_dxfs(folder / "dxf", id)
    return {path.stem: ezdxf.readfile(path) for path in (folder / "dxf").glob("*.dxf")}


def lines(document, *layers):
    found = (line for line in document.modelspace().query("LWPOLYLINE") if line.dxf.layer in layers)
    return shapely.MultiLineString([[*line.vertices(), *[line[0][:2]] * line.closed] for line in found])


def words(document):
    return " ".join(text.dxf.text for text in document.modelspace().query("TEXT"))


def test_a_turned_letter_is_drawn_square_at_full_size_and_unmirrored(tmp_path):
    report = Report("complete", scale_source="range", origin=Origin(8.0, 47.0, 100.0), origin_source="hand")
    drawn = dxfs(tmp_path, report, turn_deg=25, closed=True)
    box = shapely.box
    shapes = {
        "plan": shapely.union_all([box(0, 0.5, 0.4, 0.9), box(0.5, 0.5, 2, 0.9), box(0.5, 0, 1.3, 0.9)]),
        "elevation-front": F_FRONT,
        "elevation-back": shapely.transform(F_FRONT, lambda points: points * (-1, 1) + (2, 0)),
        "elevation-right": box(0.5, 0, 0.9, 3) | box(0, 1.6, 0.9, 2),  # Its nose points left.
        "elevation-left": box(0, 0, 0.4, 3) | box(0, 1.6, 0.9, 2),
        "section-A": box(0.5, 1.6, 1.3, 2),
        "section-B": box(0, 2.6, 0.4, 3) | box(0, 1.6, 0.9, 2),
        "section-C": box(0, 0.5, 0.4, 0.9) | box(0.5, 0, 1.3, 0.9),
    }
    assert drawn.keys() == shapes.keys()
    for name, shape in shapes.items():
        document, (left, bottom, right, top) = drawn[name], shape.bounds
        assert lines(document, "OUTLINE", "SECTION", "SECTION-FILLED").hausdorff_distance(shape.boundary) < 1e-4, name
        sizes_m = [each.get_measurement() for each in document.modelspace().query("DIMENSION")]
        assert sizes_m == pytest.approx([right - left, top - bottom], abs=1e-4)
        assert document.units == ezdxf.units.M and not document.audit().has_errors
        assert (tmp_path / "dxf" / document.modelspace().query("IMAGE")[0].image_def.dxf.filename).is_file()
    assert shapely.get_num_coordinates(lines(drawn["elevation-front"], "OUTLINE")) == 15  # Only corners to snap to.
    assert lines(drawn["section-A"], "SECTION-FILLED").bounds == pytest.approx((0.5, 1.6, 1.3, 1.6), abs=1e-4)
    hatched = {hatch.dxf.layer for hatch in drawn["section-C"].modelspace().query("HATCH")}
    assert hatched == {"FILLED"} and drawn["section-A"].modelspace().query('HATCH[layer=="UNMEASURED"]')

    # The model's x has a bearing of 100°, so the letter's runs at 75°, and its reader stands at 165°.
    tip, one, _, other, _ = shapely.get_coordinates(lines(drawn["plan"], "NORTH"))
    assert math.degrees(math.atan2(*(tip - (one + other) / 2)[::-1])) == pytest.approx(75, abs=0.01)
    said = words(drawn["elevation-front"])
    assert "south (165°)" in said and "25.0° anticlockwise" in said and "faces 345°" in said and "2030-01-02" in said


def test_a_sheet_is_true_to_its_scale_when_printed(tmp_path):
    drawer = Draughtsman(*parts(tmp_path, -30), Report("complete", scale_source="range"), Drafting(()))
    front = next(sheet for sheet in drawer if sheet.file == "elevation-front")
    block = TitleBlock(NAME * 10, "2030-01-02", drawer.scale, drawer.mm_per_unit, "Statement.", ("A note.",))
    write_png(tmp_path / "sheet.png", front, block, "2 of 5")
    with PIL.Image.open(tmp_path / "sheet.png") as sheet:
        mm_per_px, pixels = 25.4 / sheet.info["dpi"][0], np.asarray(sheet, np.int16)[:, :2500]
        assert np.multiply(sheet.size, mm_per_px) == pytest.approx((420, 297), abs=0.1)
    red, blue = (np.argwhere(np.abs(pixels - rgb).max(axis=2) < 40) * mm_per_px for rgb in (RED, BLUE))
    (top, left), bottom = red.min(axis=0), blue[:, 0].max()
    assert drawer.scale == 20
    assert (red[:, 1].max() - left, bottom - top) == pytest.approx((100, 150), abs=1)
    assert (blue[:, 1].min() - left, np.ptp(blue[:, 1])) == pytest.approx((0, 20), abs=1)  # The stem is on the left.


def test_with_no_scale_a_drawing_says_so_and_shows_no_metres(tmp_path):
    for document in dxfs(tmp_path, Report("complete"), Drafting((Section("level"),)), textured=False).values():
        assert document.units == 0 and not document.modelspace().query("DIMENSION")
        assert "No scale" in words(document) and not {"m", "metres", "metres."} & {*words(document).split()}
        assert not lines(document, "NORTH").length and "North is not known" in words(document)


def test_a_section_that_misses_the_model_gives_the_range(tmp_path):
    with pytest.raises(BadInput, match=r"Section B misses the model\. Give 0\.00 to 3\.00 m above the ground"):
        dxfs(tmp_path, Report("complete", scale_source="range"), Drafting((Section("side"), Section("level", 120))))


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.floats(-180, 180), st.none() | st.floats(0, 360))
def test_a_house_on_its_lawn_is_squared_and_measured_without_the_lawn(turn_deg, heading_deg):
    house = trimesh.creation.box(bounds=((0, 0, 0.7), (4, 3, 3.2)))
    slanting_wall = turned(trimesh.creation.box((1.5, 0.1, 1)), 20)
    slanting_wall.apply_translation((2, 1.5, 2) - slanting_wall.centroid)
    lawn = trimesh.Trimesh([(-3, -2, 0.7), (9, -4, 0.7), (8, 7, 0.7), (-2, 6, 0.7)], [(0, 1, 2), (0, 2, 3)])
    squaring = square(turned(house + slanting_wall + lawn, turn_deg), heading_deg, None)
    assert sorted(squaring.size) == pytest.approx([2.5, 3, 4], abs=1e-6)
    top_deg = (90 if heading_deg is None else heading_deg) - math.degrees(squaring.turn_rad) - 90
    assert abs(math.remainder(top_deg, 360)) <= 45.001


def test_a_round_tower_has_north_up_and_the_user_has_the_last_word():
    tower = square(trimesh.creation.cylinder(1, 4, sections=64), 30.0, None)
    assert tower.squared_to == "north" and math.degrees(tower.turn_rad) == pytest.approx(-60)
    assert square(letter(), 30.0, 90.0).size == pytest.approx((0.9, 2, 3))


def test_scales_are_the_standard_ones():
    assert [standard_scale(least) for least in (0.2, 2.1, 20, 20.1, 26, 101, 900)] == [1, 5, 20, 25, 50, 200, 1000]
