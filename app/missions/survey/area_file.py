"""Opens what the user names as a survey's area: a GeoTIFF, or a region file."""

import math
from pathlib import Path

import numpy as np
from shapely import Polygon

from app.errors import BadInput
from app.formats.aerial.picture import open_aerial
from app.formats.sites.drawing import Drawing
from app.formats.sites.drawing_file import read_drawing
from app.formats.sites.roles import Marker
from app.formats.sites.scan_site import faults_in_file
from app.formats.sites.survey_site import SurveySite, survey_site

_PICTURE_STARTS = (b"II", b"MM", b"\xff\xd8", b"\x89PNG")  # TIFF in either byte order, JPEG and PNG.
_FORMS = "Give a GeoTIFF, or a region as GeoJSON, KML or KMZ."


def read_area(path: Path, region: Path | None = None) -> tuple[SurveySite, Path | None]:
    """Also gives the path back if it is a picture."""
    try:
        with path.open("rb") as file:
            is_picture = file.read(4).startswith(_PICTURE_STARTS)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. {_FORMS}") from error
    area = _footprint_deg(path) if is_picture else _drawing(path)
    limits = None if region is None else _drawing(region)
    with faults_in_file(path if region is None else Path(f"{path} with {region}")):
        site = survey_site(area, limits)
    return site, path if is_picture else None


def parse_takeoff(text: str) -> Marker:
    try:
        longitude_deg, latitude_deg, *heading_deg = map(float, text.split(","))
        is_sound = abs(longitude_deg) <= 180 and abs(latitude_deg) < 90 and all(map(math.isfinite, heading_deg))
    except ValueError:
        is_sound = False
    if not is_sound or len(heading_deg) > 1:
        raise BadInput(f"The take-off point {text!r} is not LON,LAT in degrees. Write it like 9.42,48.37.")
    return Marker(np.array([longitude_deg, latitude_deg]), heading_deg[0] % 360 if heading_deg else None)


def _drawing(path: Path) -> Drawing:
    with faults_in_file(path):
        return read_drawing(path)


def _footprint_deg(path: Path) -> Polygon:
    try:
        with open_aerial(path) as aerial:
            footprint_deg = aerial.footprint_deg
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error
    if footprint_deg is None:
        raise BadInput(f"{path} does not say where on earth it lies. {_FORMS}")
    if footprint_deg.is_empty:
        raise BadInput(f"{path} is blank. {_FORMS}")
    return footprint_deg
