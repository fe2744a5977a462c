"""Lands a MAVLink drone, or cuts its motors, past its pilot. Most links can be open in only one process at a time."""

import time
from contextlib import closing

from app.drones.mavlink.address import Connection, MavlinkAddress
from app.drones.mavlink.flying.rescue import UNREACHED, Rescue
from app.drones.mavlink.transport.link import MavlinkLink
from app.errors import MeshpilotError
from app.runtime.live.clock import LiveClock

_TICK_S, _REOPEN_S = 0.02, 0.1
_KILLED_S = 2.0  # A pilot that was killed has let go of the link by then,
_HUNG_S = 10.0  # and one that hangs has been killed.
_to_cut: set[Connection] = set()  # A rescue that has the link makes the cut.


def rescue_mavlink(address: MavlinkAddress, patience_s: float = _KILLED_S) -> str:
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
        rescue = Rescue(link, address.system, clock())
        while (outcome := rescue.poll(clock(), cut=address.connection in _to_cut)) is None:
            time.sleep(_TICK_S)
    return outcome


def cut_mavlink_motors(address: MavlinkAddress) -> None:
    _to_cut.add(address.connection)
    try:
        rescue_mavlink(address, _HUNG_S)
    finally:
        _to_cut.discard(address.connection)
