"""What the station asks of a drone's URL before it starts a program with it."""

from app.drones.urls import MavlinkAddress, SimulatedDrone, parse_drone_url
from app.errors import BadInput
from app.station.simulation.scenes import check_scene


def check_drone_url(url: str) -> None:
    """That program works in another folder than the station, so a file needs its absolute path."""
    match parse_drone_url(url):
        case SimulatedDrone(scene):
            check_scene(scene)
        case MavlinkAddress(camera=camera) if camera and not camera.is_absolute():
            raise BadInput(f"The drone's URL has camera={camera}. Give the file's absolute path.")
