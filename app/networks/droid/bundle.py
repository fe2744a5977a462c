"""Dense bundle adjustment: Gauss-Newton steps on poses and on every pixel's inverse depth.

A depth touches only the edges that leave its frame. So it is eliminated there, among those edges' relative poses, and
the small block that is left goes into a sparse system of the frames' own poses.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import splu
from torch import Tensor

from app.geometry.arrays import Floats, Ints, Mask
from app.geometry.pose import Pose
from app.networks.droid.projection import Grid

_WEIGHT_UNIT, _DAMPING_UNIT, _LEAST_DAMPING = 1e-3, 0.2, 1e-7  # The network was trained to these.
_LEAST_INVERSE_DEPTH = 1e-3
_EDGES_AT_ONCE = 64


@dataclass(frozen=True)
class PoseDamping:
    share: float
    floor: float

    def of(self, diagonal: Floats) -> Floats:
        return self.floor + self.share * np.abs(diagonal)


LOCAL, GLOBAL = PoseDamping(1e-4, 0.1), PoseDamping(1e-5, 0.01)


@dataclass(frozen=True, eq=False)
class Problem:
    sources: Ints  # Each edge's frames. Sources ascend.
    targets: Ints
    goals_px: Tensor  # Edges x 2 x pixels.
    weights: Tensor
    depth_damping: Tensor  # Frames x pixels.
    is_free: Mask  # For each frame's pose. Every depth is free.
    pose_damping: PoseDamping


@dataclass(frozen=True, eq=False)
class Step:
    poses: Floats  # `camera_from_map`.
    inverse_depths: Tensor
    stiffness: Tensor  # How well each inverse depth is known.
    shift_px: float  # About how far the step moved a match.


def bundle_step(grid: Grid, problem: Problem, poses: Floats, inverse_depths: Tensor) -> Step:
    relative, sources = poses[problem.targets] @ np.linalg.inv(poses)[problem.sources], grid.rows(problem.sources)
    normals, by_pixel = _products(grid, problem, relative, inverse_depths[sources])
    stiffness = (_DAMPING_UNIT * problem.depth_damping + _LEAST_DAMPING).index_add_(0, sources, by_pixel[:, 6])
    give = stiffness.rsqrt()
    depth_pull = torch.zeros_like(give).index_add_(0, sources, by_pixel[:, 7]) * give
    coupling = by_pixel[:, :6] * give[sources, None]
    pulls = _on_host(normals[:, :6, 7] - (coupling @ depth_pull[sources, :, None])[..., 0])

    counts = np.unique(problem.sources, return_counts=True)[1]
    eliminated = [(rows @ rows.T).ravel() for rows in coupling.flatten(0, 1).split((6 * counts).tolist())]
    blocks = np.split(_on_host(torch.cat(eliminated)), np.cumsum((6 * counts) ** 2)[:-1])
    carries = adjoints(relative)
    steps = _solve(problem, _on_host(normals[:, :6, :6]), blocks, pulls, carries)

    relative_steps = steps[problem.targets] - (carries @ steps[problem.sources, :, None])[..., 0]
    explained = (grid.tensor(relative_steps)[:, None] @ coupling)[:, 0]
    depth_steps = depth_pull.index_add(0, sources, explained, alpha=-1) * give
    # A point that overshoots to behind a camera has no weight there, and would never come back.
    depth_steps = depth_steps.nan_to_num(0, 0, 0).minimum(inverse_depths + 1)
    gain = float(np.sum(relative_steps * pulls)) + float(depth_pull.square().sum())
    return Step(
        np.array([_stepped(pose, step) for pose, step in zip(poses, steps, strict=True)]),
        (inverse_depths + depth_steps).clamp(min=_LEAST_INVERSE_DEPTH),
        stiffness,
        _shift_px(gain, problem.weights),
    )


@dataclass(frozen=True, eq=False)
class Sightings:
    """The edges from some keyframes to one frame."""

    map_from_sources: Floats
    inverse_depths: Tensor
    stiffness: Tensor
    goals_px: Tensor
    weights: Tensor


def motion_step(grid: Grid, seen: Sightings, pose: Floats) -> tuple[Floats, float]:
    """A better pose for the frame, and about how many pixels that moves a match. The keyframes stay as they are."""
    terms, yielded = _with_doubtful_depths(grid, seen, pose)
    normal = _on_host((terms.flatten(2) @ terms.flatten(2).mT - yielded @ yielded.mT).sum(0))
    step = np.linalg.solve(normal[:6, :6] + np.diag(LOCAL.of(normal.diagonal()[:6])), normal[:6, 7])
    if not np.isfinite(step).all():
        return pose, 0.0
    return _stepped(pose, step), _shift_px(float(step @ normal[:6, 7]), seen.weights)


def agreeing_weight(grid: Grid, seen: Sightings, pose: Floats, within_px: float) -> float:
    """The mean weight, counting only the matches that the pose explains."""
    terms, yielded = _with_doubtful_depths(grid, seen, pose)
    weights, costs = seen.weights.mean(1), terms[:, 7].square().sum(1) - yielded[:, 7].square()
    is_in_front = terms[:, 4, 0] > 0
    return float((weights * (is_in_front & (costs < _WEIGHT_UNIT * within_px**2 * weights))).mean())


def _with_doubtful_depths(grid: Grid, seen: Sightings, pose: Floats) -> tuple[Tensor, Tensor]:
    """The terms, and how much of each a depth takes up. What a keyframe was the first to see has only a guessed one."""
    terms = grid.linearised(
        pose @ seen.map_from_sources, seen.inverse_depths, seen.goals_px, _WEIGHT_UNIT * seen.weights
    )
    by_pixel = _times_depth_term(terms)
    return terms, by_pixel * (seen.stiffness + by_pixel[:, 6]).rsqrt()[:, None]


def _times_depth_term(terms: Tensor) -> Tensor:
    return (terms[:, :, 0] * terms[:, 6:7, 0]).addcmul_(terms[:, :, 1], terms[:, 6:7, 1])


def adjoints(target_from_source: Floats) -> Floats:
    """A step of the source acts on an edge as minus this times it would at the target."""
    turns, shifts = target_from_source[:, :3, :3], target_from_source[:, :3, 3:]
    carries = np.zeros((len(turns), 6, 6))
    carries[:, :3, :3] = carries[:, 3:, 3:] = turns
    carries[:, :3, 3:] = np.cross(shifts, turns, axis=1)
    return carries


def _products(grid: Grid, problem: Problem, relative: Floats, inverse_depths: Tensor) -> tuple[Tensor, Tensor]:
    """For each edge: its eight terms times each other, and pixel by pixel times the depth's."""
    edges, pixels = inverse_depths.shape
    normals, by_pixel = inverse_depths.new_empty(edges, 8, 8), inverse_depths.new_empty(edges, 8, pixels)
    for first in range(0, edges, _EDGES_AT_ONCE):
        some = slice(first, first + _EDGES_AT_ONCE)
        weights = _WEIGHT_UNIT * problem.weights[some]
        terms = grid.linearised(relative[some], inverse_depths[some], problem.goals_px[some], weights)
        normals[some] = terms.flatten(2) @ terms.flatten(2).mT
        by_pixel[some] = _times_depth_term(terms)
    return normals, by_pixel


def _solve(problem: Problem, normals: Floats, eliminated: list[Floats], pulls: Floats, carries: Floats) -> Floats:
    """Frames x 6. No pose moves if the system has no sound solution."""
    unknowns = np.arange(6 * len(problem.is_free)).reshape(-1, 6)
    pull, entries, first = np.zeros(unknowns.size), [], 0
    for flat in eliminated:
        count = math.isqrt(len(flat)) // 6
        edges, own = slice(first, first + count), np.arange(count)
        block = -flat.reshape(count, 6, count, 6)
        block[own, :, own] += normals[edges]
        edges_from_frames = np.hstack([-carries[edges].reshape(-1, 6), np.eye(6 * count)])
        places = unknowns[[problem.sources[first], *problem.targets[edges]]].ravel()
        values = edges_from_frames.T @ block.reshape(6 * count, -1) @ edges_from_frames
        entries.append((values.ravel(), places.repeat(len(places)), np.tile(places, len(places))))
        np.add.at(pull, places, pulls[edges].ravel() @ edges_from_frames)
        first += count
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    free, steps = unknowns[problem.is_free].ravel(), np.zeros(unknowns.size)
    system = coo_array((values, (rows, columns)), shape=(unknowns.size,) * 2).tocsc()[:, free][free]
    system = (system + diags_array(problem.pose_damping.of(system.diagonal()))).tocsc()
    try:
        steps[free] = splu(system, "MMD_AT_PLUS_A", diag_pivot_thresh=0).solve(pull[free])
    except RuntimeError:  # It is singular.
        return np.zeros(unknowns.shape)
    return steps.reshape(-1, 6) if 0 < steps @ pull < math.inf else np.zeros(unknowns.shape)


def _stepped(pose: Floats, step: Floats) -> Floats:
    return Pose.from_turn(step[3:], step[:3]).matrix @ pose


def _shift_px(gain: float, weights: Tensor) -> float:
    return math.sqrt(abs(gain) / (_WEIGHT_UNIT * float(weights.sum()) + _LEAST_DAMPING))


def _on_host(tensor: Tensor) -> Floats:
    return tensor.cpu().numpy().astype(float)
