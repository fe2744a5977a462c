"""What the supervisor does with a Tello while no pilot has it: lock it, try it, and land it."""

import socket
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from filelock import FileLock, Timeout

from app.drones.interface import DroneState
from app.drones.tello import TelloDriver
from app.drones.tello_link import TelloLink, resolve
from app.drones.urls import TelloAddress
from app.errors import MeshpilotError
from app.runtime.clock import LiveClock
from app.settings import load_settings

_TICK_S = 0.02
_HALT = (b"rc 0 0 0 0", b"stop", b"rc 0 0 0 0")  # The sticks twice, since nothing confirms them.
_COMMAND_GAP_S = 0.1  # A Tello may miss a command that follows another more closely.
_RESCUE_HANDSHAKE_S = 1.0  # A drone in mid-move may not finish a handshake, and takes `land` without one.


@contextmanager
def drone_lock(address: TelloAddress) -> Iterator[None]:
    folder = load_settings().data_dir / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / f"{resolve(address.host)}-{address.port}.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise MeshpilotError(f"Another flight is using the drone at {address.host}. Wait until it ends.") from None
    try:
        yield
    finally:
        lock.release()


def check_answers(address: TelloAddress) -> None:
    """Building the stages takes a while, so a drone that is not there is found out first."""
    clock = LiveClock()
    with closing(TelloDriver(TelloLink(address, clock))) as drone:
        _poll_while(drone, DroneState.CONNECTING, clock)
        if drone.failure:
            raise MeshpilotError(drone.failure)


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
