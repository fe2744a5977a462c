"""A climb and a lap on a fixed path, filmed by the simulated camera and tracked by the real tracker."""

import math
import pickle
from dataclasses import dataclass, replace
from pathlib import Path

import av
import numpy as np
import shapely

from app.geometry.arrays import Floats
from app.geometry.paths import resampled
from app.geometry.pose import Pose, Similarity, level_camera
from app.messages import Frame, Keyframe
from app.sim.render.video import film
from app.sim.scenes.catalogue import build_scene
from app.sim.scenes.scene import Scene, outline_of
from app.sim.unit import Unit
from app.slam.tracking.tracker import Tracker

HEIGHT_M = 2.1
STANDOFF_M = 3.0
FPS = 12.0
_CLIMB_STEP_M, _STEP_M = 0.04, 0.06  # A frame.
_WEAVE_LENGTH_M = 3.0
_SIDESTEP_M = 1.2  # Round what stands on the ring.


@dataclass(frozen=True, eq=False)
class Lap:
    scene: Scene
    ring_m: Floats  # N x 2, from where the lap starts.
    keyframes: tuple[Keyframe, ...]


def filmed_lap(name: str, seed: int, lead_rad: float, weave_m: float, folder: Path) -> Lap:
    """The keyframes are kept in `folder`, and used again."""
    scene = build_scene(name, seed)
    ring_m = _ring_m(scene)
    kept = folder / "keyframes.pickle"
    if not kept.exists():
        folder.mkdir(parents=True, exist_ok=True)
        poses = _poses(scene, ring_m, lead_rad, weave_m)
        kept.write_bytes(pickle.dumps(_tracked(name, seed, poses, folder)))
    return Lap(scene, ring_m, pickle.loads(kept.read_bytes()))


def _ring_m(scene: Scene) -> Floats:
    """Anticlockwise, at the stand-off, and round the outside of whatever is in the way."""
    inside = scene.outline_m.buffer(STANDOFF_M)
    things = [outline_of([part]) for part in scene.clutter if part.corners_m[..., 2].max() > _SIDESTEP_M]
    in_the_way = [
        thing.buffer(_SIDESTEP_M) for thing in things if thing.intersects(inside) and not thing.covers(inside)
    ]
    ring = shapely.orient_polygons(shapely.union_all([inside, *in_the_way]).buffer(STANDOFF_M).buffer(-STANDOFF_M))
    ring_m = resampled(np.array(ring.exterior.coords), _STEP_M)[:-1]
    return np.roll(ring_m, -int(np.argmin(np.linalg.norm(ring_m, axis=1))), axis=0)


def _poses(scene: Scene, ring_m: Floats, lead_rad: float, weave_m: float) -> list[Pose]:
    tilt_rad = Unit.draw(scene.seed).tilt_down_rad
    poses = [level_camera(np.array([0, 0, z_m]), 0.0, tilt_rad) for z_m in np.arange(0.8, HEIGHT_M, _CLIMB_STEP_M)]
    path_m = np.vstack([resampled(np.array([(0, 0), ring_m[0]]), _STEP_M)[:-1], ring_m])
    for count, place_m in enumerate(path_m):
        x_m, y_m = scene.centre_m - place_m
        yaw_rad = math.atan2(y_m, x_m) - lead_rad * min(count / 30, 1)
        height_m = HEIGHT_M + weave_m * math.sin(math.tau * count * _STEP_M / _WEAVE_LENGTH_M)
        poses.append(level_camera(np.append(place_m, height_m), yaw_rad, tilt_rad))
    return poses


def _tracked(name: str, seed: int, poses: list[Pose], folder: Path) -> tuple[Keyframe, ...]:
    """With no final adjustment, as in flight. The truth gives only the frame: scale, up and origin."""
    tracker = Tracker(folder / "map", film(name, seed, poses, folder / "lap.mp4", FPS))
    with av.open(folder / "lap.mp4") as video:
        for index, picture in enumerate(video.decode(video=0)):
            tracker.track(Frame(str(index), index / FPS, np.asarray(picture.to_ndarray(format="rgb24"), np.uint8)))
    segments = [view.segment for view in tracker.world.views]
    keyframes = [tracker.keyframe(view) for view in tracker.world.segment(max(segments, key=segments.count))]
    fit = Similarity.fit(
        np.array([keyframe.mission_from_camera.translation for keyframe in keyframes]),
        np.array([poses[int(keyframe.name)].translation for keyframe in keyframes]),
    )
    return tuple(
        replace(
            keyframe,
            mission_from_camera=fit.move(keyframe.mission_from_camera),
            landmarks_camera=keyframe.landmarks_camera * fit.scale,
        )
        for keyframe in keyframes
    )
