"""The way out to a far target: high over all that stands, then down by stages into a clearing that is seen first."""

import math
from collections.abc import Generator

import cv2
import numpy as np
import shapely

from app.drones.h264 import VideoDecoder
from app.drones.interface import CENTRED, Drone, Sticks
from app.drones.mavlink.outfit import for_picture
from app.flight.ferry.clearing import CELL_M, Relief, distance_after_m, measure_relief
from app.flight.ferry.gps_flight import FERRY_MPS, GpsFlight
from app.flight.steering.event_handler import turned
from app.geometry.arrays import Floats, Image
from app.geometry.scan_plan import REGION_ERROR_M, ScanPlan
from app.messages import Telemetry, VideoPacket

HOVER_M = 2.5
_TRIES = 4  # Places round the ring.
_NEAR_MPS = 2.0
_BASELINE_SHARE, _SINK_TO_SHARE = 0.13, 0.45  # Of the distance to the ground.
_WHOLE_CIRCLE_M, _LAST_LOOK_M = 9.0, 7.0  # From lower than the first, a picture does not hold the whole clearing.
_IN_DOUBT_SHARE = 0.85  # Of a distance that could not be measured again, so that it stops short.
_SEEN_WHOLE, _SEEN_IN_PART = 0.95, 0.3
_SETTLING_S, _PATIENCE_S = 2.0, 8.0  # The first outlasts the video's lag.
_STRAIGHT_DOWN_RAD, _NEARLY_DOWN_RAD = math.pi / 2, math.radians(80)
_ASIDE_COST = 0.3  # Of each metre from here, against each from the ring.
_SPARE_M, _SPARE_WORTH = 2.0, 2.0  # Room beyond the circle allows for the wandering of GPS on the way down.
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
        self._at_m: Floats = np.zeros(3)
        self._yaw_rad = self._now_s = 0.0
        self._telemetry: Telemetry | None = None
        self._decoder: VideoDecoder | None = None
        self._picture: tuple[float, Image] | None = None
        self._higher: tuple[float, Image] | None = None  # The height and the picture of the look before.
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
        self._higher = None
        while True:
            eye_m, yaw_rad = self._at_m, self._yaw_rad
            relief = yield from self._look(drop_m)
            if relief is None or (offset_m := self._choose(relief, eye_m, yaw_rad)) is None:
                yield from self._fly(eye_m[None], _NEAR_MPS)
                return
            drop_m = relief.drop_m(offset_m, radius_m)
            left_m = HOVER_M if drop_m < _LAST_LOOK_M else max(_SINK_TO_SHARE * drop_m, 2 * HOVER_M)
            over_m = eye_m + turned(np.append(offset_m, 0.0), yaw_rad)
            if left_m == HOVER_M:
                self._drone.aim_camera(self._plan.aircraft.tilt_down_rad, self._now_s)
            yield from self._fly(np.array([over_m, over_m - (0, 0, drop_m - left_m)]), _NEAR_MPS)
            if (drop_m := left_m) == HOVER_M:
                self.over_ground_m = self._range_m or HOVER_M
                return

    @property
    def _range_m(self) -> float | None:
        return self._telemetry.range_down_m if self._telemetry else None

    def _choose(self, relief: Relief, eye_m: Floats, yaw_rad: float) -> Floats | None:
        """Ahead and to the left. Under the ferry's height it stays within the circle that it came down into."""
        plan, circle_m = self._plan, self._plan.aircraft.takeoff_circle_m
        clear = relief.clear(circle_m, _SEEN_WHOLE if relief.distance_m > _WHOLE_CIRCLE_M else _SEEN_IN_PART)
        spare_m = CELL_M * cv2.distanceTransform(clear.astype(np.uint8), cv2.DIST_L2, 3)
        offsets_m, asides_m = relief.places_m, np.linalg.norm(relief.places_m, axis=-1)
        places_m = complex(*eye_m[:2]) + offsets_m @ [1, 1j] * np.exp(1j * yaw_rad)
        is_first = eye_m[2] > plan.ferry_way_m[0, 2] - 1
        clear &= (
            shapely.contains_xy(self._allowed_m, places_m.real, places_m.imag) if is_first else asides_m <= circle_m / 2
        )
        if not clear.any():
            return None
        gaps_m = shapely.distance(plan.region_m, shapely.points(places_m[clear].real, places_m[clear].imag))
        costs = is_first * np.abs(gaps_m - plan.standoff_m) + _ASIDE_COST * asides_m[clear]
        return offsets_m[clear][(costs - _SPARE_WORTH * np.minimum(spare_m[clear], _SPARE_M)).argmin()]

    def _look(self, expected_m: float) -> Generator[Sticks, None, Relief | None]:
        """One picture here, and one to the side on which the drawn lines leave more room."""
        self._decoder, eye_m = VideoDecoder(), self._at_m
        first, first_m, range_m = (yield from self._shoot()), self._at_m, self._range_m
        ends_m = [eye_m + turned((0.0, side * _BASELINE_SHARE * expected_m, 0.0), self._yaw_rad) for side in (1, -1)]
        end_m = min(ends_m, key=lambda each_m: self._plan.skyway_m.distance(shapely.Point(each_m[:2])))
        yield from self._fly(end_m[None], _NEAR_MPS)
        second, self._decoder = (yield from self._shoot()), None
        if first is None or second is None or first.shape != second.shape:
            return None
        camera = for_picture(self._plan.aircraft.camera, first.shape[1], first.shape[0])
        higher, self._higher, distance_m = self._higher, (float(first_m[2]), first), None
        if higher:  # Only now is the ground straight below known to be the clearing.
            grown_m = distance_after_m(higher[1], first, camera, higher[0] - float(first_m[2]))
            distance_m = range_m or grown_m or _IN_DOUBT_SHARE * expected_m
        return measure_relief(first, second, camera, math.dist(first_m, self._at_m), distance_m)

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
