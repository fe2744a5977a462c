from dataclasses import replace

import numpy as np
import pytest
import shapely

from app.geometry.pose import Similarity
from app.geometry.scan_plan import ScanPlan
from app.mapping.target.coverage import find_subject, find_target, model_coverage
from app.messages import Grade
from tests.mapping.yards import Yard, arc, box, drawn

CUBE = box((5, 7), (-1, 1), (0, 2))
WALLS, TOP = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)], (0, 0, 1)


@pytest.fixture(scope="module")
def sights():
    return Yard(CUBE).sights(arc()[::2] + arc(height_m=3.6, radius_m=3.5)[::2])


def with_sides(sides):
    mesh = CUBE.copy()
    mesh.update_faces((mesh.face_normals @ np.transpose(sides)).max(axis=1) > 0.5)
    return mesh


@pytest.mark.parametrize("sides", [[*WALLS, TOP], WALLS, [TOP, *WALLS[:2]], WALLS[:1]], ids=len)
def test_what_was_filmed_but_is_not_in_the_mesh_is_unseen(sights, sides):
    target = find_target(sights, ScanPlan(drawn(CUBE)))
    coverage = model_coverage(target, with_sides(sides))
    assert coverage.share == pytest.approx(len(sides) / 5, abs=0.07)
    in_mesh = (target.skin.normals @ np.transpose(sides)).max(axis=1) > 0.9
    assert np.mean(coverage.grades[in_mesh] == Grade.GOOD) > 0.9


@pytest.mark.parametrize("scale", [0.01, 40.0])
def test_an_import_is_judged_alike_in_any_units_and_at_any_origin(sights, scale):
    move = Similarity(scale, np.eye(3), scale * np.array([-30.0, 8.0, -11.0]))
    moved = [
        replace(
            each,
            mission_from_camera=move.move(each.mission_from_camera),
            depth_m=each.depth_m * scale,
            clear_m=each.clear_m * scale,
        )
        for each in sights
    ]
    mesh = with_sides([TOP, *WALLS[:2]])
    mesh.vertices = move.apply(mesh.vertices)
    low, high = move.apply(CUBE.bounds)
    outline = shapely.box(*low[:2], *high[:2])
    target = find_subject(moved, outline, low[2], high[2])
    assert target.outline.hausdorff_distance(outline) < 0.4 * scale
    assert model_coverage(target, mesh).share == pytest.approx(0.6, abs=0.07)
