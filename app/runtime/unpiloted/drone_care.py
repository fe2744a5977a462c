"""What is done with a drone while no pilot has it: lock it, watch it, and find where it stands."""

import re
import tempfile
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from app.drones.kinds import DroneKind, kind_of, outfitted_kind
from app.drones.mavlink.outfit import Outfit
from app.drones.mavlink.transport.link import MavlinkLink
from app.drones.mavlink.watch import MavlinkReadings, MavlinkWatch
from app.drones.network import resolve
from app.drones.sharing import identity
from app.drones.tello.link import TelloLink
from app.drones.tello.watch import TelloReadings, TelloWatch
from app.drones.urls import DroneAddress, MavlinkAddress, TelloAddress
from app.errors import Conflict, MeshpilotError
from app.messages import Frame, GpsFix
from app.runtime.live.clock import LiveClock
from app.runtime.unpiloted.diagnosis import diagnose_link
from app.runtime.unpiloted.findings import Verdict, first_fault, is_settled

_TICK_S = 0.02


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


def _open_watch(address: DroneAddress, clock: LiveClock) -> TelloWatch | MavlinkWatch:
    if isinstance(address, MavlinkAddress):
        outfit, wants_corrections = Outfit.of(address), address.corrections is not None
        return MavlinkWatch(MavlinkLink(address, clock), outfit, clock(), wants_corrections=wants_corrections)
    address = replace(address, host=resolve(address.host))
    return TelloWatch(TelloLink(address, clock), address, clock())
