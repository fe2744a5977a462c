"""Confirmed depth maps for a map that is still growing, and in a flight what each shows to be empty."""

import math
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from app.depth.consistency import confirmed
from app.depth.interface import BracketedMap, DepthRange, Stereo
from app.depth.live.flight_sources import sources_by_pose
from app.depth.live.sights import LiveSights
from app.depth.selection import (
    choose_sources,
    depth_range,
    foreground_depth,
    has_landmarks,
    most_redundant,
    view_changes,
)
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.sight import Sight
from app.mapping.views import DepthMap, View, load_view, undistorted_camera
from app.messages import Keyframe

PIXELS = 416 * 312
SOURCES = 3
_WITNESSES = 4
_TOLERANCE = 0.025
_CACHED_VIEWS = 12
_MAX_MAPS = 500  # 0.6 MB each.
_MIN_CHANGE_RAD = 0.05  # A keyframe that sees the scene more nearly as a measured one does adds nothing.
_MIN_WITNESS_CHANGE_RAD = 0.01
FLIGHT_DEPTHS = DepthRange(1.6, math.inf)  # Whatever the landmarks say: a pole may have none.
_FLIGHT_FOREGROUND_M = 3.5  # What matters to the drone is this near, however far the landmarks are.


@dataclass(frozen=True, eq=False)
class _Measured:
    keyframe: Keyframe  # As it was then.
    raw: DepthMap
    confirmed: DepthMap | None = None


class LiveDepths:
    def __init__(
        self,
        stereo: Stereo,
        *,
        in_flight: bool = False,
        flight_depths: DepthRange = FLIGHT_DEPTHS,
        may_be_indoors: bool = False,
    ) -> None:
        """`in_flight`, lengths are metres, z is up, and each keyframe that is measured gives a sight."""
        self._stereo, self._in_flight, self._flight_depths = stereo, in_flight, flight_depths
        self._sights = LiveSights(may_be_indoors)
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
        if self._in_flight:
            LiveSights().add(0, 1.0, blank, None)

    def update(self, keyframes: Iterable[Keyframe]) -> list[int]:
        """Takes new and revised keyframes, and gives the ids of the new."""
        new = []
        for keyframe in keyframes:
            known = self._keyframes.get(keyframe.id)
            if has_landmarks(keyframe) or self._in_flight:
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
        """Gives the ids of the keyframes that have a new map or sight: none if this one adds nothing."""
        keyframe = self._keyframes[keyframe_id]
        if self._adds_nothing(keyframe):
            return []
        if keyframe_id not in self._measured:
            sources = self._measure_raw(keyframe)
            if not sources:
                return [keyframe_id] if self._in_flight else []
            # A turn's last keyframe has parallax only now, and is the one witness of what came into view.
            if sources[0].id in self._sights and sources[0].id not in self._measured:
                self._measure_raw(sources[0])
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

    def sight(self, keyframe_id: int) -> Sight | None:
        """As `depth_map`. A keyframe with no parallax has a sight too, of the sky alone."""
        if keyframe_id not in self._sights:
            return None
        return self._sights.of(self._keyframes[keyframe_id], self.depth_map(keyframe_id))

    def keyframe(self, keyframe_id: int) -> Keyframe:
        return self._keyframes[keyframe_id]

    def _adds_nothing(self, keyframe: Keyframe) -> bool:
        done = [self._keyframes[other] for other in self.confirmed_ids()]
        depth = min(foreground(keyframe), _FLIGHT_FOREGROUND_M if self._in_flight else math.inf)
        return bool(np.any(view_changes(keyframe, done, depth) < _MIN_CHANGE_RAD))

    def _measure_raw(self, keyframe: Keyframe) -> list[Keyframe]:
        """Gives the sources. With none there is no map."""
        choose = sources_by_pose if self._in_flight else choose_sources
        sources, view = choose(keyframe, list(self._keyframes.values()), SOURCES), self._view(keyframe)
        if sources:
            depths = self._flight_depths if self._in_flight else depth_range(keyframe)
            raw = self._stereo.measure(view, [self._view(source) for source in sources], depths)
        else:
            raw = DepthMap(view, np.zeros(view.image.shape[:2], np.float32))
        small = raw.halved()
        if sources:
            self._measured[keyframe.id] = _Measured(keyframe, small)
        if self._in_flight:
            self._sights.add(keyframe.id, keyframe.scale, small, raw.bracket if isinstance(raw, BracketedMap) else None)
        return sources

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
        changes = view_changes(keyframe, others, foreground(keyframe))
        rows = np.argsort(changes, kind="stable")
        return [others[row] for row in rows[changes[rows] > _MIN_WITNESS_CHANGE_RAD][:_WITNESSES]]

    def _brought_up_to_date(self, keyframe_id: int, measured: DepthMap) -> DepthMap:
        then, now = self._measured[keyframe_id].keyframe, self._keyframes[keyframe_id]
        view = replace(measured.view, mission_from_camera=now.mission_from_camera)
        return DepthMap(view, measured.depth * np.float32(now.scale / then.scale))

    def _forget_surplus(self, keep: list[int]) -> None:
        """Past the limit, the maps that are most like another go."""
        while len(self._measured) > _MAX_MAPS:
            keyframes = [self._keyframes[other] for other in self._measured if other not in keep]
            surplus = most_redundant(sorted(keyframes, key=has_landmarks)).id  # It takes its depth from the last.
            del self._measured[surplus]
            self._sights.forget(surplus)

    def _view(self, keyframe: Keyframe) -> View:
        view = self._views.pop(keyframe.id, None)
        if view is None or view.camera != undistorted_camera(keyframe.camera, PIXELS):
            view = load_view(keyframe, PIXELS)
        self._views[keyframe.id] = view
        if len(self._views) > _CACHED_VIEWS:
            self._views.popitem(last=False)
        return replace(view, mission_from_camera=keyframe.mission_from_camera)


def foreground(keyframe: Keyframe) -> float:
    """How far off the near things are. Only a flight keeps keyframes that have no landmarks."""
    return foreground_depth(keyframe) if has_landmarks(keyframe) else _FLIGHT_FOREGROUND_M
