"""Dense depth from one picture. With the tracker's points it is in their metres, also where stereo has none."""

from pathlib import Path

from app.geometry.arrays import Floats, Image


class SingleImageDepth:
    def __init__(self, weights: Path | None = None) -> None:
        """`weights` is a model or an ensemble from `meshpilot train`. None is the shipped sparse-to-dense model."""
        from app.networks.mono.files import load_ensemble  # Brings torch.

        self._ensemble = load_ensemble(weights)

    def dense(self, image: Image, pixels: Floats, depths_m: Floats) -> Floats | None:
        """Metres along the axis, at the network's own small size. None if there are too few points.

        `pixels` (N x 2; x, y) are where in `image` the depths were measured. Those outside it, and depths that are not
        positive and finite, are left out.
        """
        return self._ensemble.estimate(image, (pixels, depths_m))
