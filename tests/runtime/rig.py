"""Small stages for trying the runners, and a flight made of them that can be run as a program."""

import os
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from app.cli.console.flight import FlightConsole
from app.drones.interface import DroneState
from app.drones.tello.driver import TelloDriver
from app.drones.tello.link import TelloLink
from app.drones.urls import parse_tello_url
from app.formats.record.flight_record import Recorder
from app.messages import (
    Duty,
    FlightEnded,
    FlightStatus,
    FromDrone,
    JobProgress,
    MapSaved,
    MemberStatus,
    OperatorOrder,
    Phase,
    Preview,
    VideoPacket,
)
from app.runtime.live.clock import LiveClock
from app.runtime.live.supervisor import run_live
from app.runtime.operator.desk import open_desk
from app.runtime.routes import Node
from app.runtime.unpiloted.rescue import rescue


def status(now_s, phase=Phase.HOLDING, detail=""):
    return FlightStatus(now_s, phase, detail, now_s, 0.0, None, None, None, None, None, None)


class PaperPilot:
    """Has no drone. Sends a picture each tick, and is down as soon as it gets an order."""

    def __init__(self, picture_bytes=10, hang_after=None):
        self._picture, self._hang_after, self._count = bytes(picture_bytes), hang_after, 0

    def step(self, inbox, now_s):
        if orders := [message for message in inbox if isinstance(message, OperatorOrder)]:
            landed = status(now_s, Phase.LANDED)
            return [landed, FlightEnded(now_s, True, False, f"{orders[0].order}: {orders[0].reason}")]
        if self._count == self._hang_after:
            time.sleep(600)
        self._count += 1
        return [VideoPacket(now_s, self._count - 1, self._picture), status(now_s, detail=str(os.getpid()))]


class FleetPilot:
    """Tells the others that it is there, and is down as soon as it gets an order."""

    def __init__(self, on_hearing=None):
        self._heard, self._on_hearing, self._steps = set(), on_hearing, 0

    def step(self, inbox, now_s):
        self._heard |= {message.drone for message in inbox if isinstance(message, FromDrone)}
        self._steps += bool(self._heard)
        if self._steps > 5 and self._on_hearing:
            self._on_hearing()
        for order in (message for message in inbox if isinstance(message, OperatorOrder)):
            reason = f"{order.order}: {order.reason}, having heard {sorted(self._heard)}"
            return [FlightEnded(now_s, True, False, reason)]
        return [status(now_s), MemberStatus(now_s, Duty.WORKING, now_s, (0, 0, 30), (0, 0, 0), 0.0, 1.0)]


class LastWord:
    """A coordinator that says, when all are down, whom it has heard."""

    def __init__(self):
        self._heard = set()

    def step(self, inbox, now_s):
        self._heard |= {message.drone for message in inbox if isinstance(message, FromDrone)}
        is_over = any(isinstance(message, FlightEnded) for message in inbox)
        return [JobProgress(f"heard {sorted(self._heard)}", 1.0)] if is_over else []


class HoverPilot:
    """Keeps a flying Tello hovering until it gets an order."""

    def __init__(self, address, clock):
        self._drone, self._reason = TelloDriver(TelloLink(address, clock)), None

    def step(self, inbox, now_s):
        said = self._drone.poll(now_s)
        if self._reason and self._drone.state is DroneState.READY:
            return [*said, FlightEnded(now_s, True, False, self._reason)]
        for order in inbox:
            self._reason = order.reason
            self._drone.land(now_s)
        return [*said, status(now_s, detail=str(os.getpid()))] if self._drone.state is DroneState.READY else said


class CountingTracker:
    """Its map is the list of the pictures that it got."""

    def __init__(self, map_file, build_s=0.0, fault=None):
        time.sleep(build_s)
        self._map_file, self._fault, self._indexes = map_file, fault, []

    def step(self, inbox, now_s):
        self._indexes += [message.index for message in inbox if isinstance(message, VideoPacket)]
        if self._fault and len(self._indexes) >= 3:
            self._fault()
        if any(isinstance(message, FlightEnded) for message in inbox):
            self._map_file.write_text(" ".join(map(str, self._indexes)))
            return [MapSaved(None)]
        return [Preview(now_s, os.environ.get("OMP_NUM_THREADS", "").encode())] if inbox else []


def divide_by_zero():
    return 1 / 0


class Idler:
    def step(self, inbox, now_s):
        return []


def signed(pid_file, build):
    pid_file.write_text(str(os.getpid()))
    return build()


def main(folder, url=None, extra=None):
    clock, address = LiveClock(), url and parse_tello_url(url)
    builders = {
        Node.PILOT: partial(HoverPilot, address, clock) if url else PaperPilot,
        Node.TRACKER: partial(CountingTracker, folder / "map"),
        Node.RECORDER: partial(Recorder, folder / "record"),
    }
    if extra:
        builders.setdefault(Node(extra), Idler)
    builders = {node: partial(signed, folder / f"{node}.pid", build) for node, build in builders.items()}
    with closing(FlightConsole(confirmed=True)) as console, open_desk(folder, console.show) as desk:
        desk.expect_flight(lambda: None)
        print(run_live(builders, desk, clock, lambda _: rescue(address)).ended.reason, file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
