"""How far the default stereo in torch is from the one in Numba. `python -m benchmarks.gpu` runs this."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from app.depth.final.maps import FINAL_DEPTH, FINAL_SWEEP, LIVE_DEPTH, LIVE_SWEEP
from app.depth.interface import DepthRange
from app.depth.live.flight_sources import sources_by_pose
from app.depth.live.maps import FLIGHT_DEPTHS
from app.depth.stereo.gpu_sweep import TOLERANCE, Difference, TorchSweep, pole_and_wall
from app.depth.stereo.sweep import SweepStereo
from app.formats.mission.camera_file import read_camera
from app.formats.mission.result_files import read_poses
from app.mapping.sparse_map import SparseMap
from app.mapping.views import View, load_view
from app.messages import Keyframe
from benchmarks.running import ROOT, cell, table_head, table_row

Scene = tuple[View, list[View], DepthRange]

PHOTOS = {"strecha_fountain": DepthRange(4.0, 14.0), "temple_ring": DepthRange(0.45, 0.7)}
_IN_FLIGHT = replace(LIVE_SWEEP, brackets=True)
_KEYFRAMES = 8


def photos(folder: Path, pixels: int, rows: Sequence[int] = (4, 3, 5)) -> Scene:
    """The first of `rows` is the reference."""
    camera, poses = read_camera(folder / "camera.json"), list(read_poses(folder / "truth" / "poses.txt").items())
    reference, *sources = (
        load_view(Keyframe(0, name, folder / "images" / name, camera, pose, np.empty(0, int), np.empty((0, 3))), pixels)
        for name, pose in (poses[row] for row in rows)
    )
    return reference, sources, PHOTOS[folder.name]


def flown(scan_dir: Path) -> Iterator[Scene]:
    """Keyframes from all over a scan, each with the sources that it had in flight."""
    keyframes = SparseMap.load(scan_dir / "map").keyframes
    for row in np.linspace(len(keyframes) // _KEYFRAMES, len(keyframes) - 1, _KEYFRAMES, dtype=int):
        if chosen := sources_by_pose(keyframes[row], keyframes[: row + 1], LIVE_DEPTH.sources):
            reference, *sources = (load_view(keyframe, LIVE_DEPTH.pixels) for keyframe in (keyframes[row], *chosen))
            yield reference, sources, FLIGHT_DEPTHS


def print_agreement(device: str, scan_dirs: Sequence[Path]) -> bool:
    """Whether every map is within the tolerance."""
    cases: list[tuple[str, SweepStereo, list[Scene]]] = [("Pole and wall, live", _IN_FLIGHT, [pole_and_wall(416, 312)])]
    for name in PHOTOS:
        if (folder := ROOT.parent / "shared" / "data" / name).is_dir():
            final = replace(FINAL_SWEEP, brackets=True)
            cases.append((f"{name}, live", _IN_FLIGHT, [photos(folder, LIVE_DEPTH.pixels)]))
            cases.append((f"{name}, final", final, [photos(folder, FINAL_DEPTH.pixels, (4, 3, 5, 2, 6))]))
    cases += [(f"{scan_dir}, worst keyframe", _IN_FLIGHT, list(flown(scan_dir))) for scan_dir in scan_dirs]
    print(table_head(f"Torch on {device} against Numba | Depths that differ | Brackets that differ | Bolder brackets"))
    tolerable = True
    for name, stereo, scenes in cases:
        differences = [
            astuple(Difference.between(stereo.measure(*scene), TorchSweep(stereo, device).measure(*scene)))
            for scene in scenes
        ]
        worst = Difference(*np.max(differences, axis=0))
        tolerable &= worst.is_tolerable()
        print(table_row(name, *(cell(share, ".3%") for share in astuple(worst))))
    print(table_row("Tolerance", *(cell(share, ".3%") for share in astuple(TOLERANCE))))
    return tolerable
