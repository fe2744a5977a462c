"""A mesh as OBJ, PLY and STL. Each file says in its header what its units are, and which way is up."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import trimesh
from trimesh.visual import TextureVisuals

from app.formats.mission.result_files import FILLED, FILLED_RGB, GLTF_FROM_MISSION, SURFACE, texture_of
from app.geometry.arrays import Floats, Image, Ints

_STL_HEADER_BYTES = 80


@dataclass(frozen=True, eq=False)
class WeldedMesh:
    """A texture splits vertices along its seams. Joined again, a closed mesh is watertight in any tool."""

    surface: trimesh.Trimesh  # As it came.
    vertices: Floats
    colours: Image
    faces: Ints  # The surface's, then the filled ones.

    @classmethod
    def of(cls, surface: trimesh.Trimesh, filled: trimesh.Trimesh | None) -> "WeldedMesh":
        parts = [surface] if filled is None else [surface, filled]
        split, faces = trimesh.util.append_faces([part.vertices for part in parts], [part.faces for part in parts])
        vertices, firsts, welded = np.unique(split, axis=0, return_index=True, return_inverse=True)
        colours = np.full((len(split), 3), FILLED_RGB, np.uint8)
        visual = surface.visual.to_color() if isinstance(surface.visual, TextureVisuals) else surface.visual
        colours[: len(surface.vertices)] = visual.vertex_colors[:, :3]  # type: ignore[union-attr]
        return cls(surface, vertices, colours[firsts], welded[faces])

    @property
    def is_filled(self) -> np.ndarray:
        return np.arange(len(self.faces)) >= len(self.surface.faces)


def write_obj(folder: Path, mesh: WeldedMesh, units: str) -> None:
    """Y is up, as importers of OBJ expect. Written here because trimesh cannot give a vertex two texture places."""
    visual, vertices = mesh.surface.visual, mesh.vertices @ GLTF_FROM_MISSION.T
    measured, filled = mesh.faces[~mesh.is_filled] + 1, mesh.faces[mesh.is_filled] + 1
    materials = _material(SURFACE, (255, 255, 255))
    with (folder / "mesh.obj").open("w", encoding="ascii", newline="\n") as obj:
        obj.write(f"# meshpilot: {units}, y up\nmtllib mesh.mtl\no mesh\ns 1\n")
        if isinstance(visual, TextureVisuals):
            texture_of(visual).save(folder / "mesh.jpg", quality="keep")
            materials += "map_Kd mesh.jpg\n"
            np.savetxt(obj, vertices, fmt="v %.6f %.6f %.6f")
            np.savetxt(obj, np.asarray(visual.uv), fmt="vt %.6f %.6f")
            corners = np.dstack([measured, mesh.surface.faces + 1])
            _write_faces(obj, SURFACE, "f %d/%d %d/%d %d/%d", corners.reshape(-1, 6))
            # Some readers drop the whole texture if any face has no place in it.
            _write_faces(obj, FILLED, "f %d/1 %d/1 %d/1", filled)
        else:
            np.savetxt(obj, np.hstack([vertices, mesh.colours / 255]), fmt="v %.6f %.6f %.6f %.4f %.4f %.4f")
            _write_faces(obj, SURFACE, "f %d %d %d", measured)
            _write_faces(obj, FILLED, "f %d %d %d", filled)
    (folder / "mesh.mtl").write_bytes((materials + (_material(FILLED, FILLED_RGB) if len(filled) else "")).encode())


def _material(name: str, rgb: tuple[int, int, int]) -> str:
    return "newmtl {}\nKd {:.4f} {:.4f} {:.4f}\nKs 0 0 0\nillum 1\n".format(name, *np.divide(rgb, 255))


def _write_faces(obj: IO[str], name: str, form: str, rows: Ints) -> None:
    if len(rows):
        obj.write(f"g {name}\nusemtl {name}\n")
        np.savetxt(obj, rows, fmt=form)


def write_ply(folder: Path, mesh: WeldedMesh, units: str) -> None:
    stored = trimesh.Trimesh(mesh.vertices, mesh.faces, vertex_colors=mesh.colours, process=False)
    if mesh.is_filled.any():
        stored.face_attributes[FILLED] = mesh.is_filled.astype(np.uint8)
    comment = f"comment meshpilot: {units}, z up\n".encode()
    content = trimesh.exchange.ply.export_ply(stored).replace(b"element vertex", comment + b"element vertex", 1)
    (folder / "mesh.ply").write_bytes(content)


def write_stl(folder: Path, mesh: WeldedMesh, units: str) -> None:
    content = trimesh.exchange.stl.export_stl(trimesh.Trimesh(mesh.vertices, mesh.faces, process=False))
    header = f"meshpilot: {units}, z up".encode().ljust(_STL_HEADER_BYTES)
    (folder / "mesh.stl").write_bytes(header + content[_STL_HEADER_BYTES:])
