"""The polygons and points of a GeoJSON, KML or KMZ file, as longitudes and latitudes."""

import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import ElementTree
from pyproj import Transformer
from pyproj.exceptions import ProjError

from app.errors import BadInput
from app.geometry.arrays import Floats

_MAX_BYTES = 5_000_000
_HEADING_IN_TEXT = re.compile(r"heading\s*[:=]?\s*([-+]?\d+(?:[.,]\d+)?)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Marker:
    lon_lat_deg: Floats
    heading: object  # As the user wrote it, or None.


@dataclass
class Drawing:
    polygons: list[list[Floats]] = field(default_factory=list)  # Each is its outline, then its holes.
    markers: list[Marker] = field(default_factory=list)


def read_drawing(path: Path) -> Drawing:
    try:
        with path.open("rb") as file:
            content = _unzipped(path) if path.suffix.lower() == ".kmz" else file.read(_MAX_BYTES + 1)
    except (OSError, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or error
        raise BadInput(f"It cannot be read ({cause}). Give a GeoJSON, KML or KMZ file.") from error
    if len(content) > _MAX_BYTES:
        raise BadInput(f"It is larger than {_MAX_BYTES // 10**6} MB. Save only the region and the take-off point.")
    if not content.strip():
        raise BadInput("It is empty. Save a polygon and a take-off point in it.")
    if path.suffix.lower() in (".kml", ".kmz"):
        return _from_kml(content)
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"It is not GeoJSON ({error}). Save it as GeoJSON in UTF-8, or name a KML file .kml.") from error
    return from_geojson(document)


def from_geojson(document: Any) -> Drawing:
    drawing = Drawing()
    try:
        crs = document.get("crs")
        earth_from_file = crs and Transformer.from_crs(crs["properties"]["name"], "OGC:CRS84", always_xy=True)
        for kind, coordinates, properties in _geometries(document, {}):
            if kind == "Polygon":
                drawing.polygons.append([_places(ring, earth_from_file) for ring in coordinates])
            elif kind == "Point":
                drawing.markers.append(Marker(_places([coordinates], earth_from_file)[0], _heading(properties)))
    except ProjError as error:
        raise BadInput("Its `crs` is not a known one. Save it in WGS 84 (EPSG:4326).") from error
    except KeyError as error:
        raise BadInput(f"A GeoJSON object lacks its {error}. Add that member, or export the file again.") from error
    except (AttributeError, IndexError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise BadInput(
            "It is not well-formed GeoJSON. Give features whose `coordinates` are [longitude, latitude] numbers."
        ) from error
    return drawing


def _geometries(node: Any, properties: Mapping[str, Any]) -> Iterator[tuple[str, Any, Mapping[str, Any]]]:
    match node["type"]:
        case "FeatureCollection":
            for feature in node["features"]:
                yield from _geometries(feature, {})
        case "Feature":
            if node["geometry"]:
                yield from _geometries(node["geometry"], node.get("properties") or {})
        case "GeometryCollection":
            for geometry in node["geometries"]:
                yield from _geometries(geometry, properties)
        case "MultiPolygon" | "MultiPoint" as kind:
            for part in node["coordinates"]:
                yield kind.removeprefix("Multi"), part, properties
        case "Polygon" | "Point" | "LineString" | "MultiLineString" as kind:
            yield kind, node["coordinates"], properties
        case kind:
            raise BadInput(f"{kind!r:.40} is not a GeoJSON type. Write it exactly, like 'Feature' or 'Polygon'.")


def _unzipped(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.lower().endswith(".kml")]
        if not names:
            raise zipfile.BadZipFile("it holds no KML file")
        with archive.open(names[0]) as file:
            return file.read(_MAX_BYTES + 1)


def _from_kml(content: bytes) -> Drawing:
    try:
        root = ElementTree.fromstring(content)
    except (ParseError, ValueError, LookupError) as error:
        raise BadInput(f"It is not KML ({error}). Export it again from the program that drew it.") from error
    drawing = Drawing()
    for placemark in root.iterfind(".//{*}Placemark"):
        for polygon in placemark.iterfind(".//{*}Polygon"):
            rings = [*polygon.iterfind("{*}outerBoundaryIs/*"), *polygon.iterfind("{*}innerBoundaryIs/*")]
            drawing.polygons.append([_kml_places(ring) for ring in rings])
        for point in placemark.iterfind(".//{*}Point"):
            drawing.markers.append(Marker(_kml_places(point)[0], _heading(_kml_properties(placemark))))
    return drawing


def _kml_places(element: Element) -> Floats:
    triples = re.sub(r"\s*,\s*", ",", element.findtext("{*}coordinates", "")).split()
    positions = [triple.split(",") for triple in triples]
    try:
        if any(len(position) > 3 for position in positions):
            raise ValueError("decimal commas")
        return _places(positions)
    except (ValueError, IndexError) as error:
        raise BadInput(
            f"Its coordinates ({' '.join(triples)[:40]}...) cannot be read. "
            "Write each as longitude,latitude with decimal points, and spaces between them."
        ) from error


def _kml_properties(placemark: Element) -> dict[str, Any]:
    # The heading of a LookAt or a Camera is where the author's view faced, not the drone.
    return {
        "name": placemark.findtext("{*}name"),
        "description": placemark.findtext("{*}description"),
        "heading": placemark.findtext("{*}heading"),
        "icon heading": placemark.findtext(".//{*}IconStyle/{*}heading"),
        **{data.get("name", ""): data.findtext("{*}value") for data in placemark.iterfind(".//{*}Data")},
        **{data.get("name", ""): data.text for data in placemark.iterfind(".//{*}SimpleData")},
    }


def _heading(properties: Mapping[str, Any]) -> object:
    named = {key.strip().lower(): value for key, value in properties.items() if value not in (None, "")}
    # Google Earth lets its users edit only a name and a description.
    written = _HEADING_IN_TEXT.search(f"{named.get('name', '')}\n{named.get('description', '')}")
    return named.get("heading", written[1] if written else named.get("icon heading"))


def _places(positions: Any, earth_from_file: Transformer | None = None) -> Floats:
    places = np.array([position[:2] for position in positions], dtype=float).reshape(len(positions), 2)
    if earth_from_file:
        places = np.column_stack(earth_from_file.transform(*places.T))
    if not len(places) or not np.isfinite(places).all():
        raise ValueError("no finite coordinates")
    longitude_deg, latitude_deg = places[np.abs(places[:, 1]).argmax()]
    if abs(latitude_deg) > 180:
        raise BadInput(f"({longitude_deg:.0f}, {latitude_deg:.0f}) is not in degrees. Save it in WGS 84 (EPSG:4326).")
    if abs(latitude_deg) > 90:
        raise BadInput(f"Latitude {latitude_deg:g} is past the pole. The axes look swapped: write longitude first.")
    return places
