"""Stands in for `meshpilot goto`: it flies an L to the plan's goal, with the real flight link and journey recorder.

It waits at the corner until it has been held and resumed, and then arrives. Land and Return end it there.
"""

import io
import math
import queue
import sys
import time
from dataclasses import replace

import numpy as np
import shapely
from PIL import Image

from app import messages
from app.formats.mission.journey import Journey, JourneyRecorder
from app.formats.record.flight_record import flight_dir, flight_dirs
from app.formats.report.report_file import Report, Trip
from app.formats.sites.drawing_file import read_drawing
from app.formats.sites.scan_site import bounds_with_settings
from app.geometry.goto_plan import Sensing
from app.messages import Cell, Junction, Order, Phase
from app.runtime.operator.flight_link import FlightServer

TICK_S, STEP_M, SIGHT_M = 0.1, 2.0, 3.0
ORIGIN_M, CELL_M, SHAPE = (-4.0, -9.0), 0.25, (140, 64)


def picture(colour):
    file = io.BytesIO()
    Image.new("RGB", (64, 48), colour).save(file, "JPEG")
    return file.getvalue()


def floor_plan(way_m, along_m):
    """A corridor 3 m wide, as far as it has been seen."""
    cells_m = shapely.points(np.moveaxis(np.indices(SHAPE), 0, -1) * CELL_M + ORIGIN_M + CELL_M / 2)
    gaps_m, is_seen = way_m.distance(cells_m), way_m.project(cells_m) <= along_m + SIGHT_M
    cells = np.select([is_seen & (gaps_m < 1.5), is_seen & (gaps_m < 2)], [Cell.FREE, Cell.OCCUPIED], Cell.UNKNOWN)
    return messages.FloorPlan(ORIGIN_M, CELL_M, cells.astype(np.uint8))


def news(journey, way_m, along_m, phase, now_s):
    ahead_m = [way_m.interpolate(at_m).coords[0] for at_m in (*np.arange(along_m, way_m.length), way_m.length)]
    points_m = np.column_stack([ahead_m, np.full(len(ahead_m), journey.goal_m[2])])
    place = messages.vector3(points_m[0]), 0.0
    yield messages.FlightStatus(now_s, phase, "", now_s, along_m / way_m.length, 87.0, 0.1, 0.1, 0.2, *place)
    yield messages.Proposal(now_s, now_s + 2, (), 0.0, doing="looking <b>round</b>")
    yield messages.RouteAhead(points_m, free=1 + int(SIGHT_M))
    yield floor_plan(way_m, along_m)
    if journey.sensing is Sensing.RIG:
        for name in ("front", "right", "left", "back"):
            is_blocked = name == "front"
            yield messages.NetworkView(name, picture("olive"), "Obstacle" if is_blocked else "Free", is_blocked)
    else:
        yield messages.Preview(now_s, picture("grey"))
        yield messages.NetworkView("depth", picture((200, 30, 30)), "<i>2.5 m</i> ahead")
        yield messages.KeyPoints((messages.KeyPoint(Junction.TURN, way_m.coords[1], (math.pi, -math.pi / 2)),))


def fly(journey, tell, orders):
    """Returns the order that ended it early, if one did."""
    x_m, y_m, _ = journey.goal_m
    way_m, started_s = shapely.LineString([(0, 0), (x_m, 0), (x_m, y_m)]), time.monotonic()
    along_m, limit_m, phase = 0.0, abs(x_m), Phase.TRAVELLING
    while True:
        tell(list(news(journey, way_m, along_m, phase, time.monotonic() - started_s)))
        if along_m == way_m.length and limit_m == math.inf:
            return None
        try:
            given = orders.get(timeout=TICK_S if along_m < limit_m else 1.0)
        except queue.Empty:
            along_m = min(along_m + STEP_M * (phase is Phase.TRAVELLING), limit_m, way_m.length)
            continue
        if given.order not in (Order.HOLD, Order.RESUME):
            return given
        phase, limit_m = (Phase.HOLDING, limit_m) if given.order is Order.HOLD else (Phase.TRAVELLING, math.inf)


def main(region, folder):
    bounds = bounds_with_settings(read_drawing(region))
    asked = bounds.settings
    plan = bounds.goto_plan(tuple(asked.goal_m), asked.detour_m, asked.ceiling_m, 25.0)
    planned = Journey.planned(plan, Sensing(asked.sensing), asked.search, bounds.takeoff)
    record_dir = flight_dir(folder.record_dir, len(flight_dirs(folder.record_dir)) + 1)
    recorder, orders = JourneyRecorder(record_dir, 0, planned), queue.SimpleQueue()
    server = FlightServer(folder.root, orders.put)

    def tell(told):
        recorder.step([each for each in told if not isinstance(each, messages.Preview | messages.NetworkView)], 0.0)
        for message in told:
            server.publish(message)

    order = fly(planned, tell, orders)
    tell([messages.FlightEnded(0.0, True, order is None, order.reason if order else "")])
    journey = Journey.load(record_dir)
    journey.save(folder.root)
    miss_m = math.dist(journey.path_m[-1][:2], plan.goal_m[:2])
    trip = Trip(plan.goal_m, planned.sensing, asked.search, order is None, journey.path_m[-1], miss_m, journey.flown_m)
    report = Report("complete", goto=trip)
    (replace(report, status="partial", warnings=(order.reason,)) if order else report).save(folder.root)
    server.close()
    if order:
        print(f"meshpilot: The drone did not arrive. {order.reason}", file=sys.stderr)
    return int(order is not None)
