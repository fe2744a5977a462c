"""Sound inputs for the fuzzer to start from, made by our own writers and simulator where we have one."""

import json
import math
import zipfile
from datetime import UTC, datetime
from fractions import Fraction
from functools import cache

import av
import numpy as np
import shapely

from app.drones.h264 import DATAGRAM_BYTES
from app.drones.interface import Datagram
from app.drones.mavlink.driver import MavlinkDriver
from app.drones.mavlink.transport.wire import Parser
from app.drones.rig_protocol import Sensed, datagrams_of
from app.drones.tello.driver import TelloDriver
from app.formats.mission.archive import Manifest, MissionRow, archive_chunks
from app.formats.record.flight_record import Recorder
from app.formats.sites.plan_file import Circle, PlanSettings, plan_file
from app.formats.sites.role_names import Role
from app.formats.sites.roles import Area, Marker, Region
from app.formats.survey.buildings_file import buildings_geojson
from app.geometry.arrays import Floats
from app.geometry.buildings import Building
from app.geometry.geodesy import Takeoff
from app.messages import CommandLogged, FlightEnded, GpsFix, MappingStarted, RigReading, Telemetry, VideoPacket
from app.sim.links.stepped import stepped_drone
from app.sim.mavlink.rtp import Packetiser
from app.sim.options import MAVLINK_MODELS, TELLO_MODELS, Model, SimOptions
from benchmarks.fuzz.files import RECORD_FILES, as_tlog, written, zipped
from benchmarks.fuzz.links import BREAK, TICK_S, fly

TAKEOFF = Takeoff(8.5, 47.4, heading_deg=30.0)
MISSION = MissionRow(
    kind="scan",
    name="Shed",
    notes="",
    request={"drone": "sim:shed"},
    status="complete",
    reason=None,
    started_at=datetime(2026, 5, 1, tzinfo=UTC),
    ended_at=datetime(2026, 5, 2, tzinfo=UTC),
    starts=1,
)
_FLIGHT_TICKS = 160
_REPEAT_TICKS = 4  # Telemetry is thinned to this, since a short input is run more often.
_ANSWERS = "reply", "COMMAND_ACK", "PARAM_VALUE", "STATUSTEXT"
_RARE_PACKETS = 263, 265, 269, 285  # Of cameras and gimbals.


class _Tap:
    """A link to a simulated drone that keeps what it hears, as the parts of an input."""

    def __init__(self, model: Model) -> None:
        self._drone = stepped_drone("open-field", 1, video=False, options=SimOptions(model, fps=2))
        self.send, self.close = self._drone.send, self._drone.close
        self.parts: list[bytes] = []
        self._tick, self._kept_ticks = 0, dict[str, float]()

    def receive(self, now_s: float) -> list[Datagram]:
        arrived, tick = self._drone.receive(now_s), round(now_s / TICK_S)
        for datagram in arrived:
            if datagram.channel in ("state", "reply"):
                self._keep(datagram.channel, datagram.channel[0].encode() + datagram.data, tick)
            for packet in Parser().parse(datagram.data) if datagram.channel == "mavlink" else ():
                frame = bytes(packet.get_msgbuf())
                self._keep(f"{packet.get_type()} {frame[6]}", frame[5:9] + frame[10:-2], tick)
        return arrived

    def _keep(self, kind: str, part: bytes, tick: int) -> None:
        if kind.startswith(_ANSWERS) or tick - self._kept_ticks.get(kind, -math.inf) >= _REPEAT_TICKS:
            self.parts.append(bytes([tick - self._tick]) + part)
            self._tick = self._kept_ticks[kind] = tick


@cache
def _flight(model: Model) -> list[bytes]:
    tap = _Tap(model)
    fly(MavlinkDriver(tap) if model in MAVLINK_MODELS else TelloDriver(tap), TICK_S * np.arange(_FLIGHT_TICKS))
    tap.close()
    return tap.parts


def tello() -> list[bytes]:
    return [BREAK.join(_flight(model)[:count]) for model in TELLO_MODELS for count in (12, None)]


def mavlink() -> list[bytes]:
    rare = [b"\0\1\1" + kind.to_bytes(2, "little") + bytes(range(60)) for kind in _RARE_PACKETS]
    return [BREAK.join(_flight(model)[:count] + rare) for model in MAVLINK_MODELS for count in (30, None)]


def tlog() -> list[bytes]:
    flights = [BREAK.join(_flight(model)[:120]) for model in MAVLINK_MODELS]
    return [*(b"+" + flight for flight in flights), *map(as_tlog, flights)]


def pictures(preset: str) -> list[bytes]:
    """The quickest preset is like a Tello's stream. The others add B-frames and the High profile."""
    codec = av.CodecContext.create("libx264", "w")
    codec.width, codec.height, codec.pix_fmt, codec.time_base = 64, 48, "yuv420p", Fraction(1, 30)
    codec.thread_count, codec.options = 1, {"preset": preset}
    image = np.random.default_rng(1).integers(0, 256, (48, 64, 3), np.uint8)
    frames = [av.VideoFrame.from_ndarray(np.roll(image, shift, axis=1), format="rgb24") for shift in range(4)]
    return [bytes(packet) for frame in (*frames, None) for packet in codec.encode(frame)]


def h264() -> list[bytes]:
    return [
        BREAK.join(each[at : at + DATAGRAM_BYTES] for each in film for at in range(0, len(each), DATAGRAM_BYTES))
        for film in map(pictures, ("ultrafast", "medium"))
    ]


def rtp() -> list[bytes]:
    packetiser, film = Packetiser(1), enumerate(pictures("ultrafast"))
    return [BREAK.join(packet for number, picture in film for packet in packetiser.packets(picture, number / 30))]


def rig() -> list[bytes]:
    (whole,) = datagrams_of(1, Sensed(1.0, (1.0, 2.0, 1.0), 0.5, None, 1.0), (b"jpeg",) * 4)
    pieces = datagrams_of(2, Sensed(2.0, (1.0, 2.0, 1.0), 0.5, 2.0, None), (b"jpeg" * 100,) * 4)
    return [b"+" + whole[:-4], BREAK.join(pieces)]


def rtcm() -> list[bytes]:
    return [BREAK.join([b"ICY 200 OK\r\n\r\n", *(b"+" + bytes(size) for size in (19, 354, 800))])]


def srt() -> list[bytes]:
    dialects = (
        "[iso: 100] [latitude: 47.40001] [longitude: 8.50002] [rel_alt: 12.3 abs_alt: 440.1]",
        "F/2.8, GPS (8.50002, 47.40001, 19), D 3.1m, H 12.30m",
        "GPS(47.40001,8.50002,0.0M) BAROMETER:40.3ft Hb:12.0 ",
    )
    cue = "{0}\n00:00:0{0},000 --> 00:00:0{0},999\n{1}\n\n"
    return ["".join(cue.format(second, text) for second in range(3)).encode() for text in dialects]


def csv() -> list[bytes]:
    dialects = {
        "time_s,height_m,range_m,yaw_deg": "{0}.5,1.{0},0.{0},-{0}",
        "Frame;Height (cm);tof": "{0};1.23{0},5;4{0}",
        "timestamp\ttime\th\ttof\tvgx": "17000{0}00\t{0}\t{0}0\t5{0}\t0",
        "datetime,altitude(feet)": "2026-05-01 10:00:0{0}.5,{0}",
    }
    return ["\n".join([head, *map(row.format, range(10)), ""]).encode() for head, row in dialects.items()]


def box(*bounds_m: float) -> Floats:
    return TAKEOFF.to_earth(shapely.get_coordinates(shapely.box(*bounds_m))).round(7)


def geojson() -> list[bytes]:
    areas = [
        Area([box(4, -2, 8, 2)], Role.TARGET, "Shed"),
        Area([box(-9, -9, 20, 9), box(12, 5, 14, 7)], Role.FENCE, None),
        Area([box(12, -7, 14, -5)], Role.NO_FLY, "Pond"),
    ]
    plan = Region(areas, Marker(box(0, 0, 1, 1)[3], TAKEOFF.heading_deg)).to_geojson()
    others = [
        ({"name": "No-fly: mast", "radius": "3 m"}, "Point", box(9, 5, 10, 6)[0].tolist()),
        ({"name": "Road NFZ"}, "LineString", box(-5, -5, -3, 5)[:3].tolist()),
        ({"name": "Field"}, "MultiPolygon", [[box(4, 0, 8, 4).tolist()], [box(14, 0, 18, 4).tolist()]]),
    ]
    features = [
        {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}
        for properties, kind, coordinates in others
    ]
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}}
    return [
        plan_file(plan, PlanSettings(name="Shed", standoff_m=2.5)),
        plan_file(None, PlanSettings(target=Circle(ahead_m=6.0, radius_m=2.0))),
        json.dumps({**plan, "crs": crs, "features": [plan["features"][-1], *features]}).encode(),
    ]


def kml() -> list[bytes]:
    def coordinates(places: Floats) -> str:
        return f"<coordinates>{' '.join(f'{east},{north},0' for east, north in places)}</coordinates>"

    ring = f"<outerBoundaryIs><LinearRing>{coordinates(box(4, -2, 8, 2))}</LinearRing></outerBoundaryIs>"
    role = '<ExtendedData><Data name="role"><value>target</value></Data></ExtendedData>'
    return [
        f"""<?xml version="1.0" encoding="UTF-8"?><kml xmlns="http://www.opengis.net/kml/2.2"><Document>
<Placemark>{role}<MultiGeometry><Polygon>{ring}</Polygon></MultiGeometry></Placemark>
<Placemark><name>Take-off heading 30</name><Point>{coordinates(box(0, 0, 1, 1)[3:4])}</Point></Placemark>
<Folder><name>No-fly</name><Placemark><LineString>{coordinates(box(-5, -5, -3, 5)[:3])}</LineString></Placemark>
</Folder><NetworkLink><Link><href>1.kml</href></Link></NetworkLink></Document></kml>""".encode()
    ]


def kmz() -> list[bytes]:
    methods = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
    return [kml()[0] + BREAK + b"<kml/>", *(zipped({"doc.kml": kml()[0]}, method) for method in methods)]


def buildings() -> list[bytes]:
    found = [Building(shapely.Polygon(box(east_m, 0, east_m + 8, 6)), 0.8) for east_m in (0, 20)]
    return [json.dumps(buildings_geojson(found)).encode()]


def record() -> list[bytes]:
    fix = GpsFix(8.5, 47.4, 440.0, 30.0, 1.5, "3d")
    messages = [
        CommandLogged(0.0, "sent", "takeoff"),
        MappingStarted(0.1, 0.0),
        VideoPacket(0.2, 0, b"picture"),
        RigReading(0.3, 0.2, (b"jpeg",) * 4, None, 1.0, (0.0, 0.0, 1.0), 0.0),
        *(Telemetry(at, 0, 0, 0, (0, 0, 0), 1, 1, 90, 60, True, fix if at == 1 else None) for at in range(1, 9)),
        FlightEnded(9.0, True, True, "Done."),
    ]
    with written(b"") as beside:
        Recorder(beside.parent, scan={"standoff_m": 2.5}).step(messages, 0.0)
        return [BREAK.join(beside.with_name(name).read_bytes() for name in RECORD_FILES)]


def archive() -> list[bytes]:
    sizes = {"mesh.glb": 4, "record/log.jsonl": 2, "map/keyframes/1.jpg": 0}
    with written(b"") as beside:
        for name, size in sizes.items():
            (beside.parent / name).parent.mkdir(parents=True, exist_ok=True)
            (beside.parent / name).write_bytes(bytes(size))
        whole = b"".join(archive_chunks(beside.parent, MISSION))
    return [whole, Manifest(version=1, mission=MISSION, files=sizes).model_dump_json().encode()]
