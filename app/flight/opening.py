"""The start of a scan. Hovering and turning give no parallax, so the map begins with a climb."""

import math

from app.flight.airspace import FLOOR_M
from app.flight.helm import Helm
from app.flight.navigator import Navigator
from app.geometry.pose import wrap_rad
from app.geometry.scan_plan import ScanPlan
from app.messages import MappingStarted, Message, Waypoint

_CLIMB_M = 1.1
_SPEED_MPS = 0.5
_UNDER_CEILING_M = 0.3
_HOVER_S = 1.0  # Before the map begins, for the late video to show the end of the turn; and after, for the tracker.
_FIRST_WAIT_S = 5.0
_SWEEP_WAIT_S = 2.0
_LAST_WAIT_S = 10.0
_FACING_RAD = math.radians(5)
_SWEEP_M = ((0.0, -0.8), (0.0, 0.0), (0.6, 0.0), (-0.6, 0.0), (0.0, 0.0))  # Left of, and above, the top of the climb.


class Opening:
    """Faces the region, climbs, and sweeps over the take-off point for as long as nobody has a better move."""

    def __init__(self, plan: ScanPlan, helm: Helm, navigator: Navigator, takeoff_yaw_rad: float, now_s: float) -> None:
        self._helm = helm
        self._navigator = navigator
        self._takeoff_yaw_rad = takeoff_yaw_rad
        centre = plan.region_m.centroid
        self._yaw_rad = math.atan2(centre.y, centre.x)
        hover_m = float(navigator.position_m(now_s)[2])
        self.top_m = min(hover_m + _CLIMB_M, plan.ceiling_m - _UNDER_CEILING_M)
        self._turns_left = 3
        self._mapping = False
        self._sweep_m = list(_SWEEP_M)
        self._rest_since_s = now_s
        self._climbs_left = 3
        self.climbed = False
        self.exhausted = False

    def busy(self, now_s: float) -> None:
        self._rest_since_s = now_s

    def advance(self, now_s: float) -> list[Message]:
        """Only while the helm is idle."""
        rest_s = now_s - self._rest_since_s
        if not self._mapping:
            return self._face_region(rest_s, now_s)
        if not self.climbed:
            self._climb(rest_s, now_s)
        elif not self._sweep_m:
            self.exhausted = rest_s > _LAST_WAIT_S
        elif rest_s > (_FIRST_WAIT_S if len(self._sweep_m) == len(_SWEEP_M) else _SWEEP_WAIT_S):
            self._fly(*self._sweep_m.pop(0), now_s)
        return []

    def _face_region(self, rest_s: float, now_s: float) -> list[Message]:
        if rest_s < _HOVER_S:
            return []
        self._rest_since_s = now_s
        if self._turns_left and abs(wrap_rad(self._yaw_rad - self._navigator.yaw_rad)) > _FACING_RAD:
            self._turns_left -= 1
            self._helm.face(self._yaw_rad, now_s)
            return []
        self._mapping = True
        return [MappingStarted(now_s, self._takeoff_yaw_rad)]

    def _climb(self, rest_s: float, now_s: float) -> None:
        """Again if a hold or a refusal cut it short."""
        if not self._climbs_left or self._navigator.position_m(now_s)[2] > self.top_m - _CLIMB_M / 3:
            self.climbed = True
        elif rest_s >= _HOVER_S:
            self._climbs_left -= 1
            self._fly(0.0, 0.0, now_s)

    def _fly(self, left_m: float, up_m: float, now_s: float) -> None:
        x, y = -left_m * math.sin(self._yaw_rad), left_m * math.cos(self._yaw_rad)
        z = max(self.top_m + up_m, FLOOR_M + 0.1)
        self._helm.fly_to(Waypoint((x, y, z), self._navigator.yaw_rad), now_s, speed_mps=_SPEED_MPS)
        self._rest_since_s = now_s
