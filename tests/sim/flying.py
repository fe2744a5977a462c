"""Talks to a stepped Tello as a simple client would."""

from app.sim.faults.catalogue import parse_fault
from app.sim.links.stepped import SteppedTello
from app.sim.links.unrendered import UnrenderedTello
from app.sim.options import SimOptions


class Client:
    def __init__(self, *faults, seed=1, scene="shed", video=False, **options):
        options = SimOptions(faults=tuple(map(parse_fault, faults)), **options)
        self.link = SteppedTello(scene, seed, True, options) if video else UnrenderedTello(scene, seed, options)
        self.truth = self.link.truth
        self.now_s = 0.0
        self.heard = {"reply": [], "state": [], "video": []}

    def wait(self, seconds):
        self.now_s += seconds
        for datagram in self.link.receive(self.now_s):
            self.heard[datagram.channel].append(datagram)

    def tell(self, text):
        self.link.send(text.encode(), self.now_s)

    def ask(self, text, patience_s=14.0):
        """The next reply, or None. `took_s` is how long it took."""
        replies, sent_s = self.heard["reply"], self.now_s
        count = len(replies)
        self.tell(text)
        while len(replies) == count and self.now_s < sent_s + patience_s:
            self.wait(0.05)
        if len(replies) == count:
            return None
        self.took_s = replies[count].stamp_s - sent_s
        return replies[count].data.decode()

    def hover(self, seconds, sticks="0 0 0 0"):
        for _ in range(seconds):
            self.tell(f"rc {sticks}")
            self.wait(1)
        return self

    def since(self, channel, start_s, end_s=1e9):
        """The datagrams that arrived between two times."""
        return [datagram for datagram in self.heard[channel] if start_s <= datagram.stamp_s < end_s]

    def do(self, *commands):
        for text in commands:
            assert self.ask(text) == "ok", text
        return self

    @property
    def states(self):
        return [parse_state(datagram.data) for datagram in self.heard["state"]]

    @property
    def state(self):
        return parse_state(self.heard["state"][-1].data)

    @property
    def position_m(self):
        return self.truth.path_m[-1]

    def pictures(self):
        """Each picture's bytes, with its parameter sets."""
        pictures, data = [], b""
        for datagram in self.heard["video"]:
            data += datagram.data
            if len(datagram.data) < 1460 and datagram.data[:5] not in (b"\0\0\0\1\x67", b"\0\0\0\1\x68"):
                pictures.append(data)
                data = b""
        return pictures


def parse_state(data):
    pairs = (field.split(":") for field in data.decode().removesuffix(";\r\n").split(";"))
    return {key: float(value) for key, value in pairs if key != "mpry"}


def airborne(*faults, **settings):
    return Client(*faults, **settings).do("command", "takeoff")
