from pathlib import Path

import numpy as np
import shapely

from app.depth.final.choice import useful_views
from app.messages import Keyframe
from tests.depth.scenes import CAMERA, pose_at

AREA_M = shapely.box(2, -20, 4, 20)


def facing_wall(number, y_m, wall_x_m=3.0):
    pose, places = pose_at(wall_x_m - 3, y_m, 2), np.mgrid[-1.5:1.5:0.2, 0.3:2.3:0.2].reshape(2, -1)
    points_m = np.column_stack([np.full(places.shape[1], wall_x_m), y_m + places[0], places[1]])
    return Keyframe(number, "", Path(), CAMERA, pose, np.arange(len(points_m)), pose.inverse().apply(points_m))


def test_a_short_visit_gets_as_many_maps_as_a_long_hover_and_a_neighbour_gets_none():
    hover, visit = [facing_wall(n, 0) for n in range(80)], [facing_wall(n, 10) for n in range(80, 90)]
    neighbour = [facing_wall(n, 0, wall_x_m=9) for n in range(90, 110)]
    chosen = useful_views(hover + visit + neighbour, hover[:1], AREA_M, 3.0, range(4, 60))
    assert hover[0] in chosen
    assert [sum(each in part for each in chosen) for part in (hover, visit, neighbour)] == [9, 9, 0]


def test_with_no_landmark_in_the_area_it_still_takes_the_least_count():
    elsewhere = [facing_wall(n, n, wall_x_m=9) for n in range(10)]
    assert len(useful_views(elsewhere, elsewhere[:1], AREA_M, 3.0, range(4, 8))) == 4
