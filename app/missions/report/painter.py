"""Draws a model by casting rays, so that no graphics driver is needed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import trimesh
from trimesh.visual import TextureVisuals

from app.formats.mission.result_files import FILLED_RGB, texture_of
from app.geometry.arrays import Floats, Image, Ints, Mask
from app.mapping.rays import ray_caster, rays

_BACKGROUND_RGB = (29, 35, 43)
_BARE_RGB = (235, 232, 222)
_BACK_RGB = (200, 130, 40)
_BACK_SHADE = 0.45


@dataclass(frozen=True, eq=False)
class Hits:
    """`met` has an entry for each ray, and the others one for each ray that met the model."""

    met: Mask
    faces: Ints
    corner_shares: Floats  # N x 3
    facing: Floats  # 1 square on to a face's front, -1 to its back.
    measured: Mask


class Painter:
    def __init__(self, mesh: trimesh.Trimesh, filled: trimesh.Trimesh | None) -> None:
        self.mesh = mesh
        self._caster = ray_caster(mesh)
        if filled is not None and len(filled.faces):
            self._caster.add_triangles(np.array(filled.vertices, np.float32), np.array(filled.faces, np.uint32))
        self._atlas = np.asarray(texture_of(mesh.visual)) if isinstance(mesh.visual, TextureVisuals) else None

    def cast(self, origins: Floats, directions: Floats) -> Hits:
        """The directions are of length 1."""
        found = self._caster.cast_rays(rays(origins, directions))
        met = np.isfinite(found["t_hit"].numpy())
        later = found["primitive_uvs"].numpy()[met]
        normals = found["primitive_normals"].numpy()
        return Hits(
            met,
            found["primitive_ids"].numpy()[met],
            np.column_stack([1 - later.sum(axis=1), later]),
            -np.einsum("ni,ni->n", normals[met], np.broadcast_to(directions, normals.shape)[met]),
            found["geometry_ids"].numpy()[met] == 0,
        )

    def coloured(self, hits: Hits) -> Image:
        colours = FILLED_RGB * _shade(hits)
        corners = np.asarray(self.mesh.faces)[hits.faces[hits.measured]]
        colours[hits.measured] = self._colours(corners, hits.corner_shares[hits.measured])
        colours[hits.facing < 0] *= _BACK_SHADE
        return _on_background(hits, colours)

    def bare(self, hits: Hits) -> Image:
        """The backs of faces, which show through holes, are amber."""
        fronts = np.where(hits.measured[:, None], _BARE_RGB, FILLED_RGB)
        return self.shaded(hits, np.where(hits.facing[:, None] < 0, _BACK_RGB, fronts))

    @staticmethod
    def shaded(hits: Hits, colours: Ints) -> Image:
        return _on_background(hits, colours * _shade(hits))

    def _colours(self, corners: Ints, shares: Floats) -> Floats:
        visual: Any = self.mesh.visual
        if self._atlas is None:
            return np.einsum("nc,nci->ni", shares, visual.vertex_colors[corners, :3])
        across, up = np.einsum("nc,nci->in", shares, np.asarray(visual.uv)[corners])
        height, width = self._atlas.shape[:2]
        rows, columns = ((1 - up) * height).astype(int), (across * width).astype(int)
        return self._atlas[rows.clip(0, height - 1), columns.clip(0, width - 1), :3]


def _shade(hits: Hits) -> Floats:
    return 0.25 + 0.75 * np.abs(hits.facing[:, None])


def _on_background(hits: Hits, colours: Floats) -> Image:
    picture = np.full((*hits.met.shape, 3), _BACKGROUND_RGB, np.uint8)
    picture[hits.met] = colours.clip(0, 255)
    return picture
