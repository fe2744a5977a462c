"""How long a route takes."""

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.survey_plan import SurveyPlan

ON_GROUND_M = 0.3


def stop_seconds(plan: SurveyPlan, speed_mps: float) -> float:
    """What is lost by braking to a stop and speeding up again."""
    return speed_mps / plan.agility.acceleration_mps2


def turn_shares(arriving: np.ndarray, leaving: np.ndarray) -> Floats:
    """Of a stop, for directions given as complex numbers: the sine of the turn, and all of it from a right angle on."""
    turn = leaving * np.conj(arriving)
    return np.where(turn.real < 0, 1.0, np.abs(turn.imag) / (np.abs(turn) + 1e-12))


def route_seconds(plan: SurveyPlan, points_m: Floats, speed_mps: float | None = None) -> float:
    """From rest to rest through N x 3 points, with the time on the ground at either end."""
    speed_mps = speed_mps or plan.speed_mps
    steps_m = np.diff(points_m, axis=0)
    steps_m = steps_m[np.linalg.norm(steps_m, axis=1) > 1e-6]
    if not len(steps_m):
        return 0.0
    agility, rises_m = plan.agility, steps_m[:, 2]
    upright_s = np.maximum(rises_m / agility.climb_mps, -rises_m / agility.descent_mps)
    flying_s = np.maximum(np.linalg.norm(steps_m[:, :2], axis=1) / speed_mps, upright_s).sum()
    arriving, leaving = steps_m[:-1], steps_m[1:]
    turns = (arriving * leaving).sum(axis=1) + 1j * np.linalg.norm(np.cross(arriving, leaving), axis=1)
    stops = 1 + turn_shares(np.ones(1), turns).sum()
    ground_s = agility.ground_s * (points_m[[0, -1], 2] < ON_GROUND_M).sum()
    return float(flying_s + stops * stop_seconds(plan, speed_mps) + ground_s)
