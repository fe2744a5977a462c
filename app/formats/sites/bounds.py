"""The take-off point, the fence and the no-fly zones of a drawing on a map, checked and in the mission frame."""

import math
import re
from dataclasses import dataclass, field

import numpy as np
import shapely
from shapely import Polygon

from app.errors import BadInput
from app.formats.sites.drawing import Drawing
from app.formats.sites.plan_file import PlanSettings
from app.formats.sites.role_names import Role
from app.formats.sites.roles import Area, Region, region_from
from app.geometry.aircraft import PALM_SIZED, Aircraft
from app.geometry.arrays import Floats
from app.geometry.flight_plan import nearest_part, polygons_of
from app.geometry.geodesy import NOWHERE, Origin, Takeoff
from app.geometry.goto_plan import GotoPlan
from app.messages import Vector3

USUAL_GPS_ERROR_M = 1.5
_WINDOW_DEG = 0.0012  # Of latitude, to each side of take-off, for each 100 m of range: 133 m, which no fence passes.
_MOVED_M = 10.0
_TARGET_LEFT_OUT = "The target plays no part in a Go to. To keep the drone away from it, make it a no-fly zone."


@dataclass(frozen=True)
class Bounds:
    takeoff: Takeoff = NOWHERE
    fence_m: Polygon | None = None
    no_fly_m: tuple[Polygon, ...] = ()  # As far as they lie within the drone's range.
    settings: PlanSettings = field(default_factory=PlanSettings)  # Those that its file holds.
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    aircraft: Aircraft = PALM_SIZED
    gps: Origin | None = None  # The take-off point, if GPS places all this.

    def goto_plan(self, goal_m: Vector3, detour_m: float, ceiling_m: float, reserve_pct: float) -> GotoPlan:
        return GotoPlan(goal_m, detour_m, ceiling_m, reserve_pct, self.fence_m, self.no_fly_m, self.aircraft, self.gps)


def bounds_from(drawing: Drawing, aircraft: Aircraft = PALM_SIZED, located: Origin | None = None) -> Bounds:
    """For a flight with no target. A lone polygon is not presumed to be one, since it may be meant as the fence."""
    if not drawing.shapes:
        return Bounds(aircraft=aircraft)
    region = region_from(drawing, presume_target=False)
    notes = (_TARGET_LEFT_OUT,) * any(area.role is Role.TARGET for area in region.areas)
    return bounds_of(region, notes, aircraft, located)


def bounds_of(
    region: Region, notes: tuple[str, ...] = (), aircraft: Aircraft = PALM_SIZED, located: Origin | None = None
) -> Bounds:
    """`located` is where the drone says that it stands. Without it, it is taken to stand as drawn."""
    takeoff, gps = _takeoff(region, aircraft) if located is None else _without_height(located), located
    if located is None and aircraft.gps and takeoff.on_earth:
        gps = Origin.at(takeoff, error_m=USUAL_GPS_ERROR_M)
    if region.takeoff and (off_m := math.hypot(*takeoff.to_mission(region.takeoff.lon_lat_deg[None])[0])) > _MOVED_M:
        notes += (f"The drone stands {off_m:,.0f} m from the drawn take-off point, and takes off where it stands.",)
    check_roles(region)
    fence = only_area(region, Role.FENCE)
    zones_m = [nearby_m(area, takeoff, aircraft.range_m) for area in region.areas if area.role is Role.NO_FLY]
    far = sum(zone_m.is_empty for zone_m in zones_m)
    return Bounds(
        takeoff,
        None if fence is None else nearest_part(nearby_m(fence, takeoff, aircraft.range_m)),
        tuple(part for zone_m in zones_m if not zone_m.is_empty for part in polygons_of(zone_m)),
        warnings=tuple(region.warnings),
        notes=(*notes, f"No-fly zones beyond the drone's range: {far} of {len(zones_m)}.") if far else notes,
        aircraft=aircraft,
        gps=gps,
    )


def rings_of(area_m: Polygon) -> list[list[tuple[float, float]]]:
    """The outline, then the holes."""
    return [[(x_m, y_m) for x_m, y_m in ring.coords] for ring in shapely.get_rings(area_m)]


def _without_height(place: Origin) -> Takeoff:
    return Takeoff(place.longitude_deg, place.latitude_deg, place.heading_deg)


def _takeoff(region: Region, aircraft: Aircraft) -> Takeoff:
    if region.takeoff is None:
        raise BadInput("There is no take-off point. Add a point with a `heading` in degrees clockwise from north.")
    longitude_deg, latitude_deg = region.takeoff.lon_lat_deg.tolist()
    if region.takeoff.heading_deg is None and not aircraft.gps:
        raise BadInput(
            "The take-off point has no `heading`. Give it that property, in degrees clockwise from north, "
            "or write 'heading 90' in its description.",
            place=[longitude_deg, latitude_deg],
        )
    return Takeoff((longitude_deg + 180) % 360 - 180, latitude_deg, region.takeoff.heading_deg or 0.0)


def check_roles(region: Region) -> None:
    if unnamed := [area for area in region.areas if area.role is None]:
        others = f", nor have {len(unnamed) - 1} more" if len(unnamed) > 1 else ""
        mend = "Give each polygon the role target, fence or no-fly, or delete it."
        raise BadInput(f"{_called(unnamed[0])} has no role{others}. {mend}", place=middle(unnamed[0]))


def only_area(region: Region, role: Role) -> Area | None:
    areas = [area for area in region.areas if area.role is role]
    if len(areas) > 1:
        raise BadInput(f"There are {len(areas)} {role}s, and a flight has one. Keep only that.", place=middle(areas[1]))
    return next(iter(areas), None)


def nearby_m(area: Area, takeoff: Takeoff, range_m: float) -> shapely.Geometry:
    """Cut in degrees, where its edges are straight, so that an area of any size keeps its true line."""
    centre_deg = np.array([takeoff.longitude_deg, takeoff.latitude_deg])
    half_deg = _WINDOW_DEG * range_m / 100 / np.array([max(math.cos(math.radians(takeoff.latitude_deg)), 1e-4), 1])
    rings = [_beside(ring, takeoff.longitude_deg) for ring in area.rings]
    if (rings[0].min(axis=0) > centre_deg + half_deg).any() or (rings[0].max(axis=0) < centre_deg - half_deg).any():
        check_axes(area, takeoff)
        return Polygon()
    check_corners(area)
    on_earth = Polygon(rings[0], rings[1:])
    check_valid(on_earth, area, "place")
    window = shapely.box(*(centre_deg - half_deg), *np.minimum(centre_deg + half_deg, (np.inf, 90)))
    return shapely.make_valid(shapely.transform(on_earth.intersection(window), takeoff.to_mission))


def _beside(ring: Floats, longitude_deg: float) -> Floats:
    """In one piece if it is small and lies across the 180th meridian, and within half a turn of this longitude."""
    longitudes_deg = ring[:, 0]
    if np.ptp(longitudes_deg) > 180 and 0 < np.ptp(joined_deg := np.unwrap(longitudes_deg, period=360)) < 10:
        longitudes_deg = joined_deg
    turns = round(((longitudes_deg.min() + longitudes_deg.max()) / 2 - longitude_deg) / 360)
    return np.column_stack([longitudes_deg - 360 * turns, ring[:, 1]])


def check_corners(area: Area) -> None:
    if any(len(np.unique(ring @ [1, 1j])) < 3 for ring in area.rings):
        raise BadInput(f"{_called(area)} has fewer than three corners. Draw it again.", place=middle(area))


def check_axes(area: Area, takeoff: Takeoff) -> None:
    """Of an area that lies far away."""
    latitude_deg, longitude_deg = area.rings[0][0]
    swapped_deg = math.hypot(longitude_deg - takeoff.longitude_deg, latitude_deg - takeoff.latitude_deg)
    if swapped_deg < _WINDOW_DEG and abs(longitude_deg - latitude_deg) > 100 * _WINDOW_DEG:
        raise BadInput(f"{_called(area)} or the take-off point has its axes swapped. Write longitude first in both.")


def check_valid(polygon: Polygon, area: Area, place_key: str) -> None:
    if fault := re.fullmatch(r"(.+)\[(\S+) (\S+)\]", shapely.is_valid_reason(polygon)):
        what = "crosses itself" if "intersection" in fault[1] else f"is not valid ({fault[1].lower()})"
        place = {place_key: [float(fault[2]), float(fault[3])]}
        raise BadInput(f"{_called(area)} {what}. Put its corners in order round it.", **place)


def _called(area: Area) -> str:
    kind = {Role.TARGET: "The target's outline", Role.FENCE: "The fence", Role.NO_FLY: "A no-fly zone"}
    called = kind[area.role] if area.role else "A polygon"
    return f"{called} ({area.name})" if area.name and area.role in (None, Role.NO_FLY) else called


def middle(area: Area) -> list[float]:
    outline = _beside(area.rings[0], area.rings[0][0, 0])
    return ((outline.min(axis=0) + outline.max(axis=0)) / 2).tolist()
