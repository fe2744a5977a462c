"""Lands a stepped drone whose pilot has died, as the supervisor would."""

from collections.abc import Callable

from app.drones.interface import DroneState, Link
from app.drones.mavlink.flying.rescue import Rescue
from app.drones.tello.driver import TelloDriver

_HANDSHAKE_S = 1.0


def rescue_on(link: Link, now_s: float, *, is_mavlink: bool) -> Callable[[float], str | None]:
    return Rescue(link, None, now_s).poll if is_mavlink else _TelloRescue(link, now_s).poll


class _TelloRescue:
    def __init__(self, link: Link, now_s: float) -> None:
        link.send(b"rc 0 0 0 0", now_s)
        self._drone, self._until_s, self._is_told = TelloDriver(link), now_s + _HANDSHAKE_S, False

    def poll(self, now_s: float) -> str | None:
        drone = self._drone
        drone.poll(now_s)
        if self._is_told:
            return None if drone.state is DroneState.LANDING else drone.failure or "The drone was landed where it was."
        if drone.state is not DroneState.CONNECTING or now_s >= self._until_s:
            self._is_told = True
            drone.land(now_s)
        return None
