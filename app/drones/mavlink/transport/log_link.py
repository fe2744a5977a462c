"""A telemetry log as a link. What is sent on it goes nowhere."""

from collections.abc import Iterable

from app.drones.interface import Datagram


class LogLink:
    """Its time starts at 0, and stands still where the log's clock was set back."""

    def __init__(self, records: Iterable[tuple[float, bytes]]) -> None:
        self._records = iter(records)
        self._logged_s: float | None = None
        self._next = self._following(0.0)

    @property
    def next_s(self) -> float | None:
        """When the next message arrives. None at the end."""
        return self._next.stamp_s if self._next else None

    def send(self, data: bytes, now_s: float) -> None:
        pass

    def receive(self, now_s: float) -> list[Datagram]:
        arrived = []
        while self._next and self._next.stamp_s <= now_s:
            arrived.append(self._next)
            self._next = self._following(self._next.stamp_s)
        return arrived

    def close(self) -> None:
        self._next = None

    def _following(self, last_s: float) -> Datagram | None:
        if (record := next(self._records, None)) is None:
            return None
        step_s = 0.0 if self._logged_s is None else max(record[0] - self._logged_s, 0.0)
        self._logged_s = record[0]
        return Datagram("mavlink", record[1], last_s + step_s)
