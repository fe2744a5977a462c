"""Keeps how far each keyframe's rays are clear, in its own frame, so that it follows every correction."""

from dataclasses import dataclass

import numpy as np

from app.depth.interface import Bracket
from app.depth.live.clear_range import bracket_for, clear_range
from app.depth.sky import Sky
from app.geometry.arrays import Floats
from app.geometry.camera import Camera
from app.mapping.sight import Sight
from app.mapping.views import DepthMap
from app.messages import Keyframe

_DEPTH_SHARE = 0.95
_FAR_M = 100.0
_IN_DOUBT_M = 0.01  # A `Sight` reads 0 as clear up to the depth.


@dataclass(frozen=True, eq=False)
class _Clear:
    camera: Camera
    scale: float
    clear_m: Floats  # float16
    furthest_m: Floats  # Likewise.
    bracketed: bool


class LiveSights:
    def __init__(self, may_be_indoors: bool = False) -> None:
        self._may_be_indoors = may_be_indoors
        self._kept: dict[int, _Clear] = {}
        self._last_sky: Sky | None = None

    def __contains__(self, keyframe_id: int) -> bool:
        return keyframe_id in self._kept

    def add(self, keyframe_id: int, scale: float, unconfirmed: DepthMap, bracket: Bracket | None) -> None:
        view, depth_m = unconfirmed.view, unconfirmed.depth
        clear_m, self._last_sky = clear_range(view, bracket, depth_m, self._last_sky, self._may_be_indoors)
        furthest_m = np.minimum(np.where(depth_m > 0, depth_m, _FAR_M), bracket_for(view, bracket).far)
        self._kept[keyframe_id] = _Clear(
            view.camera, scale, clear_m.astype(np.float16), furthest_m.astype(np.float16), bool(bracket)
        )

    def furthest_m(self, keyframe: Keyframe) -> Floats:
        """How far off each pixel may be for all that stereo knows. 0 where it found something thin or moving."""
        kept = self._kept[keyframe.id]
        return kept.furthest_m.astype(np.float32) * np.float32(keyframe.scale / kept.scale)

    def forget(self, keyframe_id: int) -> None:
        self._kept.pop(keyframe_id, None)

    def of(self, keyframe: Keyframe, confirmed: DepthMap | None) -> Sight:
        kept = self._kept[keyframe.id]
        clear_m = kept.clear_m.astype(np.float32) * np.float32(keyframe.scale / kept.scale)
        depth_m = confirmed.depth if confirmed else np.zeros_like(clear_m)
        # A bracket that does not bear a depth out has seen a thin thing that the depth map smoothed away.
        least_m = np.float32(_IN_DOUBT_M) * (depth_m > 0) if kept.bracketed else np.float32(_DEPTH_SHARE) * depth_m
        return Sight(kept.camera, keyframe.mission_from_camera, depth_m, np.maximum(clear_m, least_m))
