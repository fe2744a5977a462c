"""A scene's entries as Socket.IO carries them: JSON, with pictures and mesh as binary."""

import math
import time
from dataclasses import asdict
from typing import Any

import numpy as np

from app.messages import FlightEnded, FlightStatus, JobProgress, MeshChunk, Preview, Proposal, TargetLock
from app.station.scene import Entry, NumberedCommand, PathPoint
from app.store.models import Mission


def to_wire(entry: Entry) -> dict[str, Any] | None:
    """None for what the page has no use for."""
    fields = _fields(entry.content)
    return fields and _finite({**fields, "age_s": time.monotonic() - entry.received_s})


def pack(mission_id: int, items: list[dict[str, Any]]) -> dict[str, Any]:
    """Binary fields become [start, end] in one buffer: socket.io-client refuses more than ten in a packet."""
    buffer = bytearray()

    def span(value: bytes) -> list[int]:
        buffer.extend(value)
        return [len(buffer) - len(value), len(buffer)]

    packed = [
        {key: span(value) if isinstance(value, bytes) else value for key, value in item.items()} for item in items
    ]
    return {"mission_id": mission_id, "items": packed, "buffer": bytes(buffer) or None}


def _fields(content: object) -> dict[str, Any] | None:
    match content:
        case Mission():
            return {"type": "mission", "status": content.status}
        case FlightStatus():
            return {"type": "status", **asdict(content)}
        case JobProgress():
            return {"type": "progress", **asdict(content)}
        case FlightEnded():
            return {"type": "ended", **asdict(content)}
        case PathPoint():
            return {"type": "path", **asdict(content)}
        case NumberedCommand():
            return {"type": "command", "index": content.index, **asdict(content.command)}
        case TargetLock():
            return {"type": "target", "outline_m": content.outline_m, "height_m": content.height_m}
        case Proposal():
            return {"type": "proposal", "waypoints_m": [waypoint.position_m for waypoint in content.waypoints]}
        case Preview():
            return {"type": "preview", "jpeg": content.jpeg}
        case MeshChunk():
            return {
                "type": "chunk",
                "key": content.key,
                "vertices_m": content.vertices_m.astype("<f4").tobytes(),
                "colours": content.colours.astype("u1").tobytes(),
                "triangles": content.triangles.astype("<u4").tobytes(),
            }
    return None


def _finite(value: Any) -> Any:
    """A browser drops the connection over one NaN or Infinity, which are not JSON."""
    match value:
        case np.ndarray() | np.generic():
            return _finite(value.tolist())
        case dict():
            return {key: _finite(item) for key, item in value.items()}
        case list() | tuple():
            return [_finite(item) for item in value]
        case float():
            return value if math.isfinite(value) else None
    return value
