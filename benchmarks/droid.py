"""DROID-SLAM with true flow in its network's place, twice round the simulated shed. Run: python -m benchmarks.droid"""

import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import click
import cv2
import numpy as np
import torch

from app.geometry.camera import Camera
from app.messages import Frame
from app.sim.unit import Unit
from app.slam.plug_in.droid import DroidTracker
from benchmarks.droid_flow import TrueFlow
from benchmarks.films import Film, two_rings
from benchmarks.measures import score_trajectory
from benchmarks.running import cell, table_head, table_row

_TARGET = 0.003
_FILM = Film("shed")
_TRUE_CAMERA = Unit.draw(1).camera
# The noise on each pixel and on whole regions, in pixels of the network's picture, and the tracker's camera.
_CASES = {
    "Exact": (0.0, 0.0, _TRUE_CAMERA),
    "1 px of noise": (1.0, 0.0, _TRUE_CAMERA),
    "1 px of noise, and regions 0.5 px off": (1.0, 0.5, _TRUE_CAMERA),
    "Exact, with an uncalibrated lens": (0.0, 0.0, Camera.centred(960, 720, 920.0)),
}


def stand_in_frames(names: Iterable[str], camera: Camera) -> Iterator[Frame]:
    """True flow never looks at a picture, so none is rendered."""
    patches = np.random.default_rng(0).integers(256, size=(6, 8, 3), dtype=np.uint8)
    image = np.asarray(cv2.resize(patches, (camera.width, camera.height)), np.uint8)
    return (Frame(name, count / _FILM.fps, image) for count, name in enumerate(names))


@click.command(help=__doc__)
def main() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    scene, errors = _FILM.scene(), []
    true = {str(index): pose for index, pose in enumerate(two_rings(scene, _FILM.seconds * _FILM.fps))}
    click.echo(table_head("Flow | Frames placed | Keyframes | Error as tracked | Error at the end | CPU seconds"))
    for title, (noise_px, warp_px, camera) in _CASES.items():
        flow = TrueFlow(scene, _TRUE_CAMERA, true.get, assumed_camera=camera, noise_px=noise_px, warp_px=warp_px)
        with tempfile.TemporaryDirectory() as folder:
            tracker, began_s, at_once = DroidTracker(Path(folder), camera, operator=flow), time.process_time(), {}
            for frame in stand_in_frames(true, camera):
                if tracker.track(frame) and (pose := tracker.pose(frame.name)):
                    at_once[frame.name] = pose
            sparse, spent_s = tracker.finish(), time.process_time() - began_s
        errors.append(score_trajectory(sparse.frame_poses, true).error)
        counts = f"{len(sparse.frame_poses)} of {len(true)}", str(len(sparse.keyframes))
        shares = cell(score_trajectory(at_once, true).error, ".3%"), cell(errors[-1], ".3%")
        click.echo(table_row(title, *counts, *shares, cell(spent_s, ".0f")))
    if max(errors) > _TARGET:
        raise click.ClickException(f"The trajectory error is over its target of {cell(_TARGET, '.1%')}.")


if __name__ == "__main__":
    main()
