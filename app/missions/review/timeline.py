"""A finished mission as it unfolded: where the camera was, its photos, and a flight's readings and commands."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np

from app.formats.mission.edits import Edits
from app.formats.mission.folder import RECORD_DIR
from app.formats.record.events import Command, Reading, RecordEvents, read_events, record_logs
from app.geometry.pose import Pose, camera_yaw_rad
from app.mapping.sparse_map import SparseMap
from app.messages import Vector3, vector3
from app.missions.review.stored_map import file_stamp, stored_map

_MOST_POSES = 1500


@dataclass(frozen=True)
class Moment:
    at: float
    name: str
    position: Vector3
    forward: Vector3
    yaw_rad: float
    number: int | None = None  # Of its photo.


@dataclass(frozen=True)
class Timeline:
    """A flight's `at` is in seconds. An import has no clock, so its `at` counts photos from 0."""

    clock: Literal["seconds", "photos"]
    end: float
    poses: list[Moment]
    photos: list[Moment]
    readings: list[Reading]
    commands: list[Command]
    swaps: list[float]


def timeline(folder: Path) -> Timeline:
    """Places are in the edited model's frame."""
    logs = record_logs(folder / RECORD_DIR)
    events, sparse = _events(tuple((log, file_stamp(log)) for log in logs)), stored_map(folder)
    is_flight, factor = events.end_s > 0, Edits.load(folder).factor
    times = events.picture_times_s if is_flight or sparse is None else _counted(sparse)
    keyframes, frame_poses = (sparse.keyframes, sparse.frame_poses) if sparse else ((), {})

    def moment(name: str, pose: Pose, number: int | None = None) -> Moment:
        position, forward = (vector3(each.round(5)) for each in (factor * pose.translation, pose.rotation[:, 2]))
        return Moment(times[name], name, position, forward, round(camera_yaw_rad(pose), 4), number)

    names = sorted(times.keys() & frame_poses.keys(), key=lambda name: (times[name], name))
    poses = [moment(name, frame_poses[name]) for name in names[:: 1 + len(names) // _MOST_POSES]]
    photos = [moment(key.name, key.mission_from_camera, n) for n, key in enumerate(keyframes) if key.name in times]
    photos.sort(key=lambda photo: photo.at)
    if is_flight:
        return Timeline("seconds", events.end_s, poses, photos, events.readings, events.commands, events.swaps_s)
    return Timeline("photos", max(len(photos) - 1, 0), poses, photos, [], [], [])


def _counted(sparse: SparseMap) -> Mapping[str, float]:
    """The frames between two keyframes share the step between their counts."""
    keys = {keyframe.name for keyframe in sparse.keyframes}
    names = list(dict.fromkeys([*sparse.frame_poses, *(keyframe.name for keyframe in sparse.keyframes)]))
    if all(name.isdecimal() for name in names):
        names.sort(key=lambda name: (len(name), name))
    key_places = [place for place, name in enumerate(names) if name in keys]
    return dict(zip(names, np.interp(range(len(names)), key_places, range(len(key_places))).tolist(), strict=True))


@lru_cache(maxsize=2)
def _events(stamped_logs: tuple[tuple[Path, tuple[int, int]], ...]) -> RecordEvents:
    return read_events([log for log, _ in stamped_logs])
