"""One stepped flight of the rig, and eyes that see the truth with errors, for flights that render nothing."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from app.drones.rig import RigDriver
from app.drones.rig_protocol import CAMERA_YAWS_RAD
from app.flight.pilot import Pilot
from app.geometry.goto_plan import ARRIVED_M, GotoPlan
from app.messages import FlightEnded, FlightStatus, Message, OperatorInput, Phase, Proposal, RigReading
from app.missions.goto.rig.eyes import Eyes, Seen
from app.missions.goto.rig.navigator import RigNavigator
from app.perception.obstacles import FAN_COLUMNS, FARTHEST_M, HALF_HEIGHT_M, HALF_WIDTH_M, REACH_M, Sight
from app.runtime.routes import Node
from app.runtime.stepped import run_stepped
from app.sim.faults.catalogue import parse_fault
from app.sim.links.stepped import SteppedTello
from app.sim.options import SimOptions
from app.sim.truth import Truth

_SPACING_M = 0.2
_MAPPED_M = 35.0


class TrueEyes:
    """Distances are off by `error`, as a share, and so many verdicts are turned round. They see no other drone."""

    def __init__(self, truth: Truth, error: float = 0.07, wrong_share: float = 0.02) -> None:
        self._truth, self._error, self._wrong_share = truth, error, wrong_share
        self._rng = np.random.default_rng(truth.seed)
        triangles_m = truth.scene.obstacle_triangles_m
        triangles_m = triangles_m[(np.abs(triangles_m[..., :2]) < _MAPPED_M).all(axis=(1, 2))]
        sides_m = np.linalg.norm(triangles_m - np.roll(triangles_m, 1, axis=1), axis=2).max(axis=1)
        cuts, points_m = np.ceil(sides_m / _SPACING_M).astype(int).clip(1), [np.empty((0, 3))]
        for cut in np.unique(cuts):
            first, second = np.tril_indices(cut + 1)
            weights = np.column_stack([cut - first, first - second, second]) / cut
            points_m.append((weights @ triangles_m[cuts == cut]).reshape(-1, 3))
        voxels = np.round(np.vstack(points_m) / 0.1).astype(int)
        keys = (voxels + 1000) @ (1, 2000, 2000**2)
        self._points_m = 0.1 * voxels[np.unique(keys, return_index=True)[1]]  # By height.
        self._heights_m = self._points_m[:, 2].copy()

    def look(self, reading: RigReading, height_m: float) -> Seen:
        (x_m, y_m, z_m), yaw_rad = reading.position_m, reading.yaw_rad
        low, high = np.searchsorted(self._heights_m, (z_m - HALF_HEIGHT_M, z_m + HALF_HEIGHT_M))
        level_m = self._points_m[low:high, :2] @ (1, 1j) - complex(x_m, y_m)
        clear_m, fan_m = np.full(4, FARTHEST_M), np.full((4, FAN_COLUMNS), FARTHEST_M)
        for camera, turn_rad in enumerate(CAMERA_YAWS_RAD):
            seen_m = level_m * np.exp(-1j * (yaw_rad + turn_rad))
            seen_m = seen_m[np.abs(seen_m.imag) < seen_m.real]
            clear_m[camera] = seen_m.real[np.abs(seen_m.imag) <= HALF_WIDTH_M].min(initial=FARTHEST_M)
            np.minimum.at(fan_m[camera], ((1 - seen_m.imag / seen_m.real) * FAN_COLUMNS / 2).astype(int), seen_m.real)
        scale = np.exp(self._rng.normal(0, self._error, 4))
        blocked = (scale * clear_m < REACH_M) ^ (self._rng.random(4) < self._wrong_share)
        return Seen(Sight(blocked.astype(float), scale * clear_m, scale[:, None] * fan_m), [[]] * 4, [])


@dataclass
class Watcher:
    """`orders` gives the operator's, from the newest status."""

    orders: Callable[[FlightStatus], Sequence[OperatorInput]] = lambda _: ()
    shown: list[Message] = field(default_factory=list)
    _due: Sequence[OperatorInput] = ()

    def take_orders(self) -> Sequence[OperatorInput]:
        due, self._due = self._due, ()
        return due

    def show(self, message: Message) -> None:
        self.shown.append(message)
        if isinstance(message, FlightStatus):
            self._due = self.orders(message)


@dataclass(frozen=True)
class Flown:
    plan: GotoPlan
    truth: Truth
    ended: FlightEnded
    shown: list[Message]

    @property
    def miss_m(self) -> float:
        """The larger of the nearest approach to the goal and the landing's distance from below it."""
        path_m, goal_m = self.truth.path_m, self.plan.goal_m
        return max(float(np.linalg.norm(path_m - goal_m, axis=1).min()), math.dist(path_m[-1, :2], goal_m[:2]))

    @property
    def arrived(self) -> bool:
        return self.ended.completed and self.miss_m <= ARRIVED_M

    @property
    def travel_s(self) -> float:
        """From the end of the take-off to the goal, or to giving it up."""
        proposals = [each for each in self.shown if isinstance(each, Proposal)]
        start_s = next(e.stamp_s for e in self.shown if isinstance(e, FlightStatus) and e.phase is Phase.TRAVELLING)
        return next((each for each in proposals if each.done), proposals[-1]).filmed_s - start_s


def fly(
    link: SteppedTello, plan: GotoPlan, eyes: Eyes | None = None, escapes: bool = True, watcher: Watcher | None = None
) -> Flown:
    """With no `eyes`, the link must have video, and the shipped networks look at it."""
    watcher = watcher or Watcher()
    pilot, navigator = Pilot(RigDriver(link), plan), RigNavigator(plan, eyes=eyes, escapes=escapes)
    outcome = run_stepped({Node.PILOT: pilot, Node.PLANNER: navigator}, watcher)
    link.close()
    assert outcome.ended is not None and not outcome.failures, [each.trace for each in outcome.failures.values()]
    return Flown(plan, link.truth, outcome.ended, watcher.shown)


def rig(scene: str, seed: int, *faults: str, video: bool = False, battery_pct: float = 100.0) -> SteppedTello:
    options = SimOptions(rig=True, battery_pct=battery_pct, faults=tuple(map(parse_fault, faults)))
    return SteppedTello(scene, seed, video, options)
