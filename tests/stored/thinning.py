"""Makes a data folder small enough for the repository. Each file is written again by the product's own writer."""

import zipfile
from dataclasses import replace

import PIL.Image
import trimesh

from app.formats.aerial.picture_folder import AERIAL_FILE
from app.formats.mission.coverage_file import CoverageFile
from app.formats.mission.result_files import read_cloud, read_mesh, with_mesh, write_cloud, write_mesh
from app.formats.record.flight_record import RIG_FILE, VIDEO_FILE, read_record
from app.formats.report.report_file import Report
from app.mapping.sparse_map import SparseMap
from app.messages import RigReading

_LANDMARKS, _KEYFRAMES_APART, _ONE_IN = 20, 4, 100
_CELLS_ACROSS = 16


def thin_model(folder):
    mesh = _coarse(read_mesh(folder / "mesh.glb")[0])
    write_mesh(folder / "mesh.glb", mesh)
    points, colours = (each[::_ONE_IN] for each in read_cloud(folder / "cloud.ply"))
    write_cloud(folder / "cloud.ply", points, colours)
    coverage = CoverageFile.load(folder)
    replace(coverage, patches=coverage.patches[::_ONE_IN]).save(folder)
    sparse = SparseMap.load(folder / "map")
    keyframes = tuple(
        replace(each, landmark_ids=each.landmark_ids[:_LANDMARKS], landmarks_camera=each.landmarks_camera[:_LANDMARKS])
        for each in sparse.keyframes[::_KEYFRAMES_APART]
    )
    replace(sparse, keyframes=keyframes).save(folder / "map")
    (folder / "map" / "tracked.npz").unlink()
    for keyframe in sparse.keyframes:
        picture = PIL.Image.open(keyframe.image_path).convert("RGB")
        keyframe.image_path.unlink()
        if keyframe.id in {each.id for each in keyframes}:
            picture.save(keyframe.image_path, quality=5, optimize=True)
    replace(with_mesh(Report.load(folder), mesh, None), points=len(points), keyframes=len(keyframes)).save(folder)


def thin_rig_flight(folder):
    """The pictures of the first reading stay."""
    first = next(each for each in read_record(folder / "record") if isinstance(each, RigReading))
    (folder / "record" / RIG_FILE).write_bytes(b"".join(first.jpegs))
    Report.load(folder).save(folder)  # Without its pictures.


def thin_survey(folder):
    for path in [*folder.rglob(VIDEO_FILE), *folder.rglob("*.jpg")]:
        path.unlink()
    Report.load(folder).save(folder)


def pack(data_dir, path):
    """Without the token, the footage, the aerial picture, locks and caches."""
    files = [data_dir / "station.sqlite", *sorted(data_dir.glob("missions/**/*"))]
    with zipfile.ZipFile(path, "x", zipfile.ZIP_LZMA) as packed:
        for file in files:
            if file.is_file() and not file.name.startswith(".") and file.name != AERIAL_FILE:
                content = file.read_bytes()
                if file.name == "flight.log":
                    content = content.replace(bytes(data_dir), b"/data")
                assert bytes(data_dir.parent) not in content, f"{file} names a folder of this computer"
                packed.writestr(file.relative_to(data_dir).as_posix(), content)


def _coarse(mesh):
    """Vertices that share a cell become one."""
    cell = mesh.extents.max() / _CELLS_ACROSS
    kept, of_vertex = trimesh.grouping.unique_rows((mesh.vertices // cell).astype(int))
    coarse = trimesh.Trimesh(mesh.vertices[kept], of_vertex[mesh.faces], vertex_colors=mesh.visual.vertex_colors[kept])
    coarse.update_faces(coarse.nondegenerate_faces() & coarse.unique_faces())
    return coarse
