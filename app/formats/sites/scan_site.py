"""The site of a scan, from a drawing on a map or from a circle, checked and in the mission frame."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from shapely import Point, Polygon

from app.errors import BadInput
from app.formats.sites.bounds import (
    Bounds,
    bounds_from,
    bounds_of,
    check_axes,
    check_corners,
    check_valid,
    middle,
    only_area,
)
from app.formats.sites.drawing import Drawing
from app.formats.sites.plan_file import Circle, PlanSettings, settings_from
from app.formats.sites.role_names import Role
from app.formats.sites.roles import Area, region_from
from app.geometry.aircraft import PALM_SIZED, Aircraft
from app.geometry.geodesy import Origin, Takeoff
from app.geometry.scan_plan import ScanPlan

MAX_RANGE_M = PALM_SIZED.range_m
MAX_TARGET_CORNERS = 2000
_MIN_WIDTH_M = 0.2


@dataclass(frozen=True)
class Site(Bounds):
    """A flight's bounds, and the target inside them."""

    region_m: Polygon = field(kw_only=True)

    def plan(self, standoff_m: float, height_m: float | None, ceiling_m: float, reserve_pct: float) -> ScanPlan:
        placed = self.fence_m, self.no_fly_m, self.aircraft, self.gps
        return ScanPlan(self.region_m, standoff_m, height_m, ceiling_m, reserve_pct, *placed)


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


def site_with_settings(drawing: Drawing, aircraft: Aircraft = PALM_SIZED, located: Origin | None = None) -> Site:
    settings = settings_from(drawing.stored) or PlanSettings()
    if settings.target and drawing.shapes:
        raise BadInput("It has both shapes and a `target` circle. Keep only one of the two.")
    site = circle_site(settings.target, aircraft) if settings.target else site_from(drawing, aircraft, located)
    return replace(site, settings=settings)


def bounds_with_settings(drawing: Drawing, aircraft: Aircraft = PALM_SIZED, located: Origin | None = None) -> Bounds:
    if not drawing.shapes and drawing.warnings:
        raise BadInput(f"Nothing in it can be read. {drawing.warnings[0]}")
    settings = settings_from(drawing.stored) or PlanSettings()
    bounds = replace(bounds_from(drawing, aircraft, located), settings=settings)
    if bounds.fence_m is None and not bounds.no_fly_m:
        return replace(bounds, notes=(*bounds.notes, "The region has no fence, and no no-fly zone within range."))
    return bounds


def circle_region(text: str, aircraft: Aircraft = PALM_SIZED) -> Polygon:
    try:
        x_m, y_m, radius_m = map(float, text.split(","))
        circle = Circle(ahead_m=x_m, left_m=y_m, radius_m=radius_m)
    except ValueError:
        raise BadInput(f"The target {text!r} is not X,Y,RADIUS in metres. Write it like 6,0,2.5.") from None
    return circle_site(circle, aircraft).region_m


def circle_site(circle: Circle, aircraft: Aircraft = PALM_SIZED) -> Site:
    if circle.radius_m < _MIN_WIDTH_M:
        raise BadInput(f"A radius of {circle.radius_m:g} m is too small. Give {_MIN_WIDTH_M} m or more.")
    _check_range(math.hypot(circle.ahead_m, circle.left_m) + circle.radius_m, None, aircraft)
    return Site(region_m=Point(circle.ahead_m, circle.left_m).buffer(circle.radius_m), aircraft=aircraft)


def site_from(drawing: Drawing, aircraft: Aircraft = PALM_SIZED, located: Origin | None = None) -> Site:
    """`located` is where the drone says that it stands. Without it, it is taken to stand as drawn."""
    region = region_from(drawing, needs_takeoff=located is None)
    if not region.areas:
        raise BadInput("There is no polygon. Draw one round the target; a line or a point is not enough.")
    bounds, target = bounds_of(region, (), aircraft, located), only_area(region, Role.TARGET)
    if target is None:
        raise BadInput("There is no target. Draw a polygon round it, with the role target.")
    return Site(**vars(bounds), region_m=_target_m(target, bounds.takeoff, aircraft))


def _target_m(target: Area, takeoff: Takeoff, aircraft: Aircraft) -> Polygon:
    if (corners := sum(map(len, target.rings))) > MAX_TARGET_CORNERS:
        raise BadInput(f"The target has {corners} corners. Simplify it to {MAX_TARGET_CORNERS} or fewer.")
    check_corners(target)
    outline_m, *holes_m = map(takeoff.to_mission, target.rings)
    ranges_m = np.linalg.norm(outline_m, axis=1)
    if ranges_m.min() > aircraft.range_m:
        check_axes(target, takeoff)
        if aircraft.gps:
            raise BadInput(
                f"The region is {ranges_m.min():,.0f} m from the drone, which stands at longitude "
                f"{takeoff.longitude_deg:.6f}, latitude {takeoff.latitude_deg:.6f}. "
                f"Put the drone within {aircraft.range_m:.0f} m of the region's far side.",
                place=middle(target),
            )
    _check_range(ranges_m.max(), target.rings[0][ranges_m.argmax()].tolist(), aircraft)
    region_m = Polygon(outline_m, holes_m)
    if region_m.convex_hull.buffer(-_MIN_WIDTH_M / 2).is_empty:
        mend = "Draw it round the whole target."
        raise BadInput(f"The region is narrower than {_MIN_WIDTH_M} m. {mend}", place=middle(target))
    with faults_on_map(takeoff):
        check_valid(region_m, target, "place_m")
    return region_m


def _check_range(range_m: float, place: list[float] | None, aircraft: Aircraft) -> None:
    if range_m > aircraft.range_m:
        raise BadInput(
            f"The region reaches {min(range_m, 1e9):,.0f} m from take-off, and the limit is {aircraft.range_m:.0f} m. "
            "Draw it closely round one target, and take off near it.",
            place=place,
        )
