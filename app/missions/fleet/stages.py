"""Builds the stages of a fleet's drones. Each import waits for its builder, as a process needs only one."""

import itertools
import math
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from app.drones.interface import Capabilities
from app.errors import BadInput, MeshpilotError
from app.flight.fleet.berths import SIGMAS, Berth, Pad
from app.flight.fleet.fairway import Fairway
from app.flight.fleet.low_member import own_plan
from app.formats.record.flight_record import Recorder
from app.geometry.flight_plan import polygons_of
from app.geometry.geodesy import Takeoff
from app.geometry.goto_plan import GotoPlan
from app.geometry.survey_plan import SurveyPlan
from app.messages import GpsFix, Stage
from app.missions.back_ends.choice import DEFAULTS
from app.missions.flying.aircraft import aircraft_of
from app.missions.flying.open_drones import Reached, member_dir
from app.missions.flying.stages import CautioningMapper, NextFlight, build_tracker
from app.runtime.live.worker import StageBuilder
from app.runtime.routes import Node, Seat

_LEAST_TILT_RAD = math.radians(70)
_ON_LAYER = 0.85
_LEVEL_M, _TOGETHER_M = 1.0, 30.0


def pads_of(drones: Sequence[Reached], frame: Takeoff, takeoffs: Sequence[Takeoff] = ()) -> list[Pad]:
    """Each drone with no GPS takes the next of the `takeoffs`. Raises BadInput for pads on different levels."""
    pads, placed = [], iter(takeoffs)
    for drone in drones:
        place = drone.fix if drone.kind.capabilities.gps else next(placed)
        if place is None:
            raise MeshpilotError(f"Drone {drone.drone} has no GPS fix. Put it under open sky, and wait a minute.")
        ((x_m, y_m),) = frame.to_mission(np.array([[place.longitude_deg, place.latitude_deg]])).tolist()
        yaw_rad = math.radians(frame.heading_deg - place.heading_deg) if isinstance(place, Takeoff) else None
        pads.append(Pad(drone.drone, (x_m, y_m), yaw_rad))
    _check_level([(pad, drone.fix) for pad, drone in zip(pads, drones, strict=True) if drone.fix])
    return pads


def _check_level(placed: Sequence[tuple[Pad, GpsFix]]) -> None:
    """Each drone's layer counts from its own pad. Plain GPS shows only a large step, so then pads must be near."""
    for (one, fix), (other, others_fix) in itertools.combinations(placed, 2):
        step_m = abs(fix.altitude_m - others_fix.altitude_m)
        if step_m > _LEVEL_M + SIGMAS * math.hypot(fix.error_m, others_fix.error_m):
            raise BadInput(
                f"Drones {one.drone} and {other.drone} stand {step_m:.1f} m above each other, by GPS. "
                f"Put all on one level, within {_LEVEL_M:g} m."
            )
    spots_m = shapely.union_all([shapely.Point(pad.place_m).buffer(_TOGETHER_M / 2) for pad, _ in placed])
    if len(polygons_of(spots_m)) > 1 and any(fix.kind != "rtk fixed" for _, fix in placed):
        raise BadInput(
            "Without RTK it cannot be told whether drones that stand far apart are on one level. "
            f"Put them in one group, with at most {_TOGETHER_M:g} m from each to the next."
        )


def member_builders(
    plan: SurveyPlan, frame: Takeoff, berths: Sequence[Berth], drones: Sequence[Reached], flight: NextFlight
) -> dict[Seat, StageBuilder]:
    """Raises BadInput for a drone that cannot survey."""
    builders: dict[Seat, StageBuilder] = {}
    for berth, drone in zip(berths, drones, strict=True):
        own: dict[Node, StageBuilder] = {Node.RECORDER: partial(Recorder, member_dir(flight.record_dir, berth.drone))}
        if berth.territory_m is None:
            _check_looks_down(drone)
            Fairway(plan, berth)  # If there is no room, that is bad input and not a failed pilot.
            own[Node.PILOT] = partial(build_gps_pilot, plan, frame, berths, drone)
            own[Node.CAMERA] = partial(_build_camera, frame, drone.kind.capabilities, lowest_snapshot_m(plan))
        else:
            low_plan, map_dir = own_plan(plan, berth), member_dir(flight.map_dir, berth.drone)
            own[Node.PILOT] = partial(build_low_pilot, plan, berths, drone)
            own[Node.TRACKER] = partial(_build_tracker, map_dir)
            own[Node.MAPPER] = partial(_build_mapper, low_plan)
            own[Node.PLANNER] = partial(_build_planner, low_plan)
        builders |= {Seat(node, berth.drone): build for node, build in own.items()}
    return builders


def lowest_snapshot_m(plan: SurveyPlan) -> float:
    """Lower than this, a drone is on its way up or down."""
    return _ON_LAYER * plan.height_m


def _check_looks_down(drone: Reached) -> None:
    capabilities = drone.kind.capabilities
    if not capabilities.gimbal and capabilities.camera_tilt_down_rad < _LEAST_TILT_RAD:
        raise BadInput(
            f"Drone {drone.drone} has no gimbal, and a survey looks straight down. "
            "Fix its camera so, and add tilt=90 to its URL."
        )


def build_gps_pilot(plan: SurveyPlan, frame: Takeoff, berths: Sequence[Berth], drone: Reached) -> Stage:
    from app.flight.fleet.gps_member import GpsMember
    from app.flight.pilot import Pilot

    member = GpsMember(plan, frame, berths, drone.drone, aircraft_of(drone.kind.capabilities).drain_pct_per_s)
    return Pilot(drone.open_driver(), plan, member=member)


def build_low_pilot(plan: SurveyPlan, berths: Sequence[Berth], drone: Reached) -> Stage:
    from app.flight.fleet.low_member import LowMember
    from app.flight.pilot import Pilot

    member = LowMember(plan, berths, drone.drone)
    return Pilot(drone.open_driver(), own_plan(plan, member.berth), member=member)


def _build_camera(frame: Takeoff, capabilities: Capabilities, lowest_m: float) -> Stage:
    from app.missions.fleet.camera import SurveyCamera

    return SurveyCamera(frame, capabilities, lowest_m)


def _build_tracker(map_dir: Path) -> Stage:
    """Each flight's map is new, as in a Go to."""
    shutil.rmtree(map_dir, ignore_errors=True)
    return build_tracker(map_dir, DEFAULTS.tracker, travelling=True)


def _build_mapper(plan: GotoPlan) -> Stage:
    from app.missions.goto.mapper import GotoMapper

    return CautioningMapper(partial(GotoMapper, plan), DEFAULTS)


def _build_planner(plan: GotoPlan) -> Stage:
    from app.missions.fleet.route_planner import RoutePlanner

    return RoutePlanner(plan)
