"""A look at any drone on the ground, for `meshpilot doctor` and for the station alike."""

import time
from collections.abc import Generator
from contextlib import ExitStack, closing

from app.drones.kinds import kind_of
from app.drones.network import resolve
from app.drones.readings import Readings
from app.drones.urls import SimulatedDrone, is_autopilot, parse_address, parse_drone_url
from app.errors import MeshpilotError
from app.messages import Frame
from app.runtime.unpiloted.drone_care import drone_lock, watch_drone
from app.runtime.unpiloted.findings import Finding, fault_from
from app.station.simulation.simulator import running_simulator

_RETRY_S = 1.0


def examine(url: str) -> Generator[tuple[Readings | Finding, Frame | None], None, None]:
    """Goes on until it is closed. While another has the drone or its ports, it gives that fault and tries again."""
    drone = parse_drone_url(url)
    with ExitStack() as stack:
        if isinstance(drone, SimulatedDrone):
            # A flight starts a simulator of its own, so this one need neither be smooth nor overheat while it waits.
            options = [f"--model={drone.model_or_default}", "--fps=10"]
            options += [] if is_autopilot(url) else ["--fault=fan"]
            drone = parse_address(stack.enter_context(running_simulator(drone.scene, 0, options=options)))
        resolve(drone.host)
        kind_of(drone)  # Trying again would mend neither a host name nor a camera file.
        while True:
            try:
                with drone_lock(drone), closing(watch_drone(drone)) as watched:
                    yield from watched
            except MeshpilotError as error:
                fault = fault_from("ports", str(error))
            yield fault, None
            time.sleep(_RETRY_S)
