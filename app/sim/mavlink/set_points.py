"""From a set-point's mask, frame and numbers to a goal."""

import cmath
import math
from collections.abc import Container

from app.sim.mavlink.estimator import Estimator
from app.sim.mavlink.navigator import Goal
from app.sim.mavlink.wire import Message, mav

_POSITION, _VELOCITY, _FORCE, _YAW, _YAW_RATE = 0b111, 0b111000, 512, 1024, 2048
_BODY_FRAMES = mav.MAV_FRAME_BODY_NED, mav.MAV_FRAME_BODY_OFFSET_NED
_ABOVE_SEA = mav.MAV_FRAME_GLOBAL, mav.MAV_FRAME_GLOBAL_INT
_ABOVE_HOME = mav.MAV_FRAME_GLOBAL_RELATIVE_ALT, mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT


def read_set_point(
    message: Message, estimator: Estimator, home_height_m: float, local_frames: Container[int], *, body_is_offset: bool
) -> Goal | None:
    """None if it is not one to obey. With `body_is_offset` a body frame's place and yaw count from the drone's own."""
    mask, frame, is_global = message.type_mask, message.coordinate_frame, hasattr(message, "lat_int")
    if mask & _FORCE or frame not in ((*_ABOVE_SEA, *_ABOVE_HOME) if is_global else local_frames):
        return None
    turn = cmath.rect(1, estimator.heading_rad) if frame in _BODY_FRAMES else 1
    place_m: complex | None = None
    height_m: float | None = None
    if is_global and not mask & _POSITION and math.isfinite(message.alt):
        place_m = estimator.from_earth(message.lat_int / 1e7, message.lon_int / 1e7)
        height_m = message.alt + (home_height_m if frame in _ABOVE_HOME else -estimator.origin_altitude_m)
    elif not (is_global or mask & _POSITION) and math.isfinite(message.x + message.y + message.z):
        if frame == mav.MAV_FRAME_LOCAL_NED:
            place_m, height_m = complex(message.x, message.y), -message.z
        elif body_is_offset:
            place_m, height_m = estimator.place_m + turn * complex(message.x, message.y), estimator.height_m - message.z
    has_velocity = not mask & _VELOCITY and math.isfinite(message.vx + message.vy + message.vz)
    if place_m is None and not has_velocity:
        return None
    velocity_mps, up_mps = (turn * complex(message.vx, message.vy), -message.vz) if has_velocity else (0j, 0.0)
    heading_rad = message.yaw if not mask & _YAW and math.isfinite(message.yaw) else None
    if heading_rad is not None and body_is_offset and frame in _BODY_FRAMES:
        heading_rad += estimator.heading_rad
    turn_radps = message.yaw_rate if not mask & _YAW_RATE and math.isfinite(message.yaw_rate) else 0.0
    return Goal(place_m, height_m, velocity_mps, up_mps, heading_rad, turn_radps)


def gives_no_yaw(message: Message) -> bool:
    return bool(message.type_mask & _YAW and message.type_mask & _YAW_RATE)
