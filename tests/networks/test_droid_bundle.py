from dataclasses import replace

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.networks.droid.bundle import GLOBAL, Problem, Sightings, adjoints, agreeing_weight, bundle_step, motion_step
from app.networks.droid.projection import Grid, grid_pixels

CAMERA = Camera(8, 6, 9.0, 8.0, 3.4, 2.6)
GRID, PIXELS = Grid(CAMERA, "cpu"), 48


def moved(step):
    return Pose.from_turn(step[3:], step[:3]).matrix


def matches(source, target, inverse_depths):
    """2 x pixels, in double precision and by other code than the adjustment's."""
    points = CAMERA.rays(grid_pixels(CAMERA)) / inverse_depths[:, None]
    return CAMERA.project(Pose.from_matrix(target @ np.linalg.inv(source)).apply(points)).T


def scene(frames, seed=0):
    """Exact goals between each frame and those within two of it. The first two poses are held."""
    rng = np.random.default_rng(seed)
    poses = np.array([moved(rng.uniform(-1, 1, 6) * np.repeat((0.25, 0.1), 3)) for _ in range(frames)])
    inverse_depths = rng.uniform(0.4, 1.0, (frames, PIXELS))
    ends = np.array([(i, j) for i in range(frames) for j in range(max(i - 2, 0), min(i + 3, frames)) if i != j])
    goals = GRID.tensor([matches(poses[i], poses[j], inverse_depths[i]) for i, j in ends])
    weights, damping = GRID.tensor(rng.uniform(0.3, 1, goals.shape)), torch.full((frames, PIXELS), 1e-4)
    return poses, inverse_depths, Problem(*ends.T, goals, weights, damping, np.arange(frames) >= 2, GLOBAL)


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_the_jacobians_agree_with_finite_differences(seed):
    (source, target), (depths, _), _ = scene(2, seed)
    relative, goals = (target @ np.linalg.inv(source))[None], torch.zeros(1, 2, PIXELS)
    terms = GRID.linearised(relative, GRID.tensor([depths]), goals, torch.ones_like(goals))[0].numpy()
    by_source = -np.einsum("kap,kl->lap", terms[:6], adjoints(relative)[0])
    here, tiny = matches(source, target, depths), 1e-7
    for axis, step in enumerate(tiny * np.eye(6)):
        assert np.allclose((matches(source, moved(step) @ target, depths) - here) / tiny, terms[axis], atol=1e-3)
        assert np.allclose((matches(moved(step) @ source, target, depths) - here) / tiny, by_source[axis], atol=1e-3)
    assert np.allclose((matches(source, target, depths + tiny) - here) / tiny, terms[6], atol=1e-3)
    assert np.allclose(-here, terms[7], atol=1e-4)


def test_exact_goals_give_the_known_poses_and_depths():
    true_poses, true_depths, problem = scene(5)
    poses, depths = np.array([*true_poses[:2], *[true_poses[1]] * 3]), torch.ones(5, PIXELS)
    for _ in range(40):
        step = bundle_step(GRID, problem, poses, depths)
        poses, depths = step.poses, step.inverse_depths
    assert np.abs(poses - true_poses).max() < 1e-3
    assert np.abs(depths.numpy() - true_depths).max() < 1e-2
    assert step.shift_px < 1e-3


def test_a_step_is_that_of_the_whole_system_with_nothing_eliminated():
    poses, depths, problem = scene(4)
    depths, rows, lefts = 1.1 * depths, [], []
    for i, j, goals, weights in zip(problem.sources, problem.targets, problem.goals_px, problem.weights, strict=True):
        relative = (poses[j] @ np.linalg.inv(poses[i]))[None]
        terms = GRID.linearised(relative, GRID.tensor([depths[i]]), goals[None], 1e-3 * weights[None])[0].flatten(1)
        by_pose, by_depth = np.zeros((2 * PIXELS, 4, 6)), np.zeros((2 * PIXELS, 4, PIXELS))
        by_pose[:, j], by_pose[:, i] = terms[:6].numpy().T, -terms[:6].numpy().T @ adjoints(relative)[0]
        by_depth[:, i] = np.tile(np.eye(PIXELS), (2, 1)) * terms[6, :, None].numpy()
        rows.append(np.hstack([by_pose[:, 2:].reshape(-1, 12), by_depth.reshape(2 * PIXELS, -1)]))
        lefts.append(terms[7].numpy())
    jacobian, damping = np.vstack(rows), np.repeat([GLOBAL.floor, 0.2 * 1e-4 + 1e-7], [12, 4 * PIXELS])
    whole = np.linalg.solve(jacobian.T @ jacobian + np.diag(damping), jacobian.T @ np.concatenate(lefts))
    step = bundle_step(GRID, problem, poses, GRID.tensor(depths))
    assert np.allclose(step.poses[2:], [moved(whole[:6]) @ poses[2], moved(whole[6:12]) @ poses[3]], atol=1e-4)
    assert np.allclose(step.inverse_depths.numpy() - depths, whole[12:].reshape(4, -1), atol=1e-4)


def test_with_no_weight_nothing_moves():
    poses, depths, problem = scene(3)
    step = bundle_step(GRID, replace(problem, weights=0 * problem.weights), poses, GRID.tensor(depths))
    assert np.array_equal(step.poses, poses)
    assert torch.equal(step.inverse_depths, GRID.tensor(depths))


def test_a_frame_is_placed_though_half_the_depths_are_guesses_and_wild_goals_do_not_agree():
    (source, target), (depths, _), problem = scene(2)
    is_guess = np.arange(PIXELS) % 2 == 0
    guessed, stiffness = GRID.tensor([np.where(is_guess, 1.5, depths)]), GRID.tensor([np.where(is_guess, 1e-7, 1.0)])
    seen = Sightings(np.linalg.inv(source)[None], guessed, stiffness, problem.goals_px[:1], torch.ones(1, 2, PIXELS))
    pose = source
    for _ in range(60):
        pose, _ = motion_step(GRID, seen, pose)
    assert np.abs(pose - target).max() < 5e-3
    assert agreeing_weight(GRID, seen, pose, 0.1) == 1
    assert agreeing_weight(GRID, replace(seen, goals_px=seen.goals_px.flip(2)), pose, 0.1) < 0.2
