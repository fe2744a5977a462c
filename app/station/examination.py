"""A look at any drone on the ground, for `meshpilot doctor` and for the station alike."""

import time
from collections.abc import Generator
from contextlib import ExitStack, closing

from app.drones.tello_link import resolve
from app.drones.tello_watch import Readings
from app.drones.urls import SimulatedDrone, parse_drone_url, parse_tello_url
from app.errors import MeshpilotError
from app.messages import Frame
from app.runtime.drone_care import drone_lock, watch_drone
from app.runtime.findings import Finding, fault_from
from app.station.simulator import running_simulator

_RETRY_S = 1.0
# A flight starts a simulator of its own, so this one need neither be smooth nor overheat while it waits.
_WAITING_SIMULATOR = "--fps=10", "--fault=fan"


def examine(url: str) -> Generator[tuple[Readings | Finding, Frame | None], None, None]:
    """Goes on until it is closed. While another has the drone or its ports, it gives that fault and tries again."""
    drone = parse_drone_url(url)
    with ExitStack() as stack:
        if isinstance(drone, SimulatedDrone):
            drone = parse_tello_url(stack.enter_context(running_simulator(drone.scene, 0, options=_WAITING_SIMULATOR)))
        resolve(drone.host)
        while True:
            try:
                with drone_lock(drone), closing(watch_drone(drone)) as watched:
                    yield from watched
            except MeshpilotError as error:
                fault = fault_from("ports", str(error))
            yield fault, None
            time.sleep(_RETRY_S)
