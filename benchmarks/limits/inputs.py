"""Inputs that are cheap to make and dear to read: sparse files, bombs, and headers that lie."""

import io
import json
import struct
import zipfile
import zlib
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
import rasterio
from rasterio.transform import Affine

from app.formats.mission.archive import MANIFEST_FILE, Manifest
from app.geometry.arrays import Floats
from benchmarks.fuzz.files import zipped
from benchmarks.fuzz.seeds import MISSION, TAKEOFF


def file(content: bytes, name: str = "input", size: int = 0) -> Path:
    """In the working folder. Up to `size` it goes on with zeros, which take no room on the disk."""
    with Path(name).open("wb") as written:
        written.write(content)
        written.truncate(max(size, len(content)))
    return Path(name)


def sparse(gigabytes: int, name: str = "input") -> Path:
    return file(b"", name, gigabytes * 10**9)


def many_files(count: int, suffix: str) -> Path:
    for number in range(count):
        Path(f"{number}{suffix}").touch()
    return Path()


def png(side_px: int) -> Path:
    """It has no pixels."""
    chunks = b"IHDR" + struct.pack(">IIBBBBB", side_px, side_px, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(b""), b"IEND"
    framed = ((len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks)
    return file(b"\x89PNG\r\n\x1a\n" + b"".join(framed), "input.png")


def geotiff(side_px: int) -> Path:
    place = {"crs": "EPSG:32632", "transform": Affine(0.01, 0, 500_000, 0, -0.01, 5_000_000)}
    blocks = {"tiled": True, "blockxsize": 4096, "blockysize": 4096, "sparse_ok": True, "compress": "deflate"}
    rasterio.open("input.tif", "w", "GTiff", side_px, side_px, 1, dtype="uint8", **place, **blocks).close()
    return Path("input.tif")


def video(width_px: int, minutes: int) -> Path:
    """Three pictures, a third of that time apart."""
    with av.open("input.mkv", "w") as container:
        stream: Any = container.add_stream("libx264", Fraction(1, 20 * minutes), {"preset": "ultrafast"})
        stream.width, stream.height = width_px, 16
        for _ in range(3):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((16, width_px, 3), np.uint8))))
        container.mux(stream.encode())
    return Path("input.mkv")


def key_picture(side_px: int) -> bytes:
    """H.264 headers that claim this size, and the start of a key picture."""

    def golomb(*values: int) -> str:
        return "".join(f"{value + 1:b}".zfill(2 * (value + 1).bit_length() - 1) for value in values)

    def unit(header: bytes, bits: str) -> bytes:
        bits += "1" + "0" * (-(len(bits) + 1) % 8)
        return b"\0\0\0\1" + header + int(bits, 2).to_bytes(len(bits) // 8)

    blocks = side_px // 16 - 1
    sequence = unit(b"\x67\x42\x00\x3e", golomb(0, 0, 2, 1) + "0" + golomb(blocks, blocks) + "1100")
    picture = unit(b"\x68", golomb(0, 0) + "00" + golomb(0, 0, 0) + "000" + golomb(0, 0, 0) + "000")
    return sequence + picture + unit(b"\x65", golomb(0, 7, 0) + "0000" + golomb(0) + "00" + golomb(0) + "00100111" * 9)


def bomb(name: str, megabytes: int, method: int = zipfile.ZIP_DEFLATED, claims: int | None = None) -> Path:
    with zipfile.ZipFile(content := io.BytesIO(), "w", method, compresslevel=1) as archive:
        with archive.open(name, "w") as entry:
            for _ in range(megabytes):
                entry.write(bytes(10**6))
        archive.filelist[0].file_size = claims or archive.filelist[0].file_size
    return file(content.getvalue())


def archive_that_claims(size: int) -> Path:
    path = bomb("mesh.glb", 1, claims=size)
    with zipfile.ZipFile(path, "a") as archive:
        manifest = Manifest(version=1, mission=MISSION, files={"mesh.glb": size})
        archive.writestr(MANIFEST_FILE, manifest.model_dump_json())
    return path


def archive_of(entries: int) -> Path:
    return file(zipped({str(number): b"" for number in range(entries)}, zipfile.ZIP_STORED))


def ring(corners: int, east_m: float = 9.0, radius_m: float = 3.0) -> list[list[float]]:
    angles = np.linspace(0, 2 * np.pi, corners)
    return _on_earth(radius_m * np.column_stack([np.cos(angles), np.sin(angles)]) + (east_m, 0))


def scribble(corners: int) -> list[list[float]]:
    """It crosses itself about an eighth of the square of its corners times."""
    return _on_earth(np.random.default_rng(1).uniform(5, 80, (corners, 2)))


def feature(kind: str, coordinates: Any, **properties: Any) -> dict[str, Any]:
    return {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}


def region(features: Iterable[dict[str, Any]]) -> Path:
    takeoff = feature("Point", [TAKEOFF.longitude_deg, TAKEOFF.latitude_deg], heading=0)
    document = {"type": "FeatureCollection", "features": [takeoff, *features]}
    return file(json.dumps(document, separators=(",", ":")).encode())


def entity_bomb() -> Path:
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    return file(f'<!DOCTYPE kml [<!ENTITY e0 "ha">{entities}]><kml>&e9;</kml>'.encode())


def _on_earth(points_m: Floats) -> list[list[float]]:
    return TAKEOFF.to_earth(points_m).round(9).tolist()
