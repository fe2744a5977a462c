"""The navigator's latest proposal, and the check of the landing place that follows its last."""

import math

from app.flight.phases.arrival import AT_THE_GOAL
from app.flight.rig.fix import RigFix
from app.flight.rig.helm import RigHelm
from app.geometry.goto_plan import GotoPlan
from app.messages import Proposal, Waypoint

_SETTLED_M, _SETTLED_S = 0.2, 0.7
_LOOK_FROM_M = 1.6  # The LiDAR's rays then span the whole landing place.
_DESCENT_M = 1.0
_NOT_GROUND = (
    "The drone reached the goal, but below it is a roof or some other thing, {:.1f} m up. "
    "Choose a goal over open ground"
)


class RigLead:
    def __init__(self, plan: GotoPlan, fix: RigFix, helm: RigHelm) -> None:
        self._goal_m, self._fix, self._helm = plan.goal_m, fix, helm
        self._proposal: Proposal | None = None
        self._landing_yaw_rad: float | None = None
        self._was_at_goal, self._astray_s = False, math.inf
        self.progress = 0.0
        self.ended: str | None = None  # Why the drone should turn for home.
        self.reached: str | None = None  # The reason to land.

    def hear(self, proposal: Proposal) -> None:
        self._proposal = proposal

    def fly(self, now_s: float) -> str | None:
        """Says why not, if the drone cannot go on."""
        if self._landing_yaw_rad is not None:
            return self._arrive(self._landing_yaw_rad, now_s)
        proposal = self._proposal
        if proposal is None or now_s > proposal.expires_s:
            return "The navigator is silent. Close other programs"
        self.progress, self.ended = proposal.progress, proposal.problem
        if proposal.done:
            self._landing_yaw_rad = self._fix.yaw_rad
        if not proposal.waypoints or proposal.problem:
            return proposal.problem or proposal.doing
        return self._helm.fly_to(proposal.waypoints[0], now_s)

    def _arrive(self, yaw_rad: float, now_s: float) -> str | None:
        fix, (x_m, y_m, goal_z_m) = self._fix, self._goal_m
        z_m = float(fix.position_m[2])
        is_over = math.dist(fix.position_m[:2], (x_m, y_m)) < _SETTLED_M
        if not (is_over and fix.is_fresh) or fix.below_m > _LOOK_FROM_M or math.isinf(self._astray_s):
            self._astray_s = now_s
        self._was_at_goal |= is_over and abs(z_m - goal_z_m) < _SETTLED_M + 0.1
        if self._was_at_goal and fix.below_m > _LOOK_FROM_M:
            goal_z_m = z_m - min(_DESCENT_M, fix.below_m - _LOOK_FROM_M + _SETTLED_M)
        elif self._was_at_goal:
            goal_z_m = z_m
            if now_s - self._astray_s > _SETTLED_S:
                self.reached = AT_THE_GOAL if fix.ground.is_below else None
                self.ended = None if fix.ground.is_below else _NOT_GROUND.format(z_m - fix.below_m)
        return self._helm.fly_to(Waypoint((x_m, y_m, goal_z_m), yaw_rad), now_s)
