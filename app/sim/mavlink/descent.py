"""The two ways down that an autopilot flies by itself."""

from app.sim.mavlink.estimator import Estimator
from app.sim.mavlink.navigator import Goal
from app.sim.mavlink.stacks import Limits

_SLOW_BELOW_M = 10.0
_CONE_SLOPE = 3.0  # Near home it climbs no more than this times its distance.
_ARRIVED_M = 0.5


def landing(estimator: Estimator, home_height_m: float, limits: Limits, place_m: complex | None = None) -> Goal:
    is_high = estimator.height_m - home_height_m > _SLOW_BELOW_M
    return Goal(place_m, up_mps=-(limits.down_mps if is_high else limits.landing_mps))


class Return:
    """Climbs, flies straight home through whatever is there, and lands."""

    def __init__(self, estimator: Estimator, home: tuple[complex, float], climb_to_m: float, limits: Limits) -> None:
        self._estimator, self._limits = estimator, limits
        self._home_m, self._home_height_m = home
        climb_to_m = min(climb_to_m, _CONE_SLOPE * abs(estimator.place_m - self._home_m))
        self._height_m = max(estimator.height_m, self._home_height_m + climb_to_m)
        self._has_climbed = self.is_over_home = False

    def goal(self) -> Goal:
        estimator = self._estimator
        self._has_climbed |= estimator.height_m > self._height_m - _ARRIVED_M
        self.is_over_home |= self._has_climbed and abs(estimator.place_m - self._home_m) < _ARRIVED_M
        if self.is_over_home:
            return landing(estimator, self._home_height_m, self._limits, self._home_m)
        place_m = self._home_m if self._has_climbed else None
        return Goal(place_m, self._height_m, faces_course=True, top_speed_mps=self._limits.cruise_mps)
