"""A scan's rings for a drone that cannot see what it flies near: further off and higher than meshpilot flies them."""

import math

import numpy as np
import shapely
from shapely import Polygon

from app.errors import BadInput
from app.formats.routes import Waypoint
from app.geometry.arrays import Floats
from app.geometry.flight_plan import TAKEOFF_M
from app.geometry.paths import lengths_along_m
from app.geometry.scan_plan import REGION_ERROR_M, ScanPlan
from app.geometry.survey_plan import GPS_MARGIN_M, HIGHEST_SURVEY_M, SurveyPlan
from app.geometry.ways import Ways
from app.planning.blind.outing import LOWEST_M, PHOTO_GAP_S, Outing, track_m
from app.planning.survey.airspace import Airspace
from app.planning.survey.checks import check_home

NEAREST_M = GPS_MARGIN_M + REGION_ERROR_M
LOWEST_ON_REQUEST_M = 3.0  # A barometer drifts by a metre or two.

_PRESUMED_HEIGHT_M = 8.0  # A house of two storeys.
_OVER_TARGET_M, _HIGH_ENOUGH_M = 5.0, 15.0  # Its neighbours may be as tall as the target, up to a point.
_UNDER_CEILING_M = 1.0
_DETOUR_ROOM_M = 15.0  # Round the ring and the way to it, if no fence is drawn.
_SIDES = 24
_PHOTOS_A_LAP = 36
_LOOK_DOWN = math.tan(math.radians(40))
_RISE = 0.75  # Between rings, of the stand-off.
_FRAMING = 0.7  # The stand-off that shows a wide target's foot, of its radius.
_LEAST_SHARE = 0.25  # Of the ring.
_LONGEST_DETOUR = 0.45  # Of the ring. A longer one is the way back round the target.


def scan_outing(plan: ScanPlan, lowest_m: float | None = None, ceiling_m: float | None = None) -> Outing:
    """From the top ring down. `lowest_m` is the user's word that the air is clear from there up."""
    target_m = plan.region_m.convex_hull
    if target_m.intersects(TAKEOFF_M):
        raise BadInput("The take-off point is inside the target. Take off outside it.", place_m=(0, 0))
    radius_m = float(shapely.minimum_bounding_radius(target_m))
    standoff_m = max(plan.standoff_m, NEAREST_M, _FRAMING * radius_m)
    tall_m = plan.height_m or _PRESUMED_HEIGHT_M
    heights_m = _heights_m(tall_m, standoff_m, lowest_m, _ceiling_m(plan) if ceiling_m is None else ceiling_m)

    ring_m = _ring_m(target_m, standoff_m)
    room_m = Polygon(ring_m).union(TAKEOFF_M).convex_hull.buffer(_DETOUR_ROOM_M, quad_segs=2)
    bounds = SurveyPlan(room_m, math.inf, drawn_fence_m=plan.drawn_fence_m, no_fly_m=plan.no_fly_m)
    check_home(bounds, (0.0, 0.0))
    keep_out_m = (Polygon(ring_m).buffer(-0.05, join_style="mitre"),)
    open_m = Airspace(bounds, (0.0, 0.0), keep_out_m).area_m
    flyable = shapely.contains_xy(open_m, *ring_m.T)
    if flyable.mean() < _LEAST_SHARE:
        raise _no_room(standoff_m, ring_m)
    ring_length_m = Polygon(ring_m).length
    lap_m = _lap_m(open_m, ring_m[flyable], _LONGEST_DETOUR * ring_length_m)

    spacing_m = ring_length_m / _PHOTOS_A_LAP
    speed_mps = min(spacing_m / PHOTO_GAP_S, bounds.speed_mps)
    middle = target_m.centroid
    work = []
    for height_m in heights_m:
        look_at_m = middle.x, middle.y, min(max(height_m - _LOOK_DOWN * (radius_m + standoff_m), 0), tall_m)
        work += [Waypoint((x_m, y_m, height_m), speed_mps, spacing_m, look_at_m) for x_m, y_m in lap_m.tolist()]
        lap_m = lap_m[::-1]  # An arc is flown to and fro. A whole lap is too, which unwinds a gimbal.
    notes = [f"The rings are {standoff_m:.0f} m from the target, {heights_m[-1]:.0f} to {heights_m[0]:.0f} m up."]
    notes += [f"The target is presumed to be {tall_m:g} m high."] * (plan.height_m is None)
    notes += [f"The fence and the no-fly zones bar {1 - flyable.mean():.0%} of each ring."] * (not flyable.all())
    outing = Outing(bounds, (0.0, 0.0), tuple(work), keep_out_m, tuple(notes))
    if track_m(outing.flights(None)[0]).intersects(target_m):  # The take-off point is hemmed in beside the target.
        raise _no_room(standoff_m, ring_m)
    return outing


def _ceiling_m(plan: ScanPlan) -> float:
    """The default one is where a Tello stops holding its position, and says nothing about the place."""
    return HIGHEST_SURVEY_M if plan.ceiling_m == ScanPlan.ceiling_m else plan.ceiling_m


def _heights_m(tall_m: float, standoff_m: float, lowest_m: float | None, ceiling_m: float) -> list[float]:
    safe_m = min(max(tall_m + _OVER_TARGET_M, LOWEST_M), _HIGH_ENOUGH_M)
    lowest_m = safe_m if lowest_m is None else lowest_m
    if not lowest_m >= LOWEST_ON_REQUEST_M:
        raise BadInput(f"A blind ring cannot be flown {lowest_m:g} m up. Give {LOWEST_ON_REQUEST_M:g} m or more.")
    highest_m = min(ceiling_m, HIGHEST_SURVEY_M) - _UNDER_CEILING_M
    if not lowest_m <= highest_m:
        raise BadInput(
            f"Another app flies blind, so its rings start {lowest_m:g} m up, and the ceiling is "
            f"{min(ceiling_m, HIGHEST_SURVEY_M):g} m. Raise the ceiling if nothing hangs overhead, "
            "or give `meshpilot routes` a --lowest that clears all that stands there."
        )
    top_m = min(max(tall_m + standoff_m, max(lowest_m, safe_m) + _OVER_TARGET_M), highest_m)
    rises = math.ceil((top_m - lowest_m - 1) / (_RISE * standoff_m))
    return np.linspace(top_m, lowest_m, rises + 1).tolist()


def _ring_m(target_m: shapely.Geometry, standoff_m: float) -> Floats:
    """Few corners, and no side nearer than the stand-off. A long side is cut, so that the heading keeps up."""
    normals = np.exp(1j * np.linspace(0, math.tau, _SIDES, endpoint=False))
    reaches_m = ((shapely.get_coordinates(target_m) @ [1, 1j])[:, None] / normals).real.max(axis=0) + standoff_m
    step_rad = math.tau / _SIDES
    corners = normals * (
        reaches_m + 1j * (np.roll(reaches_m, -1) - reaches_m * math.cos(step_rad)) / math.sin(step_rad)
    )
    ring_m = shapely.LinearRing(np.column_stack([corners.real, corners.imag]))
    return shapely.get_coordinates(ring_m.segmentize(1.75 * ring_m.length / _SIDES))[:-1]


def _lap_m(open_m: Polygon, corners_m: Floats, longest_detour_m: float) -> Floats:
    """Closed, from the corner nearest to take-off; or, if a cut has no fair detour, from side to side of it."""
    ways, count = Ways(open_m, corners_m), len(corners_m)
    links_m = [ways.between_m(index, (index + 1) % count) for index in range(count)]
    lengths_m = [lengths_along_m(link_m)[-1] for link_m in links_m]
    worst = int(np.argmax(lengths_m))
    is_cut = lengths_m[worst] > min(longest_detour_m, 0.9 * (sum(lengths_m) - lengths_m[worst]))
    first = (worst + 1) % count if is_cut else int(np.linalg.norm(corners_m, axis=1).argmin())
    return np.vstack([corners_m[first], *(links_m[(first + each) % count][1:] for each in range(count - is_cut))])


def _no_room(standoff_m: float, ring_m: Floats) -> BadInput:
    return BadInput(
        f"Another app flies blind, so it keeps {standoff_m:.0f} m from the target and {GPS_MARGIN_M:g} m from the "
        "fence and the no-fly zones, which leaves no room for a ring. Move them back, if that is safe.",
        place_m=ring_m[np.linalg.norm(ring_m, axis=1).argmin()],
    )
