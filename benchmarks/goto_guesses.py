"""How often the depth network frees space that is really occupied, over the keyframes of a flown Go to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import open3d as o3d

from app.depth.live.guesses import GuessedDepths
from app.depth.single import SingleImageDepth
from app.depth.stereo.sweep import SweepStereo
from app.geometry.goto_plan import GotoPlan
from app.mapping.rays import rays
from app.mapping.sight import Sight
from app.mapping.space.columns import OBSTACLE_M
from app.mapping.space.voxels import Space, State
from app.messages import Keyframe
from app.sim.truth import Truth
from benchmarks.measures import ray_caster


@dataclass(frozen=True)
class GuessScore:
    rays: int  # That the network made longer than stereo had.
    rays_too_long: int
    voxels: int  # Free only by the network's word, and clear of the ground.
    voxels_occupied: int  # A real surface passes within half a voxel of their centres.


def score_guesses(keyframes: Sequence[Keyframe], truth: Truth, plan: GotoPlan) -> GuessScore:
    """Depth is found with the tracker's poses, and then put at the true ones, so that drift is not counted."""
    depths, true_poses = GuessedDepths(SweepStereo(brackets=True), SingleImageDepth()), truth.poses()
    caster = ray_caster(np.concatenate([truth.scene.triangles_m, truth.scene.ground_triangles_m]))
    measured, guessed, longer, too_long = Space(plan), Space(plan), 0, 0
    for row, keyframe in enumerate(keyframes):
        depths.update(keyframes[row : row + 2])
        for number in depths.measure(keyframe.id):
            if (sight := depths.sight(number)) and sight.guess:
                placed = replace(sight, mission_from_camera=true_poses[depths.keyframe(number).name])
                guessed.add(placed)
                measured.add(replace(placed, guess=None))
                adds = sight.guess.clear_m > sight.clear_m
                longer += int(adds.sum())
                too_long += int((adds & (sight.guess.clear_m > _true_depth_m(caster, placed))).sum())
    cells = np.argwhere((guessed.states() == State.FREE) & (measured.states() != State.FREE))
    centres_m = (guessed.origin_m + guessed.cell_m * (cells + 0.5)).astype(np.float32)
    centres_m = centres_m[centres_m[:, 2] > truth.scene.ground_m(centres_m) + OBSTACLE_M]
    gaps_m = caster.compute_distance(o3d.core.Tensor(centres_m)).numpy()
    return GuessScore(longer, too_long, len(gaps_m), int((gaps_m < guessed.cell_m / 2).sum()))


def _true_depth_m(caster: o3d.t.geometry.RaycastingScene, sight: Sight) -> np.ndarray:
    camera, pose = sight.camera, sight.mission_from_camera
    directions = camera.rays(np.stack(np.meshgrid(range(camera.width), range(camera.height)), axis=-1))
    return caster.cast_rays(rays(pose.translation, directions @ pose.rotation.T), nthreads=1)["t_hit"].numpy()
