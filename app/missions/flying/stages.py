"""The stages that every kind of flight builds alike. Each import waits for its builder, as a process needs only one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.drones.mavlink import MAVLINK
from app.drones.tello.driver import TELLO
from app.geometry.aircraft import PALM_SIZED, Aircraft
from app.messages import Caution, Message, Stage
from app.missions.back_ends.choice import BackEnds, Choice, drone_camera, tracker_builder
from app.missions.back_ends.map_maker import note_maker

if TYPE_CHECKING:
    from app.depth.interface import Stereo


@dataclass(frozen=True)
class NextFlight:
    map_dir: Path
    record_dir: Path  # This flight's own.
    first_picture: int
    resumed: bool = False  # There is a map in metres for it to find itself in.
    site: dict[str, Any] = field(default_factory=dict)  # A scan's, for the record's header.


def build_tracker(
    map_dir: Path, tracker: Choice, first_picture: int = 0, aircraft: Aircraft = PALM_SIZED, *, travelling: bool = False
) -> Stage:
    from app.slam.in_flight.stage import FlightTracker

    note_maker(map_dir, tracker)
    camera, nominal = drone_camera(tracker, aircraft.camera), MAVLINK if aircraft.gps else TELLO
    capabilities = replace(nominal, camera=camera, camera_tilt_down_rad=aircraft.tilt_down_rad)
    return FlightTracker(map_dir, capabilities, first_picture, tracker_builder(tracker), travelling=travelling)


class CautioningMapper:
    """A mapper, with each of its depth method's warnings passed on once."""

    def __init__(self, build_mapper: Callable[[Stereo], Stage], back_ends: BackEnds) -> None:
        from app.missions.back_ends.depth_method import DepthMethod

        self._depth = DepthMethod.for_flight(back_ends)
        self._mapper = build_mapper(self._depth.stereo)
        self._said: set[str] = set()

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        news = self._mapper.step(inbox, now_s)
        lines = [line for line in self._depth.warnings if line not in self._said]
        self._said.update(lines)
        return [*news, *map(Caution, lines)]


def build_sentry(weights: Path | None, aircraft: Aircraft = PALM_SIZED) -> Stage:
    from app.missions.flying.sentry import Sentry

    return Sentry(weights, aircraft.camera)
