"""Scale from one length that the user knows."""

import math

import numpy as np

from app.errors import BadInput
from app.geometry.arrays import Floats
from app.mapping.sparse_map import SparseMap
from app.slam.placing.clues import CameraDistance, ModelDistance
from app.slam.placing.scale import NoScale, Scale
from app.slam.upright import usual_depth

_PICKING_ERROR_PX = 3.0  # At each end, for the mesh's error and the hand's.
_CAMERA_ERROR_M = 0.02  # Where the lens was, at each end.
_TAPE_DOUBT = 0.003
_MAX_DOUBT = 0.2


def fit_distance(sparse: SparseMap, distance: ModelDistance | CameraDistance, model_per_unit: float) -> Scale:
    """`model_per_unit` is the scale that the mesh had when it was measured."""
    pixel = usual_depth(sparse) / sparse.keyframes[0].camera.fx
    if isinstance(distance, ModelDistance):
        length, end_error = distance.on_model / model_per_unit, _PICKING_ERROR_PX * pixel
    else:
        first, second = (_centre(sparse, name) for name in (distance.first, distance.second))
        length = float(np.linalg.norm(first - second))
        end_error = math.hypot(pixel, _CAMERA_ERROR_M * length / distance.true_m)
    if math.sqrt(2) * end_error >= _MAX_DOUBT * length:
        raise NoScale("The known distance is too short to scale the model by. Measure across most of the scene.")
    return Scale("distance", distance.true_m / length, math.hypot(math.sqrt(2) * end_error / length, _TAPE_DOUBT))


def _centre(sparse: SparseMap, name: str) -> Floats:
    if name not in sparse.frame_poses:
        raise BadInput(f"The picture {name} was not placed, so no distance can start there. Choose another.")
    return sparse.frame_poses[name].translation
