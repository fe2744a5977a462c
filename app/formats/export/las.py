"""The dense cloud as LAS 1.4, in its UTM zone if the model has a place on the Earth."""

from pathlib import Path

import laspy
import numpy as np
from pyproj import CRS, Transformer

from app.geometry.arrays import Floats, Image
from app.geometry.geodesy import Origin

_STEP = 1e-4
_WITH_COLOUR = 7  # LAS's point format.
_WGS84 = 4326
_POLAR_NORTH, _POLAR_SOUTH = 5041, 5042  # UPS, where UTM ends.
_UTM_NORTH, _UTM_SOUTH = 32600, 32700


def grid_of(origin: Origin) -> CRS:
    if not -80 <= origin.latitude_deg <= 84:
        return CRS.from_epsg(_POLAR_NORTH if origin.latitude_deg > 0 else _POLAR_SOUTH)
    zone = int((origin.longitude_deg + 180) // 6) % 60 + 1
    return CRS.from_epsg((_UTM_NORTH if origin.latitude_deg >= 0 else _UTM_SOUTH) + zone)


def write_las(path: Path, points: Floats, colours: Image, origin: Origin | None, units: str) -> None:
    header = laspy.LasHeader(version="1.4", point_format=_WITH_COLOUR)
    header.generating_software = "meshpilot"
    header.system_identifier = units
    header.global_encoding.wkt = True  # The format demands it, with or without a CRS.
    if origin:
        points = _on_grid(points, origin)
        header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr(grid_of(origin).to_wkt("WKT1_GDAL")))
    header.offsets, header.scales = np.round(points.mean(axis=0)), np.full(3, _STEP)
    las = laspy.LasData(header)
    las.x, las.y, las.z = points.T
    las.red, las.green, las.blue = colours.T.astype(np.uint16) * 257
    las.return_number = las.number_of_returns = np.ones(len(points), np.uint8)
    las.write(path)


def _on_grid(points_m: Floats, origin: Origin) -> Floats:
    """Each point goes by way of its longitude and latitude, which takes in the grid's convergence and scale."""
    to_grid = Transformer.from_crs(_WGS84, grid_of(origin), always_xy=True)
    east_m, north_m = to_grid.transform(*origin.to_earth(points_m[:, :2]).T)
    return np.column_stack([east_m, north_m, points_m[:, 2] + (origin.altitude_m or 0.0)])
