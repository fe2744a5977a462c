"""Finds the scale again after a turn on the spot has left no known depth in view."""

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import Pose
from app.slam.metric.ground import ground_below
from app.slam.tracking.landmark_map import LandmarkMap, View
from app.slam.tracking.odometry import Odometry

UNSCALED_M = 0.4  # So far may the drone fly on a guessed scale.
_LEAST_CLIMB_M = 0.3
_SETTLING_VIEWS, _WORTH_SETTLING = 14, 0.02
_GUESSES = np.geomspace(0.25, 4.0, 17)  # From the smallest, which takes the lowest surface for the ground.


def regain_scale(
    world: LandmarkMap, odometry: Odometry, range_m: float, range_before_m: float, flown_m: float = np.nan
) -> bool:
    """The ranges are down from the present frame and from `odometry.unscaled_since`, and GPS puts the two `flown_m`
    apart. NaN stands for none.
    """
    since = odometry.unscaled_since
    assert since is not None
    moved = odometry.pose.translation - since.pose.translation
    scale = measure_scale(_offsets(world, odometry), moved, range_m, range_before_m)
    if scale is None and flown_m >= _LEAST_CLIMB_M and moved.any():
        scale = float(np.clip(flown_m / np.linalg.norm(moved), _GUESSES[0], _GUESSES[-1]))
    if scale is None:
        return False
    _rescale(world, odometry, since, scale)
    odometry.unscaled_since = None
    return True


def settle_scale(world: LandmarkMap, odometry: Odometry, since: View, range_m: float) -> bool:
    """The first depths after a turn are rough, and the next adjustments shift their scale again."""
    is_young = since.segment == odometry.segment and len(world.views) - since.index <= _SETTLING_VIEWS
    ground = ground_below(_offsets(world, odometry), range_m) if is_young else None
    if ground is None or abs((scale := range_m / -ground[2]) - 1) < _WORTH_SETTLING:
        return False
    _rescale(world, odometry, since, scale)
    return True


def _offsets(world: LandmarkMap, odometry: Odometry) -> Floats:
    ids = odometry.tracks.ids
    return world.positions(ids[world.measured(ids)]) - odometry.pose.translation


def _rescale(world: LandmarkMap, odometry: Odometry, since: View, scale: float) -> None:
    views = [view for view in world.segment(odometry.segment) if view.index >= since.index]
    pivot = since.pose.translation
    # Landmarks first seen during the turn got their depth afterwards, in the same guessed scale.
    ids = np.setdiff1d(np.concatenate([view.ids for view in views]), odometry.scaled_ids)
    world.rescale_landmarks(ids[world.landmarks["anchor"][ids] < since.index], scale)
    poses = [Pose(view.pose.rotation, pivot + scale * (view.pose.translation - pivot)) for view in views]
    world.move(views, poses, np.full(len(views), scale))
    odometry.pose = Pose(odometry.pose.rotation, pivot + scale * (odometry.pose.translation - pivot))
    odometry.inverse_depth /= scale


def measure_scale(offsets: Floats, moved: Floats, range_m: float, range_before_m: float) -> float | None:
    """Metres a unit, from the landmarks' `offsets` from the camera, or else from how it `moved` between the ranges."""
    return _by_ground(offsets, range_m) or _by_climb(moved, range_m - range_before_m)


def _by_ground(offsets: Floats, range_m: float) -> float | None:
    for guess in _GUESSES if np.isfinite(range_m) else ():
        if (ground := ground_below(guess * offsets, range_m)) is not None:
            return float(guess * range_m / -ground[2])
    return None


def _by_climb(moved: np.ndarray, climbed_m: float) -> float | None:
    is_upright = abs(moved[2]) > 2 * np.hypot(moved[0], moved[1])
    if not (is_upright and abs(climbed_m) >= _LEAST_CLIMB_M):
        return None
    scale = float(climbed_m / moved[2])
    return scale if _GUESSES[0] <= scale <= _GUESSES[-1] else None
