"""Depth from three real photos, at SIFT points triangulated with the true poses: `python -m benchmarks.depth`."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click
import cv2
import numpy as np

from app.depth.final.maps import FINAL_SWEEP
from app.depth.interface import DepthRange, Stereo
from app.depth.stereo.cds import CdsStereo
from app.formats.mission.camera_file import read_camera
from app.formats.mission.result_files import POSES_FILE, read_poses
from app.geometry.arrays import Floats
from app.mapping.views import View
from benchmarks.running import FOLDER, ROOT, cell, table_head, table_row

# Each reference is matched with the pictures before and after it. The temple's are at even steps of its ring.
_REFERENCES = {"strecha_fountain": (2, 5, 8), "temple_ring": (5, 15, 35)}
_SIZES = ((320, 256), (640, 512))  # Turned for upright pictures.
_RATIO_TEST = 0.75
_MOST_REPROJECTION_PX = 0.7
_RANGE_MARGIN = 1.1

Method = Callable[[View, Sequence[View], DepthRange], Floats]


@dataclass(frozen=True)
class Case:
    views: list[View]  # The reference first.
    points_camera: Floats


def read_case(folder: Path, reference: int) -> Case:
    camera, poses = read_camera(folder / "camera.json"), read_poses(folder / "truth" / POSES_FILE)
    names = [sorted(poses)[reference + offset] for offset in (0, -1, 1)]
    pictures = [cv2.imdecode(np.fromfile(folder / "images" / name, np.uint8), cv2.IMREAD_COLOR_RGB) for name in names]
    views = [
        View(np.asarray(picture, np.uint8), camera, poses[name]) for picture, name in zip(pictures, names, strict=True)
    ]
    return Case(views, triangulated(views))


def triangulated(views: list[View]) -> Floats:
    """The points that SIFT finds in all the views and that reproject well, in the first camera's frame."""
    found = [cv2.SIFT.create().detectAndCompute(view.image, None) for view in views]
    pixels = [np.array([point.pt for point in points]) for points, _ in found]
    tracks = np.full((len(views), *pixels[0].shape), np.nan)
    tracks[0] = pixels[0]
    for index in range(1, len(views)):
        for best, second in cv2.BFMatcher().knnMatch(found[0][1], found[index][1], k=2):
            if best.distance < _RATIO_TEST * second.distance:
                tracks[index, best.queryIdx] = pixels[index][best.trainIdx]
    tracks = tracks[:, np.isfinite(tracks).all(axis=(0, 2))]
    poses = [view.mission_from_camera.inverse() @ views[0].mission_from_camera for view in views]
    rows = [
        view.camera.rays(track)[:, :2, None] * pose.matrix[2] - pose.matrix[:2]
        for view, pose, track in zip(views, poses, tracks, strict=True)
    ]
    solved = np.linalg.svd(np.concatenate(rows, axis=1))[2][:, -1]
    points = solved[:, :3] / solved[:, 3:]
    seen = np.array([view.camera.project(pose.apply(points)) for view, pose in zip(views, poses, strict=True)])
    return points[(np.linalg.norm(seen - tracks, axis=2).max(axis=0) < _MOST_REPROJECTION_PX) & (points[:, 2] > 0)]


def fitted(view: View, size: tuple[int, int]) -> View:
    """Scaled to cover the size, and cut to it about the middle."""
    width, height = size if view.camera.width >= view.camera.height else size[::-1]
    scale = max(width / view.camera.width, height / view.camera.height)
    camera = view.camera.resized(round(scale * view.camera.width), round(scale * view.camera.height))
    image = cv2.resize(view.image, (camera.width, camera.height), interpolation=cv2.INTER_AREA)
    left, top = (camera.width - width) // 2, (camera.height - height) // 2
    camera = replace(camera, width=width, height=height, cx=camera.cx - left, cy=camera.cy - top)
    return View(np.ascontiguousarray(image[top : top + height, left : left + width]), camera, view.mission_from_camera)


def relative_errors(case: Case, size: tuple[int, int], method: Method) -> Floats:
    """At the pixel nearest each point in the picture. NaN where the method gives no depth."""
    reference, *sources = (fitted(view, size) for view in case.views)
    pixels = reference.camera.project(case.points_camera)
    inside = reference.camera.contains(pixels)
    true = case.points_camera[inside, 2]
    near, far = np.percentile(true, (1, 99))
    columns, rows = np.round(pixels[inside]).astype(int).T
    depth = method(reference, sources, DepthRange(near / _RANGE_MARGIN, far * _RANGE_MARGIN))[rows, columns]
    return np.where(depth > 0, np.abs(depth / true - 1), np.nan)


def _filtered(stereo: Stereo, reference: View, sources: Sequence[View], depths: DepthRange) -> Floats:
    return stereo.measure(reference, sources, depths).depth


def _cells(cases: list[Case], size: tuple[int, int], method: Method) -> list[str]:
    started_s = time.process_time()
    errors = np.concatenate([relative_errors(case, size, method) for case in cases])
    seconds = (time.process_time() - started_s) / len(cases)
    known = errors[np.isfinite(errors)]
    median = float(np.median(known)) if len(known) else None
    shares = cell(len(known) / len(errors), ".0%"), cell(np.sum(known < 0.01) / len(errors), ".0%")
    return [str(len(errors)), cell(median, ".2%"), *shares, f"{seconds:.2f}"]


@click.command()
@click.option("--data", type=FOLDER, default=ROOT.parent / "shared" / "data", help="Where the real sets are.")
@click.option("--weights", type=click.Path(dir_okay=False, path_type=Path), help="For CDS-MVSNet, in place of ours.")
def main(data: Path, weights: Path | None) -> None:
    """Prints a Markdown table. The median is of the points that have a depth; the shares are of all."""
    if missing := [name for name in _REFERENCES if not (data / name).is_dir()]:
        raise click.UsageError(f"{data} lacks {' and '.join(missing)}. Give their folder with --data.")
    network = CdsStereo(weights)
    methods: dict[str, Method] = {
        "CDS-MVSNet, unfiltered": lambda *inputs: network.estimate(*inputs).depth,
        "CDS-MVSNet": partial(_filtered, network),
        "Default stereo": partial(_filtered, FINAL_SWEEP),
    }
    sets = {name: [read_case(data / name, index) for index in indices] for name, indices in _REFERENCES.items()}
    for method in methods.values():  # The first call compiles, and is not timed.
        relative_errors(next(iter(sets.values()))[0], _SIZES[0], method)
    click.echo(table_head("Set | Size | Method | Points | Median error | With a depth | Within 1 % | CPU seconds"))
    for name, cases in sets.items():
        for size in _SIZES:
            for label, method in methods.items():
                click.echo(table_row(f"`{name}`", f"{size[0]}x{size[1]}", label, *_cells(cases, size, method)))


if __name__ == "__main__":
    main()
