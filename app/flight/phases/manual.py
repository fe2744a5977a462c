"""Flight by the operator's sticks.

They are held only where the whole arc of a dropped link is safe. Elsewhere, as in space that only the operator has
seen, the drone flies short steps, each of which ends by itself.
"""

import math

import numpy as np

from app.drones.interface import CENTRED, Capabilities, Sticks
from app.flight.limits.airspace import Airspace
from app.flight.limits.barriers import barrier
from app.flight.phases.dead_man import DeadMan, Wish
from app.flight.position.navigator import Navigator
from app.flight.steering import stick_choice
from app.flight.steering.arcs import Motion
from app.flight.steering.event_handler import turned
from app.flight.steering.helm import Helm
from app.geometry.arrays import Floats
from app.geometry.flight_plan import FlightPlan
from app.messages import Waypoint, vector3

LEVEL_MPS, CLIMB_MPS, TURN_RADPS = 0.5, 0.3, math.radians(20)
LONGEST_STEP_M = 0.5
_SHORTEST_STEP_M = 0.27  # Along its longest axis: a drone's shortest move, whatever its gain.
_STEP_MPS, _STEP_TURN_RAD = 0.6, math.radians(10)
# Of the speed asked for. Below these, steps are faster. The last only keeps sticks that are already out.
_SHARES = np.array([1.0, 0.8, 0.6, 0.45, 0.35])
_CHOOSE_EVERY_S = 0.2
_SILENT = "The sticks fell silent, so the drone stopped"
_UNSEEN = "In short steps, through space that has not been seen. Watch the drone"
_TIGHT = "In short steps, since there is little room"


class Manual:
    def __init__(
        self, plan: FlightPlan, helm: Helm, navigator: Navigator, airspace: Airspace, capabilities: Capabilities
    ) -> None:
        self._plan, self._helm, self._navigator, self._airspace = plan, helm, navigator, airspace
        self._capabilities = capabilities
        self._chosen_s = -math.inf
        self._chosen_for = Wish()
        self._on_sticks = self._stepping = False
        self.dead_man = DeadMan()
        self.was_flown = False
        self.blocked = False
        self.note = ""

    @property
    def under_way(self) -> bool:
        return self._on_sticks or self._stepping

    def fly(self, now_s: float, *, sticks_fit: bool) -> None:
        """Leaves the drone to be held in its place, unless it is `under_way`."""
        wish, goal = self.dead_man.wish(now_s), self._helm.goal
        if self.dead_man.has_tripped(now_s):
            self.stop(now_s, _SILENT)
        elif goal and self._airspace.nears_something(self._navigator.position_m, np.array(goal.position_m)):
            self._helm.halt(now_s)
        elif not any(wish):
            self._let_go(now_s)
            self.blocked, self.note = False, ""
        elif not self._helm.busy and (wish != self._chosen_for or now_s - self._chosen_s >= _CHOOSE_EVERY_S - 1e-6):
            self._chosen_s, self._chosen_for = now_s, wish
            self._obey(wish, now_s, sticks_fit)

    def stop(self, now_s: float, why: str = "") -> None:
        if self.under_way:
            self._helm.halt(now_s)
        self._let_go(now_s)
        self.blocked, self.note = bool(why), why

    def _let_go(self, now_s: float) -> None:
        if self._on_sticks:
            self._helm.steer(CENTRED, now_s)
        if self._stepping:
            self._helm.drop_plans()
        self._on_sticks, self._chosen_for = False, Wish()
        self._stepping &= self._helm.busy

    def _obey(self, wish: Wish, now_s: float, sticks_fit: bool) -> None:
        way = turned((wish.forward, wish.left, wish.up), self._navigator.yaw_rad)
        way[:2] /= max(1.0, math.hypot(*way[:2]))
        self.blocked, self.note = False, ""
        if sticks_fit and way.any() and (sticks := self._safe_sticks(way, wish.turn)):
            self._steer(sticks, now_s)
        elif (offset_m := self._free_step_m(way)) is not None:
            self._step(offset_m, wish.turn, now_s)
        elif wish.turn and sticks_fit:  # Held for any time, a turn on the spot leads nowhere.
            self._steer(CENTRED._replace(turn_radps=wish.turn * TURN_RADPS), now_s)
        elif wish.turn:
            self._step(np.zeros(3), wish.turn, now_s)
        else:
            self._let_go(now_s)
            self._chosen_for = wish

    def _safe_sticks(self, way: Floats, turn: float) -> Sticks | None:
        motion = Motion.of(self._navigator, self._capabilities.stick_hold_s)
        shares = _SHARES if self._on_sticks else _SHARES[:-1]
        velocity_mps = way * (LEVEL_MPS, LEVEL_MPS, CLIMB_MPS)
        return stick_choice.to_obey(
            velocity_mps, turn * TURN_RADPS, shares, motion, self._capabilities.stick_steps, self._airspace
        )

    def _steer(self, sticks: Sticks, now_s: float) -> None:
        self._helm.steer(sticks, now_s)
        self._on_sticks, self._stepping, self.was_flown = True, False, True

    def _free_step_m(self, way: Floats) -> Floats | None:
        """The whole step, or what is left of it along the thing that bars it."""
        start_m = self._helm.start_m
        for part in (way, way * (1, 1, 0), way * (0, 0, 1)):
            if part.any():
                offset_m = _step_m(part, self._navigator.yaw_rad)
                bar = barrier(self._plan, self._airspace, start_m, start_m + offset_m, self._helm.doubt)
                if bar is None:
                    return offset_m
                self.blocked, self.note = True, self.note or bar
        return None

    def _step(self, offset_m: Floats, turn: float, now_s: float) -> None:
        self._helm.steer(CENTRED, now_s)
        self._on_sticks, self._stepping = False, True
        end_m = self._helm.start_m + offset_m
        self.note = self.note or (_UNSEEN if self._airspace.is_tight(end_m) else _TIGHT)
        if self._helm.settled(now_s):
            waypoint = Waypoint(vector3(end_m), self._navigator.yaw_rad + turn * _STEP_TURN_RAD)
            if objection := self._helm.fly_to(waypoint, speed_mps=_STEP_MPS, presumed=True):
                self._stepping, self.blocked, self.note = False, True, objection
            self.was_flown |= self._stepping


def _step_m(way: Floats, yaw_rad: float) -> Floats:
    """As long as the sticks are out, within what a drone can fly."""
    offset_m = way * (1.0, 1.0, CLIMB_MPS / LEVEL_MPS)
    offset_m *= LONGEST_STEP_M / max(1.0, math.hypot(*offset_m))
    return offset_m * max(1.0, _SHORTEST_STEP_M / np.abs(turned(offset_m, -yaw_rad)).max())
