import math
import zlib
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from app.formats.mission.result_files import write_mesh, write_poses
from app.formats.record.flight_record import Recorder
from app.geometry.pose import Similarity, level_camera
from app.messages import VideoPacket
from app.sim.scenes.catalogue import build_scene
from app.sim.scenes.scene import triangles_of
from app.sim.scenes.shapes import box, face, walls
from app.sim.truth import TruePicture, Truth
from benchmarks.measures import score_flight, score_scan, score_surface, score_trajectory, visible_points_m

CUBE = (5.0, 7.0), (-1.0, 1.0), (0.0, 2.0)
WALLS_M2, TOP_M2 = 4 * 2 * 1.9, 4.0
SKEWED = Similarity(1 / 1.04, Rotation.from_rotvec([0.1, -0.2, 0.7]).as_matrix(), np.array([1.0, 2.0, 3.0]))


def ring(count=40):
    angles = np.arange(count) * math.tau / count
    return {str(n): level_camera([6 - 4 * math.cos(a), -4 * math.sin(a), 1.5], a) for n, a in enumerate(angles)}


@pytest.fixture(scope="module")
def cube():
    return replace(build_scene("shed", 1), target=box("stone", *CUBE))


def test_trajectory_error_is_what_a_similarity_cannot_explain():
    true = ring()
    rough = {n: level_camera(pose.translation + np.array([0, 0, 0.02 * (-1) ** int(n)]), 0) for n, pose in true.items()}
    score = score_trajectory({name: SKEWED.move(pose) for name, pose in rough.items()}, true)
    assert (score.error, score.scale_error) == pytest.approx((0.02 / math.hypot(8, 8), 0.04), rel=0.01)


def test_a_missing_roof_costs_recall_only_and_the_ground_costs_nothing(cube):
    ground = face("lawn", [(0, -6, 0), (12, -6, 0), (12, 6, 0), (0, 6, 0)])
    score = score_surface(triangles_of([*walls("stone", *CUBE), ground]), cube)
    recall = (WALLS_M2 + TOP_M2 - 1.9**2) / (WALLS_M2 + TOP_M2)
    assert (score.precision, score.invented) == (1, 0)
    assert (score.recall, score.f_score) == pytest.approx((recall, 2 * recall / (1 + recall)), abs=0.01)


def test_a_floater_is_invented_and_a_false_lid_also_costs_precision(cube):
    floater = face("junk", [(8.5, 0, 1), (8.5, 1, 1), (8.5, 1, 2), (8.5, 0, 2)])
    lid = face("junk", [(5, -1, 2.5), (7, -1, 2.5), (7, 1, 2.5), (5, 1, 2.5)])
    score = score_surface(triangles_of([*cube.target, floater, lid]), cube)
    real_m2 = WALLS_M2 + TOP_M2
    assert (score.precision, score.recall) == pytest.approx((real_m2 / (real_m2 + 4), 1), abs=0.01)
    assert score.invented == pytest.approx(5 / (real_m2 + 5), abs=0.01)


def test_a_mesh_7_cm_off_or_empty_scores_nothing(cube):
    swollen = score_surface(triangles_of(box("stone", (4.93, 7.07), (-1.07, 1.07), (0.0, 2.07))), cube)
    assert swollen == score_surface(np.empty((0, 3, 3)), cube)
    assert (swollen.f_score, swollen.invented) == (0, 0)


def test_recall_counts_the_dovecotes_inside_but_not_the_sheds():
    radii_m = np.linalg.norm(visible_points_m(build_scene("dovecote", 1))[:, :2] - (6, 0), axis=1)
    assert np.mean(radii_m < 1.21) == pytest.approx(0.39, abs=0.04)
    points_m = visible_points_m(build_scene("shed", 1))
    assert points_m[np.linalg.norm(points_m[:, :2] - (6, 0), axis=1) < 0.5, 2].min() > 2.1
    assert len(points_m) / 1000 == pytest.approx(18 + 1 + 7.9 + 4, abs=2)  # Walls, gables, roof, eaves and trim, in m2.


def test_clearance_laps_and_landing():
    lap = [[1.0 + n, *pose.translation, 0.0] for n, pose in enumerate(ring().values())]
    truth = Truth("dovecote", 1, track=[[0.0, 0.0, 0.0, 0.0, 0.0], *lap, [50.0, 0.3, -0.4, 0.0, 0.0]])
    assert score_flight(truth).landing_distance_m is None
    score = score_flight(replace(truth, landed_s=50.0))
    assert (score.landing_distance_m, score.laps) == pytest.approx((0.5, 1.01), abs=0.01)
    truth.track += [[51.0, 0.0, 0.0, 5.0, 0.0], [52.0, 6.0, 0.0, 5.0, 0.0], [53.0, 6.0, 0.0, 1.0, 0.0]]
    assert score_flight(truth).clearance_m == pytest.approx(1.17, abs=0.01)


def test_a_perfect_result_folder_scores_perfectly_though_pictures_were_lost(tmp_path):
    sent = [(name.encode(), pose) for name, pose in ring().items()]
    pictures = [TruePicture(0, 0.0, 0.0, zlib.crc32(data), pose) for data, pose in sent]
    truth = Truth("trailer", 2, track=[[0.0] * 5], pictures=pictures)
    received = sent[3:10] + sent[14:]
    Recorder(tmp_path / "record").step([VideoPacket(0.0, n, data) for n, (data, _) in enumerate(received)], 0.0)
    write_poses(tmp_path / "poses.txt", {str(n): SKEWED.move(pose) for n, (_, pose) in enumerate(received)})
    corners = SKEWED.apply(truth.scene.target_triangles_m)
    write_mesh(tmp_path / "mesh.glb", trimesh.Trimesh(**trimesh.triangles.to_kwargs(corners)))
    score = score_scan(tmp_path, truth)
    assert (score.trajectory.frames, score.trajectory.error) == pytest.approx((33, 0), abs=1e-6)
    assert (score.surface.f_score, score.surface.invented) == (1, 0)
