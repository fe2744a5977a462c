"""The letter F as a whole result, with a map of photos that were rendered through a bent lens."""

import math

import numpy as np
import PIL.Image

from app.formats.mission.result_files import read_mesh, write_poses
from app.formats.record.flight_record import Recorder, flight_dir
from app.geometry.camera import Camera
from app.geometry.pose import level_camera
from app.mapping.rays import ray_caster, rays
from app.mapping.sparse_map import SparseMap
from app.messages import CommandLogged, Keyframe, Telemetry, VideoPacket
from app.missions.results.coverage_patches import coverage_file
from tests.missions.letter import colours_of, letter, write_result

CAMERA = Camera(160, 120, 130.0, 130.0, 81.0, 58.0, (-0.2, 0.03, 0.0, 0.0, 0.0))
PHOTOS, FRAMES_A_PHOTO, FRAME_S = 16, 5, 0.25
FRAMES = PHOTOS * FRAMES_A_PHOTO


def pose_of(frame):
    """One lap, from the reader's side, counter-clockwise."""
    angle = math.tau * frame / FRAMES + math.pi / 2
    return level_camera(np.array([1 - 4.5 * math.cos(angle), -4.5 * math.sin(angle), 1.5]), angle)


def true_points(pose, pixels):
    """What is seen at each pixel, or NaN."""
    directions = CAMERA.rays(pixels) @ pose.rotation.T
    depths = ray_caster(letter()).cast_rays(rays(pose.translation, directions))["t_hit"].numpy()
    return pose.translation + np.where(np.isinf(depths), np.nan, depths)[:, None] * directions


def write_filmed(folder, **options):
    write_result(folder, **{"frames": FRAMES, "frames_placed": FRAMES, **options})
    (folder / "map").mkdir()
    pixels = np.dstack(np.meshgrid(np.arange(CAMERA.width), np.arange(CAMERA.height))).reshape(-1, 2)
    poses, keyframes = {str(frame): pose_of(frame) for frame in range(FRAMES)}, []
    for number, name in enumerate(list(poses)[::FRAMES_A_PHOTO]):
        points, path = true_points(poses[name], pixels), folder / "map" / f"{number}.jpg"
        colours = np.where(np.isfinite(points), colours_of(points), np.uint8(200))
        PIL.Image.fromarray(colours.reshape(CAMERA.height, CAMERA.width, 3)).save(path)
        keyframes.append(Keyframe(number, name, path, CAMERA, poses[name], np.zeros(0, int), np.zeros((0, 3))))
    SparseMap(tuple(keyframes), poses, FRAMES, options.get("scale_source", "range"), 0.3).save(folder / "map")
    write_poses(folder / "poses.txt", poses)
    coverage_file(None, read_mesh(folder / "mesh.glb")[0], keyframes).save(folder)
    return folder


def write_two_flights(folder):
    """Each films half the lap on a clock of its own, and loses 1 % of its battery with each frame."""
    half = FRAMES // 2
    for flight in (0, 1):
        messages = [CommandLogged(100.0, "sent", "takeoff"), CommandLogged(100.0, "reply", "ok")]
        for index in range(half):
            stamp_s = 100 + FRAME_S * (index + 1)
            messages += [
                VideoPacket(stamp_s, index, b"picture"),
                Telemetry(stamp_s, 0, 0, 0, (0, 0, 0), 1.5, 1.5, 100 - index, 50, True),
                CommandLogged(stamp_s, "sent", "EXT tof?"),
                CommandLogged(stamp_s, "sent", f"rc {index} 0 0 0"),
            ]
        Recorder(flight_dir(folder / "record", flight + 1), flight * half).step(messages, 0.0)
