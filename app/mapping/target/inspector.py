"""Sights in; the target, and what of it is good, weak and unseen, out."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from app.geometry.arrays import Floats, Ints, Mask
from app.geometry.pose import camera_tilt_down_rad, camera_yaw_rad
from app.geometry.scan_plan import ScanPlan
from app.mapping.sight import Sight
from app.mapping.space.voxels import Space
from app.mapping.target.blanks import ENOUGH_LOOKS, Blanks
from app.mapping.target.evidence import Evidence
from app.mapping.target.finding import SURROUNDINGS_M, Footprint, TargetFinder
from app.mapping.target.skin import Skin, skin_of
from app.mapping.target.solid import Solid, presume_solid
from app.messages import Coverage, Grade, Message, TargetLock

_CELL_M = 0.16
_MOST_VOXELS = 1_500_000  # A large region gets larger ones.
_STEEPEST_GROUND = 0.12
_OVER_CEILING_M = 2.0
_STANDING_M = 0.25
_KNEE_M = (0.35, 0.55, 0.75)  # A column that is free at these heights is open ground.
_GOOD_VIEWS = 3
_SURE_VIEWS = 2.0
MEASURED_HELD = 0.98  # The share of a measured patch that the final mesh holds. Every thing has crannies.
_WALL_HELD, _PLAIN_HELD = 0.9, 0.5  # The same for an upright patch that gave no depth, and for any other.
_UPRIGHT_SINE = 0.5
_UNSEEN_TOP_WEIGHT = 1.4  # It may be pitched, or hide a hollow.
_RIM_SHARE = 0.15  # So much of a top is known from its edges alone.
_GUESS_WEIGHT = 0.75  # The region bounds the far side, and the target seldom fills it.
_UNDERSIDE_WEIGHT = 0.35  # Wheels, legs and axles show from outside, though not to a drone.
_LEVEL_COSINE = 0.7
_NOTCH_M = 0.5


@dataclass(frozen=True, eq=False)
class Findings:
    lock: TargetLock
    skin: Skin
    grades: Ints
    share: float
    top_seen: bool
    runs_on: bool


def share_held(skin: Skin, held: Floats) -> float:
    """Of the whole surface, from the share of each patch."""
    weights, upwards = skin.areas_m2.copy(), skin.normals[:, 2] > _LEVEL_COSINE
    top_share = weights[upwards] @ held[upwards] / max(weights[upwards].sum(), 1e-9)
    unseen_top = upwards & (held == 0) & (skin.worth == 0)  # What was measured and lost in meshing has a known size.
    weights[unseen_top] *= np.interp(top_share, [_RIM_SHARE, 2 * _RIM_SHARE], [_UNSEEN_TOP_WEIGHT, 1])
    weights[skin.guessed & (held == 0)] *= _GUESS_WEIGHT
    return float(weights @ held / max(weights.sum() + _UNDERSIDE_WEIGHT * skin.underside_m2, 1e-9))


class Inspector:
    def __init__(self, plan: ScanPlan) -> None:
        self._plan = plan
        low_m, high_m = np.reshape(plan.region_m.buffer(SURROUNDINGS_M).bounds, (2, 2))
        corners_m = np.reshape(plan.region_m.bounds, (2, 2)) - plan.base_m.coords[0]
        fall_m = 0.5 + _STEEPEST_GROUND * math.hypot(*np.abs(corners_m).max(axis=0))
        low_m = np.append(low_m, -fall_m)
        sides_m = np.append(high_m, max(plan.top_m, plan.height_m or 0) + _OVER_CEILING_M) - low_m
        self.cell_m = max(_CELL_M, float(np.cbrt(sides_m.prod() / _MOST_VOXELS)))
        across, along, layers = np.ceil(sides_m / self.cell_m).astype(int).tolist()
        self._evidence = Evidence(low_m, (across, along, layers), self.cell_m, plan.standoff_m)
        x_m, y_m = self._evidence.centres_m(0), self._evidence.centres_m(1)
        self._columns_m = np.stack(np.meshgrid(x_m, y_m, indexing="ij"), axis=-1)
        self._finder = TargetFinder(plan.region_m, x_m, y_m)
        self._blanks = Blanks()
        self._views: list[tuple[float, ...]] = []

    def add(self, sight: Sight) -> None:
        pose = sight.mission_from_camera
        if not np.isfinite(pose.matrix).all():
            return
        self._evidence.add(sight)
        self._blanks.add(sight)
        self._views.append((*pose.translation, camera_yaw_rad(pose), camera_tilt_down_rad(pose)))

    def report(self, space: Space, stamp_s: float, correction: int) -> list[Message]:
        """The lock and the coverage, or nothing while no target is found."""
        found = self.findings(space)
        if found is None:
            return []
        points_m, normals, areas_m2 = found.skin.points_m, found.skin.normals, found.skin.areas_m2
        patches = points_m.astype(np.float32), normals.astype(np.float32), areas_m2.astype(np.float32), found.grades
        return [found.lock, Coverage(stamp_s, correction, *patches, found.share, found.top_seen, np.array(self._views))]

    def findings(self, space: Space) -> Findings | None:
        evidence, ground_m = self._evidence, self._ground_m(space)
        voxels, points_m = evidence.surface()
        footprint = self._footprint(voxels, points_m, ground_m)
        if footprint is None:
            return None
        solid = presume_solid(evidence, footprint, voxels, points_m, ground_m, self._plan)
        skin = skin_of(solid, evidence)
        if not len(skin.points_m):
            return None
        grades = np.where(skin.good_views >= _GOOD_VIEWS, Grade.GOOD, skin.worth > 0).astype(np.uint8)
        held = MEASURED_HELD * np.minimum(skin.worth / _SURE_VIEWS, 1)
        unsure = np.flatnonzero(held < _WALL_HELD)
        looks = self._blanks.looks(skin.points_m[unsure], skin.normals[unsure], solid, evidence)
        fillable = np.where(np.abs(skin.normals[unsure, 2]) < _UPRIGHT_SINE, _WALL_HELD, _PLAIN_HELD)
        held[unsure] = np.maximum(held[unsure], fillable * (looks - 1) / (ENOUGH_LOOKS - 1))
        grades[unsure[looks == ENOUGH_LOOKS]] = Grade.WEAK
        lock = TargetLock(self._outline_m(solid), solid.measured_top_m)
        return Findings(lock, skin, grades, share_held(skin, held), solid.top_seen, footprint.runs_on)

    def _ground_m(self, space: Space) -> Floats:
        ground_m = space.ground_m()
        cells = np.clip((self._columns_m - space.origin_m[:2]) // space.cell_m, 0, np.array(ground_m.shape) - 1)
        return ground_m[cells[..., 0].astype(int), cells[..., 1].astype(int)]

    def _footprint(self, voxels: Ints, points_m: Floats, ground_m: Floats) -> Footprint | None:
        standing = points_m[:, 2] - ground_m[voxels[:, 0], voxels[:, 1]] > _STANDING_M
        columns = np.ravel_multi_index(tuple(voxels[standing, :2].T), ground_m.shape)
        areas_m2 = self.cell_m**2 * np.bincount(columns, minlength=ground_m.size).reshape(ground_m.shape)
        return self._finder.find(areas_m2, self._open_ground(ground_m) & (areas_m2 == 0))

    def _open_ground(self, ground_m: Floats) -> Mask:
        evidence = self._evidence
        layers = (ground_m + np.reshape(_KNEE_M, (-1, 1, 1)) - evidence.origin_m[2]) // evidence.cell_m
        layers = np.clip(layers, 0, evidence.rows.shape[2] - 1).astype(int)
        return np.asarray(evidence.seen_through((*np.indices(ground_m.shape, sparse=True), layers)).all(axis=0))

    def _outline_m(self, solid: Solid) -> Floats:
        """Round the whole footprint, with narrow notches closed. Round its hull if it is in pieces."""
        cell_m = self.cell_m
        rims = cv2.findContours(solid.footprint.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        corner_m = self._evidence.origin_m[:2] + cell_m * (solid.corner[:2] + 0.5)
        lines = [shapely.LineString(corner_m + cell_m * np.vstack([rim, rim[:1]])[:, 0, ::-1]) for rim in rims]
        grown = shapely.MultiLineString(lines).simplify(cell_m / 2).buffer(_NOTCH_M + cell_m / 2, quad_segs=2)
        whole = shapely.Polygon(grown.exterior) if isinstance(grown, shapely.Polygon) else grown.convex_hull
        outline = whole.buffer(-_NOTCH_M, join_style="mitre")
        if not isinstance(outline, shapely.Polygon) or outline.is_empty:
            outline = shapely.MultiLineString(lines).convex_hull.buffer(cell_m / 2, quad_segs=1)
        return shapely.get_coordinates(outline.exterior)[:-1]
