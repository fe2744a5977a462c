"""The membership of a drone with GPS."""

import math
from collections.abc import Sequence

from app.flight.fleet.berths import SIGMAS, Berth
from app.flight.fleet.claims import SILENT_S
from app.flight.fleet.fairway import Fairway
from app.flight.fleet.gps_place import GpsPlace
from app.flight.fleet.membership import ON_PAD_M, Membership
from app.flight.fleet.separation import Own
from app.geometry.geodesy import Takeoff
from app.geometry.survey_plan import SurveyPlan
from app.messages import FlightStatus, Message, Telemetry

POOR_FIX_M = 3.5
_NO_FIX_S = 30.0


class GpsMember(Membership):
    def __init__(
        self, plan: SurveyPlan, frame: Takeoff, berths: Sequence[Berth], drone: int, drain_pct_per_s: float
    ) -> None:
        super().__init__(plan, berths, drone, drain_pct_per_s)
        self.place, self.fairway = GpsPlace(frame, self.berth.pad.place_m), Fairway(plan, self.berth)
        self._fixed_s = math.inf

    @property
    def is_over_pad(self) -> bool:
        return abs(self.place.at_m - self.pad_m) < ON_PAD_M and self.place.own.error_m <= POOR_FIX_M

    def _note(self, message: Message, now_s: float) -> list[Message]:
        if isinstance(message, Telemetry):
            self.place.hear(message)
        return super()._note(message, now_s)

    def _placed(self, status: FlightStatus) -> tuple[float, Own, float]:
        return self.place.placed_s, self.place.own, self.place.yaw_rad

    @property
    def _own(self) -> Own:
        return self.place.own

    def _reason_to_wait(self, now_s: float) -> str | None:
        place, self._fixed_s = self.place, min(self._fixed_s, now_s)
        if now_s - place.placed_s > SILENT_S or place.own.error_m > POOR_FIX_M:
            if now_s - self._fixed_s > _NO_FIX_S:
                self.dropped_out = self.dropped_out or "The drone has no good GPS fix. Put it under open sky"
            return "Waiting for GPS"
        self._fixed_s = now_s
        if (moved_m := abs(place.at_m - self.pad_m)) > ON_PAD_M + SIGMAS * place.own.error_m:
            self.dropped_out = f"The drone is {moved_m:.0f} m from where it was. Leave it on its pad, and start again"
            return self.dropped_out
        return super()._reason_to_wait(now_s)
