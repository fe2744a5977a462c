"""Targets for the files that users bring. Each goes as far into the product as the file alone can."""

import io
import json
import struct
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from app.capture.flight_log import read_flight_log
from app.capture.srt import read_srt
from app.errors import BadInput
from app.formats.mission.archive import MANIFEST_FILE
from app.formats.mission.archive_reader import open_archive
from app.formats.record.events import read_events
from app.formats.record.flight_record import LOG_FILE, RIG_FILE, VIDEO_FILE, read_record, read_scan
from app.formats.record.summary import summarise, was_completed
from app.formats.sites.drawing_file import parse_drawing
from app.formats.sites.roles import region_from
from app.formats.sites.scan_site import bounds_with_settings, site_with_settings
from app.formats.sites.survey_site import survey_site
from app.formats.survey.buildings_file import buildings_geojson, read_buildings
from app.missions.flown.tlog_replay import replay_tlog
from benchmarks.fuzz.links import BREAK, TICK_S, mavlink_frame

RECORD_FILES = LOG_FILE, VIDEO_FILE, RIG_FILE
_FRAME_TIMES_S = np.arange(100) / 30
_LOGGED_S = 1.7e9
_LARGEST_ENTRY_BYTES = 100


@contextmanager
def written(data: bytes, name: str = "input") -> Iterator[Path]:
    with TemporaryDirectory(prefix="meshpilot-fuzz-") as folder:
        Path(folder, name).write_bytes(data)
        yield Path(folder, name)


def zipped(members: Mapping[str, bytes], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, method)
    return content.getvalue()


def srt(data: bytes) -> None:
    with written(data) as path:
        json.dumps([asdict(fix) for fix in read_srt(path).fixes.values()], allow_nan=False)


def csv(data: bytes) -> None:
    with written(data) as path:
        log = read_flight_log(path, _FRAME_TIMES_S)
    assert np.isfinite(log.times_s).all() and not np.isinf([log.range_m, log.height_m, log.yaw_rad]).any()


def region(data: bytes) -> None:
    """As the page, a scan, a Go to and a survey each read it."""
    drawing = parse_drawing(data, "site")
    with suppress(BadInput):
        json.dumps(region_from(drawing).to_geojson(), allow_nan=False)
    for reader in (site_with_settings, bounds_with_settings, survey_site):
        with suppress(BadInput):
            reader(drawing)


def kmz(data: bytes) -> None:
    """A zip goes as it is. Anything else is KML files, which are zipped here."""
    members = {f"{number}.kml": part for number, part in enumerate(data.split(BREAK))}
    region(data if data.startswith(b"PK") else zipped(members))


def buildings(data: bytes) -> None:
    with written(data) as path:
        json.dumps(buildings_geojson(read_buildings(path)), allow_nan=False)


def record(data: bytes) -> None:
    """The parts are the log, the video and a rig's pictures."""
    with written(b"", LOG_FILE) as log:
        for name, part in zip(RECORD_FILES, data.split(BREAK), strict=False):
            log.with_name(name).write_bytes(part)
        read_scan(log.parent), was_completed(log.parent)
        json.dumps(asdict(read_events([log])), allow_nan=False)
        json.dumps([asdict(message) for message in read_record(log.parent)], allow_nan=False, default=len)
        summarise(log.parent), read_flight_log(log, _FRAME_TIMES_S)


def archive(data: bytes) -> None:
    """A zip goes as it is. Anything else is a manifest, which is zipped here with the files that it lists."""
    with written(data if data.startswith(b"PK") else _with_its_files(data)) as path:
        (folder := path.with_name("mission")).mkdir()
        with open_archive(path) as opened:
            opened.unpack(folder, lambda _: None)
        assert set(path.parent.iterdir()) == {path, folder}


def tlog(data: bytes) -> None:
    """After a `+`, the parts are those of the `mavlink` target, and are framed and stamped here."""
    with written(as_tlog(data[1:]) if data.startswith(b"+") else data) as path:
        flight = replay_tlog(path)
    flight.summary()
    json.dumps(json.loads(flight.geojson()), allow_nan=False)


def as_tlog(data: bytes) -> bytes:
    at_s, records = _LOGGED_S, []
    for part in filter(None, data.split(BREAK)):
        at_s += part[0] * TICK_S
        records.append(struct.pack(">Q", round(1e6 * at_s)) + mavlink_frame(part[1:]))
    return b"".join(records)


def _with_its_files(manifest: bytes) -> bytes:
    with suppress(Exception):  # The harness cannot make sense of it, and the product is yet to try.
        sizes = json.loads(manifest)["files"]
        files = {name: bytes(min(size, _LARGEST_ENTRY_BYTES)) for name, size in sizes.items()}
        return zipped({**files, MANIFEST_FILE: manifest})
    return zipped({MANIFEST_FILE: manifest})
