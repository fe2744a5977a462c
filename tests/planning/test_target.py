import numpy as np
import pytest
from shapely import Point, box, contains_xy
from shapely.affinity import translate

from app.planning.target import select_target, target_height_m, target_outline
from tests.flight.closed_loop import box_triangles_m
from tests.flight.stand_ins import sampled_m

FOOTPRINT_M = box(4.5, -1, 7.5, 1)
SHED_M = sampled_m(box_triangles_m((4.5, 7.5), (-1, 1), 2.4))
RNG = np.random.default_rng(0)
GROUND_M = RNG.uniform((-2, -8, -0.04), (14, 8, 0.04), (15_000, 3))
FLOATERS_M = RNG.uniform((0, -6, 0.3), (12, 6, 3), (80, 3))
BUSH_M = sampled_m(box_triangles_m((5.5, 6.5), (2.2, 3.2), 1.5))
HEDGE_M = sampled_m(box_triangles_m((9, 9.6), (-8, 8), 2))


@pytest.mark.parametrize("shift_m", [(0, 0), (0, 1.9), (1.9, 0), (-1.3, -1.3), (1.3, 1.3)])
def test_a_misplaced_region_finds_the_shed_and_not_its_neighbours(shift_m):
    cloud_m = np.vstack([GROUND_M, SHED_M, FLOATERS_M, BUSH_M, HEDGE_M])
    target_m = select_target(cloud_m, translate(FOOTPRINT_M.buffer(0.3), *shift_m))
    assert contains_xy(FOOTPRINT_M.buffer(0.6), *target_m[:, :2].T).all()
    assert len(target_m) >= 0.98 * np.sum(SHED_M[:, 2] > 0.25)
    assert target_height_m(target_m) == pytest.approx(2.4, abs=0.05)
    assert target_outline(target_m, 1.8).hausdorff_distance(FOOTPRINT_M) < 0.8


def test_two_ends_with_a_hole_between_them_are_one_target():
    ends_m = SHED_M[np.abs(SHED_M[:, 0] - 6) > 1]
    target_m = select_target(np.vstack([GROUND_M, ends_m]), Point(6.5, 0.5).buffer(2.2))
    assert np.ptp(target_m[:, 0]) == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(
    "cloud_m", [np.empty((0, 3)), GROUND_M, np.vstack([GROUND_M, FLOATERS_M, np.add(SHED_M, (0, 6, 0))])]
)
def test_nothing_near_the_region_is_no_target(cloud_m):
    assert select_target(cloud_m, FOOTPRINT_M).shape == (0, 3)
