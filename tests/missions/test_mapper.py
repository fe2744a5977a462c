from dataclasses import replace

import numpy as np
import pytest
import shapely

from app.depth import live
from app.depth.sweep import SweepStereo
from app.geometry.pose import Similarity
from app.geometry.scan_plan import ScanPlan
from app.messages import MapUpdate, MeshChunk, OccupancyGrid, SurfaceCloud
from app.missions.mapper import Mapper
from tests.depth.scenes import Scene, climb, pose_at

SCENE = Scene()
PLAN = ScanPlan(shapely.Point(6, 0).buffer(2.2))


@pytest.fixture(scope="module")
def keyframes(tmp_path_factory):
    return SCENE.film(tmp_path_factory.mktemp("climb"), climb())


class CountingStereo:
    def __init__(self):
        self.heights_m = []

    def measure(self, reference, sources, depths):
        self.heights_m.append(reference.mission_from_camera.translation[2])
        return SweepStereo().measure(reference, sources, depths)


def fly(mapper, keyframes):
    sent = []
    for count, keyframe in enumerate(keyframes):
        sent += mapper.step([MapUpdate((keyframe,), 0)], 0.5 * count)
    return sent + mapper.step([], 10.0)


def newest(sent, kind):
    return [message for message in sent if isinstance(message, kind)][-1]


def shown_vertices(sent):
    chunks = {message.key: message for message in sent if isinstance(message, MeshChunk)}
    return np.vstack([chunk.vertices_m for chunk in chunks.values()])


def scaled(keyframe, scale):
    pose = Similarity(scale, np.eye(3), np.zeros(3)).move(keyframe.mission_from_camera)
    landmarks = keyframe.landmarks_camera * scale
    return replace(keyframe, mission_from_camera=pose, landmarks_camera=landmarks, scale=keyframe.scale * scale)


def test_the_opening_climb_finds_the_wall_and_no_floaters(keyframes):
    sent = fly(Mapper(PLAN), keyframes)
    points_m = newest(sent, SurfaceCloud).points_m
    on_wall = (np.abs(points_m[:, 0] - 5) < 0.1) & (points_m[:, 2] > 0.2)
    assert on_wall.sum() > 0.6 * (3 * 2.2) / 0.08**2
    assert SCENE.distance(points_m).max() < 0.3
    assert np.mean(SCENE.distance(shown_vertices(sent)) < 0.06) > 0.9

    grid = newest(sent, OccupancyGrid)
    centres_m = grid.origin_m + grid.cell_m * (np.argwhere(grid.occupied) + 0.5)
    assert np.linalg.norm(centres_m - (5, 0, 1.2), axis=1).min() < grid.cell_m
    assert SCENE.distance(centres_m).max() < 0.3 + grid.cell_m


def test_the_same_keyframes_give_the_same_bytes(keyframes):
    first, second = (
        [(each.key, each.vertices_m.tobytes(), each.triangles.tobytes()) for each in sent if hasattr(each, "key")]
        for sent in (fly(Mapper(PLAN), keyframes[:4]), fly(Mapper(PLAN), keyframes[:4]))
    )
    assert first
    assert first == second


def test_a_correction_moves_the_surface_and_removes_the_old_one(keyframes):
    mapper = Mapper(PLAN)
    sent = fly(mapper, [scaled(keyframe, 0.7) for keyframe in keyframes])
    assert np.mean(SCENE.distance(newest(sent, SurfaceCloud).points_m) > 0.5) > 0.05
    sent += mapper.step([MapUpdate(keyframes, 1)], 10.1)
    assert newest(sent, SurfaceCloud).correction == newest(sent, OccupancyGrid).correction == 1
    assert SCENE.distance(newest(sent, SurfaceCloud).points_m).max() < 0.3
    assert np.percentile(SCENE.distance(shown_vertices(sent)), 99.5) < 0.3


def test_a_pile_of_keyframes_is_measured_newest_first_and_one_at_a_time(keyframes):
    stereo = CountingStereo()
    mapper = Mapper(PLAN, stereo)
    stereo.heights_m.clear()
    sent = mapper.step([MapUpdate(keyframes, 0)], 0.0)
    assert stereo.heights_m[0] == pytest.approx(2.1)
    assert len(stereo.heights_m) == 2  # The first map needs another to confirm it.
    assert len(newest(sent, SurfaceCloud).points_m) > 500


def test_while_hovering_the_cloud_stays_fresh_and_no_chunk_is_sent_again(keyframes):
    mapper = Mapper(PLAN)
    fly(mapper, keyframes[:4])
    assert mapper.step([], 10.5) == []
    assert [(type(each), each.stamp_s) for each in mapper.step([], 11.0)] == [(SurfaceCloud, 11), (OccupancyGrid, 11)]


def test_only_a_limited_number_of_depth_maps_is_kept(keyframes, monkeypatch):
    monkeypatch.setattr(live, "_MAX_MAPS", 3)
    depths = live.LiveDepths(SweepStereo())
    confirmed_ids = {each for new in depths.update(keyframes) for each in depths.measure(new)}
    assert len(confirmed_ids) > 3
    assert len(depths.confirmed_ids()) == 3


def test_turning_on_the_spot_makes_no_surface(tmp_path):
    assert fly(Mapper(PLAN), SCENE.film(tmp_path, [pose_at(0, 0, 1, yaw) for yaw in (0, 0.15, 0.3)])) == []


def test_with_no_scale_the_mesh_fits_the_scene_and_nothing_claims_metres(keyframes):
    sent = fly(Mapper(None), [scaled(keyframe, 0.01) for keyframe in keyframes])
    assert all(isinstance(message, MeshChunk) for message in sent)
    assert np.mean(SCENE.distance(shown_vertices(sent) * 100) < 0.1) > 0.9
