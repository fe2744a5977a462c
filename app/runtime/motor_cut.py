"""The operator's motor cut, sent past the pilot, which may be hung, dead or not yet started."""

import socket
import time
from contextlib import suppress

from app.drones.tello_motor_cut import EMERGENCY
from app.drones.urls import TelloAddress

_TIMES, _GAP_S = 5, 0.1


def cut_motors(address: TelloAddress) -> None:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for _ in range(_TIMES):
            with suppress(OSError):
                sender.sendto(EMERGENCY.encode(), (address.host, address.port))
            time.sleep(_GAP_S)
