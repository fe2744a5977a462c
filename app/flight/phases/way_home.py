"""The way home, by the last map or along the drone's own trail. It needs neither planner nor mapper to be alive."""

import math
from collections.abc import Iterator

import numpy as np
import shapely

from app.flight.ferry.gps_flight import GpsFlight
from app.flight.limits.airspace import CLEARANCE_M, LEAST_CLEARANCE_M, Airspace
from app.flight.limits.trail import Trail
from app.flight.phases.closing_in import ClosingIn
from app.flight.position.navigator import Navigator
from app.flight.steering.course import SPACING_M, Course
from app.flight.steering.event_handler import StepMode
from app.flight.steering.follower import Follower
from app.flight.steering.helm import Helm
from app.geometry.arrays import Floats
from app.geometry.paths import lengths_along_m, resampled
from app.geometry.pose import wrap_rad
from app.geometry.turns import limited_rad
from app.mapping.space.grid_search import scipy_dijkstra
from app.mapping.space.room import HEADROOM_M, Room
from app.messages import Waypoint, vector3

_CLEARANCES_M = (1.1, CLEARANCE_M + 0.1)
_LAST_HEIGHT_M = 1.05  # A move sinks faster than a landing does, and leaves the wind less time.
_SINKING_M = 2.4  # The way sinks over its last so many metres.
_MEAN_SPEED_MPS = 0.42  # Turns and pauses included.
_LANDING_S = 8.0
_MEASURE_EVERY_S, _RETRY_S = 4.0, 0.5
_NEAR_M, _HOME_M = 0.9, 0.2
_RECKONED_M, _RECKONED_DOUBT_M = 2.0, 0.6
_GATE_M = 2.5
_ASKEW_RAD = math.radians(60)
_BY_GPS_MPS, _OVER_THINGS_M, _GPS_SIGMAS, _GPS_LANDING_M = 1.2, 2.0, 3.0, 2.0


class WayHome:
    def __init__(self, helm: Helm, follower: Follower, navigator: Navigator, airspace: Airspace, trail: Trail) -> None:
        self._helm, self._follower, self._navigator = helm, follower, navigator
        self._airspace, self._trail = airspace, trail
        self._course: Course | None = None
        self._untried: Iterator[Floats] = iter(())
        self._planned_s = self._measured_s = -math.inf
        self._length_m = 0.0
        self._closing_in = ClosingIn(helm, follower, navigator, trail, _HOME_M)
        self._by_gps: GpsFlight | None = None

    @property
    def arrived(self) -> bool:
        return self._closing_in.ended or (self._by_gps is not None and self._by_gps.arrived)

    @property
    def is_by_gps(self) -> bool:
        return self._by_gps is not None

    @property
    def length_m(self) -> float:
        """As `duration_s` last measured it."""
        return self._length_m

    def duration_s(self, now_s: float) -> float:
        """From here to the ground."""
        if self._by_gps is not None:
            self._length_m = self._by_gps.left_m(self._navigator.position_m)
        elif self._course is not None:
            self._length_m = self._course.left_m
        elif now_s - self._measured_s >= _MEASURE_EVERY_S and self._navigator.located:
            self._measured_s = now_s
            self._length_m = float(lengths_along_m(next(self._ways_m(blind=False)))[-1])
        return self._length_m / _MEAN_SPEED_MPS + _LANDING_S

    @property
    def nearly_there(self) -> bool:
        near = math.dist(self._navigator.position_m[:2], self._navigator.home_m) < _RECKONED_M
        return near and self._navigator.doubt_m < _RECKONED_DOUBT_M

    def forget(self) -> None:
        self._course, self._untried, self._by_gps = None, iter(()), None

    def fly_by_gps(self, error_m: float, now_s: float) -> None:
        """With tracking lost for good. It takes the roomiest way, above all that the error could carry it into."""
        if self._by_gps is None:
            self._helm.halt(now_s)
            self._follower.give_way()
            self._by_gps = GpsFlight(self._high_way_m(error_m), _BY_GPS_MPS)
        if not self._helm.busy:
            self._helm.steer(self._by_gps.sticks(self._navigator.position_m, self._navigator.yaw_rad), now_s)

    def _high_way_m(self, error_m: float) -> Floats:
        start_m, home_m, room = self._navigator.position_m, self._navigator.home_m, self._airspace.room
        line_m = shapely.LineString([start_m[:2], *next(self._ways_m(blind=True))[:, :2], home_m]).simplify(SPACING_M)
        corners_m, z_m = shapely.get_coordinates(line_m), float(start_m[2])
        if room is not None:
            reach_m = _GPS_SIGMAS * error_m + CLEARANCE_M + room.bulk_m
            near = shapely.contains_xy(line_m.buffer(reach_m), room.centres_m[..., 0], room.centres_m[..., 1])
            over_m = room.space.occupied_to_m[near].max(initial=-np.inf) + _OVER_THINGS_M
            open_to_m = room.free_to_m(resampled(corners_m, SPACING_M)).min() - HEADROOM_M
            z_m = max(z_m, float(min(over_m, open_to_m, self._airspace.ceiling_m - HEADROOM_M)))
        low_m = np.append(home_m, min(z_m, self._airspace.ground_m(home_m) + _GPS_LANDING_M))
        return np.vstack([start_m, np.column_stack([corners_m, np.full(len(corners_m), z_m)]), low_m])

    def fly(self, now_s: float, mode: StepMode, *, sticks_fit: bool, blind: bool) -> str | None:
        """Says why not, if the drone cannot go on."""
        if self._by_gps is not None:  # The tracker has found itself again, or the fix is gone.
            self.forget()
            self._helm.halt(now_s)
        end_m = self._end_m()
        offset_m = end_m - self._helm.start_m
        if math.hypot(*offset_m[:2]) < _NEAR_M and (offset_m[2] > -_NEAR_M or self._airspace.room is None):
            self._closing_in.fly(end_m, now_s, blind=blind)
            return None
        if self._course is None:
            self._plan(now_s, blind)
        assert self._course is not None
        if self._turns_first(self._course, now_s):
            return None
        objection = self._follower.follow(self._course, now_s, mode, sticks_fit=sticks_fit, retracing=True)
        if objection and now_s - self._planned_s >= _RETRY_S:
            self._plan(now_s, blind)
        return objection

    def _end_m(self) -> Floats:
        home_m = np.append(self._navigator.home_m, 0.0)
        height_m = min(self._airspace.ground_m(home_m) + _LAST_HEIGHT_M, self._airspace.ceiling_m)
        return self._closing_in.upwind_m(np.append(home_m[:2], height_m))

    def _turns_first(self, course: Course, now_s: float) -> bool:
        """Far from the aim it turns on the spot to a view that the tracker knows, as a wall may lie between the two."""
        start_m, yaw_rad, wanted_rad = self._helm.start_m, self._navigator.yaw_rad, float(course.ahead(0)[1][0])
        if self._airspace.faces_aim(start_m[None]).item() or abs(wrap_rad(wanted_rad - yaw_rad)) < _ASKEW_RAD:
            return False
        return self._follower.step_to(Waypoint(vector3(start_m), limited_rad(yaw_rad, wanted_rad)), now_s) is None

    def _plan(self, now_s: float, blind: bool) -> None:
        """Takes the next of the ways, and starts over when all have been tried."""
        if (way_m := next(self._untried, None)) is None:
            self._untried = self._ways_m(blind)
            way_m = next(self._untried)
        points_m = resampled(way_m, SPACING_M)
        sights_m = self._airspace.look_at_m - points_m[:, :2]
        yaws_rad = np.arctan2(sights_m[:, 1], sights_m[:, 0])
        if (far := ~self._airspace.faces_aim(points_m)).any():
            yaws_rad[far] = self._trail.yaws_near_rad(points_m[far])
        self._course, self._planned_s = Course(points_m, yaws_rad), now_s

    def _ways_m(self, blind: bool) -> Iterator[Floats]:
        """The best first. A lost tracker is likeliest to find itself on the trail, and doubt needs room."""
        start_m, roomy_m = self._navigator.position_m, LEAST_CLEARANCE_M + 0.7 + self._navigator.doubt_m
        is_far = not self._airspace.faces_aim(np.array([start_m[:2], self._navigator.home_m])).all()
        by_trail = blind or is_far  # Flying backwards, the drone could not check a short cut that a guess has freed.
        for clearance_m in (roomy_m, *_CLEARANCES_M) if blind else _CLEARANCES_M:
            if (way_m := self._by_map_m(start_m, clearance_m)) is not None:
                if by_trail and self._trail_is_about_as_short(way_m):
                    by_trail = False
                    yield self._by_trail_m()
                yield way_m
        low_m = np.append(start_m[:2], self._airspace.ground_m(start_m) + _LAST_HEIGHT_M)
        # Columns are free from the ground up, and a long way out may have been seen only low down.
        if is_far and not blind and (way_m := self._by_map_m(low_m, _CLEARANCES_M[-1])) is not None:
            if by_trail and self._trail_is_about_as_short(way_m):
                yield self._by_trail_m()
            yield np.vstack([start_m, way_m])
        yield self._by_trail_m()

    def _trail_is_about_as_short(self, way_m: Floats) -> bool:
        return bool(lengths_along_m(self._by_trail_m())[-1] < 1.3 * lengths_along_m(way_m)[-1] + 2)

    def _by_map_m(self, start_m: Floats, clearance_m: float) -> Floats | None:
        room, end_m = self._airspace.room, self._end_m()
        if room is None:
            return None
        gate_m = _gate_m(room, np.append(end_m[:2], max(start_m[2], end_m[2])), clearance_m)
        if (corners_m := room.way(start_m, gate_m, clearance_m, search=scipy_dijkstra)) is None:
            return None
        corners_m[:, 2] = start_m[2]
        way_m = resampled(corners_m, SPACING_M)
        # Level, where the tracker has looked from, and over whatever the ground does.
        way_m[:, 2] = np.maximum(start_m[2], room.ground_m(way_m) + _LAST_HEIGHT_M)
        along_m = lengths_along_m(way_m)
        sunk = np.interp(along_m[-1] - along_m, [0, min(_SINKING_M, along_m[-1]) + 1e-9], [1, 0])
        way_m[:, 2] += sunk * (end_m[2] - way_m[:, 2])
        return np.vstack([start_m, way_m[1:], end_m])

    def _by_trail_m(self) -> Floats:
        return np.vstack([self._trail.back_m(self._navigator.position_m), self._end_m()])


def _gate_m(room: Room, home_m: Floats, clearance_m: float) -> Floats:
    """Home, or the nearest place with room if the map has something there. The whole trail would be far longer."""
    places_m = room.centres_m[np.linalg.norm(room.centres_m - home_m[:2], axis=-1) < _GATE_M]
    places_m = np.vstack([home_m, np.column_stack([places_m, np.full(len(places_m), home_m[2])])])
    distances_m = np.where(room.free_m(places_m) >= clearance_m, np.linalg.norm(places_m - home_m, axis=1), np.inf)
    return places_m[distances_m.argmin()]
