"""Confirmed depth maps for a map that is still growing."""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from app.depth.consistency import confirmed
from app.depth.interface import DepthRange, Stereo
from app.depth.selection import (
    choose_sources,
    depth_range,
    foreground_depth,
    has_landmarks,
    most_redundant,
    nearest_views,
    view_changes,
)
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.views import DepthMap, View, load_view, undistorted_camera
from app.messages import Keyframe

_PIXELS = 416 * 312
_SOURCES = 3
_WITNESSES = 4
_TOLERANCE = 0.025
_CACHED_VIEWS = 12
_MAX_MAPS = 500  # 0.5 MB each.
_MIN_CHANGE_RAD = 0.05  # A keyframe that sees the scene more nearly as a measured one does adds nothing.
_MIN_WITNESS_CHANGE_RAD = 0.01


@dataclass(frozen=True, eq=False)
class _Measured:
    keyframe: Keyframe  # As it was then.
    raw: DepthMap
    confirmed: DepthMap | None = None


class LiveDepths:
    def __init__(self, stereo: Stereo) -> None:
        self._stereo = stereo
        self._keyframes: dict[int, Keyframe] = {}
        self._measured: dict[int, _Measured] = {}
        self._views: OrderedDict[int, View] = OrderedDict()

    def warm_up(self) -> None:
        """Runs every compiled loop once."""
        image = np.zeros((48, 64, 3), np.uint8)
        camera = Camera.centred(64, 48, 60.0)
        source = View(image, camera, Pose(np.eye(3), np.ones(3)))
        blank = self._stereo.measure(View(image, camera, Pose.identity()), [source], DepthRange(2.0, 9.0)).halved()
        confirmed(blank, [blank], 1, _TOLERANCE)

    def update(self, keyframes: Iterable[Keyframe]) -> list[int]:
        """Takes new and revised keyframes, and gives the ids of the new."""
        new = []
        for keyframe in keyframes:
            known = self._keyframes.get(keyframe.id)
            if has_landmarks(keyframe):
                self._keyframes[keyframe.id] = keyframe
                if known is None:
                    new.append(keyframe.id)
            elif known is not None:
                # It has lost its landmarks, but its depth map must still follow its pose.
                landmarks = known.landmarks_camera * (keyframe.scale / known.scale)
                self._keyframes[keyframe.id] = replace(
                    keyframe, landmark_ids=known.landmark_ids, landmarks_camera=landmarks
                )
        return sorted(new)

    def measure(self, keyframe_id: int) -> list[int]:
        """Gives the ids of the maps that this keyframe has confirmed: none if it adds nothing or has no parallax."""
        keyframe = self._keyframes[keyframe_id]
        done = [self._keyframes[other] for other in self.confirmed_ids()]
        if np.any(view_changes(keyframe, done, foreground_depth(keyframe)) < _MIN_CHANGE_RAD):
            return []
        if keyframe_id not in self._measured and not self._measure_raw(keyframe):
            return []
        waiting = [other.id for other in self._witnesses(keyframe) if self._measured[other.id].confirmed is None]
        newly_confirmed = [other for other in (*waiting, keyframe_id) if self._confirm(other)]
        self._forget_surplus(keep=newly_confirmed)
        return newly_confirmed

    def confirmed_ids(self) -> list[int]:
        return [keyframe_id for keyframe_id, measured in self._measured.items() if measured.confirmed is not None]

    def depth_map(self, keyframe_id: int) -> DepthMap | None:
        """At the keyframe's newest pose and scale. None once it has been forgotten."""
        measured = self._measured.get(keyframe_id)
        return self._brought_up_to_date(keyframe_id, measured.confirmed) if measured and measured.confirmed else None

    def keyframe(self, keyframe_id: int) -> Keyframe:
        return self._keyframes[keyframe_id]

    def _measure_raw(self, keyframe: Keyframe) -> bool:
        sources = choose_sources(keyframe, list(self._keyframes.values()), _SOURCES)
        if sources:
            views = [self._view(source) for source in sources]
            raw = self._stereo.measure(self._view(keyframe), views, depth_range(keyframe))
            self._measured[keyframe.id] = _Measured(keyframe, raw.halved())
        return bool(sources)

    def _confirm(self, keyframe_id: int) -> bool:
        raw, *others = (
            self._brought_up_to_date(each.id, self._measured[each.id].raw)
            for each in (self._keyframes[keyframe_id], *self._witnesses(self._keyframes[keyframe_id]))
        )
        if others:
            kept = confirmed(raw, others, 1, _TOLERANCE)
            self._measured[keyframe_id] = _Measured(self._keyframes[keyframe_id], raw, kept)
        return bool(others)

    def _witnesses(self, keyframe: Keyframe) -> list[Keyframe]:
        """Measured keyframes nearby, but not so near that they would repeat this one's mistakes."""
        others = [self._keyframes[other] for other in self._measured]
        apart = view_changes(keyframe, others, foreground_depth(keyframe)) > _MIN_WITNESS_CHANGE_RAD
        return nearest_views(keyframe, [others[row] for row in np.flatnonzero(apart)], _WITNESSES)

    def _brought_up_to_date(self, keyframe_id: int, measured: DepthMap) -> DepthMap:
        then, now = self._measured[keyframe_id].keyframe, self._keyframes[keyframe_id]
        view = replace(measured.view, mission_from_camera=now.mission_from_camera)
        return DepthMap(view, measured.depth * np.float32(now.scale / then.scale))

    def _forget_surplus(self, keep: list[int]) -> None:
        """Past the limit, the maps that are most like another go."""
        while len(self._measured) > _MAX_MAPS:
            keyframes = [self._keyframes[other] for other in self._measured if other not in keep]
            del self._measured[most_redundant(keyframes).id]

    def _view(self, keyframe: Keyframe) -> View:
        view = self._views.pop(keyframe.id, None)
        if view is None or view.camera != undistorted_camera(keyframe.camera, _PIXELS):
            view = load_view(keyframe, _PIXELS)
        self._views[keyframe.id] = view
        if len(self._views) > _CACHED_VIEWS:
            self._views.popitem(last=False)
        return replace(view, mission_from_camera=keyframe.mission_from_camera)
