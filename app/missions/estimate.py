"""What to expect of a scan before take-off, presuming that the target fills its region."""

import math
from dataclasses import dataclass

from shapely import Point

from app.errors import BadInput
from app.flight.safety import Limits
from app.geometry.scan_plan import ScanPlan
from app.planning.rings import UNDER_CEILING_M, detail_at_mm, highest_seen_m, ring_heights_m

RELIABLE_HEIGHT_M = 6.0  # Higher up, a Tello's downward camera may lose its hold on the ground.
PRESUMED_HEIGHT_M = 2.5

_SPEED_MPS = 0.55
_OPENING_S = 25.0  # Take-off, the first climb and the first look round.
_LANDING_S = 20.0
_EXTRA_VIEWS_SHARE = 1 / 3  # Of the time on the rings, for roofs, recesses and holes.


@dataclass(frozen=True)
class Estimate:
    minutes: float  # In the air, over all batteries.
    batteries: int
    rings_m: tuple[float, ...]  # Their heights above take-off.
    standoff_m: float
    detail_mm: float  # What one pixel covers at the stand-off.
    height_m: float  # The target's, as given or presumed.
    height_presumed: bool
    unseen_above_m: float  # The highest that the camera sees from under the ceiling, however tall the target is.
    ceiling_m: float
    fence_gap_m: float  # From the region to the fence, where they are nearest.

    def lines(self) -> list[str]:
        batteries = "one full battery" if self.batteries == 1 else f"{self.batteries} full batteries"
        rings = "One ring" if len(self.rings_m) == 1 else f"{len(self.rings_m)} rings"
        heights = ", ".join(f"{ring_m:.1f}" for ring_m in self.rings_m)
        return [
            f"Expect about {self.minutes:.1f} minutes in the air, on {batteries}.",
            f"{rings} at {heights} m above take-off, {self.standoff_m:.1f} m from the target: "
            f"{self.detail_mm:.1f} mm a pixel.",
            f"The fence runs {self.fence_gap_m:.1f} m outside the region, and on round the take-off point.",
            *self.notes,
            *(f"Warning: {warning}" for warning in self.warnings),
        ]

    @property
    def notes(self) -> list[str]:
        if not self.height_presumed:
            return []
        return [
            f"This presumes a target {self.height_m:g} m tall. "
            f"Anything above {self.unseen_above_m:.1f} m will be missed, as {self._why_no_higher}."
        ]

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if (missed_m := self.height_m - self.unseen_above_m) >= 0.05:
            warnings.append(
                f"The top {missed_m:.1f} m of the target, all above {self.unseen_above_m:.1f} m, will be missed, "
                f"as {self._why_no_higher}."
            )
        elif self.height_m > self.ceiling_m - UNDER_CEILING_M:
            warnings.append(f"The drone cannot look down on the roof and may miss it, as {self._why_no_higher}.")
        if self.rings_m[-1] > RELIABLE_HEIGHT_M:
            warnings.append(
                f"The top ring is at {self.rings_m[-1]:.1f} m, and a Tello may drift above {RELIABLE_HEIGHT_M:g} m."
            )
        return warnings

    @property
    def _why_no_higher(self) -> str:
        if self.ceiling_m == RELIABLE_HEIGHT_M:
            return f"a Tello holds its place reliably only up to {RELIABLE_HEIGHT_M:g} m"
        return f"the ceiling is set to {self.ceiling_m:g} m"


def estimate(plan: ScanPlan) -> Estimate:
    """Raises BadInput if a full battery would be spent on getting there and back."""
    height_m = PRESUMED_HEIGHT_M if plan.height_m is None else plan.height_m
    rings_m = ring_heights_m(height_m, plan.standoff_m, plan.ceiling_m)
    ring = plan.region_m.convex_hull.buffer(plan.standoff_m).exterior
    rings_s = (len(rings_m) * ring.length + rings_m[-1] - rings_m[0]) / _SPEED_MPS
    scanning_s = rings_s * (1 + _EXTRA_VIEWS_SHARE)
    each_flight_s = _OPENING_S + 2 * ring.distance(Point(0, 0)) / _SPEED_MPS + _LANDING_S
    battery_s = (100 - plan.reserve_pct) / Limits.drain_pct_per_s
    if battery_s <= each_flight_s:
        raise BadInput(
            f"Getting to the target and back takes {each_flight_s:.0f} s, and a battery gives {battery_s:.0f} s above "
            f"its reserve of {plan.reserve_pct:g} %. Take off nearer to the target, or lower the reserve."
        )
    batteries = math.ceil(scanning_s / (battery_s - each_flight_s))
    return Estimate(
        minutes=(scanning_s + batteries * each_flight_s) / 60,
        batteries=batteries,
        rings_m=tuple(rings_m),
        standoff_m=plan.standoff_m,
        detail_mm=detail_at_mm(plan.standoff_m),
        height_m=height_m,
        height_presumed=plan.height_m is None,
        unseen_above_m=highest_seen_m(plan.standoff_m, plan.ceiling_m),
        ceiling_m=plan.ceiling_m,
        fence_gap_m=plan.fence_m.exterior.distance(plan.region_m),
    )
