"""Gives each shape of a drawing its role. What is in doubt gets none, and what is left out gets a warning."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import shapely

from app.errors import BadInput
from app.formats.sites.drawing import Drawing, Shape
from app.formats.sites.role_names import Role, hints_at_zone, role_in_name, role_named
from app.geometry.arrays import Floats
from app.geometry.geodesy import Takeoff

_WIDENED_M = 1.0  # A zone that was given as a point or a line reaches so far from it.
_LARGEST_RADIUS_M = 100_000.0
_MOST_TANGLED_CORNERS = 500  # Widening a scribble takes time and memory with the square of its corners.
_NAMES, _KINDS = ("name", "title", "label"), ("type", "kind", "category", "class", "layer")
_NUMBER = r"\s*([-+]?\d+(?:[.,]\d*)?(?:e[-+]?\d+)?)\s*"
_HEADING_IN_TEXT = re.compile(r"heading\s{0,9}[:=]?\s{0,9}([-+]?\d+(?:[.,]\d+)?)", re.IGNORECASE)
_WIDENED = f"Made into areas that reach {_WIDENED_M:g} m from the point or line, so check their size"
_HOLES = "Holes in the fence became no-fly zones"
_LEFT_OUT = "Left out, being neither an area, a no-fly zone nor the take-off point"


@dataclass(frozen=True, eq=False)
class Area:
    rings: list[Floats]  # Longitudes and latitudes: the outline, then the holes.
    role: Role | None  # None if the user has to choose.
    name: str | None
    is_plain: bool = False  # It was drawn as a polygon, and nothing about it hints at a zone or a fence.
    feature: int | None = None  # The same for the parts of one feature.


@dataclass(frozen=True, eq=False)
class Marker:
    lon_lat_deg: Floats
    heading_deg: float | None


@dataclass
class Region:
    areas: list[Area] = field(default_factory=list)
    takeoff: Marker | None = None
    warnings: list[str] = field(default_factory=list)
    takeoffs: list[Marker] = field(default_factory=list)  # Of a fleet, in the file's order. The first is `takeoff`.

    def to_geojson(self) -> dict[str, Any]:
        features = [
            _feature("Polygon", [_closed(ring) for ring in area.rings], role=area.role, name=area.name)
            for area in self.areas
        ]
        for takeoff in self.takeoffs or filter(None, [self.takeoff]):
            place = takeoff.lon_lat_deg.tolist()
            features.append(_feature("Point", place, role=Role.TAKEOFF, heading=takeoff.heading_deg))
        return {"type": "FeatureCollection", "features": features}


def region_from(
    drawing: Drawing, *, presume_target: bool = True, needs_takeoff: bool = True, several_takeoffs: bool = False
) -> Region:
    region, markers = Region(), []
    remarks: dict[str, list[str]] = {_WIDENED: [], _HOLES: [], _LEFT_OUT: []}
    shapes = [_as_area(shape) for shape in drawing.shapes]
    polygons = [shape for shape in shapes if shape.kind == "polygon"]
    # A file called "fence" may hold the target too, but one called "no-fly" means all that is in it.
    titled = {role for role in map(role_named, drawing.titles) if role is Role.NO_FLY or len(polygons) == 1}
    for shape in shapes:
        role, name = _role(shape, titled if shape.kind == "polygon" else titled & {Role.NO_FLY}), _name(shape)
        called = name or f"a {shape.kind if shape.rings else 'feature'} with no name"
        if shape.kind == "point" and (marker := _marker(shape, role)):
            markers.append(marker)
        elif shape.kind == "polygon":
            outline, *holes = shape.rings
            if role is Role.FENCE and holes:
                region.areas += [Area([outline], role, name), *(Area([hole], Role.NO_FLY, None) for hole in holes)]
                remarks[_HOLES].append(called)
            else:
                is_plain = role is None and not _hints(shape, drawing)
                role = None if role is Role.TAKEOFF else role
                region.areas.append(Area(shape.rings, role, name, is_plain, id(shape.properties)))
        elif (
            role is Role.NO_FLY or (role is None and _may_be_zone(shape)) or (role, shape.kind) == (Role.FENCE, "line")
        ):
            if not shape.rings:
                raise BadInput(f"A no-fly zone ({called}) has no outline that can be read. Draw it as a polygon.")
            region.areas.append(Area(_widened(shape.rings[0], _WIDENED_M), role if role is Role.NO_FLY else None, name))
            remarks[_WIDENED].append(called)
        elif shape.rings or name:
            remarks[_LEFT_OUT].append(called)
    region.takeoffs = markers if several_takeoffs else []
    region.takeoff = _only(markers[:1] if several_takeoffs else markers)
    is_lone = len(region.areas) == len(polygons) == 1
    if (
        presume_target
        and is_lone
        and (region.takeoff or not needs_takeoff)
        and _can_only_be_target(polygons[0], drawing)
    ):
        region.areas[0] = replace(region.areas[0], role=region.areas[0].role or Role.TARGET)
    listed = [f"{remark}: {_listed(names)}." for remark, names in remarks.items() if names]
    region.warnings = [*drawing.warnings[:5], *listed]
    return region


def _as_area(shape: Shape) -> Shape:
    """Drawing tools save a circle as a point with a radius, and people outline an area with the path tool."""
    if shape.kind == "line" and len(line := shape.rings[0]) > 3 and (line[0] == line[-1]).all():
        return replace(shape, kind="polygon")
    written = _given(shape, "radius_m", "radius")
    if shape.kind != "point" or written is None or _marker(shape, _role(shape, set())):
        return shape
    radius_m = _number(written, "m")
    if not 0 < radius_m <= _LARGEST_RADIUS_M or re.search(r"[.,]\d{3}\b", written if isinstance(written, str) else ""):
        raise BadInput(f"The radius {written!a:.20} is not clear. Give it in metres, as a plain number above 0.")
    return replace(shape, kind="polygon", rings=_widened(shape.rings[0], radius_m))


def _role(shape: Shape, titled: set[Role | None]) -> Role | None:
    """A stated role holds. Names and folders count if they agree."""
    if (stated := _given(shape, "role")) is not None:
        return role_named(stated)
    roles = {
        *(role_in_name(shape.properties.get(key)) for key in _NAMES),
        *(role_named(text) for text in (*map(shape.properties.get, _KINDS), *shape.folders)),
        *titled,
    } - {None}
    role = roles.pop() if len(roles) == 1 else None
    return None if role is Role.TARGET and _may_be_zone(shape) else role


def _may_be_zone(shape: Shape) -> bool:
    return _given(shape, "role") is not None or any(map(hints_at_zone, _texts(shape)))


def _texts(shape: Shape) -> list[object]:
    return [*(text for key, value in shape.properties.items() if value for text in (key, value)), *shape.folders]


def _hints(shape: Shape, drawing: Drawing) -> bool:
    """Whether anything about it, or the file's name, suggests a zone or a fence."""
    named = [*map(shape.properties.get, (*_NAMES, *_KINDS)), *shape.folders, *drawing.titles]
    is_fence = any(role_named(text) is Role.FENCE for text in named)
    return is_fence or any(map(hints_at_zone, [*_texts(shape), *drawing.titles]))


def _can_only_be_target(shape: Shape, drawing: Drawing) -> bool:
    """Of the one polygon in a whole plan. A `role` that is there and empty is a choice not yet made."""
    return "role" not in shape.properties and not _hints(shape, drawing)


def _marker(shape: Shape, role: Role | None) -> Marker | None:
    if _role(replace(shape, folders=()), set()) is Role.NO_FLY:
        return None
    written = _written_heading(shape)
    if written is None and (role is Role.TAKEOFF or (role is None and not _may_be_zone(shape))):
        written = _given(shape, "icon heading")
    if written is None:
        return Marker(shape.rings[0][0], None) if role is Role.TAKEOFF else None
    if not abs(heading_deg := _number(written, "°|deg|degrees")) <= 360:
        raise BadInput(f"The heading {written!a:.20} is not an angle. Give 0 to 360 degrees, clockwise from north.")
    return Marker(shape.rings[0][0], heading_deg % 360)


def _written_heading(shape: Shape) -> object:
    # Google Earth lets its users edit only a name and a description.
    in_text = _HEADING_IN_TEXT.search(f"{_given(shape, 'name')}\n{_given(shape, 'description')}")
    stated = _given(shape, "heading", "heading_deg")
    return in_text[1] if stated is None and in_text else stated


def _only(markers: list[Marker]) -> Marker | None:
    headed = [marker for marker in markers if marker.heading_deg is not None]
    if len(headed) > 1:
        place = headed[1].lon_lat_deg.tolist()
        raise BadInput(f"{len(headed)} points have a `heading`. Keep it only on the take-off point.", place=place)
    return next(iter(headed or markers), None)


def _given(shape: Shape, *keys: str) -> object:
    return next((value for key in keys if (value := shape.properties.get(key)) not in (None, "")), None)


def _name(shape: Shape) -> str | None:
    name = _given(shape, *_NAMES)
    return " ".join(re.sub(r"[\x00-\x1f\ud800-\udfff]", " ", str(name)).split())[:80] if name is not None else None


def _number(written: object, units: str) -> float:
    number = re.fullmatch(rf"{_NUMBER}(?:{units})?\s*", str(written)[:60], re.IGNORECASE)
    return float(number[1].replace(",", ".")) if number else math.nan


def _widened(lon_lat_deg: Floats, reach_m: float) -> list[Floats]:
    frame = Takeoff(float(lon_lat_deg[0, 0]), float(lon_lat_deg[0, 1]), heading_deg=0.0)
    line_m = shapely.LineString(frame.to_mission(np.vstack([lon_lat_deg[:1], lon_lat_deg])))
    if len(lon_lat_deg) > _MOST_TANGLED_CORNERS and not line_m.is_simple:
        raise BadInput(
            f"A line of over {_MOST_TANGLED_CORNERS} corners crosses itself. Simplify it, or draw a polygon round it.",
            place=lon_lat_deg[0].tolist(),
        )
    area_m = line_m.buffer(reach_m / math.cos(math.pi / 32), quad_segs=8)  # The circle lies inside its polygon.
    return [frame.to_earth(shapely.get_coordinates(ring)) for ring in shapely.get_rings(area_m)]


def _listed(names: list[str]) -> str:
    counted = [name if count == 1 else f"{name} ({count} times)" for name, count in Counter(names).items()]
    return ", ".join(counted[:5]) + (f" and {len(counted) - 5} more" if len(counted) > 5 else "")


def _closed(ring: Floats) -> list[list[float]]:
    corners = np.round(ring, 9).tolist()  # 0.1 mm
    return corners if corners[0] == corners[-1] else [*corners, corners[0]]


def _feature(kind: str, coordinates: Any, **properties: Any) -> dict[str, Any]:
    return {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}
