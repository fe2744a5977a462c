import json
import os

import numpy as np
import PIL.Image
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from app.errors import BadInput
from app.formats.mission.result_files import read_poses, write_cloud, write_mesh, write_poses
from app.geometry.pose import Pose

CORNERS = [[1.0, 2.0, 3.0], [2.0, 2.0, 3.0], [1.0, 4.0, 3.0]]  # Faces up.
TRIPLES = st.tuples(*[st.floats(-100, 100)] * 3)


def stored(path, mesh):
    write_mesh(path, mesh)
    content = path.read_bytes()
    gltf = json.loads(content[20 : 20 + int.from_bytes(content[12:16], "little")])
    return gltf, next(iter(trimesh.load_scene(path).geometry.values()))


def test_a_mesh_has_the_axes_colours_and_material_of_gltf(tmp_path):
    gltf, mesh = stored(tmp_path / "mesh.glb", trimesh.Trimesh(CORNERS, [[0, 1, 2]], vertex_colors=[255, 128, 10]))
    assert mesh.vertices.tolist() == [[1, 3, -2], [2, 3, -2], [1, 3, -4]]
    assert np.allclose([*mesh.face_normals, *mesh.vertex_normals], [0, 1, 0])
    assert np.allclose(mesh.visual.vertex_attributes["color"], [1, 0.2159, 0.0030], atol=1e-4)
    assert gltf["materials"][0]["pbrMetallicRoughness"] == {"metallicFactor": 0, "roughnessFactor": 1}


def test_a_texture_keeps_its_colours_and_its_place(tmp_path):
    picture = np.full((64, 64, 3), (20, 20, 220), np.uint8)
    picture[:32] = (220, 20, 20)
    visual = trimesh.visual.TextureVisuals([[0.1, 0.9], [0.9, 0.9], [0.1, 0.1]], image=PIL.Image.fromarray(picture))
    gltf, mesh = stored(tmp_path / "mesh.glb", trimesh.Trimesh(CORNERS, [[0, 1, 2]], visual=visual))
    assert np.allclose(mesh.visual.to_color().vertex_colors[:, :3], picture[[0, 0, -1], 0], atol=3)
    assert "baseColorFactor" not in gltf["materials"][0]["pbrMetallicRoughness"]


def test_a_cloud_stays_in_the_mission_frame(tmp_path):
    colours = np.arange(9, dtype=np.uint8).reshape(3, 3)
    write_cloud(tmp_path / "cloud.ply", np.array(CORNERS), colours)
    cloud = trimesh.load(tmp_path / "cloud.ply")
    assert cloud.vertices.tolist() == CORNERS
    assert np.array_equal(cloud.colors[:, :3], colours)


@given(st.from_regex(r"[a-z#塔0-9]([a-z塔0-9 .]{0,12}[a-z0-9])?", fullmatch=True), TRIPLES, TRIPLES)
def test_poses_come_back_under_any_name(tmp_path_factory, name, turn, position):
    path = tmp_path_factory.getbasetemp() / "poses.txt"
    pose = Pose(Rotation.from_rotvec(turn).as_matrix(), np.array(position))
    write_poses(path, {name: pose})
    assert np.allclose(read_poses(path)[name].matrix, pose.matrix, atol=1e-6)


def test_the_quaternion_has_w_last(tmp_path):
    write_poses(tmp_path / "poses.txt", {"7": Pose(Rotation.from_euler("z", np.pi / 3).as_matrix(), np.ones(3))})
    assert np.loadtxt(tmp_path / "poses.txt") == pytest.approx([7, 1, 1, 1, 0, 0, 0.5, 0.75**0.5])


@pytest.mark.parametrize("line", ["b 1 2 3", "b 1 2 nan 0 0 0 1", "b 1 2 3 0 0 0 0"])
def test_a_bad_pose_names_its_line(tmp_path, line):
    (tmp_path / "poses.txt").write_text(f"a 1 2 3 0 0 0 1\n{line}\n")
    with pytest.raises(BadInput, match="Line 2"):
        read_poses(tmp_path / "poses.txt")


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    write_poses(tmp_path / "poses.txt", {"old": Pose.identity()})
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        write_poses(tmp_path / "poses.txt", {"new": Pose.identity()})
    assert [list(read_poses(path)) for path in tmp_path.iterdir()] == [["old"]]
