"""What to expect of a scan before take-off, presuming that the target fills its region."""

import math
from dataclasses import dataclass

import numpy as np

from app.errors import BadInput
from app.flight.ferry.gps_flight import sky_way_s
from app.geometry.arrays import Floats
from app.geometry.flight_plan import TAKEOFF_M
from app.geometry.goto_plan import DEFAULT_DETOUR_M
from app.geometry.paths import lengths_along_m
from app.geometry.scan_plan import DETOUR_ROOM_M, REGION_ERROR_M, ScanPlan
from app.missions.scan.ring_cuts import describe_cut
from app.planning.scan.preview import Preview, preview
from app.planning.scan.ring_heights import UNDER_CEILING_M, highest_seen_m, ring_heights_m

RELIABLE_HEIGHT_M = 6.0  # Higher up, a Tello's downward camera may lose its hold on the ground.
PRESUMED_HEIGHT_M = 2.5

_SPEED_MPS = 0.55
_FAR_OUT_MPS, _FAR_HOME_MPS = 0.3, 0.4  # Along the shortest way to a far target, with looks and detours.
_OPENING_S = 25.0  # Take-off, the first climb and the first look round.
_LANDING_S = 20.0
_LOOKING_DOWN_S = 30.0
_EXTRA_VIEWS_SHARE = 1 / 3  # Of the time on the rings, for roofs, recesses and holes.
_FACING = " Set it down facing as drawn: more than {:.0f}° off, it may miss the target."
_GPS_MARGIN = "The drone keeps {:.1f} m further from the fence and the zones, for the error of its GPS."
_PLACING = (
    "The fence and the zones are measured from the take-off point. Put the drone exactly there, facing as drawn: "
    "5° off moves a line that is 10 m away by 0.9 m."
)


@dataclass(frozen=True)
class Estimate:
    plan: ScanPlan
    preview: Preview
    minutes: float  # In the air, over all batteries.
    batteries: int
    rings_m: tuple[float, ...]  # Their heights above take-off.
    height_m: float  # The target's, as given or presumed.

    @property
    def detail_mm(self) -> float:
        """What one pixel covers, on average over a lap."""
        return self.plan.aircraft.detail_at_mm(self.preview.mean_distance_m)

    @property
    def route_length_m(self) -> float:
        return _length_m(self.preview.route_m)

    @property
    def height_presumed(self) -> bool:
        return self.plan.height_m is None

    @property
    def unseen_above_m(self) -> float:
        """The highest that the camera sees from under the ceiling, however tall the target is."""
        return highest_seen_m(self.plan.standoff_m, self.plan.top_m, self.plan.aircraft)

    def lines(self) -> list[str]:
        batteries = "one full battery" if self.batteries == 1 else f"{self.batteries} full batteries"
        rings = "One ring" if len(self.rings_m) == 1 else f"{len(self.rings_m)} rings"
        heights = ", ".join(f"{ring_m:.1f}" for ring_m in self.rings_m)
        return [
            f"Expect about {self.minutes:.1f} minutes in the air, on {batteries}.",
            f"{rings} at {heights} m above take-off, {self.plan.standoff_m:.1f} m from the target: "
            f"{self.detail_mm:.1f} mm a pixel.",
            self._bounds,
            *self.notes,
            *(f"Warning: {warning}" for warning in self.warnings),
        ]

    @property
    def notes(self) -> list[str]:
        plan, notes = self.plan, []
        if self.height_presumed:
            notes.append(
                f"This presumes a target {self.height_m:g} m tall. "
                f"Anything above {self.unseen_above_m:.1f} m will be missed, as {self._why_no_higher}."
            )
        range_m = plan.aim_m.distance(TAKEOFF_M)
        if plan.is_far:
            notes.append(
                f"The target is {range_m:.0f} m away, so the drone first finds a way there, as in a Go to."
                + (_FACING.format(math.degrees(REGION_ERROR_M / range_m)) if plan.gps is None else "")
            )
        if plan.is_ferried:
            notes.append(
                f"The target is {range_m:.0f} m away. The drone flies there {plan.ferry_way_m[0, 2]:g} m up, looks "
                "down for a clear place beside it, and comes down there. It returns the same way."
            )
        if plan.keep_out_m:
            notes.append(_GPS_MARGIN.format(plan.gps_margin_m) if plan.gps else _PLACING)
        if plan.drawn_fence_m and not plan.is_ferried and plan.drawn_fence_m.area > 1.001 * plan.fence_m.area:
            notes.append(
                "The fence is wider than this flight can use. "
                f"The drone stays within {DETOUR_ROOM_M:g} m of the fence that it would have without yours."
            )
        return notes

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if self.preview.cuts_m:
            effect = "goes round" if self.preview.goes_round else "turns back there, and may miss what faces that way"
            fitting_m = self.preview.fitting_standoff_m
            mend = f" A stand-off of {fitting_m:g} m would fit." if fitting_m else ""
            cut_m, share = np.vstack(self.preview.cuts_m), 1 - self.preview.ring_share
            warnings.append(f"{describe_cut(self.plan, self.plan.region_m, cut_m, share)} The drone {effect}.{mend}")
        if (missed_m := self.height_m - self.unseen_above_m) >= 0.05:
            warnings.append(
                f"The top {missed_m:.1f} m of the target, all above {self.unseen_above_m:.1f} m, will be missed, "
                f"as {self._why_no_higher}."
            )
        elif self.height_m > self.plan.top_m - UNDER_CEILING_M:
            warnings.append(f"The drone cannot look down on the roof and may miss it, as {self._why_no_higher}.")
        if self.rings_m[-1] > RELIABLE_HEIGHT_M and not self.plan.aircraft.gps:
            warnings.append(
                f"The top ring is at {self.rings_m[-1]:.1f} m, and a Tello may drift above {RELIABLE_HEIGHT_M:g} m."
            )
        return warnings

    @property
    def _bounds(self) -> str:
        plan = self.plan
        zones = f" No-fly zones within range: {len(plan.no_fly_m)}." if plan.no_fly_m else ""
        gap_m = plan.fence_m.exterior.distance(plan.region_m)
        if plan.drawn_fence_m:
            gap_m = plan.drawn_fence_m.exterior.distance(plan.region_m) if plan.is_ferried else gap_m
            return f"Your fence passes {gap_m:.1f} m from the region, and the ceiling is {plan.ceiling_m:g} m.{zones}"
        is_away = plan.is_far or plan.is_ferried
        way = f"{DEFAULT_DETOUR_M:g} m to each side of the way there" if is_away else "on round the take-off point"
        return f"The fence runs {gap_m:.1f} m outside the region, and {way}.{zones}"

    @property
    def _why_no_higher(self) -> str:
        if self.plan.top_m < self.plan.ceiling_m:
            return "no greater height was given"
        if self.plan.ceiling_m == RELIABLE_HEIGHT_M and not self.plan.aircraft.gps:
            return f"a Tello holds its place reliably only up to {RELIABLE_HEIGHT_M:g} m"
        return f"the ceiling is set to {self.plan.ceiling_m:g} m"


def estimate(plan: ScanPlan) -> Estimate:
    """Raises BadInput if there is no route, or if a full battery would be spent on getting there and back."""
    height_m = PRESUMED_HEIGHT_M if plan.height_m is None else plan.height_m
    rings_m = ring_heights_m(height_m, plan.standoff_m, plan.top_m, plan.aircraft)
    route = preview(plan, rings_m)
    scanning_s = _length_m(route.laps_m) / _SPEED_MPS * (1 + _EXTRA_VIEWS_SHARE)
    out_mps, home_mps = (_FAR_OUT_MPS, _FAR_HOME_MPS) if plan.is_far else (_SPEED_MPS, _SPEED_MPS)
    ways_s = _length_m(route.out_m[:, :2]) / out_mps + _length_m(route.home_m[:, :2]) / home_mps
    if plan.is_ferried:
        ways_s = 2 * sky_way_s(plan.ferry_way_m) + _LOOKING_DOWN_S
    each_flight_s = _OPENING_S + ways_s + _LANDING_S
    battery_s = (100 - plan.reserve_pct) / plan.aircraft.drain_pct_per_s
    if battery_s <= each_flight_s:
        raise BadInput(
            f"Getting to the target and back takes {each_flight_s:.0f} s, and a battery gives {battery_s:.0f} s above "
            f"its reserve of {plan.reserve_pct:g} %. Take off nearer to the target, or lower the reserve.",
            place_m=route.laps_m[0, :2],
        )
    batteries = math.ceil(scanning_s / (battery_s - each_flight_s))
    return Estimate(plan, route, (scanning_s + batteries * each_flight_s) / 60, batteries, tuple(rings_m), height_m)


def _length_m(path_m: Floats) -> float:
    return float(lengths_along_m(path_m)[-1])
