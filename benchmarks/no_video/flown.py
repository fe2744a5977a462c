"""A flight that is over: what was said, and what really happened."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.flight_plan import FlightPlan
from app.messages import CommandLogged, Coverage, FlightEnded, FlightStatus, Message, Phase
from app.sim.truth import Truth
from benchmarks.measures import score_flight
from benchmarks.no_video.stereo import Measurement, StandInStereo
from benchmarks.no_video.surface import Progress, score_progress
from benchmarks.no_video.tracker import StandInTracker
from benchmarks.safety import Safety, score_safety

Kind = TypeVar("Kind", bound=Message)
Plan = TypeVar("Plan", bound=FlightPlan)


@dataclass(frozen=True, eq=False)
class Flight(Generic[Plan]):
    truth: Truth
    plan: Plan
    timed: list[tuple[float, Message]]  # All that any stage said, and when.
    tracker: StandInTracker
    stereo: StandInStereo
    measurements: list[Measurement]
    earlier: "Flight[Plan] | None" = None  # On the battery before.

    @property
    def said(self) -> list[Message]:
        return [message for _, message in self.timed]

    def all(self, kind: type[Kind]) -> list[Kind]:
        return [message for _, message in self.timed if isinstance(message, kind)]

    @property
    def ended(self) -> FlightEnded:
        return self.all(FlightEnded)[0]

    @property
    def completed(self) -> bool:
        return any(ended.completed for ended in self.all(FlightEnded))

    @property
    def reason(self) -> str:
        return next((ended.reason for ended in self.all(FlightEnded)), "It never ended.")

    @property
    def commands(self) -> list[CommandLogged]:
        return [logged for logged in self.all(CommandLogged) if logged.direction == "sent"]

    def first_s(self, phase: Phase) -> float | None:
        return next((status.stamp_s for status in self.all(FlightStatus) if status.phase is phase), None)

    @property
    def takeoff_s(self) -> float:
        return self.truth.takeoff_s or 0.0

    @property
    def flight_s(self) -> float:
        return self.safety.flight_s

    @property
    def earlier_s(self) -> float:
        return self.earlier.earlier_s + self.earlier.flight_s if self.earlier else 0.0

    @property
    def home_miss_m(self) -> float:
        return self.safety.home_miss_m

    @property
    def laps(self) -> float:
        return score_flight(self.truth).laps

    @property
    def clearance_m(self) -> float:
        return self.safety.clearance_m

    @property
    def outside_fence_m(self) -> float:
        return self.safety.outside_fence_m

    @cached_property
    def safety(self) -> Safety:
        return score_safety(self.truth, self.plan)

    @cached_property
    def progress(self) -> Progress:
        times_s = self.earlier.progress.times_s.tolist() if self.earlier else []
        start_s = self.takeoff_s - self.earlier_s
        times_s += [each.keyframe.exposed_s - start_s for each in self.measurements[len(times_s) :]]
        return score_progress(self.truth.scene, self.stereo, self.measurements, times_s)

    @property
    def f_score(self) -> float:
        return float(self.progress.f_score[-1]) if self.measurements else 0.0

    @property
    def recall(self) -> float:
        return float(self.progress.recall[-1]) if self.measurements else 0.0

    @property
    def reported(self) -> Floats:
        """N x 2: the time in the air, and the coverage that the operator was told."""
        start_s = self.takeoff_s - self.earlier_s
        return np.array([(each.stamp_s - start_s, each.share) for each in self.all(Coverage)]).reshape(-1, 2)

    @property
    def coverage(self) -> float | None:
        return float(self.reported[-1, 1]) if len(self.reported) else None
