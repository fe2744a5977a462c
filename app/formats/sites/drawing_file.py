"""Opens a GeoJSON, KML or KMZ file, whatever it is called, and names the files that are mistaken for one."""

import io
import json
import re
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from app.errors import BadInput
from app.formats.sites.drawing import Drawing, refuse_gis_file
from app.formats.sites.geojson import from_geojson
from app.formats.sites.kml import add_kml

MAX_BYTES = 5_000_000
TOO_LARGE = f"It is larger than {MAX_BYTES // 10**6} MB. Save only what lies near the flight."
_DRAW = "meshpilot plans its own route: draw a polygon round the target, and save it as GeoJSON or KML."
_XML = re.compile(rb"[\xef\xbb\xbf\xff\xfe\0\s]*<")  # After a byte order mark.
_WAYPOINTS = {
    "a Mission Planner waypoint file": re.compile(rb"\A.{0,3}QGC WPL"),
    "a table of waypoints": re.compile(rb"\A[^\n{<]*latitude[^\n]*longitude", re.IGNORECASE),
}


def read_drawing(path: Path) -> Drawing:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"It cannot be read ({error.strerror}). Give a GeoJSON, KML or KMZ file.") from error
    return parse_drawing(content, path.name)


def parse_drawing(content: bytes, file_name: str) -> Drawing:
    if len(content) > MAX_BYTES:
        raise BadInput(TOO_LARGE)
    if not content.strip():
        raise BadInput("It is empty. Save a polygon and a take-off point in it.")
    drawing = Drawing()
    if content.startswith(b"PK"):
        members = _unzipped(content)
        names = {name for name, _ in members}
        for _, kml in members:
            add_kml(kml, drawing, names)
    elif _XML.match(content):
        add_kml(content, drawing)
    else:
        drawing = _from_json(content)
    drawing.titles.append(file_name)
    return drawing


def _from_json(content: bytes) -> Drawing:
    refuse_gis_file(content)
    for kind, pattern in _WAYPOINTS.items():
        if pattern.match(content[:200]):
            raise BadInput(f"It is {kind}, not a region. {_DRAW}")
    try:
        document = json.loads(content, object_pairs_hook=_each_once)
    except RecursionError as error:
        raise BadInput("It is not GeoJSON (it is nested too deeply). Give GeoJSON, KML or KMZ.") from error
    except ValueError as error:
        raise BadInput(f"It is not GeoJSON ({error}). Give GeoJSON in UTF-8, KML or KMZ.") from error
    if isinstance(document, dict) and document.get("fileType") == "Plan":
        raise BadInput(f"It is a QGroundControl plan of waypoints, not a region. {_DRAW}")
    return from_geojson(document)


def _each_once(members: list[tuple[str, object]]) -> dict[str, object]:
    """A second `features` or `role` would silently replace the first."""
    found: dict[str, object] = {}
    for name, value in members:
        if found.setdefault(name, value) != value:
            raise ValueError(f"{name!a:.40} is given twice")
    return found


def _unzipped(content: bytes) -> list[tuple[str, bytes]]:
    """Every KML file in it by name, since the first may only link to the others."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = [each for each in archive.infolist() if _is_kml(PurePosixPath(each.filename))]
            if not members:
                raise zipfile.BadZipFile("it holds no KML file")
            if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members):
                raise zipfile.BadZipFile("it is not packed with Deflate")  # zipfile unpacks the others without a bound.
            if sum(each.file_size for each in members) > MAX_BYTES:
                raise BadInput(TOO_LARGE)
            return [(each.filename, archive.open(each).read(each.file_size)) for each in members]
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError, OverflowError) as error:
        raise BadInput(f"It cannot be read as KMZ ({error}). Give a GeoJSON, KML or KMZ file.") from error


def _is_kml(path: PurePosixPath) -> bool:
    return path.suffix.lower() == ".kml" and not path.name.startswith("._")  # macOS adds such a twin to each file.
