from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import BadInput
from app.geometry.pose import level_camera
from app.sim.truth import Truth
from app.station.plans.boxed_target import Box, Known, locate

SHARES = st.floats(0, 1)


def sighting(seed, shift_m):
    """The shed's corners, and the box round them in the picture of that seed's own camera."""
    truth = Truth("shed", seed)
    corners_m = truth.scene.target_triangles_m.reshape(-1, 3) + (*shift_m, 0)  # noqa: RUF005
    camera_from_mission = level_camera([0.035, 0, 0.03], 0.0, truth.unit.tilt_down_rad).inverse()
    shares = np.clip((truth.camera.project(camera_from_mission.apply(corners_m)) + 0.5) / (960, 720), 0, 1)
    return corners_m, Box(*shares.min(axis=0), *shares.max(axis=0))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("known", "shift_m"),
    [(Known.DISTANCE, (0, 0)), (Known.DISTANCE, (3, -2)), (Known.WIDTH, (0, 0.5)), (Known.HEIGHT, (16, 3))],
)
def test_the_circle_holds_the_true_shed_and_not_much_more(seed, known, shift_m):
    corners_m, box = sighting(seed, shift_m)
    plan_m = corners_m[:, :2]
    middle_m = (plan_m.min(axis=0) + plan_m.max(axis=0)) / 2
    across = np.array([-middle_m[1], middle_m[0]]) / np.linalg.norm(middle_m)
    true_m = {
        Known.DISTANCE: np.linalg.norm(plan_m, axis=1).min(),
        Known.WIDTH: np.ptp(plan_m @ across),
        Known.HEIGHT: corners_m[:, 2].max(),
    }
    found = locate(box, known, true_m[known])
    centre_m = found.target.ahead_m, found.target.left_m
    beyond_m = np.linalg.norm(plan_m - centre_m, axis=1).max() - found.target.radius_m
    assert beyond_m < (1.0 if known is Known.WIDTH else 0.0)  # Seen end on, the shed is deeper than its width tells.
    assert np.linalg.norm(middle_m - centre_m) < 1.5 and found.target.radius_m < 2.5 + 0.13 * middle_m[0]
    assert (found.height_m is None) == (known is not Known.HEIGHT)  # From nearer, the camera does not see the roof.


@pytest.mark.parametrize("seed", range(3))
def test_a_top_that_is_in_the_picture_gives_the_height(seed):
    corners_m, box = sighting(seed, (16, 0))
    found = locate(box, Known.DISTANCE, np.linalg.norm(corners_m[:, :2], axis=1).min())
    assert found.height_m == pytest.approx(corners_m[:, 2].max(), rel=0.12)


@pytest.mark.parametrize(
    ("box", "known", "length_m", "cause"),
    [
        (Box(0.0, 0.0, 0.6, 0.3), Known.DISTANCE, 5, "off the side"),
        (Box(0.3, 0.0, 0.6, 0.3), Known.HEIGHT, 2, "top is out of the picture"),
        (Box(0.6, 0.1, 0.3, 0.3), Known.WIDTH, 2, "too small"),
        (Box(0.3, 0.6, 0.6, 0.9), Known.WIDTH, 2, "only the ground"),
        (Box(0.4, 0.1, 0.45, 0.3), Known.WIDTH, 30, "too far"),
    ],
)
def test_a_box_that_tells_nothing_says_why(box, known, length_m, cause):
    with pytest.raises(BadInput, match=cause):
        locate(box, known, length_m)


@given(
    st.builds(Box, st.floats(0, 0.5), st.floats(0, 0.3), st.floats(0.5, 1), SHARES),
    st.sampled_from(Known),
    st.floats(0.1, 100),
)
def test_any_box_gives_a_circle_ahead_or_one_line(box, known, length_m):
    with suppress(BadInput):
        target = locate(box, known, length_m).target
        assert target.ahead_m > 0 and 0 < target.radius_m < 100 and abs(target.left_m) <= target.ahead_m
