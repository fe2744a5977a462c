"""Calibrates a camera from a video or a folder of photos of a chessboard."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from app.capture.footage import read_footage
from app.capture.photos import PhotoSet, UnusablePhoto
from app.capture.video import Video
from app.errors import MeshpilotError
from app.geometry.arrays import Image
from app.messages import JobProgress
from app.slam.calibration import FEWEST_VIEWS, Calibration, calibrate_camera
from app.slam.chessboard import Board, find_corners, guess_board

Progress = Callable[[JobProgress], None]

_MOST_PICTURES = 60
_READING = "Reading pictures"


def calibrate(source: Path, board: Board | None, progress: Progress) -> Calibration:
    footage = read_footage(source)
    greys, notes = (_sharp_frames(footage, progress), []) if isinstance(footage, Video) else _photos(footage, progress)
    pictures = list(greys.values())
    # From all through the footage, since its start may show only a part of the board.
    board = board or guess_board(pictures[index] for index in np.random.default_rng(0).permutation(len(pictures)))
    if board is None:
        raise MeshpilotError(f"No chessboard was found in {source}. Show all of it, sharp, with a white margin.")
    found = {}
    for done, (name, grey) in enumerate(greys.items(), start=1):
        if (corners := find_corners(grey, board)) is not None:
            found[name] = corners
        progress(JobProgress("Finding the board", done / len(greys)))
    if len(found) < FEWEST_VIEWS:
        raise MeshpilotError(
            f"A board of {board[0]}x{board[1]} inner corners (one less than its squares each way) shows in "
            f"{len(found)} of {len(greys)} pictures, and {FEWEST_VIEWS} are needed. Take more, or check --board."
        )
    if missed := len(greys) - len(found):
        notes.append(f"The whole board was not found in {missed} of {len(greys)} pictures.")
    progress(JobProgress("Fitting the camera", 0.0))
    height, width = pictures[0].shape
    calibration = calibrate_camera(found, board, (width, height))
    return replace(calibration, warnings=(*notes, *calibration.warnings))


def _sharp_frames(video: Video, progress: Progress) -> dict[str, Image]:
    """The sharpest frame of each stretch."""
    stretch = -(-video.expected_frames // _MOST_PICTURES)
    greys = {}
    for index, frames in groupby(video, key=lambda frame: int(frame.name) // stretch):
        name, grey = max(((frame.name, _grey(frame.image)) for frame in frames), key=lambda each: _sharpness(each[1]))
        greys[f"frame {name}"] = grey
        progress(JobProgress(_READING, min(1.0, (index + 1) * stretch / video.expected_frames)))
    return greys


def _photos(photo_set: PhotoSet, progress: Progress) -> tuple[dict[str, Image], list[str]]:
    """Those of the commonest camera, all turned as most were held: a sensor does not turn with its picture."""
    # A lens ends with its width and height, which swap when the camera is turned.
    kinds = {photo: (photo.lens.rsplit(",", 2)[0], *sorted((photo.width, photo.height))) for photo in photo_set.photos}
    [(usual_kind, _)] = Counter(kinds.values()).most_common(1)
    photos = [photo for photo in photo_set.photos if kinds[photo] == usual_kind]
    [((turns, width), _)] = Counter((photo.quarter_turns, photo.width) for photo in photos).most_common(1)
    chosen = photos[:: -(-len(photos) // _MOST_PICTURES)]
    greys = {}
    for done, photo in enumerate(chosen, start=1):
        with suppress(UnusablePhoto):
            if (grey := np.rot90(_grey(photo.load()), turns - photo.quarter_turns)).shape[1] == width:
                greys[photo.name] = np.ascontiguousarray(grey)
        progress(JobProgress(_READING, done / len(chosen)))
    notes = [f"Skipped {name}: {reason}." for name, reason in photo_set.skipped.items()]
    if others := [
        photo.name for photo in kinds if photo not in photos or (photo in chosen and photo.name not in greys)
    ]:
        notes.append(f"Left out as damaged, or of another camera, zoom or shape: {', '.join(others)}.")
    return greys, notes


def _grey(image: Image) -> Image:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def _sharpness(grey: Image) -> float:
    return float(cv2.norm(cv2.Laplacian(cv2.pyrDown(grey), cv2.CV_16S)))
