"""The inputs, each with the product's reader that meets it."""

import json
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from app.capture.photos import read_photos
from app.capture.video import read_video
from app.depth.stereo.cds_weights import load_network
from app.errors import BadInput
from app.formats.aerial.geotiff import prepare
from app.formats.aerial.picture import open_aerial
from app.formats.mission.archive import MANIFEST_FILE
from app.formats.mission.archive_reader import open_archive
from app.formats.mission.camera_file import read_camera
from app.formats.record.flight_record import LOG_FILE, VIDEO_FILE
from app.formats.record.summary import summarise
from app.formats.sites.drawing_file import read_drawing
from app.formats.sites.scan_site import site_with_settings
from app.formats.sites.survey_site import survey_site
from app.formats.survey.buildings_file import read_buildings
from app.perception.drones_yolo import YoloDetector
from app.settings import Settings
from app.sim.scenes.glb import read_model
from app.station.station import Station
from app.web.factory import create_app
from benchmarks.fuzz import files, links
from benchmarks.limits import inputs
from benchmarks.limits.inputs import bomb, feature, file, region, ring, sparse


class Case(NamedTuple):
    name: str
    build: Callable[[], Any]  # In an empty working folder.
    read: Callable[[Any], object]
    answer: str | None  # A part of the refusal. None if the input is to be read or passed over.


def _scan(path: Path) -> None:
    site_with_settings(read_drawing(path))


def _survey(path: Path) -> None:
    survey_site(read_drawing(path))


def _unpack(path: Path) -> None:
    with open_archive(path) as archive:
        archive.unpack(Path(), lambda _: None)


def _aerial(path: Path) -> None:
    with open_aerial(path):
        pass


def _request(route: str) -> Callable[[Path], None]:
    """Through the web application, with no socket. The cost includes the start of a station."""

    def send(body: Path) -> None:
        method, path = route.split()
        with closing(Station(Settings(data_dir=Path("data")))) as station, body.open("rb") as stream:
            headers = {"Authorization": f"Bearer {station.token}", "Content-Type": "application/json"}
            client = create_app(station).test_client()
            response = client.open(f"/api/v1{path}", method=method, headers=headers, input_stream=stream)
        if 400 <= response.status_code < 500:
            raise BadInput(f"{response.status_code} {response.text.strip()}")

    return send


def _announced(count: int, suffix: str, size: int = 1) -> Path:
    return file(json.dumps({"files": [{"name": f"{n}{suffix}", "bytes": size} for n in range(count)]}).encode())


def _targets(*rings: list[list[float]]) -> Path:
    return region(feature("Polygon", [each], role="target") for each in rings)


def _record_that_claims(size: int) -> Path:
    file(b"picture", VIDEO_FILE)
    return file(b'{"kind":"picture","stamp_s":0,"index":0,"offset":0,"size":%d}\n' % size, LOG_FILE).parent


def _many_projections() -> Path:
    crs = [{"type": "name", "properties": {"name": f"EPSG:{32601 + zone}"}} for zone in range(60)]
    return region({"type": "Point", "coordinates": [], "crs": each} for each in crs * 800)


def _many_properties() -> Path:
    return region([feature("MultiPolygon", [[ring(4)]] * 900, **{f"a{n}": 1 for n in range(300_000)})])


def _headers_alone(start: bytes) -> bytes:
    return links.BREAK.join(start.replace(b"##", n.to_bytes(2)) + b"\0\0\1\x68\xff" * 280 for n in range(1400))


_UPLOAD, _CHECK = _request("POST /uploads"), _request("POST /plans/check")
_CUE = b"00:00:01,000 --> "

PAST_A_LIMIT = [
    Case("Region of 10 GB", lambda: sparse(10), _scan, "5 MB"),
    Case("Region of 800,000 points", lambda: region([feature("MultiPoint", [[1, 1]] * 800_000)]), _scan, "1,000 sh"),
    Case("Region of 800,000 corners", lambda: _targets([[1, 1]] * 800_000), _scan, "20,000 corners"),
    Case("Target of 19,000 corners", lambda: _targets(ring(19_000)), _scan, "2000"),
    Case("Region a million levels deep", lambda: file(b"[" * 10**6), _scan, "not GeoJSON"),
    Case(
        "KML 500,000 levels deep",
        lambda: file(b"<kml>" + b"<a>" * 500_000 + b"</a>" * 500_000 + b"</kml>"),
        _scan,
        "not KML",
    ),
    Case(
        "KML of 100,000 points",
        lambda: file(b"<Placemark>%s</Placemark>" % (b"<Point><coordinates>1,1</coordinates></Point>" * 100_000)),
        _scan,
        "1,000 shapes",
    ),
    Case("KML with an entity bomb", inputs.entity_bomb, _scan, "not KML"),
    Case("KMZ bomb", lambda: bomb("doc.kml", 100), _scan, "5 MB"),
    Case("KMZ bomb that claims 1 kB", lambda: bomb("doc.kml", 100, claims=1000), _scan, "KMZ"),
    Case("The same in bzip2", lambda: bomb("doc.kml", 200, zipfile.ZIP_BZIP2, claims=1000), _scan, "KMZ"),
    Case("Survey in 900 pieces", lambda: _targets(*(ring(5, 10.0 * n) for n in range(900))), _survey, "limit is 100"),
    Case("Survey 1,000 km across", lambda: _targets(ring(9, radius_m=500_000)), _survey, "limit is 10 km"),
    Case("Buildings of 10 GB", lambda: sparse(10), read_buildings, "200 MB"),
    Case("Camera file of 10 GB", lambda: sparse(10), read_camera, "1 MB"),
    Case("CSV of 101 MB", lambda: b"1" * 101 * 10**6, files.csv, "100 MB"),
    Case("CSV of 24 million rows", lambda: b"t,h_m\n" + b"1,1\n" * 24 * 10**6, files.csv, "lines"),
    Case("SRT of 101 MB", lambda: b"1" * 101 * 10**6, files.srt, "100 MB"),
    Case("SRT of 5 million entries", lambda: _CUE * 5 * 10**6, files.srt, "subtitles"),
    Case("Photo of 144 megapixels", lambda: inputs.png(12_000), read_photos, "100 megapixels"),
    Case("Photo of 10 gigapixels", lambda: inputs.png(100_000), read_photos, "100 megapixels"),
    Case("Aerial photo of 144 megapixels", lambda: inputs.png(12_000), _aerial, "100 megapixels"),
    Case("2,001 photos", lambda: inputs.many_files(2001, ".jpg"), read_photos, "2,000 photos"),
    Case("Video of 10 hours", lambda: inputs.video(16, 600), read_video, "60 minutes"),
    Case("Video 8,208 pixels wide", lambda: inputs.video(8208, 1), read_video, "8192 pixels"),
    Case("Video that claims 16,000x16,000", lambda: file(inputs.key_picture(16_000) * 9, "a.h264"), read_video, "8192"),
    Case("Base map 600,000 pixels wide", lambda: inputs.geotiff(600_000), prepare, "500,000 pixels"),
    Case("Archive of 100,001 entries", lambda: inputs.archive_of(100_001), _unpack, "100,000 entries"),
    Case("Archive with a manifest bomb", lambda: bomb(MANIFEST_FILE, 100), _unpack, "20 MB"),
    Case("The same, claiming 1 kB", lambda: bomb(MANIFEST_FILE, 100, claims=1000), _unpack, "damaged"),
    Case("Archive that claims 1,000 TB", lambda: inputs.archive_that_claims(10**15), _unpack, "Free some space"),
    Case("CDS-MVSNet weights of 10 GB", lambda: sparse(10), load_network, "64 MB"),
    Case("ONNX model of 10 GB", lambda: sparse(10), lambda path: YoloDetector(path, 0.5), "1,000 MB"),
    Case("GLB scene of 10 GB", lambda: sparse(10), read_model, "200 MB"),
    Case("Request of 10 GB", lambda: sparse(10), _CHECK, "1 MB"),
    Case("Request 900,000 levels deep", lambda: file(b"[" * 900_000), _CHECK, "32 levels"),
    Case("Region upload of 10 GB", lambda: sparse(10), _request("POST /regions?name=a.kml"), "5 MB"),
    Case("Corrections of 10 GB", lambda: sparse(10), _request("PUT /missions/1/buildings/corrections"), "20 MB"),
    Case("Base map upload of 101 GB", lambda: sparse(101), _request("POST /basemaps?name=a.tif"), "100 GB"),
    Case("Upload of 101 GB", lambda: _announced(101, ".jpg", 10**9), _UPLOAD, "100 GB"),
    Case("Upload of 2,001 photos", lambda: _announced(2001, ".jpg"), _UPLOAD, "2,000"),
    Case("Upload of 10,001 files", lambda: _announced(10_001, ".txt"), _UPLOAD, "10000"),
]

COSTLY = [
    Case(
        "Zone that is a scribbled line",
        lambda: region([feature("LineString", inputs.scribble(19_000), role="no-fly")]),
        _scan,
        "crosses itself",
    ),
    Case(
        "Survey of a scribbled polygon",
        lambda: region([feature("Polygon", [inputs.scribble(19_000)])]),
        _survey,
        "crosses itself",
    ),
    Case("Region with 300,000 properties", _many_properties, _scan, "properties"),
    Case("Region that keeps changing its `crs`", _many_projections, _scan, "`crs`"),
    Case("SRT with an open bracket", lambda: _CUE + b"GPS(1,2," + b" " * 10**6, files.srt, None),
    Case("CSV with 100,000 clocks", lambda: b"t," * 100_000 + b"\n" + b"1,1\n" * 100, files.csv, "columns"),
    Case("Record whose picture claims 1 TB", lambda: _record_that_claims(10**12), summarise, None),
    Case("Record with a line of 10 GB", lambda: sparse(10, LOG_FILE).parent, summarise, "damaged"),
    Case("State line of 65,000 letters", lambda: b"\1s" + b"a" * 65_000, links.tello, None),
    Case("2 MB of H.264 headers", lambda: _headers_alone(b""), links.h264, None),
    Case("The same by RTP", lambda: _headers_alone(b"\x80\xe0##" + bytes(8) + b"\x68"), links.rtp, None),
    Case("Live picture that claims 16,000x16,000", lambda: inputs.key_picture(16_000), links.h264, None),
    Case("65 kB of false RTCM headers", lambda: b"\xd3\x03" * 32_500, links.rtcm, None),
]
