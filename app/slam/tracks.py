"""Corners, followed from one picture to the next."""

from __future__ import annotations

from dataclasses import dataclass, field

import cv2
import numpy as np

from app.geometry.arrays import Floats, Image, Ints, Mask
from app.slam.patches import MARGIN_PX, find_patches

_CELLS = 650  # At most one track starts in each cell of a grid, so that they spread over the picture.
_FAINTEST_CORNER = 6e-5  # Below this, a corner is sensor noise.
_ROUND_TRIP_PX = 1.0
_SURE_MATCH, _POOR_MATCH = 0.8, 0.55
_CREEP_PX = 3.0
_MOST_STRETCH = 1.9


@dataclass(frozen=True, eq=False)
class Tracks:
    ids: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    pixels: Floats = field(default_factory=lambda: np.empty((0, 2)))
    warps: Floats = field(default_factory=lambda: np.empty((0, 2, 2)))  # From the landmark's patch to the picture.

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, chosen: Mask | Ints) -> Tracks:
        return Tracks(self.ids[chosen], self.pixels[chosen], self.warps[chosen])

    def __add__(self, other: Tracks) -> Tracks:
        pairs = ((self.ids, other.ids), (self.pixels, other.pixels), (self.warps, other.warps))
        return Tracks(*(np.concatenate(pair) for pair in pairs))

    def followed(self, before: Image, after: Image, guesses: Floats) -> Tracks:
        """Those that optical flow carries into `after` and back to where they were."""
        ahead, found = _flow(before, after, self.pixels, guesses, levels=4)
        back, returned = _flow(after, before, ahead, self.pixels, levels=0)
        closed = np.linalg.norm(back - self.pixels, axis=1) < _ROUND_TRIP_PX
        inside = np.all((ahead > 2) & (ahead < np.array(after.shape[::-1]) - 3), axis=1)
        return Tracks(self.ids, ahead, self.warps)[found & returned & closed & inside]

    def anchored(self, grey: Image, patches: Image) -> Tracks:
        """Moves each track back onto its first patch, and drops those that no longer look like it."""
        pixels, warps, scores = find_patches(grey, patches, self.pixels, self.warps)
        sure = (scores > _SURE_MATCH) & (np.linalg.norm(pixels - self.pixels, axis=1) < _CREEP_PX)
        # When the whole picture is blurred few match well, and the flow is the better guide.
        usable = sure | ((scores > _POOR_MATCH) & (sure.mean() < 0.6))
        settled = Tracks(
            self.ids, np.where(sure[:, None], pixels, self.pixels), np.where(sure[:, None, None], warps, self.warps)
        )
        return settled[usable & is_mild(settled.warps)]


def is_mild(warps: Floats) -> Mask:
    stretches = np.linalg.svd(warps, compute_uv=False)
    return (stretches[:, 0] < _MOST_STRETCH) & (stretches[:, 1] > 1 / _MOST_STRETCH)


def cells_of(pixels: Floats, shape: tuple[int, ...]) -> Ints:
    side = _cell_side_px(shape)
    columns, rows = (pixels // side).astype(np.int64).T
    return rows * -(-shape[1] // side) + columns


def new_corners(grey: Image, taken: Floats) -> Ints:
    """The best corner of each grid cell that holds none of the `taken` pixels."""
    strength = cv2.cornerMinEigenVal(cv2.pyrDown(grey), 5)
    rim = MARGIN_PX // 2 + 2
    strength[:rim] = strength[-rim:] = strength[:, :rim] = strength[:, -rim:] = 0
    peaks = (strength > _FAINTEST_CORNER) & (strength == cv2.dilate(strength, np.ones((5, 5), np.uint8)))
    crowded = np.zeros(strength.shape, np.uint8)
    crowded[tuple((taken[:, ::-1] // 2).astype(int).T)] = 1
    rows, columns = np.nonzero(peaks & (cv2.dilate(crowded, np.ones((9, 9), np.uint8)) == 0))
    corners = 2 * np.column_stack([columns, rows])[np.argsort(-strength[rows, columns], kind="stable")]
    cells, best = np.unique(cells_of(corners, grey.shape), return_index=True)
    return corners[best[~np.isin(cells, cells_of(taken, grey.shape))]]


def _cell_side_px(shape: tuple[int, ...]) -> int:
    return max(12, round((shape[0] * shape[1] / _CELLS) ** 0.5))


def _flow(source: Image, target: Image, pixels: Floats, guesses: Floats, levels: int) -> tuple[Floats, Mask]:
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        source,
        target,
        pixels.astype(np.float32),
        guesses.astype(np.float32),
        winSize=(16, 16),
        maxLevel=levels,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=1e-5,
    )
    return moved.reshape(-1, 2).astype(float), found.ravel().astype(bool)
