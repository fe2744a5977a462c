"""From what a driver declares to what a plan presumes."""

from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from app.drones.interface import Capabilities
from app.formats.mission.journey import Journey
from app.formats.record.flight_record import read_scan
from app.geometry.aircraft import PALM_SIZED, Aircraft, with_gps
from app.settings import Settings, load_settings


def aircraft_of(capabilities: Capabilities) -> Aircraft:
    if not capabilities.gps or capabilities.is_rig:
        return PALM_SIZED
    return with_gps(capabilities.camera, capabilities.camera_tilt_down_rad, gimbal=capabilities.gimbal)


def recorded_aircraft(flight_dir: Path) -> Aircraft:
    if journey := Journey.load(flight_dir):
        return journey.aircraft
    with suppress(KeyError, TypeError, ValueError):
        return TypeAdapter(Aircraft).validate_python(read_scan(flight_dir)["plan"]["aircraft"])
    return PALM_SIZED


def default_ceiling_m(aircraft: Aircraft, settings: Settings | None = None) -> float:
    settings = settings or load_settings()
    return settings.gps_ceiling_m if aircraft.gps else settings.ceiling_m
