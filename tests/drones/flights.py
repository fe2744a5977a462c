"""A driver on a stepped drone, with all that passes between them open to the test."""

import numpy as np
from pymavlink.dialects.v20 import common as mav

from app.drones.interface import Datagram, DroneState, TakeOff
from app.drones.kinds import TELLO_KIND, outfitted_kind
from app.drones.mavlink.outfit import Outfit
from app.drones.mavlink.transport.wire import Parser
from app.sim.faults.catalogue import parse_fault
from app.sim.links.stepped import stepped_drone
from app.sim.options import SimOptions
from tests.drones.fakes import Bench

MOVING = mav.MAV_CMD_DO_SET_MODE, mav.MAV_CMD_COMPONENT_ARM_DISARM, mav.MAV_CMD_NAV_TAKEOFF, mav.MAV_CMD_NAV_LAND


def packed(packet, system=1, component=1):
    return bytes(packet.pack(mav.MAVLink(None, system, component)))


class Tap:
    """`edit` may change each message from the autopilot, and drops it by giving None."""

    def __init__(self, drone, edit):
        self.drone, self.edit, self._sent = drone, edit, []

    def send(self, data, now_s):
        self._sent.append((now_s, data))
        self.drone.send(data, now_s)

    def receive(self, now_s):
        arrived = self.drone.receive(now_s)
        return [self._edited(each) if self.edit and each.channel == "mavlink" else each for each in arrived]

    def close(self):
        self.drone.close()

    def sent(self, since_s=0.0):
        return Parser().parse(b"".join(data for at_s, data in self._sent if at_s >= since_s))

    def orders(self, since_s=0.0):
        """All that could move the drone or change its set-up."""
        sent = self.sent(since_s)
        return [each for each in sent if "SET" in each.get_type() or getattr(each, "command", 0) in MOVING]

    def _edited(self, datagram):
        kept = filter(None, map(self.edit, Parser().parse(datagram.data)))
        data = b"".join(packed(each, each.get_srcSystem(), each.get_srcComponent()) for each in kept)
        return Datagram("mavlink", data, datagram.stamp_s)


class Flight(Bench):
    tick_s = 0.05

    def __init__(self, model, *faults, edit=None, outfit=Outfit(), seed=1, **options):  # noqa: B008
        options = SimOptions(model, fps=2, faults=tuple(map(parse_fault, faults)), **options)
        drone = stepped_drone("open-field", seed, video=False, options=options)
        super().__init__(Tap(drone, edit), (outfitted_kind(outfit) if options.speaks_mavlink else TELLO_KIND).driver)
        self.truth = drone.truth
        self.run_while(DroneState.CONNECTING)

    def aloft(self):
        assert self.drone.state is DroneState.READY, self.drone.failure
        self.fly(TakeOff())
        assert (self.drone.state, self.drone.failure) == (DroneState.READY, None)
        return self

    def steer(self, sticks, seconds):
        for _ in range(round(10 * seconds)):
            self.drone.steer(sticks, self.now_s)
            self.run(0.099)

    def land(self):
        self.drone.land(self.now_s)
        self.run_while(DroneState.LANDING)

    @property
    def place(self):
        return self.truth.place_at(self.now_s)

    def moved_from(self, place):
        """Forward, left and up, as the drone faced then."""
        (x, y, z), cos, sin = self.place[0] - place[0], np.cos(place[1]), np.sin(place[1])
        return np.array([x * cos + y * sin, y * cos - x * sin, z])
