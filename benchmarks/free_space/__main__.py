"""python -m benchmarks.free_space SCENE: what the real mapper frees along a filmed lap, against the truth."""

import argparse
import json
import math
import tempfile
import time
from pathlib import Path
from typing import SupportsFloat

import numpy as np
import trimesh

from app.geometry.arrays import Floats
from app.geometry.scan_plan import ScanPlan
from app.mapping.space.room import HEADROOM_M, Room
from app.mapping.space.voxels import Space
from app.messages import MapUpdate, SpaceMap
from app.missions.live_map.mapper import Mapper
from benchmarks.free_space.filming import FPS, HEIGHT_M, Lap, filmed_lap

_CLEARANCE_M = 1.0
_SOLID_M = (0.8, HEIGHT_M + HEADROOM_M)  # What the drone must not meet, flying or landing.
_POINTS_PER_M2 = 300


def measure(lap: Lap) -> tuple[dict[str, float], SpaceMap]:
    plan = ScanPlan(lap.scene.outline_m.buffer(0.5))
    mapper, solid_m = Mapper(plan), _solid_m(lap)
    ring_m = np.column_stack([lap.ring_m, np.full(len(lap.ring_m), HEIGHT_M)])
    gaps_m = np.array([np.linalg.norm(solid_m[::3, :2] - place_m, axis=1).min() for place_m in lap.ring_m])
    step_m = float(np.linalg.norm(ring_m[1] - ring_m[0]))
    costs_s, ahead_m, wrong, least_m = [], [], [], math.inf
    space = Space(plan).columns(0.0, 0)
    ends = [int(keyframe.name) for keyframe in lap.keyframes[1:]] + [int(lap.keyframes[-1].name) + round(2 * FPS)]
    for keyframe, end in zip(lap.keyframes, ends, strict=True):
        started_s, inbox = time.process_time(), [MapUpdate((keyframe,), 0)]
        for frame in range(int(keyframe.name), end):
            for message in mapper.step(inbox, frame / FPS):
                space = message if isinstance(message, SpaceMap) else space
            inbox = []
        costs_s.append(time.process_time() - started_s)
        room = Room(space, plan.fence_m)
        wrong.append(_wrongly_free(space, solid_m))
        free = room.free_m(ring_m) >= _CLEARANCE_M
        least_m = min(least_m, gaps_m[free].min(initial=math.inf))
        at = int(np.argmin(np.linalg.norm(ring_m - keyframe.mission_from_camera.translation, axis=1)))
        if len(ring_m) / 3 < at < 2 * len(ring_m) / 3:  # Before that, the ring ahead was never in view.
            open_ring = free | (gaps_m < _CLEARANCE_M + 0.6)
            ahead_m.append(step_m * np.argmin(np.append(open_ring[at:], False)))
    figures: dict[str, SupportsFloat] = {
        "solid columns ever free, share": max(wrong),
        "solid columns free at the end, share": wrong[-1],
        "least true clearance of flyable ring, m": least_m,
        "ring flyable at the end, share": np.mean(free[gaps_m > _CLEARANCE_M + 0.6]),
        "ring flyable ahead, median, m": np.median(ahead_m),
        "CPU a keyframe, median, ms": 1000 * np.median(costs_s),
        "CPU a keyframe, 95th percentile, ms": 1000 * np.percentile(costs_s, 95),
    }
    return {name: round(float(value), 3) for name, value in figures.items()}, space


def _solid_m(lap: Lap) -> Floats:
    """Points on everything near the lap. A leafy card counts whole, holes and all."""
    triangles_m = lap.scene.triangles_m
    triangles_m = triangles_m[np.linalg.norm(triangles_m[:, :, :2] - lap.scene.centre_m, axis=2).min(axis=1) < 15]
    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles_m), process=False)
    points_m = trimesh.sample.sample_surface(mesh, round(mesh.area * _POINTS_PER_M2), seed=0)[0]
    return points_m[(points_m[:, 2] > _SOLID_M[0]) & (points_m[:, 2] < _SOLID_M[1])]


def _wrongly_free(space: SpaceMap, solid_m: Floats) -> float:
    """Of the columns that hold something, the share in which the map would let the drone fly."""
    cells = np.floor((solid_m[:, :2] - space.origin_m) / space.cell_m).astype(int)
    solid = np.zeros(space.free_to_m.shape, bool)
    solid[tuple(cells[np.all((cells >= 0) & (cells < solid.shape), axis=1)].T)] = True
    return float(np.mean(space.free_to_m[solid] >= _SOLID_M[1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--lead-deg", type=float, default=12.0, help="how far the camera looks ahead of the target")
    parser.add_argument("--weave-m", type=float, default=0.0, help="how far the lap rises and sinks")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the filmed laps")
    given = parser.parse_args()
    name = f"{Path(given.scene).stem}-{given.seed}-{given.lead_deg:g}-{given.weave_m:g}"
    with tempfile.TemporaryDirectory() as scratch:
        folder = (given.cache or Path(scratch)) / name
        lap = filmed_lap(given.scene, given.seed, math.radians(given.lead_deg), given.weave_m, folder.resolve())
        print(json.dumps(measure(lap)[0], indent=2))


if __name__ == "__main__":
    main()
