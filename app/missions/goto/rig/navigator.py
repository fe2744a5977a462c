"""A rig flight's planner: from each reading, by way of the three networks, to a proposal."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from app.flight.limits.bounds import Bounds
from app.flight.rig.fix import Ground
from app.geometry.arrays import Floats
from app.geometry.goto_plan import GotoPlan
from app.geometry.paths import resampled
from app.messages import FlightStatus, Message, Phase, Proposal, RigReading, RouteAhead, Traffic, Waypoint, vector3
from app.missions.goto.rig.dodge import Dodger
from app.missions.goto.rig.eyes import Eyes, NetworkEyes, Seen, views
from app.planning.fusion.guide import Guide
from app.planning.fusion.senses import Senses

_GOOD_FOR_S = 0.9  # From the moment of sensing.
_SHOW_EVERY_S = 0.45
_IDLE_EVERY_S = 0.95  # While nothing hangs on the pictures.
_DODGE_GAP_M = 0.85  # A dodge ends so far from the floor, a roof or the ceiling.
_ROUTE_SPACING_M = 0.25
_TOWARDS = 0.3  # The cosine within which a side lies in the way.
_BLIND = "The cameras' pictures are dark, frozen or damaged. Fly in daylight, and check that nothing covers a lens"


class RigNavigator:
    def __init__(
        self,
        plan: GotoPlan,
        detector_weights: Path | None = None,
        obstacle_weights: Path | None = None,
        *,
        eyes: Eyes | None = None,
        escapes: bool = True,
    ) -> None:
        """Without `escapes` it flies the paper's rule as printed."""
        from app.networks.fusion import load_fusion

        self._plan = plan
        self._eyes = eyes or NetworkEyes(detector_weights, obstacle_weights)
        self._guide = Guide(plan, Bounds(plan).gaps_m, load_fusion().scores, escapes)
        self._ground, self._dodger = Ground(), Dodger()
        self._status: FlightStatus | None = None
        self._looked_s = self._shown_s = -math.inf
        self._progress = 0.0
        self._homeward_m: Floats = np.zeros(3)  # The way that the pilot last took, and takes again after a wait.

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        self._status = next((each for each in reversed(inbox) if isinstance(each, FlightStatus)), self._status)
        reading = next((each for each in reversed(inbox) if isinstance(each, RigReading)), None)
        phase = self._status.phase if self._status else None
        rest_s = 0.0 if phase in (Phase.TRAVELLING, Phase.RETURNING) else _IDLE_EVERY_S
        if reading is None or reading.sensed_s - self._looked_s <= rest_s:
            return []
        self._looked_s = reading.sensed_s
        self._ground.note(reading.position_m, reading.range_down_m)
        seen = self._eyes.look(reading, reading.position_m[2] - self._ground.level_m)
        if seen is None:
            return [Proposal(reading.sensed_s, reading.sensed_s + _GOOD_FOR_S, (), self._progress, doing=_BLIND)]
        senses, said = self._senses(reading, seen), list[Message]()
        if phase is Phase.TRAVELLING:
            said.append(self._propose(senses))
        elif phase is Phase.RETURNING:
            said.append(Traffic(reading.stamp_s, self._meets_traffic(senses)))
        if reading.sensed_s - self._shown_s >= _SHOW_EVERY_S:
            self._shown_s = reading.sensed_s
            said += views(seen)
            said += [self._route(senses), self._guide.floor.message()] if phase is Phase.TRAVELLING else []
        return said

    def _senses(self, reading: RigReading, seen: Seen) -> Senses:
        up_m, down_m = (math.inf if each_m is None else each_m for each_m in (reading.range_up_m, reading.range_down_m))
        above_m = min(up_m - _DODGE_GAP_M, self._plan.ceiling_m - reading.position_m[2] - _DODGE_GAP_M / 2)
        self._dodger.note(seen.boxes, above_m, down_m - _DODGE_GAP_M, reading.sensed_s)
        return Senses(
            reading.sensed_s,
            np.array(reading.position_m),
            reading.yaw_rad,
            seen.sight.blocked,
            np.append(seen.sight.clear_m, (up_m, down_m)),
            seen.sight.fan_m,
            *self._dodger.dodge(reading.sensed_s),
        )

    def _propose(self, senses: Senses) -> Proposal:
        advice, goal_m = self._guide.decide(senses), self._plan.goal_m
        nearness = 1 - math.dist(senses.position_m, goal_m) / math.hypot(*goal_m)
        self._progress = 1.0 if advice.arrived else max(self._progress, nearness)
        return Proposal(
            senses.time_s,
            senses.time_s + _GOOD_FOR_S,
            (Waypoint(vector3(advice.place_m), advice.yaw_rad),),
            self._progress,
            smooth=True,
            done=advice.arrived,
            problem=advice.problem,
            doing=advice.doing,
        )

    def _meets_traffic(self, senses: Senses) -> bool:
        """On the way home, which the pilot flies by itself."""
        if self._status and self._status.goal:
            self._homeward_m = self._status.goal.position_m - senses.position_m
        way_m = self._homeward_m
        return any(senses.directions[side] @ way_m > _TOWARDS * np.linalg.norm(way_m) for side in senses.traffic)

    def _route(self, senses: Senses) -> RouteAhead:
        points_m = resampled(self._guide.route_m(senses.position_m), _ROUTE_SPACING_M)
        is_free = self._guide.floor.seen_free(points_m, senses.position_m[2])
        return RouteAhead(points_m, int(np.append(is_free, False).argmin()))
