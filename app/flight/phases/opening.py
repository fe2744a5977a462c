"""The start of a flight. Hovering and turning give no parallax, so the map begins with a climb."""

import math

from app.drones.interface import CENTRED
from app.flight.position.navigator import Navigator
from app.flight.steering.event_handler import turned
from app.flight.steering.helm import Helm
from app.geometry.flight_plan import FlightPlan
from app.geometry.pose import wrap_rad
from app.mapping.space.room import FLOOR_M
from app.messages import MappingStarted, Message, Waypoint, vector3

_CLIMB_M, _GPS_CLIMB_M = 1.1, 1.5  # A barometer is a rougher ruler than a range finder.
_SPEED_MPS = 0.55
_UNDER_CEILING_M = 0.3
_AFTER_TURN_S = 0.9  # For the late video to show its end.
_BEFORE_CLIMB_S = 0.3
_FIRST_WAIT_S, _SWEEP_WAIT_S, _LAST_WAIT_S = 5.0, 2.0, 8.0
_FACING_RAD = math.radians(10)
# Left of and above the top of the climb, and turned left by degrees.
_SWEEP = ((0.0, -0.8, 0), (0.0, 0.0, 0), (0.6, 0.0, 0), (-0.6, 0.0, 0), (0.0, 0.0, 0))
_SEARCH = ((0.0, 0.0, 20), (0.0, 0.0, 0), (0.0, 0.0, -20), (0.0, -0.8, 0), (0.5, 0.0, 0), (-0.5, 0.0, 0), (0.0, 0.0, 0))

_NO_SCALE = "The climb gave no scale. Take off in good light, over textured ground, facing something within 10 m"
_NO_MAP = "No surface was mapped after the climb. Take off facing something within 10 m, in good light"
_PUT_BACK = "Put the drone on the first flight's take-off point, facing as it did then"
_NOT_FOUND = f"The drone did not recognise the old map. {_PUT_BACK}, or start a new scan if the light has changed"


class Opening:
    """Turns as the plan says, climbs, and sweeps over the take-off point for as long as nobody has a better move."""

    def __init__(
        self, plan: FlightPlan, helm: Helm, navigator: Navigator, takeoff_yaw_rad: float, *, resumed: bool
    ) -> None:
        self._helm, self._navigator = helm, navigator
        self._takeoff_yaw_rad, self._resumed = takeoff_yaw_rad, resumed
        self._plan, self._yaw_rad = plan, plan.opening_yaw_rad
        if plan.is_ferried:
            self._yaw_rad = math.atan2(plan.aim_m.y - navigator.home_m[1], plan.aim_m.x - navigator.home_m[0])
        climb_m = _GPS_CLIMB_M if plan.aircraft.gps else _CLIMB_M
        self._top_m = min(float(navigator.position_m[2]) + climb_m, plan.ceiling_m - _UNDER_CEILING_M)
        self._turns_left = self._climbs_left = 3
        self._mapping_s: float | None = None
        self._sweep = _SEARCH if resumed else _SWEEP
        self._swept = 0
        self._paused_s = -math.inf
        self.climbed = False
        self.failure: str | None = None

    def pause(self, now_s: float) -> None:
        self._paused_s = now_s

    @property
    def misplaced(self) -> str | None:
        """Only the first flight's take-off circle is known to be clear."""
        off_m = math.hypot(*self._navigator.home_m)
        if self._plan.is_ferried or off_m <= self._plan.aircraft.takeoff_circle_m:
            return None
        return f"The drone took off {off_m:.1f} m from the old place. {_PUT_BACK}"

    def advance(self, now_s: float) -> list[Message]:
        self._helm.steer(CENTRED, now_s)
        if not self._helm.settled(now_s):
            return []
        rest_s = now_s - max(self._helm.active_s, self._paused_s)
        if self._mapping_s is None:
            return self._turn(rest_s, now_s)
        if not self.climbed:
            self._climb(now_s - self._mapping_s)
        elif self._swept == len(self._sweep) or (self._swept and self._helm.failed_moves):
            if rest_s > _LAST_WAIT_S:
                self.failure = _NO_MAP if self._navigator.located else _NOT_FOUND if self._resumed else _NO_SCALE
        elif rest_s > (_SWEEP_WAIT_S if self._swept else _FIRST_WAIT_S):
            self._fly(*self._sweep[self._swept])
            self._swept += 1
        return []

    def _turn(self, rest_s: float, now_s: float) -> list[Message]:
        if rest_s < _AFTER_TURN_S:
            return []
        if self._turns_left and abs(wrap_rad(self._yaw_rad - self._navigator.yaw_rad)) > _FACING_RAD:
            self._turns_left -= 1
            x, y, z = self._helm.start_m.tolist()
            self._helm.fly_to(Waypoint((x, y, z), self._yaw_rad))
            return []
        self._mapping_s = now_s
        place_m = vector3(self._navigator.position_m) if self._plan.is_ferried else None
        return [MappingStarted(now_s, self._takeoff_yaw_rad, place_m, is_by_gps=self._plan.gps is not None)]

    def _climb(self, mapping_s: float) -> None:
        """Again if a hold or a refusal cut it short."""
        if not self._climbs_left or self._navigator.position_m[2] > self._top_m - _CLIMB_M / 3:
            self.climbed = True
        elif mapping_s >= _BEFORE_CLIMB_S:
            self._fly(0.0, 0.0, None)
            self._climbs_left -= 1

    def _fly(self, left_m: float, up_m: float, turn_deg: float | None) -> None:
        x, y = self._navigator.home_m + turned((0.0, left_m, 0.0), self._yaw_rad)[:2]
        yaw_rad = self._navigator.yaw_rad if turn_deg is None else self._yaw_rad + math.radians(turn_deg)
        waypoint = Waypoint((x, y, max(self._top_m + up_m, FLOOR_M + 0.1)), yaw_rad)
        self._helm.fly_to(waypoint, speed_mps=_SPEED_MPS, presumed=True)
