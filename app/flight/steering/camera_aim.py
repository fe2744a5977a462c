"""Tilts a gimbal as the planner wishes, and slowly enough for the tracker to follow."""

import math

from app.drones.interface import Drone
from app.geometry.aircraft import STEEPEST_TILT_RAD, Aircraft
from app.messages import Proposal

_SLEW_RADPS = math.radians(8)
_AHEAD = 4  # Waypoints: about a metre.
_TILT_RAD_PER_M = math.radians(3.5)  # Of height, when nobody asks for a tilt. It keeps the ground in view.


class CameraAim:
    def __init__(self, drone: Drone, aircraft: Aircraft, now_s: float) -> None:
        self._drone, self._rest_rad = drone, aircraft.tilt_down_rad
        self._down_rad, self._aimed_s = aircraft.tilt_down_rad, now_s
        self._wished_rad: float | None = None
        drone.aim_camera(self._down_rad, now_s)

    def hear(self, proposal: Proposal) -> None:
        if proposal.waypoints:
            wished_rad = proposal.waypoints[: _AHEAD + 1][-1].tilt_down_rad
            self._wished_rad = wished_rad if wished_rad is not None and math.isfinite(wished_rad) else None

    def work(self, height_m: float, now_s: float, *, on_plan: bool, tracking: bool) -> None:
        """A lost tracker knows the view that it last had, so the camera then stays as it is."""
        reach_rad, self._aimed_s = _SLEW_RADPS * (now_s - self._aimed_s), now_s
        if not tracking:
            return
        by_height_rad = max(self._rest_rad, _TILT_RAD_PER_M * height_m)
        wanted_rad = self._wished_rad if on_plan and self._wished_rad is not None else by_height_rad
        wanted_rad = min(max(wanted_rad, 0.0), STEEPEST_TILT_RAD)
        self._down_rad += min(max(wanted_rad - self._down_rad, -reach_rad), reach_rad)
        self._drone.aim_camera(self._down_rad, now_s)
