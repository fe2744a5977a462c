"""The planner's latest proposal, flown as far as it can be trusted."""

from app.flight.phases.arrival import Arrival
from app.flight.steering.course import Course
from app.flight.steering.event_handler import StepMode
from app.flight.steering.follower import Follower
from app.flight.steering.helm import Helm
from app.messages import Proposal

COMPLETE = "The scan is complete"


class Lead:
    def __init__(self, helm: Helm, follower: Follower, steps: StepMode, arrival: Arrival | None) -> None:
        """With no `arrival`, a plan that is done ends in the way home."""
        self._helm, self._follower, self._steps, self._arrival = helm, follower, steps, arrival
        self._proposal: Proposal | None = None
        self._course: Course | None = None
        self.progress = 0.0
        self.ended: str | None = None  # Why the drone should turn for home.

    def hear(self, proposal: Proposal, now_s: float) -> None:
        if self._arrival:
            self._arrival.hear(proposal, now_s)
        self._proposal = proposal
        self._course = Course.through(proposal.waypoints) if proposal.smooth else None

    def has_word(self, now_s: float) -> bool:
        proposal = self._proposal
        if proposal is None or now_s > proposal.expires_s:
            return False
        return bool(proposal.waypoints or proposal.done or proposal.problem)

    def fly(self, now_s: float, *, has_new_map: bool, sticks_fit: bool) -> str | None:
        """Says why not, if the drone cannot go on."""
        proposal = self._proposal
        if proposal is None or now_s > proposal.expires_s:
            return "The planner is silent"
        if not has_new_map:
            return "The mapper is silent. Close other programs"
        self.progress = proposal.progress
        if proposal.done and self._arrival:
            self.ended = self._arrival.settle(now_s)
            return None
        if proposal.done or proposal.problem:
            self.ended = COMPLETE if proposal.done else proposal.problem
            return None
        if not proposal.waypoints:
            return "No way ahead has been seen to be free so far"
        # Flying sideways to the target would take it out of view, so the paper's steps are for the rings alone.
        mode = StepMode.GO if self._steps is StepMode.PAPER and not proposal.lapping else self._steps
        if not proposal.smooth:
            if proposal.step != self._helm.step:
                return "The planner lags behind the drone"
            return self._follower.step_to(proposal.waypoints[0], now_s, mode)
        if self._course is None:
            return "The next waypoint is not a number"
        return self._follower.follow(self._course, now_s, mode, sticks_fit=sticks_fit)
