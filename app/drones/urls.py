"""The URL that names a drone."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from app.drones.mavlink.address import MavlinkAddress as MavlinkAddress
from app.drones.mavlink.address import parse_mavlink_url
from app.drones.simulated import default_model
from app.errors import BadInput

_FORMS = "Use sim:SCENE, tello://192.168.10.1 for a real Tello, or mavlink:udpin:HOST:PORT for PX4 or ArduPilot."
_MODELS = "tello", "edu", "tt", "px4", "ardupilot"
_PORT_NAMES = {"state_port", "video_port"}
_LOGIN = re.compile(r"(?:(?<=//)[^/&]*@|(?<=%2F%2F)(?:(?!%2F)[^/&])*(?:@|%40))", re.IGNORECASE)
_CAMERAS_SECRET = re.compile(r"((?:pass|passwd|password|pwd|token|auth)(?:=|%3D))[^&]*", re.IGNORECASE)


@dataclass(frozen=True)
class TelloAddress:
    host: str
    port: int = 8889
    state_port: int = 8890  # On this computer, as is the next.
    video_port: int = 11111

    @property
    def ports(self) -> tuple[int, int]:
        return self.state_port, self.video_port


DroneAddress = TelloAddress | MavlinkAddress


@dataclass(frozen=True)
class SimulatedDrone:
    scene: str  # A built-in name or a GLB file.
    model: str | None = None  # None for the scene's usual one.

    @property
    def model_or_default(self) -> str:
        return self.model or default_model(self.scene)


def parse_drone_url(url: str) -> DroneAddress | SimulatedDrone:
    scheme, _, rest = url.strip().partition(":")
    match scheme.lower():
        case "sim" if rest:
            return _simulated(rest)
        case "tello":
            return parse_tello_url(url)
        case "mavlink":
            return parse_mavlink_url(url)
    raise BadInput(f"'{without_login(url)}' does not name a drone. {_FORMS}")


def is_simulated(url: str) -> bool:
    """Never refuses, so it also serves for a URL that was kept or is still to be checked."""
    return url.strip().lower().startswith("sim:")


def is_autopilot(url: str) -> bool:
    """Whether the URL names a MAVLink drone, real or simulated."""
    if isinstance(drone := parse_drone_url(url), SimulatedDrone):
        return drone.model_or_default in ("px4", "ardupilot")
    return isinstance(drone, MavlinkAddress)


def scene_named(url: str) -> str:
    """Empty for a real drone, or none."""
    return drone.scene if url and isinstance(drone := parse_drone_url(url), SimulatedDrone) else ""


def without_login(url: str) -> str:
    """For what is kept or passed on. Some cameras take their password in the path or the query."""
    return url if is_simulated(url) else _CAMERAS_SECRET.sub(r"\1", _LOGIN.sub("", url))


def _simulated(text: str) -> SimulatedDrone:
    """A file's name may hold a question mark too."""
    scene, asks, model = text.rpartition("?model=")
    if not asks:
        return SimulatedDrone(text)
    if not scene or model.lower() not in _MODELS:
        raise BadInput(f"'sim:{text}' is not a simulated drone. Write sim:SCENE?model={'|'.join(_MODELS)}.")
    return SimulatedDrone(scene, model.lower())


def parse_address(url: str) -> DroneAddress:
    """For a URL that cannot be `sim:`, such as the one that the simulator prints."""
    if isinstance(address := parse_drone_url(url), SimulatedDrone):
        raise BadInput(f"'{url}' is not the address of a drone. {_FORMS}")
    return address


def parse_tello_url(url: str) -> TelloAddress:
    malformed = BadInput(
        f"'{url}' is not a Tello's address. Write tello://HOST[:PORT][?state_port=N&video_port=N], "
        "with an IPv4 address or a host name, and ports from 1 to 65535."
    )
    try:
        parts = urlsplit(url.strip())
        ports = {name: int(value) for name, value in parse_qsl(parts.query, keep_blank_values=True)}
        is_known = ports.keys() <= _PORT_NAMES and not (parts.path.strip("/") or parts.fragment or parts.username)
        if parts.port is not None:
            ports["port"] = parts.port
    except ValueError:
        raise malformed from None
    if not (is_known and parts.hostname and ":" not in parts.hostname and all(0 < n < 2**16 for n in ports.values())):
        raise malformed
    address = TelloAddress(parts.hostname, **ports)
    if address.state_port == address.video_port:
        raise BadInput(f"'{url}' gives telemetry and video the same port. Give each its own.")
    return address
