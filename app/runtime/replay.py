"""Makes a map again from a flight's record."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from app.errors import MeshpilotError
from app.formats.record import read_record
from app.messages import FlightEnded, JobProgress, MapSaved, Stage
from app.runtime.outcome import StageFailed
from app.runtime.routes import Node, receivers


def replay_into_tracker(
    record_dir: Path, tracker: Stage, ended: FlightEnded, progress: Callable[[JobProgress], None]
) -> MapSaved:
    """Each message comes at its own time, so the tracker is never behind. `ended` stands in for the record's."""
    now_s = 0.0
    try:
        for message in read_record(record_dir):
            if Node.TRACKER in receivers(Node.PILOT, message) and not isinstance(message, FlightEnded):
                now_s = max(now_s, message.stamp_s)
                tracker.step([message], now_s)
                progress(JobProgress("Tracking the record", now_s / max(ended.stamp_s, now_s, 1.0)))
        said = tracker.step([replace(ended, stamp_s=now_s)], now_s)
    except MeshpilotError:
        raise
    except Exception as error:
        raise MeshpilotError(StageFailed.from_error(Node.TRACKER, error).line) from error
    silence = MapSaved("The tracker saved no map.")
    return next((message for message in said if isinstance(message, MapSaved)), silence)
