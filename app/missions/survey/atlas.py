"""Makes one building of all its sightings, whichever drones made them and however their GPS differs."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Polygon

from app.formats.survey.looks import Look
from app.geometry.arrays import Floats
from app.geometry.buildings import SURE, Building
from app.missions.survey.track import Track, View

_FURTHEST_SHIFT_M = 7.0  # Between two pictures: two receivers' errors, and the video's lag.
_AGREE_M, _BESIDE_M = 1.5, 2.0
_SAME, _JOINED = 0.4, 0.15  # The shared part of the smaller outline: of one building, and of two of its pieces.
_WELL_INSIDE_M = 3.0  # Nearer to a picture's edge, a building may rightly be missing.
_LEAST_CONFIDENCE = 0.25
_SMALLEST_M2 = 2.0


class Atlas:
    def __init__(self, area_m: Polygon, known: Sequence[Building] = ()) -> None:
        self._area_m = area_m
        self._tracks = [Track(building) for building in known]
        self._looks: list[Look] = []
        self._insides_m: list[Polygon] = []

    def add(self, look: Look) -> None:
        footprint_m = Polygon(look.footprint_m)
        is_near = shapely.dwithin([track.outline_m for track in self._tracks], footprint_m, _FURTHEST_SHIFT_M)
        near = [self._tracks[index] for index in np.flatnonzero(is_near)]
        views = [View(look, sighting) for sighting in look.sightings]
        views = [view for view in views if view.ground_m.area > _SMALLEST_M2]
        shift_m = _common_shift_m(views, near)
        for view in views:
            view.shift_m = shift_m
        shared, likeness = _overlaps(views, near)
        inside_m = footprint_m.buffer(-_WELL_INSIDE_M)
        for column, track in enumerate(near):
            if not (shared[:, column] > _SAME).any() and inside_m.contains(track.outline_m):
                track.miss(look)
        self._share_out(views, near, shared, likeness)
        self._looks.append(look)
        self._insides_m.append(inside_m)

    def would_complete(self, look: Look) -> bool:
        """Whether this picture should hold the whole of a building that two or more others have cut."""
        pieces = [track for track in self._tracks if not track.is_whole and track.confidence >= SURE]
        inside_m = Polygon(look.footprint_m).buffer(-_WELL_INSIDE_M)
        held = (track for track in pieces if inside_m.contains(track.outline_m))
        return any(len(track.views) > 1 for track in held)

    @property
    def buildings(self) -> list[Building]:
        """The known ones, then the others in the order of their finding. Of two at one place the weaker is left out."""
        found = [track for track in self._tracks if not track.known and track.confidence >= _LEAST_CONFIDENCE]
        known = [track for track in self._tracks if track.known]
        ranked = known + sorted(found, key=lambda track: (not track.is_whole, -track.support))
        tree, left_out = shapely.STRtree([track.outline_m for track in ranked]), set[Track]()
        for rank, track in list(enumerate(ranked))[len(known) :]:
            rivals = (ranked[other] for other in tree.query(track.outline_m) if other < rank)
            is_double = any(rival not in left_out and _overlap(track.outline_m, rival)[0] > _SAME for rival in rivals)
            if is_double or not self._area_m.intersects(track.outline_m):
                left_out.add(track)
        return [Building(track.outline_m, track.confidence) for track in known + found if track not in left_out]

    def _share_out(self, views: list[View], near: list[Track], shared: Floats, likeness: Floats) -> None:
        """The best pairs first. Two whole outlines in one picture are two buildings, but pieces may be of one."""
        taken: set[Track] = set()
        for row in np.argsort(-likeness.max(axis=1, initial=0.0), kind="stable"):
            view, touched = views[row], np.argsort(-likeness[row], kind="stable")
            same = [near[column] for column in touched if shared[row, column] > _SAME and near[column].is_whole]
            pieces = [near[column] for column in touched if shared[row, column] > _JOINED and not near[column].is_whole]
            pieces = [piece for piece in pieces if piece in self._tracks]
            free = [track for track in same + pieces if view.sighting.is_cut or track not in taken]
            if not free:
                self._begin(view)
                continue
            joined = [piece for piece in pieces if piece is not free[0] and not free[0].is_whole]
            free[0].add(view, *(each for piece in joined for each in piece.views))
            self._tracks = [track for track in self._tracks if track not in joined] if joined else self._tracks
            taken |= set() if view.sighting.is_cut else {free[0]}

    def _begin(self, view: View) -> None:
        track = Track()
        track.add(view)
        for index in np.flatnonzero(shapely.contains(self._insides_m, track.outline_m)):
            track.miss(self._looks[index])
        self._tracks.append(track)


def _overlaps(views: Sequence[View], tracks: Sequence[Track]) -> tuple[Floats, Floats]:
    """As `_overlap`, for each pair. A cut piece has no middle to be brought into line by, so lying near will do."""
    shared, likeness = np.zeros((2, len(views), len(tracks)))
    is_beside = np.zeros(shared.shape, bool)
    near = shapely.STRtree([track.outline_m for track in tracks])
    for row, view in enumerate(views):
        for column in near.query(view.ground_m, "dwithin", 2 * _FURTHEST_SHIFT_M):
            outline_m = view.at_m((track := tracks[column]).roof_m, view.shift_m)
            shared[row, column], likeness[row, column] = _overlap(outline_m, track)
            is_piece = view.sighting.is_cut or not track.is_whole
            is_beside[row, column] = is_piece and outline_m.distance(track.outline_m) < _BESIDE_M
    is_same = shared > _SAME
    shared[is_beside & ~is_same.any(axis=0) & ~is_same.any(axis=1, keepdims=True)] = 1.0
    return shared, likeness


def _overlap(outline_m: Polygon, track: Track) -> tuple[float, float]:
    """The shared area, as a part of the smaller and of the larger."""
    shared_m2, areas_m2 = outline_m.intersection(track.outline_m).area, (outline_m.area, track.outline_m.area)
    return (shared_m2 / min(areas_m2), shared_m2 / max(areas_m2)) if shared_m2 else (0.0, 0.0)


def _common_shift_m(views: Sequence[View], tracks: Sequence[Track]) -> Floats:
    """A picture's error of place moves all its buildings alike. Each likely pair votes for a shift."""
    votes = [(0.0, 0.0, 1e-3)]
    for track in (track for track in tracks if track.is_whole):
        middle_m = np.array(track.outline_m.centroid.coords[0])
        for view in (view for view in views if not view.sighting.is_cut):
            offset_m = middle_m - view.middle_m + track.roof_m * view.lean
            if np.hypot(*offset_m) < _FURTHEST_SHIFT_M:
                areas_m2 = view.at_m(track.roof_m).area, track.outline_m.area
                votes.append((offset_m[0], offset_m[1], min(areas_m2) / max(areas_m2)))
    offsets_m, weights = np.array(votes)[:, :2], np.array(votes)[:, 2]
    agreement = weights * np.exp(-np.sum((offsets_m[:, None] - offsets_m) ** 2, axis=2) / (2 * _AGREE_M**2))
    best = np.argmax(agreement.sum(axis=1) - np.sum(offsets_m**2, axis=1) / (2 * _FURTHEST_SHIFT_M**2))
    return np.average(offsets_m, axis=0, weights=agreement[best])
