"""Lands a live drone, or cuts its motors, past its pilot, which may be hung, dead or not yet started."""

import socket
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress

from app.drones.mavlink.address import Connection
from app.drones.mavlink.flying.rescue import UNREACHED, MavlinkRescue
from app.drones.mavlink.transport.link import MavlinkLink
from app.drones.tello.driver import COMMAND_GAP_S
from app.drones.tello.link import TelloLink
from app.drones.tello.motor_cut import EMERGENCY
from app.drones.tello.rescue import HALT, TelloRescue
from app.drones.urls import DroneAddress, MavlinkAddress, TelloAddress
from app.errors import MeshpilotError
from app.runtime.live.clock import LiveClock

_TICK_S, _REOPEN_S = 0.02, 0.1
_CUTS = 5
# Most MAVLink links can be open in only one process at a time.
_KILLED_S = 2.0  # A pilot that was killed has let go of the link by then,
_HUNG_S = 10.0  # and one that hangs has been killed.
_to_cut: set[Connection] = set()  # A rescue that has the link makes the cut.


def rescue(address: DroneAddress) -> str:
    """Stops the drone, lands it over a new link, and says in a sentence how that went. A takeover is respected."""
    return _rescue_mavlink(address, _KILLED_S) if isinstance(address, MavlinkAddress) else _rescue_tello(address)


def cut_motors(address: DroneAddress) -> None:
    if isinstance(address, TelloAddress):
        _send_without_link(address, [EMERGENCY.encode()] * _CUTS)
        return
    _to_cut.add(address.connection)
    try:
        _rescue_mavlink(address, _HUNG_S)
    finally:
        _to_cut.discard(address.connection)


def _rescue_tello(address: TelloAddress) -> str:
    _send_without_link(address, HALT)
    clock = LiveClock()
    try:
        link = TelloLink(address, clock)
    except MeshpilotError as error:
        return f"The drone lands by itself after 15 s, because it cannot be reached: {error}"
    with closing(TelloRescue(link, clock(), is_halted=True)) as landing:
        return _await_outcome(lambda: landing.poll(clock()))


def _send_without_link(address: TelloAddress, commands: Iterable[bytes]) -> None:
    """The link's ports may still be taken, and these commands cannot wait."""
    with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for command in commands:
            with suppress(OSError):
                sender.sendto(command, (address.host, address.port))
            time.sleep(COMMAND_GAP_S)


def _rescue_mavlink(address: MavlinkAddress, patience_s: float) -> str:
    clock = LiveClock()
    while True:
        try:
            link = MavlinkLink(address, clock, with_payload=False)
            break
        except MeshpilotError as error:
            if clock() > patience_s:
                return f"{UNREACHED}: {error}"
            time.sleep(_REOPEN_S)
    with closing(link):
        landing = MavlinkRescue(link, clock(), address.system)
        return _await_outcome(lambda: landing.poll(clock(), cut=address.connection in _to_cut))


def _await_outcome(poll: Callable[[], str | None]) -> str:
    while (outcome := poll()) is None:
        time.sleep(_TICK_S)
    return outcome
