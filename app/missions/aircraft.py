"""From what a driver declares to what a plan presumes."""

from app.drones.interface import Capabilities
from app.geometry.aircraft import PALM_SIZED, Aircraft, with_gps
from app.settings import load_settings


def aircraft_of(capabilities: Capabilities) -> Aircraft:
    if not capabilities.gps or capabilities.cameras > 1:
        return PALM_SIZED
    return with_gps(capabilities.camera, capabilities.camera_tilt_down_rad, gimbal=capabilities.gimbal)


def default_ceiling_m(aircraft: Aircraft) -> float:
    settings = load_settings()
    return settings.gps_ceiling_m if aircraft.gps else settings.ceiling_m
