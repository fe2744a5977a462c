"""All that the tracker needs to take up a map on a later flight: views, landmarks with their patches, and frames."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.slam.in_flight.map_tally import SAVED_FILE, Tally, write_tally
from app.slam.metric.mission_frame import Footing
from app.slam.tracking.landmark_map import Sighting, View
from app.slam.tracking.tracker import Tracker


def save_map(map_dir: Path, tally: Tally, tracker: Tracker, footing: Footing | None) -> None:
    """Without a footing the map is in no mission frame, and only the tally is of use to a later flight."""
    views, sightings = tracker.world.views, tracker.sightings
    index: dict[str, Any] = {}
    arrays: dict[str, Any] = {}
    if footing:
        index |= {"footing": asdict(footing), "segment": tracker.places.fixed_segment}
        index["camera"] = asdict(tracker.world.camera)
        index["views"] = [(view.name, view.stamp_s, view.segment, view.scale) for view in views]
        index["sightings"] = [(seen.name, seen.stamp_s, seen.view.index) for seen in sightings]
        arrays = {"landmarks": tracker.world.landmarks, "thumbnails": [view.thumbnail for view in views]}
        arrays |= _packed("view", views, [view.pose for view in views])
        arrays |= _packed("sighting", sightings, [seen.view_from_camera for seen in sightings])
    write_tally(map_dir, tally, (tracker.pictures.path(view.index) for view in views), index, arrays)


def load_map(map_dir: Path, tracker: Tracker) -> Footing:
    """Only for a map whose tally says that it is in metres."""
    with np.load(map_dir / SAVED_FILE) as stored:
        index = json.loads(str(stored["index"]))
        views = [
            View(row, name, stamp_s, segment, *seen, thumbnail, scale)
            for row, ((name, stamp_s, segment, scale), seen, thumbnail) in enumerate(
                zip(index["views"], _unpacked("view", stored), stored["thumbnails"], strict=True)
            )
        ]
        sightings = [
            Sighting(name, stamp_s, views[row], *seen)
            for (name, stamp_s, row), seen in zip(index["sightings"], _unpacked("sighting", stored), strict=True)
        ]
        camera = Camera(**index["camera"] | {"dist": tuple(index["camera"]["dist"])})
        tracker.take_up(camera, views, stored["landmarks"], sightings)
    tracker.places.fixed_segment = index["segment"]
    return Footing(**index["footing"])


def _packed(kind: str, seen: Sequence[View | Sighting], poses: Sequence[Pose]) -> dict[str, Any]:
    return {
        f"{kind}_poses": [pose.matrix for pose in poses],
        f"{kind}_counts": [len(each.ids) for each in seen],
        f"{kind}_ids": np.concatenate([each.ids for each in seen]),
        f"{kind}_pixels": np.concatenate([each.pixels for each in seen]),
    }


def _unpacked(kind: str, stored: Any) -> list[tuple[Pose, np.ndarray, np.ndarray]]:
    cuts = np.cumsum(stored[f"{kind}_counts"])[:-1]
    ids, pixels = np.split(stored[f"{kind}_ids"], cuts), np.split(stored[f"{kind}_pixels"], cuts)
    return list(zip(map(Pose.from_matrix, stored[f"{kind}_poses"]), ids, pixels, strict=True))
