"""One lap of a cylindrical building in the paper's turn, right, turn steps: what its Figures 13 and 14 show."""

import math
from dataclasses import dataclass

import numpy as np
import trimesh

from app.drones.interface import Move, Turn
from app.drones.tello.commands import command_for
from app.drones.tello.driver import TELLO
from app.errors import MeshpilotError
from app.flight.steering.event_handler import StepMode, manoeuvres, turned
from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad
from app.messages import Waypoint
from app.planning.orbit.distance import above_ground
from app.planning.orbit.polar import look
from app.planning.orbit.policy import Policy
from app.sim.scenes.catalogue import build_scene
from app.training.ddqn.orbit_world import MOST_STEPS

STANDOFF_M = 2.0

_HEIGHT_M = 2.0
_POINTS_PER_M2 = 1 / 0.08**2
_ROUGHNESS_M = 0.02
_GROUND_REACH_M = 2.5


@dataclass(frozen=True, eq=False)
class Step:
    start_m: Floats
    end_m: Floats
    nearest_m: Floats
    facing_rad: float  # Towards the target, before the step.
    moving_rad: float  # Held while flying right.
    commands: tuple[str, ...]


def dovecote_cloud() -> Floats:
    """Points sampled from the simulator's dovecote and the ground round it."""
    random = np.random.default_rng(0)
    scene = build_scene("dovecote", seed=0)
    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(scene.target_triangles_m))
    walls_m = trimesh.sample.sample_surface(mesh, int(mesh.area * _POINTS_PER_M2), seed=0)[0]
    ground_m = np.zeros((int((2 * _GROUND_REACH_M) ** 2 * _POINTS_PER_M2), 3))
    ground_m[:, :2] = scene.centre_m + random.uniform(-_GROUND_REACH_M, _GROUND_REACH_M, (len(ground_m), 2))
    return random.normal(np.vstack([walls_m, ground_m]), _ROUGHNESS_M)


def fly_round(cloud_m: Floats, policy: Policy) -> list[Step]:
    """From the stand-off, on the side of the origin. The drone obeys each manoeuvre exactly."""
    points_m = above_ground(cloud_m)[:, :2]
    centre_m = points_m.mean(axis=0)
    position_m, yaw_rad = np.array([points_m[:, 0].min() - STANDOFF_M, centre_m[1], _HEIGHT_M]), 0.0
    steps: list[Step] = []
    winding_rad = 0.0
    while winding_rad < math.tau:
        wish = policy.step(points_m, position_m[:2], STANDOFF_M)
        there = look(points_m, position_m[:2] + wish.offset_m) if wish else None
        if wish is None or there is None or len(steps) >= MOST_STEPS:
            raise MeshpilotError("The planner did not close its lap of the cylinder. Draw with other weights.")
        start_m, facing_rad, moving_rad = position_m, yaw_rad, yaw_rad
        x, y, z = start_m
        waypoint = Waypoint((x + wish.offset_m[0], y + wish.offset_m[1], z), _bearing_rad(-there.outward))
        planned = manoeuvres((x, y, z), yaw_rad, waypoint, StepMode.PAPER, TELLO)
        for manoeuvre in planned:
            if isinstance(manoeuvre, Turn):
                yaw_rad += manoeuvre.angle_rad
            elif isinstance(manoeuvre, Move):
                position_m, moving_rad = position_m + turned(manoeuvre.offset_m, yaw_rad), yaw_rad
        commands = tuple(command_for(manoeuvre).text for manoeuvre in planned)
        steps.append(Step(start_m[:2], position_m[:2], wish.nearest_m, facing_rad, moving_rad, commands))
        winding_rad += wrap_rad(_bearing_rad(position_m[:2] - centre_m) - _bearing_rad(start_m[:2] - centre_m))
    return steps


def _bearing_rad(offset_m: Floats) -> float:
    return math.atan2(offset_m[1], offset_m[0])
