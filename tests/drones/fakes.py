"""A link that the test scripts, and a clock that drives a driver on it."""

import socket

from app.drones.h264 import DATAGRAM_BYTES
from app.drones.interface import Datagram, DroneState
from app.drones.tello.driver import TelloDriver
from app.messages import Telemetry

START_CODE = b"\x00\x00\x00\x01"


def state_line(**changes):
    fields = {"pitch": 0, "roll": 0, "yaw": 0, "vgx": 0, "vgy": 0, "vgz": 0, "templ": 60, "temph": 62, "tof": 10}
    fields |= {"h": 0, "bat": 90, "baro": 1.0, "time": 0, **changes}
    return "".join(f"{key}:{value};" for key, value in fields.items()).encode() + b"\r\n"


def as_datagrams(stream):
    """Cuts an Annex B stream as a Tello does. Returns one list for each NAL unit."""
    units = [START_CODE + unit for unit in stream.split(START_CODE)[1:]]
    return [[unit[at : at + DATAGRAM_BYTES] for at in range(0, len(unit), DATAGRAM_BYTES)] for unit in units]


def free_udp_ports(count):
    sockets = [socket.socket(socket.AF_INET, socket.SOCK_DGRAM) for _ in range(count)]
    for each in sockets:
        each.bind(("127.0.0.1", 0))
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


class ScriptedLink:
    """Answers the commands in `answers` at once. Everything else is up to the test."""

    def __init__(self, sdk="30"):
        self.answers = {"command": "ok", "sdk?": sdk, "hardware?": "TELLO", "streamoff": "ok", "streamon": "ok"}
        self.sent = []
        self.state = {}  # None for no telemetry.
        self.motors_on = False
        self.video_on = True
        self._due = []
        self._next_state_s = 0.0

    def post(self, channel, data, at_s):
        self._due.append(Datagram(channel, data, at_s))

    def reply(self, text, at_s):
        self.post("reply", text.encode() + b"\r\n", at_s)

    def send(self, data, now_s):
        self.sent.append(data.decode())
        if data.decode() in self.answers:
            self.reply(self.answers[data.decode()], now_s + 0.03)

    def receive(self, now_s):
        if now_s >= self._next_state_s:
            self._next_state_s = now_s + 0.09
            if self.state is not None:
                live = {"baro": round(now_s, 2), "time": int(now_s) if self.motors_on else 0}
                self.post("state", state_line(**{**live, **self.state}), now_s)
            if self.video_on:
                self.post("video", b"video", now_s)
        due = sorted((each for each in self._due if each.stamp_s <= now_s), key=lambda each: each.stamp_s)
        self._due = [each for each in self._due if each.stamp_s > now_s]
        return due

    def close(self):
        pass


class Bench:
    tick_s = 0.02

    def __init__(self, link, driver=TelloDriver):
        self.link = link
        self.drone = driver(link)
        self.now_s = 0.0
        self.heard = []

    def run(self, seconds):
        self.run_while(None, seconds)

    def run_while(self, state, seconds=60.0):
        start_s = self.now_s
        while self.now_s < start_s + seconds and state in (None, self.drone.state):
            self.now_s += self.tick_s
            self.heard += self.drone.poll(self.now_s)
        return self.now_s - start_s

    def fly(self, manoeuvre):
        self.drone.begin(manoeuvre, self.now_s)
        return self.run_while(DroneState.BUSY)

    @property
    def telemetry(self):
        return [message for message in self.heard if isinstance(message, Telemetry)]


def hovering(sdk="30"):
    bench = Bench(ScriptedLink(sdk))
    bench.link.state, bench.link.motors_on = {"tof": 80, "h": 70}, True
    bench.run(2.0)
    bench.link.sent.clear()
    return bench
