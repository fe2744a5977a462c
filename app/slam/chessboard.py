"""Finds a chessboard's inner corners, and its size."""

from collections import Counter
from collections.abc import Iterable

import cv2
import numpy as np

from app.geometry.arrays import Floats, Image

Board = tuple[int, int]  # Inner corners along the longer side, and along the shorter.

FEWEST_CORNERS = 3
_SEARCH_SIDE_PX = 1000
_VOTES_TO_WIN = 3


def guess_board(greys: Iterable[Image]) -> Board | None:
    """The size that most pictures show. Any one of them may hide a row, or find one in the floor."""
    votes: Counter[Board] = Counter()
    for grey in greys:
        flags = cv2.CALIB_CB_LARGER | cv2.CALIB_CB_NORMALIZE_IMAGE
        found, _, layout = cv2.findChessboardCornersSBWithMeta(_small(grey), (FEWEST_CORNERS,) * 2, flags)
        if found and layout.size > FEWEST_CORNERS**2:
            votes[max(layout.shape), min(layout.shape)] += 1
        if votes and max(votes.values()) >= _VOTES_TO_WIN:
            break
    return max(votes, key=lambda board: (votes[board], board), default=None)


def find_corners(grey: Image, board: Board) -> Floats | None:
    """Pixels, row by row along the longer side."""
    small = _small(grey)
    found, corners = cv2.findChessboardCornersSB(small, board, flags=cv2.CALIB_CB_NORMALIZE_IMAGE)
    if not found:
        found, corners = cv2.findChessboardCorners(
            small, board, None, cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_FAST_CHECK
        )
    if not found:
        return None
    grid = (corners.reshape(board[1], board[0], 2) + 0.5) * np.divide(grey.shape, small.shape)[::-1] - 0.5
    square_px = min(np.linalg.norm(np.diff(grid, axis=axis), axis=2).min() for axis in (0, 1))
    reach_px = int(np.clip(0.35 * square_px, 2, max(grey.shape) / 80))
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.001)
    refined = cv2.cornerSubPix(grey, grid.reshape(-1, 1, 2).astype(np.float32), (reach_px, reach_px), (-1, -1), until)
    return np.asarray(refined, dtype=np.float32).reshape(-1, 2)


def _small(grey: Image) -> Image:
    shrink = min(1.0, _SEARCH_SIDE_PX / max(grey.shape))
    return np.asarray(cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA))
