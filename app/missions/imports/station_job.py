"""An import as a job of the station, which reports its share of the whole and not of each stage."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from app.capture.footage import Footage, read_footage
from app.capture.video import Video
from app.messages import JobProgress
from app.missions.back_ends.choice import CDS, DROID, choose
from app.missions.imports.run import ImportOptions, Progress, reconstruct
from app.missions.imports.scale_clues import ScaleOptions
from app.missions.results.stage_clock import StageClock
from app.settings import load_settings

_FRAMES_A_KEYFRAME = 15
_NETWORK_COST = 10  # In place of our own tracker or stereo, on a CPU.


def import_job(folder: Path, params: dict[str, Any], progress: Progress) -> dict[str, Any]:
    source = Path(params["source"])
    options = ImportOptions(
        camera_file=Path(params["camera"]) if "camera" in params else None,
        quality=params["quality"],
        closed=params["closed"],
        crop=not params["keep_surroundings"],
        scale=ScaleOptions(marker_size_m=params["marker_size_m"]),
        back_ends=choose(tracker=params.get("tracker"), depth=params.get("depth"), scheduler=load_settings().scheduler),
    )
    whole = WholeJob(usual_seconds(read_footage(source), options), progress)
    report = reconstruct(source, folder, options, StageClock(whole))
    is_whole = report.status == "complete" or not report.warnings
    return {"status": report.status, "reason": None if is_whole else report.warnings[0]}


class WholeJob:
    """Stands in for a progress callback. A stage that is skipped counts as done, and the share never falls."""

    def __init__(self, seconds: Mapping[str, float], show: Progress) -> None:
        self._seconds, self._show, self._share = seconds, show, 0.0

    def __call__(self, progress: JobProgress) -> None:
        if progress.stage in self._seconds:
            *earlier_s, own_s = list(self._seconds.values())[: list(self._seconds).index(progress.stage) + 1]
            self._share = max(self._share, (sum(earlier_s) + progress.share * own_s) / sum(self._seconds.values()))
        self._show(JobProgress(progress.stage, self._share))


def usual_seconds(footage: Footage, options: ImportOptions) -> dict[str, float]:
    """By stage, in order, roughly as in the benchmarks. Only their ratios matter: the job's own pace sets the rest."""
    if isinstance(footage, Video):
        views = max(footage.expected_frames / _FRAMES_A_KEYFRAME, 8)
        seconds = {"Tracking": 1 + 0.15 * views, "Adjusting the map": 1 + 0.06 * views}
    else:
        views = len(footage.photos)
        seconds = {
            "Reading photos": 0.5 + 0.2 * views,
            "Matching photos": 0.17 * views,
            "Placing photos": 2.5 + 0.2 * views,
        }
    if options.scale.marker_size_m:
        seconds["Finding the marker"] = 0.03 * views
    if options.quality == "live":
        seconds |= {"Measuring depth": 2 + 0.1 * views, "Building the surface": 0.5 + 0.03 * views}
    else:
        seconds |= {
            "Measuring depth": 3 + 0.22 * views,
            "Merging points": 0.06 * views,
            "Building the surface": 8 + 0.03 * views,
            "Texturing": 0.5 + 0.02 * views,
        }
    if options.back_ends.tracker.name == DROID and "Tracking" in seconds:
        seconds["Tracking"] *= _NETWORK_COST
    if options.back_ends.depth and options.back_ends.depth.name == CDS:
        seconds["Measuring depth"] *= _NETWORK_COST
    return seconds | {"Writing the results": 0.3, "Drawing the report": 1.0}
