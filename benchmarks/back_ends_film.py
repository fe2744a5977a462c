"""The film on which the back ends are compared, and DROID-SLAM with its true flow as a plug-in."""

from pathlib import Path

from app.formats.mission.result_files import read_poses
from app.geometry.camera import Camera
from app.slam.interface import VideoTracker
from benchmarks.films import Film

FILM = Film("shed", frames=range(200, 256))  # Under a third of the upper ring, since a network takes seconds a map.


def true_flow_droid(map_dir: Path, camera: Camera, true_poses_file: Path) -> VideoTracker:
    """The film's truth comes in the place of the weights."""
    from app.depth.stereo.gpu import best_device
    from app.slam.plug_in.droid import DroidTracker
    from benchmarks.droid_flow import TrueFlow

    operator = TrueFlow(FILM.scene(), camera, read_poses(true_poses_file).get)
    return DroidTracker(map_dir, camera, device=best_device(), operator=operator)
