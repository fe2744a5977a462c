"""One decision after another: where the target lies, what is blocked, and the fusion network's action."""

import math
from dataclasses import dataclass

import numpy as np

from app.geometry.arrays import Floats, Mask
from app.geometry.goto_plan import GotoPlan
from app.mapping.space.grid_search import warm_up
from app.planning.fusion.flags import Flags
from app.planning.fusion.floor import GapsFinder, SensedFloor
from app.planning.fusion.legs import Legs
from app.planning.fusion.loops import LoopWatch
from app.planning.fusion.out_from_under import OVER_ROOF_M, OutFromUnder
from app.planning.fusion.rule import LEVEL_SIDES, Scorer, Side, State, choose
from app.planning.fusion.senses import KEEP_SECTOR_RAD, TILT_RAD, Aim, Senses, locate
from app.planning.fusion.way_round import WayRound

_OVER_M, _STILL_OVER_M, _LEVEL_M = 0.25, 0.45, 0.2
_NEAR_M = 0.8  # So near the goal, the straight way to it lies within a camera's box.
_LOWEST_M, _NUDGE_M = 0.95, 0.5  # Over whatever is below.
_TURNED_RAD = math.radians(5)
_SURE_S = 2.0  # For so long the last way must stay shut.
_PAUSE_S = 1.5  # A longer gap between decisions was a hold.
_MOST_ESCAPES = 3
_DOING = {Side.UP: "Climbing over something", Side.DOWN: "Going down", None: "Hovering: every way is blocked"}
_NO_WAY = (
    "There is no way to the goal inside the fence and below the ceiling: it is shut in, or inside something. "
    "Choose another, or allow a wider detour or a higher ceiling"
)


@dataclass(frozen=True, eq=False)
class Advice:
    place_m: Floats
    yaw_rad: float
    doing: str
    arrived: bool = False
    problem: str | None = None


class Guide:
    def __init__(self, plan: GotoPlan, gaps_m: GapsFinder, scorer: Scorer, escapes: bool = True) -> None:
        """Without `escapes` it is the rule as printed, which has no memory."""
        warm_up()
        self._goal_m, self._scorer, self._may_escape = np.array(plan.goal_m), scorer, escapes
        self.floor, self._flags = SensedFloor(plan, gaps_m), Flags(plan.ceiling_m, gaps_m)
        self._legs, self._loops = Legs(self._flags.top_m), LoopWatch()
        self._under: OutFromUnder | None = None
        self._round: WayRound | None = None
        self._escapes = self._dead_ends = 0
        self._tilted = self._is_over = False
        self._last_s, self._moved_s = -math.inf, 0.0

    def route_m(self, position_m: Floats) -> Floats:
        """As far as it is planned."""
        way_m = self._round.way_m if self._round else np.array([position_m[:2], self._goal_m[:2]])
        return np.vstack([np.column_stack([way_m, np.full(len(way_m), position_m[2])]), self._goal_m])

    def decide(self, senses: Senses) -> Advice:
        if senses.time_s - self._last_s > _PAUSE_S:
            self._legs.restart()
            self._start_afresh(senses)
        self._last_s = senses.time_s
        self.floor.add(senses)
        offset_m = self._goal_m - senses.position_m
        level_m = math.hypot(*offset_m[:2])
        self._is_over = level_m < (_STILL_OVER_M if self._is_over else _OVER_M) and self._under is None
        if self._is_over and abs(offset_m[2]) < _LEVEL_M and senses.dodge is None:
            return Advice(self._goal_m, self._yaw_rad, "At the goal", arrived=True)
        aim = self._aim(senses, offset_m)
        if aim is None:
            return self._at_dead_end(senses)
        self._tilted = aim.tilted
        if aim.location in LEVEL_SIDES and abs(math.remainder(senses.yaw_rad - self._yaw_rad, math.tau)) > _TURNED_RAD:
            return self._hover(senses, "Turning")

        blocked = self._flags.blocked(senses, aim.location, aim.left_m) | aim.shunned
        side = choose(State(aim.location, aim.tilted, tuple(blocked.tolist())), self._scorer)
        if side is not None or senses.traffic:
            self._moved_s = senses.time_s
        if self._is_over and senses.time_s - self._moved_s > _SURE_S:
            return self._cut_off(senses, aim.location)
        is_closing = side == aim.location and level_m < _NEAR_M
        if senses.traffic or is_closing:
            self._loops = LoopWatch()
        elif self._is_trapped(senses, aim, side, level_m):
            self._escape(senses, aim.location)
            return self._hover(senses, "Finding a way out")
        place_m = self._legs.place_m(senses, side, aim.left_m if side == aim.location else math.inf)
        if aim.is_goal and is_closing:
            place_m[:2] = self._goal_m[:2]
        doing = aim.doing if side == aim.location else _DOING.get(side, "Stepping aside")
        return Advice(place_m, self._yaw_rad, doing)

    @property
    def _yaw_rad(self) -> float:
        return self._tilted * TILT_RAD

    def _hover(self, senses: Senses, doing: str, problem: str | None = None) -> Advice:
        return Advice(self._legs.place_m(senses, None, 0.0), self._yaw_rad, doing, problem=problem)

    def _start_afresh(self, senses: Senses) -> None:
        self._loops, self._moved_s = LoopWatch(), senses.time_s

    def _aim(self, senses: Senses, offset_m: Floats) -> Aim | None:
        """None if no way round is known."""
        if senses.dodge is not None:
            return Aim.only(senses.dodge, self._tilted, _NUDGE_M, "Dodging a drone")
        if self._is_over:
            side = Side.UP if offset_m[2] > 0 else Side.DOWN
            return Aim.only(side, self._tilted, abs(offset_m[2]), "Closing on the goal", is_goal=True)
        if senses.clear_m[Side.DOWN] < _LOWEST_M and not self._flags.blocked(senses, Side.UP, _NUDGE_M)[Side.UP]:
            return Aim.only(Side.UP, self._tilted, _NUDGE_M, "Keeping off the ground")
        if self._under and (aim := self._aim_out(self._under, senses, self._flags.blocked(senses))):
            return aim
        is_near = math.hypot(*offset_m[:2]) < _NEAR_M
        if self._round and not is_near:
            return self._round.aim(senses, self._goal_m, self._tilted)
        location, tilted = locate(offset_m, self._tilted, math.inf if is_near else KEEP_SECTOR_RAD)
        return Aim(location, tilted, offset_m @ senses.directions[location], "Flying to the goal", is_goal=True)

    def _aim_out(self, under: OutFromUnder, senses: Senses, blocked: Mask) -> Aim | None:
        location = under.location(senses, blocked)
        is_over_roof = senses.position_m[2] > min(under.roof_m + OVER_ROOF_M, self._flags.top_m - _LEVEL_M)
        if location is not None and not is_over_roof and self._can_clear(under.roof_m):
            return Aim.only(location, self._tilted, math.inf, "Leaving a roofed trap")
        self._under, self._round = None, None if is_over_roof else WayRound(self.floor, self._flags)
        self._start_afresh(senses)
        return None

    def _can_clear(self, roof_m: float) -> bool:
        return roof_m + _NUDGE_M < self._flags.top_m

    def _is_trapped(self, senses: Senses, aim: Aim, side: Side | None, level_m: float) -> bool:
        if not (self._may_escape and aim.is_goal) or self._is_over:
            return False
        if self._round is None and self._flags.nears_line(senses, aim.location, aim.left_m):
            return True  # No climb gets over a line.
        step = None if side is None else senses.directions[side]
        return self._loops.is_looping(step, level_m, senses.position_m[2], senses.time_s)

    def _escape(self, senses: Senses, location: Side) -> None:
        self._escapes += 1
        if self._escapes <= _MOST_ESCAPES and self._can_clear(senses.position_m[2] + senses.clear_m[Side.UP]):
            self._under, self._round = OutFromUnder(senses, location), None
        else:
            self._round = self._round or WayRound(self.floor, self._flags)
        self._start_afresh(senses)

    def _at_dead_end(self, senses: Senses) -> Advice:
        """One other height is tried: low down for a doorway, or else by the rule, which climbs."""
        if senses.time_s - self._moved_s > _SURE_S:
            self._dead_ends += 1
            if self._dead_ends > 1:
                return self._hover(senses, "No way on", _NO_WAY)
            is_high = math.isinf(senses.clear_m[Side.DOWN])
            self._round = WayRound(self.floor, self._flags, low=True) if is_high else None
            self._start_afresh(senses)
        return self._hover(senses, "Looking for a way")

    def _cut_off(self, senses: Senses, location: Side) -> Advice:
        """Something lies between the drone and the goal straight above or below it."""
        surface_m = senses.position_m[2] + senses.clear_m[location] * senses.directions[location, 2]
        if location is Side.UP and surface_m < self._goal_m[2] and self._may_escape and self._escapes < _MOST_ESCAPES:
            self._escape(senses, Side.FRONT)
            return self._hover(senses, "Finding a way out")
        cause = f"The goal is inside or too near something, whose surface is {surface_m:.1f} m up"
        return self._hover(senses, "No way on", f"{cause}. Choose a goal in the open")
