"""Raster MBTiles: an SQLite file of ready tiles."""

import io
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
from markupsafe import Markup
from PIL import Image

from app.errors import BadInput
from app.formats.aerial.tiles import MAX_ZOOM, TILE_PX, MapFacts, Tile

_FORMATS = ("PNG", "JPEG", "WEBP")
_MAX_TILE_PX = 1024
_MAX_CREDIT_CHARACTERS = 300
_SURVEY_S, _LOOK_UP_S = 60.0, 2.0  # `tiles` may be a view, and a view may never end.
_VECTOR = "This MBTiles file holds vector tiles, which the map cannot draw. Export it as raster tiles: PNG or JPEG."
_NO_PICTURES = f"This MBTiles file's tiles are not PNG, JPEG or WebP of up to {_MAX_TILE_PX} pixels. Export it again."


def prepare(path: Path) -> MapFacts:
    """Checks the file, and gives it an index if it has none. Its own word on zooms and bounds is often wrong."""
    with _opened(path, "mode=rw", _SURVEY_S) as database:
        kinds = dict(database.execute("SELECT lower(name), type FROM sqlite_master"))
        if "tiles" not in kinds:
            raise BadInput(
                "This database has no `tiles` table, so it is not MBTiles. Export raster MBTiles or GeoTIFF."
            )
        if kinds["tiles"] == "table" and not database.execute("PRAGMA index_list(tiles)").fetchone():
            database.execute("CREATE INDEX meshpilot_tiles ON tiles (zoom_level, tile_column, tile_row)")
        rows = database.execute("SELECT name, value FROM metadata LIMIT 1000") if "metadata" in kinds else ()
        metadata = {str(name).lower(): str(value or "") for name, value in rows}
        if metadata.get("format", "").lower() in ("pbf", "mvt"):
            raise BadInput(_VECTOR)
        if not (first := database.execute("SELECT tile_data FROM tiles LIMIT 1").fetchone()):
            raise BadInput("This MBTiles file holds no tiles. Export it again, with an area and zoom levels chosen.")
        _decode(first[0])
        rows_from_south = metadata.get("scheme", "").lower() != "xyz"
        low, high = (
            int(database.execute(f"SELECT {end}(zoom_level) FROM tiles").fetchone()[0]) for end in ("min", "max")
        )
        bounds = _narrowed(_tiled_bounds(database, high, rows_from_south), metadata.get("bounds", ""))
    credit = Markup(metadata.get("attribution", "")[:5000]).striptags()[:_MAX_CREDIT_CHARACTERS]
    return MapFacts("mbtiles", bounds, low, high, credit, rows_from_south)


def draw(path: Path, facts: MapFacts, tile: Tile) -> Image.Image | None:
    """Where the file has no such tile, its part of the nearest coarser one is enlarged."""
    query = "SELECT tile_data FROM tiles WHERE zoom_level = ? AND tile_column = ? AND tile_row = ?"
    with _opened(path, "immutable=1", _LOOK_UP_S) as database:
        for zoom in range(min(tile.zoom, facts.max_zoom), facts.min_zoom - 1, -1):
            parts = 2 ** (tile.zoom - zoom)
            (column, across), (row, down) = divmod(tile.column, parts), divmod(tile.row, parts)
            stored_row = 2**zoom - 1 - row if facts.rows_from_south else row
            if found := database.execute(query, (zoom, column, stored_row)).fetchone():
                picture = _decode(found[0])
                width, height = picture.width / parts, picture.height / parts
                box = across * width, down * height, (across + 1) * width, (down + 1) * height
                return picture if parts == 1 else picture.resize((TILE_PX, TILE_PX), Image.Resampling.BICUBIC, box)
    return None


@contextmanager
def _opened(path: Path, mode: str, patience_s: float) -> Iterator[sqlite3.Connection]:
    deadline_s = time.monotonic() + patience_s
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            database.execute("PRAGMA trusted_schema = OFF")
            database.set_progress_handler(lambda: time.monotonic() > deadline_s, 10_000)
            yield database
    except (sqlite3.Error, TypeError, ValueError) as error:
        raise BadInput("This MBTiles file is damaged or cut short. Copy or export it again.") from error


def _decode(content: bytes) -> Image.Image:
    if content[:2] == b"\x1f\x8b" or content[:1] == b"\x1a":  # A vector tile, with or without gzip.
        raise BadInput(_VECTOR)
    try:
        picture = Image.open(io.BytesIO(content), formats=_FORMATS)
        if max(picture.size) <= _MAX_TILE_PX:
            return picture.convert("RGBA")
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise BadInput(_NO_PICTURES) from error
    raise BadInput(_NO_PICTURES)


def _tiled_bounds(database: sqlite3.Connection, zoom: int, rows_from_south: bool) -> tuple[float, float, float, float]:
    query = "SELECT min(tile_column), max(tile_column), min(tile_row), max(tile_row) FROM tiles WHERE zoom_level = ?"
    left, right, top, bottom = numbers = [int(number) for number in database.execute(query, (zoom,)).fetchone()]
    if not 0 <= zoom <= MAX_ZOOM or not all(0 <= number < 2**zoom for number in numbers):
        raise BadInput(f"This file's tiles are not a web map's, of zoom 0 to {MAX_ZOOM}. Export it in EPSG:3857.")
    if rows_from_south:
        top, bottom = 2**zoom - 1 - bottom, 2**zoom - 1 - top
    (west, east), (north, south) = Tile(zoom, 0, 0).to_earth(np.array([left, right + 1]), np.array([top, bottom + 1]))
    return float(west), float(south), float(east), float(north)


def _narrowed(bounds: tuple[float, float, float, float], stated: str) -> tuple[float, float, float, float]:
    """The tiles at the edge are partly empty, so stated bounds that lie among them are the better ones."""
    with suppress(ValueError):
        west, south, east, north = map(float, stated.split(","))
        west, south, east, north = (
            max(west, bounds[0]),
            max(south, bounds[1]),
            min(east, bounds[2]),
            min(north, bounds[3]),
        )
        if west < east and south < north:
            return west, south, east, north
    return bounds
