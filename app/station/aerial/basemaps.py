"""The base maps on offer: online ones, and the user's own files in the data folder."""

import hashlib
import io
import json
import secrets
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

from PIL import Image

from app.errors import BadInput, Conflict, NotFound
from app.formats.aerial.tiles import MapFacts, Tile
from app.formats.versioned import read_versioned, write_versioned
from app.settings import Settings
from app.station.aerial import basemap_check
from app.station.side_program import run_between_flights

_SIGNATURES = {b"SQLite format 3\0": "mbtiles"} | dict.fromkeys((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), "geotiff")
_VERSION = 1
_CHUNK_BYTES = 1 << 20
_SPARE_BYTES = 500_000_000  # A flight must still find room for its record.
_CHECK_S = 3600.0
_MAP, _ABOUT = "map", "about.json"
_UPLOADING = f".upload-{secrets.token_hex(4)}-"  # Marks this process's own uploads.


@dataclass(frozen=True)
class OnlineMap:
    id: str
    name: str
    tile_url: str
    attribution: str
    kind: str = "online"
    min_zoom: int = 0
    max_zoom: int = 19


@dataclass(frozen=True)
class OwnMap:
    id: str  # From its content, so that a saved plan finds it again on any station.
    name: str
    size_bytes: int
    facts: MapFacts


def online_maps(settings: Settings) -> list[OnlineMap]:
    """The browser fetches their tiles, and only once the user has picked one or set its address."""
    url = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
    maps = [OnlineMap("osm", "OpenStreetMap", url, "© OpenStreetMap contributors")]
    if settings.tile_url:
        host = urlsplit(settings.tile_url).netloc.removeprefix("{s}.")
        maps.insert(0, OnlineMap("online", host, settings.tile_url, settings.tile_attribution))
    return maps


class OwnMaps:
    """Each has a folder, which appears whole or not at all."""

    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "basemaps"

    def all(self) -> list[OwnMap]:
        self._sweep()
        found = []
        for folder in self._folder.glob("*"):
            with suppress(NotFound):
                found.append(self.get(folder.name))
        return sorted(found, key=lambda own: own.name.casefold())

    def get(self, map_id: str) -> OwnMap:
        with suppress(OSError, BadInput):
            if map_id.isalnum() and (own := read_versioned(self._folder / map_id / _ABOUT, OwnMap, _VERSION)):
                return own
        raise NotFound("There is no such base map. It may have been deleted.")

    def add(self, name: str, content: IO[bytes], size_bytes: int, is_flying: Callable[[], bool]) -> OwnMap:
        _yield_to_flight(is_flying)
        self._sweep()
        self._folder.mkdir(exist_ok=True)
        if size_bytes + _SPARE_BYTES > shutil.disk_usage(self._folder).free:
            raise BadInput(f"The station's disk has no room for {size_bytes / 1e9:.1f} GB. Free some, or crop the map.")
        with tempfile.TemporaryDirectory(prefix=_UPLOADING, dir=self._folder) as scratch:
            folder = Path(scratch) / "new"
            folder.mkdir()
            kind, map_id = _receive(content, folder / _MAP)
            if not (self._folder / map_id).exists():
                facts = _check(kind, folder / _MAP, is_flying)
                own = OwnMap(map_id, name, (folder / _MAP).stat().st_size, facts)
                write_versioned(folder / _ABOUT, own, _VERSION)
                with suppress(OSError):  # The same file has just come from another browser.
                    folder.rename(self._folder / map_id)
        return self.get(map_id)

    def delete(self, map_id: str) -> None:
        (self._folder / self.get(map_id).id / _ABOUT).unlink(missing_ok=True)
        self._sweep()

    def tile_png(self, map_id: str, tile: Tile) -> bytes | None:
        facts = self.get(map_id).facts
        return as_png(basemap_check.READERS[facts.kind].draw(self._folder / map_id / _MAP, facts, tile))

    def _sweep(self) -> None:
        """Removes deleted maps, which Windows keeps while they are read, and the uploads of a killed station."""
        for folder in self._folder.glob("*"):
            if not folder.name.startswith(_UPLOADING) and not (folder / _ABOUT).exists():
                shutil.rmtree(folder, ignore_errors=True)


def as_png(tile: Image.Image | None) -> bytes | None:
    if tile is None:
        return None
    png = io.BytesIO()
    tile.save(png, "PNG", compress_level=1)
    return png.getvalue()


def _receive(content: IO[bytes], path: Path) -> tuple[str, str]:
    """Gives the file's kind and its id. One of another kind is refused at its first bytes."""
    chunk = content.read(_CHUNK_BYTES)
    kind = next((kind for signature, kind in _SIGNATURES.items() if chunk.startswith(signature)), None)
    if kind is None:
        raise BadInput("This file is neither MBTiles nor a GeoTIFF. Export the map as one of those, and do not zip it.")
    digest = hashlib.sha256()
    with path.open("wb") as file:
        while chunk:
            digest.update(chunk)
            file.write(chunk)
            chunk = content.read(_CHUNK_BYTES)
    return kind, digest.hexdigest()[:16]


def _check(kind: str, path: Path, is_flying: Callable[[], bool]) -> MapFacts:
    if not (printed := run_between_flights(basemap_check.__name__, [kind, str(path)], is_flying, _CHECK_S)):
        _yield_to_flight(is_flying)
        raise BadInput("This map could not be read. Export it again, or only the part round the site.")
    answer = json.loads(printed)
    if "refusal" in answer:
        raise BadInput(answer["refusal"])
    return MapFacts(**answer)


def _yield_to_flight(is_flying: Callable[[], bool]) -> None:
    if is_flying():
        raise Conflict("A flight needs the station's cores. Add the map when it has ended.")
