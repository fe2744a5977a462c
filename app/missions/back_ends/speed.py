"""How fast a flight needs its tracker and depth method to be, and how fast they are here."""

import math
import statistics
import tempfile
import time
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from app.depth.live.maps import FLIGHT_DEPTHS, PIXELS, SOURCES
from app.drones.tello.driver import TELLO
from app.errors import BadInput
from app.flight.safety.rules import Limits
from app.flight.steering.event_handler import CRUISE_MPS
from app.geometry.arrays import Image
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.geometry.scan_plan import DEFAULT_STANDOFF_M
from app.mapping.views import View, undistorted_camera
from app.messages import Frame
from app.missions.back_ends.choice import SWEEP, BackEnds, Choice, tracker_builder
from app.missions.back_ends.depth_method import DepthMethod
from app.resources import resource_path
from app.slam.in_flight.stage import WIDEST_STRIDE
from app.slam.interface import VideoTracker
from app.slam.plug_in.output import TrackerBuilder, sound_pose
from app.slam.tracking.tracker import IN_FLIGHT
from app.slam.tracking.warm_up import compile_kernels

_VIDEO_FPS = 30
FRAME_S = WIDEST_STRIDE / _VIDEO_FPS  # On average. Any slower, and the poses fall ever further behind the drone.
PAUSE_S = Limits.pose_stale_s - Limits.stale_s  # For one frame: a pose's greatest age, less that of its picture.
MAP_S = IN_FLIGHT.longest_move / CRUISE_MPS  # Between keyframes. Any slower, and the drone outruns its free space.
_FRAMES = 50  # Four metres of flight, so that a tracker gets past its start.
_MAPS = 3
_TRIES = 2  # The first may have paid for loading and compiling.
_TEXEL_M, _CAMERA_HEIGHT_M = 0.006, 0.7


def check_speed(back_ends: BackEnds) -> list[str]:
    """Gives a line for each that was timed. Raises BadInput if one is too slow."""
    depth, lines = DepthMethod.for_flight(back_ends), []
    if build := tracker_builder(back_ends.tracker):
        lines.append(_check_tracker(back_ends.tracker, build))
    if (depth.choice.name, depth.device) != (SWEEP, "cpu"):
        lines.append(_check_depth(depth))
    return lines


def _check_tracker(choice: Choice, build: TrackerBuilder) -> str:
    compile_kernels()  # As a flight does, for a class that builds on ours.
    for _ in range(_TRIES):
        with tempfile.TemporaryDirectory(prefix="meshpilot-", ignore_cleanup_errors=True) as map_dir:
            times_s = _frame_times_s(build(Path(map_dir), TELLO.camera))
        if (mean_s := statistics.mean(times_s)) > FRAME_S:
            fault = f"takes {mean_s:.2f} s a frame here, and a flight allows {FRAME_S:.2f} s"
        elif max(times_s) > PAUSE_S:
            fault = f"stalls for {max(times_s):.1f} s on one frame here, and a flight allows {PAUSE_S:.1f} s"
        else:
            return f"The tracker takes {mean_s:.2f} s a frame, of the {FRAME_S:.2f} s that a flight allows."
    raise BadInput(f"The tracker {choice.name} is too slow to fly with: it {fault}. {_afterwards('tracker', choice)}")


def _frame_times_s(tracker: VideoTracker) -> list[float]:
    """It stops once the time for all the frames is spent."""
    times_s: list[float] = []
    while len(times_s) < _FRAMES and sum(times_s) <= _FRAMES * FRAME_S:
        stamp_s = len(times_s) * FRAME_S
        frame = Frame(str(len(times_s) * WIDEST_STRIDE), stamp_s, _picture(TELLO.camera, CRUISE_MPS * stamp_s))
        started_s = time.perf_counter()
        if tracker.track(frame):
            sound_pose(tracker.pose(frame.name))
            tracker.keyframes()
        times_s.append(time.perf_counter() - started_s)
    return times_s


def _check_depth(depth: DepthMethod) -> str:
    camera = undistorted_camera(TELLO.camera, PIXELS)
    reference, *sources = (
        View(_picture(camera, right_m), camera, Pose(np.eye(3), np.array([right_m, 0.0, 0.0])))
        for right_m in -IN_FLIGHT.longest_move * np.arange(1 + SOURCES)
    )
    times_s = []
    for _ in range(1 + _MAPS):
        started_s = time.perf_counter()
        depth.stereo.measure(reference, sources, FLIGHT_DEPTHS)
        times_s.append(time.perf_counter() - started_s)
        if sum(times_s[1:]) > _MAPS * MAP_S:
            break
    if (mean_s := statistics.mean(times_s[1:])) <= MAP_S:  # The first paid for loading and compiling.
        return f"Depth takes {mean_s:.2f} s a map, of the {MAP_S:.2f} s that a flight allows."
    is_ours = depth.choice.name == SWEEP
    mend = "Free the GPU, or set MESHPILOT_DEVICE=cpu." if is_ours else _afterwards("depth", depth.choice)
    raise BadInput(
        f"The depth method {depth.choice.name} is too slow to fly with: "
        f"it takes {mean_s:.2f} s a map here, and a flight allows {MAP_S:.2f} s. {mend}"
    )


def _afterwards(option: str, choice: Choice) -> str:
    is_given = choice.weights and choice.weights.parent != resource_path("models")
    weights = f" --{option}-weights {choice.weights}" if is_given else ""
    return f"Fly without --{option}, then run `meshpilot replay DIR --{option} {choice.name}{weights}`."


def _picture(camera: Camera, right_m: float) -> Image:
    """A wall at the stand-off and the ground before it, from a level camera that flies to the right."""
    wall = np.array([[_TEXEL_M, 0, -right_m], [0, _TEXEL_M, 0], [0, 0, DEFAULT_STANDOFF_M]])
    ground = np.array([[_TEXEL_M, 0, -right_m], [0, 0, _CAMERA_HEIGHT_M], [0, _TEXEL_M, 0]])
    size, foot = (camera.width, camera.height), math.ceil(camera.cy + camera.fy * _CAMERA_HEIGHT_M / DEFAULT_STANDOFF_M)
    above, below = (
        cv2.warpPerspective(_texture(), camera.matrix @ plane, size, borderMode=cv2.BORDER_WRAP)
        for plane in (wall, ground)
    )
    return np.vstack([above[:foot], below[foot:]]).astype(np.uint8)


@cache
def _texture() -> Image:
    random = np.random.default_rng(0)
    layers = [
        cv2.resize(random.integers(0, 85, (side, side, 3), np.uint8), (1536, 1536), interpolation=cv2.INTER_NEAREST)
        for side in (24, 96, 384)
    ]
    return np.asarray(cv2.blur(np.sum(layers, axis=0, dtype=np.uint8), (2, 2)), np.uint8)
