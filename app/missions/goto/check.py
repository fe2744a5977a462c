"""Refuses a Go to that cannot be flown, and says what to expect of one that can.

An error's `place_m` is where the fault lies, in the mission frame.
"""

import ipaddress
import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import shapely

from app.drones.urls import SimulatedDrone, TelloAddress, parse_drone_url
from app.errors import BadInput
from app.formats.sites.scan_site import MAX_RANGE_M
from app.geometry.arrays import Floats
from app.geometry.flight_plan import TAKEOFF_M, nearest_part
from app.geometry.goto_plan import WIDEST_DETOUR_M, GotoPlan, Sensing
from app.geometry.paths import lengths_along_m
from app.geometry.ways import Ways
from app.mapping.space.room import FLOOR_M
from app.missions.flying.bounds_check import check_ceiling, check_takeoff
from app.missions.scan.estimate import RELIABLE_HEIGHT_M
from app.planning.scan.known import CLEARANCE_M
from app.planning.scan.ring_heights import UNDER_CEILING_M

NARROWEST_DETOUR_M = 2.5
_SPEED_MPS = {Sensing.CAMERA: 0.3, Sensing.RIG: 0.6}  # Along the way, with the stops to look round.
_HOMEWARD_MPS = {Sensing.CAMERA: 0.42, Sensing.RIG: 0.5}
_UP_AND_DOWN_S = {Sensing.CAMERA: 35.0, Sensing.RIG: 20.0}
_DETOUR_SHARE = 1.4  # Of the shortest way. A battery that would not last so far gets a warning.
_SURE_RANGE_M = 30.0
_SIMPLIFIED_M = 0.02


@dataclass(frozen=True, eq=False)
class GotoEstimate:
    """If only the drawn lines stood in the way."""

    plan: GotoPlan
    sensing: Sensing
    way_m: Floats  # N x 2
    charge_pct: float = 100.0

    @property
    def length_m(self) -> float:
        return float(lengths_along_m(self.way_m)[-1])

    @property
    def minutes(self) -> float:
        return (_UP_AND_DOWN_S[self.sensing] + self.length_m / _SPEED_MPS[self.sensing]) / 60

    @property
    def battery_pct(self) -> float:
        """What the flight uses."""
        return 60 * self.minutes * self.plan.aircraft.drain_pct_per_s

    @property
    def reach_m(self) -> float:
        """How long a way the charge lasts for, above its reserve."""
        lasts_s = (self.charge_pct - self.plan.reserve_pct) / self.plan.aircraft.drain_pct_per_s
        return max(0.0, (lasts_s - _UP_AND_DOWN_S[self.sensing]) * _SPEED_MPS[self.sensing])

    @property
    def turn_back_m(self) -> float:
        """The pilot keeps the charge to come home, until the rest of the way has been seen to be free."""
        return self.reach_m / (1 + _SPEED_MPS[self.sensing] / _HOMEWARD_MPS[self.sensing])

    @property
    def notes(self) -> list[str]:
        plan = self.plan
        straying_m = plan.detour_m if plan.drawn_fence_m is None else WIDEST_DETOUR_M
        inside = "" if plan.drawn_fence_m is None else "inside your fence, "
        notes = [f"It stays {inside}within {straying_m:g} m of the straight line, and below {plan.ceiling_m:g} m."]
        if plan.keep_out_m and plan.gps:
            notes.append(f"It keeps {plan.gps_margin_m:.1f} m further from the fence and the zones, for its GPS error.")
        elif plan.keep_out_m:
            notes.append(
                "The fence and the zones are measured from the take-off point. "
                "Put the drone exactly there, facing as drawn."
            )
        return notes

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if _DETOUR_SHARE * self.length_m > self.turn_back_m:
            outlook = "It will probably not arrive" if self.length_m > self.turn_back_m else "A detour may be too long"
            warnings.append(
                f"The drone keeps the charge to come home, so it turns back after about {self.turn_back_m:.0f} m. "
                f"{outlook}."
            )
        is_tello = self.sensing is Sensing.CAMERA and not self.plan.aircraft.gps
        if is_tello and math.hypot(*self.plan.goal_m) > _SURE_RANGE_M:
            warnings.append(f"Beyond {_SURE_RANGE_M:g} m a Tello's video often breaks up. Follow it with the laptop.")
        if is_tello and self.plan.goal_m[2] > RELIABLE_HEIGHT_M:
            warnings.append(f"A Tello may drift above {RELIABLE_HEIGHT_M:g} m.")
        return warnings

    def lines(self) -> list[str]:
        x_m, y_m, z_m = self.plan.goal_m
        return [
            f"The goal is {abs(x_m):g} m {'behind' if x_m < 0 else 'ahead'}, "
            f"{abs(y_m):g} m to the {'right' if y_m < 0 else 'left'} and {z_m:g} m up. The drone lands below it.",
            f"With nothing in the way, expect {self.length_m:.1f} m, {self.minutes:.1f} minutes and "
            f"{self.battery_pct:.0f} % of a battery.",
            *self.notes,
            *(f"Warning: {warning}" for warning in self.warnings),
        ]


def check_goto(plan: GotoPlan, sensing: Sensing, battery_pct: float | None = None) -> GotoEstimate:
    """With no `battery_pct`, a full battery is presumed."""
    _check_numbers(plan)
    check_takeoff(plan)
    if plan.drawn_fence_m is not None and not plan.drawn_fence_m.intersects(plan.aim_m):
        raise _bad_goal(plan, "The goal is outside the fence. Move it inside, or widen the fence.")
    if plan.zones_m.intersects(plan.aim_m):
        raise _bad_goal(plan, "The goal is in a no-fly zone. Move it out of the zone.")
    expected = estimate_goto(plan, sensing, battery_pct)
    if plan.reserve_pct + expected.battery_pct > expected.charge_pct:
        mend = "Choose a nearer goal" if expected.charge_pct >= 100 else "Charge it, or choose a nearer goal"
        raise _bad_goal(
            plan,
            f"The way to the goal is at least {expected.length_m:.0f} m long, and a battery at "
            f"{expected.charge_pct:.0f} % lasts for {expected.reach_m:.0f} m above its reserve of "
            f"{plan.reserve_pct:g} %. {mend}.",
        )
    return expected


def estimate_goto(plan: GotoPlan, sensing: Sensing, battery_pct: float | None = None) -> GotoEstimate:
    """Raises BadInput if the fence and the zones leave no way."""
    open_m = plan.fence_m.difference(shapely.union_all([shapely.Polygon(), *plan.keep_out_m]))
    open_m = open_m.simplify(_SIMPLIFIED_M).buffer(-CLEARANCE_M - plan.aircraft.bulk_m, quad_segs=3)
    open_m = open_m.simplify(_SIMPLIFIED_M)
    reached_m = nearest_part(open_m)
    if not (reached_m.intersects(plan.aim_m) and reached_m.intersects(TAKEOFF_M)):
        raise _bad_goal(plan, _why_no_way(plan, open_m))
    way_m = Ways(reached_m, np.array([(0.0, 0.0), plan.goal_m[:2]])).between_m(0, 1)
    return GotoEstimate(plan, sensing, way_m, 100.0 if battery_pct is None else battery_pct)


def check_sensing(url: str, sensing: Sensing) -> None:
    """A rig is only ever simulated, though it may have been started apart, on this computer."""
    drone = parse_drone_url(url)
    is_here = isinstance(drone, SimulatedDrone) or (isinstance(drone, TelloAddress) and _is_this_computer(drone.host))
    if sensing is Sensing.RIG and not is_here:
        raise BadInput(
            "A real Tello has one camera, as has a MAVLink drone. The rig of four exists only in the simulator. "
            "Fly with the sensing 'camera', or with a drone such as sim:shelter."
        )


def _is_this_computer(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _check_numbers(plan: GotoPlan) -> None:
    if not all(map(math.isfinite, plan.goal_m)):
        raise BadInput("The goal is not three numbers. Give it in metres: ahead, to the left and up.")
    check_ceiling(plan)
    if not NARROWEST_DETOUR_M <= plan.detour_m <= WIDEST_DETOUR_M:
        raise BadInput(
            f"A detour of {plan.detour_m:g} m cannot be flown. Give {NARROWEST_DETOUR_M:g} to {WIDEST_DETOUR_M:g} m."
        )
    if (range_m := math.hypot(*plan.goal_m[:2])) > MAX_RANGE_M:
        limit = "a Go to's" if plan.aircraft.gps else "one battery and the Wi-Fi's"
        raise BadInput(
            f"The goal is {min(range_m, 1e9):,.0f} m away, beyond {limit} reach of "
            f"{MAX_RANGE_M:.0f} m. Choose a nearer one, in metres from the take-off point."
        )
    z_m, highest_m = plan.goal_m[2], round(plan.ceiling_m - UNDER_CEILING_M, 3)
    if z_m < FLOOR_M:
        raise _bad_goal(
            plan,
            f"The goal is {z_m:g} m up, and the drone flies no lower than {FLOOR_M:g} m. "
            "Give the height to fly at, such as 1.2 m: it lands below the goal by itself.",
        )
    if z_m > highest_m:
        raise _bad_goal(
            plan,
            f"The goal is {z_m:g} m up, and under a ceiling of {plan.ceiling_m:g} m the drone flies no higher than "
            f"{highest_m:g} m. Lower the goal, or raise the ceiling.",
        )


def _why_no_way(plan: GotoPlan, open_m: shapely.Geometry) -> str:
    if not open_m.intersects(plan.aim_m) and plan.fence_m.intersects(plan.aim_m):
        fence_gap_m = plan.fence_m.exterior.distance(plan.aim_m)
        is_zone = shapely.dwithin(plan.zones_m, plan.aim_m, fence_gap_m)
        name, gap_m = ("a no-fly zone", plan.zones_m.distance(plan.aim_m)) if is_zone else ("the fence", fence_gap_m)
        further_m = math.ceil(2 * open_m.distance(plan.aim_m)) / 2
        return f"The goal is {gap_m:.1f} m from {name}, too near to land there. Move it {further_m:g} m further off."
    can_stray = plan.drawn_fence_m is None and plan.detour_m < WIDEST_DETOUR_M
    mend = f"Allow a detour of more than {plan.detour_m:g} m" if can_stray else "Widen the way to 4 m"
    return f"The goal is cut off: the fence and the no-fly zones leave no way that is wide enough. {mend}, or move it."


def _bad_goal(plan: GotoPlan, line: str) -> BadInput:
    return BadInput(line, place_m=plan.goal_m[:2])
