"""The peer: pycolmap's default incremental pipeline. `python -m benchmarks.colmap PICTURES OUT [CAMERA]`."""

import sys
from pathlib import Path

import PIL.Image
import pycolmap

from app.capture.video import read_video
from app.formats.mission.camera_file import read_camera
from app.formats.mission.result_files import POSES_FILE, write_poses
from app.geometry.pose import Pose

_SAMPLES_PER_S, _FEWEST_SAMPLES = 2, 50
_FRAME_SUFFIX = ".frame.png"


def sample_video(path: Path, folder: Path) -> None:
    video = read_video(path)
    stride = max(1, min(round(video.rate_hz / _SAMPLES_PER_S), video.expected_frames // _FEWEST_SAMPLES))
    folder.mkdir(parents=True)
    for frame in video:
        if int(frame.name) % stride == 0:
            PIL.Image.fromarray(frame.image).save(folder / f"{int(frame.name):06d}{_FRAME_SUFFIX}", compress_level=1)


def find_cameras(pictures: Path, out_dir: Path, camera_file: Path | None = None) -> None:
    """Frames of a video are matched in sequence, and photos each with each. Writes the largest model's poses."""
    out_dir.mkdir(parents=True)
    database, reader = out_dir / "matches.db", pycolmap.ImageReaderOptions()
    if camera_file:
        camera = read_camera(camera_file)
        bend = camera.dist[:4] if any(camera.dist) else ()
        reader.camera_model = "OPENCV" if bend else "PINHOLE"
        reader.camera_params = ",".join(map(str, (camera.fx, camera.fy, camera.cx + 0.5, camera.cy + 0.5, *bend)))
    pycolmap.extract_features(database, pictures, camera_mode=pycolmap.CameraMode.SINGLE, reader_options=reader)
    from_video = any(pictures.glob(f"*{_FRAME_SUFFIX}"))
    (pycolmap.match_sequential if from_video else pycolmap.match_exhaustive)(database)
    models = pycolmap.incremental_mapping(database, pictures, out_dir).values()
    poses = {}
    if model := max(models, key=lambda each: each.num_reg_images(), default=None):
        for image in map(model.image, model.reg_image_ids()):
            name = str(int(image.name.removesuffix(_FRAME_SUFFIX))) if from_video else image.name
            poses[name] = Pose.from_matrix(image.cam_from_world().matrix()).inverse()
    write_poses(out_dir / POSES_FILE, poses)


if __name__ == "__main__":
    find_cameras(*map(Path, sys.argv[1:]))
