"""Corners, followed from one picture to the next."""

from __future__ import annotations

from dataclasses import dataclass, field

import cv2
import numpy as np

from app.geometry.arrays import Floats, Image, Ints, Mask
from app.slam.pictures import Picture
from app.slam.tracking.patches import MARGIN_PX, cut_patches, find_patches

_CELLS = 520  # At most one track starts in each cell of a grid, so that they spread over the picture.
_FAINTEST_CORNER = 6e-5  # Below this, a corner is sensor noise.
_ROUND_TRIP_PX = 1.0
_SPOT_CHECKS = 12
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
        ids, pixels = np.concatenate([self.ids, other.ids]), np.concatenate([self.pixels, other.pixels])
        return Tracks(ids, pixels, np.concatenate([self.warps, other.warps]))

    def followed(self, before: Picture, after: Picture, guesses: Floats) -> Tracks:
        """By quick optical flow on the halved pictures. The pose and the patches catch its mistakes."""
        pixels, found = _flow(before.half, after.half, self.pixels / 2, guesses / 2, window_px=8, levels=2)
        return self[found]._moved_to(2 * pixels[found], before, after)

    def followed_with_care(self, before: Picture, after: Picture, guesses: Floats) -> Tracks:
        """Those that a wider search carries into `after`, and back to where they were."""
        pixels, found = _flow(before.grey, after.grey, self.pixels, guesses, window_px=16, levels=4)
        back, returned = _flow(after.grey, before.grey, pixels, self.pixels, window_px=16, levels=0)
        kept = found & returned & (np.linalg.norm(back - self.pixels, axis=1) < _ROUND_TRIP_PX)
        return self[kept]._moved_to(pixels[kept], before, after)

    def _moved_to(self, pixels: Floats, before: Picture, after: Picture) -> Tracks:
        """None at all if a spot check fails: flow into an unrelated picture stays near its guess, and fits a pose."""
        starts, last = self.pixels / 2, np.array(before.half.shape[::-1]) - MARGIN_PX - 1
        rows = np.flatnonzero(np.all((starts > MARGIN_PX) & (starts < last), axis=1))
        rows = rows[:: len(rows) // _SPOT_CHECKS + 1]
        if not len(rows):
            return Tracks()
        corners = starts[rows].round().astype(np.int64)
        guesses, upright = pixels[rows] / 2 + corners - starts[rows], np.tile(np.eye(2), (len(rows), 1, 1))
        scores = find_patches(after.half, cut_patches(before.half, corners), guesses, upright)[2]
        return Tracks(self.ids, pixels, self.warps) if np.median(scores) > _POOR_MATCH else Tracks()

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
    (a, b), (c, d) = warps.transpose(1, 2, 0)
    mean, spread = np.hypot(a + d, c - b) / 2, np.hypot(a - d, c + b) / 2  # Of the two singular values.
    return (mean + spread < _MOST_STRETCH) & (mean - spread > 1 / _MOST_STRETCH)


def cells_of(pixels: Floats | Ints, shape: tuple[int, ...]) -> Ints:
    side = _cell_side_px(shape)
    columns, rows = (pixels // side).astype(np.int64).T
    return rows * -(-shape[1] // side) + columns


def new_corners(picture: Picture, taken: Floats) -> Ints:
    """The best corner of each grid cell that holds none of the `taken` pixels."""
    strength = cv2.cornerMinEigenVal(picture.half, 5)
    rim = MARGIN_PX // 2 + 2
    strength[:rim] = strength[-rim:] = strength[:, :rim] = strength[:, -rim:] = 0
    peaks = (strength > _FAINTEST_CORNER) & (strength == cv2.dilate(strength, np.ones((5, 5), np.uint8)))
    crowded = np.zeros(strength.shape, np.uint8)
    crowded[tuple((taken[:, ::-1] // 2).astype(int).T)] = 1
    rows, columns = np.nonzero(peaks & (cv2.dilate(crowded, np.ones((9, 9), np.uint8)) == 0))
    corners = 2 * np.column_stack([columns, rows])[np.argsort(-strength[rows, columns], kind="stable")]
    cells, best = np.unique(cells_of(corners, picture.grey.shape), return_index=True)
    return corners[best[~np.isin(cells, cells_of(taken, picture.grey.shape))]]


def _cell_side_px(shape: tuple[int, ...]) -> int:
    return max(12, round((shape[0] * shape[1] / _CELLS) ** 0.5))


def _flow(
    source: Image, target: Image, pixels: Floats, guesses: Floats, window_px: int, levels: int
) -> tuple[Floats, Mask]:
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        source,
        target,
        pixels.astype(np.float32),
        guesses.astype(np.float32),
        winSize=(window_px, window_px),
        maxLevel=levels,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=1e-5,
    )
    inside = np.all((moved > 1) & (moved < np.array(target.shape[::-1]) - 2), axis=1)
    return moved.astype(float), inside & (found.ravel() > 0)
