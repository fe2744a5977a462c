"""buildings.geojson: outlines in WGS 84, each with its `confidence`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely import Polygon

from app.errors import BadInput
from app.formats.atomic import write_atomically
from app.formats.sites.drawing import Shape, refuse_gis_file
from app.formats.sites.geojson import shapes_in
from app.geometry.buildings import Building, largest_part

BUILDINGS_FILE = "buildings.geojson"
MAX_BYTES = 200_000_000
_VERSION = 1
_DECIMALS = 8  # A millimetre.
_NO_CONFIDENCE = ("", "none", "null", "-1", "-1.0")  # Microsoft's footprints say -1.


def buildings_geojson(buildings: Sequence[Building]) -> dict[str, Any]:
    features = [
        {
            "type": "Feature",
            "properties": {"building": number, "confidence": round(float(building.confidence), 4)},
            "geometry": {"type": "Polygon", "coordinates": [_ring(building.outline)]},
        }
        for number, building in enumerate(buildings, 1)
    ]
    return {"type": "FeatureCollection", "version": _VERSION, "features": features}


def write_buildings(path: Path, buildings: Sequence[Building]) -> None:
    write_atomically(path, json.dumps(buildings_geojson(buildings), allow_nan=False).encode() + b"\n")


def read_buildings(path: Path) -> list[Building]:
    """Also as a GIS saves them. An outline with no confidence was drawn by someone, and is sure."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"It is larger than {MAX_BYTES // 10**6} MB. Save only the buildings of the area.")
        refuse_gis_file(content := path.read_bytes())
        return buildings_from(json.loads(content))
    except OSError as error:
        raise BadInput(f"Cannot read the buildings in {path}: {error.strerror}. Give a GeoJSON file.") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not GeoJSON ({error}). Save the buildings as GeoJSON in UTF-8.") from error
    except BadInput as error:
        raise BadInput(f"Buildings {path}: {error}") from error


def buildings_from(document: Any) -> list[Building]:
    """From parsed GeoJSON. Points and lines are left out, and courtyards are filled."""
    if not isinstance(document, dict):
        raise BadInput("It is a list, as COCO results are, and not GeoJSON. Detect again with --out FILE.geojson.")
    if isinstance(version := document.get("version"), int) and version > _VERSION:
        raise BadInput("It was written by a newer meshpilot. Upgrade to open it.")
    shapes = list(shapes_in(document))
    polygons = [shape for shape in shapes if shape.kind == "polygon"]
    if shapes and not polygons:
        raise BadInput("It holds no polygon. Draw each building as a polygon; a line or a point is not enough.")
    return [_building(shape, number) for number, shape in enumerate(polygons, 1)]


def _building(shape: Shape, number: int) -> Building:
    ring = shape.rings[0].copy()
    ring[:, 0] = np.unwrap(ring[:, 0], period=360)
    look = "Look at longitude {:.6f}, latitude {:.6f}.".format(*ring[0])  # A GIS counts features, not their parts.
    if len(ring) < 3 or (outline := largest_part(Polygon(ring))).is_empty:
        raise BadInput(f"Outline {number} has no area. Delete it, or draw it with three corners or more. {look}")
    given = shape.properties.get("confidence")
    written = str(given).strip().lower().replace(",", ".")
    try:
        confidence = 1.0 if written in _NO_CONFIDENCE else float(written)
    except ValueError:
        confidence = np.nan
    if not 0 <= confidence <= 1:
        raise BadInput(
            f"Outline {number} has a confidence of {given!a:.40}. Give a number from 0 to 1, or none. {look}"
        )
    return Building(outline, confidence)


def _ring(outline: Polygon) -> list[list[float]]:
    """Anticlockwise, as RFC 7946 asks."""
    return shapely.get_coordinates(shapely.orient_polygons(outline).exterior).round(_DECIMALS).tolist()
