"""What can be followed in a plain picture, and how it moves into the next."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from app.geometry.arrays import Floats, Image, Mask
from app.slam.plain.segments import detect_segments

_BLACK_LEVEL = 15  # Added before the logarithm, or the noise of shadows would pass for edges.
_TONES = np.rint(255 * np.log1p(np.arange(256) / _BLACK_LEVEL) / np.log1p(255 / _BLACK_LEVEL)).astype(np.uint8)
_CORNERS, _CORNER_SPACING_PX = 150, 12
_FAINTEST_CORNER = 4e-4
_ROUND_TRIP_PX = 0.7


@dataclass(frozen=True, eq=False)
class Sketch:
    tones: Image  # Logarithmic, so that an edge is as strong in shade as in light.
    segments: Floats

    @classmethod
    def of(cls, grey: Image) -> "Sketch":
        tones = _TONES[grey]
        return cls(tones, detect_segments(tones))

    def new_corners(self, taken: Floats) -> Floats:
        room = (cv2.cornerMinEigenVal(self.tones, 7) > _FAINTEST_CORNER).astype(np.uint8)
        for centre in np.rint(taken).astype(int).tolist():
            cv2.circle(room, centre, _CORNER_SPACING_PX, 0, cv2.FILLED)
        wanted = max(1, _CORNERS - len(taken))
        found = cv2.goodFeaturesToTrack(self.tones, wanted, 0.01, _CORNER_SPACING_PX, mask=room, blockSize=7)
        return np.zeros((0, 2)) if found is None else found.reshape(-1, 2).astype(float)


class Flow:
    """Dense optical flow. It is rough, but it carries an outline a long way where no corner would be found again."""

    def __init__(self, before: Sketch, after: Sketch) -> None:
        self._before, self._after = before.tones, after.tones
        search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        search.setFinestScale(2)
        self._flow = search.calc(self._before, self._after, None)  # type: ignore[call-overload]

    def carry(self, pixels: Floats) -> Floats:
        where = [pixels[..., 1], pixels[..., 0]]
        shifts = [map_coordinates(self._flow[..., axis], where, order=1, mode="nearest") for axis in (0, 1)]
        return pixels + np.stack(shifts, axis=-1)

    def follow_corners(self, pixels: Floats) -> tuple[Floats, Mask]:
        """Where each corner went, to a fraction of a pixel, and whether it was found."""
        if not len(pixels):
            return pixels, np.zeros(0, dtype=bool)
        moved, found = _settled(self._before, self._after, pixels, self.carry(pixels))
        back, returned = _settled(self._after, self._before, moved, pixels)
        return moved, found & returned & (np.linalg.norm(back - pixels, axis=1) < _ROUND_TRIP_PX)


def _settled(source: Image, target: Image, pixels: Floats, guesses: Floats) -> tuple[Floats, Mask]:
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        source,
        target,
        pixels.astype(np.float32),
        guesses.astype(np.float32),
        winSize=(13, 13),
        maxLevel=1,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return moved.astype(float), found.ravel() > 0
