"""The way out to a far target: high over all that stands, then down by stages into a clearing that is seen first."""

import math
from collections.abc import Generator

import numpy as np
import shapely

from app.drones.h264 import VideoDecoder
from app.drones.interface import CENTRED, Drone, Sticks
from app.drones.mavlink.outfit import for_picture
from app.flight.clearing import Relief, measure_relief
from app.flight.event_handler import turned
from app.flight.gps_flight import FERRY_MPS, GpsFlight
from app.geometry.arrays import Floats, Image
from app.geometry.scan_plan import REGION_ERROR_M, ScanPlan
from app.messages import Telemetry, VideoPacket

HOVER_M = 2.5
_TRIES = 4  # Places round the ring.
_NEAR_MPS = 2.0
_BASELINE_SHARE, _SINK_TO_SHARE = 0.13, 0.45  # Of the distance to the ground.
_WHOLE_CIRCLE_M, _LAST_LOOK_M = 9.0, 7.0  # From lower than the first, a picture does not hold the whole clearing.
_SEEN_WHOLE, _SEEN_IN_PART = 0.95, 0.3
_SETTLING_S, _PATIENCE_S = 2.0, 8.0  # The first outlasts the video's lag.
_STRAIGHT_DOWN_RAD, _NEARLY_DOWN_RAD = math.pi / 2, math.radians(80)
_ASIDE_COST = 0.3  # Of each metre from here, against each from the ring.
_TOO_STEEP = "The gimbal does not point straight down. Take off beside the target"
_NO_CLEARING = "No clear, level place was seen beside the target. Take off beside it"

_Script = Generator[Sticks, None, None]


class NoWayDown(Exception):
    """Its text tells the user why."""


class Descent:
    """Call `see` and then `sticks`, as long as the drone may go on."""

    def __init__(self, drone: Drone, plan: ScanPlan) -> None:
        self._drone, self._plan = drone, plan
        self._allowed_m = plan.ring_m(plan.standoff_m + REGION_ERROR_M).intersection(plan.skyway_m)
        self._at_m, self._yaw_rad, self._now_s = np.zeros(3), 0.0, 0.0
        self._telemetry: Telemetry | None = None
        self._decoder: VideoDecoder | None = None
        self._picture: tuple[float, Image] | None = None
        self._script = self._outward()
        self.doing = "Flying to the target, high up"
        self.over_ground_m: float | None = None  # Once it hovers in the clearing.

    def see(self, message: Telemetry | VideoPacket) -> None:
        if isinstance(message, Telemetry):
            self._telemetry = message
        elif self._decoder and (frame := self._decoder.decode(message)):
            self._picture = frame.stamp_s, frame.image

    def sticks(self, position_m: Floats, yaw_rad: float, now_s: float) -> Sticks:
        """Raises NoWayDown."""
        self._at_m, self._yaw_rad, self._now_s = position_m, yaw_rad, now_s
        return next(self._script, CENTRED)

    def _outward(self) -> _Script:
        plan, ring_m = self._plan, self._plan.ring_m().exterior
        self._drone.aim_camera(_STRAIGHT_DOWN_RAD, self._now_s)
        along_m = (ring_m.project(plan.base_m) + ring_m.length * np.arange(_TRIES) / _TRIES) % ring_m.length
        for place_m in shapely.get_coordinates(shapely.line_interpolate_point(ring_m, along_m)):
            if shapely.contains_xy(plan.skyway_m, *place_m):
                yield from self._fly(plan.sky_way_m(self._at_m, place_m), FERRY_MPS, self._facing_rad(place_m))
                self.doing = "Looking for a place to come down"
                yield from self._come_down()
                if self.over_ground_m is not None:
                    return
        raise NoWayDown(_NO_CLEARING)

    def _come_down(self) -> _Script:
        """Each look is from less than half as high as the last, so it sees smaller things and a truer distance."""
        drop_m, radius_m = float(self._at_m[2]), self._plan.aircraft.takeoff_circle_m
        while True:
            eye_m, yaw_rad = self._at_m, self._yaw_rad
            relief = yield from self._look(_BASELINE_SHARE * drop_m)
            if relief is None or (offset_m := self._choose(relief, eye_m, yaw_rad)) is None:
                yield from self._fly(eye_m[None], _NEAR_MPS)
                return
            drop_m = self._surest_m(relief.drop_m(offset_m, radius_m))
            left_m = HOVER_M if drop_m < _LAST_LOOK_M else max(_SINK_TO_SHARE * drop_m, 2 * HOVER_M)
            over_m = eye_m + turned(np.append(offset_m, 0.0), yaw_rad)
            if left_m == HOVER_M:
                self._drone.aim_camera(self._plan.aircraft.tilt_down_rad, self._now_s)
            yield from self._fly(np.array([over_m, over_m - (0, 0, drop_m - left_m)]), _NEAR_MPS)
            if (drop_m := left_m) == HOVER_M:
                self.over_ground_m = self._surest_m(HOVER_M)
                return

    def _surest_m(self, drop_m: float) -> float:
        return (self._telemetry and self._telemetry.range_down_m) or drop_m

    def _choose(self, relief: Relief, eye_m: Floats, yaw_rad: float) -> Floats | None:
        """Ahead and to the left. Low down it stays where it is, since it has seen nothing else from near."""
        plan, is_high = self._plan, relief.distance_m > _WHOLE_CIRCLE_M
        offsets_m = relief.places_m[
            relief.clear(plan.aircraft.takeoff_circle_m, _SEEN_WHOLE if is_high else _SEEN_IN_PART)
        ]
        # Under the ferry's height, only the air that the clearing's circle holds is known to be free.
        reach_m = math.inf if eye_m[2] > plan.ferry_way_m[0, 2] - 1 else plan.aircraft.takeoff_circle_m / 2 * is_high
        offsets_m = offsets_m[np.linalg.norm(offsets_m, axis=1) <= reach_m]
        places_m = complex(*eye_m[:2]) + offsets_m @ [1, 1j] * np.exp(1j * yaw_rad)
        costs = np.abs(shapely.distance(plan.region_m, shapely.points(places_m.real, places_m.imag)) - plan.standoff_m)
        costs += _ASIDE_COST * np.linalg.norm(offsets_m, axis=1)
        allowed = shapely.contains_xy(self._allowed_m, places_m.real, places_m.imag) | (reach_m == 0)
        return offsets_m[allowed][costs[allowed].argmin()] if allowed.any() else None

    def _look(self, baseline_m: float) -> Generator[Sticks, None, Relief | None]:
        """One picture here, and one to the side on which the drawn lines leave more room."""
        self._decoder, eye_m = VideoDecoder(), self._at_m
        first, first_m = (yield from self._shoot()), self._at_m
        ends_m = [eye_m + turned((0.0, side * baseline_m, 0.0), self._yaw_rad) for side in (1, -1)]
        end_m = min(ends_m, key=lambda each_m: self._plan.skyway_m.distance(shapely.Point(each_m[:2])))
        yield from self._fly(end_m[None], _NEAR_MPS)
        second, self._decoder = (yield from self._shoot()), None
        if first is None or second is None or first.shape != second.shape:
            return None
        camera = for_picture(self._plan.aircraft.camera, first.shape[1], first.shape[0])
        return measure_relief(first, second, camera, math.dist(first_m, self._at_m))

    def _shoot(self) -> Generator[Sticks, None, Image | None]:
        since_s = self._now_s
        while self._picture is None or self._picture[0] < since_s + _SETTLING_S:
            if self._now_s > since_s + _PATIENCE_S:
                return None
            yield CENTRED
        if self._telemetry is None or (self._telemetry.gimbal_down_rad or 0.0) < _NEARLY_DOWN_RAD:
            raise NoWayDown(_TOO_STEEP)
        return self._picture[1]

    def _fly(self, corners_m: Floats, speed_mps: float, yaw_rad: float | None = None) -> _Script:
        flight = GpsFlight(np.vstack([self._at_m, corners_m]), speed_mps, yaw_rad)
        while not flight.arrived:
            yield flight.sticks(self._at_m, self._yaw_rad)

    def _facing_rad(self, place_m: Floats) -> float:
        return math.atan2(self._plan.aim_m.y - place_m[1], self._plan.aim_m.x - place_m[0])
