"""PX4 and ArduPilot multicopters, over MAVLink 2."""

import math

from app.drones.interface import Capabilities, Sticks
from app.geometry.camera import Camera

MAVLINK = Capabilities(
    camera=Camera.centred(960, 720, focal_px=690.0),  # 70 degrees across.
    camera_tilt_down_rad=0.0,
    gimbal=True,
    gps=True,
    shortest_move_m=0.1,
    longest_move_m=50.0,
    top_speed_mps=10.0,
    stick_steps=Sticks(0.02, 0.02, 0.01, math.radians(0.6)),  # `steer` has no steps: these suit flight near things.
    stick_hold_s=3.0,
)
