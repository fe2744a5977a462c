"""Runs the network on NumPy arrays, over a range of inverse depths."""

import threading

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray

from app.networks.cds.network import HYPOTHESIS_COUNTS, SIDE_MULTIPLE, CdsMvsNet
from app.networks.cds.tuned import tuned

PICTURE_MULTIPLE = 2 * SIDE_MULTIPLE  # Half mode, as both sets of weights were trained.
_INTERVALS_A_HYPOTHESIS = 4  # In the first stage.

_one_at_a_time = threading.Lock()  # Torch uses every core itself, and each run holds several volumes.


class Estimator:
    def __init__(self, network: CdsMvsNet, device: str) -> None:
        self._network, self._device = tuned(network, device), device

    def __call__(
        self,
        pictures: NDArray[np.uint8],
        intrinsics: NDArray[np.floating],
        camera_from_world: NDArray[np.floating],
        inverse_depths: NDArray[np.floating],
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The first view's inverse depth [height, width], and each stage's confidence [stage, height, width].

        `pictures` is [view, height, width, RGB]. `inverse_depths` fall evenly, and their step is the depth interval.
        """
        count = len(inverse_depths)
        first_count = max(8 * round(count / _INTERVALS_A_HYPOTHESIS / 8), HYPOTHESIS_COUNTS[0])
        geometry = (intrinsics, camera_from_world, -inverse_depths[0], inverse_depths[0] - inverse_depths[1])
        # By default a GPU rounds a convolution's inputs to 10 bits, and the choice of patch sizes magnifies that.
        without_tf32 = torch.backends.cudnn.flags(enabled=torch.backends.cudnn.enabled, allow_tf32=False)
        with _one_at_a_time, without_tf32, torch.inference_mode():
            lenses, poses, nearest, interval = (
                torch.tensor(values, dtype=torch.float32, device=self._device)[None] for values in geometry
            )
            colours = torch.from_numpy(pictures).to(self._device).permute(0, 3, 1, 2).contiguous()[None] / 255
            counts = (first_count, *HYPOTHESIS_COUNTS[1:])
            found = self._network(
                colours, lenses, poses, nearest, interval, count, inverse=True, hypothesis_counts=counts
            )
            confidences = [F.interpolate(stage.confidence[None], pictures.shape[1:3])[0] for stage in found.stages]
            results = torch.cat([-found.depth, *confidences]).cpu().numpy()
        return results[0], results[1:]
