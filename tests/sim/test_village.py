import itertools

import numpy as np
import pytest
import shapely

from app.sim.scenes.catalogue import build_scene
from app.sim.scenes.village import AREA_M
from app.sim.scenes.village_views import Viewpoint, views_from_above


@pytest.fixture(scope="module")
def scene():
    return build_scene("village", seed=0)


def test_its_houses_stand_apart_in_the_area_and_leave_room_for_the_pads_and_a_scan(scene):
    roofs_m = scene.buildings_m
    assert 25 <= len(roofs_m) <= 40
    assert all(AREA_M.contains(roof_m) for roof_m in roofs_m)
    assert min(one.distance(other) for one, other in itertools.combinations(roofs_m, 2)) >= 3
    assert any(roof_m.area < 0.9 * roof_m.convex_hull.area for roof_m in roofs_m)
    corners_m = scene.triangles_m.reshape(-1, 3)
    standing = shapely.multipoints(corners_m[corners_m[:, 2] > 0.2, :2])
    assert standing.distance(shapely.LineString([(0, -80), (0, 80)])) > 6
    assert roofs_m[0].distance(shapely.union_all(roofs_m[1:])) > 12


def test_a_views_outlines_are_the_roofs_with_their_lean(scene):
    (x_m, y_m), height_m, scale = scene.buildings_m[0].centroid.coords[0], 30.0, 0.25
    [(image, outlines_px)] = views_from_above(scene, [Viewpoint((x_m - 8, y_m), scale, height_m)], size_px=128)
    outline_px = min(outlines_px, key=shapely.Point(64, 32).distance)
    roof_m = scene.floor_m(np.array([x_m, y_m, height_m]))
    enlarged = height_m / (height_m - roof_m)
    assert outline_px.centroid.distance(shapely.Point(64, 64 - enlarged * 8 / scale)) < 3
    assert outline_px.area * scale**2 == pytest.approx(enlarged**2 * scene.buildings_m[0].area, rel=0.2)
    pixels = np.array(np.meshgrid(np.arange(128), np.arange(128))) + 0.5
    within, round_it = (shapely.contains_xy(outline_px.buffer(by), *pixels) for by in (-1, 5))
    assert np.abs(image[within].mean(axis=0) - image[round_it & ~within].mean(axis=0)).max() > 15
