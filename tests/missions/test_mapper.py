from dataclasses import replace

import numpy as np
import pytest
import shapely
import trimesh

from app.depth.live import maps as live
from app.depth.stereo.sweep import SweepStereo
from app.geometry.pose import Similarity
from app.geometry.scan_plan import ScanPlan
from app.mapping.space.room import Room
from app.messages import Coverage, MapUpdate, MeshChunk, SpaceMap, TargetLock
from app.missions.live_map import live_lookout
from app.missions.live_map.mapper import Mapper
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
        return SweepStereo(brackets=True).measure(reference, sources, depths)


def fly(mapper, keyframes):
    sent = []
    for count, keyframe in enumerate(keyframes):
        sent += mapper.step([MapUpdate((keyframe,), 0)], 0.5 * count)
    return sent + mapper.step([], 9.0) + mapper.step([], 10.0)


def newest(sent, kind):
    return [message for message in sent if isinstance(message, kind)][-1]


def shown_vertices(sent):
    chunks = {message.key: message for message in sent if isinstance(message, MeshChunk)}
    return np.vstack([chunk.vertices_m for chunk in chunks.values()])


def scaled(keyframe, scale):
    pose = Similarity(scale, np.eye(3), np.zeros(3)).move(keyframe.mission_from_camera)
    landmarks = keyframe.landmarks_camera * scale
    return replace(keyframe, mission_from_camera=pose, landmarks_camera=landmarks, scale=keyframe.scale * scale)


def room(sent):
    return Room(newest(sent, SpaceMap), PLAN.fence_m)


def wall_from_m(space):
    return space.origin_m[0] + space.cell_m * np.argwhere(space.occupied_from_m < 2)[:, 0].min()


def test_the_opening_climb_finds_the_wall_and_frees_the_way_to_it(keyframes):
    sent = fly(Mapper(PLAN), keyframes)
    assert np.mean(SCENE.distance(shown_vertices(sent)) < 0.06) > 0.9
    assert wall_from_m(newest(sent, SpaceMap)) == pytest.approx(4.9, abs=0.35)
    assert room(sent).free_m(np.array([(x_m, 0, 1.2) for x_m in np.arange(0, 3.4, 0.2)])).min() > 0.4
    assert room(sent).free_m(np.array([(x_m, y_m, 1.2) for x_m in (5.1, 6, 8) for y_m in (-1.4, 0, 1.4)])).max() == 0
    assert shapely.Polygon(newest(sent, TargetLock).outline_m).distance(shapely.Point(5.1, 0)) < 0.2
    assert 0 < newest(sent, Coverage).share < 0.6


def test_a_thin_pole_in_the_colour_of_the_wall_behind_it_is_found(tmp_path):
    scene = Scene(extra=trimesh.creation.box((0.1, 0.1, 4)).apply_translation((3.5, 0.3, 2)))
    sent = fly(Mapper(PLAN), scene.film(tmp_path, [pose_at(0, y_m, 2.1) for y_m in np.arange(-0.7, 0.8, 0.35)]))
    assert room(sent).unblocked_m(np.array([3.5, 0.3, 2.1])) < 0.15
    assert room(sent).free_m(np.array([3.5, -0.7, 1.2])) > 0.3


def test_the_same_keyframes_give_the_same_bytes(keyframes):
    first, second = (
        [(each.key, each.vertices_m.tobytes(), each.triangles.tobytes()) for each in sent if hasattr(each, "key")]
        for sent in (fly(Mapper(PLAN), keyframes[:4]), fly(Mapper(PLAN), keyframes[:4]))
    )
    assert first
    assert first == second


def test_a_correction_moves_the_maps_and_the_old_one_is_sent_meanwhile(keyframes, monkeypatch):
    monkeypatch.setattr(live_lookout, "_REBUILD_BATCH", 3)
    mapper = Mapper(PLAN)
    sent = fly(mapper, [scaled(keyframe, 0.7) for keyframe in keyframes])
    sent += mapper.step([MapUpdate(keyframes, 1)], 11.0)
    assert (newest(sent, SpaceMap).stamp_s, newest(sent, SpaceMap).correction) == (11, 0)
    assert wall_from_m(newest(sent, SpaceMap)) < 3.6
    for now_s in (11.1, 11.2, 11.3):
        sent += mapper.step([], now_s)
    assert newest(sent, SpaceMap).correction == 1
    assert wall_from_m(newest(sent, SpaceMap)) > 4.5
    assert np.percentile(SCENE.distance(shown_vertices(sent)), 99.5) < 0.3


def test_a_pile_of_keyframes_is_measured_one_at_a_time_newest_first_and_none_is_dropped(keyframes):
    stereo = CountingStereo()
    mapper = Mapper(PLAN, stereo)
    mapper.step([MapUpdate(keyframes[:2], 0)], 0.0)
    stereo.heights_m.clear()
    mapper.step([MapUpdate(keyframes[2:], 0)], 1.0)
    assert stereo.heights_m == pytest.approx([1.9])  # The very newest waits for a view from its other side.
    for now_s in np.arange(1.2, 2.2, 0.2):
        mapper.step([], now_s)
    assert sorted(stereo.heights_m) == pytest.approx([1.3, 1.5, 1.7, 1.9, 2.1])


def test_an_earlier_flight_is_worked_through_in_slices_before_the_first_map(keyframes):
    stereo = CountingStereo()
    mapper = Mapper(PLAN, stereo)
    stereo.heights_m.clear()
    sent = mapper.step([MapUpdate(keyframes, 4)], 0.0)
    assert len(stereo.heights_m) == 3
    sent += mapper.step([], 0.1)
    assert not any(isinstance(message, SpaceMap) for message in sent)
    assert newest(mapper.step([], 0.2), SpaceMap).correction == 4
    assert len(stereo.heights_m) == len(keyframes)


def test_the_mesh_follows_a_keyframe_within_a_second(keyframes):
    mapper = Mapper(PLAN)
    mapper.step([MapUpdate(keyframes[:3], 0)], 0.0)
    mapper.step([MapUpdate((replace(keyframes[3], received_s=5.0),), 0)], 5.0)
    assert newest(mapper.step([], 5.8), MeshChunk).received_s == 5.0


def test_while_hovering_the_map_stays_fresh_and_no_chunk_is_sent_again(keyframes):
    mapper = Mapper(PLAN)
    fly(mapper, keyframes[:4])
    assert mapper.step([], 10.5) == []
    sent = mapper.step([], 11.0)
    assert newest(sent, SpaceMap).stamp_s == 11
    assert not any(isinstance(message, MeshChunk) for message in sent)


def test_only_a_limited_number_of_depth_maps_is_kept(keyframes, monkeypatch):
    monkeypatch.setattr(live, "_MAX_MAPS", 3)
    depths = live.LiveDepths(SweepStereo())
    confirmed_ids = {each for new in depths.update(keyframes) for each in depths.measure(new)}
    assert len(confirmed_ids) > 3
    assert len(depths.confirmed_ids()) == 3


def test_turning_on_the_spot_frees_no_column_until_a_move_gives_parallax(tmp_path):
    poses = [*(pose_at(0, 0, 1.6, yaw_rad) for yaw_rad in (1.2, 0.6, 0)), pose_at(0, 0, 2.0)]
    *turn, risen = (
        replace(keyframe, landmark_ids=keyframe.landmark_ids[:0], landmarks_camera=keyframe.landmarks_camera[:0])
        for keyframe in SCENE.film(tmp_path, poses)
    )
    mapper = Mapper(PLAN)
    sent = fly(mapper, turn)
    assert all(isinstance(message, SpaceMap) for message in sent)
    assert room(sent).free_m(np.array([3.2, 0, 1.0])) == 0
    sent = mapper.step([MapUpdate((risen,), 0)], 11.0) + mapper.step([], 12.0)
    assert room(sent).free_m(np.array([3.2, 0, 1.0])) > 0.5
    assert wall_from_m(newest(sent, SpaceMap)) == pytest.approx(4.9, abs=0.35)


def test_with_no_scale_the_mesh_fits_the_scene_and_nothing_claims_metres(keyframes):
    sent = fly(Mapper(None), [scaled(keyframe, 0.01) for keyframe in keyframes])
    assert all(isinstance(message, MeshChunk) for message in sent)
    assert np.mean(SCENE.distance(shown_vertices(sent) * 100) < 0.1) > 0.9
