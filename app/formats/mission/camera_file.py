"""camera.json: a pinhole camera with OpenCV's lens model, for the upright picture."""

import json
import math
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from app.errors import BadInput, MeshpilotError
from app.geometry.camera import Camera

_NUMBERS = ("width", "height", "fx", "fy", "cx", "cy")
_EXAMPLE = '{"width": 960, "height": 720, "fx": 920, "fy": 920, "cx": 479.5, "cy": 359.5, "dist": [0, 0, 0, 0, 0]}'
_VERSION = 1
_MAX_BYTES = 1 << 20
_SIDE_PX = (16, 100_000)
_FOCAL_IN_SIDES = (0.1, 100.0)  # Of the longer side: a field of view from 157 down to 0.6 degrees.
_MAX_PIXEL_ASPECT = 2.0
_ASPECT_TOLERANCE = 0.005  # Resizing rounds each side to whole, often even, pixels.


def read_camera(path: Path) -> Camera:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise ValueError("it is larger than 1 MB")
        return _checked(_parsed(json.loads(content, parse_int=float, object_pairs_hook=_fields)))
    except OSError as error:
        raise BadInput(f"Cannot read the camera file {path}: {error.strerror}. Check --camera.") from error
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise BadInput(
            f"{path} is not valid JSON at {where}. Write it, with no comments or trailing commas, like {_EXAMPLE}."
        ) from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not a camera file: {error}. Write it like {_EXAMPLE}.") from error


def camera_json(camera: Camera) -> bytes:
    """Never a file that `read_camera` would refuse."""
    try:
        return f"{json.dumps({'version': _VERSION, **asdict(_checked(camera))}, indent=2)}\n".encode()
    except ValueError as error:
        mend = "Take more views, with the board tilted and in the corners; fisheye lenses are not supported."
        raise MeshpilotError(f"The calibration is not that of a real camera. {mend}") from error


def fit_camera(camera: Camera, width: int, height: int, quarter_turns: int = 0) -> Camera:
    """The camera for upright pictures of this size, which may be a scaled copy of those that it was calibrated on.

    A camera that only fits the pictures as they were stored, before `quarter_turns`, is turned with them.
    """
    if _same_aspect(camera.width / camera.height, width / height):
        return camera.resized(width, height)
    sideways = _same_aspect(camera.height / camera.width, width / height)
    if sideways and quarter_turns % 2:
        for _ in range(quarter_turns):
            camera = _turned(camera)
        return camera.resized(width, height)
    mend = "Describe the upright picture" if sideways else "Give the camera of these pictures"
    raise BadInput(
        f"The camera file is for {camera.width}x{camera.height} pictures, but these have the shape {width}x{height}. "
        f"{mend}, or leave out --camera."
    )


def _turned(camera: Camera) -> Camera:
    """For the picture turned a quarter counter-clockwise."""
    k1, k2, p1, p2, k3 = camera.dist
    cy = camera.width - 1 - camera.cx
    return Camera(camera.height, camera.width, camera.fy, camera.fx, camera.cy, cy, (k1, k2, -p2, p1, k3))


def _same_aspect(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=_ASPECT_TOLERANCE)


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key.strip().lower(), value) is not value:
            raise ValueError(f'it has "{key}" twice')
    return fields


def _parsed(fields: Any) -> Camera:
    if not isinstance(fields, dict):
        raise ValueError("it does not hold one JSON object")
    if _number("version", fields.get("version", _VERSION)) > _VERSION:
        raise ValueError("its version needs a newer meshpilot")
    if missing := [key for key in _NUMBERS if key not in fields]:
        raise ValueError(f"it lacks {', '.join(missing)}")
    if "dist" not in fields and (misnamed := [key for key in fields if "dist" in key or key in ("k1", "d")]):
        raise ValueError(f'the lens belongs in "dist", not in "{misnamed[0]}"')
    width, height, fx, fy, cx, cy = (_number(key, fields[key]) for key in _NUMBERS)
    if not all(side.is_integer() and _SIDE_PX[0] <= side <= _SIDE_PX[1] for side in (width, height)):
        raise ValueError(f"width and height must be whole pixels, from {_SIDE_PX[0]} to {_SIDE_PX[1]:,}")
    return Camera(int(width), int(height), fx, fy, cx, cy, _lens(fields.get("dist")))


def _number(key: str, value: Any) -> float:
    with suppress(TypeError, ValueError):
        if not isinstance(value, bool) and math.isfinite(number := float(value)):
            return number
    raise ValueError(f"{key} must be a number, not {json.dumps(value)[:40]}")


def _lens(dist: Any) -> tuple[float, ...]:
    """OpenCV's calibration returns the terms as a matrix of one row, and may add zeros."""
    if dist is None:
        return (0.0,) * 5
    terms = [_number("each term of dist", term) for term in np.array(dist, dtype=object).ravel()]
    if not isinstance(dist, list) or any(terms[5:]):
        raise ValueError("dist must list at most k1, k2, p1, p2, k3")
    return (*terms, *(0.0,) * 5)[:5]


def _checked(camera: Camera) -> Camera:
    shortest, longest = (share * max(camera.width, camera.height) for share in _FOCAL_IN_SIDES)
    if not all(shortest <= focal <= longest for focal in (camera.fx, camera.fy)):
        raise ValueError(f"fx and fy must be in pixels, from {shortest:.0f} to {longest:.0f} at this size")
    if not 1 / _MAX_PIXEL_ASPECT <= camera.fx / camera.fy <= _MAX_PIXEL_ASPECT:
        raise ValueError("fx and fy differ too much for one lens")
    if not camera.contains(np.array([camera.cx, camera.cy]), margin_px=1.0):
        raise ValueError("cx and cy must be in pixels, inside the picture")
    if not _lens_is_invertible(camera):
        raise ValueError("dist folds the picture onto itself; its order is k1, k2, p1, p2, k3")
    return camera


def _lens_is_invertible(camera: Camera) -> bool:
    """Only the middle is tried, since a real calibration is often loose in the corners."""
    pixels = np.array([[0.3, 0.3], [0.3, 0.7], [0.7, 0.3], [0.7, 0.7]]) * (camera.width, camera.height)
    with np.errstate(all="ignore"):
        return bool(np.allclose(camera.project(camera.rays(pixels)), pixels, atol=1.0))
