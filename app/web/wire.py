"""A scene's entries as Socket.IO carries them: JSON, with pictures, mesh, coverage and floor plan as binary."""

import math
import time
from dataclasses import asdict
from typing import Any

import numpy as np
import shapely

from app.messages import (
    Coverage,
    FlightEnded,
    FlightStatus,
    FloorPlan,
    JobProgress,
    KeyPoints,
    MemberStatus,
    MeshChunk,
    NetworkView,
    Preview,
    Proposal,
    RouteAhead,
    ScoredStep,
    TargetLock,
)
from app.messages.survey import SurveyPicture
from app.station.flights.control import Holder
from app.station.flights.scene import Deleted, Entry, NumberedCommand, PathPoint, Scene
from app.station.plans.survey_layout import describe_route
from app.store.models import Mission


def to_wire(entry: Entry, scene: Scene) -> dict[str, Any] | None:
    """None for what the page has no use for."""
    fields, now_s = _fields(entry.content), time.monotonic()
    if fields and fields.get("received_s") is not None:
        fields["frame_age_s"] = now_s - scene.flight_epoch_s - fields["received_s"]
    if fields and entry.drone is not None:
        fields["drone"] = entry.drone
    return fields and finite({**fields, "age_s": now_s - entry.received_s})


def pack(scene: Scene, items: list[dict[str, Any]]) -> dict[str, Any]:
    """Binary fields become [start, end] in one buffer: socket.io-client refuses more than ten in a packet."""
    buffer = bytearray()

    def span(value: bytes) -> list[int]:
        buffer.extend(value)
        return [len(buffer) - len(value), len(buffer)]

    packed = [
        {key: span(value) if isinstance(value, bytes) else value for key, value in item.items()} for item in items
    ]
    flight = {"mission_id": scene.mission_id, "start": scene.start, "kind": scene.kind}
    return {**flight, "items": packed, "buffer": bytes(buffer) or None}


def _fields(content: object) -> dict[str, Any] | None:
    match content:
        case Mission():
            return {"type": "mission", "status": content.status}
        case Deleted():
            return {"type": "deleted"}
        case FlightStatus():
            return {"type": "status", **asdict(content)}
        case MemberStatus():
            return {"type": "member", **asdict(content)}
        case SurveyPicture():
            return {"type": "survey", **_survey_fields(content)}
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
            views = [{"position_m": each.position_m, "yaw_rad": each.yaw_rad} for each in content.waypoints]
            return {"type": "proposal", "views": views, "doing": content.doing, "problem": content.problem}
        case RouteAhead():
            return {"type": "route", "points_m": np.round(content.points_m.astype(float), 2), "free": content.free}
        case KeyPoints():
            return {"type": "key_points", **asdict(content)}
        case FloorPlan():
            grid = {"origin_m": content.origin_m, "cell_m": content.cell_m, "shape": content.cells.shape}
            return {"type": "floor_plan", **grid, "cells": content.cells.astype("u1").tobytes()}
        case NetworkView():
            return {"type": "view", **asdict(content)}
        case ScoredStep():
            return {"type": "reward", **asdict(content)}
        case Holder():
            return {"type": "control", "holder": content.client}
        case Preview():
            return {"type": "preview", "jpeg": content.jpeg, "points": content.points}
        case MeshChunk():
            return {
                "type": "chunk",
                "key": content.key,
                "received_s": content.received_s,
                "vertices_m": content.vertices_m.astype("<f4").tobytes(),
                "colours": content.colours.astype("u1").tobytes(),
                "triangles": content.triangles.astype("<u4").tobytes(),
            }
        case Coverage():
            return {
                "type": "coverage",
                "share": content.share,
                "top_seen": content.top_seen,
                "points_m": content.points_m.astype("<f4").tobytes(),
                "normals": content.normals.astype("<f4").tobytes(),
                "areas_m2": content.areas_m2.astype("<f4").tobytes(),
                "grades": content.grades.astype("u1").tobytes(),
            }
    return None


def _survey_fields(picture: SurveyPicture) -> dict[str, Any]:
    """What grows with the area is binary."""
    outlines = [building.outline.exterior for building in picture.buildings]
    return {
        "takeoff": asdict(picture.frame),
        "doing": picture.doing,
        "progress": picture.progress,
        "routes": [describe_route(route) for route in picture.routes],
        "cells_m": picture.cells_m.astype("<f4").tobytes(),
        "states": picture.states.astype("u1").tobytes(),
        "outlines_m": shapely.get_coordinates(outlines).astype("<f4").tobytes(),
        "corners": np.array([len(outline.coords) for outline in outlines], "<u4").tobytes(),
        "confidences": np.array([building.confidence for building in picture.buildings], "<f4").tobytes(),
    }


def finite(value: Any) -> Any:
    """A browser drops the connection over one NaN or Infinity, which are not JSON."""
    match value:
        case np.ndarray() | np.generic():
            return finite(value.tolist())
        case dict():
            return {key: finite(item) for key, item in value.items()}
        case list() | tuple():
            return [finite(item) for item in value]
        case float():
            return value if math.isfinite(value) else None
    return value
