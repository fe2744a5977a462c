"""Stops to look at unknown space that is too near to be seen in passing."""

import math

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad
from app.geometry.turns import limited_rad
from app.messages import Waypoint
from app.planning.scan.aim import tilt_for_look_rad
from app.planning.scan.framing import in_view_rad
from app.planning.scan.known import CLEARANCE_M, LOWEST_M, Known

_SAME_SPOT_M = 0.7
_MOVES_FACING = 2  # One down and one up.
_SHRUNK = 0.6  # A look that left no more of the spot than this earns another.
_VIEWING_M = 2.3
_HALF_PICTURE_RAD = math.radians(19)
_MOST_MOVES = 8  # Enough to turn right round.
_BOB_M = 0.7
_LONGEST_BOB_M = 2.0
_HIGH_M = 2.1
_OVER_PATH_M = 0.5
_SHORTEST_MOVE_M = 0.3
_MAPPING_S = 2.5  # From a move's end until the map has what it showed.
_GIVEN_UP_RADIUS_M = 0.8


class Looks:
    """A turn gives no parallax, so each look also sinks or climbs. Low views free the foot of a column."""

    def __init__(self) -> None:
        self._spot_m = np.full(2, np.inf)
        self._moves = self._moves_facing = self._columns = 0
        self._offered_facing = False
        self._given_up_m = np.empty((0, 2))

    def tell(self, known: Known) -> None:
        if len(self._given_up_m):
            known.room.distrust(self._given_up_m, _GIVEN_UP_RADIUS_M)

    def begun(self) -> None:
        """The pilot has taken up the last move offered."""
        self._moves += 1
        self._moves_facing += self._offered_facing

    def at(self, known: Known, unseen_m: Floats, start: Waypoint, path_z_m: float, rested_s: float) -> Waypoint | None:
        """The next move. None means to wait: for the map, or, once the spot is given up, for a way round it."""
        unseen_m = _one_picture_m(unseen_m, start)
        spot_m = unseen_m.mean(axis=0)
        if math.dist(spot_m, self._spot_m) > _SAME_SPOT_M:
            self._spot_m, self._moves, self._moves_facing, self._columns = spot_m, 0, 0, len(unseen_m)
        if len(unseen_m) < _SHRUNK * self._columns:
            self._moves_facing, self._columns = min(self._moves_facing, _MOVES_FACING - 1), len(unseen_m)
        if self._moves_facing >= _MOVES_FACING or self._moves >= _MOST_MOVES:
            if rested_s > _MAPPING_S:
                self._given_up_m = np.vstack([self._given_up_m, unseen_m])
                self._spot_m = np.full(2, np.inf)
                self.tell(known)
            return None
        x_m, y_m, z_m = _backed_off_m(known, np.array(start.position_m), spot_m).tolist()
        bearing_rad = math.atan2(spot_m[1] - y_m, spot_m[0] - x_m)
        yaw_rad = limited_rad(start.yaw_rad, bearing_rad)
        self._offered_facing = abs(wrap_rad(bearing_rad - yaw_rad)) < in_view_rad(known)
        z_m = _other_height_m(known, np.array([x_m, y_m, z_m]), path_z_m, self._offered_facing)
        return Waypoint((x_m, y_m, z_m), yaw_rad, tilt_for_look_rad(known, np.array([x_m, y_m, z_m]), unseen_m))


def _one_picture_m(unseen_m: Floats, start: Waypoint) -> Floats:
    """The most that fit in one look. Aimed between two patches, the camera would see neither."""
    bearings_rad = np.angle((unseen_m - start.position_m[:2]) @ [1, 1j] * np.exp(-1j * start.yaw_rad))
    together = np.abs(bearings_rad[:, None] - bearings_rad) < _HALF_PICTURE_RAD
    return unseen_m[together[(together.sum(axis=1) * np.exp(-np.abs(bearings_rad))).argmax()]]


def _backed_off_m(known: Known, at_m: Floats, spot_m: Floats) -> Floats:
    """Away from the spot until it fits in the picture, as far as there is room."""
    away_m = np.append(at_m[:2] - spot_m, 0.0)
    distance_m = float(np.linalg.norm(away_m)) + 1e-6
    line_m = (
        at_m
        + np.arange(0, max(_VIEWING_M + 2 * known.room.bulk_m - distance_m, 0.01), 0.1)[:, None] * away_m / distance_m
    )
    rooms_m = known.room.free_m(line_m)
    return line_m[np.logical_and.accumulate(rooms_m >= min(rooms_m[0], CLEARANCE_M))][-1]


def _other_height_m(known: Known, at_m: Floats, path_z_m: float, facing: bool) -> float:
    ground_m = float(known.room.ground_m(at_m))
    low_m, high_m = known.flyable_heights_m(
        at_m, np.array([ground_m + LOWEST_M, max(ground_m + _HIGH_M, path_z_m + _OVER_PATH_M)])
    )
    heights_m = np.arange(at_m[2], high_m, 0.1)
    rooms_m = known.room.free_m(np.column_stack([np.tile(at_m[:2], (len(heights_m), 1)), heights_m]))
    high_m = heights_m[rooms_m >= min(rooms_m.max(initial=0), CLEARANCE_M)].max(initial=at_m[2])
    rise_m = max(high_m - at_m[2], low_m - at_m[2], key=abs)
    most_m = _LONGEST_BOB_M if facing else _BOB_M
    return float(at_m[2] + (np.clip(rise_m, -most_m, most_m) if abs(rise_m) > _SHORTEST_MOVE_M else 0.0))
