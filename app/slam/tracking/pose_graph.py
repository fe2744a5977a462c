"""Spreads the drift that a loop reveals (turn, shift and scale) over the views along the loop."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial.transform import Rotation

from app.geometry.pose import Pose, Similarity
from app.slam.tracking.landmark_map import LandmarkMap, View


def spread_correction(world: LandmarkMap, views: Sequence[View], held: View, moved: View, change: Similarity) -> None:
    """A Sim(3) pose graph in which `moved` takes all of `change` and `held` none of it.

    Views are tied as strongly as they share landmarks. With one new constraint, each view's share of
    the turn and of the scale is its potential in that graph, and positions follow by least squares.
    """
    ids = np.concatenate([view.ids for view in views])
    rows = np.repeat(np.arange(len(views)), [len(view.ids) for view in views])
    sees = sparse.csr_array((np.ones(len(ids)), (rows, ids)))
    ties = sparse.triu(sees @ sees.T + sparse.eye_array(len(views), k=1), k=1).tocoo()
    steps = sparse.eye_array(len(views)).tocsr()
    steps = steps[ties.col] - steps[ties.row]
    pins = np.zeros(len(views))
    pins[[views.index(held), views.index(moved)]] = 1e6 * ties.data.max()
    pulls = steps.T @ sparse.diags_array(ties.data)
    solve = splu((pulls @ steps + sparse.diags_array(pins)).tocsc()).solve

    is_moved = np.array([view is moved for view in views])
    shares = solve(pins * is_moved)
    scales = change.scale**shares
    turns = Rotation.from_rotvec(np.outer(shares, Rotation.from_matrix(change.rotation).as_rotvec())).as_matrix()
    centres = np.array([view.pose.translation for view in views])
    warps = scales[:, None, None] * turns
    wanted_steps = np.einsum("nij,nj->ni", (warps[ties.row] + warps[ties.col]) / 2, steps @ centres)
    pinned = np.where(is_moved[:, None], change.apply(centres), centres)
    centres = solve(pulls @ wanted_steps + pins[:, None] * pinned)
    poses = [Pose(turn @ view.pose.rotation, centre) for view, turn, centre in zip(views, turns, centres, strict=True)]
    world.move(views, poses, scales)
