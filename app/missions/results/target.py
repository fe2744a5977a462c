"""What a model is of: a scan's target or an import's subject, and which points belong with it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from app.depth.selection import typical_depth
from app.depth.sky import find_sky
from app.geometry.arrays import Floats, Mask
from app.geometry.scan_plan import REGION_ERROR_M, ScanPlan
from app.mapping.sight import Sight
from app.mapping.target.coverage import Target, find_subject, find_target
from app.mapping.views import DepthMap
from app.meshing.subject import subject_of
from app.messages import Keyframe

_GROUND_APRON_M = 1.0
_HEADROOM_M = 0.5
_BELOW_FOOT_M = 0.8
_REACH_DEPTHS = 3.0  # Of a keyframe's typical depth. What lies beyond is backdrop.
_FAR_DEPTHS = 2.0
_SIGHT_WIDTH_PX = 104
_SUBJECT_POINTS = 150_000
_MIN_CROPPED_SHARE = 0.003  # Of the pixels. Less is not worth a crop.
_CROPPED = "The model was cropped to the thing that the cameras look at. Use --no-crop to keep its surroundings."
_CUT_OFF = "The target runs on beyond the region, and the model ends there. To get more of it, draw a larger region."


@dataclass(frozen=True, eq=False)
class Crop:
    target: Target | None = None
    bounds: shapely.Polygon | None = None  # Seen from above. None keeps everything.
    heights: tuple[float, float] = (-math.inf, math.inf)
    warnings: tuple[str, ...] = ()

    def keeps(self, points: Floats) -> Mask:
        kept = (points[:, 2] > self.heights[0]) & (points[:, 2] < self.heights[1])
        return kept if self.bounds is None else kept & shapely.contains_xy(self.bounds, points[:, :2])


def choose_crop(maps: Mapping[Keyframe, DepthMap], plan: ScanPlan | None, *, crop: bool) -> Crop:
    """The target is found even if nothing is to be cropped."""
    chosen = Crop() if not maps else _round_target(maps, plan) if plan else _round_subject(maps)
    return chosen if crop else Crop(chosen.target)


def without_backdrop(maps: Mapping[Keyframe, DepthMap]) -> Iterator[DepthMap]:
    for keyframe, measured in maps.items():
        yield DepthMap(measured.view, measured.depth * (measured.depth < _REACH_DEPTHS * typical_depth(keyframe)))


def _round_target(maps: Mapping[Keyframe, DepthMap], plan: ScanPlan) -> Crop:
    target = find_target(_sights(maps), plan)
    if target is None:
        return Crop(None, plan.region_m.buffer(REGION_ERROR_M))
    heights_m = target.skin.points_m[:, 2]
    return Crop(
        target,
        target.outline.convex_hull.buffer(_GROUND_APRON_M),
        (min(heights_m.min(), 0) - _BELOW_FOOT_M, heights_m.max() + _HEADROOM_M),
        (_CUT_OFF,) * target.runs_on,
    )


def _round_subject(maps: Mapping[Keyframe, DepthMap]) -> Crop:
    samples = []
    for measured in without_backdrop(maps):
        step = 1 + int(np.sqrt(measured.depth.size * len(maps) / _SUBJECT_POINTS))
        points = measured.points_camera()[::step, ::step]
        samples.append(measured.view.mission_from_camera.apply(points[points[..., 2] > 0]))
    points = np.vstack(samples)
    subject = subject_of(points, list(maps))
    if subject is None:
        return Crop()
    target = find_subject(_sights(maps), subject.outline, subject.ground, subject.top)
    if np.mean(~shapely.contains_xy(subject.with_apron, points[:, :2])) <= _MIN_CROPPED_SHARE:
        return Crop(target)
    return Crop(target, subject.with_apron, warnings=(_CROPPED,))


def _sights(maps: Mapping[Keyframe, DepthMap]) -> list[Sight]:
    return [_sight(measured, typical_depth(keyframe)) for keyframe, measured in maps.items()]


def _sight(measured: DepthMap, usual_depth: float) -> Sight:
    """Plain walls have their depth by now, and nobody flies on this, so what still has none may count as far."""
    view, small = measured.view, measured.halved()
    far = (small.depth == 0) | (small.depth > _FAR_DEPTHS * usual_depth)
    sky = find_sky(small.view, np.where(far, np.inf, 0)).mask
    shrink = _SIGHT_WIDTH_PX / max(view.camera.width, view.camera.height)
    size = max(round(view.camera.width * shrink), 1), max(round(view.camera.height * shrink), 1)
    depth, clear = (
        np.asarray(cv2.resize(each, size, interpolation=cv2.INTER_NEAREST_EXACT), np.float32)
        for each in (measured.depth, sky * np.float32(_REACH_DEPTHS * usual_depth))
    )
    return Sight(view.camera.resized(*size), view.mission_from_camera, depth, clear)
