"""The Import mission: a video or a folder of photos becomes a result folder."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from app.capture.footage import Footage, fingerprint, read_footage
from app.capture.video import Video
from app.errors import MeshpilotError
from app.formats.camera_file import fit_camera, read_camera
from app.formats.exports import CLOUD_FILE, MESH_FILE, POSES_FILE
from app.formats.mission_folder import MissionFolder, claim
from app.formats.report import Report
from app.geometry.camera import Camera
from app.mapping.sparse_map import MAP_FILE, SparseMap
from app.messages import JobProgress
from app.slam.photo_cameras import given_cameras
from app.slam.photos import place_photos
from app.slam.upright import upright

Progress = Callable[[JobProgress], None]
Quality = Literal["live", "final"]

_COMPLETE_SHARE = 0.8  # Of the frames. With fewer placed, the model is partial.


def reconstruct(source: Path, out_dir: Path, camera_file: Path | None, quality: Quality, progress: Progress) -> Report:
    """Bad input is refused before `out_dir` is touched. Any later failure leaves a `failed` report there."""
    camera = read_camera(camera_file) if camera_file else None
    footage = read_footage(source)
    camera = camera and _fitted(camera, footage)
    job = {"kind": "import", "footage": fingerprint(footage), "camera": camera and asdict(camera), "quality": quality}
    with claim(out_dir, job) as folder:
        earlier = _earlier_result(out_dir)
        if earlier and earlier.status == "complete":
            return earlier
        try:
            return _build(footage, camera, folder, quality, progress)
        except (Exception, KeyboardInterrupt) as error:
            if not earlier:
                _report_failure(out_dir, error, footage)
            raise


def _fitted(camera: Camera, footage: Footage) -> Camera:
    if isinstance(footage, Video):
        return fit_camera(camera, footage.width, footage.height, footage.quarter_turns)
    given_cameras(footage.photos, camera)  # Only to refuse it now. Photos may differ in size, so each is fitted later.
    return camera


def _earlier_result(out_dir: Path) -> Report | None:
    whole = all((out_dir / name).exists() for name in (MESH_FILE, CLOUD_FILE, POSES_FILE))
    return Report.load(out_dir) if whole else None


def _report_failure(out_dir: Path, error: BaseException, footage: Footage) -> None:
    if isinstance(error, KeyboardInterrupt):
        reason = "The job was interrupted. Run the same command to resume."
    else:
        reason = str(error) if isinstance(error, MeshpilotError | OSError) else f"Unexpected {error!r}."
    frames = footage.expected_frames if isinstance(footage, Video) else len(footage.photos)
    with suppress(OSError):  # A full disk must not hide the first error.
        Report("failed", frames=frames, warnings=(reason,)).save(out_dir)


def _build(
    footage: Footage, camera: Camera | None, folder: MissionFolder, quality: Quality, progress: Progress
) -> Report:
    if not (folder.map_dir / MAP_FILE).exists():
        if isinstance(footage, Video):
            from app.missions.video_tracking import track_video

            found = track_video(footage, folder.map_dir, camera, progress)
        else:
            found = place_photos(footage, folder.map_dir, camera, progress)
        upright(found).save(folder.map_dir)
    sparse = SparseMap.load(folder.map_dir)
    placed = len(sparse.frame_poses)
    complete = placed >= _COMPLETE_SHARE * sparse.frames
    gap = f"Only {placed:,} of {sparse.frames:,} frames were placed, and what only the others show is missing."
    # Imported late, as is the tracker: Open3D and Numba take seconds to load, and bad input should not wait for that.
    from app.missions.results import write_results

    return write_results(
        sparse,
        folder.root,
        quality=quality,
        plan=None,
        complete=complete,
        warnings=() if complete else (gap,),
        progress=progress,
    )
