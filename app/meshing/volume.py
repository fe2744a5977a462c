"""The live surface: depth maps fused in Open3D's voxel blocks, and read back as the chunks that changed."""

import itertools

import numpy as np
import open3d as o3d
from open3d.core import Tensor

from app.geometry.arrays import Floats, Image, Ints
from app.mapping.cells import cell_keys, cells_of, distinct_cells
from app.mapping.views import DepthMap
from app.messages import MeshChunk

_BLOCK_VOXELS = 8
_CHUNK_BLOCKS = 5
_TRUNCATION_VOXELS = 4.0
_MIN_WEIGHT = 1.5  # Two depth maps make a surface. With one, floaters last long enough to be steered on.
# Open3D rounds its running mean of colours down, so in whole levels it would sink to the darkest view.
_COLOUR_STEPS = 256
_FIRST_BLOCKS = 4_000
_MAX_BLOCKS = 60_000  # 6 kB each.
_FIELDS = ("tsdf", "weight", "color")
_BLOCK_AND_BELOW = -np.array(list(itertools.product((0, 1), repeat=3)), dtype=np.int32)


class Volume:
    def __init__(self, voxel: float) -> None:
        o3d.utility.set_max_threads(1)  # Its pool ignores OMP_NUM_THREADS, and would spin against the tracker.
        self.voxel = voxel
        self._block = voxel * _BLOCK_VOXELS
        self._grid = self._new_grid(_FIRST_BLOCKS)
        self._blocks: Ints = np.empty((0, 3), np.int32)
        self._changed: Ints = np.empty((0, 3), np.int32)
        self.overflowed = False

    def integrate(self, wanted_points: Floats, measured: DepthMap) -> None:
        """Surface grows only near `wanted_points`. The rest of the map still clears the space in front of it."""
        view = measured.view
        near = self._blocks_near(wanted_points, view.mission_from_camera.translation)
        blocks = distinct_cells(np.vstack([near, self._blocks_seen_through(measured)]))
        grown = distinct_cells(np.vstack([self._blocks, blocks]))
        if len(grown) > _MAX_BLOCKS:
            self.overflowed = True
            blocks, grown = blocks[np.isin(cell_keys(blocks), cell_keys(self._blocks))], self._blocks
        if not len(blocks):
            return
        self._blocks, self._changed = grown, distinct_cells(np.vstack([self._changed, blocks]))
        matrix = view.camera.matrix
        matrix[:2, 2] += 0.5  # Open3D rounds pixels down.
        self._grid.integrate(
            Tensor(blocks),
            o3d.t.geometry.Image(Tensor(measured.depth.astype(np.float32))),
            o3d.t.geometry.Image(Tensor(view.image * np.float32(_COLOUR_STEPS / 255))),
            Tensor(matrix),
            Tensor(view.mission_from_camera.inverse().matrix),
            depth_scale=1.0,
            depth_max=np.inf,
            trunc_voxel_multiplier=_TRUNCATION_VOXELS,
        )

    def changed_chunks(self) -> list[MeshChunk]:
        """Every chunk that may differ since the last call. Some are empty."""
        if not len(self._changed):
            return []
        # A chunk's last cubes reach into the next blocks.
        chunks = distinct_cells((self._changed[:, None] + _BLOCK_AND_BELOW).reshape(-1, 3) // _CHUNK_BLOCKS)
        self._changed = self._changed[:0]
        keys = cell_keys(chunks)
        needed = np.isin(cell_keys((self._blocks[:, None] + _BLOCK_AND_BELOW) // _CHUNK_BLOCKS), keys).any(axis=1)
        vertices, colours, triangles = self._extract(self._blocks[needed])
        owners = cell_keys(cells_of(vertices[triangles].mean(axis=1), self._block * _CHUNK_BLOCKS))
        order = np.argsort(owners, kind="stable")
        starts, ends = np.searchsorted(owners[order], keys), np.searchsorted(owners[order], keys, side="right")
        return [
            _chunk(",".join(map(str, chunk)), vertices, colours, triangles[order[start:end]])
            for chunk, start, end in zip(chunks, starts, ends, strict=True)
        ]

    def _blocks_near(self, points: Floats, eye: Floats) -> Ints:
        rays = points - eye
        reach = rays / np.linalg.norm(rays, axis=1, keepdims=True) * (_TRUNCATION_VOXELS * self.voxel)
        return cells_of(np.vstack([points - reach, points, points + reach]), self._block)

    def _blocks_seen_through(self, measured: DepthMap) -> Ints:
        """Open3D by itself never revisits these, so a floater would stay for ever."""
        view = measured.view
        centres = view.mission_from_camera.inverse().apply((self._blocks + 0.5) * self._block)
        rows = np.flatnonzero(centres[:, 2] > self._block)
        pixels = view.camera.project(centres[rows])
        inside = view.camera.contains(pixels)
        rows, (across, down) = rows[inside], pixels[inside].round().astype(int).T
        return self._blocks[rows[measured.depth[down, across] > centres[rows, 2]]]

    def _extract(self, blocks: Ints) -> tuple[Floats, Image, Ints]:
        """Open3D meshes only whole grids, so the blocks are copied into one of their own."""
        part = self._new_grid(2 * len(blocks))
        rows = self._grid.hashmap().find(Tensor(blocks))[0].numpy()
        part_rows = part.hashmap().activate(Tensor(blocks))[0].numpy()
        for field in _FIELDS:
            part.attribute(field).numpy()[part_rows] = self._grid.attribute(field).numpy()[rows]
        mesh = part.extract_triangle_mesh(_MIN_WEIGHT)
        vertices, triangles = mesh.vertex.positions.numpy(), mesh.triangle.indices.numpy()
        colours = np.clip(mesh.vertex.colors.numpy() * (255 / _COLOUR_STEPS) + 0.5, 0, 255).astype(np.uint8)
        # Open3D's threads leave both lists in any order.
        order = np.lexsort(vertices.T)
        triangles = np.argsort(order)[triangles]
        return vertices[order], colours[order], triangles[np.lexsort(triangles.T)]

    def _new_grid(self, blocks: int) -> o3d.t.geometry.VoxelBlockGrid:
        kinds = (o3d.core.float32, o3d.core.uint16, o3d.core.uint16)
        return o3d.t.geometry.VoxelBlockGrid(_FIELDS, kinds, (1, 1, 3), self.voxel, _BLOCK_VOXELS, blocks)


def empty_chunk(key: str) -> MeshChunk:
    return MeshChunk(key, np.empty((0, 3), np.float32), np.empty((0, 3), np.uint8), np.empty((0, 3), np.uint32))


def _chunk(key: str, vertices: Floats, colours: Image, triangles: Ints) -> MeshChunk:
    used, renumbered = np.unique(triangles, return_inverse=True)
    return MeshChunk(key, vertices[used], colours[used], renumbered.reshape(-1, 3).astype(np.uint32))
