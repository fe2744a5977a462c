"""Flies the real pilot, planner and driver against the stepped simulator."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
import trimesh
from scipy.spatial import KDTree
from shapely.affinity import translate

from app.drones.tello import TelloDriver
from app.flight.event_handler import StepMode
from app.flight.pilot import Pilot
from app.geometry.scan_plan import ScanPlan
from app.messages import CommandLogged, FlightEnded, FlightStatus
from app.planning.policy import load_policy
from app.planning.scan_planner import ScanPlanner
from app.sim.options import SimOptions
from app.sim.truth import Truth
from tests.flight.stand_ins import BlankVideoTello, StandInMapper, StandInTracker, sampled_m

TICK_S = 0.1
LONGEST_S = 520


def box_triangles_m(x_m, y_m, height_m):
    return trimesh.creation.box(bounds=[(x_m[0], y_m[0], 0), (x_m[1], y_m[1], height_m)]).triangles


def save_scene(path, *boxes_m):
    """A GLB target, which the simulator turns by the seed and stands 4.5 m from the drone."""
    x, y, z = np.concatenate(boxes_m).transpose(2, 0, 1)
    trimesh.Trimesh(**trimesh.triangles.to_kwargs(np.stack([x, z, -y], axis=-1))).export(path)
    return str(path)


@dataclass
class Flight:
    truth: Truth
    plan: ScanPlan
    said: list
    obstacles_m: np.ndarray

    def all(self, kind):
        return [message for message in self.said if isinstance(message, kind)]

    @property
    def ended(self):
        return self.all(FlightEnded)[0]

    @property
    def commands(self):
        return [logged for logged in self.all(CommandLogged) if logged.direction == "sent"]

    def first_s(self, phase):
        return next((status.stamp_s for status in self.all(FlightStatus) if status.phase is phase), None)

    @property
    def home_miss_m(self):
        return float(np.linalg.norm(self.truth.path_m[-1, :2]))

    @property
    def laps(self):
        pivot_m = self.truth.scene.target_triangles_m[0].mean(axis=0)[:2]
        angles_rad = np.unwrap(np.arctan2(*(self.truth.path_m[:, :2] - pivot_m).T[::-1]))
        return float(np.ptp(angles_rad)) / math.tau

    @property
    def clearance_m(self):
        return float(KDTree(sampled_m(self.obstacles_m)).query(self.truth.path_m)[0].min())


def fly(
    scene="shed",
    seed=0,
    *,
    steps=StepMode.GO,
    misplaced_m=1.0,
    region_m=None,
    options=None,
    extra_triangles_m=(),
    has_texture=None,
    tamper=lambda messages, now_s: messages,
    link=BlankVideoTello,
    **plan_fields,
):
    """`tamper` may drop, change or add to what reaches the pilot."""
    rng = np.random.default_rng(seed)
    tello = link(scene, seed, options or SimOptions(fps=10))
    truth = tello.truth
    if region_m is None:
        bearing_rad = rng.uniform(0, math.tau)
        drawn_m = shapely.oriented_envelope(truth.scene.outline_m).buffer(0.4)
        region_m = translate(drawn_m, misplaced_m * math.cos(bearing_rad), misplaced_m * math.sin(bearing_rad))
    plan = ScanPlan(region_m, **plan_fields)
    pilot, scan_planner = Pilot(TelloDriver(tello), plan, steps), ScanPlanner(plan, load_policy())
    tracker = StandInTracker(truth, rng)
    mapper = StandInMapper(truth, tracker, rng, extra_triangles_m, has_texture)

    said, inbox = [], []
    for now_s in np.arange(0, LONGEST_S, TICK_S).tolist():
        from_pilot = pilot.step(tamper(inbox, now_s), now_s)
        inbox = tracker.step(from_pilot, now_s) + mapper.step(now_s)
        from_planner = scan_planner.step(from_pilot + inbox, now_s)
        inbox += from_planner
        said += from_planner + from_pilot
        if from_pilot and isinstance(from_pilot[-1], FlightEnded):
            assert pilot.step([], now_s + TICK_S) == []
            return Flight(truth, plan, said, np.concatenate([truth.scene.target_triangles_m, *extra_triangles_m]))
    raise AssertionError(f"Still flying after {LONGEST_S} s")
