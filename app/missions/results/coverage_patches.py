"""The coverage that is kept with a result: that of its target, or with none how many photos see each part."""

from collections.abc import Sequence

import numpy as np
import trimesh

from app.formats.mission.coverage_file import GOOD_PHOTOS, WEAK_PHOTOS, CoverageFile, Patch
from app.geometry.arrays import Floats, Ints
from app.mapping.rays import ray_caster, rays
from app.mapping.target.coverage import ModelCoverage
from app.messages import Grade, Keyframe, vector3
from app.missions.review.sightings import CLEARANCE_SHARE, frame_points

_PATCHES_ACROSS = 70
_SAMPLES = 100_000


def coverage_file(coverage: ModelCoverage | None, mesh: trimesh.Trimesh, keyframes: Sequence[Keyframe]) -> CoverageFile:
    if coverage:
        skin, width = coverage.target.skin, coverage.target.patch_width
        return CoverageFile("target", width, _patches(skin.points_m, skin.normals, coverage.grades, width))
    width = float(mesh.extents.max()) / _PATCHES_ACROSS
    samples, faces = trimesh.sample.sample_surface(mesh, _SAMPLES, seed=0)[:2]
    first_in_cell = trimesh.grouping.unique_rows(np.floor(samples / width).astype(int))[0]
    points, normals = np.asarray(samples[first_in_cell]), mesh.face_normals[faces[first_in_cell]]
    grades = np.digitize(_photo_counts(points, normals, mesh, keyframes), (WEAK_PHOTOS, GOOD_PHOTOS))
    return CoverageFile("photos", width, _patches(points, normals, grades, width))


def _photo_counts(points: Floats, normals: Floats, mesh: trimesh.Trimesh, keyframes: Sequence[Keyframe]) -> Ints:
    """Counting stops at what is good."""
    caster, counts = ray_caster(mesh), np.zeros(len(points), int)
    for keyframe in keyframes:
        wanting = np.flatnonzero(counts < GOOD_PHOTOS)
        framed = wanting[frame_points(keyframe, points[wanting], normals[wanting])[1] > 0]
        if len(framed):
            sight_lines = rays(points[framed], keyframe.mission_from_camera.translation - points[framed])
            counts[framed] += ~caster.test_occlusions(sight_lines, tnear=CLEARANCE_SHARE, tfar=1.0).numpy()
    return counts


def _patches(points: Floats, normals: Floats, grades: Ints, width: float) -> tuple[Patch, ...]:
    rounded = points.astype(float).round(2 - int(np.floor(np.log10(width)))), normals.astype(float).round(2)
    return tuple(
        Patch(vector3(point), vector3(normal), Grade(grade))
        for point, normal, grade in zip(*rounded, grades.tolist(), strict=True)
    )
