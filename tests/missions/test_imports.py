import json
from dataclasses import asdict

import numpy as np
import pytest
import trimesh

from app.errors import BadInput, MeshpilotError
from app.formats.mission.result_files import GLTF_FROM_MISSION, read_poses
from app.formats.report.report_file import Report
from app.geometry.pose import Similarity
from app.mapping.sparse_map import SparseMap
from app.missions.imports.run import ImportOptions, reconstruct
from app.missions.imports.scale_clues import ScaleOptions
from app.slam.placing.clues import CameraDistance, ModelDistance
from tests.capture.footage import CAMERA, arc, flag, render, write_photo, write_photos, write_video


@pytest.fixture
def camera_file(tmp_path):
    (tmp_path / "camera.json").write_text(json.dumps(asdict(CAMERA.resized(640, 480))))
    return tmp_path / "camera.json"


def run(source, out, camera_file=None, **scale):
    stages, options = [], ImportOptions(camera_file, "live", scale=ScaleOptions(**scale))
    return reconstruct(source, out, options, lambda progress: stages.append(progress.stage)), stages


def assert_is_the_corner(out, truth):
    poses = read_poses(out / "poses.txt")
    found = np.array([pose.translation for pose in poses.values()])
    fit = Similarity.fit(found, np.array([truth[name].translation for name in poses]))
    vertices_m = fit.apply(trimesh.load_mesh(out / "mesh.glb").vertices @ GLTF_FROM_MISSION)
    assert np.percentile(np.abs(vertices_m).min(axis=1), 80) < 0.1
    assert fit.rotation[2, 2] > np.cos(np.radians(3))
    cloud = trimesh.load(out / "cloud.ply")
    red, green, blue = cloud.colors[fit.apply(cloud.vertices)[:, 2] < 0.05, :3].mean(axis=0)
    assert red > 1.3 * max(green, blue)


def test_a_rotated_video_becomes_an_upright_mesh(tmp_path, camera_file):
    poses = arc(40, 40)
    report, _ = run(write_video(tmp_path / "arc.mp4", render(poses), rotation=90), tmp_path / "out", camera_file)
    assert (report.status, report.frames, report.scale_source, report.coverage) == ("complete", 40, None, None)
    assert_is_the_corner(tmp_path / "out", {str(index): pose for index, pose in enumerate(poses)})


def test_photos_become_a_mesh_and_only_the_same_job_resumes(tmp_path, camera_file):
    truth, out = write_photos(tmp_path / "in", arc(6, 30)), tmp_path / "in" / "out"
    first, stages = run(tmp_path / "in", out, camera_file)
    assert "Matching photos" in stages
    assert run(tmp_path / "in", out, camera_file) == (first, [])
    (out / "mesh.glb").unlink()
    _, stages = run(tmp_path / "in", out, camera_file)
    assert "Matching photos" not in stages
    assert_is_the_corner(out, truth)
    write_photo(tmp_path / "in" / "new.jpg", flag())
    with pytest.raises(BadInput, match="another job"):
        run(tmp_path / "in", out, camera_file)
    assert Report.load(out).status == "complete"


def test_many_unplaced_frames_make_the_model_partial(tmp_path, camera_file):
    write_photos(tmp_path / "in", arc(5, 24))
    for shade in range(3):
        write_photo(tmp_path / "in" / f"sky{shade}.png", np.full((240, 320, 3), 200 + shade, np.uint8))
    report, _ = run(tmp_path / "in", tmp_path / "out", camera_file)
    assert report.status == "partial"
    assert "Only 5 of 8" in report.warnings[0]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing", "does not exist"),
        ("folder", "no usable photos"),
        ("empty.mp4", "is empty"),
        ("text.mp4", "not a video"),
        ("one.jpg", "single photo"),
        ("square.mp4", "camera file is for 640x480"),
        ("squares", "camera file is for 640x480"),
    ],
)
def test_bad_input_leaves_no_folder(tmp_path, camera_file, name, cause):
    (tmp_path / "folder").mkdir()
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a video")
    write_photo(tmp_path / "one.jpg", flag())
    write_video(tmp_path / "square.mp4", [flag()[:, :96]])
    for shade in range(3):
        write_photo(tmp_path / "squares" / f"{shade}.png", flag(shade)[:, :96])
    with pytest.raises(BadInput, match=cause):
        run(tmp_path / name, tmp_path / "out", camera_file)
    assert not (tmp_path / "out").exists()


def test_a_known_distance_scales_a_finished_job_and_never_leaves_a_stale_result(tmp_path, camera_file):
    truth, out = write_photos(tmp_path / "in", arc(6, 30)), tmp_path / "out"
    first, *_, last = truth

    def span(poses):
        return float(np.linalg.norm(poses[first].translation - poses[last].translation))

    unscaled, _ = run(tmp_path / "in", out, camera_file)
    with pytest.raises(MeshpilotError, match="No marker was found"):
        run(tmp_path / "in", out, camera_file, marker_size_m=0.15)
    assert run(tmp_path / "in", out, camera_file) == (unscaled, [])

    distance = ModelDistance(span(read_poses(out / "poses.txt")), span(truth))
    scaled, stages = run(tmp_path / "in", out, camera_file, distance=distance)
    assert (scaled.scale_source, "Matching photos" in stages) == ("distance", False)
    assert span(read_poses(out / "poses.txt")) == pytest.approx(span(truth))
    assert span(SparseMap.load(out / "map").frame_poses) == pytest.approx(span(truth))
    assert_is_the_corner(out, truth)
    assert run(tmp_path / "in", out, camera_file, distance=distance) == (scaled, [])
    with pytest.raises(BadInput, match="scaled in another way"):
        run(tmp_path / "in", out, camera_file, distance=ModelDistance(1.0, 1.0))

    run(tmp_path / "in", out, camera_file, distance=CameraDistance(first, last, 2 * span(truth)))
    assert span(read_poses(out / "poses.txt")) == pytest.approx(2 * span(truth))


def test_a_real_tellos_climb_is_scaled_by_the_log_beside_it(tmp_path, shared_data):
    folder = shared_data("tello_picam_climb")
    report, _ = run(folder / "video.mp4", tmp_path, folder / "camera.json")
    heights_m = [pose.translation[2] for pose in read_poses(tmp_path / "poses.txt").values()]
    assert report.scale_source == "odometry"
    assert heights_m[-1] - heights_m[0] == pytest.approx(0.5, abs=0.07)
