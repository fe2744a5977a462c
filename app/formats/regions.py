"""The site of a scan, from a drawing on a map or from a circle, checked and in the mission frame."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import shapely
from shapely import Point, Polygon

from app.errors import BadInput
from app.formats.drawing import Drawing
from app.formats.drawings import read_drawing
from app.formats.plan_file import Circle, PlanSettings, settings_from
from app.formats.role_names import Role
from app.formats.roles import Area, Region, region_from
from app.geometry.arrays import Floats
from app.geometry.flight_plan import nearest_part, polygons_of
from app.geometry.geodesy import NOWHERE, Takeoff
from app.geometry.scan_plan import ScanPlan

MAX_RANGE_M = 100.0  # From take-off to the region's far side: all that a Tello's Wi-Fi can reach.
MAX_TARGET_CORNERS = 2000
_MIN_WIDTH_M = 0.2
_WINDOW_DEG = 0.0012  # Of latitude, to each side of take-off: 133 m, which no fence passes.


@dataclass(frozen=True)
class Site:
    takeoff: Takeoff
    region_m: Polygon
    fence_m: Polygon | None = None
    no_fly_m: tuple[Polygon, ...] = ()  # As far as they lie within the drone's range.
    settings: PlanSettings = field(default_factory=PlanSettings)  # Those that its file holds.
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def plan(self, standoff_m: float, height_m: float | None, ceiling_m: float, reserve_pct: float) -> ScanPlan:
        return ScanPlan(self.region_m, standoff_m, height_m, ceiling_m, reserve_pct, self.fence_m, self.no_fly_m)


@contextmanager
def faults_on_map(takeoff: Takeoff) -> Iterator[None]:
    """Turns an error's `place_m` into its `place`, as longitude and latitude."""
    try:
        yield
    except BadInput as error:
        if (place_m := error.detail.pop("place_m", None)) is not None:
            error.detail["place"] = takeoff.to_earth(np.array([place_m], float))[0].tolist()
        raise


@contextmanager
def faults_in_file(path: Path) -> Iterator[None]:
    """With no map to show it on, the message names the file and the place."""
    try:
        yield
    except BadInput as error:
        place = error.detail.get("place")
        look = f" Look at longitude {place[0]:.6f}, latitude {place[1]:.6f}." if place else ""
        raise BadInput(f"Region {path}: {error}{look}", **error.detail) from error


def read_site(path: Path) -> Site:
    with faults_in_file(path):
        drawing = read_drawing(path)
        settings = settings_from(drawing.stored) or PlanSettings()
        if settings.target and drawing.shapes:
            raise BadInput("It has both shapes and a `target` circle. Keep only one of the two.")
        return replace(circle_site(settings.target) if settings.target else site_from(drawing), settings=settings)


def circle_region(text: str) -> Polygon:
    try:
        x_m, y_m, radius_m = map(float, text.split(","))
        circle = Circle(ahead_m=x_m, left_m=y_m, radius_m=radius_m)
    except ValueError:
        raise BadInput(f"The target {text!r} is not X,Y,RADIUS in metres. Write it like 6,0,2.5.") from None
    return circle_site(circle).region_m


def circle_site(circle: Circle) -> Site:
    if circle.radius_m < _MIN_WIDTH_M:
        raise BadInput(f"A radius of {circle.radius_m:g} m is too small. Give {_MIN_WIDTH_M} m or more.")
    _check_range(math.hypot(circle.ahead_m, circle.left_m) + circle.radius_m, None)
    return Site(NOWHERE, Point(circle.ahead_m, circle.left_m).buffer(circle.radius_m))


def site_from(drawing: Drawing) -> Site:
    region = region_from(drawing)
    if not region.areas:
        raise BadInput("There is no polygon. Draw one round the target; a line or a point is not enough.")
    takeoff = _takeoff(region)
    if unnamed := [area for area in region.areas if area.role is None]:
        others = f", nor have {len(unnamed) - 1} more" if len(unnamed) > 1 else ""
        mend = "Give each polygon the role target, fence or no-fly, or delete it."
        raise BadInput(f"{_called(unnamed[0])} has no role{others}. {mend}", place=_middle(unnamed[0]))
    target, fence = _only(region, Role.TARGET), _only(region, Role.FENCE)
    if target is None:
        raise BadInput("There is no target. Draw a polygon round it, with the role target.")
    zones_m = [_nearby_m(area, takeoff) for area in region.areas if area.role is Role.NO_FLY]
    far = sum(zone_m.is_empty for zone_m in zones_m)
    return Site(
        takeoff,
        _target_m(target, takeoff),
        None if fence is None else nearest_part(_nearby_m(fence, takeoff)),
        tuple(part for zone_m in zones_m if not zone_m.is_empty for part in polygons_of(zone_m)),
        warnings=tuple(region.warnings),
        notes=(f"No-fly zones beyond the drone's range: {far} of {len(zones_m)}.",) if far else (),
    )


def _takeoff(region: Region) -> Takeoff:
    if region.takeoff is None:
        raise BadInput("There is no take-off point. Add a point with a `heading` in degrees clockwise from north.")
    longitude_deg, latitude_deg = region.takeoff.lon_lat_deg.tolist()
    if region.takeoff.heading_deg is None:
        raise BadInput(
            "The take-off point has no `heading`. Give it that property, in degrees clockwise from north, "
            "or write 'heading 90' in its description.",
            place=[longitude_deg, latitude_deg],
        )
    return Takeoff((longitude_deg + 180) % 360 - 180, latitude_deg, region.takeoff.heading_deg)


def _only(region: Region, role: Role) -> Area | None:
    areas = [area for area in region.areas if area.role is role]
    if len(areas) > 1:
        raise BadInput(f"There are {len(areas)} {role}s, and a scan has one. Keep only that.", place=_middle(areas[1]))
    return next(iter(areas), None)


def _target_m(target: Area, takeoff: Takeoff) -> Polygon:
    if (corners := sum(map(len, target.rings))) > MAX_TARGET_CORNERS:
        raise BadInput(f"The target has {corners} corners. Simplify it to {MAX_TARGET_CORNERS} or fewer.")
    _check_corners(target)
    outline_m, *holes_m = map(takeoff.to_mission, target.rings)
    ranges_m = np.linalg.norm(outline_m, axis=1)
    if ranges_m.min() > MAX_RANGE_M:
        _check_axes(target, takeoff)
    _check_range(ranges_m.max(), target.rings[0][ranges_m.argmax()].tolist())
    region_m = Polygon(outline_m, holes_m)
    if region_m.convex_hull.buffer(-_MIN_WIDTH_M / 2).is_empty:
        mend = "Draw it round the whole target."
        raise BadInput(f"The region is narrower than {_MIN_WIDTH_M} m. {mend}", place=_middle(target))
    with faults_on_map(takeoff):
        _check_valid(region_m, target, "place_m")
    return region_m


def _nearby_m(area: Area, takeoff: Takeoff) -> shapely.Geometry:
    """Cut in degrees, where its edges are straight, so that an area of any size keeps its true line."""
    centre_deg = np.array([takeoff.longitude_deg, takeoff.latitude_deg])
    half_deg = _WINDOW_DEG / np.array([max(math.cos(math.radians(takeoff.latitude_deg)), 1e-4), 1])
    rings = [_beside(ring, takeoff.longitude_deg) for ring in area.rings]
    if (rings[0].min(axis=0) > centre_deg + half_deg).any() or (rings[0].max(axis=0) < centre_deg - half_deg).any():
        _check_axes(area, takeoff)
        return Polygon()
    _check_corners(area)
    on_earth = Polygon(rings[0], rings[1:])
    _check_valid(on_earth, area, "place")
    window = shapely.box(*(centre_deg - half_deg), *np.minimum(centre_deg + half_deg, (np.inf, 90)))
    return shapely.make_valid(shapely.transform(on_earth.intersection(window), takeoff.to_mission))


def _beside(ring: Floats, longitude_deg: float) -> Floats:
    """In one piece if it is small and lies across the 180th meridian, and within half a turn of this longitude."""
    longitudes_deg = ring[:, 0]
    if np.ptp(longitudes_deg) > 180 and 0 < np.ptp(joined_deg := np.unwrap(longitudes_deg, period=360)) < 10:
        longitudes_deg = joined_deg
    turns = round(((longitudes_deg.min() + longitudes_deg.max()) / 2 - longitude_deg) / 360)
    return np.column_stack([longitudes_deg - 360 * turns, ring[:, 1]])


def _check_corners(area: Area) -> None:
    if any(len(np.unique(ring @ [1, 1j])) < 3 for ring in area.rings):
        raise BadInput(f"{_called(area)} has fewer than three corners. Draw it again.", place=_middle(area))


def _check_axes(area: Area, takeoff: Takeoff) -> None:
    """Of an area that lies far away."""
    latitude_deg, longitude_deg = area.rings[0][0]
    swapped_deg = math.hypot(longitude_deg - takeoff.longitude_deg, latitude_deg - takeoff.latitude_deg)
    if swapped_deg < _WINDOW_DEG and abs(longitude_deg - latitude_deg) > 100 * _WINDOW_DEG:
        raise BadInput(f"{_called(area)} or the take-off point has its axes swapped. Write longitude first in both.")


def _check_range(range_m: float, place: list[float] | None) -> None:
    if range_m > MAX_RANGE_M:
        raise BadInput(
            f"The region reaches {min(range_m, 1e9):,.0f} m from take-off, and the limit is {MAX_RANGE_M:.0f} m. "
            "Draw it closely round one target, and take off near it.",
            place=place,
        )


def _check_valid(polygon: Polygon, area: Area, place_key: str) -> None:
    if fault := re.fullmatch(r"(.+)\[(\S+) (\S+)\]", shapely.is_valid_reason(polygon)):
        what = "crosses itself" if "intersection" in fault[1] else f"is not valid ({fault[1].lower()})"
        place = {place_key: [float(fault[2]), float(fault[3])]}
        raise BadInput(f"{_called(area)} {what}. Put its corners in order round it.", **place)


def _called(area: Area) -> str:
    kind = {Role.TARGET: "The target's outline", Role.FENCE: "The fence", Role.NO_FLY: "A no-fly zone"}
    called = kind[area.role] if area.role else "A polygon"
    return f"{called} ({area.name})" if area.name and area.role in (None, Role.NO_FLY) else called


def _middle(area: Area) -> list[float]:
    outline = _beside(area.rings[0], area.rings[0][0, 0])
    return ((outline.min(axis=0) + outline.max(axis=0)) / 2).tolist()
