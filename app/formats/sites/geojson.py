"""Reads a GeoJSON document."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from pyproj import Transformer
from pyproj.exceptions import ProjError

from app.errors import BadInput
from app.formats.sites.drawing import Drawing, Shape, lower_keys, or_other, places

STORED_MEMBER = "meshpilot"
_CRS_NAME = re.compile(r"[\w:./,() -]{1,200}")  # Not a definition, with which PROJ would open the files that it names.
_MOST_CRS_NAMES = 8  # Each takes milliseconds to look up.


def from_geojson(document: Any) -> Drawing:
    drawing = Drawing()
    for shape in shapes_in(document):
        drawing.add(shape)
    title = document.get("name")
    drawing.titles, drawing.stored = [title] if isinstance(title, str) else [], document.get(STORED_MEMBER)
    return drawing


def shapes_in(document: Any) -> Iterator[Shape]:
    try:
        yield from _shapes(document, {}, None, set())
    except ProjError as error:
        raise BadInput("Its `crs` is not a known one. Save it in WGS 84 (EPSG:4326).") from error
    except KeyError as error:
        raise BadInput(f"A GeoJSON object lacks its {error}. Add that member, or export the file again.") from error
    except (AttributeError, IndexError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise BadInput(
            "It is not well-formed GeoJSON. Give features whose `coordinates` are [longitude, latitude] numbers."
        ) from error


@lru_cache(maxsize=_MOST_CRS_NAMES)
def _earth_from(crs_name: str) -> Transformer:
    if not _CRS_NAME.fullmatch(crs_name):
        raise ProjError("not a name")
    return Transformer.from_crs(crs_name, "OGC:CRS84", always_xy=True)


def _shapes(
    node: Any, properties: Mapping[str, Any], earth_from_file: Transformer | None, crs_names: set[str]
) -> Iterator[Shape]:
    if crs := node.get("crs"):
        crs_names.add(name := str(crs["properties"]["name"]))
        if len(crs_names) > _MOST_CRS_NAMES:
            raise BadInput(f"It has more than {_MOST_CRS_NAMES} kinds of `crs`. Save it in WGS 84 (EPSG:4326).")
        earth_from_file = _earth_from(name)
    match kind := node["type"]:
        case "FeatureCollection":
            for feature in node["features"]:
                yield from _shapes(feature, {}, earth_from_file, crs_names)
        case "Feature":
            properties = lower_keys(node.get("properties") or {})
            shapes = _shapes(node["geometry"], properties, earth_from_file, crs_names) if node["geometry"] else iter(())
            yield from or_other(shapes, properties)
        case "GeometryCollection":
            for geometry in node["geometries"]:
                yield from _shapes(geometry, properties, earth_from_file, crs_names)
        case "MultiPolygon" | "MultiLineString" | "MultiPoint":
            for part in node["coordinates"]:
                yield from _shapes(
                    {"type": kind.removeprefix("Multi"), "coordinates": part}, properties, earth_from_file, crs_names
                )
        case "Polygon" | "LineString" | "Point" if node["coordinates"] in ([], [[]]):
            pass  # A GIS leaves such an empty shape when all its corners are deleted.
        case "Polygon":
            if rings := [places(ring, earth_from_file) for ring in node["coordinates"]]:
                yield Shape("polygon", rings, properties)
        case "LineString":
            yield Shape("line", [places(node["coordinates"], earth_from_file)], properties)
        case "Point":
            yield Shape("point", [places([node["coordinates"]], earth_from_file)], properties)
        case _:
            raise BadInput(f"{kind!a:.40} is not a GeoJSON type. Write it exactly, like 'Feature' or 'Polygon'.")
