"""What a GeoJSON or KML file holds, as longitudes and latitudes, before anything has a role."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from pyproj import Transformer

from app.errors import BadInput
from app.geometry.arrays import Floats

MAX_SHAPES, MAX_CORNERS = 1000, 20_000  # In all. So much still fits in a request to the station.
_MAX_PROPERTIES = 200_000  # Those of a feature, and its folders, are read for each of its parts.
_GIS_STARTS = {"a shapefile": b"\0\0\x27\x0a", "a GeoPackage or another database": b"SQLite format 3"}


@dataclass(frozen=True, eq=False)
class Shape:
    kind: Literal["polygon", "line", "point", "other"]
    rings: list[Floats]  # A polygon's outline and then its holes; the one row of places of a line or a point.
    properties: Mapping[str, Any]  # Their names are in lower case. The parts of a feature share the one object.
    folders: tuple[str, ...] = ()  # From the outermost.


@dataclass
class Drawing:
    shapes: list[Shape] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)  # What the whole is called: by its file, and inside it.
    warnings: list[str] = field(default_factory=list)
    stored: Any = None  # The `meshpilot` member of a downloaded plan.
    _corners: int = 0
    _properties: int = 0

    def add(self, shape: Shape) -> None:
        self.shapes.append(shape)
        self._corners += sum(map(len, shape.rings))
        if len(self.shapes) > MAX_SHAPES or self._corners > MAX_CORNERS:
            raise BadInput(
                f"There are more than {MAX_SHAPES:,} shapes or {MAX_CORNERS:,} corners. "
                "Keep only those near the flight, or simplify them."
            )
        self._properties += len(shape.properties) + len(shape.folders)
        if self._properties > _MAX_PROPERTIES:
            raise BadInput(f"The shapes have more than {_MAX_PROPERTIES:,} properties. Keep only names and roles.")


def or_other(shapes: Iterator[Shape], properties: Mapping[str, Any], folders: tuple[str, ...] = ()) -> Iterator[Shape]:
    """A feature's shapes, or one that stands for it. One at a time, so that too many are refused early."""
    yield next(shapes, None) or Shape("other", [], properties, folders)
    yield from shapes


def refuse_gis_file(content: bytes) -> None:
    for kind, start in _GIS_STARTS.items():
        if content.startswith(start):
            raise BadInput(f"It is {kind}, which is not read. Export the layer as GeoJSON from your GIS.")


def lower_keys(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in properties.items()}


def places(positions: Any, earth_from_file: Transformer | None = None) -> Floats:
    """Raises ValueError, TypeError or IndexError if they are not pairs of numbers."""
    if any(isinstance(position, str) or len(position) > 4 for position in positions):
        raise ValueError("not positions")
    found = np.array([position[:2] for position in positions], dtype=float).reshape(len(positions), 2)
    if earth_from_file:
        found = np.column_stack(earth_from_file.transform(*found.T))
    if not len(found) or not np.isfinite(found).all():
        raise ValueError("no finite coordinates")
    if (np.abs(found) > (540, 90)).any():
        longitude_deg, latitude_deg = found[(np.abs(found) / (540, 90)).max(axis=1).argmax()]
        if abs(latitude_deg) > 180 or abs(longitude_deg) > 540:
            raise BadInput(f"({longitude_deg:g}, {latitude_deg:g}) is not in degrees. Save it in WGS 84 (EPSG:4326).")
        raise BadInput(f"Latitude {latitude_deg:g} is past the pole. The axes look swapped: write longitude first.")
    return found
