import cv2
import numpy as np
import pytest
import shapely

from app.flight.ferry.clearing import distance_after_m, measure_relief
from app.geometry.camera import Camera

CAMERA, HEIGHT_M, BASELINE_M = Camera.centred(640, 480, 460.0), 29.0, 3.8
TEXTURE = cv2.GaussianBlur(np.random.default_rng(0).uniform(0, 255, (700, 700)).astype(np.float32), (0, 0), 1.2)
# Outlines, ahead and to the left, and heights.
HOUSE, CAR, CROWN = (
    (shapely.box(3, -6, 13, 5), 6.0),
    (shapely.box(-7, 6, -3, 8), 1.5),
    (shapely.box(-6, -9, -3, -6), 9.0),
)


def from_above(left_m, height_m=HEIGHT_M):
    rows, columns = np.indices((CAMERA.height, CAMERA.width))
    picture = np.zeros(rows.shape, np.float32)
    for outline_m, top_m in (shapely.box(-99, -99, 99, 99), 0.0), CAR, HOUSE, CROWN:
        size_m = (height_m - top_m) / CAMERA.fx
        x_m, y_m = (CAMERA.cy - rows) * size_m, left_m + (CAMERA.cx - columns) * size_m
        seen = cv2.remap(
            TEXTURE, *((350 + 12 * each + top_m).astype(np.float32) for each in (x_m, y_m)), cv2.INTER_LINEAR
        )
        picture = np.where(shapely.contains_xy(outline_m, x_m, y_m), seen, picture)
    return np.dstack([picture.astype(np.uint8)] * 3)


def test_a_clearing_is_level_ground_away_from_roofs_cars_and_crowns():
    relief = measure_relief(from_above(0.0), from_above(BASELINE_M), CAMERA, BASELINE_M)
    clear_m = relief.places_m[relief.clear(3.0, least_seen=0.95)]
    things_m = shapely.union_all([outline_m for outline_m, _ in (HOUSE, CAR, CROWN)])
    assert len(clear_m) > 100
    assert shapely.distance(things_m, shapely.points(clear_m)).min() > 2.3
    assert relief.drop_m(clear_m[0], 3.0) == pytest.approx(HEIGHT_M, abs=0.5)


def test_the_grounds_growth_in_a_descent_tells_its_distance():
    assert distance_after_m(from_above(0.0), from_above(0.5, 13.0), CAMERA, HEIGHT_M - 13.0) == pytest.approx(
        13, abs=0.3
    )


@pytest.mark.parametrize("kind", ["plain", "frozen"])
def test_pictures_that_show_no_depth_show_no_clearing(kind):
    picture = from_above(0.0) if kind == "frozen" else np.full((480, 640, 3), 90, np.uint8)
    assert measure_relief(picture, picture, CAMERA, BASELINE_M) is None
