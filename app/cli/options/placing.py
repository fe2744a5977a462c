"""Places a region round the drone that flies it. One with GPS says itself where it stands and how it faces."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, replace

import click
import numpy as np

from app.cli.options.flight import ChosenDrone
from app.drones.mavlink.locate import locate_on
from app.drones.urls import SimulatedDrone
from app.errors import BadInput, MeshpilotError
from app.formats.sites.drawing import Drawing
from app.formats.sites.roles import Region, region_from
from app.geometry.aircraft import Aircraft
from app.geometry.geodesy import Origin, Takeoff
from app.messages import Vector3
from app.missions.flying.aircraft import aircraft_of
from app.runtime.unpiloted.drone_care import check_answers, drone_lock, locate

_NO_FIX = (
    "The drone has no GPS fix, so the region cannot be placed. Give it a clear view of the sky, and wait a minute."
)


@dataclass(frozen=True)
class Placing:
    drone: ChosenDrone  # A simulated one has its scene where the region's take-off point is.
    aircraft: Aircraft
    located: Origin | None = None  # Where the drone stands, if that places the region.
    digest: str | None = None  # Of the region's shapes on the Earth, which no new fix changes.
    drawn: Takeoff | None = None

    def as_drawn_m(self, place_m: Vector3) -> Vector3:
        """A place that was marked on the map counts from the drawn take-off point, and stays where it was marked."""
        if self.drawn is None or self.located is None:
            return place_m
        x_m, y_m = self.located.to_mission(self.drawn.to_earth(np.array([place_m[:2]])))[0].round(2).tolist()
        return x_m, y_m, place_m[2]


def place(drone: ChosenDrone, drawing: Drawing | None, earlier: tuple[Aircraft, Origin | None] | None) -> Placing:
    """A job that has flown keeps the frame of that `earlier` flight."""
    aircraft = aircraft_of(drone.kind.capabilities)
    if not aircraft.gps:
        return Placing(drone, aircraft)
    region = _region(drawing)
    drawn = _drawn_takeoff(region) if region else None
    if region is None or (drawn and not drawn.on_earth):  # Drawn on the bare grid, it lies round the drone.
        return Placing(drone, earlier[0] if earlier else _examined(drone, aircraft))
    if drawn:
        origin = Origin(drawn.longitude_deg, drawn.latitude_deg, drawn.heading_deg, drone.options.origin.altitude_m)
        drone = replace(drone, options=replace(drone.options, origin=origin))
    digest = hashlib.sha256(json.dumps(replace(region, takeoff=None).to_geojson()).encode()).hexdigest()
    if earlier and earlier[1]:
        return Placing(drone, *earlier, digest, drawn)
    return Placing(drone, _examined(drone, aircraft), _located(drone), digest, drawn)


def _region(drawing: Drawing | None) -> Region | None:
    """One that is at fault is not placed, and whoever reads it next says why."""
    with suppress(BadInput):
        return region_from(drawing, needs_takeoff=False) if drawing and drawing.shapes else None
    return None


def _drawn_takeoff(region: Region) -> Takeoff | None:
    if (marker := region.takeoff) is None:
        return None
    longitude_deg, latitude_deg = marker.lon_lat_deg.tolist()
    return Takeoff(longitude_deg, latitude_deg, marker.heading_deg or 0.0)


def _examined(drone: ChosenDrone, nominal: Aircraft) -> Aircraft:
    """A real drone tells its field of view, and whether it has a gimbal. Its warnings come before the checklist."""
    if isinstance(drone.named, SimulatedDrone):
        return nominal
    with drone_lock(drone.named):
        return aircraft_of(check_answers(drone.named, lambda line: click.echo(f"Warning: {line}")).capabilities)


def _located(drone: ChosenDrone) -> Origin:
    if isinstance(drone.named, SimulatedDrone):
        from app.sim.links.stepped import stepped_drone

        fix = locate_on(stepped_drone(drone.named.scene, drone.seed, video=False, options=drone.options))
    else:
        with drone_lock(drone.named):
            fix = locate(drone.named)
    if fix is None:
        raise MeshpilotError(_NO_FIX)
    return Origin(fix.longitude_deg, fix.latitude_deg, fix.heading_deg, fix.altitude_m, fix.error_m)
