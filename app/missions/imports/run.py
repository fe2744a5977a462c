"""The Import mission: a video or a folder of photos becomes a result folder."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from app.capture.footage import Footage, fingerprint, read_footage
from app.capture.video import Video
from app.errors import BadInput, MeshpilotError
from app.formats.atomic import write_atomically
from app.formats.mission.camera_file import fit_camera, read_camera
from app.formats.mission.folder import MissionFolder, claim
from app.formats.mission.result_files import CLOUD_FILE, MESH_FILE, POSES_FILE
from app.formats.report.report_file import Method, Report
from app.geometry.camera import Camera
from app.mapping.sparse_map import SparseMap
from app.messages import JobProgress
from app.missions.back_ends.choice import (
    DEFAULT_TRACKER,
    DEFAULTS,
    BackEnds,
    Choice,
    Quality,
    check_builds,
    tracker_builder,
)
from app.missions.back_ends.map_maker import is_made_by, note_maker, read_maker
from app.missions.imports.scale_clues import ScaleOptions, gather_clues
from app.slam.placing.clues import Clues, ModelDistance

# The tracker, COLMAP and the mesher are imported where they are needed: each takes seconds to load.

Progress = Callable[[JobProgress], None]

_COMPLETE_SHARE = 0.8  # Of the frames. With fewer placed, the model is partial.
_TRACKED_FILE = "tracked.npz"  # The map before it has a scale, an up or a place.
_RECIPE_FILE = "recipe.json"
_VERSION = 1
_PHOTO_PLACER = Method("colmap", device="cpu")


@dataclass(frozen=True)
class ImportOptions:
    """The footage, camera and tracker make the job. With any other option changed, its results are made again."""

    camera_file: Path | None = None
    quality: Quality = "final"
    closed: bool = False
    crop: bool = True
    scale: ScaleOptions = field(default_factory=ScaleOptions)
    back_ends: BackEnds = DEFAULTS


def reconstruct(source: Path, out_dir: Path, options: ImportOptions, progress: Progress) -> Report:
    """Bad input is refused before `out_dir` is touched. A later failure leaves the earlier results, or a report."""
    if options.closed and options.quality == "live":
        raise BadInput("Only the final mesh can be closed. Leave out --closed or --quality live.")
    camera = read_camera(options.camera_file) if options.camera_file else None
    footage = read_footage(source)
    tracker = options.back_ends.tracker
    if tracker.name != DEFAULT_TRACKER and not isinstance(footage, Video):
        raise BadInput(f"The tracker {tracker.name} follows a video, and COLMAP places photos. Leave out --tracker.")
    camera = camera and _fitted(camera, footage)
    clues = gather_clues(footage, options.scale)
    check_builds(options.back_ends, camera)
    recipe = _recipe(options, clues)
    job = {"kind": "import", "footage": fingerprint(footage), "camera": camera and asdict(camera)}
    with claim(out_dir, job | {"tracker": tracker.identity}) as folder:
        earlier, earlier_recipe = _earlier_result(out_dir), _earlier_recipe(folder)
        if earlier and earlier.status == "complete" and earlier_recipe == recipe:
            return earlier
        if earlier and earlier_recipe:
            _check_measured_mesh(recipe, earlier_recipe, out_dir)
        try:
            sparse = _placed(_tracked(footage, camera, tracker, folder, progress), clues, progress)
            placer = read_maker(folder.map_dir).method if isinstance(footage, Video) else _PHOTO_PLACER
            _save_recipe(folder, {**(earlier_recipe or recipe), "finished": False})
            report = _write(sparse, placer, folder, options, progress)
            _save_recipe(folder, recipe)
        except (Exception, KeyboardInterrupt) as error:
            if not earlier:
                _report_failure(out_dir, error, footage)
            raise
        return report


def _fitted(camera: Camera, footage: Footage) -> Camera:
    if isinstance(footage, Video):
        return fit_camera(camera, footage.width, footage.height, footage.quarter_turns)
    from app.slam.photos.cameras import given_cameras

    given_cameras(footage.photos, camera)  # Only to refuse it now. Photos may differ in size, so each is fitted later.
    return camera


def _recipe(options: ImportOptions, clues: Clues) -> dict[str, Any]:
    """All that the results depend on besides the job."""
    measured = clues.distance if isinstance(clues.distance, ModelDistance) else None
    return {
        "version": _VERSION,
        "finished": True,
        "mesh": {"quality": options.quality, "closed": options.closed, "crop": options.crop},
        "depth": options.back_ends.depth_for(options.quality).recipe,
        "scale": {
            "tracker": options.back_ends.tracker.recipe,  # With no other clue, the scale is its own.
            "files": list(clues.digests),
            "stated": clues.stated,
            "marker_size_m": clues.marker_size_m,
            "camera_distance": asdict(clues.distance) if clues.distance and not measured else None,
        },
        "on_model": measured and measured.on_model,
        "true_m": measured and measured.true_m,
    }


def _earlier_recipe(folder: MissionFolder) -> dict[str, Any] | None:
    with suppress(FileNotFoundError, ValueError):
        recipe = json.loads((folder.map_dir / _RECIPE_FILE).read_bytes())
        if isinstance(recipe, dict) and recipe.get("version") == _VERSION:
            return recipe
    return None


def _save_recipe(folder: MissionFolder, recipe: dict[str, Any]) -> None:
    write_atomically(folder.map_dir / _RECIPE_FILE, json.dumps(recipe, indent=2).encode())


def _check_measured_mesh(recipe: dict[str, Any], earlier: dict[str, Any], out_dir: Path) -> None:
    """A length read off a mesh of another size would give a wrong scale, and nothing would show it."""
    same_mesh = earlier.get("scale") == recipe["scale"] and earlier.get("on_model") in (None, recipe["on_model"])
    if recipe["on_model"] and not same_mesh:
        raise BadInput(
            f"The mesh in {out_dir} was scaled in another way, so it is not the one that --distance refers to. "
            "Run this command without --distance, measure that mesh, and then add it."
        )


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


def _tracked(
    footage: Footage, camera: Camera | None, tracker: Choice, folder: MissionFolder, progress: Progress
) -> SparseMap:
    if not is_made_by(folder.map_dir, tracker):
        (folder.map_dir / _TRACKED_FILE).unlink(missing_ok=True)
    if not (folder.map_dir / _TRACKED_FILE).exists():
        if isinstance(footage, Video):
            from app.missions.imports.video_tracking import track_video

            note_maker(folder.map_dir, tracker)
            found = track_video(footage, folder.map_dir, camera, progress, tracker_builder(tracker))
        else:
            from app.slam.photos.mapper import place_photos

            found = place_photos(footage, folder.map_dir, camera, progress)
        found.save(folder.map_dir, _TRACKED_FILE)
    return SparseMap.load(folder.map_dir, _TRACKED_FILE)


def _placed(sparse: SparseMap, clues: Clues, progress: Progress) -> SparseMap:
    from app.slam.placing.placement import place

    return place(sparse, clues, progress)


def _write(
    sparse: SparseMap, tracker: Method, folder: MissionFolder, options: ImportOptions, progress: Progress
) -> Report:
    from app.missions.results.write import write_results

    placed = len(sparse.frame_poses)
    complete = placed >= _COMPLETE_SHARE * sparse.frames
    gap = f"Only {placed:,} of {sparse.frames:,} frames were placed, and what only the others show is missing."
    report = write_results(
        sparse,
        folder.root,
        quality=options.quality,
        plan=None,
        complete=complete,
        warnings=() if complete else (gap,),
        progress=progress,
        closed=options.closed,
        crop=options.crop,
        back_ends=options.back_ends,
        tracker=tracker,
    )
    sparse.save(folder.map_dir)  # Not sooner, so that an interrupted run leaves earlier results with their own map.
    return report
