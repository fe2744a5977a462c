"""What the MAVLink driver makes of a ground station's telemetry log: a summary and the track."""

import json
import math
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from pyproj import Geod

from app.drones.mavlink.outfit import Outfit
from app.drones.mavlink.session import Session
from app.drones.mavlink.transport.log_link import LogLink
from app.errors import BadInput
from app.formats.record.tlog import read_tlog
from app.messages import GpsFix, Telemetry

TRACK_FILE = "track.geojson"
_VERSION = 1
_TRACK_EVERY_S = 0.5
_LONGEST_GAP_S = 5.0  # Nothing is presumed of a longer silence.


@dataclass
class LoggedFlight:
    stack: str = ""
    system: int = 0
    has_others: bool = False
    length_s: float = 0.0
    airborne_s: float = 0.0
    highest_m: float = 0.0
    fastest_mps: float = 0.0
    battery_pct: tuple[float, float] | None = None  # First and last.
    modes: list[str] = field(default_factory=list)
    track: list[tuple[float, GpsFix]] = field(default_factory=list)  # While the motors ran.

    @property
    def flown_m(self) -> float:
        places = [fix.longitude_deg for _, fix in self.track], [fix.latitude_deg for _, fix in self.track]
        return float(Geod(ellps="WGS84").line_length(*places)) if len(self.track) > 1 else 0.0

    def summary(self) -> dict[str, str]:
        kinds = ", ".join(dict.fromkeys(fix.kind.upper() for _, fix in self.track))
        return {
            "Vehicle": f"{self.stack}, system {self.system}" + ", the first of several" * self.has_others,
            "Log": f"{self.length_s:.0f} s, {self.airborne_s:.0f} s of it in the air",
            "Track": f"{self.flown_m:.0f} m, with a fix of {kinds}" if self.track else "none: no fix while armed",
            "Highest": f"{self.highest_m:.1f} m above home",
            "Fastest": f"{self.fastest_mps:.1f} m/s",
            "Battery": "{:.0f} % to {:.0f} %".format(*self.battery_pct) if self.battery_pct else "not measured",
            "Modes": ", ".join(self.modes),
        }

    def geojson(self) -> bytes:
        """Altitudes are above sea level, and times are seconds from the start of the log."""
        line = [[round(f.longitude_deg, 7), round(f.latitude_deg, 7), round(f.altitude_m, 2)] for _, f in self.track]
        geometry = {"type": "LineString", "coordinates": line} if len(line) > 1 else None
        properties = {"version": _VERSION, "times_s": [round(at_s, 2) for at_s, _ in self.track]}
        feature = {"type": "Feature", "properties": properties, "geometry": geometry}
        return json.dumps({"type": "FeatureCollection", "features": [feature]}).encode()

    def note(self, telemetry: Telemetry, *, armed: bool, battery_measured: bool) -> None:
        step_s, self.length_s = telemetry.stamp_s - self.length_s, telemetry.stamp_s
        if battery_measured:
            self.battery_pct = self.battery_pct[0] if self.battery_pct else telemetry.battery_pct, telemetry.battery_pct
        if telemetry.airborne:
            self.airborne_s += step_s if step_s <= _LONGEST_GAP_S else 0.0
            self.highest_m = max(self.highest_m, telemetry.height_m)
            self.fastest_mps = max(self.fastest_mps, math.hypot(*telemetry.velocity_mps[:2]))
        if armed and telemetry.fix and (not self.track or self.length_s - self.track[-1][0] >= _TRACK_EVERY_S):
            self.track.append((self.length_s, telemetry.fix))


def replay_tlog(path: Path) -> LoggedFlight:
    link, flight, last_s = LogLink(read_tlog(path)), LoggedFlight(), 0.0
    session = Session(link, Outfit())
    modes: list[str] = []
    while (now_s := link.next_s) is not None:
        news, last_s = session.receive(now_s), now_s
        session.wire.take_log()
        if autopilot := session.autopilot:
            modes += map(autopilot.stack.mode_name, session.modes_heard)
            vehicle = autopilot.vehicle
            for telemetry in (each for each in news if isinstance(each, Telemetry)):
                flight.note(telemetry, armed=vehicle.armed, battery_measured=vehicle.gauge.is_measured)
    if session.autopilot is None:
        raise BadInput(
            f"{path} holds no heartbeat of a PX4 or ArduPilot multicopter. "
            "Give a .tlog of one from QGroundControl or Mission Planner; a .bin or .ulg log is not one."
        )
    flight.stack, flight.system, flight.length_s = session.autopilot.stack.name, session.wire.target[0], last_s
    flight.modes, flight.has_others = [mode for mode, _ in groupby(modes)], session.wrong_vehicle is not None
    return flight
