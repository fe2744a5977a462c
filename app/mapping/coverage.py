"""How much of a target's outside was measured."""

import numpy as np
import shapely
import shapely.affinity
import trimesh
from scipy.spatial import ConvexHull

from app.geometry.arrays import Floats
from app.mapping.rays import ray_caster, rays

_SAMPLES = 4000
_START_OUTSIDE_M = 0.3
_CLOSED_GAP_RAD = np.pi / 2
_REGION_CORE = 0.7  # A region is drawn generously: its target is guessed to be this share of its width.


def coverage(mesh: trimesh.Trimesh, target_m: Floats, eyes_m: Floats, region_m: shapely.Polygon) -> float:
    """The share of the target's hull, top included, from which a look inwards meets the front of a measured face.

    The hull closes over whatever is missing, and there such a look meets nothing, the ground, or the back of a wall.
    """
    outline_m = np.vstack([target_m, _unseen_core(target_m, eyes_m, region_m)])
    corners_m = np.vstack([outline_m, outline_m * (1, 1, 0)])
    hull = ConvexHull(corners_m, qhull_options="QJ")
    shell = trimesh.Trimesh(corners_m, hull.simplices, process=False)
    outwards = hull.equations[:, :3]
    weights = shell.area_faces * (outwards[:, 2] > -0.9)
    samples_m, faces = trimesh.sample.sample_surface(shell, _SAMPLES, face_weight=weights, seed=0)[:2]
    starts_m, inwards = samples_m + _START_OUTSIDE_M * outwards[faces], -outwards[faces]
    hits = ray_caster(mesh).cast_rays(rays(starts_m, inwards))
    distances_m = hits["t_hit"].numpy()
    met = np.isfinite(distances_m) & (np.sum(hits["primitive_normals"].numpy() * inwards, axis=1) < 0)
    met_m = starts_m[met] + distances_m[met, None] * inwards[met]
    on_target = np.all(met_m @ outwards.T + hull.equations[:, 3] < _START_OUTSIDE_M, axis=1)
    on_ground = (met_m[:, 2] < target_m[:, 2].min()) & (inwards[met, 2] < -0.3)
    return np.count_nonzero(on_target & ~on_ground) / _SAMPLES


def _unseen_core(target_m: Floats, eyes_m: Floats, region_m: shapely.Polygon) -> Floats:
    """One wall has a flat hull and would count as half covered. Until the lap closes, the region lends it depth."""
    offsets_m = eyes_m - target_m.mean(axis=0)
    bearings_rad = np.sort(np.arctan2(offsets_m[:, 1], offsets_m[:, 0]))
    if np.diff(bearings_rad, append=bearings_rad[0] + 2 * np.pi).max() < _CLOSED_GAP_RAD:
        return np.empty((0, 3))
    core_m = shapely.get_coordinates(shapely.affinity.scale(region_m, _REGION_CORE, _REGION_CORE))
    return np.column_stack([core_m, np.full(len(core_m), target_m[:, 2].max())])
