"""The region of a scan, from a drawing on a map or from `X,Y,RADIUS`, checked and in the mission frame."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from shapely import Point, Polygon

from app.errors import BadInput
from app.formats.drawings import Drawing, Marker, read_drawing
from app.geometry.arrays import Floats
from app.geometry.geodesy import Takeoff

MAX_RANGE_M = 100.0  # From take-off to the region's far side: all that a Tello's Wi-Fi can reach.
MAX_CORNERS = 2000
_MIN_WIDTH_M = 0.2


@dataclass(frozen=True)
class Site:
    takeoff: Takeoff
    region_m: Polygon


def read_site(path: Path) -> Site:
    try:
        return site_from(read_drawing(path))
    except BadInput as error:
        raise BadInput(f"Region {path}: {error}") from error


def circle_region(text: str) -> Polygon:
    try:
        x_m, y_m, radius_m = map(float, text.split(","))
    except ValueError:
        x_m = y_m = radius_m = math.nan
    if not math.isfinite(x_m + y_m + radius_m) or radius_m <= 0:
        raise BadInput(f"The target {text!r} is not X,Y,RADIUS in metres with a radius above 0. Write it like 6,0,2.5.")
    _check_range(math.hypot(x_m, y_m) + radius_m)
    return _checked(Point(x_m, y_m).buffer(radius_m), lambda x_m, y_m: f"x {x_m:.1f} m, y {y_m:.1f} m")


def site_from(drawing: Drawing) -> Site:
    outline, *holes = _only_polygon(drawing)
    takeoff = _takeoff(drawing.markers)
    outline_m = takeoff.to_mission(outline)
    _check_axes_agree(takeoff, outline)
    _check_range(np.linalg.norm(outline_m, axis=1).max())

    def on_earth(x_m: float, y_m: float) -> str:
        longitude_deg, latitude_deg = takeoff.to_earth(np.array([[x_m, y_m]]))[0]
        return f"longitude {longitude_deg:.6f}, latitude {latitude_deg:.6f}"

    return Site(takeoff, _checked(Polygon(outline_m, [takeoff.to_mission(hole) for hole in holes]), on_earth))


def _only_polygon(drawing: Drawing) -> list[Floats]:
    polygons = [rings for rings in drawing.polygons if rings]
    if not polygons:
        raise BadInput("There is no polygon. Draw one round the target; a line or a point is not enough.")
    if len(polygons) > 1:
        raise BadInput(f"There are {len(polygons)} polygons, and a scan has one target. Keep only its polygon.")
    if (corners := sum(map(len, polygons[0]))) > MAX_CORNERS:
        raise BadInput(f"The polygon has {corners} corners. Simplify it to {MAX_CORNERS} or fewer.")
    if any(len(np.unique(ring, axis=0)) < 3 for ring in polygons[0]):
        raise BadInput("The polygon has fewer than three corners. Draw it round the target.")
    return polygons[0]


def _takeoff(markers: list[Marker]) -> Takeoff:
    if not markers:
        raise BadInput("There is no take-off point. Add a point with a `heading` in degrees clockwise from north.")
    headed = [marker for marker in markers if marker.heading is not None]
    if not headed:
        raise BadInput(
            "The take-off point has no `heading`. Give it that property, in degrees clockwise from north, "
            "or write 'heading 90' in its description."
        )
    if len(headed) > 1:
        raise BadInput(f"{len(headed)} points have a `heading`. Keep it only on the take-off point.")
    written = str(headed[0].heading)
    number = re.fullmatch(r"\s*([-+]?\d+(?:[.,]\d*)?(?:e[-+]?\d+)?)\s*(?:°|deg|degrees)?\s*", written, re.IGNORECASE)
    if not number or abs(heading_deg := float(number[1].replace(",", "."))) > 360:
        raise BadInput(f"The heading {written[:20]!r} is not an angle. Give 0 to 360 degrees, clockwise from north.")
    longitude_deg, latitude_deg = map(float, headed[0].lon_lat_deg)
    return Takeoff((longitude_deg + 180) % 360 - 180, latitude_deg, heading_deg % 360)


def _check_axes_agree(takeoff: Takeoff, outline: Floats) -> None:
    as_written_m, swapped_m = np.linalg.norm(takeoff.to_mission(np.array([outline[0], outline[0, ::-1]])), axis=1)
    if swapped_m < MAX_RANGE_M < as_written_m:
        raise BadInput("The polygon or the take-off point has its axes swapped. Write longitude first in both.")


def _check_range(range_m: float) -> None:
    if range_m > MAX_RANGE_M:
        raise BadInput(
            f"The region reaches {range_m:,.0f} m from take-off, and the limit is {MAX_RANGE_M:.0f} m. "
            "Draw it closely round one target, and take off near it."
        )


def _checked(region_m: Polygon, name_place: Callable[[float, float], str]) -> Polygon:
    if region_m.convex_hull.buffer(-_MIN_WIDTH_M / 2).is_empty:
        raise BadInput(f"The region is narrower than {_MIN_WIDTH_M} m. Draw it round the whole target.")
    if fault := re.fullmatch(r"(.+)\[(\S+) (\S+)\]", shapely.is_valid_reason(region_m)):
        place = name_place(float(fault[2]), float(fault[3]))
        what = "crosses itself" if "intersection" in fault[1] else f"is not valid ({fault[1].lower()})"
        raise BadInput(f"The region's outline {what} at {place}. Put its corners in order round the target.")
    return region_m
