"""Rays against a mesh, cast by Open3D."""

import numpy as np
import open3d as o3d
import trimesh

from app.geometry.arrays import Floats


def ray_caster(mesh: trimesh.Trimesh) -> o3d.t.geometry.RaycastingScene:
    caster = o3d.t.geometry.RaycastingScene()
    caster.add_triangles(np.array(mesh.vertices, np.float32), np.array(mesh.faces, np.uint32))
    caster.test_occlusions(rays(np.zeros((1, 3)), np.ones(3)))  # Builds its tree now, so that threads may share it.
    return caster


def rays(origins: Floats, directions: Floats) -> o3d.core.Tensor:
    """Distances along them are counted in lengths of `directions`."""
    return o3d.core.Tensor(np.concatenate(np.broadcast_arrays(origins, directions), axis=-1).astype(np.float32))
