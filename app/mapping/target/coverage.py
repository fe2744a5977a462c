"""The target in a finished map's depth maps, and how much of it a mesh holds. The reasoning is the flight's own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import open3d as o3d
import shapely
import trimesh
from shapely import affinity

from app.geometry.arrays import Floats, Ints
from app.geometry.pose import Similarity
from app.geometry.scan_plan import ScanPlan
from app.mapping.rays import ray_caster
from app.mapping.sight import Sight
from app.mapping.space.voxels import Space
from app.mapping.target.inspector import MEASURED_HELD, Inspector, share_held
from app.mapping.target.skin import Skin
from app.messages import Grade

_SUBJECT_RANGE_M = 4.5  # An import is judged as if its cameras were so far from the middle of its subject.
_LEAST_ARC_RAD = math.radians(150)
_GOOD_VIEWS = 2  # Fewer than in flight, as each final depth is already shared by several maps.
# A mesh holds a patch if it passes so near, in patch widths. Where none was measured, its place is only known roughly.
_MEASURED_WIDTHS, _PRESUMED_WIDTHS = 0.25, 0.6
_BRIDGED_HELD = 0.5
_SAME_SIDE_COSINE = 0.7


@dataclass(frozen=True, eq=False)
class Target:
    """Places and lengths are in the map's own units. An import's areas are only in proportion."""

    outline: shapely.Polygon
    skin: Skin
    patch_width: float
    runs_on: bool  # It goes on far beyond the region, and was cut off.


@dataclass(frozen=True, eq=False)
class ModelCoverage:
    target: Target
    grades: Ints  # A `Grade` for each patch of the target's skin.
    share: float


def find_target(sights: Sequence[Sight], plan: ScanPlan) -> Target | None:
    space, inspector = Space(plan), Inspector(plan)
    for sight in sights:
        space.add(sight)
        inspector.add(sight)
    found = inspector.findings(space)
    if found is None:
        return None
    return Target(shapely.Polygon(found.lock.outline_m), found.skin, inspector.cell_m, found.runs_on)


def find_subject(sights: Sequence[Sight], outline: shapely.Polygon, ground: float, top: float) -> Target | None:
    """For an import, whose units and origin may be any. What was filmed from one side, as a facade is, is no target."""
    foot = np.array([*outline.centroid.coords[0], ground])
    offsets = np.array([sight.mission_from_camera.translation for sight in sights]) - foot
    bearings_rad = np.sort(np.arctan2(offsets[:, 1], offsets[:, 0]))
    if np.diff(bearings_rad, append=bearings_rad[0] + math.tau).max() > math.tau - _LEAST_ARC_RAD:
        return None
    scale = _SUBJECT_RANGE_M / float(np.median(np.linalg.norm(offsets, axis=1)))
    metric_from_map = Similarity(scale, np.eye(3), -scale * foot)
    metric = [
        Sight(each.camera, metric_from_map.move(each.mission_from_camera), each.depth_m * scale, each.clear_m * scale)
        for each in sights
    ]
    plan = ScanPlan(_moved(outline, metric_from_map), height_m=(top - ground) * scale)
    found = find_target(metric, plan)
    if found is None:
        return None
    back, skin = metric_from_map.inverse(), found.skin
    skin = replace(skin, points_m=back.apply(skin.points_m))
    return Target(_moved(found.outline, back), skin, found.patch_width / scale, runs_on=False)


def model_coverage(target: Target, mesh: trimesh.Trimesh) -> ModelCoverage:
    """What was measured and then lost in meshing is unseen. A small hole that the mesh bridges is weak."""
    skin = target.skin
    nearest = ray_caster(mesh).compute_closest_points(o3d.core.Tensor(skin.points_m.astype(np.float32)))
    gaps: Floats = np.linalg.norm(nearest["points"].numpy() - skin.points_m, axis=1) / target.patch_width
    same_side = np.sum(nearest["primitive_normals"].numpy() * skin.normals, axis=1) > _SAME_SIDE_COSINE
    held = np.where(skin.worth > 0, gaps < _MEASURED_WIDTHS, (gaps < _PRESUMED_WIDTHS) & same_side)
    grades = np.where(skin.good_views >= _GOOD_VIEWS, Grade.GOOD, Grade.WEAK) * held
    return ModelCoverage(
        target, grades, share_held(skin, np.where(skin.worth > 0, MEASURED_HELD, _BRIDGED_HELD) * held)
    )


def _moved(outline: shapely.Polygon, unturned: Similarity) -> shapely.Polygon:
    return affinity.affine_transform(outline, (unturned.scale, 0, 0, unturned.scale, *unturned.translation[:2]))
