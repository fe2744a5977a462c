"""`mavlink:CONNECTION[?OPTION=VALUE&...]`. Only these forms are opened: pymavlink's own strings can run programs."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast
from urllib.parse import unquote, urlsplit

from app.errors import BadInput

_FORMS = (
    "Write mavlink:udpin:HOST:PORT, mavlink:udpout:HOST:PORT, mavlink:tcp:HOST:PORT or mavlink:serial:DEVICE[:BAUD]."
)
_NETWORK = re.compile(r"(udpin|udpout|udp|tcp):(?://)?([a-z0-9][a-z0-9._-]*):([0-9]{1,5})/?", re.IGNORECASE)
_SERIAL = re.compile(r"(?:serial:(?://)?)?(/dev/[\w./:+-]+?|COM[0-9]+)(?:[:,]([0-9]{4,7}))?", re.IGNORECASE)
_USUAL_BAUD = 57600
_RANGES = {"fov": (10, 150), "tilt": (-30, 90), "system": (1, 254), "endurance": (2, 120)}
_OPTIONS = ("video", "camera", "rtcm", *_RANGES)
_NTRIP_PORT = 2101

Transport = Literal["udpin", "udpout", "tcp", "serial"]


@dataclass(frozen=True)
class Connection:
    transport: Transport
    host: str  # Or the serial device.
    port: int  # Or its baud rate.

    def __str__(self) -> str:
        return f"{self.transport}:{self.host}:{self.port}"


@dataclass(frozen=True)
class VideoSource:
    transport: Literal["rtsp", "udp", "tcp"]
    host: str  # For UDP it is this computer's, and may be empty.
    port: int
    url: str = ""  # Only RTSP needs it. It may hold a password.

    def __str__(self) -> str:
        return f"{self.transport}://{self.host}:{self.port}"


@dataclass(frozen=True)
class CorrectionSource:
    connection: Connection
    mount: str | None = None  # Of an NTRIP caster, as is the next.
    login: str | None = None


@dataclass(frozen=True)
class MavlinkAddress:
    connection: Connection
    video: VideoSource | None = None  # None: where the vehicle says.
    camera: Path | None = None
    fov_deg: float | None = None  # Across the picture.
    tilt_deg: float | None = None  # Of a camera with no gimbal, below the horizon.
    system: int | None = None
    endurance_min: float | None = None  # For a drone that does not measure its battery.
    corrections: CorrectionSource | None = None

    @property
    def host(self) -> str:
        """A serial port is on this computer."""
        return "127.0.0.1" if self.connection.transport == "serial" else self.connection.host


def parse_mavlink_url(url: str) -> MavlinkAddress:
    text, _, query = url.strip().partition(":")[2].partition("?")
    if not (connection := _connection(text.removeprefix("//"))):
        raise BadInput(f"{text!r} is not a MAVLink connection. {_FORMS}")
    options = _options(query)
    numbers = {name: _number(name, value) for name, value in options.items() if name in _RANGES}
    if "camera" in options and "fov" in options:
        raise BadInput("The drone's URL gives both camera= and fov=. Leave out fov=.")
    return MavlinkAddress(
        connection,
        video=parse_video_source(options["video"]) if "video" in options else None,
        camera=Path(options["camera"]).expanduser() if "camera" in options else None,
        fov_deg=numbers.get("fov"),
        tilt_deg=numbers.get("tilt"),
        system=int(numbers["system"]) if "system" in numbers else None,
        endurance_min=numbers.get("endurance"),
        corrections=_correction_source(options["rtcm"]) if "rtcm" in options else None,
    )


def parse_video_source(text: str) -> VideoSource:
    """A bare number is a UDP port, as in VIDEO_STREAM_INFORMATION."""
    scheme, host, port = _split(f"udp://:{text}" if text.isdecimal() else text)
    if scheme in ("rtsp", "rtsps") and host:
        return VideoSource("rtsp", host, port or 554, scheme + text[len(scheme) :])
    if scheme in ("udp", "rtp", "mpegts") and port:
        return VideoSource("udp", host, port)
    if scheme == "tcp" and host and port:
        return VideoSource("tcp", host, port)
    raise BadInput("The video's address is not one that can be used. Write video=rtsp://HOST/PATH or udp://HOST:PORT.")


def _connection(text: str) -> Connection | None:
    if (network := _NETWORK.fullmatch(text)) and 0 < int(network[3]) < 2**16:
        transport = network[1].lower()
        return Connection(cast(Transport, "udpin" if transport == "udp" else transport), network[2], int(network[3]))
    if (serial := _SERIAL.fullmatch(text)) and ".." not in serial[1]:
        return Connection("serial", serial[1], int(serial[2] or _USUAL_BAUD))
    return None


def _options(query: str) -> dict[str, str]:
    """An RTSP address is taken as typed, with any query of its own."""
    options: dict[str, str] = {}
    last = ""
    for pair in filter(None, query.split("&")):
        name, _, value = pair.partition("=")
        if name not in _OPTIONS and last == "video" and "?" in options[last]:
            options[last] += f"&{pair}"
        elif name in _OPTIONS and name not in options and value:
            options[last := name] = value if "://" in value else unquote(value)
        else:
            raise BadInput(f"The drone's URL has {name!r} twice, empty or misspelt. It takes {', '.join(_OPTIONS)}.")
    if not all(value.isprintable() for value in options.values()):
        raise BadInput("The drone's URL holds a control character. Type it again.")
    return options


def _number(name: str, text: str) -> float:
    least, most = _RANGES[name]
    try:
        number = float(int(text) if name == "system" else text)
    except (ValueError, OverflowError):
        number = math.nan
    if not least <= number <= most:
        raise BadInput(f"The drone's URL has {name}={text}. Give a number from {least} to {most}.")
    return number


def _correction_source(text: str) -> CorrectionSource:
    if connection := _connection(text):
        return CorrectionSource(connection)
    scheme, host, port = _split(text)
    if scheme == "ntrip" and host and (mount := (parts := urlsplit(text)).path.strip("/")):
        login = unquote(f"{parts.username}:{parts.password or ''}") if parts.username else None
        return CorrectionSource(Connection("tcp", host, port or _NTRIP_PORT), unquote(mount), login)
    raise BadInput(
        "The source of RTK corrections is not one that can be used. "
        "Write rtcm=ntrip://USER:PASSWORD@HOST:PORT/MOUNT, tcp:HOST:PORT, udpin:HOST:PORT or serial:DEVICE:BAUD."
    )


def _split(url: str) -> tuple[str, str, int | None]:
    """The scheme is empty if the rest is malformed."""
    try:
        parts = urlsplit(url)
        host = parts.hostname or ""
        is_sound = url.isprintable() and url == url.strip() and re.fullmatch(r"[a-z0-9._-]*", host)
        return parts.scheme if is_sound else "", host, parts.port
    except ValueError:
        return "", "", None
