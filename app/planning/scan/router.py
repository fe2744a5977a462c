"""Bends a wished course round what stands in the way, and finds how much of it has been seen to be free."""

from dataclasses import dataclass

import numpy as np

from app.geometry.arrays import Floats, Mask
from app.geometry.paths import lengths_along_m, resampled, smoothed
from app.mapping.space.room import Room
from app.planning.scan.known import CLEARANCE_M
from app.planning.scan.leg import HORIZON_M, SPACING_M

WIDEST_DETOUR_M = 3.6  # From the course. What needs more is a wall, and not an obstacle.

_GIVE_M = 0.15  # A way is found on a grid, and the map flickers by a cell.
_SWERVE = 5  # Points before and after an obstacle at which a detour leaves and rejoins the course.
_NUDGES_M = np.arange(-4, 5) * 0.2
_UNSEEN_COST, _BLOCKED_COST, _BEND_COST = 1.0, 100.0, 0.1
_ESCAPE_M = 1.6
_HANG_BACK = 5  # Points.


@dataclass(frozen=True, eq=False)
class Route:
    points_m: Floats  # N x 3, from the drone.
    free: int  # So many of them, from the first, lie in space that has been seen to be free.
    barred: bool  # It ends at something with no way round.

    @property
    def all_free(self) -> bool:
        return self.free == len(self.points_m)

    @property
    def flyable_m(self) -> Floats:
        """It stops well short of unknown space, which from near by would not fit in the picture."""
        return self.points_m if self.all_free else self.points_m[: max(self.free - _HANG_BACK, 1)]

    @property
    def dead_end(self) -> bool:
        """Too little is left before the bar to be worth a look."""
        return self.barred and len(self.points_m) - len(self.flyable_m) <= 2 * _HANG_BACK

    @property
    def flyable_length_m(self) -> float:
        return float(lengths_along_m(self.flyable_m)[-1])


def route(room: Room, at_m: Floats, wished_m: Floats) -> Route:
    corners_m, barred = _round_obstacles(room, at_m, wished_m)
    points_m = resampled(corners_m, SPACING_M)[: round(HORIZON_M / SPACING_M) + 1]
    if len(points_m) > 2:
        points_m = _nudged(room, points_m)
    can_fly = _keeps_clear(room.free_m(points_m), points_m)
    return Route(points_m, len(points_m) if can_fly.all() else int(can_fly.argmin()), barred)


def _round_obstacles(room: Room, at_m: Floats, wished_m: Floats) -> tuple[Floats, bool]:
    clear = np.flatnonzero(room.unblocked_m(wished_m) >= CLEARANCE_M)
    runs = np.split(clear, np.flatnonzero(np.diff(clear) > 1) + 1) if len(clear) else []
    corners_m, left_at = at_m[None], 0
    for run in runs:
        if lengths_along_m(corners_m)[-1] > HORIZON_M:
            return corners_m, False
        swerve = _SWERVE if run[0] else 0
        kept_m, onward = corners_m[: max(len(corners_m) - swerve, 1)], run[min(swerve, len(run) - 1) :]
        way_m = _way_m(room, kept_m[-1], wished_m[onward[0]])
        on_course = len(corners_m) > 1 or np.linalg.norm(wished_m[0] - at_m) < WIDEST_DETOUR_M / 2
        if way_m is None or (on_course and not _is_detour(way_m, wished_m, wished_m[left_at : onward[0] + 1])):
            return corners_m, True
        corners_m, left_at = np.vstack([kept_m, way_m[1:-1], wished_m[onward]]), run[-1]
    return corners_m, not runs or left_at < len(wished_m) - 1


def _is_detour(way_m: Floats, wished_m: Floats, skipped_m: Floats) -> bool:
    """A way back along the same side of the target also keeps near the course, but not near what it skips."""
    return max(_strays_m(way_m, wished_m), _strays_m(skipped_m, resampled(way_m, SPACING_M))) <= WIDEST_DETOUR_M


def _strays_m(way_m: Floats, wished_m: Floats) -> float:
    return float(np.linalg.norm(way_m[:, None, :2] - wished_m[:, :2], axis=-1).min(axis=1).max())


def _way_m(room: Room, start_m: Floats, end_m: Floats) -> Floats | None:
    line_m = resampled(np.array([start_m, end_m]), SPACING_M)
    rooms_m = room.unblocked_m(line_m)
    if rooms_m.min() >= min(rooms_m[0], rooms_m[-1], CLEARANCE_M + 0.5) - _GIVE_M:
        return np.array([start_m, end_m])
    return room.way(start_m, end_m, CLEARANCE_M, hopeful=True)


def _nudged(room: Room, points_m: Floats) -> Floats:
    """Shifts the path a little to the side where that spares a look at a sliver of unknown space."""
    if room.free_m(points_m).min() >= CLEARANCE_M + _GIVE_M:
        return points_m
    along = np.gradient(points_m[:, :2] @ [1, 1j])
    across = 1j * along / np.maximum(np.abs(along), SPACING_M / 2)
    shifts_m = np.column_stack([across.real, across.imag, np.zeros(len(across))])
    options_m = points_m[:, None] + _NUDGES_M[:, None] * shifts_m[:, None]
    costs = (
        _NUDGES_M**2 / 2
        + _UNSEEN_COST * (room.free_m(options_m) < CLEARANCE_M + _GIVE_M)
        + _BLOCKED_COST * np.maximum(CLEARANCE_M + _GIVE_M - room.unblocked_m(options_m), 0)
    )
    changes = np.abs(np.subtract.outer(*[np.arange(len(_NUDGES_M))] * 2))
    bends = np.where(changes > 1, np.inf, _BEND_COST * changes)
    for index in range(len(costs) - 2, -1, -1):
        costs[index] += (bends + costs[index + 1]).min(axis=1)
    chosen = [len(_NUDGES_M) // 2]
    for onward in costs[1:]:
        chosen.append(int((bends[chosen[-1]] + onward).argmin()))
    return resampled(smoothed(options_m[np.arange(len(chosen)), chosen], 1), SPACING_M)


def _keeps_clear(rooms_m: Floats, points_m: Floats) -> Mask:
    """From too near something, a path may stay that near for a little."""
    escaping = (lengths_along_m(points_m) < _ESCAPE_M) & (rooms_m >= rooms_m[0])
    return escaping | (rooms_m >= CLEARANCE_M - _GIVE_M)
