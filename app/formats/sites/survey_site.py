"""The site of a survey, from a drawing on a map or from a GeoTIFF's footprint, checked and in metres."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import shapely
from scipy.sparse.csgraph import minimum_spanning_tree
from shapely import Polygon

from app.errors import BadInput
from app.formats.sites.bounds import check_corners, check_roles, middle, nearby_m, only_area
from app.formats.sites.drawing import Drawing
from app.formats.sites.plan_file import PlanSettings, settings_from
from app.formats.sites.role_names import Role
from app.formats.sites.roles import Area, Marker, Region, region_from
from app.geometry.flight_plan import polygons_of
from app.geometry.geodesy import Takeoff

FURTHEST_PAD_M = 2000.0  # From the area.
LONGEST_M = 10_000.0  # Across it.
MAX_PIECES = 100
_LEAST_M2 = 1.0
_THREAD_M = 0.02  # Too thin to get a cell.
_HOLES = "Holes in the area became no-fly zones."
_PIECES = "The area is in {} pieces. The drones fly over the ground between them."


@dataclass(frozen=True)
class SurveySite:
    frame: Takeoff  # As it is read: east and north of the area's middle.
    area_m: Polygon  # Separate pieces hang together by threads.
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
    """`area` is a region, or the footprint of a picture in degrees. Targets in `limits` pick a part of it."""
    drawn = _area_region(area) if isinstance(area, Drawing) else _footprint_region(area)
    further = Region() if limits is None else _limits_region(limits)
    region = Region(drawn.areas + further.areas)
    check_roles(region)
    targets, parts = ([area for area in each.areas if area.role is Role.TARGET] for each in (drawn, further))
    frame, reach_m = _frame_round(parts or targets)
    area_m, holes_m = _united_m(targets, frame, reach_m)
    if parts:
        part_m, its_holes_m = _united_m(parts, frame, reach_m)
        area_m, holes_m = area_m.intersection(part_m), holes_m + its_holes_m
    if not (pieces_m := [piece_m for piece_m in polygons_of(area_m) if piece_m.area >= _LEAST_M2]):
        raise BadInput(
            "The region's target lies outside the area. Draw it inside, or delete it.", place=middle(targets[0])
        )
    fence = only_area(region, Role.FENCE)
    fence_m = None if fence is None else _fence_m(nearby_m(fence, frame, reach_m), area_m, fence)
    zones_m = [nearby_m(each, frame, reach_m) for each in region.areas if each.role is Role.NO_FLY]
    far = sum(zone_m.is_empty for zone_m in zones_m)
    notes = [_HOLES] * bool(holes_m) + [f"No-fly zones far from the area: {far} of {len(zones_m)}."] * bool(far)
    notes += [_PIECES.format(len(pieces_m))] * (len(pieces_m) > 1)
    stored = [settings_from(each.stored) for each in (limits, area) if isinstance(each, Drawing)]
    return SurveySite(
        frame,
        _threaded_m(pieces_m),
        fence_m,
        (*(each_m for zone_m in zones_m for each_m in polygons_of(zone_m)), *holes_m),
        tuple(further.takeoffs or drawn.takeoffs),
        next(filter(None, stored), PlanSettings()),
        tuple(notes),
        (*drawn.warnings, *further.warnings),
    )


def _area_region(drawing: Drawing) -> Region:
    """With no target, the area is the one feature that has no role, or else the fence."""
    region = region_from(drawing, presume_target=False, several_takeoffs=True)
    roles, plain = [area.role for area in region.areas], [area for area in region.areas if area.is_plain]
    if Role.TARGET in roles:
        return region
    if len({area.feature for area in plain}) == 1 and not _is_nested(plain):
        region.areas = [replace(area, role=Role.TARGET) if area.is_plain else area for area in region.areas]
    elif plain:
        raise BadInput(
            f"There are {len(plain)} polygons with no role, and any may be meant as a zone. Give each that is to be "
            "surveyed the role or the name target, and the others fence or no-fly.",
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


def _is_nested(areas: list[Area]) -> bool:
    """A part that lies on another may be meant as a hole. One that crosses itself is refused later."""
    for area in areas:
        check_corners(replace(area, role=Role.TARGET))
    drawn = np.array([Polygon(area.rings[0], area.rings[1:]) for area in areas], object)
    drawn = drawn[shapely.is_valid(drawn)]
    outer, inner = shapely.STRtree(drawn).query(drawn, "contains")
    return bool((outer != inner).any())


def _limits_region(drawing: Drawing) -> Region:
    if not drawing.shapes and drawing.warnings:
        raise BadInput(f"Nothing in it can be read. {drawing.warnings[0]}")
    return region_from(drawing, presume_target=False, several_takeoffs=True)


def _footprint_region(footprint_deg: Polygon) -> Region:
    return Region([Area([shapely.get_coordinates(footprint_deg.exterior)], Role.TARGET, None)])


def _united_m(areas: list[Area], frame: Takeoff, reach_m: float) -> tuple[shapely.Geometry, list[Polygon]]:
    """Also gives the holes that were drawn and that no other fills. A gap between neighbours is not one."""
    polygons_m = [polygon_m for area in areas for polygon_m in polygons_of(nearby_m(area, frame, reach_m))]
    holes_m = [Polygon(ring) for polygon_m in polygons_m for ring in polygon_m.interiors]
    if len(polygons_m) == 1:
        return polygons_m[0], holes_m
    united_m = shapely.union_all(polygons_m)
    return united_m, [left_m for hole_m in holes_m for left_m in polygons_of(hole_m.difference(united_m))]


def _threaded_m(pieces_m: list[Polygon]) -> Polygon:
    """One polygon, so that all that follows has a single outline to plan, keep and draw."""
    if len(pieces_m) == 1:
        return pieces_m[0]
    if len(pieces_m) > MAX_PIECES:
        raise BadInput(
            f"The area is in {len(pieces_m):,} pieces, and the limit is {MAX_PIECES}. Draw one polygon round them."
        )
    each_m = np.array(pieces_m, object)
    gaps_m = shapely.distance(each_m[:, None], each_m) + 1  # Nought would mean that there is no way.
    ones, others = minimum_spanning_tree(gaps_m).nonzero()
    threads_m = shapely.buffer(shapely.shortest_line(each_m[ones], each_m[others]), _THREAD_M / 2, quad_segs=1)
    return max(polygons_of(shapely.union_all([*pieces_m, *threads_m])), key=lambda joined_m: joined_m.area)


def _frame_round(areas: list[Area]) -> tuple[Takeoff, float]:
    """Also gives how far from it anything may matter."""
    for each in areas:
        check_corners(each)
    area = Area([np.vstack([each.rings[0] for each in areas])], Role.TARGET, None)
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
