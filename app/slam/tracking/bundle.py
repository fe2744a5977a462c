"""Robust least squares for poses, points and the lens."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import linalg, sparse
from scipy.spatial.transform import Rotation

from app.geometry.arrays import Floats, Ints, Mask
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.slam.tracking.bundle_kernels import linearise, point_systems, pose_system, reduced_system

_ROBUST_PX = 1.0  # Errors beyond this count for less and less.
_LOCATING_PX = (20.0, 4.0, 1.5, 1.0)  # The same, round by round, for a pose that starts far off.
_BARELY_DAMPED, _BARELY_HELD = 1 + 1e-6 * np.eye(6), 1e-9 * np.eye(6)
_SETTLED = 1e-4  # The share by which a round must lower the cost.


@dataclass(frozen=True, eq=False)
class Points:
    """Each point is (a, b, inverse depth) in its own frame: it lies at (a, b, 1) / inverse depth."""

    axes: Floats
    origins: Floats
    coordinates: Floats


@dataclass(frozen=True)
class LensPrior:
    """What is believed of the camera before any picture, as standard deviations round `nominal`."""

    nominal: Camera
    focal_share: float
    centre_share: float  # Of the picture's width.
    distortion: float = 0.2

    def stiffness(self) -> Floats:
        centre_px = self.centre_share * self.nominal.width
        spread = np.array([self.focal_share, centre_px, centre_px, self.distortion, self.distortion, 1.0])
        # Tracks err together, so thousands of them know less than their number says.
        return 25 / spread**2

    def offset(self, camera: Camera) -> Floats:
        nominal = self.nominal
        bend = np.subtract(camera.dist[:2], nominal.dist[:2])
        return np.array([np.log(camera.fx / nominal.fx), camera.cx - nominal.cx, camera.cy - nominal.cy, *bend, 0.0])


@dataclass(frozen=True, eq=False)
class Bundle:
    """Observations are sorted by point, then by pose, and every point has some."""

    camera: Camera
    rotations: Floats
    centres: Floats
    free: Mask
    points: Points
    expected_inverse_depths: Floats  # A weak prior, which holds the points that have no parallax.
    pose_of: Ints
    point_of: Ints
    pixels: Floats
    # Of each observation, if not one pixel. Errors are then counted in this unit.
    noise: Floats | None = field(default=None, kw_only=True)

    def linearise(self) -> tuple[Floats, Floats]:
        seen = self.points, self.pose_of, self.point_of, self.pixels
        return _weighed(*_linearise(self.camera, self.rotations, self.centres, *seen), self.noise)


@dataclass(frozen=True, eq=False)
class Solution:
    bundle: Bundle
    errors_px: Floats
    inverse_depth_sigmas: Floats  # For one pixel of noise, with the poses taken as known.
    cost: float


def adjust(bundle: Bundle, rounds: int, lens: LensPrior | None = None) -> Solution:
    """Levenberg-Marquardt with a Cauchy loss."""
    solver = _Solver(bundle, lens)
    residuals, slopes = bundle.linearise()
    cost, damping = solver.cost(bundle, residuals), 1e-7
    for _ in range(rounds):
        trial = solver.step(bundle, residuals, slopes, damping)
        trial_residuals, trial_slopes = trial.linearise()
        gain = cost - solver.cost(trial, trial_residuals)
        if not gain > 0:
            damping *= 30
            continue
        bundle, residuals, slopes, cost, damping = trial, trial_residuals, trial_slopes, cost - gain, damping / 5
        if gain < _SETTLED * cost:
            break
    covariances, _ = solver.point_terms(bundle, residuals, slopes, 0.0)
    return Solution(bundle, np.linalg.norm(residuals, axis=1), np.sqrt(np.abs(covariances[:, 2, 2])), cost)


def locate(
    camera: Camera,
    guess: Pose,
    points: Points,
    inverse_depth_sigmas: Floats,
    pixels: Floats,
    noise: Floats | None = None,
) -> tuple[Pose, Floats]:
    """The pose that sees `points` at `pixels`, and each one's error.

    A point is free to slide along its line of sight by as much as its depth is in doubt.
    """
    pose, pose_of, point_of = guess, np.zeros(len(pixels), dtype=np.int64), np.arange(len(pixels))
    sigmas, slid = np.ascontiguousarray(inverse_depth_sigmas), np.zeros(len(pixels))
    moved = replace(points, coordinates=points.coordinates.copy())
    for robust_px in _LOCATING_PX:
        moved.coordinates[:, 2] = points.coordinates[:, 2] + slid * sigmas
        residuals, slopes = _linearise(
            camera, pose.rotation[None], pose.translation[None], moved, pose_of, point_of, pixels
        )
        normal, errors_px, follows = pose_system(*_weighed(residuals, slopes, noise), sigmas, slid, robust_px)
        step = -np.linalg.solve(normal[:6, :6] * _BARELY_DAMPED + _BARELY_HELD, normal[:6, 6])
        pose = pose @ Pose.from_turn(step[:3], step[3:])
        slid = (follows[:, :6] @ step + follows[:, 6]).clip(-5, 5)
    return pose, errors_px


def _weighed(residuals: Floats, slopes: Floats, noise: Floats | None) -> tuple[Floats, Floats]:
    if noise is not None:
        residuals /= noise[:, None]
        slopes /= noise[:, None, None]
    return residuals, slopes


def _linearise(
    camera: Camera, rotations: Floats, centres: Floats, points: Points, pose_of: Ints, point_of: Ints, pixels: Floats
) -> tuple[Floats, Floats]:
    lens = np.array([camera.fx, camera.fy, camera.cx, camera.cy, *camera.dist])
    # One layout and one type for each array, or Numba compiles again in mid-flight.
    floats = (rotations, centres, points.axes, points.origins, points.coordinates, pixels)
    rotations, centres, axes, origins, coordinates, pixels = (np.ascontiguousarray(each, float) for each in floats)
    return linearise(rotations, centres, axes, origins, coordinates, lens, pose_of, point_of, pixels)


class _Solver:
    def __init__(self, bundle: Bundle, lens: LensPrior | None) -> None:
        self._lens = lens
        self._depth_stiffness = bundle.expected_inverse_depths**-2.0
        self._starts = np.searchsorted(bundle.point_of, np.arange(len(bundle.expected_inverse_depths) + 1))
        free_count = int(bundle.free.sum())
        self._block_of = np.where(bundle.free, np.cumsum(bundle.free) - 1, -1)[bundle.pose_of]
        self._lens_block = free_count if lens else -1
        size = free_count + bool(lens)
        moving = self._block_of >= 0
        sees = sparse.csr_array(
            (np.ones(moving.sum()), (self._block_of[moving], bundle.point_of[moving])), (size, len(self._starts))
        )
        linked = (sees @ sees.T).astype(bool).toarray() | np.eye(size, dtype=bool)
        linked[:, free_count:] = True
        self._pairs = np.nonzero(np.triu(linked))
        self._pair_slots = np.zeros((size, size), dtype=np.int32)
        self._pair_slots[self._pairs] = np.arange(len(self._pairs[0]))

    def cost(self, bundle: Bundle, residuals: Floats) -> float:
        total = _ROBUST_PX**2 * np.log1p(_squares(residuals)).sum()
        total += self._depth_stiffness @ (bundle.points.coordinates[:, 2] - bundle.expected_inverse_depths) ** 2
        if self._lens:
            total += self._lens.stiffness() @ self._lens.offset(bundle.camera) ** 2
        return float(total)

    def point_terms(self, bundle: Bundle, residuals: Floats, slopes: Floats, damping: float) -> tuple[Floats, Floats]:
        normal, gradient = point_systems(residuals, slopes, _weights(residuals), self._starts)
        normal[:, 2, 2] += self._depth_stiffness
        gradient[:, 2] += self._depth_stiffness * (bundle.points.coordinates[:, 2] - bundle.expected_inverse_depths)
        return _inverted(normal * (1 + damping * np.eye(3)) + np.diag([1e-3, 1e-3, 0.0])), gradient

    def step(self, bundle: Bundle, residuals: Floats, slopes: Floats, damping: float) -> Bundle:
        weights = _weights(residuals)
        covariances, point_gradients = self.point_terms(bundle, residuals, slopes, damping)
        layout = (self._block_of, self._lens_block, self._pair_slots)
        blocks, gradient = reduced_system(
            residuals, slopes, weights, self._starts, covariances, point_gradients, *layout
        )
        if self._lens:
            blocks[-1] += np.diag(self._lens.stiffness())
            gradient[-1] += self._lens.stiffness() * self._lens.offset(bundle.camera)
        steps = self._solve(blocks, -gradient, damping)

        pose_steps = np.zeros((len(bundle.free), 6))
        pose_steps[bundle.free] = steps[: bundle.free.sum()]
        shifts = np.einsum("nak,nk->na", slopes[:, :, :6], pose_steps[bundle.pose_of])
        camera = bundle.camera
        if self._lens:
            shifts += slopes[:, :, 6:12] @ steps[-1]
            camera = _moved_lens(camera, steps[-1])
        point_gradients += point_systems(shifts, slopes, weights, self._starts)[1]
        coordinates = bundle.points.coordinates - np.einsum("nij,nj->ni", covariances, point_gradients)
        return replace(
            bundle,
            camera=camera,
            rotations=bundle.rotations @ Rotation.from_rotvec(pose_steps[:, :3]).as_matrix(),
            centres=bundle.centres + np.einsum("nij,nj->ni", bundle.rotations, pose_steps[:, 3:]),
            points=replace(bundle.points, coordinates=coordinates),
        )

    def _solve(self, blocks: Floats, right: Floats, damping: float) -> Floats:
        rows, columns = self._pairs
        own = rows == columns
        blocks[own] = blocks[own] * (1 + damping * np.eye(6)) + 1e-6 * np.eye(6)
        dense = sparse.bsr_array((blocks, columns, np.searchsorted(rows, np.arange(len(right) + 1)))).toarray()
        try:
            return linalg.cho_solve(_factorised(dense), right.ravel(), check_finite=False).reshape(-1, 6)
        except linalg.LinAlgError:  # Rounding, where nothing holds a pose; more damping cures it.
            return np.zeros_like(right)


def _factorised(upper: Floats) -> tuple[Floats, bool]:
    """Transposed, it is in LAPACK's order and needs no copy."""
    return linalg.cho_factor(upper.T, lower=True, overwrite_a=True, check_finite=False)


def _squares(residuals: Floats) -> Floats:
    return np.einsum("na,na->n", residuals, residuals) / _ROBUST_PX**2


def _weights(residuals: Floats) -> Floats:
    return 1 / (1 + _squares(residuals))


def _inverted(symmetric: Floats) -> Floats:
    """Many 3 x 3 matrices by their cofactors, which is ten times faster than LAPACK one by one."""
    (a, b, c), (_, d, e), (_, _, f) = symmetric.transpose(1, 2, 0)
    first, second, third = d * f - e * e, c * e - b * f, b * e - c * d
    cofactors = [first, second, third, second, a * f - c * c, b * c - a * e, third, b * c - a * e, a * d - b * b]
    return (np.column_stack(cofactors) / (a * first + b * second + c * third)[:, None]).reshape(-1, 3, 3)


def _moved_lens(camera: Camera, step: Floats) -> Camera:
    zoom = float(np.exp(np.clip(step[0], -0.5, 0.5)))
    cx, cy, k1, k2 = (np.array([camera.cx, camera.cy, *camera.dist[:2]]) + step[1:5]).tolist()
    return replace(camera, fx=camera.fx * zoom, fy=camera.fy * zoom, cx=cx, cy=cy, dist=(k1, k2, *camera.dist[2:]))
