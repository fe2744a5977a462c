"""Flies the real pilot and driver against the simulator, on a true map and a ring that is planned by rote."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import shapely
import trimesh

from app.drones.tello.driver import TelloDriver
from app.flight.pilot import Pilot
from app.flight.steering.event_handler import StepMode
from app.geometry.paths import resampled
from app.geometry.scan_plan import ScanPlan
from app.messages import CommandLogged, FlightEnded, FlightStatus, Proposal, SpaceMap, TargetLock, Waypoint
from app.runtime.routes import Node
from app.sim.faults.catalogue import parse_fault
from app.sim.links.unrendered import UnrenderedTello
from app.sim.options import Model, SimOptions
from app.sim.scenes.catalogue import build_scene
from app.sim.truth import Truth
from benchmarks.no_video.tracker import StandInTracker
from benchmarks.safety import score_safety
from benchmarks.stepping import Stepper

TICK_S = 0.05
CELL_M, CELLS, ORIGIN_M = 0.2, 130, np.array([-7.0, -13.0])
RING_HEIGHT_M = 2.1


def space_map(occupied_m=(), unknown=lambda x, y: x > np.inf, ground=lambda x, y: 0 * x, correction=0):
    """Free everywhere, but for the columns of these points and those that `unknown` picks."""
    x, y = ORIGIN_M[:, None, None] + CELL_M * (np.indices((CELLS, CELLS)) + 0.5)
    points_m = np.reshape(occupied_m, (-1, 3))
    cells = np.clip((points_m[:, :2] - ORIGIN_M) // CELL_M, 0, CELLS - 1).astype(int)
    from_m, to_m = np.full(x.shape, np.inf), np.full(x.shape, -np.inf)
    np.minimum.at(from_m, tuple(cells.T), points_m[:, 2])
    np.maximum.at(to_m, tuple(cells.T), points_m[:, 2])
    free_to_m = np.where(unknown(x, y), -np.inf, from_m)
    return SpaceMap(0.0, correction, ORIGIN_M, CELL_M, ground(x, y), free_to_m, from_m, to_m)


@cache
def obstacles_m(name, seed):
    triangles_m = build_scene(name, seed).obstacle_triangles_m
    triangles_m = triangles_m[(np.abs(triangles_m[..., :2] - (6, 0)) < 13).all(axis=-1).any(axis=-1)]
    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles_m), process=False)
    points_m = trimesh.sample.sample_surface(mesh, 30_000, seed=1)[0]
    return points_m[points_m[:, 2] > 0.5]


class TrueMapper:
    def __init__(self, truth, tracker):
        self._truth, self._tracker, self._correction = truth, tracker, None
        self._space = None

    def step(self, inbox, now_s):
        if not self._tracker.has_scale:
            return []
        if self._tracker.correction != self._correction:
            return self._map(now_s)
        if now_s < self._space.stamp_s + 2:
            return []
        self._space = replace(self._space, stamp_s=now_s)
        return [self._space]

    def _map(self, now_s):
        self._correction, scene, fit = self._tracker.correction, self._truth.scene, self._tracker.mission_from_true
        points_m = fit.scale * obstacles_m(self._truth.scene_name, self._truth.seed)
        points_m[:, 2] += points_m[:, :2] @ scene.slope
        space = space_map(
            points_m, ground=lambda x, y: scene.slope[0] * x + scene.slope[1] * y, correction=self._correction
        )
        self._space = replace(space, stamp_s=now_s)
        return [
            self._space,
            TargetLock(fit.scale * np.array(scene.outline_m.exterior.coords), scene.height_m),
        ]


class RingPlanner:
    """Flies out to a circle round the target, and so many laps along it."""

    def __init__(self, scene, laps):
        self._centre_m = complex(*scene.centre_m)
        self._radius_m = shapely.minimum_bounding_radius(scene.outline_m) + 2.4
        self._angle_rad = np.angle(-self._centre_m)
        self._end_rad = self._angle_rad + math.tau * laps
        self._goal, self._step, self._due_s = None, 0, math.inf

    def step(self, inbox, now_s):
        for message in inbox:
            if isinstance(message, FlightStatus):
                self._goal, self._step = message.goal, message.step
            elif isinstance(message, SpaceMap):
                self._due_s = now_s
        if self._goal is None or now_s < self._due_s:
            return []
        self._due_s = now_s + 0.5
        bearing_rad = np.angle(complex(*self._goal.position_m[:2]) - self._centre_m)
        self._angle_rad += math.remainder(bearing_rad - self._angle_rad, math.tau)
        if self._angle_rad > self._end_rad:
            return [Proposal(now_s, now_s + 3, (), 1.0, done=True, step=self._step)]
        ring_m = self._centre_m + self._radius_m * np.exp(1j * (self._angle_rad + np.linspace(0.3, 1.8, 16)))
        corners_m = np.column_stack([ring_m.real, ring_m.imag, np.full(len(ring_m), RING_HEIGHT_M)])
        points_m = resampled(np.vstack([self._goal.position_m, corners_m]), 0.25)
        yaws_rad = np.angle(self._centre_m - points_m[:, 0] - 1j * points_m[:, 1])
        waypoints = tuple(Waypoint(tuple(point), yaw) for point, yaw in zip(points_m.tolist(), yaws_rad, strict=True))
        return [Proposal(now_s, now_s + 3, waypoints, 0.5, smooth=True, step=self._step, lapping=True)]


@dataclass
class Flight:
    truth: Truth
    plan: ScanPlan
    said: list
    tracker: StandInTracker

    def all(self, kind):
        return [message for message in self.said if isinstance(message, kind)]

    @property
    def ended(self):
        return self.all(FlightEnded)[0]

    @property
    def safety(self):
        return score_safety(self.truth, self.plan)

    def sent(self, start, after_s=-math.inf):
        """The commands that begin so. Times here and below count from take-off."""
        logged = [each for each in self.all(CommandLogged) if each.direction == "sent" and each.text.startswith(start)]
        return [each for each in logged if each.stamp_s - self.truth.takeoff_s >= after_s]

    def place_at(self, time_s):
        return self.truth.place_at(self.truth.takeoff_s + time_s)[0]


def fly(
    *faults,
    seed=1,
    laps=1.0,
    steps=StepMode.SMOOTH,
    model=Model.TT,
    battery_pct=100,
    tamper=None,
    kill=None,
    earlier=None,
    link=UnrenderedTello,
    manual=False,
    operator=lambda flown_s, now_s: [],
    ceiling_m=6.0,
):
    """`tamper(inbox, flown_s)` may drop, change or add to what reaches the pilot. `operator` gives the sticks."""
    options = SimOptions(model, 10, battery_pct, tuple(map(parse_fault, faults)), flight=1 if earlier else 0)
    tello = link("shed", seed, options)
    truth, scene = tello.truth, tello.truth.scene
    plan = ScanPlan(shapely.oriented_envelope(scene.outline_m).buffer(0.3), ceiling_m=ceiling_m)
    tracker = StandInTracker(truth, earlier and earlier.tracker)
    stages = {
        Node.PILOT: Pilot(TelloDriver(tello), plan, steps, resumed=earlier is not None, manual=manual),
        Node.TRACKER: tracker,
        Node.MAPPER: TrueMapper(truth, tracker),
        Node.PLANNER: RingPlanner(scene, laps),
    }

    def tampered(inbox, now_s):
        flown_s = now_s - (truth.takeoff_s or now_s + 1)
        return [*(tamper(inbox, flown_s) if tamper else inbox), *operator(flown_s, now_s)]

    timed = Stepper(tello, truth, stages, TICK_S, tampered, kill).run()
    return Flight(truth, plan, [message for _, message in timed], tracker)


def held_arcs_m(flight, gain=None):
    """N x T x 3: where each deflected stick would truly have taken the drone in 15 s, had the link dropped."""
    truth, unit = flight.truth, flight.truth.unit
    sent = [each for each in flight.sent("rc") if each.text != "rc 0 0 0 0"]
    right, forward, up, clockwise = np.array([each.text.split()[1:] for each in sent], float).T
    track, times_s = np.array(truth.track), np.array([each.stamp_s for each in sent])
    x, y, z, yaw = (np.interp(times_s, track[:, 0], column) for column in track.T[1:])
    vx, vy, vz, turn = (np.interp(times_s, track[:, 0], np.gradient(column, track[:, 0])) for column in track.T[1:])
    place, velocity, arcs_m = x + 1j * y, vx + 1j * vy, []
    gains = unit.stick_gains if gain is None else (gain,) * 4
    (level_lag_s, up_lag_s, turn_lag_s), step_s = unit.stick_lags_s, 0.1
    for _ in range(150):
        turn += (-math.radians(0.55) * gains[3] * clockwise - turn) * step_s / turn_lag_s
        wanted = 0.013 * (gains[0] * forward - 1j * gains[1] * right) * np.exp(1j * yaw)
        velocity += (wanted - velocity) * step_s / level_lag_s
        vz += (0.01 * gains[2] * up - vz) * step_s / up_lag_s
        place, z, yaw = place + velocity * step_s, z + vz * step_s, yaw + turn * step_s
        arcs_m.append(np.column_stack([place.real, place.imag, z]))
    return np.stack(arcs_m, axis=1)
