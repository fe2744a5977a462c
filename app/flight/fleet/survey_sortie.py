"""A survey's flight for a drone with GPS: up to its layer, along its assignments, and down over its pad."""

import math
from collections.abc import Sequence
from dataclasses import replace

from app.drones.interface import Drone
from app.flight.fleet.claims import SILENT_S, Claim, Conduct
from app.flight.fleet.cruise import Cruise
from app.flight.fleet.gps_member import GpsMember
from app.flight.fleet.separation import STILL, bearing_down, in_the_column, intruders, keep_apart, step_aside
from app.flight.fleet.survey_checkup import SurveyCheckup
from app.flight.orders import Orders
from app.flight.safety.rules import Action, Decision
from app.flight.safety.vitals import Vitals
from app.flight.sortie import Readout
from app.messages import Message, Phase, Vector3, vector3

_PERIOD_S = 0.1
_AT_HEIGHT_M, _OVER_PAD_M, _COLUMN_M = 1.0, 1.0, 10.0
_UNDER_LAYERS_M = 5.0  # Lower than this under the first layer, only the air over the pad is known to be free.
_TOUCHDOWN_M = 4.0  # From here the autopilot lands it.
_STEPPING_ASIDE_S = 20.0
_STALE_START_S = 4.0  # A route starts where the drone was when it was planned.
_GROUND_M, _GROUND_SHARE = 8.0, 1 / 3  # The least range to what is below, and as a share of a low survey's height.
_RISING_GROUND = "Something under the drone was only {:.0f} m away. Survey from higher up"


class SurveySortie:
    steerable = False
    prepares_landing = True  # It first looks who is below.

    def __init__(self, drone: Drone, member: GpsMember, vitals: Vitals, now_s: float) -> None:
        self._drone, self._member, self._vitals = drone, member, vitals
        self._place, self._helm = member.place, Cruise(drone, member.place, member.fairway)
        self._checkup = SurveyCheckup(member, vitals, now_s)
        self.decision = self._ruling = Decision()  # The first is LAND only once nobody is below.
        self._orders, self._revision, self._height_m = Orders(), 0, member.berth.height_m
        self._due_s = self._free_s = now_s
        self._told_to_land_s = math.inf
        self._has_climbed = self._is_homeward = self._is_sinking = self._is_retracing = False
        self._yields_to: Claim | None = None
        self._is_moving = False
        drone.aim_camera(math.pi / 2, now_s)

    def is_complete(self, landing_reason: str) -> bool:
        return self._member.is_complete(landing_reason)

    @property
    def phase(self) -> Phase:
        if self._ruling.action is Action.CONTINUE:
            return Phase.SURVEYING if self._has_climbed else Phase.CLIMBING
        is_homeward = self._ruling.return_reason and self._ruling.action is not Action.HOLD
        return Phase.RETURNING if is_homeward else Phase.HOLDING

    @property
    def step(self) -> int:
        return self._helm.step

    def readout(self, now_s: float) -> Readout:
        return Readout(
            progress=self._member.progress,
            battery_pct=self._checkup.battery.pct(now_s),
            position_m=vector3(self._place.position_m),
            yaw_rad=self._place.yaw_rad,
            pose_age_s=self._place.pose_age_s,
            moving=self._is_moving,
        )

    def detail(self, now_s: float) -> str:
        clear_of = f"Keeping clear of drone {self._yields_to.drone}" if self._yields_to else ""
        return ". ".join(filter(None, (self._ruling.reason.rstrip("."), clear_of)))

    def catch_up(self, news: Sequence[Message], now_s: float) -> None:
        self._place.pose_age_s = now_s - self._place.placed_s

    def fly(self, orders: Orders, now_s: float) -> list[Message]:
        if now_s < self._due_s - 1e-6 and orders == self._orders:
            return []
        self._due_s, self._orders, member = now_s + _PERIOD_S, orders, self._member
        self._ruling = ruling = self._checkup.judge(self._ruling, orders, now_s - self._free_s, now_s)
        self.decision = replace(ruling, action=min(ruling.action, Action.HOLD))
        if ruling.return_reason != member.shelter:
            member.dropped_out = member.dropped_out or ruling.return_reason
        if now_s - self._place.placed_s > SILENT_S:  # It cannot steer, and the others keep clear of it.
            self.decision, self._yields_to, velocity_mps = ruling, None, STILL
        elif ruling.action is Action.LAND:
            velocity_mps = self._land_here(self._claims(now_s), now_s)
        else:
            velocity_mps = self._travel(self._claims(now_s), now_s)
        self._is_moving = velocity_mps != STILL
        if self.decision.action is not Action.LAND:
            self._helm.steer(velocity_mps, now_s)
        return []

    @property
    def _z_m(self) -> float:
        return self._place.own.position_m[2]

    @property
    def _is_low(self) -> bool:
        return self._z_m < self._member.plan.height_m - _UNDER_LAYERS_M

    def _claims(self, now_s: float) -> list[Claim]:
        member = self._member
        claims = member.claims(now_s, over_pad=member.is_over_pad)
        if self._is_low and (above := {claim.drone for claim in bearing_down(self._place.own, claims)}):
            member.shelter = member.shelter or f"Making way for drone {min(above)}"
            return [claim for claim in claims if claim.drone not in above]
        for claim in intruders(self._place.own, claims) if self._is_low else ():
            if claim.conduct is Conduct.STEERED and member.goes_after(claim.drone):  # Both took off at once.
                member.shelter = member.shelter or f"Making way for drone {claim.drone}"
        return claims

    def _travel(self, claims: list[Claim], now_s: float) -> Vector3:
        if self._ruling.action is Action.HOLD:
            wanted_mps = STILL
        else:
            wanted_mps = self._homeward_mps(claims) if self._ruling.return_reason else self._working_mps()
        goal_m = self._helm.corner_m if math.hypot(*wanted_mps[:2]) > 0 and self._helm.points_left else None
        is_allowed = None if self._is_low else self._member.fairway.allows
        velocity_mps, self._yields_to = keep_apart(self._place.own, wanted_mps, claims, goal_m, is_allowed)
        self._free_s = self._free_s if self._yields_to else now_s
        return velocity_mps

    def _working_mps(self) -> Vector3:
        member, assignment = self._member, self._member.assignment
        speed_mps = min(assignment.speed_mps, self._drone.capabilities.top_speed_mps)
        if assignment.revision != self._revision:
            self._revision, self._height_m = assignment.revision, member.berth.height_m + assignment.lift_m
            points_m = (assignment.points_m[:, :2] @ [1, 1j]).tolist()
            while len(points_m) > 1 and abs(points_m[1] - points_m[0]) < _AT_HEIGHT_M:
                points_m.pop(0)
            is_behind = len(points_m) > 1 and abs(points_m[0] - self._place.at_m) < _STALE_START_S * speed_mps
            self._helm.follow(points_m[is_behind:])
        self._has_climbed |= self._z_m > self._height_m - _AT_HEIGHT_M
        is_under_another = self._yields_to is not None and not self._is_low  # It then climbs further on.
        self._has_climbed |= is_under_another
        velocity_mps = self._onward_mps(speed_mps, climbs_first=not is_under_another)
        member.done = len(assignment.points_m) - self._helm.points_left
        return velocity_mps

    def _onward_mps(self, speed_mps: float, *, climbs_first: bool) -> Vector3:
        is_clear = self._is_clear_below()
        if not self._has_climbed:
            level_mps = self._helm.closing_mps(self._member.pad_m)
        elif is_clear and not (climbs_first and self._z_m < self._height_m - 2 * _AT_HEIGHT_M):
            level_mps = self._helm.level_mps(speed_mps)
        else:
            level_mps = 0j
        return level_mps.real, level_mps.imag, self._helm.rising_mps(self._height_m)

    def _is_clear_below(self) -> bool:
        """Over rising ground it stops, climbs and comes home. If the ceiling forbids that, it goes back as it came."""
        member, range_m = self._member, self._vitals.heights_m[1]
        least_m = min(_GROUND_M, _GROUND_SHARE * member.plan.height_m)
        if range_m >= least_m or not self._has_climbed or self._is_retracing:
            return True
        member.dropped_out = member.dropped_out or _RISING_GROUND.format(range_m)
        needed_m = self._z_m + 1.5 * least_m - range_m
        self._height_m = min(max(self._height_m, needed_m), member.plan.ceiling_m)
        if needed_m > member.plan.ceiling_m:
            self._is_retracing = self._is_homeward = True
            self._helm.follow([*reversed(self._helm.passed_m), member.pad_m])
        return False

    def _homeward_mps(self, claims: list[Claim]) -> Vector3:
        member, helm = self._member, self._helm
        off_pad_m = abs(self._place.at_m - member.pad_m)
        was_sinking, is_there = self._is_sinking, off_pad_m < _OVER_PAD_M and not helm.points_left
        is_in_column = self._is_low and off_pad_m < _COLUMN_M
        self._is_sinking = is_in_column or is_there or (was_sinking and off_pad_m < 3 * _OVER_PAD_M)
        if not self._is_homeward or (not helm.points_left and off_pad_m > 3 * _OVER_PAD_M and not is_in_column):
            self._is_homeward = self._has_climbed = True
            helm.follow([member.pad_m])
        if not self._is_sinking:
            return self._onward_mps(member.berth.speed_mps, climbs_first=False)
        self._height_m = max(self._z_m, member.plan.height_m)
        below = in_the_column(self._place.own, claims)
        is_down = self._z_m < _TOUCHDOWN_M
        is_pad_taken = self._z_m < 3 * _TOUCHDOWN_M and any(each.conduct is Conduct.STANDING for each in below)
        if (is_down and not below) or is_pad_taken:
            self._ruling = replace(self._ruling, action=Action.LAND, reason=self._ruling.return_reason or "")
        return self._sinking_mps()

    def _sinking_mps(self) -> Vector3:
        level_mps = self._helm.closing_mps(self._member.pad_m)
        return level_mps.real, level_mps.imag, self._helm.rising_mps(_TOUCHDOWN_M / 2)

    def _land_here(self, claims: list[Claim], now_s: float) -> Vector3:
        """Over its pad it follows the lower ones down. Anywhere else it first moves from above them."""
        own, self._told_to_land_s = self._place.own, min(self._told_to_land_s, now_s)
        below = in_the_column(own, claims)
        self._yields_to = next(iter(below), None)
        if self._is_low and self._member.is_over_pad and all(each.conduct is not Conduct.STANDING for each in below):
            velocity_mps = keep_apart(own, self._sinking_mps(), claims, None, None).velocity_mps
            self._told_to_land_s = self._told_to_land_s if velocity_mps == STILL else now_s
        else:
            velocity_mps = step_aside(own, claims, self._member.fairway.allows) if below else STILL
        if not below or now_s - self._told_to_land_s > _STEPPING_ASIDE_S:
            self._drone.aim_camera(0.0, now_s)  # Away from the dust.
            self.decision = self._ruling
        return velocity_mps
