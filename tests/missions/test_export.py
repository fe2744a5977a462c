"""Exports are read back by Open3D, or by hand from the format's specification."""

import json
import struct

import numpy as np
import open3d as o3d
import pytest
import trimesh
from pyproj import CRS, Geod, Transformer

from app.errors import BadInput
from app.formats.mission.folder import claim
from app.formats.mission.result_files import FILLED_RGB
from app.geometry.geodesy import Origin
from app.missions.export.run import export
from tests.missions.letter import BLUE, RED, colours_of, letter, write_result

MESHES = ("glb", "obj", "ply", "stl")


def run(result, *formats, out=None):
    out = out or result / "exports"
    return out, export(result, out, formats, progress=id)[1]


def read(path):
    """The triangles in the mission frame, going by which way is up in that format."""
    mesh = o3d.io.read_triangle_mesh(str(path))
    x, y, z = np.asarray(mesh.vertices).T
    vertices_m = np.column_stack([x, -z, y] if path.suffix in (".glb", ".obj") else [x, y, z])
    return mesh, vertices_m, np.asarray(mesh.triangles)


def read_las(path):
    content = path.read_bytes()
    assert (content[:4], content[24:26], content[104]) == (b"LASF", b"\1\4", 7)
    head_bytes, start, records = struct.unpack_from("<HII", content, 94)
    scales, offsets = np.frombuffer(content, "<f8", 6, 131).reshape(2, 3)
    points = np.frombuffer(content, [("xyz", "<i4", 3), ("other", "V18"), ("rgb", "<u2", 3)], offset=start)
    assert struct.unpack_from("<Q", content, 247) == (len(points),)
    crs = CRS.from_wkt(content[head_bytes + 54 : start].rstrip(b"\0").decode()) if records else None
    return points["xyz"] * scales + offsets, points["rgb"], crs


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("textured", "closed"), [(False, False), (True, False), (True, True)])
@pytest.mark.parametrize("kind", MESHES)
def test_the_letter_is_upright_unmirrored_and_faces_outwards(tmp_path, kind, textured, closed):
    out, _ = run(write_result(tmp_path, textured=textured, closed=closed), kind)
    _, vertices_m, faces = read(out / f"mesh.{kind}")
    mesh = trimesh.Trimesh(vertices_m, faces)
    assert mesh.is_watertight
    assert mesh.volume == pytest.approx(letter().volume, rel=1e-5)
    assert np.unique(vertices_m.round(4), axis=0) == pytest.approx(np.unique(letter().vertices.round(4), axis=0))


@pytest.mark.parametrize(("kind", "textured"), [("obj", False), ("ply", False), ("ply", True)])
def test_red_stays_red_in_vertex_colours(tmp_path, kind, textured):
    out, _ = run(write_result(tmp_path, textured=textured), kind)
    mesh, vertices_m, _ = read(out / f"mesh.{kind}")
    assert 255 * np.asarray(mesh.vertex_colors) == pytest.approx(colours_of(vertices_m), abs=3)


@pytest.mark.parametrize("kind", ["glb", "obj"])
def test_the_texture_is_found_after_a_move_and_red_stays_red(tmp_path, kind):
    out, _ = run(write_result(tmp_path / "tést 塔", closed=True), kind, out=tmp_path / "my 塔 files")
    model = o3d.io.read_triangle_model(str(out.rename(tmp_path / "móved 塔") / f"mesh.{kind}"))
    measured, filled = model.meshes
    surface, atlas = measured.mesh, np.asarray(model.materials[measured.material_idx].albedo_img)
    across, up = np.asarray(surface.triangle_uvs).T
    heights_m = np.asarray(surface.vertices)[np.asarray(surface.triangles).ravel(), 1]
    found = atlas[((1 - up) * len(atlas)).astype(int), (across * len(atlas)).astype(int), :3]
    assert found == pytest.approx(np.where(heights_m[:, None] > 1.5, RED, BLUE), abs=4)
    assert len(filled.mesh.triangles) == 6 and model.materials[filled.material_idx].albedo_img is None


def test_filled_faces_keep_their_mark(tmp_path):
    out, exported = run(write_result(tmp_path, closed=True), *MESHES)
    content = (out / "mesh.glb").read_bytes()
    gltf = json.loads(content[20 : 20 + int.from_bytes(content[12:16], "little")])
    assert {"surface", "filled"} <= {node["name"] for node in gltf["nodes"]}
    plain = gltf["materials"][1]["pbrMetallicRoughness"]
    assert 255 * np.power(plain["baseColorFactor"][:3], 1 / 2.2) == pytest.approx(FILLED_RGB, abs=4)

    header, body = (out / "mesh.ply").read_bytes().split(b"end_header\n")
    assert header.endswith(b"property uchar filled\n")
    faces = np.frombuffer(body[-14 * 36 :], [("count", "u1"), ("corners", "<i4", 3), ("filled", "u1")])
    mesh, vertices_m, _ = read(out / "mesh.ply")
    assert mesh.is_edge_manifold(allow_boundary_edges=False)
    normals = trimesh.triangles.normals(vertices_m[faces["corners"]])[0]
    assert np.array_equal(faces["filled"], normals[:, 2] < -0.5)
    assert "cannot be marked" in exported[-1].note


@pytest.mark.parametrize(
    ("origin", "epsg"),
    [
        (Origin(14.9, 54.1, 30.0, 1234.5), 32633),
        (Origin(11.99, 60.0, 90.0, -20.0), 32632),  # The grid's north is 2.6 degrees off here.
        (Origin(179.9998, -16.8, 90.0), 32760),
        (Origin(-180.0, 10.0, 250.0), 32601),
        (Origin(40.0, -85.0, 0.0), 5042),
    ],
)
def test_las_lies_on_the_earth_to_the_millimetre(tmp_path, origin, epsg):
    cloud_m = np.array([[0, 0, 0], [300, 0, 1], [0, 200, 2], [0.1, 0, 0.1]])
    out, (exported,) = run(write_result(tmp_path, cloud_m=cloud_m, origin=origin, origin_source="hand"), "las")
    points_m, colours, crs = read_las(out / "cloud.las")
    assert crs.equals(CRS.from_epsg(epsg), ignore_axis_order=True) or crs.to_epsg() == epsg
    assert f"EPSG:{epsg}), placed by hand" in exported.note
    longitudes, latitudes = Transformer.from_crs(crs, 4326, always_xy=True).transform(*points_m[:, :2].T)
    start = np.full((4, 2), (origin.longitude_deg, origin.latitude_deg)).T
    bearings_deg, _, ranges_m = Geod(ellps="WGS84").inv(*start, longitudes, latitudes)
    left_rad = np.radians(origin.heading_deg - bearings_deg)
    back_m = [ranges_m * np.cos(left_rad), ranges_m * np.sin(left_rad), points_m[:, 2] - (origin.altitude_m or 0)]
    assert np.column_stack(back_m) == pytest.approx(cloud_m, abs=1e-3)
    assert np.array_equal(colours >> 8, colours_of(cloud_m))


def test_with_no_scale_nothing_claims_metres_or_a_place(tmp_path):
    result = write_result(tmp_path, scale_source=None, origin=Origin(1.0, 2.0, 90.0), origin_source="gps")
    out, exported = run(result, "obj", "ply", "stl", "las")
    points, _, crs = read_las(out / "cloud.las")
    assert crs is None and "local" in exported[-1].note
    assert points == pytest.approx(letter().vertices, abs=1e-4)
    for each in exported:
        head = (out / each.name).read_bytes()[:400]
        assert b"no scale" in head and b"metres" not in head


def test_exporting_again_replaces_only_our_own_files_and_the_job_stays_the_same(tmp_path):
    with claim(tmp_path, {"kind": "import"}):
        out, _ = run(write_result(tmp_path), "obj", "stl")
    (out / "notes.txt").write_text("mine")
    with claim(tmp_path, {"kind": "import"}):
        run(write_result(tmp_path, closed=True), "obj")
    assert "usemtl filled" in (out / "mesh.obj").read_text()
    assert (out / "notes.txt").read_text() == "mine" and (out / "mesh.stl").exists()


@pytest.mark.parametrize("exported_before", [False, True])
def test_a_file_that_the_user_made_or_edited_stops_the_whole_export(tmp_path, exported_before):
    result, out = write_result(tmp_path / "result"), tmp_path / "out"
    out.mkdir()
    if exported_before:
        run(result, "obj", out=out)
    (out / "mesh.mtl").write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(BadInput, match=r"mesh\.mtl is not an export of ours"):
        run(result, "stl", "obj", out=out)
    assert snapshot(tmp_path) == before


def test_another_results_exports_are_left_alone(tmp_path):
    with claim(tmp_path / "first", {"footage": 1}), claim(tmp_path / "second", {"footage": 2}):
        out, _ = run(write_result(tmp_path / "first"), "stl")
        with pytest.raises(BadInput, match="another result"):
            run(write_result(tmp_path / "second"), "stl", out=out)


def test_a_full_disk_leaves_the_earlier_exports(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError("No space left on device")

    out, _ = run(write_result(tmp_path), "obj")
    before = snapshot(out)
    monkeypatch.setattr(np, "savetxt", full)
    with pytest.raises(OSError, match="No space"):
        run(tmp_path, "stl", "obj")
    assert snapshot(out) == before


@pytest.mark.parametrize(
    ("spoil", "kind", "cause"),
    [
        (lambda folder: (folder / "report.json").unlink(), "obj", "has ended"),
        (lambda folder: write_result(folder, status="failed"), "obj", "made no model"),
        (lambda folder: (folder / "mesh.glb").write_bytes(b"glTF"), "obj", "damaged"),
        (lambda folder: (folder / "cloud.ply").write_bytes(b""), "las", "damaged"),
        (lambda folder: (folder / "exports").touch(), "obj", "Cannot write"),
        (lambda folder: None, "colmap", "lost its map"),
    ],
)
def test_a_result_that_cannot_be_exported_says_why(tmp_path, spoil, kind, cause):
    spoil(write_result(tmp_path))
    with pytest.raises(BadInput, match=cause):
        run(tmp_path, kind)
