from dataclasses import replace

import numpy as np
import trimesh

from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.views import DepthMap, View
from app.meshing import volume
from app.meshing.volume import Volume

VIEW = View(np.full((60, 80, 3), (200, 30, 10), np.uint8), Camera.centred(80, 60, 80.0), Pose.identity())


def fuse_wall(fused, depth_m):
    measured = DepthMap(VIEW, np.full((60, 80), depth_m, np.float32))
    for _ in range(2):
        fused.integrate(measured.points_camera().reshape(-1, 3), measured)


def test_chunks_join_into_one_red_wall_that_faces_the_camera():
    fused = Volume(0.04)
    fuse_wall(fused, 3.01)
    chunks = [chunk for chunk in fused.changed_chunks() if len(chunk.triangles)]
    mesh = trimesh.util.concatenate([trimesh.Trimesh(chunk.vertices_m, chunk.triangles) for chunk in chunks])
    mesh.merge_vertices()
    assert len(chunks) > 1
    assert (mesh.body_count, mesh.euler_number) == (1, 1)
    assert np.allclose(mesh.vertices[:, 2], 3.01, atol=0.002)
    assert np.all(mesh.face_normals[:, 2] < -0.99)
    assert np.abs(chunks[0].colours - np.array([200, 30, 10])).max() <= 1
    assert fused.changed_chunks() == []


def test_a_wall_seen_often_takes_the_mean_of_its_shades():
    fused = Volume(0.04)
    for shade in [(100, 255, 0), (140, 255, 6)] * 30:
        view = replace(VIEW, image=np.full((60, 80, 3), shade, np.uint8))
        measured = DepthMap(view, np.full((60, 80), 1.01, np.float32))
        fused.integrate(measured.points_camera()[::4, ::4].reshape(-1, 3), measured)
    colours = np.vstack([chunk.colours for chunk in fused.changed_chunks()])
    assert np.median(colours, axis=0).tolist() == [120, 255, 3]


def test_a_floater_is_cleared_by_views_that_see_through_it():
    fused = Volume(0.04)
    fuse_wall(fused, 2.01)
    shown = {chunk.key: chunk for chunk in fused.changed_chunks()}
    fuse_wall(fused, 4.01)
    fuse_wall(fused, 4.01)
    shown |= {chunk.key: chunk for chunk in fused.changed_chunks()}
    vertices_m = np.vstack([chunk.vertices_m for chunk in shown.values()])
    assert vertices_m[np.abs(vertices_m[:, :2]).max(axis=1) < 0.5, 2].min() > 3.9


def test_a_full_volume_says_so_and_keeps_what_it_has(monkeypatch):
    monkeypatch.setattr(volume, "_MAX_BLOCKS", 300)
    fused = Volume(0.04)
    fuse_wall(fused, 3.01)
    assert not fused.overflowed
    fuse_wall(fused, 3.01 + 4)
    assert fused.overflowed
    assert max(chunk.vertices_m[:, 2].max(initial=0) for chunk in fused.changed_chunks()) < 4
