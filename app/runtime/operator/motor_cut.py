"""The operator's motor cut, sent past the pilot, which may be hung, dead or not yet started."""

import socket
import time
from contextlib import suppress

from app.drones.tello.motor_cut import EMERGENCY
from app.drones.urls import DroneAddress, MavlinkAddress
from app.runtime.unpiloted.mavlink_care import cut_mavlink_motors

_TIMES, _GAP_S = 5, 0.1


def cut_motors(address: DroneAddress) -> None:
    if isinstance(address, MavlinkAddress):
        return cut_mavlink_motors(address)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for _ in range(_TIMES):
            with suppress(OSError):
                sender.sendto(EMERGENCY.encode(), (address.host, address.port))
            time.sleep(_GAP_S)
