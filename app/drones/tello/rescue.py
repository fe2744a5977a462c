"""Brings down a Tello whose pilot has died."""

from app.drones.interface import LANDED_IN_PLACE, DroneState, Link
from app.drones.tello.driver import COMMAND_GAP_S, TelloDriver

# A Tello keeps its last stick, so these wait for no handshake. The sticks go twice, since nothing confirms them.
HALT = (b"rc 0 0 0 0", b"stop", b"rc 0 0 0 0")  # SDK 1.3 only refuses `stop`.
_HANDSHAKE_S = 1.0  # A drone in mid-move may not finish a handshake, and takes `land` without one.


class TelloRescue:
    def __init__(self, link: Link, now_s: float, *, is_halted: bool = False) -> None:
        """`is_halted` if it was sent `HALT` before the link was opened."""
        self._link, self._drone = link, TelloDriver(link)
        self._unsent, self._due_s = [] if is_halted else list(HALT), now_s
        self._is_told_to_land = False

    def poll(self, now_s: float) -> str | None:
        """How it went, in a sentence, once it is over."""
        if self._unsent or now_s < self._due_s - 1e-6:
            self._halt(now_s)
            return None
        drone = self._drone
        drone.poll(now_s)
        if self._is_told_to_land:
            return None if drone.state is DroneState.LANDING else drone.failure or LANDED_IN_PLACE
        if drone.state is not DroneState.CONNECTING or now_s >= self._due_s + _HANDSHAKE_S:
            self._is_told_to_land = True
            drone.land(now_s)
        return None

    def close(self) -> None:
        self._drone.close()

    def _halt(self, now_s: float) -> None:
        self._link.receive(now_s)  # Or the handshake would take the reply to `stop` for its own.
        if self._unsent and now_s >= self._due_s - 1e-6:
            self._link.send(self._unsent.pop(0), now_s)
            self._due_s = now_s + COMMAND_GAP_S
