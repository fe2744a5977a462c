"""Stands in for `meshpilot scan`: a program that speaks the real flight link and flies a made-up lap of a box.

Its drone's URL chooses the story. `sim:dovecote` fails on the ground, `sim:trailer` never listens, and any other
circles until it is told to return or to land. After a Land the same command resumes, with more of the box covered.
A Go to is flown by scripted_goto.py, and a survey by scripted_survey.py.
"""

import argparse
import io
import math
import queue
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

from app import messages
from app.flight.orders import Orders
from app.flight.phases.dead_man import DeadMan, Wish
from app.flight.steering.event_handler import turned
from app.formats.mission.folder import claim
from app.formats.mission.result_files import write_mesh
from app.formats.report.report_file import Report
from app.formats.sites.drawing_file import read_drawing
from app.formats.sites.scan_site import site_with_settings
from app.messages import Grade, Order, Phase
from app.planning.orbit.reward import paper_reward
from app.runtime.operator.flight_link import FlightServer
from tests.station import scripted_goto

TICK_S = 0.1
LAP_TICKS = 60
CHUNKS = 12
POINTS = np.random.default_rng(1).random((120, 2)).astype("<f4").tobytes()
BOX_MIDDLE_M, HALF_BOX_M = np.array([6, 0, 1.2]), np.array([1.5, 1, 1.2])


def position_m(tick):
    angle = math.pi + math.tau * tick / LAP_TICKS
    return (6 + 4.5 * math.cos(angle), 4.5 * math.sin(angle), 1.8), angle + math.pi


def box():
    return trimesh.creation.box(2 * HALF_BOX_M).apply_translation(BOX_MIDDLE_M)


def chunk(index, now_s):
    vertices = box().triangles[index].astype("f4")
    colours = np.full((3, 3), (190, 70, 50), "u1")
    return messages.MeshChunk(str(index), vertices, colours, np.array([[0, 1, 2]], "u4"), received_s=now_s)


def coverage(now_s, good_sides):
    """The box's faces as patches. Walls are good in the order of the lap, the next is weak, and the rest is unseen."""
    points_m, normals, grades = [], [], []
    for side, normal in enumerate(np.array([(-1, 0, 0), (0, -1, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)])):
        axes = [
            [half * n] if n else np.arange(0.1 - half, half, 0.2) for n, half in zip(normal, HALF_BOX_M, strict=True)
        ]
        face_m = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3) + BOX_MIDDLE_M
        points_m += list(face_m)
        normals += [normal] * len(face_m)
        grades += [Grade.GOOD if side < good_sides else Grade.WEAK if side == good_sides else Grade.UNSEEN] * len(
            face_m
        )
    grades, areas_m2 = np.array(grades), np.full(len(grades), 0.04)
    share = np.mean(grades == Grade.GOOD)
    return messages.Coverage(
        now_s, 0, np.array(points_m), np.array(normals), areas_m2, grades, share, True, np.empty((0, 4))
    )


def proposal(now_s, tick):
    waypoints = tuple(messages.Waypoint(*position_m(tick + ahead)) for ahead in range(1, 12))
    distance_m = 3 + 0.4 * math.sin(tick / 17)
    scored = messages.ScoredStep("ease in", distance_m, paper_reward(3 - distance_m, 0.5, failed=False))
    doing = "ring <b>1</b> of 1"
    return messages.Proposal(now_s, now_s + 2, waypoints, 0.0, smooth=True, doing=doing, lapping=True, scored=scored)


def red_picture():
    file = io.BytesIO()
    Image.new("RGB", (64, 48), (200, 30, 30)).save(file, "JPEG")
    return file.getvalue()


class Flight:
    """It keeps orders and sticks with the pilot's own parts, and prints each order and each change of the sticks."""

    def __init__(self, server, inbox, resumed, manual):
        self._server, self._inbox, self._resumed = server, inbox, resumed
        self._orders, self._dead_man, self._wish = Orders(manual=manual), DeadMan(), Wish()
        self._tick, self._steered_m = 0, np.zeros(3)

    def fly(self):
        """Returns the order that ended it."""
        self._server.publish(messages.CommandLogged(0.0, "sent", "takeoff"))
        self._server.publish(messages.CommandLogged(0.0, "reply", "<b>ok</b>"))
        started_s = time.monotonic()
        while True:
            now_s = time.monotonic() - started_s
            while not self._inbox.empty():
                if isinstance(given := self._inbox.get(), messages.StickInput):
                    self._dead_man.hear(given, time.monotonic() - started_s)
                    continue
                print("order:", given.order, "because", given.reason)
                if given.order in (Order.LAND, Order.RETURN, Order.EMERGENCY):
                    return given
                self._orders = self._orders.after(given)
            phase = Phase.HOLDING if self._orders.hold else Phase.MANUAL if self._orders.manual else Phase.SCANNING
            self._steer(self._dead_man.wish(now_s) if phase is Phase.MANUAL else Wish(), now_s)
            self._report(phase, now_s)
            if phase is Phase.SCANNING:
                self._scan(now_s)
            time.sleep(TICK_S)

    def _steer(self, wish, now_s):
        if wish != self._wish:
            print(
                "sticks:", "silent" if self._dead_man.has_tripped(now_s) else " ".join(f"{each + 0:g}" for each in wish)
            )
        self._wish = wish
        self._steered_m += turned(wish[:3], position_m(self._tick)[1]) * 0.5 * TICK_S

    def _report(self, phase, now_s):
        place_m, yaw_rad = position_m(self._tick)
        place = messages.vector3(place_m + self._steered_m), yaw_rad
        progress, detail = min(self._tick / LAP_TICKS, 1.0), "Stopped by the ceiling of 6 m" * (self._wish.up > 0)
        status = messages.FlightStatus(now_s, phase, detail, now_s, progress, 87.0, 0.1, 0.1, 0.2, *place)
        self._server.publish(replace(status, steerable=True, blocked=bool(detail)))
        self._server.publish(messages.Preview(now_s, red_picture(), POINTS))

    def _scan(self, now_s):
        tick, publish = self._tick, self._server.publish
        publish(messages.CommandLogged(now_s, "sent", f"rc {tick % 100} 0 0 0"))
        if tick % 5 == 0:
            publish(messages.CommandLogged(now_s, "sent", f"go 0 -{50 + tick} 0 50"))
            publish(chunk(tick // 5 % CHUNKS, now_s))
            publish(coverage(now_s, good_sides=4 if self._resumed else 1))
            publish(proposal(now_s, tick))
        self._tick += 1


def main():
    if sys.argv[1] == "survey":
        from tests.station import scripted_survey

        return scripted_survey.main()
    parser = argparse.ArgumentParser()
    parser.add_argument("kind")
    for option in ("--drone", "--region", "--out"):
        parser.add_argument(option)
    parser.add_argument("--yes", action="store_true", required=True)
    parser.add_argument("--manual", action="store_true")
    options = parser.parse_args()
    out = Path(options.out)
    if options.kind == "scan":
        print("region area", round(site_with_settings(read_drawing(Path(options.region))).region_m.area, 1))
    folder = claim(out, {"drone": options.drone})
    if options.drone == "sim:dovecote":
        print("meshpilot: The drone does not answer. Join its Wi-Fi.", file=sys.stderr)
        return 1
    if options.drone == "sim:trailer":
        time.sleep(120)
    if options.kind == "goto":
        return scripted_goto.main(Path(options.region), folder)

    (folder.map_dir / "000000.jpg").write_bytes(red_picture())
    orders = queue.SimpleQueue()
    server = FlightServer(out, orders.put)
    order = Flight(server, orders, Report.load(out) is not None, options.manual).fly()
    completed = order.order is Order.RETURN
    server.publish(messages.FlightEnded(0.0, True, completed, order.reason))
    server.publish(messages.JobProgress("texturing", 0.5))
    whole = box()
    lids = np.abs(whole.face_normals[:, 2]) > 0.5
    write_mesh(out / "mesh.glb", *whole.submesh([~lids, lids], repair=False))
    lines = [f"{tick} {' '.join(map(str, position_m(tick)[0]))} 0 0 0 1\n" for tick in range(LAP_TICKS)]
    (out / "poses.txt").write_text("".join(lines))
    Report("complete" if completed else "partial", 60, 58, "range", 0.8, () if completed else (order.reason,)).save(out)
    server.close()
    if not completed:
        print(f"meshpilot: The scan ended early. {order.reason} Run the same command.", file=sys.stderr)
    return int(not completed)


if __name__ == "__main__":
    sys.exit(main())
