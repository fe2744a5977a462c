import numpy as np
import pytest
import shapely
import trimesh

from app.errors import BadInput
from app.sim.scenes import targets
from app.sim.scenes.catalogue import BUILT_IN, build_scene
from app.sim.scenes.scene import triangles_of


def test_targets_have_the_papers_sizes():
    assert np.ptp(triangles_of(targets.shed()), axis=(0, 1)) == pytest.approx((3.2, 2.2, 2.4), abs=0.05)  # With eaves.
    assert np.ptp(triangles_of(targets.dovecote()), axis=(0, 1)) == pytest.approx((3, 3, 2.6), abs=0.02)
    assert build_scene("dovecote", 1).floor_m(np.array([6.0, 0.0, 5.0])) == 0


@pytest.mark.parametrize("name", ["shed", "trailer", "dovecote"])
@pytest.mark.parametrize("seed", range(3))
def test_clutter_leaves_room_to_fly(name, seed):
    scene = build_scene(name, seed)
    assert scene.centre_m == pytest.approx((6, 0), abs=0.4)
    triangles_m = triangles_of(scene.clutter)
    tall = shapely.convex_hull(shapely.multipoints(triangles_m[triangles_m[..., 2].max(axis=1) > 0.15, :, :2]))
    assert len(tall) > 1000
    assert shapely.distance(tall, scene.outline_m).min() >= 5.5
    assert shapely.distance(tall, shapely.Point(0, 0)).min() >= 2.5


@pytest.mark.parametrize(
    ("name", "size_m"), [("l-house", (5.2, 4.2, 2.3)), ("u-house", (6.1, 4.6, 2.3)), ("tower", (2.2, 2.2, 5.0))]
)
def test_the_larger_targets_stand_4_m_off(name, size_m):
    assert np.ptp(triangles_of(BUILT_IN[name]()), axis=(0, 1)) == pytest.approx(size_m, abs=0.05)
    assert build_scene(name, 2).outline_m.bounds[0] == pytest.approx(4)


@pytest.mark.parametrize("seed", range(3))
def test_the_orchards_ring_is_blocked_thrice_and_can_be_flown_round(seed):
    scene = build_scene("orchard", seed)
    others_m = scene.obstacle_triangles_m[len(scene.target_triangles_m) :, :, :2]
    others = shapely.union_all(shapely.buffer(shapely.convex_hull(shapely.multipoints(others_m)), 1.0, quad_segs=2))
    blocked = shapely.line_merge(scene.outline_m.buffer(3).exterior.intersection(others))
    assert len(blocked.geoms) == 3
    assert others.distance(shapely.Point(0, 0)) >= 1.5
    free = scene.outline_m.buffer(6.5) - others - scene.outline_m.buffer(1.0)
    holes = [shapely.Polygon(ring) for piece in shapely.get_parts(free) for ring in piece.interiors]
    assert any(hole.contains(scene.outline_m) for hole in holes)


@pytest.mark.parametrize("seed", range(3))
def test_the_lean_to_faces_the_drone_with_its_wall_behind(seed):
    scene, ahead = build_scene("lean-to", seed), np.array([1.0, 0.0, 0.0])
    assert 4 < scene.range_m(np.array([0, 0, 1.0]), ahead, 20) < 4.6
    assert all(4.7 < scene.range_m(np.array([2, y_m, 2.6]), ahead, 20) + 2 < 8 for y_m in (-7, 0, 7))


def test_a_glb_stands_upright_on_the_ground_and_clear_of_the_drone(tmp_path):
    model = trimesh.Scene()
    model.add_geometry(trimesh.creation.box((8, 3, 8)), transform=trimesh.transformations.translation_matrix((9, 9, 9)))
    model.export(tmp_path / "a barn.glb")
    scene = build_scene(str(tmp_path / "a barn.glb"), 1)
    assert scene.height_m == pytest.approx(3)
    assert scene.outline_m.area == pytest.approx(64)
    assert scene.outline_m.bounds[0] == pytest.approx(4.5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no scene or file"),
        (b"", "cannot be read"),
        (trimesh.creation.box().export(file_type="glb")[:200], "cannot be read"),
        (trimesh.creation.box((3000, 2000, 2400)).export(file_type="glb"), "in metres"),
        (trimesh.PointCloud(np.eye(3)).export(file_type="glb"), "no triangles"),
    ],
    ids=["missing", "empty", "cut", "millimetres", "points"],
)
def test_a_bad_scene_names_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "model.glb").write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        build_scene(str(tmp_path / "model.glb"), 1)
