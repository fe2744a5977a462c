"""Reads a GeoJSON document."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from pyproj import Transformer
from pyproj.exceptions import ProjError

from app.errors import BadInput
from app.formats.sites.drawing import Drawing, Shape, lower_keys, places

STORED_MEMBER = "meshpilot"


def from_geojson(document: Any) -> Drawing:
    drawing = Drawing()
    for shape in shapes_in(document):
        drawing.add(shape)
    title = document.get("name")
    drawing.titles, drawing.stored = [title] if isinstance(title, str) else [], document.get(STORED_MEMBER)
    return drawing


def shapes_in(document: Any) -> Iterator[Shape]:
    try:
        yield from _shapes(document, {}, None)
    except ProjError as error:
        raise BadInput("Its `crs` is not a known one. Save it in WGS 84 (EPSG:4326).") from error
    except KeyError as error:
        raise BadInput(f"A GeoJSON object lacks its {error}. Add that member, or export the file again.") from error
    except (AttributeError, IndexError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise BadInput(
            "It is not well-formed GeoJSON. Give features whose `coordinates` are [longitude, latitude] numbers."
        ) from error


@lru_cache(maxsize=8)
def _earth_from(crs_name: str) -> Transformer:
    return Transformer.from_crs(crs_name, "OGC:CRS84", always_xy=True)


def _shapes(node: Any, properties: Mapping[str, Any], earth_from_file: Transformer | None) -> Iterator[Shape]:
    if crs := node.get("crs"):
        earth_from_file = _earth_from(crs["properties"]["name"])
    match kind := node["type"]:
        case "FeatureCollection":
            for feature in node["features"]:
                yield from _shapes(feature, {}, earth_from_file)
        case "Feature":
            properties = lower_keys(node.get("properties") or {})
            shapes = list(_shapes(node["geometry"], properties, earth_from_file)) if node["geometry"] else []
            yield from shapes or [Shape("other", [], properties)]
        case "GeometryCollection":
            for geometry in node["geometries"]:
                yield from _shapes(geometry, properties, earth_from_file)
        case "MultiPolygon" | "MultiLineString" | "MultiPoint":
            for part in node["coordinates"]:
                yield from _shapes(
                    {"type": kind.removeprefix("Multi"), "coordinates": part}, properties, earth_from_file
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
