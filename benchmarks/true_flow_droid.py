"""DROID-SLAM on the simulator's true flow, as a plug-in tracker for a stepped flight in this process."""

from pathlib import Path
from typing import ClassVar

from app.geometry.camera import Camera
from app.sim.truth import Truth
from app.slam.plug_in.droid import DroidTracker
from benchmarks.droid_flow import TrueFlow


class TrueFlowDroid(DroidTracker):
    """A plug-in is built from its name alone, so what it needs is set on the class before the flight."""

    truth: ClassVar[Truth]  # It grows as the drone flies. No picture may be lost, or names and rows would differ.
    is_calibrated: ClassVar[bool]

    def __init__(self, map_dir: Path, camera: Camera) -> None:
        truth = self.truth
        camera = truth.camera if self.is_calibrated else camera
        flow = TrueFlow(
            truth.scene, truth.camera, lambda name: truth.pictures[int(name)].mission_from_camera, assumed_camera=camera
        )
        super().__init__(map_dir, camera, operator=flow)
