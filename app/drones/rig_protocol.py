"""What the rig's payload is, and the datagrams that it sends."""

import math

from app.geometry.camera import Camera

CAMERA = Camera(256, 256, 128.0, 128.0, 127.5, 127.5)  # Each of the four: level, and 90 degrees wide and high.
CAMERA_YAWS_RAD = 0.0, -math.pi / 2, math.pi / 2, math.pi  # Front, right, left, back.
UP_REACH_M, DOWN_REACH_M = 3.0, 2.0
