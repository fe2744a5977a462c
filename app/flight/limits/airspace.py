"""Where the drone may fly: in space seen to be free, inside the fence, out of the zones, between floor and ceiling."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from app.flight.limits.bounds import Bounds
from app.flight.limits.trail import Trail
from app.geometry.arrays import Floats, Mask
from app.geometry.flight_plan import FlightPlan
from app.geometry.paths import resampled
from app.mapping.space.room import FLOOR_M, Room
from app.messages import SpaceMap, TargetLock

CLEARANCE_M = 0.7  # From where the drone is thought to be, to anything not seen to be free.
LEAST_CLEARANCE_M = 0.5  # From anywhere that it might be, to anything known to be in the way.
LEAST_FREE_M = 0.2  # And from there to unknown space.
_CORRECTION_MARGIN_M = 0.1  # Added, with the pose's jump, while the map is of another correction than the pose.
_ESCAPE_M = 1.8
_GRAIN_M = 0.11  # Half a column, and a little: a straight line cuts the corners of some.
_SPACING_M = 0.1
_SHUT_IN_M = 0.3  # So near a drawn line's margin, the map may show no room at all.
_OUTWARD = 0.3  # From there a move must gain so much on the line for each metre.
_ROUNDING_M = 0.02
_TOO_UNSURE = "The drone's place is too uncertain for the room that it has"
_FELT_RADIUS_M, _FELT_FOR_S = 0.17, 12.0


@dataclass(frozen=True)
class Doubt:
    """How far from a move's line the drone might be."""

    start_m: float = 0.0
    per_m: float = 0.0

    def along_m(self, line_m: Floats) -> Floats:
        return self.start_m + self.per_m * np.linalg.norm(line_m - line_m[0], axis=1)


class Airspace:
    def __init__(self, plan: FlightPlan) -> None:
        self.ceiling_m, self._bulk_m = plan.ceiling_m, plan.aircraft.bulk_m
        self._plan, self._bounds = plan, Bounds(plan)
        self._target_m: shapely.Geometry = shapely.Polygon()
        self._felt: list[tuple[float, shapely.Geometry]] = []
        self._space: SpaceMap | None = None
        self._rooms: dict[bool, Room] = {}  # With the drawn lines and without.
        self.look_at_m: Floats = np.array(plan.aim_m.coords[0])
        self._pose_correction = 0
        self._jump_m = 0.0

    @property
    def room(self) -> Room | None:
        return self._room(drawn=True)

    def _room(self, *, drawn: bool) -> Room | None:
        if drawn not in self._rooms and self._space is not None:
            plan, felt_m = self._plan, [area_m for _, area_m in self._felt]
            bounds_m = (plan.fence_m, *plan.keep_out_m) if drawn else (plan.mapped_m.buffer(_ESCAPE_M),)
            self._rooms[drawn] = Room(self._space, *bounds_m, self._target_m, *felt_m, bulk_m=plan.aircraft.bulk_m)
        return self._rooms.get(drawn)

    @property
    def clearance_m(self) -> float:
        return CLEARANCE_M if self._in_step else CLEARANCE_M + _CORRECTION_MARGIN_M + self._jump_m

    @property
    def _in_step(self) -> bool:
        return self._space is None or self._space.correction == self._pose_correction

    def faces_aim(self, places_m: Floats) -> Mask:
        return np.linalg.norm(places_m[:, :2] - self.look_at_m, axis=1) < self._plan.faces_aim_within_m

    def map_age_s(self, now_s: float) -> float:
        return math.inf if self._space is None else now_s - self._space.stamp_s

    def note_pose(self, correction: int, jump_m: float) -> None:
        if correction != self._pose_correction:
            self._jump_m = jump_m + (0.0 if self._in_step else self._jump_m)
            self._pose_correction = correction

    def see(self, space: SpaceMap) -> None:
        self._space, self._rooms = space, {}

    def keep_out_of(self, target: TargetLock) -> None:
        if len(target.outline_m) >= 3 and np.isfinite(target.outline_m).all():
            self._target_m, self._rooms = shapely.make_valid(shapely.Polygon(target.outline_m)), {}
            self.look_at_m = (target.outline_m.min(axis=0) + target.outline_m.max(axis=0)) / 2

    def feel(self, place_m: Floats, now_s: float) -> None:
        """A range finder has met something here. It counts for a while, since it may be a person."""
        self._felt.append((now_s, shapely.Point(place_m[:2]).buffer(_FELT_RADIUS_M, quad_segs=2)))
        self._felt, self._rooms = self._felt[-8:], {}

    def forget(self, now_s: float) -> None:
        if self._felt and now_s - self._felt[-1][0] > _FELT_FOR_S:
            self._felt, self._rooms = [], {}

    def outside_fence_m(self, position_m: Floats) -> float:
        return max(-float(self._bounds.fence_gaps_m(position_m[None])[0]), 0.0)

    def inside_zone_m(self, position_m: Floats) -> float:
        return max(-float(self._bounds.zone_gaps_m(position_m[None])[0]), 0.0)

    def is_over_drawn_line(self, position_m: Floats) -> bool:
        fence_m, place_m = self._plan.drawn_fence_m, shapely.Point(position_m[:2])
        return bool(self._plan.zones_m.contains(place_m) or (fence_m is not None and not fence_m.contains(place_m)))

    def over_target(self, position_m: Floats, doubt_m: float = 0.0) -> bool:
        return bool(shapely.dwithin(self._target_m, shapely.Point(position_m[:2]), doubt_m))

    def ground_m(self, position_m: Floats) -> float:
        return float(self.room.ground_m(position_m[None])[0]) if self.room else 0.0

    def is_tight(self, position_m: Floats) -> bool:
        return self.room is not None and bool(self.room.free_m(position_m[None])[0] < CLEARANCE_M)

    def has_open_sky(self, position_m: Floats) -> bool:
        """Whether the drone may climb from here to any height."""
        top_m = np.append(position_m[:2], self.ceiling_m)
        return self.room is not None and bool(self.room.free_m(top_m[None])[0] >= self.clearance_m)

    def nears_something(self, start_m: Floats, end_m: Floats) -> bool:
        """Whether a motion that is already under way must be stopped."""
        if self.room is None:
            return False
        unblocked_m = self.room.unblocked_m(_line_m(start_m, end_m))
        return bool(unblocked_m.min() < min(LEAST_CLEARANCE_M + _GRAIN_M, unblocked_m[0] - _GRAIN_M))

    def trespass(self, start_m: Floats, end_m: Floats, doubt: Doubt) -> str | None:
        """Why the fence or a zone forbids this straight move, or None. It needs no map."""
        line_m = _line_m(start_m, end_m)
        return self._bounds.trespass(line_m, doubt.along_m(line_m) + _SPACING_M)

    def objection(self, start_m: Floats, end_m: Floats, doubt: Doubt, trail: Trail | None = None) -> str | None:
        """Why this straight move may not be flown, or None. With a `trail`, the drone may go back over it."""
        shut_in = self._bounds.near_drawn(start_m, _SHUT_IN_M)
        if (room := self._room(drawn=not shut_in)) is None:
            return "There is no map yet"
        line_m = _line_m(start_m, end_m)
        heights_m = line_m[:, 2] - room.ground_m(line_m)
        if end_m[2] > max(self.ceiling_m, start_m[2] + _ROUNDING_M):
            return "The next move would pass the ceiling"
        if heights_m.min() < min(FLOOR_M, heights_m[0] - _GRAIN_M):
            return "The next move would come too near the ground"
        refusal = self._lingering(line_m) if shut_in else self.trespass(start_m, end_m, doubt)
        if refusal:
            return refusal
        along_m, doubts_m = np.linalg.norm(line_m - start_m, axis=1), doubt.along_m(line_m)
        unblocked_m = room.unblocked_m(line_m)
        needed_m = np.maximum(self.clearance_m, LEAST_CLEARANCE_M + doubts_m)
        retraced = trail.covers(line_m) if trail else np.zeros(len(line_m), bool)
        squeezing = retraced & (unblocked_m >= np.minimum(LEAST_CLEARANCE_M + doubts_m, unblocked_m[0]))
        clear = _is_clear(unblocked_m, needed_m, along_m) | (squeezing & (doubts_m < LEAST_CLEARANCE_M))
        if not clear.all():
            if (unblocked_m >= self.clearance_m).all() and doubt.start_m > LEAST_CLEARANCE_M / 2:
                return _TOO_UNSURE
            first = int(clear.argmin())
            if self._bounds.near_drawn(line_m[first], unblocked_m[first] + self._bulk_m + _SHUT_IN_M):
                return self._bounds.refusal(line_m[first])
            return "Something stands in the way of the next move"
        clear = _is_clear(room.free_m(line_m), np.maximum(self.clearance_m, LEAST_FREE_M + doubts_m), along_m)
        if not (clear | (retraced & (doubts_m < LEAST_CLEARANCE_M))).all():
            return _TOO_UNSURE if doubt.start_m > LEAST_CLEARANCE_M / 2 else "The way on has not been seen to be free"
        return None

    def _lingering(self, line_m: Floats) -> str | None:
        """On or over a drawn line, a move must lead straight away from it."""
        first_m, last_m = self._bounds.gaps_m(line_m[[0, -1]])
        if last_m - first_m < _OUTWARD * math.dist(line_m[0, :2], line_m[-1, :2]):
            return self._bounds.refusal(line_m[0])
        return self._bounds.trespass(line_m, np.full(len(line_m), np.inf))

    def escape_m(self, start_m: Floats, doubt: Doubt, trail: Trail) -> Floats | None:
        """The end of a short move from a tight place to a roomier one."""
        if (room := self.room) is None:
            return None
        ways_m = np.outer((0.4, 0.8, 1.2), np.exp(1j * np.linspace(0, math.tau, 16, endpoint=False))).ravel()
        ends_m = start_m + np.column_stack([ways_m.real, ways_m.imag, np.zeros(len(ways_m))])
        ends_m = np.vstack([ends_m, start_m - [(0, 0, 0.4), (0, 0, 0.8)], trail.recent_m(_ESCAPE_M)])
        roominess_m = self._bounds.gaps_m if self._bounds.near_drawn(start_m, _SHUT_IN_M) else room.free_m
        free_m, lengths_m = roominess_m(ends_m), np.linalg.norm(ends_m - start_m, axis=1)
        better = (free_m > roominess_m(start_m[None])[0] + _GRAIN_M) & (lengths_m > 0.3)
        order = np.argsort(0.2 * lengths_m - np.minimum(free_m, CLEARANCE_M + 0.4))
        best_m = ends_m[order[better[order]][:12]]
        return next((end_m for end_m in best_m if self.objection(start_m, end_m, doubt, trail) is None), None)


def _line_m(start_m: Floats, end_m: Floats) -> Floats:
    return resampled(np.array([start_m, end_m]), _SPACING_M)


def _is_clear(room_m: Floats, needed_m: Floats, along_m: Floats) -> Mask:
    """From a place that is already too tight, a move may get out, as long as it goes no nearer on its way."""
    clear = room_m >= needed_m
    if clear[0] or room_m[-1] - needed_m[-1] <= room_m[0] - needed_m[0]:
        return clear
    escaping = (along_m <= _ESCAPE_M) & ~np.maximum.accumulate(room_m >= needed_m + _GRAIN_M)
    return clear | (escaping & (room_m > 0) & (room_m - needed_m >= room_m[0] - needed_m[0] - _GRAIN_M))
