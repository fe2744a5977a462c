"""What is done with a Tello while no pilot has it: lock it, watch it, and land it."""

import socket
import tempfile
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from app.drones.interface import DroneState
from app.drones.tello import TelloDriver
from app.drones.tello_link import TelloLink, resolve
from app.drones.tello_watch import Readings, TelloWatch
from app.drones.urls import TelloAddress
from app.errors import Conflict, MeshpilotError
from app.messages import Frame
from app.runtime.clock import LiveClock
from app.runtime.diagnosis import diagnose_link
from app.runtime.findings import first_fault, is_settled

_TICK_S = 0.02
_HALT = (b"rc 0 0 0 0", b"stop", b"rc 0 0 0 0")  # The sticks twice, since nothing confirms them.
_COMMAND_GAP_S = 0.1  # A Tello may miss a command that follows another more closely.
_RESCUE_HANDSHAKE_S = 1.0  # A drone in mid-move may not finish a handshake, and takes `land` without one.


@contextmanager
def drone_lock(address: TelloAddress) -> Iterator[None]:
    """One for the whole computer, so that stations with different data folders see each other."""
    name = f"meshpilot-drone-{resolve(address.host)}-{address.port}.lock"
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


def watch_drone(address: TelloAddress) -> Generator[tuple[Readings, Frame | None], None, None]:
    """What is known of the drone, and any new picture, many times a second. The caller holds the lock."""
    clock, address = LiveClock(), replace(address, host=resolve(address.host))
    with closing(TelloWatch(TelloLink(address, clock), address, clock())) as watch:
        while True:
            frame = watch.poll(clock())
            yield watch.readings(clock()), frame
            time.sleep(_TICK_S)


def check_answers(address: TelloAddress) -> None:
    """Building the stages takes a while, so a drone that is not there is found out first. The pilot checks the rest."""
    with closing(watch_drone(address)) as watched:
        for readings, _ in watched:
            if is_settled(findings := diagnose_link(readings)):
                break
    if fault := first_fault(findings):
        raise MeshpilotError(fault.line)


def rescue(address: TelloAddress) -> str:
    """Stops the drone, lands it over a new link, and says in one sentence how that went."""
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
