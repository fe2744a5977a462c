import base64
import io
import math
import re

import numpy as np
import PIL.Image
import pytest
import shapely
import trimesh

from app.errors import MeshpilotError
from app.formats.mission.coverage_file import CoverageFile
from app.formats.mission.result_files import GLTF_FROM_MISSION, read_poses
from app.formats.report.report_file import Report
from app.geometry.scan_plan import ScanPlan
from app.meshing import poisson
from app.messages import Grade
from app.missions.results.write import write_results
from tests.depth.scenes import CENTRE, Scene, pose_at, ring, sparse_map

OPEN_BOX = Scene(roof=False, ground_m=400)
PLAN = ScanPlan(shapely.Point(6.7, 0.5).buffer(2.2))


@pytest.fixture(scope="module")
def lap(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lap 塔")
    gains = 1 + 0.2 * np.sin(np.arange(36))
    return [OPEN_BOX.keyframe(folder, number, pose, gain=gains[number]) for number, pose in enumerate(ring(36))]


@pytest.fixture(scope="module")
def scanned(lap, tmp_path_factory):
    out_dir = tmp_path_factory.mktemp("result")
    return out_dir, write(lap, out_dir, "final", PLAN)


def write(keyframes, out_dir, quality, plan):
    sparse = sparse_map(keyframes, "range" if plan else None)
    return write_results(sparse, out_dir, quality=quality, plan=plan, complete=True, warnings=[], progress=id)


def read_mesh(out_dir):
    (mesh,) = trimesh.load_scene(out_dir / "mesh.glb", process=False).geometry.values()
    mesh.vertices = mesh.vertices @ GLTF_FROM_MISSION
    return mesh


def wall_faces(mesh):
    return np.flatnonzero((mesh.triangles_center[:, 2] > 0.2) & (mesh.triangles_center[:, 2] < 2.2))


def test_a_lap_gives_accurate_walls_with_no_lid(scanned):
    mesh = read_mesh(scanned[0])
    samples_m = trimesh.sample.sample_surface(mesh, 20_000, seed=0)[0]
    distances_m = OPEN_BOX.distance(samples_m[samples_m[:, 2] > 0.1])
    assert np.mean(distances_m < 0.05) > 0.95
    assert np.mean(distances_m > 0.2) < 0.002
    assert mesh.area_faces[wall_faces(mesh)].sum() == pytest.approx(10 * 2.0, rel=0.1)
    assert np.all(mesh.extents[:2] < (4.6, 5.6))


def test_walls_face_outwards_and_are_evenly_red_whatever_the_exposure(scanned):
    mesh = read_mesh(scanned[0])
    walls = wall_faces(mesh)
    offsets_m = (mesh.triangles_center[walls] - CENTRE) * (1, 1, 0)
    assert np.mean(np.sum(mesh.face_normals[walls] * offsets_m, axis=1) > 0) > 0.98
    uv = mesh.visual.uv[mesh.faces[walls]].mean(axis=1)
    colours = trimesh.visual.color.uv_to_color(uv, mesh.visual.material.baseColorTexture)[:, :3]
    sectors = np.arctan2(offsets_m[:, 1], offsets_m[:, 0]) // (math.pi / 4)
    for sector in range(-4, 4):
        assert np.median(colours[sectors == sector], axis=0) == pytest.approx((170, 60, 50), rel=0.1)


def test_the_folder_holds_the_contract_and_coverage_counts_the_missing_top(scanned, lap):
    out_dir, report = scanned
    assert Report.load(out_dir) == report
    assert (report.status, report.frames_placed, report.scale_source) == ("complete", 36, "range")
    assert 0.68 < report.coverage < 24 / 30  # An unseen top counts for more than a flat lid.
    assert np.allclose(read_poses(out_dir / "poses.txt")["5"].matrix, lap[5].mission_from_camera.matrix, atol=1e-6)
    assert np.median(OPEN_BOX.distance(trimesh.load(out_dir / "cloud.ply").vertices)) < 0.02


def test_the_report_shows_the_model_times_its_stages_and_asks_for_the_top(scanned):
    out_dir, report = scanned
    assert {"Measuring depth", "Writing the results"} <= report.seconds.keys()
    assert any("top was not seen" in line for line in report.filming.advice)
    links = re.findall(r'(?:src|href)="([^,"]*)', (out_dir / "report.html").read_text("utf-8"))
    assert links == ["data:image/jpeg;base64"] * 6


def test_the_coverage_picture_shows_good_walls_under_an_unseen_top(scanned):
    jpeg = base64.b64decode(re.findall(r'base64,([^"]*)', (scanned[0] / "report.html").read_text("utf-8"))[-1])
    red, green, blue = np.moveaxis(np.asarray(PIL.Image.open(io.BytesIO(jpeg)), int), -1, 0)
    good_rows, unseen_rows = np.nonzero(blue > red + 50)[0], np.nonzero((red > blue + 50) & (red > 1.6 * green))[0]
    assert len(good_rows) > len(unseen_rows) > 3000
    assert np.median(unseen_rows) < np.quantile(good_rows, 0.1)


def test_the_stored_coverage_has_good_walls_under_an_unseen_top(scanned):
    stored = CoverageFile.load(scanned[0])
    walls = [patch.grade for patch in stored.patches if 0.4 < patch.point[2] < 2]
    top = [patch.grade for patch in stored.patches if patch.point[2] > 2.2 and patch.normal[2] > 0.9]
    assert (stored.basis, np.median(walls), np.median(top)) == ("target", Grade.GOOD, Grade.UNSEEN)


def test_live_quality_has_vertex_colours_and_an_import_from_one_side_has_no_coverage(lap, tmp_path):
    report = write(lap[:5], tmp_path, "live", None)
    mesh = read_mesh(tmp_path)
    red, green, _ = np.median(mesh.visual.vertex_attributes["color"][mesh.vertices[:, 2] > 0.3, :3], axis=0)
    assert red > 3 * green
    assert (report.coverage, report.size_m) == (None, None)
    assert CoverageFile.load(tmp_path).basis == "photos"


def test_a_hung_solver_leaves_the_live_model_and_says_so(lap, tmp_path, monkeypatch):
    monkeypatch.setattr(poisson, "_DEADLINE_S", 0.01)
    report = write(lap[:4], tmp_path, "final", PLAN)
    assert (report.status, report.quality) == ("partial", "live")
    assert "Poisson" in report.warnings[0]
    assert report.coverage < 0.4


@pytest.mark.parametrize("quality", ["live", "final"])
def test_no_parallax_gives_one_line_and_no_mesh(tmp_path, quality):
    keyframes = OPEN_BOX.film(tmp_path, [pose_at(0, 0, 1, yaw) for yaw in (0, 0.2)])
    with pytest.raises(MeshpilotError, match=r"^No surface[^\n]*$"):
        write(keyframes, tmp_path / "out", quality, None)
    assert not list(tmp_path.glob("out/*.*"))
