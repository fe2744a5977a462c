"""The station's link to a drone that stands on the ground, before a flight takes it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from app.drones.readings import SILENT_S, Readings
from app.drones.urls import is_autopilot, parse_drone_url, without_login
from app.errors import Conflict
from app.flight.safety.rules import Limits
from app.messages import GpsFix
from app.runtime.unpiloted.diagnosis import diagnose
from app.runtime.unpiloted.findings import Finding, Verdict, first_fault
from app.settings import Settings
from app.station.drone_url import check_drone_url
from app.station.ground.computer import check_disk
from app.station.ground.link import GroundLink

UNASKED_S = 20.0  # Video heats a drone on the ground, so a link that nobody looks at is ended.


@dataclass(frozen=True)
class GroundStatus:
    drone: str | None
    flying: bool
    failure: str | None
    checks: list[Finding]
    fix: GpsFix | None = None

    @property
    def ready(self) -> bool:
        return all(check.verdict in (Verdict.GOOD, Verdict.WARNING) for check in self.checks)


class GroundCheck:
    def __init__(self, data_dir: Path, settings: Settings, is_flying: Callable[[], bool]) -> None:
        self._data_dir, self._is_flying = data_dir, is_flying
        self._limits = Limits(settings.ceiling_m, settings.reserve_pct)
        self._changing = threading.RLock()  # Readers never take it, so a slow start or end holds none of them up.
        self._link: GroundLink | None = None
        self._asked_as: dict[str, str] = {}  # By client, the URL that it gave for this link.
        self._asked_s = 0.0
        self._is_handing_over = False

    def connect(self, drone: str, client: str = "", asked_as: str | None = None) -> None:
        """Ends the link to any other drone. `asked_as` is the client's own URL for it, if that is another."""
        check_drone_url(drone)
        with self._changing:
            if self._is_flying():
                raise Conflict("A flight has the drone. Connect when it has landed.")
            self._asked_s = time.monotonic()
            if self._link is None or self._link.failure or not _is_same(self._link.drone, drone):
                self.release()
                self._link, self._asked_as = GroundLink(drone), {}
                threading.Thread(target=self._end_unasked, args=(self._link,), name="ground timer", daemon=True).start()
            self._asked_as[client] = asked_as or drone

    def status_for(self, client: str, plan_minutes: float | None = None) -> GroundStatus:
        """A client is told no password that it did not send."""
        status = self.status(plan_minutes)
        return replace(status, drone=status.drone and self._asked_as.get(client, without_login(status.drone)))

    def status(self, plan_minutes: float | None = None) -> GroundStatus:
        link, self._asked_s = self._link, time.monotonic()
        seen, mavlink = (link.seen, is_autopilot(link.drone)) if link else (None, False)
        checks = [*diagnose(seen, self._limits, plan_minutes, mavlink=mavlink), check_disk(self._data_dir)]
        flying = self._is_handing_over or self._is_flying()  # Else a page would find no link, and ask for one.
        return GroundStatus(link.drone if link else None, flying, link.failure if link else None, checks, _fix(seen))

    def picture(self) -> bytes | None:
        link, self._asked_s = self._link, time.monotonic()
        return link.jpeg if link else None

    @contextmanager
    def handed_over(self, drone: str) -> Iterator[None]:
        """Frees the drone for a flight that starts inside the block. Raises Conflict if a measured check fails.

        Without a link to this drone only the disk is measured here, and the pilot makes the other checks.
        """
        with self._changing:
            status = self.status()
            is_linked = status.drone is not None and _is_same(status.drone, drone)
            if fault := first_fault(status.checks if is_linked else [check_disk(self._data_dir)]):
                raise Conflict(fault.line, check=fault.name)
            self._is_handing_over = True
            try:
                self.release()
                yield
            finally:
                self._is_handing_over = False

    def release(self) -> None:
        """Returns once the drone's ports and its lock are free."""
        with self._changing:
            link, self._link = self._link, None
            if link:
                link.close()

    def _end_unasked(self, link: GroundLink) -> None:
        while self._link is link:
            time.sleep(UNASKED_S / 20)
            with self._changing:
                if self._link is link and time.monotonic() - self._asked_s > UNASKED_S:
                    self.release()


def _fix(seen: Readings | Finding | None) -> GpsFix | None:
    if isinstance(seen, Readings) and seen.telemetry and seen.lines.age_s <= SILENT_S:
        return seen.telemetry.fix
    return None


def _is_same(url: str, other: str) -> bool:
    return parse_drone_url(url) == parse_drone_url(other)
