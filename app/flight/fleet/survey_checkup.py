"""The health of a drone with GPS on a survey, for the same safety rules that every flight has."""

import itertools
import math
from dataclasses import replace

from shapely import Point

from app.flight.fleet.claims import SILENT_S
from app.flight.fleet.gps_member import POOR_FIX_M, GpsMember
from app.flight.orders import Orders
from app.flight.safety.battery import Battery
from app.flight.safety.rules import Decision, Health, Limits, decide, may_hold
from app.flight.safety.vitals import Vitals

_NO_GPS_S = 20.0
_WAY_HOME_EVERY_S = 1.0
_SINKING_MPS, _ARRIVING_S = 1.5, 12.0  # The second is for braking over the pad, and for the last slow metres.


class SurveyCheckup:
    def __init__(self, member: GpsMember, vitals: Vitals, now_s: float) -> None:
        self._member, self._vitals, plan = member, vitals, member.plan
        self._limits = Limits(
            plan.ceiling_m,
            plan.reserve_pct,
            stale_s=3.0,
            stream_lost_s=8.0,
            link_lost_s=90.0,  # The autopilot deals with that. The pilot listens on, for the others' sake.
            patience_s=180.0,  # Longer than a silent drone's claim lasts.
            ceiling_slack_m=3.0,
            runaway_m=20.0,
        )
        self.battery = Battery(vitals.battery_pct, member.drain_pct_per_s, now_s)
        self._measured_s = -math.inf

    def judge(self, previous: Decision, orders: Orders, blocked_s: float, now_s: float) -> Decision:
        limits = replace(self._limits, drain_pct_per_s=self._member.drain_pct_per_s)
        is_homeward = previous.return_reason is not None
        return decide(previous, self._health(orders, limits, is_homeward, blocked_s, now_s), limits)

    def _health(self, orders: Orders, limits: Limits, is_homeward: bool, blocked_s: float, now_s: float) -> Health:
        member, vitals, plan, own = self._member, self._vitals, self._member.plan, self._member.place.own
        self._measure_way_home(now_s)
        self.battery.read(vitals.battery_pct, now_s)
        battery_pct, way_home_s = self.battery.pct(now_s), member.way_home_s + member.queue_s
        hold = orders.hold if may_hold(battery_pct, way_home_s, limits) else None
        telemetry_age_s, at_m = vitals.telemetry_age_s(now_s), Point(own.position_m[:2])
        unfixed_s = now_s - member.place.placed_s - telemetry_age_s
        astray_m = 0.0 if member.fairway.allows(at_m) else plan.allowed_m.distance(at_m)
        is_fenced_in = not astray_m or plan.fence_m.covers(at_m)
        poor_fix = f"GPS is good only to {own.error_m:.0f} m. Fly later" if own.error_m > POOR_FIX_M else None
        return Health(
            telemetry_age_s=telemetry_age_s,
            video_age_s=max(telemetry_age_s, 0.0 if is_homeward else vitals.video_age_s(now_s)),  # GPS brings it home.
            pose_age_s=0.0,
            battery_pct=battery_pct,
            height_m=own.position_m[2],
            way_home_s=way_home_s,
            homeward=is_homeward,
            outside_fence_m=0.0 if is_fenced_in else astray_m,
            inside_zone_m=astray_m if is_fenced_in else 0.0,
            waiting_s=0.0 if is_homeward else blocked_s,  # At home it waits its turn while the battery lasts.
            waiting_for="Another drone is in the way",
            landing_by_itself=not vitals.airborne,
            asked_to_hold="Waiting for GPS" if unfixed_s > SILENT_S else hold,
            asked_to_return=orders.go_home or poor_fix,
            asked_to_land=orders.land or ("GPS was lost. Fly under open sky" if unfixed_s > _NO_GPS_S else None),
        )

    def _measure_way_home(self, now_s: float) -> None:
        if now_s - self._measured_s >= _WAY_HOME_EVERY_S:
            member, place, self._measured_s = self._member, self._member.place, now_s
            way_m = [place.at_m, *member.fairway.way_m(place.at_m, member.pad_m)]
            length_m = sum(abs(end_m - start_m) for start_m, end_m in itertools.pairwise(way_m))
            sinking_s = max(place.own.position_m[2], 0.0) / _SINKING_MPS
            member.way_home_s = length_m / member.berth.speed_mps + sinking_s + _ARRIVING_S
