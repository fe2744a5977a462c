"""Which tracker and depth method a job runs. Every process may import this, since nothing heavy loads until built."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from app.drones.tello.driver import TELLO
from app.errors import BadInput
from app.formats.mission.camera_file import fit_camera, read_camera
from app.formats.report.report_file import Method
from app.geometry.camera import Camera
from app.plug_ins import check_name, code_digest, is_plug_in, load_plug_in, weights_digest
from app.resources import resource_path
from app.runtime.cluster import open_cluster
from app.settings import load_settings

if TYPE_CHECKING:
    from app.slam.interface import VideoTracker
    from app.slam.plug_in.output import TrackerBuilder

Quality = Literal["live", "final"]

KLT, DROID = TRACKERS = "klt", "droid"
SWEEP, CDS = DEPTH_METHODS = "sweep", "cds-mvsnet"
# `python -m benchmarks.back_ends` fails unless these measure best.
DEFAULT_TRACKER = KLT
DEFAULT_DEPTH = {("live", "cpu"): SWEEP, ("final", "cpu"): SWEEP, ("live", "cuda"): SWEEP, ("final", "cuda"): SWEEP}


@dataclass(frozen=True)
class Choice:
    name: str  # Built in, or a user's module:Class.
    weights: Path | None = None

    @property
    def identity(self) -> dict[str, str | None]:
        return {"name": self.name, "weights": weights_digest(self.weights)}

    @property
    def recipe(self) -> dict[str, str | None]:
        """What its output depends on. A plug-in that was edited may go on with its job, but nothing of it is reused."""
        return self.identity | {"code": code_digest(self.name)}

    def ran_on(self, device: str | None) -> Method:
        return Method(self.name, self.weights.name if self.weights else None, device)


@dataclass(frozen=True)
class BackEnds:
    tracker: Choice = Choice(DEFAULT_TRACKER)
    depth: Choice | None = None  # Left out, the default for the quality and the device.
    scheduler: str | None = None  # Of the Dask cluster that measures the results' depth. A flight never waits on it.

    def depth_for(self, quality: Quality) -> Choice:
        from app.depth.stereo.gpu import best_device

        return self.depth or choose_depth(DEFAULT_DEPTH[quality, best_device()])


DEFAULTS = BackEnds()


def choose_tracker(name: str, weights: Path | None = None) -> Choice:
    check_name("tracker", name, TRACKERS)
    if name == KLT and weights:
        raise BadInput(f"The tracker {KLT} has no weights. Leave out --tracker-weights, or add --tracker {DROID}.")
    if name == DROID and not (weights := weights or load_settings().droid_weights):
        raise BadInput(
            "DROID-SLAM needs its authors' droid.pth, linked in the README of github.com/princeton-vl/DROID-SLAM. "
            "Give it as --tracker-weights FILE, or set MESHPILOT_DROID_WEIGHTS."
        )
    weights_digest(weights)  # Only to refuse a file that cannot be read.
    return Choice(name, weights)


def choose_depth(name: str, weights: Path | None = None) -> Choice:
    check_name("depth method", name, DEPTH_METHODS)
    if name == SWEEP and weights:
        raise BadInput(f"The depth method {SWEEP} has no weights. Leave out --depth-weights, or add --depth {CDS}.")
    if name == CDS:
        weights = weights or load_settings().cds_weights or resource_path("models") / "cds-mvsnet.safetensors"
    weights_digest(weights)
    return Choice(name, weights)


def choose(
    tracker: str | None = None,
    tracker_weights: Path | None = None,
    depth: str | None = None,
    depth_weights: Path | None = None,
    scheduler: str | None = None,
) -> BackEnds:
    """From the options of those names."""
    if depth_weights and depth is None:
        raise BadInput(f"--depth-weights does not say whose they are. Add --depth {CDS} or --depth module:Class.")
    chosen_tracker = choose_tracker(DEFAULT_TRACKER if tracker is None else tracker, tracker_weights)
    chosen_depth = None if depth is None else choose_depth(depth, depth_weights)
    with open_cluster(scheduler):  # Only to refuse now a cluster that is not there.
        return BackEnds(chosen_tracker, chosen_depth, scheduler)


def tracker_builder(choice: Choice) -> TrackerBuilder | None:
    """None for our own, which flights and imports each build in their own way."""
    return None if choice.name == KLT else partial(_build_tracker, choice)


def _build_tracker(choice: Choice, map_dir: Path, camera: Camera) -> VideoTracker:
    from app.slam.interface import VideoTracker

    if is_plug_in(choice.name):
        return load_plug_in("tracker", choice.name, VideoTracker, choice.weights, map_dir=map_dir, camera=camera)
    from app.depth.stereo.gpu import best_device
    from app.slam.plug_in.droid import DroidTracker

    assert choice.weights is not None
    return DroidTracker(map_dir, camera, choice.weights, device=best_device())


def drone_camera(tracker: Choice, nominal: Camera = TELLO.camera, *, is_real: bool = False) -> Camera:
    """Ours refines the nominal lens in flight. Any other takes it as given, and drifts if it is wrong."""
    path = load_settings().drone_camera
    if tracker.name != KLT and path:
        return fit_camera(read_camera(path), nominal.width, nominal.height)
    if tracker.name != KLT and is_real:
        raise BadInput(
            f"The tracker {tracker.name} would drift without this drone's own lens. Make its camera.json with "
            "`meshpilot calibrate`, and set MESHPILOT_DRONE_CAMERA to that file."
        )
    return nominal


def check_builds(back_ends: BackEnds, camera: Camera | None = None) -> None:
    """Refuses wrong weights, classes of the wrong shape and a missing GPU now, and not after minutes of work."""
    from app.depth.stereo.gpu import has_driver

    if build := tracker_builder(back_ends.tracker):
        with tempfile.TemporaryDirectory(prefix="meshpilot-") as map_dir:
            build(Path(map_dir), camera or TELLO.camera)
    if has_driver() or (back_ends.depth and back_ends.depth.name != SWEEP):
        from app.missions.back_ends.depth_method import DepthMethod

        DepthMethod.for_results(back_ends, "final")
