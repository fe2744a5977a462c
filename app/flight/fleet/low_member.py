"""The membership of a drone with no GPS. It flies low in its own frame, as in a Go to, and inside its territory."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from app.flight.fleet.berths import Berth, Pad, dead_reckoning_error_m
from app.flight.fleet.membership import Membership
from app.flight.fleet.separation import STILL, Own, intruders
from app.flight.orders import Orders
from app.geometry.aircraft import PALM_SIZED
from app.geometry.arrays import Floats
from app.geometry.flight_plan import nearest_part, polygons_of
from app.geometry.goto_plan import GotoPlan
from app.geometry.pose import wrap_rad
from app.geometry.survey_plan import SurveyPlan
from app.messages import Assignment, Duty, FlightStatus, Message, PointsPassed

_CEILING_M = 4.0
_HOMING_MPS, _LANDING_S = 0.35, 12.0
_CROWDED_S = 40.0


def own_plan(plan: SurveyPlan, berth: Berth) -> GotoPlan:
    """The drone's territory as the fence of a Go to, whose goal its planner moves from point to point."""

    def moved(area_m: shapely.Geometry) -> shapely.Geometry:
        return shapely.transform(area_m, lambda points_m: _from_survey(berth.pad, points_m))

    fence_m = nearest_part(moved(plan.fence_m.intersection(berth.territory_m)))
    zones_m = tuple(polygons_of(moved(plan.zones_m).intersection(fence_m.buffer(1))))
    ceiling_m = min(plan.ceiling_m, _CEILING_M)
    goal_m = (0.0, 0.0, berth.height_m)
    return GotoPlan(goal_m, ceiling_m=ceiling_m, reserve_pct=plan.reserve_pct, drawn_fence_m=fence_m, no_fly_m=zones_m)


def _from_survey(pad: Pad, points_m: Floats) -> Floats:
    own_m = (points_m[:, :2] @ [1, 1j] - complex(*pad.place_m)) * cmath.rect(1.0, -(pad.yaw_rad or 0.0))
    return np.column_stack([own_m.real, own_m.imag, points_m[:, 2:]])


class LowMember(Membership):
    """It is blind to its sides, so it cannot dodge. It holds for another, and after a while it goes home."""

    def __init__(self, plan: SurveyPlan, berths: Sequence[Berth], drone: int) -> None:
        super().__init__(plan, berths, drone, PALM_SIZED.drain_pct_per_s)
        self._last = Own((*self.berth.pad.place_m, 0.0), STILL, dead_reckoning_error_m(0.0))
        self._clear_s = 0.0

    def _note(self, message: Message, now_s: float) -> list[Message]:
        """An assignment that it takes up goes on to its planner."""
        super()._note(message, now_s)
        if isinstance(message, PointsPassed) and message.revision == self.assignment.revision:
            self.done = message.done
        if isinstance(message, Assignment) and message is self.assignment:
            return [replace(message, points_m=_from_survey(self.berth.pad, message.points_m))]
        return []

    def amend(self, orders: Orders, now_s: float) -> Orders:
        is_aloft = self._duty in (Duty.WORKING, Duty.RETURNING)
        near = intruders(self._last, self.claims(now_s, over_pad=True)) if is_aloft else []
        self._clear_s = self._clear_s if near else now_s
        hold = f"Keeping clear of drone {near[0].drone}" if near else None
        if now_s - self._clear_s > _CROWDED_S:
            self.dropped_out, hold = self.dropped_out or f"Drone {near[0].drone} stayed too near", None
        orders = super().amend(orders, now_s)
        if is_aloft and not orders.go_home and self.done == len(self.assignment.points_m):
            hold = hold or "Waiting for a route"
        return replace(orders, hold=orders.hold or hold)

    @property
    def _own(self) -> Own:
        return self._last

    def _placed(self, status: FlightStatus) -> tuple[float, Own, float]:
        pad_rad, telemetry = self.berth.pad.yaw_rad or 0.0, self._telemetry
        yaw_rad = wrap_rad(pad_rad + (status.yaw_rad or 0.0))
        if telemetry is None:
            return -math.inf, self._last, yaw_rad
        x_m, y_m, z_m = status.position_m or (0.0, 0.0, max(telemetry.height_m, 0.0))
        at_m, from_pad_m = self.pad_m + complex(x_m, y_m) * cmath.rect(1.0, pad_rad), math.hypot(x_m, y_m)
        level_mps = complex(*telemetry.velocity_mps[:2]) * cmath.rect(1.0, yaw_rad - telemetry.yaw_rad)
        velocity_mps = level_mps.real, level_mps.imag, telemetry.velocity_mps[2]
        self._last = Own((at_m.real, at_m.imag, z_m), velocity_mps, dead_reckoning_error_m(from_pad_m))
        self.way_home_s = max(from_pad_m, self.way_home_m) / _HOMING_MPS + _LANDING_S
        return telemetry.stamp_s, self._last, yaw_rad
