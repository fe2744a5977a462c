"""What a user cannot know of a built-in scene: where its goal is, and which way of sensing it was made for."""

import math

from app.drones.simulated import RIG_SCENES, SUGGESTED_GOALS_M
from app.drones.urls import DroneAddress, SimulatedDrone
from app.geometry.goto_plan import Sensing
from app.messages import Vector3

_NEAR_M = 2.0


def own_goals(drone: DroneAddress | SimulatedDrone) -> str | None:
    if not isinstance(drone, SimulatedDrone) or drone.scene not in SUGGESTED_GOALS_M:
        return None
    goals = " or ".join("--to {:g},{:g},{:g}".format(*goal_m) for goal_m in SUGGESTED_GOALS_M[drone.scene])
    return f"The scene {drone.scene} was made for {goals}{', with --sensing rig' * (drone.scene in RIG_SCENES)}."


def scene_hints(drone: DroneAddress | SimulatedDrone, goal_m: Vector3, sensing: Sensing) -> list[str]:
    if not isinstance(drone, SimulatedDrone) or drone.scene not in SUGGESTED_GOALS_M:
        return []
    if (drone.scene in RIG_SCENES) != (sensing is Sensing.RIG):
        other = "One camera" if sensing is Sensing.CAMERA else "A rig"
        return [f"Hint: {own_goals(drone)} {other} may find no way in it."]
    if min(math.dist(goal_m, own_m) for own_m in SUGGESTED_GOALS_M[drone.scene]) > _NEAR_M:
        return [f"Hint: {own_goals(drone)} Another goal may lie in a wall, and then the drone gives up."]
    return []
