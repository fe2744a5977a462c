"""One freedom of the drone's motion, in plain numbers: on so few, NumPy costs ten times as much."""

from typing import Generic, TypeVar

from app.sim.body.motion import TICK_S

BRAKE_LAG_S = 0.3
Amount = TypeVar("Amount", float, complex)


class Axis(Generic[Amount]):
    """The height, the heading, or the level place as x + iy."""

    def __init__(self, start: Amount, stick_lag_s: float) -> None:
        self._stick_lag_s = stick_lag_s
        self._zero: Amount = 0 * start
        self._stick_rate: Amount = self._zero
        self._glide_rate: Amount = self._zero
        self.coast_rate: Amount = self._zero
        self.glided: Amount = self._zero
        self.held: Amount = start  # Where the drone's controller has it.
        self.place: Amount = start  # The same with its wobble.
        self.rate: Amount = self._zero

    def let_go(self) -> None:
        """Whatever speed the drone has is braked away while the next motion begins."""
        self.coast_rate += self._glide_rate + self._stick_rate
        self._stick_rate = self._glide_rate = self.glided = self._zero

    def glide_to(self, offset: Amount) -> None:
        self._glide_rate, self.glided = (offset - self.glided) / TICK_S, offset

    def steer(self, wanted_rate: Amount) -> None:
        self._stick_rate += (wanted_rate - self._stick_rate) * TICK_S / self._stick_lag_s

    def advance(self, push_rate: Amount) -> None:
        self.coast_rate *= 1 - TICK_S / BRAKE_LAG_S
        self.held += (self._glide_rate + self._stick_rate + self.coast_rate + push_rate) * TICK_S

    def wobble(self, offset: Amount) -> None:
        place = self.held + offset
        self.rate, self.place = (place - self.place) / TICK_S, place

    def halt(self) -> None:
        self._stick_rate = self._glide_rate = self.coast_rate = self.rate = self._zero
