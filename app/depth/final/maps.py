"""Confirmed depth maps for a finished map."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from app.depth.consistency import confirmed, settled
from app.depth.final.choice import useful_views
from app.depth.final.completion import completed
from app.depth.final.stereo_task import StereoTask
from app.depth.plain import guess_plain
from app.depth.selection import choose_sources, depth_range, has_landmarks, nearest_views, spread_views
from app.depth.stereo.sweep import SweepStereo
from app.geometry.scan_plan import REGION_ERROR_M, ScanPlan
from app.mapping.depth_store import DepthStore
from app.mapping.threads import on_all_cores
from app.mapping.views import DepthMap, undistorted_camera
from app.messages import Keyframe

_PLAIN_WITNESSES = 20
_SETTLING_WITNESSES = 7  # Views from further round see the back of a thin sheet, and take it for another layer.
_SPREAD_SHARE, _LEAST_SHARE, _MOST_SHARE = 0.4, 0.9, 2.2  # Of `maps`, for a scan: spread evenly, and in all.
_USUAL_RING_M = 35.0  # A larger drone's longer ring gets more maps in proportion.
_OF_KEYFRAMES = 0.5  # With fewer, too few maps overlap to confirm each other.
_STEREO_SHARE = 0.85  # Of the time.


@dataclass(frozen=True)
class DepthOptions:
    pixels: int  # Of the pictures that are matched. Depth maps are half as wide.
    most_pixels: int  # A set of few keyframes spends the time that it saves on larger pictures, up to this.
    sources: int
    maps: int  # At least, if there are so many keyframes. More are measured until
    max_gap_rad: float  # every keyframe sees the scene this nearly as a measured one does.
    witnesses: int
    votes: int
    tolerance_px: float  # Over the focal length, as a long lens measures depth more finely,
    max_tolerance: float  # but no more than this share of the depth.
    seen_through: float  # Tolerances. A view that measures so much further saw nothing at the point.
    thorough: bool  # Also completes plain walls, and settles the layers of each surface.


LIVE_SWEEP, FINAL_SWEEP = SweepStereo(), SweepStereo(halvings=2, max_planes=128, refinements=7)
LIVE_DEPTH = DepthOptions(
    pixels=416 * 312,
    most_pixels=416 * 312,
    sources=3,
    maps=40,
    max_gap_rad=0.3,
    witnesses=4,
    votes=1,
    tolerance_px=20.0,
    max_tolerance=0.025,
    seen_through=3.0,
    thorough=False,
)
FINAL_DEPTH = DepthOptions(
    pixels=800 * 600,
    most_pixels=1600 * 1200,
    sources=4,
    maps=56,
    max_gap_rad=0.2,
    witnesses=16,
    votes=3,
    tolerance_px=10.0,
    max_tolerance=0.015,
    seen_through=1.5,
    thorough=True,
)


def measure_all(
    keyframes: Sequence[Keyframe],
    measure: Callable[[Iterable[StereoTask]], Iterable[DepthMap]],
    options: DepthOptions,
    folder: Path,
    progress: Callable[[float], None],
    plan: ScanPlan | None = None,
) -> DepthStore:
    """Depth for a spread of the keyframes that have parallax. Maps already in `folder` are not measured again."""
    usable = [keyframe for keyframe in keyframes if has_landmarks(keyframe)]
    spread = _chosen(usable, options, plan)
    sources = {reference: choose_sources(reference, usable, options.sources) for reference in spread}
    references = [reference for reference in spread if sources[reference]]
    pixels = int(np.clip(options.pixels * options.maps / max(len(usable), 1) / 2, options.pixels, options.most_pixels))
    raw, agreed, guessed, whole, final = (
        DepthStore(folder, stage, references) for stage in ("raw", "confirmed", "guessed", "completed", "settled")
    )

    def task_for(reference: Keyframe) -> StereoTask:
        return StereoTask.of([reference, *sources[reference]], pixels, depth_range(reference))

    def tolerance(reference: Keyframe) -> float:
        focal_px = undistorted_camera(reference.camera, options.pixels).fx
        return min(options.tolerance_px / focal_px, options.max_tolerance)

    def confirm(reference: Keyframe) -> DepthMap:
        own, witnesses = raw[reference], nearest_views(reference, references, options.witnesses)
        others = [raw[other] for other in witnesses]
        return confirmed(own, others, options.votes, tolerance(reference), options.seen_through)

    def guess(reference: Keyframe) -> DepthMap:
        return guess_plain(agreed[reference], tolerance(reference), level=plan is not None)

    def complete(reference: Keyframe) -> DepthMap:
        own, witnesses = agreed[reference], nearest_views(reference, references, _PLAIN_WITNESSES)
        others = ((agreed[other], guessed[other]) for other in witnesses)
        return completed(own, guessed[reference], others, tolerance(reference))

    def settle(reference: Keyframe) -> DepthMap:
        witnesses = nearest_views(reference, references, _SETTLING_WITNESSES)
        return settled(whole[reference], [whole[other] for other in witnesses], tolerance(reference))

    checks = [(agreed, confirm), *[(guessed, guess), (whole, complete), (final, settle)] * options.thorough]
    raw.fill(lambda missing: measure(map(task_for, missing)), _part(progress, 0.0, _STEREO_SHARE))
    share = (1 - _STEREO_SHARE) / len(checks)
    for count, (store, check) in enumerate(checks):
        store.fill(partial(on_all_cores, check), _part(progress, _STEREO_SHARE + count * share, share))
    return checks[-1][0]


def _chosen(usable: Sequence[Keyframe], options: DepthOptions, plan: ScanPlan | None) -> list[Keyframe]:
    """A scan needs only its target, so it takes a thinner spread, and then the views that add most of that."""
    if plan is None or len(usable) <= options.maps:
        return spread_views(usable, options.maps, options.max_gap_rad)
    spread = spread_views(usable, round(_SPREAD_SHARE * options.maps), options.max_gap_rad / _SPREAD_SHARE)
    area_m = plan.region_m.buffer(REGION_ERROR_M)
    most = round(
        _MOST_SHARE * options.maps * (max(1.0, plan.ring_m().length / _USUAL_RING_M) if plan.aircraft.gps else 1)
    )
    counts = range(min(round(max(_LEAST_SHARE * options.maps, _OF_KEYFRAMES * len(usable))), most), most)
    return useful_views(usable, spread, area_m, plan.standoff_m, counts)


def _part(progress: Callable[[float], None], start: float, length: float) -> Callable[[float], None]:
    return lambda share: progress(start + length * share)
