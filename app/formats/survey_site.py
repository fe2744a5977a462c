"""The site of a survey, from a drawing on a map or from a GeoTIFF's footprint, checked and in metres."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import shapely
from shapely import Polygon

from app.errors import BadInput
from app.formats.bounds import check_corners, check_roles, middle, nearby_m, only_area
from app.formats.drawing import Drawing
from app.formats.plan_file import PlanSettings, settings_from
from app.formats.role_names import Role
from app.formats.roles import Area, Marker, Region, region_from
from app.geometry.flight_plan import polygons_of
from app.geometry.geodesy import Takeoff

FURTHEST_PAD_M = 2000.0  # From the area.
LONGEST_M = 10_000.0  # Across it.
_SLIVER = 0.01  # Of an area that has been cut.
_HOLES = "Holes in the area became no-fly zones."


@dataclass(frozen=True)
class SurveySite:
    frame: Takeoff  # As it is read: east and north of the area's middle.
    area_m: Polygon
    fence_m: Polygon | None = None
    no_fly_m: tuple[Polygon, ...] = ()  # As far as they lie within reach.
    takeoffs: tuple[Marker, ...] = ()
    settings: PlanSettings = field(default_factory=PlanSettings)  # Those that its file holds.
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def seen_from(self, frame: Takeoff) -> SurveySite:
        def moved(shape_m: Polygon) -> Polygon:
            return shapely.transform(shape_m, lambda points_m: frame.to_mission(self.frame.to_earth(points_m)))

        fence_m, zones_m = self.fence_m and moved(self.fence_m), tuple(map(moved, self.no_fly_m))
        return replace(self, frame=frame, area_m=moved(self.area_m), fence_m=fence_m, no_fly_m=zones_m)


def survey_site(area: Drawing | Polygon, limits: Drawing | None = None) -> SurveySite:
    """`area` is a region, or the footprint of a picture in degrees. A target in `limits` picks a part of it."""
    drawn = _area_region(area) if isinstance(area, Drawing) else _footprint_region(area)
    further = Region() if limits is None else _limits_region(limits)
    region = Region(drawn.areas + further.areas)
    check_roles(region)
    target, part = only_area(drawn, Role.TARGET), only_area(further, Role.TARGET)
    assert target is not None
    frame, reach_m = _frame_round(part or target)
    area_m = nearby_m(target, frame, reach_m)
    holes_m = [Polygon(ring) for each_m in polygons_of(area_m) for ring in each_m.interiors]
    if part is not None:
        area_m = area_m.intersection(part_m := nearby_m(part, frame, reach_m))
        holes_m += [Polygon(ring) for each_m in polygons_of(part_m) for ring in each_m.interiors]
    if area_m.area < 1:
        raise BadInput("The region's target lies outside the area. Draw it inside, or delete it.", place=middle(target))
    fence = only_area(region, Role.FENCE)
    fence_m = None if fence is None else _fence_m(nearby_m(fence, frame, reach_m), area_m, fence)
    zones_m = [nearby_m(each, frame, reach_m) for each in region.areas if each.role is Role.NO_FLY]
    far = sum(zone_m.is_empty for zone_m in zones_m)
    notes = [_HOLES] * bool(holes_m) + [f"No-fly zones far from the area: {far} of {len(zones_m)}."] * bool(far)
    pieces_m = sorted(polygons_of(area_m), key=lambda piece_m: -piece_m.area)
    if pieces_m[0].area < (1 - _SLIVER) * area_m.area:
        notes.append(f"The target cuts the area into {len(pieces_m)} pieces. Only the largest is surveyed.")
    stored = [settings_from(each.stored) for each in (limits, area) if isinstance(each, Drawing)]
    return SurveySite(
        frame,
        pieces_m[0],
        fence_m,
        (*(each_m for zone_m in zones_m for each_m in polygons_of(zone_m)), *holes_m),
        tuple(further.takeoffs or drawn.takeoffs),
        next(filter(None, stored), PlanSettings()),
        tuple(notes),
        (*drawn.warnings, *further.warnings),
    )


def _area_region(drawing: Drawing) -> Region:
    """With no target, the area is the one polygon that has no role, or else the fence."""
    region = region_from(drawing, presume_target=False, several_takeoffs=True)
    roles, plain = [area.role for area in region.areas], [area for area in region.areas if area.is_plain]
    if Role.TARGET in roles:
        return region
    if len(plain) == 1:
        region.areas = [replace(area, role=Role.TARGET) if area is plain[0] else area for area in region.areas]
    elif len(plain) > 1:
        raise BadInput(
            f"There are {len(plain)} polygons with no role, and a survey has one area. Give it the role target and "
            "the others fence or no-fly, or survey one at a time.",
            place=middle(plain[1]),
        )
    elif fence := only_area(region, Role.FENCE):
        region.areas.append(replace(fence, role=Role.TARGET))
    elif Role.NO_FLY in roles and None not in roles:
        raise BadInput("It holds only no-fly zones. Give it as --region, beside a file with the area.")
    else:
        check_roles(region)
        raise BadInput(" ".join(["There is no polygon. Draw one round the area.", *region.warnings[:1]]))
    return region


def _limits_region(drawing: Drawing) -> Region:
    if not drawing.shapes and drawing.warnings:
        raise BadInput(f"Nothing in it can be read. {drawing.warnings[0]}")
    return region_from(drawing, presume_target=False, several_takeoffs=True)


def _footprint_region(footprint_deg: Polygon) -> Region:
    return Region([Area([shapely.get_coordinates(footprint_deg.exterior)], Role.TARGET, None)])


def _frame_round(area: Area) -> tuple[Takeoff, float]:
    """Also gives how far from it anything may matter."""
    check_corners(area)
    longitude_deg, latitude_deg = middle(area)
    frame = Takeoff(round((longitude_deg + 180) % 360 - 180, 7), round(latitude_deg, 7), heading_deg=90.0)
    points_m = frame.to_mission(area.rings[0])
    if (across_m := float(np.ptp(points_m, axis=0).max())) > LONGEST_M:
        raise BadInput(
            f"The area is {across_m / 1000:,.0f} km across, and the limit is {LONGEST_M / 1000:.0f} km. "
            "Draw a part of it, with the role target."
        )
    if shapely.multipoints(points_m).convex_hull.buffer(-0.5).is_empty:
        raise BadInput("The area is narrower than 1 m. Draw it round all that is to be surveyed.", place=middle(area))
    return frame, float(np.abs(points_m).max()) + FURTHEST_PAD_M


def _fence_m(fence_m: shapely.Geometry, area_m: shapely.Geometry, fence: Area) -> Polygon:
    parts_m = [part_m for part_m in polygons_of(fence_m) if part_m.intersection(area_m).area]
    if not parts_m:
        raise BadInput("The area is outside the fence. Draw the fence round it.", place=middle(fence))
    return max(parts_m, key=lambda part_m: part_m.intersection(area_m).area)
