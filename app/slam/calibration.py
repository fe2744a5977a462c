"""Fits a camera to views of a chessboard, and judges whether they were good enough."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from app.errors import MeshpilotError
from app.geometry.arrays import Floats
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.slam.chessboard import Board

FEWEST_VIEWS = 5
_MOST_VIEWS = 30
_FEWEST_VIEWS_OF_A_BENT_BOARD = 8
_MOST_VIEWS_OF_A_BENT_BOARD = 12
_MOST_CORNERS_OF_A_BENT_BOARD = 120  # Each adds three unknowns. Boards with more are seldom home-made.
_WORTH_MORE_UNKNOWNS = 0.7  # Of the error. Those that explain less only fit noise.
_SAME_VIEW_IN_SIDES = 0.02
_OUTLIER_IN_MEDIANS = 3.0
_NEVER_AN_OUTLIER_PX = 0.5
_LEAST_TILT_RAD = math.radians(12)
_MAX_ERROR_IN_SIDES = 0.0015
_MAX_FOCAL_DOUBT = 0.06
_ROUGH_FOCAL_DOUBT = 0.02
_LEAST_COVERED = 0.5
_JACKKNIFE_GROUPS = 10
_TILT = "Tilt the board by 30 to 45 degrees, another way in each picture, and let it fill half of the picture."


@dataclass(frozen=True)
class Calibration:
    camera: Camera
    board: Board
    views: int
    focal_doubt_px: float  # One standard deviation.
    error_px: float  # RMS.
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class _Model:
    board: Board
    size: tuple[int, int]
    bent_board: bool = False  # Its corners are found too, as paper needs.
    all_lens_terms: bool = False  # Otherwise only k1 and k2.


@dataclass(frozen=True, eq=False)
class _Fit:
    camera: Camera
    model: _Model
    error_px: float
    view_errors_px: Floats
    focal_doubt_px: float
    normals: Floats  # Of the board in each view.


def calibrate_camera(corners_by_name: Mapping[str, Floats], board: Board, size: tuple[int, int]) -> Calibration:
    """Raises MeshpilotError, with advice, for views that cannot pin the camera down."""
    views = _distinct(corners_by_name, size)
    _check_count(len(views), "the board is in another place or tilt in only")
    fit = _best_fit(list(views.values()), board, size)
    limit_px = max(_NEVER_AN_OUTLIER_PX, _OUTLIER_IN_MEDIANS * float(np.median(fit.view_errors_px)))
    poor = [name for name, error_px in zip(views, fit.view_errors_px, strict=True) if error_px > limit_px]
    kept = [corners for name, corners in views.items() if name not in poor]
    if poor:
        _check_count(len(kept), "the board is sharp and flat in only")
        fit = _best_fit(kept, board, size)
    fit = replace(fit, focal_doubt_px=max(fit.focal_doubt_px, _jackknife_px(kept, fit.model)))
    _check_fit(fit)
    warnings = [f"Left out as blurred or bent: {', '.join(poor)}."] if poor else []
    if fit.focal_doubt_px > _ROUGH_FOCAL_DOUBT * fit.camera.fx:
        warnings.append(f"The focal length is rough. {_TILT}")
    if (covered := cv2.contourArea(cv2.convexHull(np.vstack(kept))) / math.prod(size)) < _LEAST_COVERED:
        warnings.append(f"The board covered only {covered:.0%} of the picture. Add views with it in the corners.")
    return Calibration(fit.camera, board, len(kept), fit.focal_doubt_px, fit.error_px, tuple(warnings))


def _distinct(corners_by_name: Mapping[str, Floats], size: tuple[int, int]) -> dict[str, Floats]:
    """A view that is repeated adds nothing, but would shrink the uncertainty."""
    views: dict[str, Floats] = {}
    for name, corners in corners_by_name.items():
        moves_px = (np.linalg.norm(corners[:, None] - other, axis=2).min(axis=1).max() for other in views.values())
        if min(moves_px, default=math.inf) > _SAME_VIEW_IN_SIDES * max(size):
            views[name] = corners
    return dict(list(views.items())[:: -(-len(views) // _MOST_VIEWS)])


def _check_count(views: int, why: str) -> None:
    if views < FEWEST_VIEWS:
        raise MeshpilotError(f"Calibration needs {FEWEST_VIEWS} views, and {why} {views}. Take 15 or more. {_TILT}")


def _check_fit(fit: _Fit) -> None:
    if fit.error_px > _MAX_ERROR_IN_SIDES * max(fit.camera.width, fit.camera.height, 640):
        raise MeshpilotError(
            f"No camera fits these pictures: the error is {fit.error_px:.1f} px. "
            "Fix the board to something flat, hold still, and turn off zoom and stabilisation."
        )
    if np.abs(fit.normals @ fit.normals.T).min() > math.cos(_LEAST_TILT_RAD):
        raise MeshpilotError(f"The board faces the same way in every picture, which hides the focal length. {_TILT}")
    if not fit.focal_doubt_px <= _MAX_FOCAL_DOUBT * fit.camera.fx:
        raise MeshpilotError(f"The pictures leave the focal length open by more than {_MAX_FOCAL_DOUBT:.0%}. {_TILT}")


def _best_fit(views: list[Floats], board: Board, size: tuple[int, int]) -> _Fit:
    def better(plain: _Fit, model: _Model) -> _Fit:
        rich = _fit(views, model)
        return rich if rich.error_px < _WORTH_MORE_UNKNOWNS * plain.error_px else plain

    fit = _fit(views, _Model(board, size))
    fit = better(fit, replace(fit.model, all_lens_terms=True))
    if len(views) >= _FEWEST_VIEWS_OF_A_BENT_BOARD and math.prod(board) <= _MOST_CORNERS_OF_A_BENT_BOARD:
        fit = better(fit, replace(fit.model, bent_board=True))
    return fit


def _jackknife_px(views: list[Floats], model: _Model) -> float:
    """OpenCV's own figure takes the corners' errors to be independent, and is often several times too small."""
    groups = min(len(views), _JACKKNIFE_GROUPS)
    without = ([view for index, view in enumerate(views) if index % groups != group] for group in range(groups))
    return float(np.std([_fit(rest, model).camera.fx for rest in without]) * math.sqrt(groups - 1))


def _fit(views: list[Floats], model: _Model) -> _Fit:
    columns, rows = model.board
    grid = np.array([(x, y, 0) for y in range(rows) for x in range(columns)], dtype=np.float32)
    start = Camera.centred(*model.size, max(model.size)).matrix
    flags = cv2.CALIB_USE_INTRINSIC_GUESS | (
        0 if model.all_lens_terms else cv2.CALIB_ZERO_TANGENT_DIST | cv2.CALIB_FIX_K3
    )
    try:
        if model.bent_board:
            grid = _bent(grid, views[:: -(-len(views) // _MOST_VIEWS_OF_A_BENT_BOARD)], model, start, flags)
        error_px, matrix, dist, turns, _, doubts, _, view_errors_px = cv2.calibrateCameraExtended(
            [grid] * len(views), views, model.size, start, np.zeros(5), flags=flags
        )
    except cv2.error:
        raise MeshpilotError(f"No camera fits these pictures. {_TILT}") from None
    (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
    camera = Camera(*model.size, fx, fy, cx, cy, tuple(dist.ravel().tolist()))
    normals = np.array([Pose.from_turn(turn, np.zeros(3)).rotation[:, 2] for turn in turns])
    return _Fit(camera, model, error_px, np.asarray(view_errors_px, float).ravel(), float(doubts.flat[0]), normals)


def _bent(grid: Floats, views: list[Floats], model: _Model, start: Floats, flags: int) -> Floats:
    """Where the board's corners really are (Strobl and Hirzinger's method)."""
    flags |= cv2.CALIB_DISABLE_SCHUR_COMPLEMENT  # OpenCV's faster solver cannot move the corners.
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-5)
    *_, corners = cv2.calibrateCameraRO(
        [grid] * len(views),
        views,
        model.size,
        model.board[0] - 1,
        start.copy(),
        np.zeros(5),
        flags=flags,
        criteria=until,
    )
    return np.asarray(corners, dtype=np.float32).reshape(-1, 3)
