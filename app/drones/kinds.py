"""From a drone's address to its driver and its link."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from app.drones.interface import Capabilities, Drone, Link, Rescue
from app.drones.mavlink.driver import MavlinkDriver
from app.drones.mavlink.flying.rescue import MavlinkRescue
from app.drones.mavlink.locate import locate_on
from app.drones.mavlink.outfit import Outfit
from app.drones.mavlink.transport.link import MavlinkLink
from app.drones.rig import RIG, RigDriver
from app.drones.tello.driver import TELLO, TelloDriver
from app.drones.tello.link import TelloLink
from app.drones.tello.rescue import TelloRescue
from app.drones.urls import DroneAddress, TelloAddress
from app.geometry.camera import Camera
from app.messages import GpsFix


@dataclass(frozen=True)
class DroneKind:
    """It can be pickled, and so reach the process that flies."""

    capabilities: Capabilities
    driver: Callable[[Link], Drone]
    rescue: Callable[[Link, float], Rescue]  # On a link that is open already, from that time.
    locate_on: Callable[[Link], GpsFix | None] | None = None  # For a stepped one whose protocol tells its place.


TELLO_KIND = DroneKind(TELLO, TelloDriver, TelloRescue)
RIG_KIND = DroneKind(RIG, RigDriver, TelloRescue)


def mavlink_kind(camera: Camera | None = None) -> DroneKind:
    return outfitted_kind(Outfit(camera))


def kind_of(address: DroneAddress) -> DroneKind:
    """As far as the URL tells. Raises BadInput for a camera file that cannot be used."""
    if isinstance(address, TelloAddress):
        return DroneKind(TELLO, partial(TelloDriver, ports=address.ports), TelloRescue)
    return outfitted_kind(Outfit.of(address))


def open_link(address: DroneAddress, clock: Callable[[], float]) -> Link:
    return TelloLink(address, clock) if isinstance(address, TelloAddress) else MavlinkLink(address, clock)


def outfitted_kind(outfit: Outfit) -> DroneKind:
    driver, rescue = partial(MavlinkDriver, outfit=outfit), partial(MavlinkRescue, system=outfit.system)
    return DroneKind(outfit.capabilities, driver, rescue, locate_on)
