"""Talks to a stepped MAVLink drone as a bare ground station would, with nothing of our driver."""

import math

from pymavlink.dialects.v20 import ardupilotmega as mav

from app.sim.faults.catalogue import parse_fault
from app.sim.links.stepped import stepped_drone
from app.sim.options import Model, SimOptions

NAN = math.nan
POSITION, POSITION_YAW, VELOCITY, VELOCITY_YAW_RATE = 3576, 2552, 3527, 1479
SET_MODE, ARM, TAKE_OFF, RETURN, LAND, INTERVAL, REQUEST = 176, 400, 22, 20, 21, 511, 512
EXTERNAL = {Model.PX4: (6, 0), Model.ARDUPILOT: (4, 0)}


class Station:
    def __init__(self, model, *faults, seed=0, scene="open-field", video=False, link=None, **options):
        options = SimOptions(model, options.pop("fps", 1), faults=tuple(map(parse_fault, faults)), **options)
        self.model, self.link = model, link or stepped_drone(scene, seed, video, options)
        self.truth = self.link.truth
        self.wire = mav.MAVLink(None, 255, 190)
        self.wire.robust_parsing = True
        self.ticks, self.beats, self.set_point = 0, True, None
        self.heard, self.pictures = [], []

    @property
    def now_s(self):
        return self.ticks / 10

    def send(self, message):
        self.link.send(message.pack(self.wire), self.now_s)

    def wait(self, seconds):
        for _ in range(round(10 * seconds)):
            if self.beats and self.ticks % 10 == 0:
                self.send(mav.MAVLink_heartbeat_message(mav.MAV_TYPE_GCS, 8, 0, 0, 4, 3))
            if self.set_point:
                self.send(self.set_point)
            self.ticks += 1
            for datagram in self.link.receive(self.now_s):
                if datagram.channel == "video":
                    self.pictures.append(datagram)
                else:
                    self.heard += self.wire.parse_buffer(datagram.data) or []
        return self

    def all(self, kind, component=None):
        return [m for m in self.heard if m.get_type() == kind and component in (None, m.get_srcComponent())]

    def command(self, number, *params, component=1):
        """The result, or None if there was no acknowledgement."""
        count = len(self.all("COMMAND_ACK"))
        self.send(mav.MAVLink_command_long_message(0, component, number, 0, *params, *[0] * (7 - len(params))))
        return next((ack.result for ack in self.wait(0.1).all("COMMAND_ACK")[count:]), None)

    def ask(self, kind, component=1):
        assert self.command(REQUEST, getattr(mav, f"MAVLINK_MSG_ID_{kind}"), component=component) == 0
        return self.all(kind)[-1]

    def parameter(self, name):
        self.send(mav.MAVLink_param_request_read_message(0, 1, name.encode(), -1))
        return next((m for m in reversed(self.wait(0.1).all("PARAM_VALUE")) if m.param_id == name), None)

    def aim(self, mask, place=(0, 0, 0), velocity=(0, 0, 0), yaw=0, yaw_rate=0, frame=1):
        """Streams it from now on."""
        numbers = *place, *velocity, 0, 0, 0, yaw, yaw_rate
        self.set_point = mav.MAVLink_set_position_target_local_ned_message(0, 0, 1, frame, mask, *numbers)
        return self

    def take_off(self, height_m=5):
        """And leaves it under external control."""
        self.wait(2.1)
        if self.model is Model.PX4:
            altitude_m = self.ask("GLOBAL_POSITION_INT").alt / 1000 + height_m
            assert self.command(TAKE_OFF, 0, 0, 0, NAN, NAN, NAN, altitude_m) == self.command(ARM, 1) == 0
            self.aim(VELOCITY).wait(6 + height_m / 2.5)
            assert self.command(SET_MODE, 1, *EXTERNAL[self.model]) == 0
        else:
            assert self.command(SET_MODE, 1, *EXTERNAL[self.model]) == self.command(ARM, 1) == 0
            assert self.command(TAKE_OFF, 0, 0, 0, 0, 0, 0, height_m) == 0
            self.wait(6 + height_m / 2.5)
        return self

    @property
    def texts(self):
        return " | ".join(message.text for message in self.all("STATUSTEXT"))

    @property
    def is_armed(self):
        return bool(self.ask("HEARTBEAT").base_mode & 128)

    @property
    def position_m(self):
        return self.truth.path_m[-1]

    @property
    def mode(self):
        return self.truth.modes[-1][1:]
