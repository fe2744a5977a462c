"""Makes a map again from a flight's record."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from app.formats.record.flight_record import Recorded
from app.messages import FlightEnded, Stage
from app.runtime.routes import Node, receivers


def replay_into_tracker(
    messages: Iterable[Recorded], tracker: Stage, ended: FlightEnded, progress: Callable[[float], None]
) -> None:
    """Each message comes at its own time, so the tracker is never behind. `ended` stands in for the record's."""
    now_s = 0.0
    for message in messages:
        if Node.TRACKER in receivers(Node.PILOT, message) and not isinstance(message, FlightEnded):
            now_s = max(now_s, message.stamp_s)
            tracker.step([message], now_s)
            progress(now_s / max(ended.stamp_s, now_s, 1.0))
    tracker.step([replace(ended, stamp_s=now_s, flew=True)], now_s)
