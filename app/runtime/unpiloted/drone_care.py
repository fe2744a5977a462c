"""What is done with a drone while no pilot has it: lock it, watch it, and land it."""

import re
import socket
import tempfile
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from app.drones.interface import DroneState, Link
from app.drones.kinds import DroneKind, kind_of, outfitted_kind
from app.drones.mavlink.outfit import Outfit
from app.drones.mavlink.transport.link import MavlinkLink
from app.drones.mavlink.watch import MavlinkReadings, MavlinkWatch
from app.drones.network import resolve
from app.drones.sharing import identity
from app.drones.tello.driver import TelloDriver
from app.drones.tello.link import TelloLink
from app.drones.tello.watch import TelloReadings, TelloWatch
from app.drones.urls import DroneAddress, MavlinkAddress, TelloAddress
from app.errors import Conflict, MeshpilotError
from app.messages import Frame, GpsFix
from app.runtime.live.clock import LiveClock
from app.runtime.unpiloted.diagnosis import diagnose_link
from app.runtime.unpiloted.findings import Verdict, first_fault, is_settled
from app.runtime.unpiloted.mavlink_care import rescue_mavlink

LOCATE_S = 3.5
_TICK_S = 0.02
_HALT = (b"rc 0 0 0 0", b"stop", b"rc 0 0 0 0")  # The sticks twice, since nothing confirms them.
_COMMAND_GAP_S = 0.1  # A Tello may miss a command that follows another more closely.
_RESCUE_HANDSHAKE_S = 1.0  # A drone in mid-move may not finish a handshake, and takes `land` without one.


@contextmanager
def drone_lock(address: DroneAddress) -> Iterator[None]:
    """One for the whole computer, so that stations with different data folders see each other."""
    name = re.sub(r"[^\w.]", "-", f"meshpilot-drone-{identity(address)}.lock")
    lock = FileLock(Path(tempfile.gettempdir(), name), blocking=False, mode=0o666)
    try:
        lock.acquire()
    except Timeout:
        raise Conflict(
            f"Another flight is using the drone at {address.host}, or another station is connected to it. "
            "Wait until that ends, or leave that station's Connect screen."
        ) from None
    try:
        yield
    finally:
        lock.release()


def watch_drone(address: DroneAddress) -> Generator[tuple[TelloReadings | MavlinkReadings, Frame | None], None, None]:
    """What is known of the drone, and any new picture, many times a second. The caller holds the lock."""
    clock = LiveClock()
    with closing(_open_watch(address, clock)) as watch:
        while True:
            frame = watch.poll(clock())
            yield watch.readings(clock()), frame
            time.sleep(_TICK_S)


def check_answers(address: DroneAddress, warn: Callable[[str], None]) -> DroneKind:
    """Building the stages takes a while, so a drone that cannot fly is found out first. The pilot checks the rest.

    Gives its kind as it was found: an autopilot may tell of its lens, or turn out to have no gimbal.
    """
    with closing(watch_drone(address)) as watched:
        for readings, _ in watched:
            findings = diagnose_link(readings)
            if is_settled(findings) or (isinstance(readings, MavlinkReadings) and first_fault(findings)):
                break
    if fault := first_fault(findings):
        raise MeshpilotError(fault.line)
    for finding in findings:
        if finding.verdict is Verdict.WARNING:
            warn(finding.line)
    return outfitted_kind(readings.outfit) if isinstance(readings, MavlinkReadings) else kind_of(address)


def locate(address: DroneAddress) -> GpsFix | None:
    """Where it stands, if it has a fix. Raises MeshpilotError if it does not answer. The caller holds the lock."""
    if isinstance(address, TelloAddress):
        return None
    with closing(watch_drone(address)) as watched:
        for readings, _ in watched:
            findings = [
                each for each in diagnose_link(readings) if each.name in ("answer", "stance", "telemetry", "gps")
            ]
            if is_settled(findings):
                break
    if (fault := first_fault(findings)) and fault.name != "gps":
        raise MeshpilotError(fault.line)
    return readings.telemetry.fix if readings.telemetry else None


def locate_on(link: Link) -> GpsFix | None:
    """For a stepped MAVLink drone. It takes the link from time 0 to LOCATE_S, and leaves it open."""
    watch = MavlinkWatch(link, Outfit(), 0.0)
    for tick in range(round(LOCATE_S / _TICK_S)):
        watch.poll(tick * _TICK_S)
    telemetry = watch.readings(LOCATE_S).telemetry
    return telemetry.fix if telemetry else None


def rescue(address: DroneAddress) -> str:
    """Stops the drone, lands it over a new link, and says in a sentence how that went. A takeover is respected."""
    return rescue_mavlink(address) if isinstance(address, MavlinkAddress) else _rescue_tello(address)


def _open_watch(address: DroneAddress, clock: LiveClock) -> TelloWatch | MavlinkWatch:
    if isinstance(address, MavlinkAddress):
        outfit, wants_corrections = Outfit.of(address), address.corrections is not None
        return MavlinkWatch(MavlinkLink(address, clock), outfit, clock(), wants_corrections=wants_corrections)
    address = replace(address, host=resolve(address.host))
    return TelloWatch(TelloLink(address, clock), address, clock())


def _rescue_tello(address: TelloAddress) -> str:
    _halt(address)
    clock = LiveClock()
    try:
        link = TelloLink(address, clock)
    except MeshpilotError as error:
        return f"The drone lands by itself after 15 s, because it cannot be reached: {error}"
    with closing(TelloDriver(link)) as drone:
        _poll_while(drone, DroneState.CONNECTING, clock, until_s=_RESCUE_HANDSHAKE_S)
        drone.land(clock())
        _poll_while(drone, DroneState.LANDING, clock)
        return drone.failure or "The drone was landed where it was."


def _halt(address: TelloAddress) -> None:
    """A Tello keeps its last stick, so this waits for no link and no handshake. SDK 1.3 only refuses `stop`."""
    with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for command in _HALT:
            sender.sendto(command, (address.host, address.port))
            time.sleep(_COMMAND_GAP_S)


def _poll_while(drone: TelloDriver, state: DroneState, clock: LiveClock, until_s: float = float("inf")) -> None:
    while drone.state is state and clock() < until_s:
        drone.poll(clock())
        time.sleep(_TICK_S)
